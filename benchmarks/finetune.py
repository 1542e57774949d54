"""How long the smoke recipe takes from start to finish, and where the time goes."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from spacy_peranssumm.resources import STARTER_BANK


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, nargs="*", default=[STARTER_BANK])
    parser.add_argument("--quick", action="store_true", help="one step of each stage")
    options = parser.parse_args()

    parts = ("validation", "stage1", "stage2", "reinforcement") if options.quick else ()
    arguments = ["--recipe=smoke", *(f"--set={part}.token_budget=1" for part in parts)]
    print("| Data | Whole command | Base | Stage 1 | Stage 2 | Reinforcement |")
    print("|---|---|---|---|---|---|")
    for pairs in options.pairs:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "spacy_peranssumm", "finetune", pairs, "-o", folder]
            started = time.perf_counter()
            subprocess.run([*command, *arguments], check=True, stdout=sys.stderr)
            seconds = [time.perf_counter() - started]
            rows = json.loads(Path(folder, "stages.json").read_bytes())["stages"]
        seconds += [3600 * row["hours"] for row in rows]
        print(f"| {pairs.name} | {' | '.join(f'{value:.0f} s' for value in seconds)} |")


if __name__ == "__main__":
    main()
