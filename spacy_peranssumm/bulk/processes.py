"""Annotating in several processes, each with a pipeline of its own."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Self

from ..annotator import Annotator, PipelineOptions
from ..errors import PerAnsSummError, SetupError
from ..llm.usage import Usage
from ..threads import Thread
from .engine import Engine, chunked, share_of, usable_cores

_CHUNKS_AHEAD_PER_WORKER = 3


class ProcessEngine:
    def __init__(
        self,
        options: PipelineOptions,
        workers: int,
        load: Callable[[PipelineOptions], Engine] = Annotator,
    ) -> None:
        cores = max(1, usable_cores() // workers)
        load_share = partial(load, share_of(options, workers))
        self._workers = [_Worker(load_share, cores) for _ in range(workers)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        self._waiters = ThreadPoolExecutor(workers)

    def __enter__(self) -> Self:
        try:
            loaded = list(self._waiters.map(_Worker.start, self._workers))
        except BaseException:
            self.__exit__()
            raise
        self.fingerprint, self.uses_llm = loaded[0]
        for worker in self._workers:
            self._idle.put(worker)
        return self

    def __exit__(self, *_: object) -> None:
        self._waiters.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()
        self._waiters.shutdown()

    @property
    def usage(self) -> Usage:
        return sum((usage for worker in self._workers for usage in worker.usages), Usage())

    def annotate(self, threads: Iterable[Thread]) -> Iterator[Thread]:
        pending: deque[Future[list[Thread]]] = deque()
        limit = _CHUNKS_AHEAD_PER_WORKER * len(self._workers)
        for chunk in chunked(threads):
            pending.append(self._waiters.submit(self._annotate_chunk, chunk))
            while pending and (len(pending) == limit or pending[0].done()):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()

    def _annotate_chunk(self, chunk: list[Thread]) -> list[Thread]:
        worker = self._idle.get()
        try:
            return worker.annotate(chunk)
        finally:
            self._idle.put(worker)


class _DiedError(Exception):
    pass


class _Worker:
    """One process, replaced when it dies. It shares no queue, so its death harms no other."""

    def __init__(self, load: Callable[[], Engine], cores: int) -> None:
        self._arguments = (load, cores)
        self._process: multiprocessing.process.BaseProcess | None = None
        self._loaded: tuple[str, bool] | None = None
        self._stopped = False
        self._switching = threading.Lock()
        self.usages: list[Usage] = []  # One for each process that it has had.

    def start(self) -> tuple[str, bool]:
        """Load the pipeline; returns its fingerprint and whether it uses an LLM."""
        context = multiprocessing.get_context("spawn")
        with self._switching:
            if self._stopped:
                raise SetupError("The run was stopped.")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs, *self._arguments))
            self._process.start()
            theirs.close()
        self.usages.append(Usage())
        try:
            loaded = self._exchange(None)
        except _DiedError as death:
            raise SetupError(
                f"A worker died while loading the pipeline ({death}); "
                "if memory ran out, use fewer --workers."
            ) from None
        if self._loaded not in (None, loaded):
            raise SetupError("The pipeline's files changed during the run; put them back.")
        self._loaded = loaded
        return loaded

    def annotate(self, chunk: list[Thread]) -> list[Thread]:
        try:
            return self._attempt(chunk)
        except _DiedError:
            return [self._annotate_alone(thread) for thread in chunk]

    def stop(self) -> None:
        with self._switching:
            self._stopped = True
            if self._process is not None:
                self._process.kill()
                self._process.join()

    def _annotate_alone(self, thread: Thread) -> Thread:
        try:
            return self._attempt([thread])[0]
        except _DiedError as death:
            return thread.failed(f"the worker process died on this thread ({death})")

    def _attempt(self, chunk: list[Thread]) -> list[Thread]:
        try:
            annotated, self.usages[-1] = self._exchange(chunk)
        except _DiedError:
            self.start()
            raise
        return annotated

    def _exchange(self, chunk: list[Thread] | None) -> Any:
        assert self._process is not None
        try:
            if chunk is not None:
                self._connection.send(chunk)
            reply = self._connection.recv()
        except (EOFError, OSError):
            self._connection.close()
            self._process.join()
            raise _DiedError(f"exit status {self._process.exitcode}") from None
        if isinstance(reply, Exception):
            raise reply
        return reply


def _serve(connection: Connection, load: Callable[[], Engine], cores: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ.setdefault("OMP_NUM_THREADS", str(cores))
    with suppress(EOFError, ConnectionError):
        try:
            annotator = load()
            connection.send((annotator.fingerprint, annotator.uses_llm))
            while True:
                annotated = list(annotator.annotate(connection.recv()))
                connection.send((annotated, annotator.usage))
        except (PerAnsSummError, OSError) as error:
            # Nothing can succeed, so every later chunk gets the same answer.
            while True:
                connection.send(error)
                connection.recv()


def _end_with_parent() -> None:
    """Even after SIGKILL, no worker goes on sending requests."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
