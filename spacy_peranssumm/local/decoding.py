"""Chooses the set of spans with the highest expected gain, by dynamic programming."""

from typing import NamedTuple

import numpy as np

from .linear import logit, sigmoid
from .reading import Cue, Layout
from .segments import Barrier

MOST_SEGMENTS = 16
MOST_WORDS = 300

# Gains are counted in words rightly labelled. Every span and every word in it has a cost, so that
# doubtful text is left out and doubtful boundaries are not drawn.
_EXACT_SPAN_GAIN = 25.0
_SPAN_COST = 3.0
_WORD_COST = 0.2
# Neighbouring joins go together, so multiplying their chances underrates long spans.
_JOIN_BIAS = 1.0
_WHOLE_ANSWER_CHANCE = 0.1
_OVERLAP_DECAY = 0.08
_LEAST_CHANCE = 0.2
_PINNED = 1e6


class Run(NamedTuple):
    """Segments `first` to `last`, inclusive, under one label."""

    first: int
    last: int
    label: int


def choose_runs(
    layout: Layout, chances: np.ndarray, joins: np.ndarray, margins: np.ndarray
) -> list[Run]:
    """`chances` is per segment and label, `joins` the chance that a segment goes on from the one
    before, and `margins` how far each label's chance of being in the thread is over its threshold.
    """
    gains = _gains(layout, chances, joins)
    gains[..., margins < 0] = -np.inf
    runs = _best_runs(gains)
    free = ~layout.flag(Cue.FILLER) & ~layout.sign_offs()
    # A label that is probably in the thread gets its likeliest segment, unless a surer one loses.
    for label in np.argsort(-margins, kind="stable")[: (margins >= 0).sum()]:
        found = {run.label for run in runs}
        segment = int((chances[:, label] * free).argmax())
        if label in found or not free[segment] or chances[segment, label] < _LEAST_CHANCE:
            continue
        pinned = gains.copy()
        for back in range(min(segment + 1, gains.shape[1])):
            pinned[segment - back, back:, label] += _PINNED
        trial = _best_runs(pinned)
        if all(margins[lost] < margins[label] for lost in found - {run.label for run in trial}):
            gains, runs, free[segment] = pinned, trial, False
    return runs


def _gains(layout: Layout, chances: np.ndarray, joins: np.ndarray) -> np.ndarray:
    """The expected gain of each run, by its first segment, its further segments and its label."""
    count, filler = len(chances), layout.flag(Cue.FILLER)
    first = np.arange(count)[:, None]
    reach = first + np.arange(min(MOST_SEGMENTS, np.bincount(layout.answers).max()))
    last = np.minimum(reach, count - 1)
    words = np.cumsum(layout.words[last], 1)
    share = np.cumsum((chances * layout.words[:, None])[last], 1) / words[..., None]

    joins = sigmoid(logit(joins) + _JOIN_BIAS)
    unbroken = np.cumprod(joins[last], 1) / joins[first]
    breaks = np.concatenate([np.where(layout.flag(Cue.FIRST), 1, 1 - joins), [1]])
    opens = layout.flag(Cue.FIRST) | np.concatenate([[False], filler[:-1]])
    closes = layout.flag(Cue.LAST) | np.concatenate([filler[1:], [False]])
    exact = breaks[first] * unbroken * breaks[last + 1]
    exact += _WHOLE_ANSWER_CHANCE * (opens[first] & closes[last])
    overlap = share * (unbroken**_OVERLAP_DECAY)[..., None]
    gains = _EXACT_SPAN_GAIN * exact[..., None] * share**2 - _SPAN_COST
    gains += (overlap - _WORD_COST) * words[..., None]

    allowed = (reach < count) & (layout.answers[last] == layout.answers[first])
    allowed &= ~filler[first] & ~filler[last] & ((words <= MOST_WORDS) | (last == first))
    allowed &= np.cumsum(np.array([isinstance(s, Barrier) for s in layout.segments])[last], 1) == 0
    gains[~allowed] = -np.inf
    return gains


def _best_runs(gains: np.ndarray) -> list[Run]:
    count, reach, _ = gains.shape
    options = gains.max(-1).tolist()
    best_from = [0.0] * (count + reach)
    further = [-1] * count
    for first in reversed(range(count)):
        best_from[first] = best_from[first + 1]
        for more, gain in enumerate(options[first]):
            if (total := gain + best_from[first + more + 1]) > best_from[first]:
                best_from[first], further[first] = total, more
    runs, first = [], 0
    while first < count:
        if (more := further[first]) >= 0:
            runs.append(Run(first, first + more, int(gains[first, more].argmax())))
        first += max(more, 0) + 1
    return runs
