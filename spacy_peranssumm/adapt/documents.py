"""What gets a summary: the text of a pair, or the spans of one perspective of a thread."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rapidfuzz import fuzz

from ..errors import InputError, at
from ..formats.label_studio import is_label_studio
from ..formats.reading import source_entries, thread_from_record
from ..formats.records import BadRecord, Value, all_good, field_of
from ..formats.shared_task import is_submission
from ..formats.source import open_source
from ..labels import spelled_alike
from ..retrieval.copies import Wording, same_thread
from ..threads import Record, Thread

_WANTED = 'give JSON Lines of pairs ({"id", "text", "summary"}) or of labelled threads'
_EDITED_COPY_SIMILARITY = 80


@dataclass(frozen=True)
class Document:
    """A pair keeps the `record` that it came from; a perspective has a `label` and a `thread`."""

    id: str | int | None
    text: str
    summary: str = ""
    label: str | None = None
    thread: Thread | None = None
    record: Record = field(default_factory=dict)

    @property
    def is_reference(self) -> bool:
        return bool(self.text.strip() and self.summary.strip())

    @cached_property
    def _wording(self) -> Wording:
        return Wording.of(self.thread or Thread([self.text], self.id))

    def gives_away(self, other: "Document") -> bool:
        """Whether either is a copy of the other. An id alone proves nothing: files reuse them."""
        ours, theirs = self._wording, other._wording
        return (
            same_thread(ours, theirs, frozenset())
            or self.summary.casefold().split() == other.summary.casefold().split() != []
            or (
                ours.id is not None
                and ours.id == theirs.id
                and bool(fuzz.ratio(ours.text, theirs.text, score_cutoff=_EDITED_COPY_SIMILARITY))
            )
        )


def perspectives(thread: Thread) -> list[Document]:
    summaries = thread.summaries or {}
    return [
        Document(
            thread.id, "\n".join(thread.span_texts(label)), summaries.get(label, ""), label, thread
        )
        for label in thread.labels()
    ]


def read_documents(path: str | Path) -> list[Document | Thread | BadRecord]:
    """Pairs or threads, never both."""
    items = [_item(entry, number) for number, entry in enumerate(json_records(path), 1)]
    kinds = set(map(type, items))
    if {Document, Thread} <= kinds:
        raise InputError(f"{path}: the file mixes pairs and threads; keep one kind in a file.")
    if kinds == {BadRecord}:
        raise InputError(str(items[0]))
    threads = iter(spelled_alike(item for item in items if isinstance(item, Thread)))
    return [next(threads) if isinstance(item, Thread) else item for item in items]


def read_parts(path: str | Path) -> list[Document]:
    """Each pair, or each perspective of each thread. Raises on the first bad record."""
    return [
        document
        for item in all_good(read_documents(path))
        for document in (perspectives(item) if isinstance(item, Thread) else [item])
    ]


def read_references(path: str | Path) -> list[Document]:
    """The parts that have both a text and a summary."""
    if documents := [document for document in read_parts(path) if document.is_reference]:
        return documents
    raise InputError(f"{path}: no text here has a summary; {_WANTED}.")


def read_pairs(path: str | Path, *, needs_text: bool = True) -> list[Document]:
    """Raises on the first bad record. Another tool's run may hold only ids and summaries."""
    pairs = []
    for number, (place, record) in enumerate(all_good(json_records(path)), 1):
        with at(place):
            pairs.append(pair_from(record, number, needs_text=needs_text))
    return pairs


def json_records(path: str | Path) -> Iterator[Value | BadRecord]:
    with open_source(path) as source:
        # The readers of tables would ask for columns that only a forum export has.
        is_table = source.suffix in (".csv", ".tsv", ".xlsx")
        for entry in [None] if is_table else source_entries(source):
            if not isinstance(entry, Value | BadRecord):
                raise InputError(f"{source.name}: this kind of file is not read here; {_WANTED}.")
            yield entry


def is_pair(record: object) -> bool:
    return not isinstance(record, dict) or not (
        "answers" in record or is_label_studio(record) or is_submission(record)
    )


def pair_from(record: object, number: int, *, needs_text: bool = True) -> Document:
    """A pair without an id gets its `number`."""
    wanted = 'must be a string: a pair is an object with a "text" and a "summary"'
    text = field_of(record, "text", str, None if needs_text else "", wanted)
    if not isinstance(record, dict):
        raise InputError('a pair must be an object with an "id" and a "summary"')
    name = field_of(record, "id", str | int, number, "must be a string or an integer")
    summary = field_of(record, "summary", str, "", "must be a string")
    return Document(name, text, summary, record=record)


def _item(entry: Value | BadRecord, number: int) -> Document | Thread | BadRecord:
    if isinstance(entry, BadRecord):
        return entry
    place, record = entry
    try:
        return pair_from(record, number) if is_pair(record) else thread_from_record(record)
    except InputError as error:
        return BadRecord(place, str(error))
