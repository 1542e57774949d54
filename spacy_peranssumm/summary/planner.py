"""Chooses what a thread's summaries say: the tally of yes and no, the things that several name,
urgent advice, and then what a reader would miss most, until the words run out.
"""

from collections import defaultdict
from collections.abc import Iterable
from math import log2, sqrt

from ..text.filler import is_small_talk
from ..text.urgency import is_crisis_line, is_urgent
from .outline import Kind, Outline, Point
from .passages import Discussion, Passage, Place
from .ranking import Ranking, adds_nothing, same_wordings, says_little
from .rebuttals import find_rebuttals
from .things import Naming, Thing, find_things

Echoes = dict[Passage, list[Passage]]

# In words.
_LONGEST_QUOTATION = 70
_LONGEST_LAST_RESORT = 200
_LONGEST_COINCIDENCE = 12
_LONGEST_SMALL_TALK = 14
_LEAD_IN = 4
_LEEWAY = 8
_LEAST_FOR_THINGS = 90
_BRIEF, _FULL = 80, 900

# What a sentence must be worth to be quoted at all, to back a count, to be another side on slight
# evidence, and to run over the budget.
_LEAST_WORTH = 0.2
_WORTH_A_COUNT = 0.3
_WORTH_A_RIVAL = 0.4
_WORTH_MORE_WORDS = 0.5
# Shares of the budget.
_OVERRUN = 1.3
_FLOOR = 0.5

_FEW_PASSAGES = 4
_MOST_URGENT = 12
_MOST_MISSES = 30
# A thing is best counted where it is advised or blamed.
_HOME_WEIGHTS = {"SUGGESTION": 1.5, "CAUSE": 1.5, "QUESTION": 0.2}
_SIDE_BONUS, _MARKED_BONUS = 1.4, 1.5
_HOMES_OF_URGENT_ADVICE = ("SUGGESTION", "INFORMATION", "CAUSE", "EXPERIENCE", "QUESTION")


def plan(discussion: Discussion) -> Outline:
    """The outline of all the thread's summaries."""
    budget = _word_budget(discussion)
    planner = _Planner(discussion)
    planner.add_verdicts()
    planner.add_things(max(budget, _LEAST_FOR_THINGS))
    planner.add_urgent()
    planner.add_labels(budget)
    planner.fill(budget)
    return planner.outline


def _word_budget(discussion: Discussion) -> float:
    """The words for all of a thread's summaries: from about 55 for 100 to 620 for 100,000.

    Advice repeats. Each person's story is another, and so is each of fewer than five answers.
    """
    words = sum(sentence.length for _, sentence in discussion.own_sentences())
    stories = sum(passage.sentence.length for passage in discussion.by_label.get("EXPERIENCE", ()))
    answers = len(discussion.answers)
    wanted = 42 + words / 9 + stories / 5 + 14 * max(0, answers - 7)
    return min(wanted, 55 * log2(2 + words / 40)) + 160 * (answers < 5)


def _fits(passage: Passage, most_words: int = _LONGEST_QUOTATION) -> bool:
    return _is_short(passage, most_words) and passage.is_quotable


def _is_short(passage: Passage, most_words: int = _LONGEST_QUOTATION) -> bool:
    """One long sentence cannot be shortened, so its own words count for half."""
    return passage.length - passage.sentence.length / 2 <= most_words


def _only_seems_small_talk(passage: Passage) -> bool:
    """A long sentence that opens with "good question" goes on to say something."""
    is_long = (
        _LONGEST_SMALL_TALK < passage.sentence.length <= passage.length <= _LONGEST_LAST_RESORT
    )
    return is_long and passage.is_whole and is_small_talk(passage.sentence.words)


