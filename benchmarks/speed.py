"""How fast the `local` pipeline is through each way of calling it, beside spaCy's spancat.

python benchmarks/speed.py THREADS... [--threads 10000] [--answers 3000] [--against FOLDER]

Give real threads that nothing was tuned on. If there are too few they are repeated, each time with
another number before every answer, so that no cache or check for copies knows an answer again.
Each way runs in a process of its own: on one thread (the best of three), on many, and on one thread
with many answers. The rate is the many, less one, over the time that they take beyond the one; it
is nan if that is under a second. Needs Linux.
"""

import argparse
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

import spacy_peranssumm as peranssumm
from spacy_peranssumm import Thread
from spacy_peranssumm.resources import STARTER_BANK

SIZES = ("one", "many", "long")
PIPE, SPANCAT, COMMAND = "nlp.pipe", "spancat", "command line"


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float


def records(path: str) -> Iterator[dict[str, Any]]:
    with Path(path).open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def through_pipe(path: str) -> Iterator[Any]:
    nlp = peranssumm.load()
    return nlp.pipe(peranssumm.make_doc(nlp, record) for record in records(path))


def through_call(path: str) -> Iterator[Any]:
    nlp = peranssumm.load()
    return (nlp(peranssumm.make_doc(nlp, record)) for record in records(path))


def through_spancat(path: str) -> Iterator[Any]:
    """It reads only the answers, and writes no summaries."""
    nlp = new_spancat().from_disk("spancat")
    answers = (answer for record in records(path) for answer in record["answers"])
    return nlp.pipe(answers, batch_size=64, n_process=len(os.sched_getaffinity(0)))


IN_PYTHON: dict[str, Callable[[str], Iterator[Any]]] = {
    "annotate()": peranssumm.annotate,
    PIPE: through_pipe,
    "nlp(doc)": through_call,
    SPANCAT: through_spancat,
}


def new_spancat() -> Any:
    """spaCy's default model. Its candidates are runs of up to three sentences, less the stop."""
    import spacy
    from thinc.api import Ragged, get_current_ops

    def suggest(docs: list[Any], *, ops: Any = None) -> Ragged:
        ops, spans, lengths = ops or get_current_ops(), [], []
        for doc in docs:
            edges = [(s.start, s.end - (len(s) > 1 and s[-1].is_punct)) for s in doc.sents]
            runs = [
                (start, end) for n, (start, _) in enumerate(edges) for _, end in edges[n : n + 3]
            ]
            spans += runs
            lengths.append(len(runs))
        return Ragged(ops.asarray(spans, dtype="i").reshape(-1, 2), ops.asarray(lengths, dtype="i"))

    spacy.registry.misc("sentence_runs", func=lambda: suggest)
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("spancat", config={"suggester": {"@misc": "sentence_runs"}})
    return nlp


def fit_spancat(epochs: int) -> None:
    from spacy.training import Example
    from spacy.util import fix_random_seed, minibatch

    fix_random_seed(0)
    nlp, examples = new_spancat(), []
    for thread in peranssumm.read_threads(STARTER_BANK):
        for number, answer in enumerate(thread.answers):
            gold, spans = nlp.make_doc(answer), thread.spans or ()
            places = [(s.start, s.end, s.label) for s in spans if s.answer == number]
            gold.spans["sc"] = [gold.char_span(*place, alignment_mode="expand") for place in places]
            examples.append(Example(nlp.get_pipe("sentencizer")(nlp.make_doc(answer)), gold))
    nlp.initialize(lambda: examples)
    for _ in range(epochs):
        random.shuffle(examples)
        for batch in minibatch(examples, 16):
            nlp.update(batch)
    nlp.to_disk("spancat")


def without_end(source: list[Thread]) -> Iterator[Thread]:
    for number in count():
        turn, place = divmod(number, len(source))
        thread = source[place]
        answers = [f"{turn} {answer}" if turn else answer for answer in thread.answers]
        yield Thread(answers, number, thread.question, thread.context)


