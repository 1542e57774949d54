"""The `local` pipeline end to end, against plain sentence-transformers on the same sentences.

python benchmarks/local_speed.py [THREADS] [--quick]

Needs the `models` extra for the baseline, and a Unix. Each side runs in a process of its own, in
turns, and its best round counts. Prints a Markdown table.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.resources import STARTER_BANK
from spacy_peranssumm.text.sentences import split_sentences
from spacy_peranssumm.threads import Thread

Work = Callable[[list[Thread]], object]


def baseline(threads: list[Thread]) -> Work:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    # Splitting is not timed: the baseline only encodes.
    sentences = {
        answer: [answer[start:end] for start, end in split_sentences(answer)]
        for thread in threads
        for answer in thread.answers
    }
    return lambda batch: model.encode([s for t in batch for a in t.answers for s in sentences[a]])


def annotator(threads: list[Thread]) -> Work:
    from spacy_peranssumm.annotator import Annotator, PipelineOptions

    loaded = Annotator(PipelineOptions())

    def work(batch: list[Thread]) -> None:
        for thread in loaded.annotate(batch):
            if thread.error:
                sys.exit(f"Thread {thread.id} failed: {thread.error}")

    return work


def spacy_pipe(threads: list[Thread]) -> Work:
    import spacy

    from spacy_peranssumm import make_doc

    nlp = spacy.load("spacy_peranssumm")
    return lambda batch: list(nlp.pipe(make_doc(nlp, thread) for thread in batch))


SIDES = {
    "sentence-transformers, fp32, encoding only": baseline,
    "`local`, spans and summaries, as `annotate` runs it": annotator,
    "`local`, spans and summaries, `nlp.pipe`": spacy_pipe,
}


def measure(side: str, threads: list[Thread], started: float) -> dict[str, float]:
    work = SIDES[side](threads)
    work(threads[:1])
    first = time.time() - started
    begun = time.perf_counter()
    work(threads[1:])
    rate = (len(threads) - 1) / (time.perf_counter() - begun)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return {"rate": rate, "first": first, "peak": peak / 1e6}


def in_own_process(side: str) -> dict[str, float]:
    command = [sys.executable, *sys.argv, "--side", side, "--started", str(time.time())]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", nargs="?", type=Path, default=STARTER_BANK)
    parser.add_argument("--quick", action="store_true", help="a smoke run on 10 threads")
    parser.add_argument("--side", help=argparse.SUPPRESS)
    parser.add_argument("--started", type=float, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    threads = [thread.unlabelled() for thread in load_threads(arguments.threads)]
    threads = threads[:10] if arguments.quick else threads
    if arguments.side:
        print(json.dumps(measure(arguments.side, threads, arguments.started)))
        return

    rounds = [list(map(in_own_process, SIDES)) for _ in range(1 if arguments.quick else 3)]
    print(f"{len(threads)} threads.\n")
    print(
        "| System | Threads/s | Ratio | Start to first result | Peak memory |\n" + "|---" * 5 + "|"
    )
    plain = max(figures[0]["rate"] for figures in rounds)
    for side, runs in zip(SIDES, zip(*rounds, strict=True), strict=True):
        rate = max(run["rate"] for run in runs)
        first, peak = min(run["first"] for run in runs), max(run["peak"] for run in runs)
        print(f"| {side} | {rate:.1f} | {rate / plain:.2f}x | {first:.1f} s | {peak:.0f} MB |")


if __name__ == "__main__":
    main()
