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
from .corpora import Row, read_corpus

INVENTED = (*TRAINING_BANKS, CORPUS / "mention_threads.jsonl")
LABELS = CORPUS / "labels"


def invented_threads() -> list[Thread]:
    return [Thread.from_record(row) for path in INVENTED for row in _rows(path)]


def labelled_threads(assets: Path, corpus: str) -> list[Thread]:
    """The corpus's threads that have labels, each cut down to its labelled answers."""
    threads = {thread.id: thread for thread in read_corpus(assets, corpus)}
    rows_of = defaultdict(list)
    for row in _rows(LABELS / f"{corpus}.jsonl"):
        rows_of[row["thread"]].append(row)
    return [_with_labels(threads[key], rows) for key, rows in rows_of.items()]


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
    answers = [thread.answers[row["answer"]] for row in rows]
    spans, mentions = [], []
    for index, (row, text) in enumerate(zip(rows, answers, strict=True)):
        if checksum(text) != row["checksum"]:
            raise SetupError(f"{thread.id}: this is not the text that was labelled; get it again.")
        spans += [Span(index, a, b, label, text[a:b]) for a, b, label in row["spans"]]
        for start, end, stances, *item in row["mentions"]:
            phrase = text[start:end]
            name = item[0] if item else phrase.lower()
            mentions.append(Mention(index, start, end, phrase, name, tuple(stances)))
    return replace(thread, answers=answers, spans=spans, mentions=mentions)


def _rows(path: Path) -> Iterator[Row]:
    return map(json.loads, path.read_bytes().splitlines())
