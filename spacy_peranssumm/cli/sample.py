"""`peranssumm sample`"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..errors import InputError
from ..formats.records import BadRecord, ReadOptions
from ..outputs import Output
from ..text.words import counted
from ..threads import Thread
from .console import say
from .options import Force, Inputs, with_flags


class _Form(StrEnum):
    THREADS = "threads"
    LABEL_STUDIO = "label-studio"


@with_flags
def command(
    inputs: Inputs,
    reading: ReadOptions,
    size: Annotated[int, Option("--size", "-n", min=1, help="How many threads to draw.")] = 50,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="- is standard output.")
    ] = "-",
    seed: Annotated[int, Option(help="The same seed draws the same threads.")] = 0,
    by_label: Annotated[
        bool, Option("--by-label", help="Draw for each label and stance in turn, not at random.")
    ] = False,
    label: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Draw only threads with this label or stance. Repeatable."),
    ] = None,
    blind: Annotated[bool, Option(help="Hide the model's labels from the coder.")] = True,
    to: Annotated[_Form, Option(case_sensitive=False, help="What to write.")] = _Form.THREADS,
    label_config: Annotated[
        Path | None, Option(metavar="FILE", help="Also write Label Studio's labelling config here.")
    ] = None,
    force: Force = False,
) -> None:
    """Draw threads for a person to code, to check the labels on your own corpus."""
    from ..api import read_input, write_threads
    from ..findings.sample import draw
    from ..formats.label_studio import label_studio_task, labelling_config, offered_labels
    from ..formats.writing import Format, format_for

    if format_for(output) in (Format.CSV, Format.XLSX):
        raise InputError(f"{output}: a sample is not written as a table; name a .jsonl file.")
    if label_config and label_config.resolve() == Path(output).resolve():
        raise InputError(f"{output} cannot be the output and the config; name another file.")
    out = Output(output, "sample", inputs, force)
    config = Output(label_config, "sample", inputs, force) if label_config else None
    for place in filter(None, [out, config]):
        place.check()
    skipped: list[BadRecord] = []
    corpus = _readable(read_input(inputs, reading, say), skipped)
    drawn = draw(corpus, size, seed=seed, by_label=by_label, labels=label or ())
    if not drawn.threads:
        lacks = f"the label {' or '.join(label)}" if label else "labels" if by_label else "answers"
        remedy = "give a forum export" if lacks == "answers" else "give what `annotate` wrote"
        raise InputError(f"{', '.join(inputs)} holds no thread with {lacks}; {remedy}.")
    threads = [_for_coder(thread, blind) for thread in drawn.threads]
    if to == _Form.LABEL_STUDIO:
        with out.file() as draft:
            tasks = [label_studio_task(thread, stances=True) for thread in threads]
            draft.write_text(json.dumps(tasks, indent=1) + "\n", encoding="ascii")
    else:
        write_threads(threads, out)
    if config:
        labels = offered_labels(drawn.labels)
        with config.file() as draft:
            draft.write_text(labelling_config(labels, stances=True), encoding="utf-8")
    how = "by label" if by_label or label else "at random"
    say(f"Drew {len(threads):,} of {counted(drawn.population, 'thread')} {how}, with seed {seed}.")
    raise typer.Exit(int(bool(skipped)))


def _readable(items: Iterable[Thread | BadRecord], skipped: list[BadRecord]) -> Iterator[Thread]:
    for item in items:
        if isinstance(item, BadRecord):
            skipped.append(item)
            say(f"Skipped {item}")
        else:
            yield item


def _for_coder(thread: Thread, blind: bool) -> Thread:
    """Whoever labelled the thread before, its labels will be the coder's."""
    extra = {key: value for key, value in thread.extra.items() if key != "labelled_by"}
    return replace(thread.unlabelled() if blind else thread, extra=extra)
