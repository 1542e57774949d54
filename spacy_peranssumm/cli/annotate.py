"""`peranssumm annotate`: into a file, into a stream, or as an estimate."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from typer import Option

from ..annotator import Annotator, PipelineOptions
from ..api import read_input, write_threads
from ..bulk.engine import Engine, LocalEngine, batch_engine, for_estimate
from ..bulk.ledger import encode
from ..bulk.run import Run, Tally
from ..dependencies import require
from ..errors import InputError, SetupError
from ..formats.records import BadRecord, ReadOptions
from ..formats.writing import Format, format_for
from ..llm.messages import BatchesWaiting
from ..outputs import NO_ROOM, Output, drop_unwritten
from ..resources import usable_cores
from ..text.words import counted
from ..threads import Thread
from .console import (
    Monitor,
    Prices,
    Skipped,
    closing_counts,
    say,
    thread_view,
    usage_text,
)
from .options import ChatOptions, Force, Guidelines, Inputs, with_flags

# The exit status of a round that leaves requests waiting.
WAITING = 3
_INTERRUPTED = 130


_Batch = Annotated[
    str | None,
    Option(
        "--batch",
        metavar="[DIR]",
        help="Ask through the server's Batch API or, with DIR, through files in that folder. "
        f"Run the same command until its exit status is no longer {WAITING}.",
    ),
]


@with_flags
def command(
    inputs: Inputs,
    llm: ChatOptions,
    reading: ReadOptions,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="OUT",
            help="The file to write; the same command finishes a run that was stopped. "
            "Without it: a readable view on a terminal, JSON Lines in a pipe.",
        ),
    ] = None,
    to: Annotated[
        Format | None, Option(help="The output's format, if its suffix does not say.")
    ] = None,
    view: Annotated[bool, Option("--view", help="The readable view, even in a pipe.")] = False,
    pipeline: Annotated[
        str,
        Option(
            metavar="NAME_OR_PATH",
            help="local, llm, hybrid, cascade, paper_v1 to paper_v4, or a folder.",
        ),
    ] = "local",
    examples: Annotated[
        Path | None, Option(metavar="BANK", help="Labelled threads to learn from.")
    ] = None,
    spans_only: Annotated[bool, Option("--spans-only", help="Write no summaries.")] = False,
    guidelines: Guidelines = None,
    batch: _Batch = None,
    restart: Annotated[
        bool, Option("--restart", help="Replace the output of an earlier run.")
    ] = False,
    force: Force = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate requests, tokens and cost; write nothing.")
    ] = False,
    input_price: Annotated[
        float | None, Option(min=0, metavar="PRICE", help="Per million prompt tokens.")
    ] = None,
    output_price: Annotated[
        float | None, Option(min=0, metavar="PRICE", help="Per million completion tokens.")
    ] = None,
    workers: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Processes, or Ray actors; 0 is one per core."),
    ] = None,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on a Ray cluster: HOST:PORT, auto or local."),
    ] = None,
) -> None:
    if (input_price is None) != (output_price is None):
        raise SetupError("A cost needs both --input-price and --output-price; give the other too.")
    if view and (output or to):
        raise SetupError("--view shows results and saves none; leave out either it or -o and --to.")
    if reading.redact and examples and pipeline != "local":
        _check_masked(examples)
    job = _Job(
        inputs,
        reading,
        PipelineOptions(
            pipeline=pipeline,
            examples=examples,
            spans_only=spans_only,
            guidelines=guidelines,
            base_url=llm.base_url,
            model=llm.model,
            api_key_env=llm.api_key_env,
            concurrency=llm.concurrency,
            cache=llm.cache,
            settings=tuple(llm.settings or ()),
        ),
        workers,
        ray,
        None if input_price is None or output_price is None else Prices(input_price, output_price),
        batch,
    )
    place = Output(output or "-", inputs=[*inputs, examples, guidelines], force=force)
    if batch is not None and (place.is_stream or ray or workers not in (None, 1)):
        raise SetupError("--batch needs a file, named with -o, and takes no --workers or --ray.")
    if not place.is_stream:
        if batch:
            Output(Path(batch, "requests"), inputs=inputs).check_outside()
        format = to or format_for(place.path)
        run = Run(place, format, pipeline=pipeline, restart=restart, write=write_threads)
        afresh = " and ".join(["--restart"] * restart + ["--force"] * force)
        status = job.estimate(run) if dry_run else job.into_file(run, afresh)
    elif to not in (None, Format.THREADS):
        raise SetupError(f"--to {to} is not written as a stream; name a file with -o.")
    elif dry_run:
        status = job.estimate(None)
    else:
        device = None if str(place.path) == "-" else output
        status = job.into_stream(device, view=view or (not (output or to) and sys.stdout.isatty()))
    raise typer.Exit(status)


@dataclass(frozen=True)
class _Job:
    """Each way of running returns the exit status."""

    inputs: list[str]
    reading: ReadOptions
    pipeline: PipelineOptions
    workers: int | None
    ray_address: str | None
    prices: Prices | None
    batch: str | None

    def into_file(self, output: Run, afresh: str) -> int:
        """`afresh` names the flags that would make a second run start over."""
        monitor = Monitor()
        threads = self._threads(monitor)
        options = self.pipeline
        if not options.cache:
            options = replace(options, cache=output.reply_folder)
        again = "run the same command " + (f"without {afresh}" if afresh else "again")
        opened: AbstractContextManager[Engine] = self._engine(options)
        if self.batch is not None:
            opened = batch_engine(options, output.reply_folder, self.batch)
        try:
            with output.claimed(), monitor.bar(self._count), opened as engine:
                changed = output.complete(threads, engine, monitor.tally)
        except BatchesWaiting as waiting:
            say(str(waiting))
            return WAITING
        except KeyboardInterrupt:
            say(f"Stopped; {again} to go on from here.")
            return _INTERRUPTED
        except SetupError as error:
            if not monitor.tally.threads:
                raise
            raise SetupError(f"{error} The threads written so far are kept.") from error
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            raise SetupError(
                f"{error.filename or output.name}: {error.strerror}; make room, then {again} "
                "to go on from here."
            ) from error
        if not changed:
            say(f"{output.name} is already complete; there was nothing to do.")
            return int(monitor.skipped.count > 0)
        status = self._close(monitor, engine)
        if monitor.tally.failed:
            say(f"To retry the failed threads, {again}.")
        return status

    def into_stream(self, device: Path | None, *, view: bool) -> int:
        """`device` is None for standard output."""
        self._refuse_appending_to_input()
        monitor = Monitor()
        threads = self._threads(monitor)
        # A bar would be drawn over results that go to the same terminal.
        to_screen = view or (device is None and sys.stdout.isatty())
        console = Console(file=sys.stdout)
        with (
            _quiet_when_closed(),
            device.open("wb") if device else nullcontext(sys.stdout.buffer) as stream,
            nullcontext() if to_screen else monitor.bar(self._count),
            self._engine(self.pipeline) as engine,
        ):
            for thread in monitor.tally.counting(engine.annotate(threads)):
                stream.write(_drawn(thread, console) if view else encode(thread))
                stream.flush()
            return self._close(monitor, engine)
        return 0

    def estimate(self, output: Run | None) -> int:
        monitor = Monitor()
        threads = self._threads(monitor)
        annotator = Annotator(for_estimate(self.pipeline, self.batch))
        if output is not None:
            threads = output.remaining(threads, annotator.fingerprint)
        read = Tally()
        unread = read.counting(threads)
        usage = annotator.estimate(unread)
        for _ in unread:  # A pipeline with no LLM need not look at the threads.
            pass
        print(f"To annotate: {counted(read.threads, 'thread')}.")
        print(f"Estimate: {usage_text(usage, self.prices)}.")
        return int(monitor.skipped.count > 0)

    def _threads(self, monitor: Monitor) -> Iterator[Thread]:
        items = read_input(self.inputs, self.reading, say)
        return _usable(items, ", ".join(self.inputs), monitor.skipped)

    @contextmanager
    def _engine(self, options: PipelineOptions) -> Iterator[Engine]:
        if self.ray_address is not None:
            require("ray", extra="ray", purpose="--ray")
            from ..bulk.ray_cluster import connected

            with connected(self.ray_address):
                from ..bulk.ray_data import RayEngine

                yield RayEngine(options, self.workers)
        elif self.workers in (None, 1):
            yield LocalEngine(options)
        else:
            from ..bulk.processes import ProcessEngine

            with ProcessEngine(options, self.workers or usable_cores()) as engine:
                yield engine

    def _count(self) -> int | None:
        # A pipe can be read only once. Problems are reported by the reading that does the work.
        if all(path.is_file() or path.is_dir() for path in map(Path, self.inputs)):
            with suppress(InputError, SetupError, OSError):
                items = read_input(self.inputs, replace(self.reading, redact=False))
                return sum(isinstance(item, Thread) for item in items)
        return None

    def _close(self, monitor: Monitor, engine: Engine) -> int:
        for line in closing_counts(monitor, engine.usage if engine.uses_llm else None, self.prices):
            say(line)
        return int(monitor.tally.failed + monitor.skipped.count > 0)

    def _refuse_appending_to_input(self) -> None:
        """`annotate x >> x` would read its own results for ever."""
        for name in self.inputs:
            with suppress(OSError):
                read = os.fstat(sys.stdin.fileno()) if name == "-" else Path(name).stat()
                written = os.fstat(sys.stdout.fileno())
                if stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
                    raise InputError(f"{name}: standard output leads into the input; use -o FILE.")


def _check_masked(bank: Path) -> None:
    """Examples go to the server as they are, so with --redact they must be masked already."""

    def texts(redact: bool) -> list[object]:
        items = read_input(bank, ReadOptions(redact=redact))
        threads = (item for item in items if isinstance(item, Thread))
        return [(t.question, t.context, t.answers, t.summaries) for t in threads]

    if texts(redact=True) != texts(redact=False):
        raise InputError(
            f"{bank} holds details that --redact masks, and examples are sent as they are; "
            "make a masked copy with `peranssumm convert --redact`, and give that."
        )


def _drawn(thread: Thread, console: Console) -> bytes:
    with console.capture() as captured:
        console.print(thread_view(thread))
    lines = (line.rstrip(" ") for line in captured.get().split("\n"))
    return "\n".join(lines).encode(console.encoding, "replace")


@contextmanager
def _quiet_when_closed() -> Iterator[None]:
    """A reader such as `head` may leave as soon as it has enough."""
    try:
        yield
    except BrokenPipeError:
        drop_unwritten()


def _usable(items: Iterable[Thread | BadRecord], name: str, skipped: Skipped) -> Iterator[Thread]:
    """An input with only bad records is refused by this very call."""
    threads = skipped.leave_out(items)
    first = list(islice(threads, 1))
    if skipped.count and not first:
        raise InputError(f"{name} holds no usable thread; correct the records named above.")

    def rest() -> Iterator[Thread]:
        try:
            yield from threads
        except InputError as error:
            # A file that breaks off must not take the threads that were read ahead with it.
            skipped.add(f"the rest of the input: {error}")

    return chain(first, rest())
