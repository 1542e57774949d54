"""Excel workbooks with one row per answer."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from ..errors import InputError
from . import limits
from .columns import Columns, match_header, no_header_message
from .grouping import Post
from .records import BadRecord, ReadOptions
from .source import Source
from .tables import HEADER_ROWS, Row, cell_text, table_posts


def workbook_posts(source: Source, options: ReadOptions) -> Iterator[Post | BadRecord]:
    try:
        with source.seekable_copy() as file:
            _check_size(file, source.name)
            with closing(_load(file, True)) as values, closing(_load(file, False)) as formulas:
                sheets = {
                    sheet.title: _rows(sheet, formulas[sheet.title], source.name)
                    for sheet in values.worksheets
                }
                yield from table_posts(*_find_table(sheets, options, source.name))
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise InputError(
            f"{source.name}: this is not a readable xlsx workbook; "
            "unpack it if it is an archive, or save it again as xlsx or CSV."
        ) from error


def _check_size(file: IO[bytes], name: str) -> None:
    with zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{name}: a workbook may unpack to {limits.MAX_WORKBOOK_BYTES:,} bytes; "
                "save it as CSV, which has no limit."
            )


def _load(file: IO[bytes], computed: bool) -> Any:
    # Its warnings are about styles and extensions, which are not read.
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(file, read_only=True, data_only=computed, keep_links=False)


def _rows(values: Any, formulas: Any, name: str) -> Iterator[Row]:
    """An answer that starts with = is often stored as a formula with no result, or an error."""
    values.reset_dimensions()  # Some writers state too small a size.
    formulas.reset_dimensions()
    for number, (cells, typed) in enumerate(zip(values.rows, formulas.values, strict=True), 1):
        texts = [
            unescape(
                cell_text(entry if cell.value is None or cell.data_type == "e" else cell.value)
            )
            for cell, entry in zip(cells, typed, strict=True)
        ]
        place = f"{name}, sheet {values.title!r}, row {number}"
        yield Row(place, [text.replace("\r\n", "\n") for text in texts])


def _find_table(
    sheets: dict[str, Iterator[Row]], options: ReadOptions, name: str
) -> tuple[Iterator[Row], Columns]:
    """Returns the rows below the header."""
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise InputError(
                f"{name}: no sheet is called {options.sheet!r}; choose from {list(sheets)}."
            )
        sheets = {options.sheet: sheets[options.sheet]}
    tables = {}
    widest: list[str] = []
    for title, rows in sheets.items():
        for row in islice(rows, HEADER_ROWS):
            try:
                columns = match_header(row.cells, options)
            except InputError as error:
                raise InputError(f"{row.place}: {error}.") from error
            if columns:
                tables[title] = rows, columns
                break
            widest = max(widest, list(filter(None, row.cells)), key=len)
    if not tables:
        raise InputError(f"{name}: {no_header_message(widest, options)}.")
    if len(tables) > 1:
        raise InputError(
            f"{name}: the sheets {list(tables)} all hold answers; choose one with --sheet."
        )
    return tables.popitem()[1]
