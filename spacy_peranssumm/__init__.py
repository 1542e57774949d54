"""Perspective spans, summaries and findings for health-forum threads.

spaCy imports this package on every start, so names are imported when first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError, PerAnsSummError, SetupError, ThreadError

if TYPE_CHECKING:
    from .api import annotate, count_findings, read_threads, score, write_threads
    from .pipeline.display import render
    from .pipeline.docs import doc_to_thread, make_doc
    from .pipeline.folders import load
    from .threads import Mention, Span, Thread

__all__ = [
    "InputError",
    "Mention",
    "PerAnsSummError",
    "SetupError",
    "Span",
    "Thread",
    "ThreadError",
    "annotate",
    "count_findings",
    "doc_to_thread",
    "load",
    "make_doc",
    "read_threads",
    "render",
    "score",
    "write_threads",
]

_NAMES_IN = {
    ".api": ("annotate", "count_findings", "read_threads", "score", "write_threads"),
    ".pipeline.display": ("render",),
    ".pipeline.docs": ("doc_to_thread", "make_doc"),
    ".pipeline.folders": ("load",),
    ".threads": ("Mention", "Span", "Thread"),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