class _Planner:
    def __init__(self, discussion: Discussion) -> None:
        self.discussion = discussion
        self.outline = Outline(discussion)
        self.ranking = Ranking(discussion)
        self.things = find_things(discussion)
        self.things_at: dict[Place, list[Thing]] = defaultdict(list)
        for thing in self.things:
            for place in thing.namings:
                self.things_at[place].append(thing)
        self.uncounted = {thing for thing in self.things if thing.is_point}
        self.weighed: set[Thing] = set()
        self.echoed: set[Passage] = set()
        self.rebuttals = find_rebuttals(discussion)
        # Labels choose in this order. A question's context says more under its own label.
        order = sorted(discussion.by_label.items(), key=lambda p: (p[0] == "QUESTION", len(p[1])))
        self.pools = {
            label: [passage for passage in passages if passage.answer not in discussion.ignored]
            for label, passages in order
        }
        self.echoes = {label: _echoes(pool) for label, pool in self.pools.items()}
        self.reserved: dict[Place, str] = {}
        for label in self.pools:
            self._reserve(label)

    def add_verdicts(self) -> None:
        """How many answer a yes-or-no question each way, with a quotation for each side."""
        discussion = self.discussion
        sides: dict[int, list[Passage]] = defaultdict(list)
        for answer, sentences in enumerate(discussion.answers):
            if sentences and discussion.counts(answer):
                opening = discussion.passage((answer, 0))
                sides[self.ranking.verdict(opening)].append(opening)
        neither = sides.pop(0, [])
        # In a long thread, a few that start with yes are replying to each other.
        if sum(map(len, sides.values())) < max(2, len(neither) / 3):
            return
        ordered = sorted(sides, key=lambda side: -len(sides[side]))
        lead, *rivals = (self._best_opening(sides[side]) for side in ordered)
        if not lead or not lead.spans or None in rivals:
            return
        point = self._add(lead, self._label(lead), Kind.VERDICT)
        for rival in filter(None, rivals):
            self._add_beside(rival, lead, "But")
        # Dissent need not start with no.
        doubts = [p for p in neither if p.spans and _fits(p) and self.ranking.denies(p)]
        if ordered == [1] and (doubt := self._best(doubts)):
            self._add_beside(doubt, lead, "")
        for side in ordered:
            voices = {discussion.voices[opening.answer] for opening in sides[side]}
            point.verdicts["yes" if side > 0 else "no"] = voices
            point.echoes += sides[side]
            self.echoed.update(filter(self.ranking.is_said, sides[side]))

    def add_things(self, budget: float) -> None:
        for thing in self.things:
            if self.outline.spent.total() + _LEAD_IN > budget:
                return
            if thing in self.uncounted and (lead := self._lead(thing)):
                self._add(lead, self._label(lead), Kind.COUNTED)
                self._count(lead)
                self._add_other_sides(lead)

    def add_urgent(self) -> None:
        """Only advice that adds no word to other urgent advice is left out, and cited with that."""
        discussion = self.discussion
        found = [
            discussion.passage(place).as_urgent(_LONGEST_QUOTATION)
            for place, sentence in discussion.own_sentences()
            if place[0] not in discussion.by_asker and is_urgent(sentence.words)
        ]
        labels = {label.upper(): label for label in self.pools}
        # A label of the user's own is no place for advice that no span of it holds.
        home = next((labels[name] for name in _HOMES_OF_URGENT_ADVICE if name in labels), None)
        shown: list[Passage] = []
        for passage in sorted(found, key=self._urgency, reverse=True):
            label = self._label(passage) if passage.spans else home
            if same := next((other for other in shown if adds_nothing(passage, other)), None):
                self.outline.point_of(same).echoes.append(passage)
            elif label and len(shown) < _MOST_URGENT:
                self._add(passage, label, Kind.URGENT)
                self._count(passage)
                shown.append(passage)
            elif label:
                self.outline.more_urgent[label].append(passage)

    def add_labels(self, budget: float) -> None:
        """Each label gets a point, and more where counts took all the words."""
        spent = self.outline.spent
        floor = _FLOOR * budget / len(self.pools) * (spent.total() >= budget)
        for label in self.pools:
            best = self.ranking.best_first(self.echoes[label])
            while spent[label] <= floor and (passage := next(best, None)):
                if spent[label] and self._is_slight(passage):
                    break
                if self._is_new(passage, label):
                    self._add_other(passage, label, self.echoes[label][passage])
            self._add_last_resort(label)

    def fill(self, budget: float) -> None:
        """The best passages of any label, while they fit. Main points may run over the budget."""
        spent, misses = self.outline.spent, 0
        echoes = {
            passage: same
            for own in self.echoes.values()
            for passage, same in own.items()
            if not self._is_slight(passage)
        }
        for passage in self.ranking.best_first(echoes):
            if spent.total() >= _OVERRUN * budget or misses > _MOST_MISSES:
                return
            is_main = self.ranking.worth(passage) >= _WORTH_MORE_WORDS
            room = budget * (_OVERRUN if is_main else 1) - spent.total()
            label = self._label(passage)
            if room <= 0 or self._is_slight(passage) or self.outline.cost(passage) > room + _LEEWAY:
                misses += 1
            elif self._is_new(passage, label):
                self._add_other(passage, label, echoes[passage])

    def _is_slight(self, passage: Passage) -> bool:
        """The longer the summaries are, the more a further sentence must be worth."""
        spent = self.outline.spent.total()
        least = max(_LEAST_WORTH * min(1, (spent + _BRIEF / 2) / _BRIEF), spent / _FULL)
        return self.ranking.worth(passage) < least

    def _add(self, passage: Passage, label: str, kind: Kind) -> Point:
        self.ranking.note(passage)
        return self.outline.add(passage, label, kind)

    def _add_beside(
        self, passage: Passage, other: Passage, link: str, about: Thing | None = None
    ) -> None:
        self.ranking.note(passage)
        self.outline.add_beside(passage, other, link, about)

    def _add_other(self, passage: Passage, label: str, echoes: list[Passage]) -> None:
        is_apart = not self.outline.labels_sharing(passage)
        point = self._add(passage, label, Kind.OTHER)
        allies = self.ranking.allies(passage, self.pools[label])
        point.echoes += echoes + [ally for ally in allies if not self.outline.has(ally)]
        self.echoed.update(allies)
        # Two people do not write the same long sentence: one is quoting the other.
        if is_apart and passage.sentence.length < _LONGEST_COINCIDENCE:
            answers = filter(self.discussion.counts, (p.answer for p in [passage, *echoes]))
            point.voices = {self.discussion.voices[answer] for answer in answers}
        self._count(passage)
        self._add_other_sides(passage)

    def _add_last_resort(self, label: str) -> None:
        """A long or slight passage is still better than none."""
        if self.outline.spent[label]:
            return
        usable = [passage for passage in self.pools[label] if _fits(passage, _LONGEST_LAST_RESORT)]
        usable = usable or list(filter(_only_seems_small_talk, self.pools[label]))
        apart = [passage for passage in usable if not self.outline.labels_sharing(passage)]
        if best := self._best(apart or usable):
            self._add_other(best, label, [])

    def _count(self, passage: Passage) -> None:
        """A quotation backs every thing that it names."""
        point = self.outline.point_of(passage)
        for place in passage.places:
            for thing in self.things_at[place]:
                if thing in self.uncounted:
                    self.uncounted.remove(thing)
                    self.outline.spent[point.label] += _LEAD_IN
                    point.things.append(thing)
                    point.kind = min(point.kind, Kind.COUNTED)

    def _add_other_sides(self, passage: Passage) -> None:
        """A summary that showed one side of a dispute would report an agreement."""
        for position in passage.positions:
            if reply := self.rebuttals.pop(passage.sentences[position].words, None):
                self.ranking.note(reply)
                self.outline.add_reply(reply, passage)
        for place in passage.places:
            for thing in self.things_at[place]:
                own = thing.namings[place]
                if thing not in self.weighed and (
                    thing.is_point or (own.side and thing.is_substance)
                ):
                    self.weighed.add(thing)
                    self._weigh(thing, own)
        point = self.outline.point_of(passage)
        if len(point.quotations) == 1:
            rivals = list(filter(_fits, self.ranking.rivals(passage, self.pools[point.label])))
            if not any(map(self.outline.has, rivals)) and (rival := self._best(rivals)):
                is_opposed = self.ranking.verdict(rival) or rival.sentence.instructs
                self._add_beside(rival, passage, "But" if is_opposed else "")

    def _weigh(self, thing: Thing, own: Naming) -> None:
        """Quotes someone on the other side of a thing; on both sides, if `own` takes neither."""
        voices = self.discussion.voices
        others = [
            naming
            for naming in thing.namings.values()
            if voices[naming.passage.answer] != voices[own.passage.answer]
            and naming.side
            and (self._is_plain(naming) or self.ranking.worth(naming.passage) >= _WORTH_A_RIVAL)
        ]
        is_disputed = any(naming.side < 0 for naming in others)
        sides = [-1 if own.side > 0 else 1] if own.side else [1, -1] * is_disputed
        last = own
        for side in sides:
            namings = [n for n in others if n.side * side > 0 and _fits(n.passage)]
            if namings and not any(self.outline.has(naming.passage) for naming in namings):
                label = self.outline.point_of(own.passage).label
                rival = self._best_naming(self._leaving_alone(namings, label), side)
                is_opposed = self._is_plain(last) and self._is_plain(rival)
                self._add_beside(rival.passage, own.passage, "But" * is_opposed, thing)
                last = rival

    def _is_plain(self, naming: Naming) -> bool:
        """Whether the writer's words show its side, and so does its stance if there can be one."""
        return abs(naming.side) > (self.discussion.thread.mentions is not None)

    def _lead(self, thing: Thing) -> Passage | None:
        """The best quotation of the side that most take."""
        namings = [n for n in thing.namings.values() if n.passage.spans and _fits(n.passage)]
        if not any(self.ranking.worth(n.passage) >= _WORTH_A_COUNT for n in namings):
            return None
        majority = 1 if sum(naming.side for naming in namings) >= 0 else -1
        return self._best_naming(self._leaving_alone(namings), majority).passage

    def _best_naming(self, namings: list[Naming], side: int) -> Naming:
        """Telling, marked, clearly on that side, and naming other things that want a quotation."""
        labels_of, homes = self.discussion.labels_of, defaultdict[str, float](float)
        for label in (label for naming in namings for label in labels_of(naming.passage)):
            homes[label] += _HOME_WEIGHTS.get(label.upper(), 1)

        def merit(naming: Naming) -> float:
            passage = naming.passage
            uncounted = len(self.uncounted.intersection(self.things_at[passage.place]))
            value = (
                self.ranking.gain(passage) * (2 + uncounted) * _SIDE_BONUS ** (naming.side * side)
            )
            value *= (_MARKED_BONUS if naming.mention else 1) * (0.3 if says_little(passage) else 1)
            return value * max((homes[label] for label in labels_of(passage)), default=1)

        return max(namings, key=merit)

    def _best_opening(self, openings: list[Passage]) -> Passage | None:
        """A yes or no, with the sentence after it where that gives the reason."""
        seconds = (self.discussion.passage((p.answer, 1)) for p in openings if len(p.sentences) > 1)
        options = [p for p in [*openings, *seconds] if p.positions[0] == 0 and _fits(p)]
        tagged = [passage for passage in options if passage.spans]
        tagged = [passage for passage in tagged if not says_little(passage)] or tagged
        telling = [passage for passage in tagged if self._label(passage).upper() == "INFORMATION"]
        return self._best(telling or tagged or options)

    def _best(self, passages: Iterable[Passage]) -> Passage | None:
        return max(passages, key=self.ranking.gain, default=None)

    def _urgency(self, passage: Passage) -> tuple[bool, bool, float]:
        fullness = self.ranking.gain(passage) * sqrt(passage.length)
        return self.outline.has(passage), is_crisis_line(passage.sentence.words), fullness

    def _label(self, passage: Passage) -> str:
        return self.discussion.labels_of(passage)[0]

    def _is_new(self, passage: Passage, label: str) -> bool:
        """A passage may add to a quotation under its own label, but repeats none."""
        if self.outline.has(passage) or not passage.is_quotable or self._trespasses(passage, label):
            return False
        if passage in self.echoed:
            return False
        if sharing := self.outline.labels_sharing(passage):
            # Once the label has a point, joining another label's quotation beats being left out.
            return sharing == {label} or bool(self.outline.spent[label])
        # A thing that has its point needs no further quotation that says nothing more of it.
        counted = (t.is_point and t not in self.uncounted for t in self.things_at[passage.place])
        is_covered = self.outline.spent[label] and any(counted)
        return not (
            self.ranking.is_repeat(passage) or (is_covered and self.ranking.is_said(passage))
        )

    def _reserve(self, label: str) -> None:
        """A label with few passages keeps one from being quoted as another label's context."""
        pool = self.pools[label] if len(self.pools[label]) <= _FEW_PASSAGES else []
        free = (p for p in pool if _fits(p) and self.reserved.keys().isdisjoint(p.places))
        if best := self._best(free):
            self.reserved |= dict.fromkeys(best.places, label)

    def _trespasses(self, passage: Passage, label: str) -> bool:
        holders = {self.reserved.get(place, label) for place in passage.places} - {label}
        return any(not self.outline.spent[holder] for holder in holders)

    def _leaving_alone(self, namings: list[Naming], label: str | None = None) -> list[Naming]:
        """Those that take nothing that another label has reserved, if there are any."""
        free = [
            n for n in namings if not self._trespasses(n.passage, label or self._label(n.passage))
        ]
        return free or namings


def _echoes(passages: list[Passage]) -> Echoes:
    """The first passage of each wording that is worth quoting, with those of other answers."""
    worthy = (passage for passage in passages if _is_short(passage) and not says_little(passage))
    return {
        first: [passage for passage in rest if passage.answer != first.answer]
        for first, *rest in same_wordings(worthy)
    }
