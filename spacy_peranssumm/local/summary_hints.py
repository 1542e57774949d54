"""What a tagger tells the summary of a span's sentences: their worth, and their caveats.

A caveat is a nearby sentence without which one would mislead, as when advice is taken back.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..text.context import read_sentences
from ..threads import Mention, Span
from .linear import Linear, sigmoid
from .reading import Layout, Stretch

# The head's chances for a segment: it is worth quoting, it misleads alone, and it is the caveat of
# an earlier segment or of a later one.
WORTH, MISLEADS, LIMITS_EARLIER, LIMITS_LATER = range(4)

_TELLING = 0.3
_REACH = 4
_DECAY = 0.8
_LEAST_TIE = 0.05
_MOST_CAVEATS = 2


class Hints:
    """The hints for one thread, gathered as its stretches are read in order."""

    def __init__(self, layout: Layout, head: Linear) -> None:
        self._layout, self._head = layout, head
        self._answers: list[int] = layout.answers.tolist()
        self._starts = [segment.start for segment in layout.segments]
        self._openings = [[one.start for one in read_sentences(a)] for a in layout.thread.answers]
        # For each segment: the head's chances, and the worth of each of its sentences.
        self._chances: list[list[float]] = []
        self._worth: list[list[float]] = []

    def read(self, stretch: Stretch, features: np.ndarray) -> None:
        logits = self._head(features)
        self._chances += sigmoid(logits).tolist()
        for piece, segment in enumerate(range(stretch.segments.start, stretch.segments.stop)):
            if len(self._sentences(segment)) == 1:
                self._worth.append([self._chances[segment][WORTH]])
            else:
                self._worth.append(
                    sigmoid(logits[piece, WORTH] + self._leads(stretch, piece)).tolist()
                )

    def telling(self, mentions: Sequence[Mention]) -> set[int]:
        """The segments that a summary may well want to quote."""
        worthy = {at for at, own in enumerate(self._worth) if max(own, default=0) >= _TELLING}
        return worthy | {self._holding(mention.answer, mention.start) for mention in mentions}

    def add_to(self, span: Span) -> None:
        """Gives the span a `worth` for each sentence, and any `caveats`.

        A caveat is a pair: one of the span's sentences, and how many places later its caveat is.
        """
        first, last = (self._holding(span.answer, place) for place in (span.start, span.end - 1))
        segments, base = range(first, last + 1), self._sentences(first).start
        span.extra["worth"] = [round(one, 2) for at in segments for one in self._worth[at]]
        caveats = [
            [own - base, other - own]
            for segment in segments
            for caveat in self._caveats(segment)
            for own in self._sentences(segment)
            for other in self._sentences(caveat)[:2]
        ]
        if caveats:
            span.extra["caveats"] = caveats

    def _segments(self, answer: int) -> range:
        return range(bisect_left(self._answers, answer), bisect_right(self._answers, answer))

    def _holding(self, answer: int, place: int) -> int:
        own = self._segments(answer)
        return bisect_right(self._starts, place, own.start, own.stop) - 1

    def _sentences(self, segment: int) -> range:
        """Their positions in the answer."""
        openings, (start, end, _) = (
            self._openings[self._answers[segment]],
            self._layout.segments[segment],
        )
        return range(bisect_left(openings, start), bisect_left(openings, end))

    def _leads(self, stretch: Stretch, piece: int) -> np.ndarray:
        """How far each sentence's tokens lead their whole segment's in worth, as logits."""
        segment, (states, pieces, offsets) = stretch.segments.start + piece, stretch.tokens
        first, stop = np.searchsorted(pieces, [piece, piece + 1]).tolist()
        weights = self._head.weights[WORTH, : states.shape[1]]
        own = np.einsum("ti,i->t", states[first:stop], weights)
        own -= own.sum() / max(len(own), 1)
        places = [self._starts[segment] + offsets[at][0] for at in range(first, stop)]
        openings = self._openings[self._answers[segment]]
        edges = [*(bisect_left(places, openings[at]) for at in self._sentences(segment)), len(own)]
        return np.array([own[a:b].sum() / max(b - a, 1) for a, b in pairwise(edges)])

    def _caveats(self, segment: int) -> list[int]:
        own, misleads = self._segments(self._answers[segment]), self._chances[segment][MISLEADS]
        ties = []
        for other in range(max(segment - _REACH, own.start), min(segment + _REACH + 1, own.stop)):
            limits = self._chances[other][LIMITS_EARLIER if other > segment else LIMITS_LATER]
            if limits > _LEAST_TIE and other != segment:
                ties.append((misleads**0.5 * limits * _DECAY ** (abs(other - segment) - 1), other))
        return [at for tie, at in sorted(ties, reverse=True)[:_MOST_CAVEATS] if tie > _LEAST_TIE]
