"""Perspective spans and summaries for health-forum threads.

spaCy imports this package on every start, so names are imported when first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError, PerAnsSummError, SetupError, ThreadError

if TYPE_CHECKING:
    from .pipeline.display import render
    from .pipeline.docs import doc_to_thread, make_doc
    from .pipeline.loading import load
    from .threads import Thread

__all__ = [
    "InputError",
    "PerAnsSummError",
    "SetupError",
    "Thread",
    "ThreadError",
    "doc_to_thread",
    "load",
    "make_doc",
    "render",
]

_MODULE_OF = {
    "Thread": ".threads",
    "doc_to_thread": ".pipeline.docs",
    "load": ".pipeline.loading",
    "make_doc": ".pipeline.docs",
    "render": ".pipeline.display",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name], __name__), name)
