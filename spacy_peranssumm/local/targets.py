"""What a labelled thread's spans say about each of its segments."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..threads import Span, Thread
from .reading import Layout


def segment_targets(layout: Layout, labels: Sequence[str]) -> np.ndarray:
    """The columns of `Model.evidence`. A segment is shared among labels by the text they cover."""
    starts, ends, _ = np.array(layout.segments).T
    rows_of = defaultdict(list)
    for row, answer in enumerate(layout.answers.tolist()):
        rows_of[answer].append(row)
    covered = np.zeros((len(starts), len(labels)))
    goes_on = np.zeros(len(starts) + 1)
    for span in layout.thread.spans or ():
        if span.label in labels and (rows := rows_of[span.answer]):
            overlap = np.minimum(ends[rows], span.end) - np.maximum(starts[rows], span.start)
            share = np.maximum(overlap, 0) / (ends[rows] - starts[rows])
            covered[rows, labels.index(span.label)] += share
            goes_on[np.compress(share > 0.5, rows)[1:]] = 1
    covered = np.minimum(covered, 1)
    shares = np.column_stack([covered, np.maximum(1 - covered.sum(1), 0)])
    shares /= shares.sum(1, keepdims=True)
    return np.column_stack([shares, goes_on[:-1], goes_on[1:]]).astype(np.float32)


def is_right(span: Span, gold: Thread) -> bool:
    """Whether most of the span lies in the gold's spans of its label. Scores estimate this."""
    covered = np.zeros(span.end - span.start, bool)
    for other in gold.spans or ():
        if other.answer == span.answer and other.label == span.label:
            covered[max(other.start - span.start, 0) : max(other.end - span.start, 0)] = True
    return bool(covered.mean() > 0.5)
