"""`peranssumm convert`"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated

import typer
from typer import Option

from ..api import read_input, write_threads
from ..errors import InputError
from ..formats.label_studio import labelling_config
from ..formats.records import BadRecord, ReadOptions
from ..formats.writing import Format, format_for
from ..outputs import Output
from ..text.words import counted
from ..threads import Thread
from .console import Skipped, say
from .options import Force, Inputs, LabelConfig, OutputOrStream, with_flags

_LABELS_ONLY = (Format.SUBMISSION, Format.CSV, Format.XLSX)
_BINARY = (Format.PARQUET, Format.XLSX, Format.DOCBIN)


@with_flags
def command(
    inputs: Inputs,
    reading: ReadOptions,
    output: OutputOrStream = "-",
    to: Annotated[
        Format | None,
        Option(
            case_sensitive=False,
            help="csv and xlsx are tables of spans. Default: by the output's suffix, else threads.",
        ),
    ] = None,
    label_config: LabelConfig = None,
    force: Force = False,
) -> None:
    named = format_for(output)  # Also refuses a name that would lie about the content.
    format = to or named
    if output == "-" and format in _BINARY and sys.stdout.isatty():
        raise InputError(f"{format} is not text; name a file with -o.")
    place = Output(output, "convert", inputs, force)
    config = place.and_also(label_config)
    seen = _Seen()
    threads = seen.usable(read_input(inputs, reading, say), ", ".join(inputs), format)
    write_threads(threads, place, format)
    if config:
        with config.file() as draft:
            text = labelling_config(seen.labels, stances=seen.counts["with mentions"] > 0)
            draft.write_text(text, encoding="utf-8")
    for line in seen.closing_lines(format):
        say(line)
    raise typer.Exit(int(seen.skipped.count > 0))


@dataclass
class _Seen:
    counts: Counter[str] = field(default_factory=Counter)
    labels: set[str] = field(default_factory=set)
    skipped: Skipped = field(default_factory=Skipped)

    def usable(
        self, items: Iterable[Thread | BadRecord], name: str, format: Format
    ) -> Iterator[Thread]:
        """Raises at the end if there was nothing to write, so that no file is left."""
        for thread in self.skipped.leave_out(items):
            self._add(thread)
            yield thread
        if not self.counts["threads"]:
            remedy = "correct the records named above" if self.skipped.count else "it is empty"
            raise InputError(f"{name} holds no usable thread; {remedy}.")
        if format in _LABELS_ONLY and self.counts["unlabelled"] == self.counts["threads"]:
            raise InputError(f"{name} has no spans to write as {format}; run `annotate` first.")

    def closing_lines(self, format: Format) -> Iterator[str]:
        counts = self.counts
        totals = (counted(counts[f"{noun}s"], noun) for noun in ("thread", "answer", "span"))
        yield f"Done: {', '.join(totals)}{self.skipped.clause}."
        if counts["failed"]:
            yield f"Threads that had failed, written with their error: {counts['failed']:,}."
        if counts["unlabelled"] and (counts["spans"] or format in _LABELS_ONLY):
            yield f"Threads that are not labelled: {counts['unlabelled']:,}."

    def _add(self, thread: Thread) -> None:
        self.counts.update(
            threads=1,
            answers=len(thread.answers),
            spans=len(thread.spans or ()),
            failed=thread.error is not None,
            unlabelled=thread.spans is None and thread.error is None and not thread.summaries,
        )
        self.counts["with mentions"] += thread.mentions is not None
        self.labels.update(thread.labels())
