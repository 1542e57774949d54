"""Model-labelled threads: invented ones, and real ones whose labels we keep as offsets."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ...errors import SetupError
from ...resources import CORPUS, TRAINING_BANKS
from ...threads import Mention, Span, Thread
from .corpora import TRAINING, Row, read_corpus

INVENTED = (*TRAINING_BANKS, CORPUS / "mention_threads.jsonl")
LABELS = CORPUS / "labels"

# An answer, and rows that begin with offsets into it.
Marked = tuple[str, list[list[int]]]


def invented_threads() -> list[Thread]:
    return [Thread.from_record(row) for path in INVENTED for row in _rows(path)]


def labelled_threads(assets: Path, corpus: str) -> list[Thread]:
    """The corpus's threads that have labels, each cut down to its labelled answers."""
    threads = {thread.id: thread for thread in read_corpus(assets, corpus)}
    rows_of = defaultdict(list)
    for row in _rows(LABELS / f"{corpus}.jsonl"):
        rows_of[row["thread"]].append(row)
    return [_with_labels(threads[key], rows) for key, rows in rows_of.items()]


def marked_answers(assets: Path, kind: str) -> Iterator[Marked]:
    """The answers that have marks of one kind, "worth" or "caveats"."""
    real = [thread for name in TRAINING for thread in read_corpus(assets, name)]
    threads = {thread.id: thread for thread in [*real, *invented_threads()]}
    for row in _rows(LABELS / f"{kind}.jsonl"):
        yield _answer(threads[row["thread"]], row), row[kind]


def invented_caveats() -> list[Marked]:
    return [(row["answer"], row["caveats"]) for row in _rows(CORPUS / "caveat_answers.jsonl")]


def checksum(answer: str) -> str:
    return hashlib.sha256(answer.encode()).hexdigest()[:8]


def with_answers(thread: Thread, chosen: Iterable[int]) -> Thread:
    """The thread with only some of its answers, and their labels."""
    new = {old: index for index, old in enumerate(chosen)}

    def kept(marks: list | None) -> list | None:
        return marks and [replace(m, answer=new[m.answer]) for m in marks if m.answer in new]

    answers = [thread.answers[old] for old in new]
    spans, mentions = kept(thread.spans), kept(thread.mentions)
    return Thread(answers, thread.id, thread.question, spans=spans, mentions=mentions)


def _with_labels(thread: Thread, rows: list[Row]) -> Thread:
    answers = [_answer(thread, row) for row in rows]
    spans, mentions = [], []
    for index, (row, text) in enumerate(zip(rows, answers, strict=True)):
        spans += [Span(index, a, b, label, text[a:b]) for a, b, label in row["spans"]]
        for start, end, stances, *item in row["mentions"]:
            phrase = text[start:end]
            name = item[0] if item else phrase.lower()
            mentions.append(Mention(index, start, end, phrase, name, tuple(stances)))
    return replace(thread, answers=answers, spans=spans, mentions=mentions)


def _answer(thread: Thread, row: Row) -> str:
    text = thread.answers[row["answer"]]
    if checksum(text) != row["checksum"]:
        raise SetupError(f"{thread.id}: this is not the text that was labelled; get it again.")
    return text


def _rows(path: Path) -> Iterator[Row]:
    return map(json.loads, path.read_bytes().splitlines())
