"""A run with injected faults and three kills must give the output of a calm run."""

import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.bulk import answered_twice, faulty, start_annotate, wait_until, write_short_threads
from support.chat_server import ChatServer

FAULT_SHARE = 0.2
CONCURRENCY = 32
KILLS = 3


def run(source: Path, output: Path, share: float, kill_after: list[int]) -> dict[str, int]:
    """Each kill comes when the server has given that many replies."""
    environment = os.environ | {"PERANSSUMM_CACHE": str(output.with_suffix(".cache"))}
    with ChatServer(faulty(share)) as server:
        arguments = [source, "-o", output, "--pipeline", "llm", "--set", "vars.k=0"]
        arguments += ["--base-url", server.url, "--model", "scripted", "--concurrency", CONCURRENCY]
        for replies in kill_after:
            with start_annotate(*arguments, env=environment) as process:
                wait_until(lambda n=replies: len(server.answered) >= n, process, seconds=3600)
                process.send_signal(signal.SIGKILL)
        with start_annotate(*arguments, env=environment, stderr=None) as process:
            status = process.wait()
    return {
        "Kills": len(kill_after),
        "Requests": len(server.bodies),
        "Faults": len(server.bodies) - len(server.answered),
        "Replies": len(server.answered),
        "Replies lost in flight": answered_twice(server),
        "Threads written": output.read_bytes().count(b"\n"),
        "Exit status": status,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="100 threads instead of 2,000")
    count = 100 if parser.parse_args().quick else 2000
    with tempfile.TemporaryDirectory() as name:
        source = write_short_threads(Path(name, "in.jsonl"), count)
        outputs = [Path(name, "calm.jsonl"), Path(name, "rough.jsonl")]
        calm = run(source, outputs[0], 0, [])
        kills = [calm["Replies"] * n // (KILLS + 1) for n in range(1, KILLS + 1)]
        rough = run(source, outputs[1], FAULT_SHARE, kills)
        is_same = outputs[0].read_bytes() == outputs[1].read_bytes()
    print(f"| Run | {' | '.join(calm)} |\n|---|{'---|' * len(calm)}")
    for title, row in (("Calm", calm), ("Rough", rough)):
        print(f"| {title} | {' | '.join(f'{value:,}' for value in row.values())} |")
    print(f"\nThe outputs {'are identical, byte for byte' if is_same else 'DIFFER'}.")
    sys.exit(not is_same or calm["Exit status"])


if __name__ == "__main__":
    main()
