"""Model-written summaries with faults marked in them, and the threads that they summarize.

In the three files here, {right|wrong|kind} marks a fault to plant. The kinds are c (a condition
dropped), r (roles swapped), o (opposite), n (negation), x (another thing) and d (a detail
invented); = marks a wording that is just as faithful.

- real.tsv: a thread of a public corpus, a label, spans as answer:start:end, and their summary.
- summaries.tsv: a thread of corpus/, a label, and the summary of its spans.
- replies.tsv: an invented question, its replies and their summary. A mark in a reply makes the
  summary false.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.local.recipe.corpora import TRAINING, read_corpus
from spacy_peranssumm.local.recipe.labelled import with_answers
from spacy_peranssumm.resources import CORPUS, STARTER_BANK
from spacy_peranssumm.threads import Span, Thread


class Summarized(NamedTuple):
    """Every span of `thread` has one label. Its answers have marks only if they are whole spans."""

    thread: Thread
    summary: str


def whole(question: str, answers: Sequence[str]) -> Thread:
    spans = [Span(at, 0, len(text), "ALL", text) for at, text in enumerate(answers)]
    return Thread(list(answers), question=question, spans=spans)


def summarized(assets: Path) -> Iterator[Summarized]:
    real = {thread.id: thread for name in TRAINING for thread in read_corpus(assets, name)}
    for name, label, places, summary in _rows("real.tsv"):
        thread, offsets = real[name], [map(int, place.split(":")) for place in places.split()]
        spans = [Span(at, a, b, label, thread.answers[at][a:b]) for at, a, b in offsets]
        yield Summarized(_only(replace(thread, spans=spans), label), summary)
    # The other half of the starter threads is for measuring.
    own = load_threads(STARTER_BANK)[::2] + load_threads(CORPUS / "forum_threads.jsonl")
    by_id = {thread.id: thread for thread in own}
    for thread in load_threads(CORPUS / "mention_threads.jsonl"):
        by_id[thread.id] = whole(thread.question, thread.answers)
    for name, label, summary in _rows("summaries.tsv"):
        yield Summarized(_only(by_id[name], label), summary)
    for thread in own:
        for label, summary in (thread.summaries or {}).items():
            yield Summarized(_only(thread, label), summary)
    for question, replies, summary in _rows("replies.tsv"):
        yield Summarized(whole(question, replies.split(" ~ ")), summary)


def _only(thread: Thread, label: str) -> Thread:
    spans = [replace(span, label="ALL") for span in thread.spans or () if span.label == label]
    thread = replace(thread, spans=spans, mentions=None, summaries=None, citations=None)
    return with_answers(thread, sorted({span.answer for span in spans}))


def _rows(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines]
