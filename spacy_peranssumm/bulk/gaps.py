"""Compares an earlier output with the input by content, since ids may be missing or repeated."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from ..threads import Thread
from .ledger import EditedError, Ledger, Line


class NotInInputError(Exception):
    """The output holds a thread that the input lacks, or has in another place."""

    def __init__(self, line_number: int) -> None:
        self.line_number = line_number


def find_gaps(
    ledger: Ledger, threads: Iterator[Thread], keep: Callable[[Thread], None]
) -> Iterator[tuple[int, Thread]]:
    """Yield each thread that failed or is new, after the number of successes that precede it.

    `threads` is read only as far as the last success, and each success is passed to `keep`.
    """
    place = 0
    for number, line in enumerate(ledger.lines(), 1):
        done = line.thread()
        if done.error is not None:
            continue
        wanted = _identity(done)
        for thread in threads:
            if _identity(thread) == wanted:
                break
            yield place, thread
        else:
            raise NotInInputError(number) if line.is_ours else EditedError(number)
        keep(done)
        place += 1


def fill_gaps(ledger: Ledger, places: Iterable[int], results: Iterable[Thread]) -> Iterator[Line]:
    """The successes byte for byte, with each result in the place that `find_gaps` gave."""
    successes = (line for line in ledger.lines() if line.thread().error is None)
    copied = 0
    for place, result in zip(places, results, strict=True):
        yield from islice(successes, place - copied)
        copied = place
        yield Line.of(result)
    yield from successes


def input_digest(threads: Iterable[Thread]) -> str:
    """The same for an input and for its annotated output."""
    digest = hashlib.sha256()
    for thread in threads:
        digest.update(_identity(thread).encode())
    return digest.hexdigest()


def _identity(thread: Thread) -> str:
    return json.dumps(thread.unlabelled().to_record(), sort_keys=True)
