"""Peak memory and time of `peranssumm annotate` at two sizes, ten times apart."""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

_BYTES_PER_UNIT_OF_RSS = 1 if sys.platform == "darwin" else 1024


def write_input(path: Path, count: int) -> None:
    """No two answers are alike, so nothing is saved by remembering one."""
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            record = {
                "id": number,
                "question": "Tired?",
                "answers": [f"Try walking {number} steps."],
            }
            file.write(json.dumps(record) + "\n")


def measure(source: Path, output: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    command = [sys.executable, "-m", "spacy_peranssumm", "annotate", str(source), "-o", str(output)]
    started = time.perf_counter()
    _, status, resources = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        sys.exit(f"annotate failed on {source}")
    return time.perf_counter() - started, resources.ru_maxrss * _BYTES_PER_UNIT_OF_RSS / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=10_000, help="the smaller size")
    small = parser.parse_args().threads
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, small, 10 * small):
            source, output = Path(folder, f"in{count}.jsonl"), Path(folder, f"out{count}.jsonl")
            write_input(source, count)
            rows[count] = (*measure(source, output), *measure(source, output))
    print(
        "| Threads | Seconds | Peak MB | Rerun, seconds | Rerun, peak MB |\n|---|---|---|---|---|"
    )
    for count, (seconds, peak, rerun_seconds, rerun_peak) in rows.items():
        print(
            f"| {count:,} | {seconds:.1f} | {peak:.0f} | {rerun_seconds:.1f} | {rerun_peak:.0f} |"
        )
    one, few, many = rows.values()
    print(
        f"\nTen times the threads take {many[1] / few[1]:.2f} times the memory and, "
        f"after start-up, {(many[0] - one[0]) / (few[0] - one[0]):.1f} times as long."
    )


if __name__ == "__main__":
    main()
