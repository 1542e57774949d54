"""The work of `convert`, and what it says at the end."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..formats.grouping import answers_to_another_question
from ..formats.label_studio import labelling_config
from ..formats.reading import BadRecord, ReadOptions, left_out
from ..formats.writing import Format, check_not_input, format_for, replacing
from ..labels import PERSPECTIVES
from ..threads import Thread
from .progress import counted, say
from .thread_files import read_input, write_output

_LABELS_ONLY = (Format.SUBMISSION, Format.CSV, Format.XLSX)
_BINARY = (Format.PARQUET, Format.XLSX, Format.DOCBIN)


def convert(
    input: str, reading: ReadOptions, output: str, format: Format | None, label_config: Path | None
) -> int:
    """Returns the exit status."""
    named = format_for(output)  # Also refuses a name that would lie about the content.
    format = format or named
    if output == "-" and format in _BINARY and sys.stdout.isatty():
        raise InputError(f"{format} is not text; name a file with -o.")
    if label_config is not None:
        check_not_input(label_config, [input])
        if label_config.resolve() == Path(output).resolve():
            raise InputError(f"{output} cannot be the output and the config; name another file.")
    seen = _Seen()
    threads = seen.usable(read_input(input, reading), input, format)
    write_output(threads, output, format, inputs=[input])
    if label_config is not None:
        with replacing(label_config) as temporary:
            temporary.write_text(labelling_config(seen.label_set()), encoding="utf-8")
    for line in seen.closing_lines(format):
        say(line)
    return int(seen.counts["bad"] > 0)


@dataclass
class _Seen:
    counts: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    labels: set[str] = field(default_factory=set)

    def usable(
        self, items: Iterable[Thread | BadRecord], name: str, format: Format
    ) -> Iterator[Thread]:
        """Raises at the end if there was nothing to write, so that no file is left."""
        for item in items:
            if isinstance(item, BadRecord):
                self.counts["bad"] += 1
                say(f"Skipped {item}")
            else:
                self._add(item)
                yield item
        if not self.counts["threads"]:
            remedy = "correct the records named above" if self.counts["bad"] else "it is empty"
            raise InputError(f"{name} holds no usable thread; {remedy}.")
        if format in _LABELS_ONLY and self.counts["unlabelled"] == self.counts["threads"]:
            raise InputError(f"{name} has no spans to write as {format}; run `annotate` first.")

    def label_set(self) -> list[str]:
        """The input's labels, with all five perspectives unless it has a set of its own."""
        is_custom = self.labels and not self.labels & PERSPECTIVES.keys()
        return [*(() if is_custom else PERSPECTIVES), *sorted(self.labels - PERSPECTIVES.keys())]

    def closing_lines(self, format: Format) -> Iterator[str]:
        counts = self.counts
        skipped = f"; {counted(counts['bad'], 'bad record')} skipped" if counts["bad"] else ""
        totals = (counted(counts[f"{noun}s"], noun) for noun in ("thread", "answer", "span"))
        yield f"Done: {', '.join(totals)}{skipped}."
        if self.left_out:
            reasons = (f"{why.replace('_', ' ')} {count:,}" for why, count in self.left_out.items())
            yield f"Replies left out of the input: {', '.join(reasons)}."
        if counts["strays"]:
            yield (
                f"Answers whose row has another question than their thread: {counts['strays']:,}; "
                "if ids are reused, group by another column with --thread-column."
            )
        if counts["unplaced"]:
            yield f"Gold spans that are in no answer, and so left out: {counts['unplaced']:,}."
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
            unplaced=thread.annotation_counts.get("unplaced_spans", 0),
            strays=answers_to_another_question(thread),
        )
        self.left_out += left_out(thread)
        self.labels.update(thread.labels())
