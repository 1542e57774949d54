"""What does the annotating: this process, several processes, or a Ray cluster."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from ..annotator import Annotator, PipelineOptions
from ..extras import require
from ..llm.usage import Usage
from ..threads import Thread

_CHUNK_THREADS = 64
_CHUNK_CHARACTERS = 200_000


class Engine(Protocol):
    """The part of `Annotator` that a run needs."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def uses_llm(self) -> bool: ...

    @property
    def usage(self) -> Usage: ...

    def annotate(self, threads: Iterable[Thread]) -> Iterator[Thread]: ...


@contextmanager
def open_engine(
    options: PipelineOptions, *, workers: int | None = None, ray_address: str | None = None
) -> Iterator[Engine]:
    """`workers=0` is one per core; None is this process alone, or on Ray one per core."""
    if ray_address is not None:
        require("ray", extra="ray", purpose="--ray")
        from .ray_cluster import connected

        with connected(ray_address):
            from .ray_data import RayEngine  # Only now: it imports Ray, which reads its switches.

            yield RayEngine(options, workers)
    elif workers in (None, 1):
        yield Annotator(options)
    else:
        from .processes import ProcessEngine

        with ProcessEngine(options, workers or usable_cores()) as engine:
            yield engine


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_of(options: PipelineOptions, workers: int) -> PipelineOptions:
    """One worker's options. A concurrency that the user gave is a limit for the whole run."""
    if options.concurrency is None:
        return options
    return replace(options, concurrency=max(1, options.concurrency // workers))


def chunked(threads: Iterable[Thread]) -> Iterator[list[Thread]]:
    """Units of work, bounded in threads and in text."""
    chunk: list[Thread] = []
    characters = 0
    for thread in threads:
        chunk.append(thread)
        characters += sum(map(len, thread.answers))
        if len(chunk) == _CHUNK_THREADS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
