"""Tables for spreadsheets, as CSV or xlsx, in which no cell can become a formula."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

Cell = str | int | float | None

EXCEL_ROWS = 1_048_576
# Excel's limit is 32,767 UTF-16 units; a CSV cell may need one of them for its apostrophe.
_CELL_UNITS = 32_766
_CONTINUED = "continued"
_FORMULA_START = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[=+\-@＝＋－＠]")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write CSV. Text that starts like a formula gets an apostrophe in front."""
    # Without the byte order mark, Excel takes UTF-8 for the system's encoding.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_defused, columns))
        for row in rows:
            writer.writerows(map(_defused, part) for part in _fitted(row, columns))


@contextmanager
def workbook(path: Path) -> Iterator[Callable[..., "Sheet"]]:
    """Write xlsx in flat memory. Gives `add_sheet(title, columns, widths={})`.

    Rows wait in a folder beside `path`, so give it the draft of an `Output`, which is cleared away.
    """
    with TemporaryDirectory(dir=path.parent) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "nan_inf_to_errors": True}
        book = xlsxwriter.Workbook(path, options | {"use_zip64": True})
        try:
            yield lambda title, columns, widths=None: Sheet(book, title, columns, widths or {})
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError, which says whether the disk is full.
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()


class Sheet:
    """A table that goes on in a new sheet when one is full."""

    def __init__(
        self, book: xlsxwriter.Workbook, title: str, columns: Sequence[str], widths: Mapping
    ) -> None:
        self._book, self._title, self._columns, self._widths = book, title, columns, widths
        self._bold = book.add_format({"bold": True, "quote_prefix": True})
        # With the prefix, a cell stays text even when someone edits it.
        self._short = book.add_format({"quote_prefix": True})
        self._long = book.add_format({"quote_prefix": True, "text_wrap": True})
        self._count = 0
        self._start_sheet()

    def append(self, row: Sequence[Cell]) -> None:
        for part in _fitted(row, self._columns):
            if self._rows == EXCEL_ROWS:
                self._start_sheet()
            for column, cell in enumerate(part):
                if isinstance(cell, str):
                    style = self._long if len(cell) > 40 else self._short
                    self._sheet.write_string(self._rows, column, cell, style)
                elif cell is not None:
                    self._sheet.write_number(self._rows, column, cell)
            self._rows += 1

    def _start_sheet(self) -> None:
        self._count += 1
        title = self._title if self._count == 1 else f"{self._title} {self._count}"
        self._sheet = self._book.add_worksheet(title)
        self._sheet.freeze_panes(1, 0)
        for column, name in enumerate(self._columns):
            self._sheet.set_column(column, column, self._widths.get(name, 14))
            self._sheet.write_string(0, column, name, self._bold)
        self._rows = 1


def id_cell(value: object) -> str | None:
    """As text, since Excel keeps only 15 digits of a number."""
    return None if value is None else str(value)


def _defused(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell


def _fitted(row: Sequence[Cell], columns: Sequence[str]) -> Iterator[list[Cell]]:
    """Text too long for a cell goes on below it, in rows that repeat the first cell."""
    pieces = [_pieces(cell) for cell in row] + [[None]] * (len(columns) - len(row))
    for number, cells in enumerate(zip_longest(*pieces)):
        part = list(cells)
        if number and len(pieces[0]) == 1:
            part[0] = row[0]
        if number and _CONTINUED in columns:
            part[columns.index(_CONTINUED)] = "yes"
        yield part


def _pieces(cell: Cell) -> list[Cell]:
    if not isinstance(cell, str):
        return [cell]
    if len(data := cell.encode("utf-16-le", "replace")) <= 2 * _CELL_UNITS:
        return [data.decode("utf-16-le")]
    half = len(cell) // 2
    return _pieces(cell[:half]) + _pieces(cell[half:])
