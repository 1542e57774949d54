"""The three ways `annotate` runs: into a file, into a stream, and as an estimate."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console

from ..annotator import Annotator, PipelineOptions
from ..bulk.engine import Engine, open_engine
from ..bulk.ledger import encode
from ..bulk.output import Output
from ..bulk.source import usable_threads
from ..errors import InputError, SetupError
from ..formats.reading import ReadOptions
from ..threads import Thread
from .progress import Monitor, Prices, closing_counts, counted, say, usage_text
from .terminal import thread_view
from .thread_files import read_input

INTERRUPTED = 130


@dataclass(frozen=True)
class Job:
    """Each way of running returns the exit status."""

    input: str
    reading: ReadOptions
    pipeline: PipelineOptions
    workers: int | None
    ray_address: str | None
    prices: Prices | None

    def into_file(self, output: Output) -> int:
        monitor = Monitor()
        threads = self._threads(monitor)
        options = self.pipeline
        if not options.cache:
            options = replace(options, cache=output.reply_folder)
        again = "run the same command " + ("without --restart" if output.restart else "again")
        try:
            with output.claimed(), monitor.bar(self._count), self._engine(options) as engine:
                changed = output.complete(threads, engine, monitor.tally)
        except KeyboardInterrupt:
            say(f"Stopped; {again} to go on from here.")
            return INTERRUPTED
        except SetupError as error:
            if not monitor.tally.threads:
                raise
            raise SetupError(f"{error} The threads written so far are kept.") from error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise SetupError(
                f"{error.filename or output.name}: {error.strerror}; make room, then {again} "
                "to go on from here."
            ) from error
        if not changed:
            say(f"{output.name} is already complete; there was nothing to do.")
            return int(monitor.bad_records > 0)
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

    def estimate(self, output: Output | None) -> int:
        monitor = Monitor()
        threads = self._threads(monitor)
        annotator = Annotator(self.pipeline)
        if output is not None:
            threads = output.remaining(threads, annotator.fingerprint)
        count = 0

        def counting() -> Iterator[Thread]:
            nonlocal count
            for thread in threads:
                count += 1
                yield thread

        unread = counting()
        usage = annotator.estimate(unread)
        for _ in unread:  # A pipeline with no LLM need not look at the threads.
            pass
        print(f"To annotate: {counted(count, 'thread')}.")
        print(f"Estimate: {usage_text(usage, self.prices)}.")
        return int(monitor.bad_records > 0)

    def _threads(self, monitor: Monitor) -> Iterator[Thread]:
        return usable_threads(read_input(self.input, self.reading), self.input, monitor.bad_record)

    def _engine(self, options: PipelineOptions) -> AbstractContextManager[Engine]:
        return open_engine(options, workers=self.workers, ray_address=self.ray_address)

    def _count(self) -> int | None:
        # A pipe can be read only once. Problems are reported by the reading that does the work.
        if self.input != "-" and Path(self.input).is_file():
            with suppress(InputError, SetupError, OSError):
                items = read_input(self.input, self.reading)
                return sum(isinstance(item, Thread) for item in items)
        return None

    def _close(self, monitor: Monitor, engine: Engine) -> int:
        for line in closing_counts(monitor, engine.usage if engine.uses_llm else None, self.prices):
            say(line)
        return int(monitor.tally.failed + monitor.bad_records > 0)

    def _refuse_appending_to_input(self) -> None:
        """`annotate x >> x` would read its own results for ever."""
        try:
            written = os.fstat(sys.stdout.fileno())
            read = os.fstat(sys.stdin.fileno()) if self.input == "-" else Path(self.input).stat()
        except OSError:
            return
        if stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
            raise InputError(f"{self.input}: standard output leads into the input; use -o FILE.")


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
        # Python flushes standard output once more when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
