"""Recall, wrong placements and time of quote aligners, on perturbed copies of labelled spans.

Each thread gets one reply with a mix of perturbations, in reading order. Needs `langextract`,
of which only the aligner runs.
"""

import argparse
import random
import re
import string
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Literal

from langextract.core.data import Extraction
from langextract.resolver import Resolver

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.resources import STARTER_BANK
from spacy_peranssumm.text.alignment import Quote, align_quotes
from spacy_peranssumm.text.sentences import split_sentences
from spacy_peranssumm.threads import Thread

Place = tuple[int, int, int]
FOUND_OVERLAP = 0.8


@dataclass(frozen=True)
class Case:
    kind: str
    text: str
    truth: Place | None


@dataclass(frozen=True)
class Reply:
    answers: list[str]
    foreign: list[str]
    cases: list[Case]


# Gives, for each case of the reply, where it was placed.
Aligner = Callable[[Reply], list[list[Place]]]


def respace(text: str, rng: random.Random) -> str:
    curled = text.replace("'", "’").replace('"', "”")
    return re.sub(r"\s+", lambda _: rng.choice(["  ", "\n", " ", " ", " ", "\xa0"]), curled)


def mistype(text: str, rng: random.Random) -> str:
    """One slip of the finger for every 30 characters, anywhere a letter stands."""
    for _ in range(1 + len(text) // 30):
        at = rng.choice([i for i, character in enumerate(text) if character.isalpha()])
        key, pair = rng.choice(string.ascii_lowercase), text[at : at + 2]
        text = (
            text[:at]
            + rng.choice([key + pair[1:], key + pair, pair[1:], pair[::-1]])
            + text[at + 2 :]
        )
    return text


def elide(text: str, rng: random.Random) -> str:
    words = text.split()
    keep = max(len(words) // 3, 2)
    return " ".join([*words[:keep], rng.choice(["...", "…", "[...]"]), *words[-keep:]])


def omit_word(text: str, rng: random.Random) -> str:
    words = text.split()
    del words[rng.randrange(1, len(words) - 1)]
    return " ".join(words)


PERTURBATIONS: dict[str, Callable[[str, random.Random], str]] = {
    "verbatim": lambda text, rng: text,
    "case": lambda text, rng: rng.choice([text.upper(), text.title(), text.swapcase()]),
    "whitespace, quote marks": respace,
    "typos": mistype,
    "a word left out": omit_word,
    "elision": elide,
}
SEVERAL = "several sentences, respaced"
ABSENT = ("another thread", "the question", "near-identical example", "near-identical, unseen")


def lookalike(text: str, donor: str, rng: random.Random) -> str:
    """The same sentence with another number, a negation, or another long word."""
    changes = [
        re.sub(r"\d+", lambda number: str(int(number[0]) * 2 + 1), text, count=1),
        re.sub(r"\b(is|are|will|should|can|was)\b(?! not|['’])", r"\1 not", text, count=1),
        text.replace(longest_word(text), longest_word(donor), 1),
    ]
    return rng.choice([changed for changed in changes if changed != text] or [donor])


def longest_word(text: str) -> str:
    return max(re.findall(r"\w+", text), key=len)


def usable(thread: Thread) -> list[Place]:
    spans = [span for span in thread.spans or () if len(re.findall(r"\w\s", span.text)) >= 5]
    return sorted({(span.answer, span.start, span.end) for span in spans})


def present_cases(thread: Thread, rng: random.Random) -> Iterator[Case]:
    previous = (-1, 0, 0)
    for place in usable(thread):
        answer, start, end = place
        if answer == previous[0] and start < previous[2]:
            continue  # LangExtract places each word once, so overlaps would be unfair to it
        previous, text = place, thread.answers[answer][start:end]
        if len(split_sentences(text)) > 1 and rng.random() < 0.3:
            yield Case(SEVERAL, respace(text, rng), place)
        else:
            kind = rng.choice(list(PERTURBATIONS))
            yield Case(kind, PERTURBATIONS[kind](text, rng), place)


def make_reply(thread: Thread, example: Thread, rng: random.Random) -> Reply:
    answer, start, end = rng.choice(usable(example))
    donor = example.answers[answer][start:end]
    sentences = [
        text[start:end]
        for text in thread.answers
        for start, end in split_sentences(text)
        if len(re.findall(r"\w\s", text[start:end])) >= 5
    ]
    shown, unseen = (lookalike(rng.choice(sentences or [donor]), donor, rng) for _ in range(2))
    cases = list(present_cases(thread, rng))
    for kind, text in zip(ABSENT, (donor, thread.question, shown, unseen), strict=True):
        if not any(text.casefold() in answer.casefold() for answer in thread.answers):
            cases.append(Case(kind, text, None))
    return Reply(thread.answers, [thread.question, thread.context, *example.answers, shown], cases)


def pooled(replies: list[Reply], size: int) -> list[Reply]:
    """The same answers and quotes in threads `size` times as long, for timing only."""
    groups = [replies[start : start + size] for start in range(0, len(replies), size)]
    return [
        Reply(
            [answer for reply in group for answer in reply.answers],
            [text for reply in group for text in reply.foreign],
            [case for reply in group for case in reply.cases],
        )
        for group in groups
    ]


def ours(reply: Reply, mode: Literal["default", "paper"]) -> list[list[Place]]:
    # A label for each quote keeps neighbours from merging, so each is scored on its own.
    quotes = [Quote(str(index), case.text) for index, case in enumerate(reply.cases)]
    places: list[list[Place]] = [[] for _ in quotes]
    for span in align_quotes(reply.answers, quotes, mode=mode, foreign=reply.foreign).spans:
        places[int(span.label)].append((span.answer, span.start, span.end))
    return places


def langextract(reply: Reply, lesser: bool) -> list[list[Place]]:
    extractions = [Extraction("span", case.text) for case in reply.cases]
    text = "\n".join(reply.answers)
    list(Resolver().align(extractions, text, 0, 0, accept_match_lesser=lesser))
    places: list[list[Place]] = []
    for extraction in extractions:
        interval = extraction.char_interval
        places.append([(-1, interval.start_pos, interval.end_pos)] if interval else [])
    return places


ALIGNERS: dict[str, Aligner] = {
    "default": partial(ours, mode="default"),
    "paper's cascade": partial(ours, mode="paper"),
    "LangExtract": partial(langextract, lesser=True),
    "LangExtract, no partial matches": partial(langextract, lesser=False),
}


def characters(answers: list[str], places: list[Place]) -> set[int]:
    """Positions in the joined answers; answer -1 means that offsets already count from there."""
    return {
        sum(len(text) + 1 for text in answers[: max(answer, 0)]) + position
        for answer, start, end in places
        for position in range(start, end)
    }


def outcome(reply: Reply, case: Case, places: list[Place]) -> str:
    if not places:
        return "dropped"
    if case.truth is None:
        return "wrong"
    placed, truth = characters(reply.answers, places), characters(reply.answers, [case.truth])
    text = "\n".join(reply.answers)
    same_words = text[min(placed) : max(placed)] == text[min(truth) : max(truth)]
    if same_words or len(placed & truth) >= FOUND_OVERLAP * len(placed | truth):
        return "found"
    return "wrong" if 2 * len(placed & truth) < len(placed) else "partial"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def print_quality(replies: list[Reply]) -> None:
    tallies: dict[str, list[Counter[str]]] = defaultdict(lambda: [Counter() for _ in ALIGNERS])
    for column, aligner in enumerate(ALIGNERS.values()):
        for reply in replies:
            for case, places in zip(reply.cases, aligner(reply), strict=True):
                for row in (case.kind, "present" if case.truth else "absent", "all"):
                    tallies[row][column][outcome(reply, case, places)] += 1

    def row(name: str, kind: str, show: Callable[[Counter[str]], str]) -> list[str]:
        return [name, f"{tallies[kind][0].total():,}", *map(show, tallies[kind])]

    def recall(tally: Counter[str]) -> str:
        return f"{tally['found'] / max(tally.total(), 1):.3f}"

    def wrong(tally: Counter[str]) -> str:
        return str(tally["wrong"])

    rows = [row(kind, kind, recall) for kind in (*PERTURBATIONS, SEVERAL)]
    print_table(["Recall", "Quotes", *ALIGNERS], [*rows, row("**all**", "present", recall)])
    rows = [row("in the thread, placed elsewhere", "present", wrong)]
    rows += [row(kind, kind, wrong) for kind in ABSENT]
    print_table(["Wrong placements", "Quotes", *ALIGNERS], [*rows, row("**all**", "all", wrong)])


def microseconds_per_quote(aligner: Aligner, replies: list[Reply], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        for reply in replies:
            aligner(reply)
        times.append(time.perf_counter() - started)
    return 1e6 * min(times) / sum(len(reply.cases) for reply in replies)


def print_times(replies: list[Reply], repeats: int) -> None:
    rows = []
    for size in (1, 10, 100):
        threads = pooled(replies, size)
        row = [f"{size}x", f"{sum(len(t.answers) for t in threads) / len(threads):.0f}"]
        for name, aligner in ALIGNERS.items():
            if not name.startswith("LangExtract"):
                row.append(f"{microseconds_per_quote(aligner, threads, repeats):,.0f}")
            else:  # it would take many minutes at 100x
                row.append(
                    f"{microseconds_per_quote(aligner, threads, 1):,.0f}"
                    if size < 100
                    else "not run"
                )
        rows.append(row)
    print_table(["µs per quote, by thread length", "Answers", *ALIGNERS], rows)


def make_replies(path: Path, seed: int) -> list[Reply]:
    rng = random.Random(seed)
    threads = [thread for thread in load_threads(path) if usable(thread)]
    return [make_reply(thread, example, rng) for thread, example in pairwise(threads + threads[:1])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=Path, default=STARTER_BANK, help="labelled threads")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["quality", "time"])
    parser.add_argument("--quick", action="store_true", help="a smoke run on five threads")
    arguments = parser.parse_args()
    replies = make_replies(arguments.threads, arguments.seed)[: 5 if arguments.quick else None]
    if arguments.only != "time":
        print_quality(replies)
    if arguments.only != "quality":
        print_times(replies[:100], 1 if arguments.quick else 5)


if __name__ == "__main__":
    main()
