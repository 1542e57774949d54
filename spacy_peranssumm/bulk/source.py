"""The usable threads of an input."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from ..errors import InputError
from ..formats.reading import BadRecord
from ..threads import Thread


def usable_threads(
    items: Iterable[Thread | BadRecord], name: str, report: Callable[[str], None]
) -> Iterator[Thread]:
    """Bad records go to `report`. An input with only bad ones is refused by this very call."""
    threads = _filtered(items, name, report)
    return chain(list(islice(threads, 1)), threads)


def _filtered(
    items: Iterable[Thread | BadRecord], name: str, report: Callable[[str], None]
) -> Iterator[Thread]:
    any_good = any_bad = False
    try:
        for item in items:
            if isinstance(item, BadRecord):
                any_bad = True
                report(str(item))
            else:
                any_good = True
                yield item
    except InputError as error:
        if not any_good:
            raise
        # A file that breaks off must not take the threads that were read ahead with it.
        report(f"the rest of the input: {error}")
    if any_bad and not any_good:
        raise InputError(f"{name} holds no usable thread; correct the records named above.")
