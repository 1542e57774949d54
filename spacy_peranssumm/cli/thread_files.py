"""Reading and writing as commands do it: the formats layer, plus DocBin, which needs spaCy."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..formats.reading import DOCBIN_START, BadRecord, ReadOptions, source_threads
from ..formats.source import open_source
from ..formats.writing import Format, format_for, replacing, write_threads
from ..threads import Thread


def read_input(path: str | Path, options: ReadOptions) -> Iterator[Thread | BadRecord]:
    with open_source(path, options.encoding) as source:
        if source.peek(len(DOCBIN_START)) == DOCBIN_START:
            from ..pipeline.docbin import docbin_threads

            yield from docbin_threads(source)
        else:
            yield from source_threads(source, options)


def write_output(
    threads: Iterable[Thread],
    path: str | Path,
    format: str | None = None,
    *,
    inputs: Iterable[str | Path] = (),
) -> None:
    if (format or format_for(path)) != Format.DOCBIN:
        write_threads(threads, path, format, inputs=inputs)
        return
    with replacing(path, inputs=inputs) as temporary:
        from ..pipeline.docbin import write_docbin

        write_docbin(threads, temporary)