def write_inputs(source: list[Thread], threads: int, answers: int) -> None:
    many = list(islice(without_end(source), threads))
    pool = (answer for thread in without_end(source) for answer in thread.answers)
    long = Thread(list(islice(pool, answers)), 0, source[0].question)
    for size, chosen in zip(SIZES, (many[:1], many, [long]), strict=True):
        peranssumm.write_threads(chosen, f"{size}.jsonl")
    characters = sum(len(answer) for thread in many for answer in thread.answers)
    print(
        f"{threads:,} threads ({min(threads, len(source)):,} different), with "
        f"{characters // threads:,} characters of answers each, "
        f"on {len(os.sched_getaffinity(0))} core(s).\n"
    )


def run(arguments: list[str], checkout: Path | None = None) -> Run:
    paths = filter(None, [checkout, os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    with Path("said.txt").open("w") as said:
        started = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *arguments], env=environment, stdout=said, stderr=said
        )
        _, status, usage = os.wait4(child.pid, 0)
    seconds, child.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{Path('said.txt').read_text()}")
    return Run(seconds, usage.ru_maxrss * 1024 / 1e6)


def ways(against: Path | None) -> dict[str, Callable[[str], Run]]:
    def command(name: str, source: str, output: str, checkout: Path | None = None) -> Any:
        def once(size: str) -> Run:
            # Else a second run would find its work done.
            Path(output.format(size)).unlink(missing_ok=True)
            shutil.rmtree(f".{output.format(size)}.run", ignore_errors=True)
            arguments = [name, source.format(size), "-o", output.format(size)]
            return run(["-m", "spacy_peranssumm", *arguments], checkout)

        return once

    def in_python(name: str) -> Callable[[str], Run]:
        return lambda size: run([__file__, f"{size}.jsonl", "--child", name])

    found = {COMMAND: command("annotate", "{}.jsonl", "{}.out.jsonl")}
    found |= {name: in_python(name) for name in IN_PYTHON}
    if against:
        found["other checkout"] = command("annotate", "{}.jsonl", "{}.other.jsonl", against)
    found["findings"] = command("findings", "{}.out.jsonl", "{}.csv")
    found["report"] = command("report", "{}.out.jsonl", "{}.html")
    return found


def measure(options: argparse.Namespace, against: Path | None) -> None:
    print(f"| Way | One thread | Threads/s | Memory | {options.answers:,} answers | Memory |")
    print("|---" * 6 + "|")
    rates = {}
    for name, way in ways(against).items():
        if name in options.skip:
            continue
        if name == SPANCAT:
            run([__file__, "-", "--child", "fit", "--epochs", str(options.epochs)])
        # A slow start, as with files that are not yet in memory, would flatter the rate.
        one = min((way("one") for _ in range(3)), key=lambda found: found.seconds)
        many, long = way("many"), way("long")
        beyond = many.seconds - one.seconds
        # Start-up varies too much for a shorter time to say anything.
        rates[name] = (options.threads - 1) / beyond if beyond > 1 else math.nan
        print(
            f"| {name} | {one.seconds:.1f} s | {rates[name]:.1f} | {many.megabytes:.0f} MB "
            f"| {long.seconds:.1f} s | {long.megabytes:.0f} MB |",
            flush=True,
        )
    print()
    for ours, theirs in ((PIPE, COMMAND), (PIPE, SPANCAT), (COMMAND, "other checkout")):
        if ours in rates and theirs in rates:
            print(f"{ours} / {theirs}: {rates[ours] / rates[theirs]:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="THREADS")
    parser.add_argument("--threads", type=int, default=10_000, help="how many the many are")
    parser.add_argument("--answers", type=int, default=3_000, help="of the long thread")
    parser.add_argument("--against", type=Path, help="another checkout, such as a release")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=3, help="of spancat on the shipped bank")
    parser.add_argument("--skip", nargs="*", default=[], help="ways to leave out, such as report")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child == "fit":
        fit_spancat(options.epochs)
    elif options.child:
        for _ in IN_PYTHON[options.child](str(options.files[0])):
            pass
    else:
        source = [thread for file in options.files for thread in peranssumm.read_threads(file)]
        random.Random(0).shuffle(source)
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.cores :])
        os.environ["OMP_NUM_THREADS"] = str(options.cores)
        against = options.against and options.against.resolve()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_inputs(source, options.threads, options.answers)
            # Fills the caches, so that the first way does not pay for a download.
            run(["-m", "spacy_peranssumm", "annotate", "one.jsonl"])
            measure(options, against)


if __name__ == "__main__":
    main()
