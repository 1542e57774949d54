"""Rows of cells as records, and the rows of CSV, TSV and plain text files."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ..errors import InputError
from ..text.words import counted
from .limits import MAX_THREAD_CHARACTERS
from .records import BadRecord, ReadOptions, TableRow
from .source import UNDECODABLE, Source, is_undecodable
from .vocabulary import TEXTS, is_named, key

# How far down a header is looked for.
HEADER_ROWS = 50


class Cells(NamedTuple):
    place: str
    values: list[str]


def cell_text(value: object) -> str:
    """A typed cell as it would stand in a CSV file."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else str(value).replace("\r\n", "\n")


def known_names(cells: Sequence[str], options: ReadOptions) -> list[str]:
    """The header is the row with the most of these."""
    given = set(map(key, options.columns.values()))
    return [key(cell) for cell in cells if key(cell) in given or is_named(cell)]


def table_rows(
    header: Cells, rows: Iterable[Cells | BadRecord], options: ReadOptions, sheet: str = ""
) -> Iterator[TableRow | BadRecord]:
    """Empty rows are passed over, and so is the header when it comes again, as in joined files."""
    titles = [cell.strip() for cell in header.values]
    known = known_names([t for t in titles if is_named(t, *TEXTS)], options)
    if twice := next((title for title in titles if known.count(key(title)) > 1), None):
        raise InputError(f"{header.place}: two columns are called {twice!r}; rename one.")
    names: dict[str, None] = {}
    for number, title in enumerate(titles, 1):
        names[title if title and title not in names else f"{title or 'column'} {number}"] = None
    for row in rows:
        if isinstance(row, BadRecord):
            yield row
        elif any(cells := [cell.strip() for cell in row.values]) and cells != titles:
            names |= dict.fromkeys(f"column {n + 1}" for n in range(len(names), len(cells)))
            yield TableRow(row.place, dict(zip(names, cells, strict=False)), sheet)


def delimited_rows(source: Source, options: ReadOptions) -> Iterator[TableRow | BadRecord]:
    """The separator is the one that makes the best header of some line near the top."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_THREAD_CHARACTERS))
    lines = enumerate(source.lines(code_pages=True), 1)
    top = list(islice(lines, HEADER_ROWS))
    splits = (
        (next(csv.reader([line[:100_000]], delimiter=mark, skipinitialspace=True), []), mark, at)
        for at, line in top
        for mark in ",;\t|"
    )
    cells, separator, number = max(
        splits, key=lambda split: (len(known_names(split[0], options)), len(split[0]) > 1)
    )
    if source.suffix == ".txt" and not known_names(cells, options) and "\t" not in top[0][1]:
        texts = (Cells(f"{source.name}, line {at}", [line]) for at, line in chain(top, lines))
        checked = (_checked(row, 1, 1) for row in texts)
        return table_rows(Cells(source.name, ["text"]), checked, options)
    rows = _rows(chain(top[number:], lines), separator, cells, source.name)
    return table_rows(Cells(f"{source.name}, line {number}", cells), rows, options)


def _rows(
    lines: Iterable[tuple[int, str]], separator: str, header: list[str], name: str
) -> Iterator[Cells | BadRecord]:
    """A stray quotation mark swallows the lines after it, so those are read a second time."""
    lines = iter(lines)
    taken: list[tuple[int, str]] = []
    again: deque[tuple[int, str]] = deque()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    needed = max((n for n, title in enumerate(header, 1) if is_named(title, *TEXTS)), default=2)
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
        recovering = recovering and len(cells) != len(header)
        if not recovering:
            yield _checked(Cells(place, cells), needed, len(header))
        elif taken[0][1].strip():
            yield BadRecord(
                place,
                "a quotation mark here or just above is not closed or not doubled; correct it",
            )


def _checked(row: Cells, needed: int, width: int) -> Cells | BadRecord:
    if any(map(is_undecodable, row.values)):
        return BadRecord(row.place, UNDECODABLE)
    count = len(row.values)
    surplus = row.values if count < min(needed, width) else row.values[width:]
    if any(cell.strip() for cell in surplus):
        return BadRecord(
            row.place,
            f"the header has {counted(width, 'cell')} and this row {count}; "
            "put quotation marks around text that holds a separator or a line break",
        )
    return row
