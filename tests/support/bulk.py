"""Inputs and processes for the tests and benchmarks of bulk runs."""

import json
import random
import subprocess
import sys
import time
from collections import Counter

from .chat_server import FAULTS


def write_short_threads(path, count):
    """Every text differs from all the others; ids are sometimes missing or repeated."""
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            answers = [f"Try walking {number} steps.", f"I slept badly on night {number}."]
            record = {"question": f"Why am I tired on day {number}?", "answers": answers}
            file.write(json.dumps(record | ({"id": number // 2} if number % 7 else {})) + "\n")
    return path


def faulty(share, seed=0):
    """A server script that answers this share of the requests with a passing fault."""
    chance, faults = random.Random(seed), list(FAULTS.values())
    return lambda body: chance.choice(faults) if chance.random() < share else None


def answered_twice(server):
    return sum(count - 1 for count in Counter(prompt for _, prompt in server.answered).values())


def start_annotate(*arguments, **options):
    command = [sys.executable, "-m", "spacy_peranssumm", "annotate", *map(str, arguments)]
    return subprocess.Popen(command, **{"stderr": subprocess.PIPE, "encoding": "utf-8"} | options)


def wait_until(condition, process=None, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process is None or process.poll() is None, process.stderr and process.stderr.read()
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
