"""Writes findings as JSON Lines, CSV or xlsx, one row at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..formats.sheets import Cell, id_cell, workbook, write_table
from ..formats.writing import write_json_lines
from ..threads import Record
from .corpus import Findings
from .method import method
from .tally import COLUMNS

_MOST_NAMES = 20
_COUNTS = ("people", "answers", "threads", *COLUMNS, "contested", "unit", "out_of", "names")
_PLACE = ("thread", "post", "author", "position", "answer", "start", "end")
_EVIDENCE = ("text", "stances", "quote", *_PLACE)
_WIDTHS = {"item": 26, "names": 40, "quote": 90, "question": 90, "text": 120, "heading": 22}


def write_findings(
    rows: Iterable[Record], path: Path, findings: Findings, inputs: Sequence[str], redacted: bool
) -> None:
    """In the format of the path's ending. A workbook also says how the rows were made."""
    if path.suffix.lower() == ".xlsx":
        # The file gets passed around, so it does not name the inputs' paths.
        names = [Path(name).name for name in inputs]
        _write_xlsx(rows, path, findings, method(findings, names, redacted=redacted))
    elif path.suffix.lower() == ".csv":
        _write_csv(rows, path, findings)
    else:
        write_json_lines(rows, path)


def _write_csv(rows: Iterable[Record], path: Path, findings: Findings) -> None:
    """The counts, with one quotation for each item."""
    columns, example = [*_keys(findings), *_COUNTS], ("quote", "thread", "post")
    cells = ([*_cells(row, columns), *_cells(_typical(row), example)] for row in rows)
    write_table(path, [*columns, *example], cells)


def _write_xlsx(
    rows: Iterable[Record], path: Path, findings: Findings, lines: Iterable[tuple[str, str]]
) -> None:
    keys = _keys(findings)
    with workbook(path) as add_sheet:
        table = add_sheet("findings", [*keys, *_COUNTS], _WIDTHS)
        evidence = add_sheet("evidence", [*keys, *_EVIDENCE], _WIDTHS)
        how = add_sheet("method", ["heading", "text"], _WIDTHS)
        for line in lines:
            how.append(line)
        if findings.topic:
            chosen = add_sheet("threads", ["thread", "chosen by", "likeness", "question"], _WIDTHS)
            for match in findings.matches:
                chosen.append([id_cell(match.thread), match.reason, match.likeness, match.question])
        for row in rows:
            table.append([*_cells(row, [*keys, *_COUNTS])])
            for entry in row["evidence"]:
                evidence.append([*_cells(row, keys), *_cells(entry, _EVIDENCE)])


def _keys(findings: Findings) -> list[str]:
    return ["item", "group"] if findings.settings.by else ["item"]


def _typical(row: Record) -> Record:
    """The first quotation with the item's most common stance."""
    stance = max(COLUMNS[:-1], key=row.__getitem__)
    return next((e for e in row["evidence"] if stance in e["stances"]), row["evidence"][0])


def _cells(record: Record, columns: Iterable[str]) -> Iterator[Cell]:
    for column in columns:
        value = record[column]
        if isinstance(value, list):
            yield ", ".join(value[:_MOST_NAMES]) or "unclear"
        elif isinstance(value, bool):
            yield "yes" if value else "no"
        else:
            yield id_cell(value) if column in ("thread", "post") else value
