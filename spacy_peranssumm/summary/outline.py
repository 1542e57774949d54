"""The points of a thread's summaries, and the quotations that back each.

One outline serves all labels, so that no sentence is quoted twice.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import IntEnum

from .passages import Discussion, Passage, Place, Voice
from .things import Thing


class Kind(IntEnum):
    """In the order in which a summary gives them."""

    VERDICT = 0
    COUNTED = 1
    URGENT = 2
    OTHER = 3


@dataclass(eq=False)
class Quotation:
    """Sentences of one answer. `link` is the word, if any, that ties it to the quotation before,
    and `about` the thing on which the two differ.
    """

    answer: int
    positions: set[int]
    link: str = ""
    about: Thing | None = None


@dataclass(eq=False)
class Point:
    """What a summary says in one sentence.

    It counts those who name its `things`, who give its `verdicts` (yes, no), or, in `voices`, who
    wrote the very same. `echoes` are passages that are cited with it and not quoted.
    """

    label: str
    kind: Kind
    quotations: list[Quotation] = field(default_factory=list)
    things: list[Thing] = field(default_factory=list)
    verdicts: dict[str, set[Voice]] = field(default_factory=dict)
    voices: set[Voice] = field(default_factory=set)
    echoes: list[Passage] = field(default_factory=list)


class Outline:
    """`spent` holds each label's words, and `more_urgent` the urgent advice that had no room."""

    def __init__(self, discussion: Discussion) -> None:
        self.discussion = discussion
        self.points: list[Point] = []
        self.spent: Counter[str] = Counter()
        self.more_urgent: dict[str, list[Passage]] = defaultdict(list)
        self._quoted: dict[Place, tuple[Point, Quotation]] = {}

    def has(self, passage: Passage) -> bool:
        return passage.place in self._quoted

    def point_of(self, passage: Passage) -> Point:
        return self._quoted[passage.place][0]

    def labels_sharing(self, passage: Passage) -> set[str]:
        """The labels under which a part of the passage is quoted."""
        return {self._quoted[place][0].label for place in passage.places if place in self._quoted}

    def cost(self, passage: Passage) -> int:
        """The words that quoting the passage would add."""
        new = (place for place in passage.places if place not in self._quoted)
        return sum(passage.sentences[position].length for _, position in new)

    def add(self, passage: Passage, label: str, kind: Kind) -> Point:
        """Quotes the passage as a new point, unless it belongs to a quotation that is there."""
        if not self.labels_sharing(passage):
            self.points.append(point := Point(label, kind))
            return self._quote(passage, point)
        point = self._extend(passage)
        point.kind = min(point.kind, kind)
        return point

    def add_beside(
        self, passage: Passage, other: Passage, link: str = "", about: Thing | None = None
    ) -> Point:
        """Quotes the passage in the point that quotes `other`."""
        if self.labels_sharing(passage):
            return self._extend(passage)
        return self._quote(passage, self.point_of(other), link, about)

    def add_reply(self, reply: Passage, passage: Passage) -> None:
        """Quotes a rebuttal right after what it rebuts, and moves it there if it is elsewhere."""
        own, point = self.add_beside(reply, passage), self.point_of(passage)
        if own is not point:
            self._absorb(point, own)
            self._index(point)
        (_, rebuttal), (_, rebutted) = self._quoted[reply.place], self._quoted[passage.place]
        if rebuttal is not rebutted:
            point.quotations.remove(rebuttal)
            point.quotations.insert(point.quotations.index(rebutted) + 1, rebuttal)
            rebuttal.link, rebuttal.about = "A reply", None

    def _quote(
        self, passage: Passage, point: Point, link: str = "", about: Thing | None = None
    ) -> Point:
        self.spent[point.label] += self.cost(passage)
        point.quotations.append(Quotation(passage.answer, set(passage.positions), link, about))
        self._index(point)
        return point

    def _extend(self, passage: Passage) -> Point:
        """The quotations that the passage overlaps become one, and so do their points."""
        shared = [self._quoted[place] for place in passage.places if place in self._quoted]
        (point, quotation), *others = dict.fromkeys(shared)
        self.spent[point.label] += self.cost(passage)
        for other_point in dict.fromkeys(other for other, _ in others if other is not point):
            self._absorb(point, other_point)
        for _, other in others:
            quotation.positions |= other.positions
            point.quotations.remove(other)
        if not quotation.positions.issuperset(passage.positions) or others:
            point.voices = set()
        quotation.positions.update(passage.positions)
        self._index(point)
        return point

    def _absorb(self, point: Point, other: Point) -> None:
        self.points.remove(other)
        point.kind = min(point.kind, other.kind)
        point.quotations += other.quotations
        point.things += other.things
        point.verdicts |= other.verdicts
        point.echoes += other.echoes

    def _index(self, point: Point) -> None:
        for quotation in point.quotations:
            for position in quotation.positions:
                self._quoted[quotation.answer, position] = point, quotation
