"""Threads and plain pairs as one kind of corpus, and a system's summaries of one."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from ...errors import InputError
from ...formats.reading import load_threads, source_entries
from ...formats.records import Value
from ...formats.source import open_source
from ...text.sentences import split_sentences
from ...text.words import counted
from ...threads import Thread
from ..documents import read_pairs

# The key of a plain pair's summary. A thread's summaries go by their perspectives.
WHOLE = ""

_WORD = re.compile(r"[^\W\d_]+")
_PASSAGE_WORDS = 50
_LONGEST_SENTENCE = 120


@dataclass(frozen=True)
class CorpusText:
    id: str
    text: str
    summaries: dict[str, str] = field(default_factory=dict)
    failed: bool = False

    @property
    def key(self) -> bytes:
        return hashlib.sha256("".join(self.text.split()).encode()).digest()


@dataclass(frozen=True)
class Corpus:
    """`place` names it in messages."""

    place: str
    documents: list[CorpusText]

    def labelled(self) -> list[CorpusText]:
        documents = shuffled(document for document in self.documents if document.summaries)
        if not documents:
            raise InputError(
                f"{self.place}: this corpus holds no reference summaries; "
                "give labelled threads or pairs (only the target of `predict` may lack them)."
            )
        return documents


@dataclass(frozen=True)
class Attempt:
    """A labelled document and what a system wrote for it."""

    document: CorpusText
    summaries: dict[str, str]


def shuffled(documents: Iterable[CorpusText]) -> list[CorpusText]:
    """Without copies or blanks, in an order that depends on the texts alone."""
    by_key = {document.key: document for document in documents if document.text.strip()}
    return [by_key[key] for key in sorted(by_key)]


def read_corpus(path: str | Path) -> Corpus:
    """From pairs of text and summary, or from threads in any format."""
    return Corpus(str(path), _documents(path, is_run=False))


def read_run(path: str | Path, corpus: Corpus, say: Callable[[str], None]) -> list[Attempt]:
    """The output of `annotate` or `summarize` on any part of `corpus`, less its failures."""
    labelled = {document.key for document in corpus.labelled()}
    gold = _by_id(corpus.documents, corpus.place)
    attempts, failures = {}, 0
    for written in _by_id(_documents(path, is_run=True), str(path)).values():
        document = gold.get(written.id)
        if document is None or (written.text and written.key != document.key):
            raise InputError(
                f"{path}: {written.id!r} is not a document of {corpus.place}; "
                "give a run on that corpus."
            )
        if written.failed:
            failures += 1
        elif document.summaries and document.key in labelled:
            attempts[document.key] = Attempt(document, written.summaries)
    ordered = [attempts[key] for key in sorted(attempts)]
    if not any(a.summaries.keys() & a.document.summaries.keys() for a in ordered):
        raise InputError(
            f"{path}: no summary here has a reference in {corpus.place}; "
            "give the output of `annotate` for threads, or of `summarize` for pairs."
        )
    if all(attempt.summaries == attempt.document.summaries for attempt in ordered):
        raise InputError(f"{path}: these are the references themselves; give a system's output.")
    if failures:
        say(f"{path}: the run failed on {counted(failures, 'document')}; failures are left out.")
    return ordered


def _documents(path: str | Path, *, is_run: bool) -> list[CorpusText]:
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file; give the path of one, not a pipe.")
    with open_source(path) as source:
        first = next(source_entries(source), None)
    fields = first.record if isinstance(first, Value) and isinstance(first.record, dict) else {}
    of_a_pair = {"text", "summary", "error"} if is_run else {"text"}
    if "answers" in fields or of_a_pair.isdisjoint(fields):
        return [_thread_document(*each) for each in enumerate(load_threads(path), 1)]
    return [
        CorpusText(str(p.id), p.text, _written({WHOLE: p.summary}), bool(p.record.get("error")))
        for p in read_pairs(path, needs_text=not is_run)
    ]


def _thread_document(number: int, thread: Thread) -> CorpusText:
    text = "\n\n".join(filter(None, [thread.question, thread.context, *thread.answers]))
    name = str(number if thread.id is None else thread.id)
    return CorpusText(name, text, _written(thread.summaries or {}), thread.error is not None)


def _written(summaries: dict) -> dict[str, str]:
    return {label: text for label, text in summaries.items() if text and text.strip()}


def _by_id(documents: Iterable[CorpusText], place: str) -> dict[str, CorpusText]:
    found: dict[str, CorpusText] = {}
    for document in documents:
        if found.setdefault(document.id, document) != document:
            raise InputError(f"{place}: two documents have the id {document.id!r}; rename one.")
    return found


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def content(words: Iterable[str]) -> list[str]:
    return [word for word in words if len(word) > 1 and word not in ENGLISH_STOP_WORDS]


def sentences(text: str) -> list[str]:
    """A run-on, such as a transcript with no punctuation, comes in pieces."""
    whole = (text[start:end].split() for start, end in split_sentences(text))
    return [
        " ".join(tokens[first : first + _LONGEST_SENTENCE])
        for tokens in whole
        for first in range(0, len(tokens), _LONGEST_SENTENCE)
    ]


def passages(text: str) -> list[str]:
    """All of the text, in runs of whole sentences of about 50 words."""
    runs: list[list[str]] = []
    for sentence in sentences(text):
        if not runs or len(runs[-1]) >= _PASSAGE_WORDS:
            runs.append([])
        runs[-1] += sentence.split()
    return [" ".join(run) for run in runs]
