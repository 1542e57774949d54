"""Reads threads from any supported file, telling its format by its content."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..labels import spelled_alike
from ..threads import Record, Thread, left_out
from .exports import Exports
from .json_records import json_values
from .label_studio import is_label_studio, label_studio_thread
from .limits import within_limits
from .people import People
from .records import Account, BadRecord, ReadOptions, TableRow, Value, all_good, plain
from .shared_task import is_puma, is_submission, puma_thread
from .source import ZIP_START, Source, sources
from .tables import delimited_rows
from .vocabulary import is_named, is_personal, key
from .xml_records import xml_records

__all__ = ["BadRecord", "ReadOptions", "load_threads", "read_threads", "threads_from"]

Entry = Value | TableRow | BadRecord
Items = Iterator[Thread | BadRecord]

_NO_FLAGS = ReadOptions()
_DOCBIN_START = b"\x78\x9c"
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as xlsx or CSV",
    b"7z\xbc\xaf": "a 7z archive; unpack it",
    b"%PDF": "a PDF; export the threads as CSV or JSON Lines",
    _DOCBIN_START: "a DocBin; use `peranssumm convert` on it first",
}
_MOST_BAD_AT_START = 1000


def read_threads(
    path: str | Path | Sequence[str | Path],
    options: ReadOptions = _NO_FLAGS,
    *,
    tell: Callable[[str], None] = lambda line: None,
    docbin: Callable[[Source], Items] | None = None,
) -> Items:
    """Stream threads, and a `BadRecord` for each record that is unusable.

    Args:
        path: A file, folder or zip archive, or several, whose posts and replies are joined.
            `-` is standard input.
        options: Column names for files that do not explain themselves, and whether to redact.
        tell: Gets lines that say how each export was read and, at the end, what was left out.
        docbin: Reads a DocBin, which takes spaCy.

    Raises:
        InputError: A whole file is unusable.
    """
    paths = [path] if isinstance(path, str | Path) else path
    files = (
        (s.name, docbin(s) if docbin and s.peek(2) == _DOCBIN_START else source_entries(s, options))
        for path in paths
        for s in sources(path, options.encoding)
    )
    return _threads(files, options, Account(tell), set(map(str, paths)))


def load_threads(
    path: str | Path, labels: Iterable[str] = (), *, docbin: Callable[[Source], Items] | None = None
) -> list[Thread]:
    """For banks and training, where a bad record must stop the work. `labels` set spellings."""
    return spelled_alike(all_good(read_threads(path, docbin=docbin)), labels)


def threads_from(records: Iterable[object], options: ReadOptions = _NO_FLAGS) -> Items:
    """The threads of records in memory: Threads, dicts, pandas rows or strings."""
    entries = (
        r if isinstance(r, Thread) else Value(f"record {number}", _python_record(r))
        for number, r in enumerate(records, 1)
    )
    return _threads([("the records", entries)], options, Account(), set())


def thread_from_record(record: object) -> Thread:
    """From one whole thread: ours, PUMA's or a Label Studio task, as a dict or a pandas row."""
    if isinstance(record, Thread):
        return within_limits(record)
    return _thread(record if isinstance(record, str) else _python_record(record))


def source_entries(source: Source, options: ReadOptions = _NO_FLAGS) -> Iterator[Entry]:
    """The file's records, not yet checked. The slower imports wait until their format is met."""
    start = source.peek(8)
    for signature, problem in _NOT_READ.items():
        if start.startswith(signature):
            raise InputError(f"{source.name}: this is {problem}.")
    if start.startswith(b"PAR1"):
        from .parquet import parquet_entries

        return parquet_entries(source)
    if start.startswith(ZIP_START):
        from .workbook import workbook_rows

        return workbook_rows(source, options)
    first = source.first_character()
    is_json = first in "[{" or source.suffix in (".json", ".jsonl", ".ndjson")
    if first in ("", "{") or (is_json and source.suffix not in (".csv", ".tsv")):
        return json_values(source)
    return xml_records(source) if first == "<" else delimited_rows(source, options)


