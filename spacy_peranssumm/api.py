"""The plain calls of the package's root: threads in, threads or scores out."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .annotator import Annotator, PipelineOptions
from .errors import InputError
from .formats import reading
from .formats.records import BadRecord, ReadOptions, all_good
from .formats.scored import ScoredThread, read_scored
from .formats.writing import Format, format_for, write_draft
from .metrics import QUICK
from .outputs import Output
from .pipeline.docbin import docbin_threads, write_docbin
from .pipeline.folders import load
from .threads import Thread

if TYPE_CHECKING:
    from spacy.language import Language

    from .findings import Rows
    from .metrics.scoring import Scores


def annotate(
    source: Any,
    pipeline: "str | Path | Language" = "local",
    *,
    config: Mapping[str, Any] | None = None,
    **options: Any,
) -> Iterator[Thread]:
    """Mark and summarize threads. They are read and given back one by one, in order.

    A thread that fails, or a record that cannot be read, comes back with its `error` set.

    Args:
        source: Anything that `read_threads` takes.
        pipeline: A name or folder that `load` takes, or a pipeline that is already loaded.
        config: Settings to override, such as `{"paths.examples": "mine.jsonl"}`.
        **options: How to read the source, as for `read_threads`.

    Raises:
        SetupError: A setting, model, key or server is wrong, so that no thread could succeed.
        InputError: The source as a whole cannot be read.
    """
    items = _items(source, ReadOptions(**options))
    if not isinstance(pipeline, str | Path):
        if config:
            raise TypeError("config cannot change a pipeline that is already loaded")
        return _annotated(Annotator(pipeline), items)
    chosen = load(pipeline, config=config) if config else PipelineOptions(str(pipeline))
    return _annotated(Annotator(chosen), items)


def count_findings(
    threads: Any,
    *,
    least: int = 2,
    about: str | None = None,
    where: Mapping[str, object] | None = None,
    by: str | None = None,
    terms: Mapping[str, Iterable[str]] | None = None,
    **options: Any,
) -> "Rows":
    """One row for each thing on which the answers take a position, ranked by people.

    The result is a list of dicts, which `pandas.DataFrame` takes. Its `notes` give the denominator.

    Args:
        threads: Anything that `read_threads` takes, annotated or not.
        least: Leave out items that fewer answers name.
        about: Count only the threads on this topic. The result's `matches` lists them.
        where: Count only the answers with these values, as in `{"year": [2023, 2024]}`.
        by: Give an item one row for each value of this field, or for each "year" or "month".
        terms: Your own names, each with the wordings that it stands for.
        **options: How to read the threads, as for `read_threads`.
    """
    from .findings import Findings, Rows

    findings = Findings(least=least, about=about, where=where or {}, by=by, terms=terms or {})
    findings.add(_items(threads, ReadOptions(**options)))
    if findings.coverage.unreadable_records and not findings.coverage.threads:
        raise InputError("no record is a readable thread; give threads or a forum export.")
    return Rows(findings)


def read_threads(source: Any, **options: Any) -> Iterator[Thread]:
    """Read threads, one by one.

    Args:
        source: A file or folder in any format that `peranssumm convert` reads, or a list of such
            `Path`s; a DataFrame; or one or many `Thread`s, Docs or dicts. In a list, a string
            is one answer.
        **options: The reading flags of `peranssumm convert`, such as `redact=True`,
            `answer_column="reply"`, `sheet` and `encoding`.

    Raises:
        InputError: A record cannot be read. The message says which, and why.
    """
    return all_good(_items(source, ReadOptions(**options)))


def write_threads(threads: Any, path: str | Path | Output, format: str | None = None) -> None:
    """Write threads to a file, which replaces an earlier one only once it is whole.

    Args:
        threads: Anything that `read_threads` takes.
        path: The file. Its ending chooses the format: .jsonl, .csv, .xlsx, .parquet or .spacy.
        format: A format that `peranssumm convert --to` takes, in place of the ending's.
    """
    output = path if isinstance(path, Output) else Output(path)
    threads, format = read_threads(threads), format or format_for(output.path)
    with output.file() as draft:
        if format == Format.DOCBIN:
            write_docbin(threads, draft)
        else:
            write_draft(threads, draft, format)


def score(predicted: Any, gold: Any, metrics: str | Iterable[str] = QUICK) -> "Scores":
    """Score threads as the shared task does.

    Args:
        predicted: The threads or Docs to score, or the path of their file.
        gold: The labelled threads or Docs, or the path of their file. They are matched by id.
        metrics: Names such as "spans,rouge", or "all". The default ones need no model.

    Returns:
        The scores, with `values["TASK_A"]`, `by_label()`, `intervals()` and `notes()`.
    """
    from .metrics import scoring

    return scoring.score(read_to_score(predicted), read_to_score(gold), metrics)


def read_input(
    paths: str | Path | Sequence[str | Path],
    options: ReadOptions,
    tell: Callable[[str], None] = lambda line: None,
) -> Iterator[Thread | BadRecord]:
    """`formats.reading.read_threads` with DocBin, which needs spaCy."""
    return reading.read_threads(paths, options, tell=tell, docbin=docbin_threads)


def read_to_score(source: Any) -> list[ScoredThread]:
    """A file is scored as it is written, since it may be a submission or hold PUMA's strings."""
    if isinstance(source, str | Path) and Path(source).suffix != ".spacy":
        return read_scored(source)
    return list(map(ScoredThread.from_thread, read_threads(source)))


def _items(source: Any, options: ReadOptions) -> Iterator[Thread | BadRecord]:
    are_paths = isinstance(source, list | tuple) and all(isinstance(s, Path) for s in source)
    if are_paths or isinstance(source, str | Path):
        return read_input(source, options)
    if hasattr(source, "iterrows"):
        source = source.to_dict("records")
    elif hasattr(source, "to_pylist"):
        source = source.to_pylist()
    elif hasattr(source, "keys") or isinstance(source, Thread) or _is_doc(source):
        source = [source]
    return reading.threads_from(map(_without_doc, source), options)


def _is_doc(value: object) -> bool:
    """Only a program that has imported spaCy can hold one."""
    return "spacy.tokens" in sys.modules and isinstance(value, sys.modules["spacy.tokens"].Doc)


def _without_doc(record: Any) -> object:
    if not _is_doc(record):
        return record
    from .pipeline.docs import doc_to_thread

    return doc_to_thread(record)


def _annotated(annotator: Annotator, items: Iterable[Thread | BadRecord]) -> Iterator[Thread]:
    """An empty thread goes through in a bad record's place, which keeps the order."""
    waiting: deque[Thread | BadRecord] = deque()

    def threads() -> Iterator[Thread]:
        for item in items:
            waiting.append(item)
            yield item if isinstance(item, Thread) else Thread([])

    for thread in annotator.annotate(threads()):
        item = waiting.popleft()
        yield thread.failed(str(item)) if isinstance(item, BadRecord) else thread
