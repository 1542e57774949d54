"""How many planted faults the grounding check catches, and how many good sentences it loses.

    python benchmarks/grounding.py [--puma dev.json] [--nli MODEL] [--tuning-half] [--quick]

Good sentences are those of the reference summaries. Faults are made from them by edits that know
nothing of the check's word lists, or are read from grounding_faults.jsonl (model-written). Every
edit counts as a fault, even one that happens to leave the sentence true.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction.text import TfidfVectorizer

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.models.names import ENTAILMENT_MODEL
from spacy_peranssumm.resources import STARTER_BANK
from spacy_peranssumm.summary.grounding import Grounder
from spacy_peranssumm.text.sentences import split_sentences
from spacy_peranssumm.threads import Thread

GOOD = "Good sentences lost"
GOOD_QUOTE = "Good quotations lost"
WRITTEN_FAULTS = Path(__file__).with_name("grounding_faults.jsonl")
NUMBERS = "two three four five six seven eight nine ten twelve twenty thirty".split()
UNITS = [["minutes", "hours", "days", "weeks", "months", "years"], ["mg", "grams", "ml", "pounds"]]


class Case(NamedTuple):
    kind: str
    sentence: str
    thread: Thread
    label: str


def edits(sentence: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    def edit(pattern: str, replacement) -> str:
        matches = list(re.finditer(pattern, sentence))
        if not matches:
            return sentence
        match = rng.choice(matches)
        return sentence[: match.start()] + replacement(match) + sentence[match.end() :]

    def other(word: str, choices: list[str]) -> str:
        return rng.choice([choice for choice in choices if choice != word])

    def number(match: re.Match) -> str:
        digits = match[0].isdecimal()
        return (
            str(int(match[0]) * rng.choice([2, 3, 10]) or 5) if digits else other(match[0], NUMBERS)
        )

    def unit(match: re.Match) -> str:
        return other(match[0], next(units for units in UNITS if match[0] in units))

    yield "Number changed", edit(rf"\b(?:\d+|{'|'.join(NUMBERS)})\b", number)
    yield "Unit changed", edit(rf"\b(?:{'|'.join(UNITS[0] + UNITS[1])})\b", unit)
    yield (
        "Dose invented",
        edit(
            r"\b(?:take|taking|took|use|using) ",
            lambda m: f"{m[0]}{rng.choice([75, 250, 650])} mg of ",
        ),
    )
    auxiliary = r"\b(?:is|are|was|should|can|may|will|could) (?!not|never|no\b)"
    yield "Negation added", edit(auxiliary, lambda match: f"{match[0]}not ")
    yield "Negation dropped", edit(r"\b(?:not|never|no) (?!only)|(?<=\bcan)not\b", lambda _: "")


def cases(threads: list[Thread]) -> Iterator[Case]:
    rng = random.Random(0)
    sentences = [
        {
            label: [text[start:end] for start, end in split_sentences(text)]
            for label, text in (thread.summaries or {}).items()
            if label in thread.labels()
        }
        for thread in threads
    ]
    vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(
        " ".join([thread.question, *thread.answers]) for thread in threads
    )
    neighbours = (-(vectors @ vectors.T).toarray()).argsort(kind="stable")
    for index, thread in enumerate(threads):
        for label, good in sentences[index].items():
            made = [(GOOD, sentence) for sentence in good]
            made += [item for text in good for item in edits(text, rng) if item[1] != text]
            span = rng.choice(thread.span_texts(label))
            quote = span[slice(*rng.choice(split_sentences(span)))]
            made += [
                (f"{kind}, in a quotation", text)
                for kind, text in edits(quote, rng)
                if text != quote and kind.startswith("Negation")
            ]
            made.append((GOOD_QUOTE, quote))
            others = [sentences[at].get(label) for at in neighbours[index] if at != index]
            if good and (others := [texts for texts in others if texts]):
                made.append(("Copied from the nearest example", rng.choice(others[0])))
                made.append(("Copied from another thread", rng.choice(rng.choice(others))))
                clause = " ".join(rng.choice(rng.choice(others)).split()[-8:])
                made.append(
                    ("Foreign clause added", f"{rng.choice(good).rstrip('.')}, and {clause}")
                )
            yield from (Case(kind, sentence, thread, label) for kind, sentence in made)


def written_cases(threads: list[Thread]) -> Iterator[Case]:
    by_id = {thread.id: thread for thread in threads}
    for fault in map(json.loads, WRITTEN_FAULTS.read_text(encoding="utf-8").splitlines()):
        if thread := by_id.get(fault["id"]):
            yield Case(f"Written: {fault['kind']}", fault["sentence"], thread, fault["label"])


def rejected(grounder: Grounder, case: Case) -> bool:
    verdicts = grounder.check(case.sentence, case.thread, case.label)
    return not all(verdict.supported for verdict in verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--puma", type=Path, help="a PUMA file, in place of the starter threads")
    parser.add_argument("--nli", metavar="MODEL", default=ENTAILMENT_MODEL)
    parser.add_argument("--tuning-half", action="store_true", help="the other starter threads")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()

    if options.puma:
        threads = load_threads(options.puma)
    else:
        threads = load_threads(STARTER_BANK)[0 if options.tuning_half else 1 :: 2]
    threads = threads[:8] if options.quick else threads
    by_kind = defaultdict(list)
    for case in [*cases(threads), *written_cases(threads)]:
        by_kind[case.kind].append(case)

    grounders = {"Default": Grounder(options.nli), "Rules alone": Grounder(None)}
    print(f"| Rejected | Sentences | {' | '.join(grounders)} |")
    print("|---" * (2 + len(grounders)) + "|")
    for kind in sorted(by_kind, key=lambda kind: (not kind.startswith("Good"), kind)):
        # Faults are capped to keep a run with NLI to minutes.
        found = by_kind[kind]
        found = found if kind == GOOD else random.Random(0).sample(found, min(len(found), 150))
        shares = [sum(rejected(g, case) for case in found) / len(found) for g in grounders.values()]
        print(f"| {kind} | {len(found)} | {' | '.join(f'{share:.1%}' for share in shares)} |")


if __name__ == "__main__":
    main()
