"""Tables with one row per answer, whichever kind of file they came from."""

import hashlib
import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from ..errors import InputError
from .columns import Columns
from .grouping import Post
from .html_text import Passage, html_passages, plain_text
from .records import BadRecord

# How far down a header is looked for.
HEADER_ROWS = 50
DELETED = re.compile(r"\[(deleted|removed)\]|\[ Removed by (Reddit|moderator) \]")

_SAMPLE_ROWS = 2000
_BLOCK_HTML = re.compile(r"</(p|div|li|blockquote)>|<br\s*/?>|^<p>", re.IGNORECASE)
_INLINE_HTML = re.compile(r"</(a|b|i|u|em|strong|span|sup)>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,8};")


class Row(NamedTuple):
    place: str
    cells: list[str]

    def cell(self, position: int | None) -> str:
        return (
            "" if position is None or position >= len(self.cells) else self.cells[position].strip()
        )


def cell_text(value: object) -> str:
    """A typed cell as it would stand in a CSV file."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else str(value).replace("\r\n", "\n")


def table_posts(rows: Iterable[Row | BadRecord], columns: Columns) -> Iterator[Post | BadRecord]:
    """`rows` are those below the header."""
    rows = (row for row in rows if isinstance(row, BadRecord) or _holds_data(row, columns))
    if columns.unclear_id is not None:
        sample = list(islice(rows, _SAMPLE_ROWS))
        columns = _settle_id([row for row in sample if isinstance(row, Row)], columns)
        rows = (row for row in chain(sample, rows))
    above = None
    for row in rows:
        if isinstance(row, BadRecord):
            above = None
            yield row
            continue
        try:
            above = _post(row, columns, above)
            yield above
        except InputError as error:
            above = None
            yield BadRecord(row.place, str(error))


def _holds_data(row: Row, columns: Columns) -> bool:
    """Not a row without text (a gap, totals), nor the header again, as in joined files."""
    is_header = all(
        row.cell(position).lstrip("\ufeff") == columns.names[position]
        for position in (columns.answer, columns.thread, columns.question)
        if position is not None
    )
    asked = columns.thread if columns.question is None else columns.question
    return not is_header and any(map(row.cell, (asked, columns.context, columns.answer)))


def _settle_id(sample: list[Row], columns: Columns) -> Columns:
    """A column called just `id` numbers the rows if questions repeat while it never does."""
    ids = [row.cell(columns.unclear_id) for row in sample]
    questions = [(row.cell(columns.question), row.cell(columns.context)) for row in sample]
    numbers_rows = (
        columns.question is not None
        and all(ids)
        and len(set(ids)) == len(ids) > len(set(questions))
    )
    if not numbers_rows:
        return replace(columns, thread=columns.unclear_id, unclear_id=None)
    if columns.answer_id is None:
        return replace(columns, answer_id=columns.unclear_id, unclear_id=None)
    return replace(columns, unclear_id=None)


def _post(row: Row, columns: Columns, above: Post | None) -> Post:
    question = plain_text(_passages(row.cell(columns.question)))
    context = plain_text(_passages(row.cell(columns.context)))
    answer = row.cell(columns.answer)
    thread_id: str | int | None = _id(row.cell(columns.thread))
    key = None
    grouped_by = columns.question if columns.thread is None else columns.thread
    if grouped_by is None:
        key = row.place
    elif columns.thread is None and (question or context):
        key = hashlib.sha256(f"{question}\0{context}".encode()).hexdigest()
    elif thread_id is None:
        # Merged cells leave the id and the question in a thread's first row only.
        if above is None or question or context or columns.question is None:
            name = columns.name(grouped_by)
            raise InputError(f"the cell {name!r} is empty, so the row has no thread; fill it in")
        thread_id, key = above.thread_id, above.key
    used = columns.used
    return Post(
        row.place,
        thread_id,
        key,
        id=_id(row.cell(columns.answer_id)),
        question=question,
        context=context,
        answer=_passages(answer) if answer else None,
        deleted=bool(DELETED.fullmatch(answer)),
        fields={
            columns.name(position): cell.strip()
            for position, cell in enumerate(row.cells)
            if position not in used and cell.strip()
        },
    )


def _id(cell: str) -> str | None:
    """pandas writes 12 as 12.0 in a column that has gaps."""
    return re.sub(r"^(\d+)\.0$", r"\1", cell) or None


def _passages(cell: str) -> list[Passage]:
    """Only complete tags and entities make a cell HTML: "<120" and "R&D" are plain text."""
    if _BLOCK_HTML.search(cell):
        return html_passages(cell)
    if _INLINE_HTML.search(cell):
        return html_passages(cell.replace("\n", "<br>"))
    return [Passage(_ENTITY.sub(lambda entity: html.unescape(entity[0]), cell).strip())]
