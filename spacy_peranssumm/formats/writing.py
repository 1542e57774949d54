"""Writes threads in any supported format, whole or not at all."""

import json
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path

from ..errors import InputError, SetupError
from ..outputs import Output
from ..threads import Record, Thread
from .label_studio import label_studio_task


class Format(StrEnum):
    THREADS = "threads"
    SUBMISSION = "submission"
    LABEL_STUDIO = "label-studio"
    PARQUET = "parquet"
    CSV = "csv"
    XLSX = "xlsx"
    DOCBIN = "docbin"


_BY_SUFFIX = {f".{name}": Format(name) for name in ("parquet", "csv", "xlsx")}
_BY_SUFFIX[".spacy"] = Format.DOCBIN


def format_for(path: str | Path) -> Format:
    """The format that a file name asks for: ours, unless the suffix names another."""
    suffix = Path(path).suffix.lower()
    if suffix in (".gz", ".zst", ".zip", ".tsv", ".xls", ".xml", ".html"):
        known = ", ".join([".jsonl", *_BY_SUFFIX])
        raise InputError(f"{path}: {suffix} files are not written; end the name in one of {known}.")
    return _BY_SUFFIX.get(suffix, Format.THREADS)


def write_threads(threads: Iterable[Thread], path: str | Path, format: str | None = None) -> None:
    """`-` is standard output. DocBin needs spaCy, so it has its own writer in `pipeline.docbin`."""
    with Output(path).file() as draft:
        write_draft(threads, draft, format or format_for(path))


def write_draft(threads: Iterable[Thread], draft: Path, format: str) -> None:
    match format:
        case Format.THREADS:
            write_json_lines(map(Thread.to_record, threads), draft)
        case Format.SUBMISSION:
            from .shared_task import submission_record

            _write_json_list(map(submission_record, threads), draft)
        case Format.LABEL_STUDIO:
            _write_json_list(map(label_studio_task, threads), draft)
        case Format.PARQUET:
            from .parquet import write_parquet

            write_parquet(threads, draft)
        case Format.CSV | Format.XLSX:
            from .span_tables import write_csv, write_xlsx

            (write_csv if format == Format.CSV else write_xlsx)(threads, draft)
        case other:
            raise SetupError(f"write_threads cannot write {other}; see docs/reference/formats.md.")


def write_json_lines(records: Iterable[Record], path: Path) -> None:
    # Half a surrogate pair, as in an id, becomes a JSON escape.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)


def _write_json_list(records: Iterable[Record], path: Path) -> None:
    # ASCII, because the official scorer opens the file in the system's encoding.
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write("[")
        for number, record in enumerate(records):
            file.write(("," if number else "") + "\n" + json.dumps(record))
        file.write("\n]\n")
