"""CSV and TSV files."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from charset_normalizer import from_bytes

from ..errors import InputError
from .columns import Columns, match_header, no_header_message
from .grouping import Post
from .limits import MAX_THREAD_CHARACTERS
from .records import BadRecord, ReadOptions
from .source import UNDECODABLE, Source, is_undecodable
from .tables import HEADER_ROWS, Row, table_posts

_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 1 << 20


def delimited_posts(source: Source, options: ReadOptions) -> Iterator[Post | BadRecord]:
    """The separator is the one that makes a header of some line near the top."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_THREAD_CHARACTERS))
    source.encoding = source.encoding or _spreadsheet_encoding(source.peek(_SAMPLE_BYTES))
    lines = enumerate(source.lines(), 1)
    top = list(islice(lines, HEADER_ROWS))
    widest: list[str] = []
    for number, line in top:
        for separator in _SEPARATORS:
            cells = next(
                csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), []
            )
            try:
                columns = match_header(cells, options)
            except InputError as error:
                raise InputError(f"{source.name}, line {number}: {error}.") from error
            if columns:
                below = chain(top[number:], lines)
                return table_posts(_rows(below, separator, columns, source.name), columns)
            if len(cells) > len(widest) and (number == 1 or len(widest) < 2):
                widest = cells
    raise InputError(f"{source.name}: {no_header_message(widest, options)}.")


def _spreadsheet_encoding(sample: bytes) -> str | None:
    """Excel saves UTF-8, UTF-16 or, as plain "CSV", Windows-1252."""
    if not sample.decode("utf-8", "ignore").isascii():
        return None  # UTF-8 with a damaged byte must not pass for Windows-1252.
    match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return match.encoding if match else None


def _rows(
    lines: Iterable[tuple[int, str]], separator: str, columns: Columns, name: str
) -> Iterator[Row | BadRecord]:
    """A stray quotation mark swallows the lines after it, so those are read a second time."""
    lines = iter(lines)
    taken: list[tuple[int, str]] = []
    again: deque[tuple[int, str]] = deque()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    recovering = False
    while True:
        taken.clear()
        try:
            cells = next(
                csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
            )
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            # Tab-separated files are often written with no quoting at all.
            cells = taken[0][1].rstrip("\n").split("\t") if separator == "\t" else []
            recovering = True
        place = f"{name}, line {taken[0][0]}"
        recovering = recovering and len(cells) != len(columns.names)
        if not recovering:
            yield _checked(Row(place, cells), columns)
        elif taken[0][1].strip():
            yield BadRecord(
                place,
                "a quotation mark here or just above is not closed or not doubled; correct it",
            )


def _checked(row: Row, columns: Columns) -> Row | BadRecord:
    if any(map(is_undecodable, row.cells)):
        return BadRecord(row.place, UNDECODABLE)
    count, width = len(row.cells), len(columns.names)
    surplus = row.cells if count <= max(columns.used) else row.cells[width:]
    if any(cell.strip() for cell in surplus):
        return BadRecord(
            row.place,
            f"the header has {width} cells and this row {count}; "
            "put quotation marks around text that holds a separator or a line break",
        )
    return row
