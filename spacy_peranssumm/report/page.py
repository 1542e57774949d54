"""Writes the report of a whole corpus, one thread at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..formats.writing import replacing
from ..threads import Record, Thread
from .document import render
from .gold import GoldThreads
from .records import check_post_url, thread_record

# A browser holds the whole page in memory, and Chromium's longest string is 512 MB.
MAX_THREADS = 50_000
MAX_BYTES = 300_000_000


@dataclass
class ReportCounts:
    threads: int = 0
    annotated: int = 0
    failed: int = 0
    with_gold: int = 0


def write_report(
    threads: Iterable[Thread],
    path: str | Path,
    *,
    gold: Iterable[Thread] | None = None,
    title: str = "Forum perspectives",
    note: str = "",
    post_url: str | None = None,
    inputs: Iterable[str | Path] = (),
) -> ReportCounts:
    """`note` stands under the title. `path` is written whole or not at all, never over `inputs`."""
    check_post_url(post_url)
    counts = ReportCounts()
    with replacing(path, inputs=inputs) as temporary, temporary.open("wb") as file:
        records = _records(threads, None if gold is None else GoldThreads(gold), post_url, counts)
        for piece in render("page", records, title=title, note=note):
            # Half a surrogate pair in an id or summary becomes a JSON escape.
            file.write(piece.encode(errors="backslashreplace"))
            if counts.threads > MAX_THREADS or file.tell() > MAX_BYTES:
                raise InputError(
                    f"a report holds at most {MAX_THREADS:,} threads and {MAX_BYTES // 10**6} MB; "
                    f"split the file, or show its start with --first {counts.threads - 1}."
                )
        if not counts.annotated and not counts.failed:
            raise InputError("no thread is annotated; report on what `peranssumm annotate` writes.")
        if gold is not None and not counts.with_gold:
            raise InputError(
                "no labelled thread of the gold is among the annotated ones; "
                "give two files about the same threads."
            )
    return counts


def _records(
    threads: Iterable[Thread], gold: GoldThreads | None, post_url: str | None, counts: ReportCounts
) -> Iterator[Record]:
    for thread in threads:
        record = thread_record(thread, gold.find(thread) if gold else None, post_url)
        counts.threads += 1
        counts.annotated += record["annotated"]
        counts.failed += "error" in record
        counts.with_gold += "gold" in record
        yield record
