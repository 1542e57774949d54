"""Annotated threads as one offline HTML page, or as a notebook cell's output."""

from .notebook import thread_html
from .page import write_report

__all__ = ["thread_html", "write_report"]
