"""Joins spans of one label that touch, overlap or nearly do."""

from collections.abc import Iterable, Sequence

from ..threads import Span


def merge_spans(answers: Sequence[str], spans: Iterable[Span], gap: int = 5) -> list[Span]:
    """Merge same-label spans at most `gap` characters apart, and sort into reading order.

    A merged span keeps the `extra` of its longest part.
    """
    runs: list[list[Span]] = []
    reach = 0
    for span in sorted(spans, key=lambda span: (span.answer, span.label, span.start)):
        same_kind = runs and (runs[-1][0].answer, runs[-1][0].label) == (span.answer, span.label)
        if same_kind and span.start - reach <= gap:
            runs[-1].append(span)
            reach = max(reach, span.end)
        else:
            runs.append([span])
            reach = span.end
    merged = [run[0] if len(run) == 1 else _join(answers, run) for run in runs]
    return sorted(merged, key=lambda span: (span.answer, span.start, span.end, span.label))


def _join(answers: Sequence[str], run: list[Span]) -> Span:
    first, end = run[0], max(span.end for span in run)
    longest = max(run, key=lambda span: span.end - span.start)
    text = answers[first.answer][first.start : end]
    return Span(first.answer, first.start, end, first.label, text, longest.extra)
