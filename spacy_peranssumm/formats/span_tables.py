"""One row per span, as CSV or xlsx, for people who work in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from ..threads import Thread

Cell = str | int | float | None

SPAN_COLUMNS = (
    "thread_id question answer_index answer_id start end label text score error continued".split()
)
SUMMARY_COLUMNS = "thread_id question label summary continued".split()
EXCEL_ROWS = 1_048_576
# Excel's limit is 32,767 UTF-16 units; a CSV cell may need one of them for its apostrophe.
_CELL_UNITS = 32_766
_WIDTHS = {"question": 40, "text": 80, "summary": 100}
_FORMULA_START = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[=+\-@＝＋－＠]")
# What XML cannot hold, or would change, and text that looks like Excel's escape for those.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def write_csv(threads: Iterable[Thread], path: Path) -> None:
    # Without the byte order mark, Excel takes UTF-8 for the system's encoding.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(SPAN_COLUMNS)
        for thread in threads:
            for row in _span_rows(thread):
                writer.writerows(map(_defused, part) for part in _fitted(row, _utf16_units))


def write_xlsx(threads: Iterable[Thread], path: Path) -> None:
    book = Workbook(write_only=True)
    spans = _Sheets(book, "spans", SPAN_COLUMNS)
    summaries = _Sheets(book, "summaries", SUMMARY_COLUMNS)
    try:
        for thread in threads:
            for row in _span_rows(thread):
                spans.append(row)
            for label, summary in (thread.summaries or {}).items():
                summaries.append([_id(thread.id), thread.question, label, summary])
    finally:
        book.save(path)  # Only saving removes openpyxl's temporary copies of the sheets.


def _span_rows(thread: Thread) -> Iterator[list[Cell]]:
    """A failed thread gets a row with its error, so that it is not taken for an empty one."""
    about: list[Cell] = [_id(thread.id), thread.question]
    if thread.error is not None:
        yield [*about, *[None] * 7, thread.error]
    ids = thread.extra.get("answer_ids")
    for span in thread.spans or ():
        answer_id = ids[span.answer] if isinstance(ids, list) and span.answer < len(ids) else None
        score = span.extra.get("score")
        yield [
            *about,
            span.answer,
            _id(answer_id),
            span.start,
            span.end,
            span.label,
            span.text,
            score if isinstance(score, int | float) else None,
            None,
        ]


def _id(value: object) -> str | None:
    """As text, since Excel keeps only 15 digits of a number."""
    return None if value is None else str(value)


def _defused(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell


def _fitted(row: list[Cell], measure: Callable[[str], int]) -> Iterator[list[Cell]]:
    """Text too long for a cell goes on in the same column of rows marked as continued."""
    pieces = [_pieces(cell, measure) if isinstance(cell, str) else [cell] for cell in row]
    for number, part in enumerate(zip_longest(*pieces)):
        yield [
            row[0] if number and len(pieces[0]) == 1 else part[0],
            *part[1:],
            "yes" if number else None,
        ]


def _pieces(text: str, measure: Callable[[str], int]) -> list[Cell]:
    if measure(text) <= _CELL_UNITS:
        return [text]
    half = len(text) // 2
    return _pieces(text[:half], measure) + _pieces(text[half:], measure)


def _utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


class _Sheets:
    """A table that goes on in a new sheet when one is full."""

    def __init__(self, book: Any, title: str, columns: Sequence[str]) -> None:
        self._book, self._title, self._columns = book, title, columns
        self._count = 0
        self._start_sheet()

    def append(self, row: list[Cell]) -> None:
        # openpyxl cuts a cell by its escaped length.
        for part in _fitted(row, lambda text: _utf16_units(_escaped(text))):
            if self._rows == EXCEL_ROWS:
                self._start_sheet()
            self._sheet.append(
                [self._text(cell) if isinstance(cell, str) else cell for cell in part]
            )
            self._rows += 1

    def _start_sheet(self) -> None:
        self._count += 1
        title = self._title if self._count == 1 else f"{self._title} {self._count}"
        self._sheet = self._book.create_sheet(title)
        self._sheet.freeze_panes = "A2"
        header = [self._text(name) for name in self._columns]
        for number, cell in enumerate(header, 1):
            cell.font = Font(bold=True)
            self._sheet.column_dimensions[get_column_letter(number)].width = _WIDTHS.get(
                cell.value, 14
            )
        self._sheet.append(header)
        self._rows = 1

    def _text(self, text: str) -> Any:
        cell = WriteOnlyCell(self._sheet, _escaped(text))
        cell.data_type = "s"
        if _FORMULA_START.match(text):
            cell.quotePrefix = True  # It stays text even when someone edits it.
        if len(text) > 40:
            cell.alignment = Alignment(wrap_text=True)
        return cell
