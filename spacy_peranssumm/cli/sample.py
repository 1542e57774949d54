"""`peranssumm sample`"""

import hashlib
import json
from bisect import insort
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Annotated, Literal

import typer
from typer import Option

from ..api import read_input, write_threads
from ..errors import InputError
from ..formats.label_studio import label_studio_task, labelling_config
from ..formats.records import ReadOptions
from ..formats.writing import Format, format_for
from ..outputs import Output
from ..text.words import counted
from ..threads import Thread
from .console import Skipped, say
from .options import Force, Inputs, LabelConfig, OutputOrStream, with_flags


@with_flags
def command(
    inputs: Inputs,
    reading: ReadOptions,
    size: Annotated[int, Option("--size", "-n", min=1, help="How many threads to draw.")] = 50,
    output: OutputOrStream = "-",
    seed: Annotated[int, Option(help="The same seed draws the same threads.")] = 0,
    by_label: Annotated[
        bool, Option("--by-label", help="Draw for each label and stance in turn, not at random.")
    ] = False,
    label: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Draw only threads with this label or stance. Repeatable."),
    ] = None,
    blind: Annotated[bool, Option(help="Hide the model's labels from the coder.")] = True,
    to: Annotated[
        Literal["threads", "label-studio"], Option(case_sensitive=False, help="What to write.")
    ] = "threads",
    label_config: LabelConfig = None,
    force: Force = False,
) -> None:
    if format_for(output) in (Format.CSV, Format.XLSX):
        raise InputError(f"{output}: a sample is not written as a table; name a .jsonl file.")
    out = Output(output, "sample", inputs, force)
    out.check()
    config, skipped = out.and_also(label_config), Skipped()
    corpus = skipped.leave_out(read_input(inputs, reading, say))
    drawn = _draw(corpus, size, seed, by_label, label or ())
    if not drawn.threads:
        lacks = f"the label {' or '.join(label)}" if label else "labels" if by_label else "answers"
        remedy = "give a forum export" if lacks == "answers" else "give what `annotate` wrote"
        raise InputError(f"{', '.join(inputs)} holds no thread with {lacks}; {remedy}.")
    threads = [_for_coder(thread, blind) for thread in drawn.threads]
    if to == Format.LABEL_STUDIO:
        with out.file() as draft:
            tasks = [label_studio_task(thread, stances=True) for thread in threads]
            draft.write_text(json.dumps(tasks, indent=1) + "\n", encoding="ascii")
    else:
        write_threads(threads, out)
    if config:
        with config.file() as draft:
            draft.write_text(labelling_config(drawn.labels, stances=True), encoding="utf-8")
    how = "by label" if by_label or label else "at random"
    say(f"Drew {len(threads):,} of {counted(drawn.population, 'thread')} {how}, with seed {seed}.")
    raise typer.Exit(int(skipped.count > 0))


def _for_coder(thread: Thread, blind: bool) -> Thread:
    """Whoever labelled the thread before, its labels will be the coder's."""
    extra = {key: value for key, value in thread.extra.items() if key != "labelled_by"}
    return replace(thread.unlabelled() if blind else thread, extra=extra)


@dataclass
class _Draw:
    """`threads` are in random order. `population` is the number that could have been drawn."""

    threads: list[Thread] = field(default_factory=list)
    population: int = 0
    labels: set[str] = field(default_factory=set)


def _draw(
    threads: Iterable[Thread], size: int, seed: int, by_label: bool, labels: Sequence[str]
) -> _Draw:
    """A sample in one pass, with no thread that failed, has no answers or is a copy of another.

    The threads' order has no say, and a larger random sample with the same seed holds a smaller.
    """
    result, wanted = _Draw(), {label.casefold() for label in labels}
    seen: set[bytes] = set()
    strata: dict[str, list[tuple[bytes, Thread]]] = {}
    for thread in threads:
        lot = hashlib.blake2b(f"{seed} {thread.content_key()}".encode(), digest_size=12).digest()
        if thread.error is not None or not thread.answers or lot in seen:
            continue
        seen.add(lot)
        result.labels.update(thread.labels())
        names = _strata(thread, wanted) if by_label or wanted else {""}
        result.population += bool(names)
        for name in names:
            insort(lowest := strata.setdefault(name, []), (lot, thread))
            del lowest[size:]
    turns = chain.from_iterable(zip_longest(*(strata[name] for name in sorted(strata))))
    drawn = list(dict(filter(None, turns)).items())[:size]
    result.threads = [thread for _, thread in sorted(drawn)]
    return result


def _strata(thread: Thread, wanted: set[str]) -> set[str]:
    stances = (stance for mention in thread.mentions or () for stance in mention.stances)
    names = {name.casefold() for name in chain(thread.labels(), stances)}
    return names & wanted if wanted else names
