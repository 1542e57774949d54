"""A row for each span, mention or summary, for people who work in a spreadsheet."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..threads import Mention, Record, Span, Thread, answer_fields, answer_id, thread_fields
from .sheets import Cell, id_cell, workbook, write_table

_PLACE = "thread_id question answer_index answer_id start end"
_SPANS = f"{_PLACE} label text score error continued asker author mentions".split()
_MENTIONS = f"{_PLACE} item text score stances continued asker author".split()
_SUMMARIES = "thread_id question label summary continued".split()
_WIDTHS = {"question": 40, "text": 80, "summary": 100, "mentions": 40}
_MOST_FIELDS = 8000
# The columns of the export's own fields: whose field each is, and its name there.
_Names = dict[str, tuple[str, str]]


def write_csv(threads: Iterable[Thread], path: Path) -> None:
    with _with_field_names(threads, path.parent) as (threads, names):
        rows = (row for thread in threads for row in _span_rows(thread, names))
        write_table(path, [*_SPANS, *names], rows)


def write_xlsx(threads: Iterable[Thread], path: Path) -> None:
    with _with_field_names(threads, path.parent) as (threads, names), workbook(path) as add_sheet:
        spans = add_sheet("spans", [*_SPANS, *names], _WIDTHS)
        summaries = add_sheet("summaries", _SUMMARIES, _WIDTHS)
        mentions = None
        for thread in threads:
            for row in _span_rows(thread, names):
                spans.append(row)
            for label, summary in (thread.summaries or {}).items():
                summaries.append([id_cell(thread.id), thread.question, label, summary])
            for mention in thread.mentions or ():
                mentions = mentions or add_sheet("mentions", [*_MENTIONS, *names], _WIDTHS)
                row = _row(thread, mention, mention.item, ", ".join(mention.stances))
                mentions.append(row + _field_cells(thread, mention.answer, names))


@contextmanager
def _with_field_names(
    threads: Iterable[Thread], folder: Path
) -> Iterator[tuple[Iterator[Thread], _Names]]:
    """The header needs every thread's field names, so the threads wait in a nameless file."""
    found: dict[str, Record] = {"answer": {}, "thread": {}}
    with tempfile.TemporaryFile(dir=folder) as spool:
        count = 0
        for thread in threads:
            count += 1
            pickle.dump(thread, spool)
            found["thread"] |= thread_fields(thread)
            for answer in range(len(thread.answers)):
                found["answer"] |= answer_fields(thread, answer)
        names: _Names = {}
        for owner, fields in found.items():
            for name in list(fields)[:_MOST_FIELDS]:
                is_taken = name in names or name in _SPANS + _MENTIONS
                names[f"{owner}_{name}" if is_taken else name] = owner, name
        spool.seek(0)
        yield (pickle.load(spool) for _ in range(count)), names


def _span_rows(thread: Thread, names: _Names) -> Iterator[list[Cell]]:
    """A failed thread gets a row with its error, so that it is not taken for an empty one."""
    if thread.error is not None:
        yield [id_cell(thread.id), thread.question, *[None] * 7, thread.error]
    mentions: dict[int, list[Mention]] = {}
    for mention in thread.mentions or ():
        mentions.setdefault(mention.answer, []).append(mention)
    for span in thread.spans or ():
        inside = "; ".join(
            f"{mention.item} ({', '.join(mention.stances) or 'unclear'})"
            for mention in mentions.get(span.answer, ())
            if span.start <= mention.start < span.end
        )
        row = _row(thread, span, span.label, None)
        yield [*row, inside or None, *_field_cells(thread, span.answer, names)]


def _row(thread: Thread, mark: Span | Mention, name: str, note: Cell) -> list[Cell]:
    score = mark.extra.get("score")
    return [
        *(
            id_cell(thread.id),
            thread.question,
            mark.answer,
            id_cell(answer_id(thread, mark.answer)),
        ),
        *(mark.start, mark.end, name, mark.text, score if isinstance(score, int | float) else None),
        *(note, None, thread.asker, thread.authors[mark.answer] if thread.authors else None),
    ]


def _field_cells(thread: Thread, answer: int, names: _Names) -> list[Cell]:
    own = {"thread": thread_fields(thread), "answer": answer_fields(thread, answer)}
    return [own[owner].get(name) for owner, name in names.values()]