def _threads(
    files: Iterable[Any], options: ReadOptions, account: Account, named: set[str]
) -> Items:
    """Whole threads pass straight through. Those made of an export's records follow."""
    with closing(Exports(options, account)) as exports:
        whole = (_file(name, entries, options, exports) for name, entries in files)
        items: Items = chain(chain.from_iterable(whole), exports.threads(named))
        if options.redact:
            from .redaction import redacted

            items = redacted(items, account, options.site)
        for item in items:
            if isinstance(item, Thread):
                account.left_out += left_out(item)
                unplaced = item.annotation_counts.get("unplaced_spans", 0)
                account.counts["Gold spans that are in no answer, and so left out"] += unplaced
            yield item
    for notice in account.notices():
        account.tell(notice)


def _file(name: str, entries: Iterator[Any], options: ReadOptions, exports: Exports) -> Items:
    head, is_whole = [], False
    for entry in islice(entries, 20):
        head.append(entry)
        if is_whole := bool(_is_thread(entry, options)):
            break
    people = People(options.site)
    bad: list[BadRecord] | None = []  # Held back until the file proves to hold something.
    for entry in chain(head, entries):
        item = entry
        try:
            if isinstance(entry, Value | TableRow):
                if (verdict := _is_thread(entry, options)) or (verdict is None and is_whole):
                    item = _without_names(_thread(entry.record), people, options)
                else:
                    exports.add(entry.place, entry.record, name, getattr(entry, "sheet", ""))
                    item = None
        except InputError as error:
            fields = entry.record if isinstance(entry.record, dict) else {}
            own = fields.get("id", fields.get("uri"))
            item = BadRecord(entry.place, str(error), own if type(own) in (str, int) else None)
        if bad is None or not isinstance(item, BadRecord):
            yield from chain(bad or (), [item] if item else ())
            bad = None
        elif len(bad := [*bad, item]) == _MOST_BAD_AT_START:
            raise InputError(f"{bad[0]} So far no record is usable, so the file is not read.")
    yield from bad or ()


def _is_thread(entry: object, options: ReadOptions) -> bool | None:
    """None if only the rest of the file can tell whether this is a thread with a fault."""
    if not isinstance(entry, Value) or not isinstance(record := entry.record, dict):
        return isinstance(entry, Thread) or None
    answers = record.get("answers")
    if is_submission(record) or (answers is None and is_label_studio(record)):
        return True
    if "answers" in record and record.keys() <= {"id", "answers"} and not isinstance(answers, list):
        return True
    if not isinstance(answers, list):
        is_post = answers is None and any(is_named(name, "answer", "text") for name in record)
        return False if is_post else None
    if record.get("spans") is not None or record.get("error") or "labelled_summaries" in record:
        return True
    titled = "question" not in record and any(is_named(n, "title") for n in record)
    is_export = titled or options.columns or isinstance(record.get("question"), dict)
    return not is_export and not any(isinstance(answer, dict) for answer in answers)


def _without_names(thread: Thread, people: People, options: ReadOptions) -> Thread:
    """A thread that is yet to be labelled may come from an export. Results open as they were."""
    personal = {n: v for n, v in thread.extra.items() if is_personal(n, v) and isinstance(v, str)}
    if thread.spans is not None or thread.error or not personal:
        return thread
    name = next((value for field, value in personal.items() if is_named(field, "author")), None)
    kept = set(map(key, options.keep_column or ()))
    extra = {n: v for n, v in thread.extra.items() if n not in personal or key(n) in kept}
    return replace(thread, extra=extra, asker=thread.asker or people.pseudonym(name))


def _thread(record: object) -> Thread:
    if isinstance(record, dict):
        if isinstance(record.get("id"), float) and record["id"].is_integer():
            record = record | {"id": int(record["id"])}
        if is_submission(record):
            raise InputError("a submission holds no answers, so only `evaluate` can read it")
        if "answers" not in record and is_label_studio(record):
            return within_limits(label_studio_thread(record))
        if is_puma(record):
            return within_limits(puma_thread(record))
    return within_limits(Thread.from_record(record))


def _python_record(record: object) -> Record:
    fields = {"answers": [record]} if isinstance(record, str) else plain(record)
    if isinstance(fields, dict) and "other_fields" in fields:  # A row of our own Parquet file.
        from .parquet import unpacked_row

        return unpacked_row(fields)
    return fields
