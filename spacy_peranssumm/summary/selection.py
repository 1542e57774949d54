"""Choose the points that fit a word budget, the most central first."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import fsum, log2

from .points import Point
from .words import REPORTING_STEMS, stems, tokenize

_LONGEST_QUOTE = 250
_LEAD_IN = 1
_QUESTION_WEIGHT = 1.0
_REPEAT_WEIGHT = 0.2
_LENGTH_POWER = 0.7
_SAME_TOPIC = 0.6


def select_points(points: list[Point], question: str, budget: int) -> list[Point]:
    """The first point is taken even if it is over the budget, since a sentence is never cut."""
    chosen: dict[Point, None] = {}
    quoted: set[tuple[int, int]] = set()

    def take(point: Point) -> bool:
        nonlocal budget
        cost = _LEAD_IN + sum(
            _length(text) for at, text in point.quoted.items() if (point.answer, at) not in quoted
        )
        if point in chosen or cost > (max(budget, 0) if chosen else _LONGEST_QUOTE):
            return False
        budget -= cost
        chosen[point] = None
        quoted.update((point.answer, at) for at in point.quoted)
        return True

    said: set[tuple[str, bool]] = set()
    for point in _by_gain(points, question, said):
        if take(point):
            said.update((stem, point.negated) for stem in point.stems)
            # A summary that showed one side of a dispute would report an agreement.
            if dissent := _dissent(point, points):
                take(dissent)
    return list(chosen)


def _length(text: str) -> int:
    """In words; links and scripts without spaces count by their characters."""
    return max(text.count(" ") + 1, len(text) // 8)


def _by_gain(points: list[Point], question: str, said: set[tuple[str, bool]]) -> Iterator[Point]:
    """Best first, given what the caller has added to `said` meanwhile.

    Gains only fall, so only the top of the heap needs a fresh one.
    """
    if len(points) == 1:
        yield points[0]
        return
    answers_with: dict[str, set[int]] = defaultdict(set)
    for point in points:
        for stem in point.stems:
            answers_with[stem] |= point.answers
    weights = Counter({stem: 1 + log2(len(answers)) for stem, answers in answers_with.items()})
    weights.update(dict.fromkeys(stems(tokenize(question)), _QUESTION_WEIGHT))

    def rank(index: int) -> tuple[int, float, int]:
        point = points[index]
        # An exact sum does not depend on the set's order, which changes between runs.
        gain = fsum(
            weights[stem] * (_REPEAT_WEIGHT if (stem, point.negated) in said else 1)
            for stem in point.stems
        )
        gain *= point.confidence / (_length(point.text) + 2) ** _LENGTH_POWER
        # "I think." is no central point, however many people write it.
        backing = 0 if point.stems <= REPORTING_STEMS else len(point.answers)
        return -backing, -gain, index

    heap = sorted(map(rank, range(len(points))))
    while heap:
        stale = heapq.heappop(heap)
        if (fresh := rank(stale[2])) == stale:
            yield points[stale[2]]
        else:
            heapq.heappush(heap, fresh)


def _dissent(point: Point, points: list[Point]) -> Point | None:
    """The best-backed point that says much the same with a negation added or removed."""
    rivals = (
        other
        for other in points
        if other.negated != point.negated
        and len(point.stems & other.stems) > _SAME_TOPIC * len(point.stems | other.stems)
    )
    return max(rivals, key=lambda other: len(other.answers), default=None)
