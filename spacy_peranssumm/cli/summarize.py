"""`peranssumm summarize`"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..adapt.documents import Document, read_documents, read_references
from ..adapt.summarizer import Summarizer
from ..api import write_threads
from ..errors import InputError
from ..formats.writing import Format, format_for, write_json_lines
from ..labels import PERSPECTIVES
from ..llm.templates import guidelines_for, read_guidelines
from ..outputs import Output
from ..text.words import counted
from ..threads import Record, Thread
from .console import FAILURES_SHOWN, Skipped, counts_text, say, say_usage, with_bar
from .options import ChatOptions, Force, Guidelines, OutputOrStream, with_flags


@with_flags
def command(
    docs: Annotated[
        Path,
        Argument(help='JSON Lines with a "text" each, or threads with spans; - is standard input.'),
    ],
    llm: ChatOptions,
    output: OutputOrStream = "-",
    force: Force = False,
    guidelines: Guidelines = None,
    examples: Annotated[
        Path | None, Option(help="Pairs or labelled threads, to show in each prompt.")
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="How many of them, from the first on.")] = 2,
    check: Annotated[
        bool, Option(help="Hold a thread's summaries to its spans, and cite them.")
    ] = True,
) -> None:
    chat = llm.chat()
    place = Output(output, "summarize", inputs=[docs, guidelines, examples], force=force)
    place.check()
    skipped = Skipped()
    items = list(skipped.leave_out(read_documents(docs)))
    threads = [item for item in items if isinstance(item, Thread)]
    if threads and all(thread.spans is None for thread in threads):
        raise InputError(f"{docs}: these threads have no spans; use `peranssumm annotate` on them.")
    if not threads and format_for(output) != Format.THREADS:
        raise InputError(f"{output}: pairs are written as JSON Lines; end the name in .jsonl.")
    summarizer = Summarizer(
        chat,
        examples=_examples(examples, items) if examples else (),
        k=k,
        guidelines=_guidelines(guidelines, threads) if guidelines else "",
        check=check,
    )
    noun, counts = "thread" if threads else "document", Counter[str]()
    records = _counting(
        with_bar(summarizer.summarize_all(items), len(items), "Summarizing"), noun, counts
    )
    if threads:
        write_threads(map(Thread.from_record, records), place)
    else:
        with place.file() as draft:
            write_json_lines(records, draft)
    failed = counts.pop("failed", 0)
    say(f"Done: {counted(len(items), noun)}, {failed:,} failed{skipped.clause}.")
    if counts:
        say(counts_text(counts))
    say_usage(chat)
    raise typer.Exit(int(bool(failed or skipped.count)))


def _examples(path: Path, items: Sequence[Document | Thread]) -> list[Document]:
    examples = read_references(path)
    if items and isinstance(items[0], Thread) != bool(examples[0].thread):
        kind = "labelled threads" if isinstance(items[0], Thread) else "pairs"
        raise InputError(f"{path}: the examples must be of the input's kind; give {kind}.")
    return examples


def _guidelines(path: Path, threads: Sequence[Thread]) -> str:
    text = read_guidelines(path)
    found = {label for thread in threads for label in thread.labels()}
    labels = {*found, *PERSPECTIVES} if threads else {None}
    if not any(guidelines_for(text, label) for label in labels):
        raise InputError(
            f"{path}: no guideline here applies to the input; those under a [LABEL] heading "
            "serve only that perspective of a thread."
        )
    return text


def _counting(records: Iterable[Record], noun: str, counts: Counter[str]) -> Iterator[Record]:
    for number, record in enumerate(records, 1):
        counts.update(record.get("annotation_counts", {}))
        if "error" in record:
            counts["failed"] += 1
            if counts["failed"] <= FAILURES_SHOWN:
                name = record.get("id", f"number {number:,}")
                say(f"{noun.capitalize()} {name} failed: {record['error'].rstrip('.')}.")
        yield record
