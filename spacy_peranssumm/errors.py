"""The exception tree. A message is one sentence: place, cause and remedy."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from traceback import extract_tb


class PerAnsSummError(Exception):
    """An expected failure, shown to users without a traceback."""


class InputError(PerAnsSummError, ValueError):
    """A file or record cannot be used."""


class SetupError(PerAnsSummError):
    """A setting, model, key or server is wrong, so no thread can succeed."""


class ThreadError(PerAnsSummError):
    """One thread failed. The others go on."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put a file or line before the cause that an `InputError` of the block gives."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {str(error).removesuffix('.')}.") from error


def check_release(place: object, version: int, known: int) -> None:
    """Refuse the file at `place` if its format's `version` is past the last `known` one."""
    if version > known:
        raise InputError(
            f"{place} was written by a later release of spacy_peranssumm; upgrade to open it."
        )


def thread_cause(error: Exception) -> str:
    """Why a thread failed. An unexpected error's own message may quote a post or a key."""
    if isinstance(error, ThreadError):
        return str(error)
    frame = extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return f"an unexpected {type(error).__name__} in {place}; please report it"
