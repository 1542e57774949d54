"""What does the annotating: this process, a round of batches, several processes, or Ray."""

import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from ..annotator import Annotator, PipelineOptions
from ..errors import PerAnsSummError, SetupError, ThreadError, thread_cause
from ..llm import Chat
from ..llm.batch import BatchRun
from ..llm.messages import Usage
from ..metrics import TRAINING_THREADS
from ..threads import Thread, in_batches

_CHUNK_THREADS = 64
_CHUNK_CHARACTERS = 200_000


class Engine(Protocol):
    """`annotate` gives one thread for each that it takes, in order."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def uses_llm(self) -> bool: ...

    @property
    def usage(self) -> Usage: ...

    def annotate(self, threads: Iterable[Thread]) -> Iterator[Thread]: ...


class LocalEngine:
    """The pipeline in this process. Each worker and Ray actor holds one too."""

    def __init__(self, options: PipelineOptions) -> None:
        self._annotator = Annotator(options)
        self.fingerprint = self._annotator.fingerprint
        self.uses_llm = self._annotator.uses_llm

    @property
    def usage(self) -> Usage:
        return self._annotator.usage

    def annotate(self, threads: Iterable[Thread]) -> Iterator[Thread]:
        learnt = self._annotator.trained_on
        for thread in _isolating_faults(self._annotator, threads):
            is_learnt = bool(learnt) and thread.content_key() in learnt
            yield thread.with_counts(**{TRAINING_THREADS: int(is_learnt)})


def _isolating_faults(annotator: Annotator, threads: Iterable[Thread]) -> Iterator[Thread]:
    """After an unexpected error, the threads under way are tried singly, to find whose it is."""
    source = iter(threads)
    waiting: deque[Thread] = deque()
    unreadable: list[Exception] = []

    def taken() -> Iterator[Thread]:
        try:
            for thread in source:
                waiting.append(thread)
                yield thread
        except Exception as error:
            unreadable.append(error)

    while True:
        try:
            for result in annotator.annotate(taken()):
                waiting.popleft()
                yield result
            break
        except Exception as error:
            if _stops_the_run(error) or not waiting:
                raise
        while waiting:
            yield _alone(annotator, waiting.popleft())
    if unreadable:
        raise unreadable[0]


def _alone(annotator: Annotator, thread: Thread) -> Thread:
    try:
        (result,) = annotator.annotate([thread])
    except Exception as error:
        if _stops_the_run(error):
            raise
        return thread.failed(thread_cause(error))
    return result


def _stops_the_run(error: Exception) -> bool:
    return isinstance(error, PerAnsSummError | OSError) and not isinstance(error, ThreadError)


def share_of(options: PipelineOptions, workers: int) -> PipelineOptions:
    """One worker's options. A concurrency that the user gave is a limit for the whole run."""
    if options.concurrency is None:
        return options
    return replace(options, concurrency=max(1, options.concurrency // workers))


def chunked(threads: Iterable[Thread]) -> Iterator[list[Thread]]:
    """What a worker takes at once."""
    return in_batches(threads, _CHUNK_CHARACTERS, _CHUNK_THREADS)


class BatchEngine(LocalEngine):
    """Its `annotate` raises BatchesWaiting, before any result, while replies are missing."""

    def __init__(self, options: PipelineOptions, state: Path, folder: Path | None) -> None:
        def use_batches(chats: Sequence[Chat]) -> None:
            self.run = BatchRun(_only(chats), state, folder)

        super().__init__(replace(options, prepare_chats=use_batches))

    @property
    def usage(self) -> Usage:
        """Of all rounds so far."""
        return self.run.usage

    def annotate(self, threads: Iterable[Thread]) -> Iterator[Thread]:
        return self.run.finished(super().annotate(threads))


@contextmanager
def batch_engine(options: PipelineOptions, state: Path, batch: str) -> Iterator[BatchEngine]:
    """`state` is a private folder of this run's, and `batch` the option's value."""
    engine = BatchEngine(options, state, Path(batch) if batch else None)
    try:
        yield engine
    finally:
        engine.run.close()


def for_estimate(options: PipelineOptions, batch: str | None) -> PipelineOptions:
    """Options under which a dry run looks for no model that only a batch can reach."""

    def use_batches(chats: Sequence[Chat]) -> None:
        with tempfile.TemporaryDirectory() as state:
            BatchRun(_only(chats), Path(state), Path(batch) if batch else None).close()

    return options if batch is None else replace(options, prepare_chats=use_batches)


def _only(chats: Sequence[Chat]) -> Chat:
    if len(chats) != 1:
        raise SetupError(
            "--batch needs a pipeline that asks one language model; add --pipeline llm or hybrid."
        )
    return chats[0]
