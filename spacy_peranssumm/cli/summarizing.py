"""A run of `summarize`: its files, and what it says."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..adapt.summarize.documents import Document, read_documents, read_references
from ..adapt.summarize.summarizer import Summarizer
from ..errors import InputError
from ..formats.records import BadRecord
from ..formats.writing import Format, format_for, replacing
from ..labels import PERSPECTIVES
from ..llm.chat import Chat
from ..llm.guidelines import guidelines_for, read_guidelines
from ..threads import Record, Thread
from .chats import say_usage, with_bar
from .progress import counted, say
from .thread_files import write_output

_FAILURES_SHOWN = 20


def summarize_file(
    chat: Chat,
    docs: Path,
    output: Path,
    guidelines: Path | None,
    examples: Path | None,
    *,
    k: int,
    check: bool,
) -> int:
    """Returns the exit status."""
    read = read_documents(docs)
    items = [item for item in read if not isinstance(item, BadRecord)]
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
    for bad in read:
        if isinstance(bad, BadRecord):
            say(f"Skipped {bad}")

    noun, counts = "thread" if threads else "document", Counter[str]()
    records = _counting(
        with_bar(summarizer.summarize_all(items), len(items), "Summarizing"), noun, counts
    )
    inputs = [path for path in (docs, guidelines, examples) if path]
    if threads:
        write_output(map(Thread.from_record, records), output, inputs=inputs)
    else:
        with (
            replacing(output, inputs=inputs) as temporary,
            temporary.open("w", encoding="utf-8", newline="\n") as file,
        ):
            file.writelines(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)

    failed, skipped = counts.pop("failed", 0), len(read) - len(items)
    bad_records = f", {counted(skipped, 'bad record')} skipped" if skipped else ""
    say(f"Done: {counted(len(items), noun)}, {failed:,} failed{bad_records}.")
    if counts:
        listed = (f"{name.replace('_', ' ')} {counts[name]:,}" for name in sorted(counts))
        say(f"Counts: {', '.join(listed)}.")
    say_usage(chat)
    return int(bool(failed or skipped))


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
            if counts["failed"] <= _FAILURES_SHOWN:
                name = record.get("id", f"number {number:,}")
                say(f"{noun.capitalize()} {name} failed: {record['error'].rstrip('.')}.")
        yield record
