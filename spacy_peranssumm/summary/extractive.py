"""A summary made of what the people who answered wrote, quoted and cited."""

from ..threads import Summary, Thread
from .attribution import join_sentences, quote_points
from .points import Point, find_points
from .selection import select_points

WORD_BUDGET = 150
_NOT_QUOTED = "What people wrote here has no sentence short enough to quote; read the cited spans."


def extract_summary(thread: Thread, label: str) -> Summary:
    """The summary of one perspective; empty exactly when the label has no span."""
    points = find_points(thread).get(label)
    return Summary("") if points is None else summarize_points(points, thread, label)


def extract_summaries(thread: Thread) -> dict[str, Summary]:
    """One summary for each label that has a span."""
    return {
        label: summarize_points(points, thread, label)
        for label, points in find_points(thread).items()
    }


def summarize_points(points: list[Point], thread: Thread, label: str) -> Summary:
    if chosen := select_points(points, thread.question, WORD_BUDGET):
        return join_sentences(quote_points(chosen, label))
    spans = tuple(index for index, span in enumerate(thread.spans or ()) if span.label == label)
    return join_sentences([(_NOT_QUOTED, spans)])
