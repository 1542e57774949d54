"""Which passages are worth their words: those that a reader would miss, and that say more."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import chain
from math import fsum, log2

from ..text import cues
from ..text.items import medicines
from ..text.sentences import Role
from ..text.words import EVERYDAY_STEMS, NEGATIONS, stems
from .passages import Discussion, Passage, Voice, topic_words

_WORTH_POWER = 2.0
_EVERYDAY_WEIGHT = 0.3
_ASKED_BONUS = 0.1
_FITS_BONUS = 1.3
_BY_POSITION = 1.1, 1.0, 0.9, 0.8
_SAID_WEIGHT = 0.4
_TOPIC_POWER = 0.5
_LENGTH_POWER = 0.9
_SLIGHT = 0.02
_OVERHEAD = 8
_LABEL_POWER = 0.6
_LATER_POWER = 0.25
_DANGLING = 0.7
_LONG_THREAD = 12
_NO_SPAN = 0.1
_BY_ASKER = 0.3
_SAME_VOICE = 0.65
_NEW_THING, _OLD_THING = 1.3, 0.5
_WORTH_OF_A_MENTION = 0.4
_FORUM_TALK = 0.3
_WITH_LINK = 0.4
_REPEAT_SHARE = 0.75
_ALIKE_SHARE = 0.5

_HARMLESS = re.compile(
    r"\b(?:(?<!vitamin )a(?! few| little)|an|the|you|u|should|please|just|really|honestly|some"
    r"|definitely|(?:lots?|alot|plenty|loads) of|i think|make sure(?: to)?|try to)\b"
)
_HARMLESS_STEMS = stems(["few", "alot", "plenty", "loads"])
_WEAK_OPENING = re.compile(r"(?:(?:and|but|so|also) )?(?:its?|this|thats?|they|s?he)\b")
_MARKS = re.compile(r"\b(?:\d+|before|after|without|if|unless|only)\b")
_WHETHER = re.compile(
    r"(?:^|[,.?!:;-])\s*(?:is|are|am|was|do|does|did|has|have|can|could|will|would|should)\b"
    r"(?! (?:any|some)(?:one|body))|yes or no|\breally\b|\bor not\b|\btrue\b",
    re.IGNORECASE,
)
# A definition, a reason and an amount, each with the questions that ask for one.
_KINDS_OF_REPLY = {
    re.compile(r"\bwhat ?(?:is|are|s)\b(?! the| some| a good)|\bmean\b"): re.compile(
        r"(?:^its|^(?:\w+ ){1,4}(?:is|are|means)) (?:an?|the|when)\b"
    ),
    re.compile(r"\bwhy\b|\bcaus"): re.compile(r"cause|due to"),
    re.compile(r"\bhow (?:long|much|many|often|soon)\b|\bnormal|\baverage"): re.compile(r"\d"),
}
_STRESS = r"(?:oh|hell|heck|absolutely|def\w+ly|certainly|of course)\W+"
_YES = re.compile(rf"(?:{_STRESS})?(?:yes+|yea+h?|yep|yup)\b(?! and no| or no| no\b| right\b)")
# Talk of the forum and of its people, which says nothing of the question.
_FORUM_WORDS = stems(
    """post repost thread sub subreddit reddit forum comment reply op mod moderator upvote downvote
    vote username video pic website yahoo troll idiot moron fuck fuckin shit lmao wtf""".split()
)
_NO = re.compile(
    rf"(?:(?!oh){_STRESS}not?|no(?:pe|o*))"
    r"(?:\W*$|\s*[,.!;-]| (?:it|its|you|u|they|there|not|i|because)\b)",
    re.IGNORECASE,
)


class Ranking:
    """Words weigh more the more people use them, and less once the summaries have said them."""

    def __init__(self, discussion: Discussion) -> None:
        self._discussion = discussion
        by_voice: dict[Voice, list[str]] = defaultdict(list)
        for (answer, _), sentence in discussion.own_sentences():
            by_voice[discussion.voices[answer]] += topic_words(sentence.words)
        uses = Counter(chain(*by_voice.values()))
        users = Counter(chain(*map(set, by_voice.values())))
        self._weights = defaultdict(float, dict.fromkeys(uses, 1.0))
        self._weights |= {stem: 1 + log2(n * users[stem]) for stem, n in uses.items() if n > 1}
        self._weights |= dict.fromkeys(EVERYDAY_STEMS.intersection(uses), _EVERYDAY_WEIGHT)
        question = cues.plain(discussion.thread.question)
        self._kinds = [reply for asks, reply in _KINDS_OF_REPLY.items() if asks.search(question)]
        self._asks_whether = bool(_WHETHER.search(discussion.thread.question))
        self._said: set[str] = set()
        self._named: set[str] = set()
        self._by_label: Counter[tuple[str, ...]] = Counter()
        self._quoted: dict[Voice, int] = defaultdict(int)
        self._chosen: list[Passage] = []
        self._worths: dict[Passage, float] = {}
        self._qualities: dict[Passage, float] = {}

    def note(self, passage: Passage) -> None:
        """The passage is now in a summary."""
        for stem in passage.stems - self._said:
            self._weights[stem] *= _SAID_WEIGHT
        self._said |= passage.stems
        parts = map(self._discussion.passage, passage.places)
        self._named |= {mention.item for part in parts for mention in part.mentions}
        self._quoted[self._discussion.voices[passage.answer]] += 1
        self._by_label[tuple(self._discussion.labels_of(passage))] += 1
        self._chosen.append(passage)

    def gain(self, passage: Passage) -> float:
        if passage not in self._qualities:
            self._qualities[passage] = self._quality(passage)
        # An exact sum does not depend on the set's order, which changes between runs.
        weight = fsum(map(self._weights.__getitem__, passage.stems))
        topic = ((weight + 1) / (len(passage.stems) + 1)) ** _TOPIC_POWER
        if passage.mentions:
            is_news = any(mention.item not in self._named for mention in passage.mentions)
            topic *= _NEW_THING if is_news else _OLD_THING
        quoted = self._quoted.get(self._discussion.voices[passage.answer], 0)
        # A perspective that has said little goes before one that has said much.
        rivalry = 1 + self._by_label[tuple(self._discussion.labels_of(passage))]
        return self._qualities[passage] * topic * _SAME_VOICE**quoted / rivalry**_LABEL_POWER

    def worth(self, passage: Passage) -> float:
        """How much a reader would miss its sentence. The tagger's view ignores the question."""
        if passage not in self._worths:
            worth = self._discussion.worth.get(passage.place)
            worth = _guessed_worth(passage) if worth is None else worth
            # The tagger underrates a remedy in few words, as in "Watch the salt."
            if any(mention.stances for mention in passage.mentions):
                worth = max(worth, min(3 * worth, _WORTH_OF_A_MENTION))
            words = passage.sentence.words
            worth *= 1 + _ASKED_BONUS * min(len(self._discussion.asked & topic_words(words)), 3)
            worth *= _FITS_BONUS if any(kind.search(words) for kind in self._kinds) else 1
            self._worths[passage] = worth * _BY_POSITION[min(passage.position, 3)]
        return self._worths[passage]

    def best_first(self, echoes: Mapping[Passage, Sized]) -> Iterator[Passage]:
        """The passages by their gain at each moment, times the answers that wrote the same."""
        passages = list(echoes)

        def rank(index: int) -> tuple[float, int]:
            return -self.gain(passages[index]) * (1 + len(echoes[passages[index]])), index

        # Gains only fall, so only the top of the heap needs a fresh one.
        heap = sorted(map(rank, range(len(passages))))
        while heap:
            stale = heapq.heappop(heap)
            if (fresh := rank(stale[1])) == stale:
                yield passages[stale[1]]
            else:
                heapq.heappush(heap, fresh)

    def is_said(self, passage: Passage) -> bool:
        """Whether it would add at most one telling word to the summaries."""
        return len(passage.telling - self._said) < 2

    def is_repeat(self, passage: Passage) -> bool:
        """Whether a quoted passage has nearly all its words, with the same negation and amounts."""
        topic = passage.telling or passage.stems
        return any(
            len(topic & other.stems) >= _REPEAT_SHARE * len(topic)
            and _marks(passage) <= _marks(other)
            and is_negated(passage) == is_negated(other)
            and _asks(passage) == _asks(other)
            and self.verdict(passage) in (0, self.verdict(other))
            for other in self._chosen
        )

    def verdict(self, passage: Passage) -> int:
        """1 if it opens an answer that starts with yes to the question, -1 if with no, else 0."""
        opening = passage.sentences[0]
        if not self._asks_whether or passage.positions[0] or opening.role is not Role.OWN:
            return 0
        return bool(_YES.match(opening.words)) - bool(_NO.match(opening.text))

    def denies(self, passage: Passage) -> bool:
        """Whether it puts a negation to the question's own words."""
        return is_negated(passage) and not self._discussion.asked.isdisjoint(passage.stems)

    def rivals(self, passage: Passage, others: Iterable[Passage]) -> list[Passage]:
        """Those who answer the other way, or say much the same with a negation added or removed."""
        verdict = self.verdict(passage)
        return [
            other
            for other in others
            if (verdict and self.verdict(other) == -verdict)
            or (_is_alike(passage, other, 1) and is_negated(other) != is_negated(passage))
        ]

    def allies(self, passage: Passage, others: Iterable[Passage]) -> list[Passage]:
        """Those who make the same point, with no other negation, amount or medicine."""
        return [
            other
            for other in others
            if _is_alike(passage, other, 3)
            and is_negated(other) == is_negated(passage)
            and _marks(other) <= _marks(passage)
            and medicines(other.words) <= medicines(passage.words)
            and {m.item for m in other.mentions} <= {m.item for m in passage.mentions}
        ]

    def _quality(self, passage: Passage) -> float:
        discussion = self._discussion
        # Context of another perspective is a cost alone. Among slight passages, the shortest wins.
        labels, parts = discussion.labels_of(passage), map(discussion.passage, passage.places)
        own = (part for part in parts if discussion.labels_of(part) == labels)
        quality = sum(self.worth(part) ** _WORTH_POWER for part in own) + _SLIGHT
        quality /= (passage.length + _OVERHEAD) ** _LENGTH_POWER
        # Later answers drift from the question, to each other.
        quality /= (1 + passage.answer / 4) ** _LATER_POWER
        if not _FORUM_WORDS.isdisjoint(passage.stems):
            quality *= _FORUM_TALK
        if passage.has_link or passage.has_phone:
            quality *= _WITH_LINK
        if _dangles(passage):
            # In a long thread it more likely points to another reply than to the question.
            quality *= _DANGLING ** (1 if len(discussion.answers) < _LONG_THREAD else 3)
        elif _WEAK_OPENING.match(passage.sentences[passage.positions[0]].words):
            quality *= _DANGLING
        return quality * (_BY_ASKER if passage.answer in discussion.by_asker else 1)


def _guessed_worth(passage: Passage) -> float:
    """For spans that our tagger did not make: a sentence that names more is missed more."""
    telling = len(topic_words(passage.sentence.words) - EVERYDAY_STEMS)
    guess = 0.25 + 0.03 * min(telling, 7) + 0.2 * bool(passage.mentions)
    return guess if passage.spans else _NO_SPAN


def _is_alike(passage: Passage, other: Passage, least: int) -> bool:
    """Whether another answer's passage shares most of their telling words, and at least `least`."""
    if other.answer == passage.answer or (shared := len(passage.telling & other.telling)) < least:
        return False
    return shared > _ALIKE_SHARE * (len(passage.telling) + len(other.telling) - shared)


def _asks(passage: Passage) -> bool:
    return passage.sentence.text.endswith("?")


def _dangles(passage: Passage) -> bool:
    """Whether it opens with a word that points outside its answer, to the question or a post."""
    opening = passage.sentences[passage.positions[0]]
    return opening.points_back or any(
        cue.match(opening.words) for cue in (cues.CONTINUES, cues.PERSON)
    )


def says_little(passage: Passage) -> bool:
    """Whether it is a fragment, or has no word that says what it is about."""
    is_fragment = passage.length < 3 and passage.words.isascii() and len(passage.sentences) > 1
    return not passage.telling or (is_fragment and not passage.sentence.instructs)


def adds_nothing(passage: Passage, other: Passage) -> bool:
    """Whether `other` has all its telling words, and is no more conditional."""
    return passage.telling <= other.stems and _marks(passage) == _marks(other)


def is_negated(passage: Passage) -> bool:
    return "avoid" in passage.stems or not NEGATIONS.isdisjoint(passage.words.split())


def same_wordings(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    """The passages in groups that say the same, each in the order given."""
    # Few passages share all their telling words, and only those need a closer look.
    alike: dict[frozenset[str], list[Passage]] = defaultdict(list)
    for passage in passages:
        alike[passage.telling - _HARMLESS_STEMS].append(passage)
    for group in alike.values():
        same: dict[str, list[Passage]] = defaultdict(list)
        for passage in group:
            same[_gist(passage) if len(group) > 1 else ""].append(passage)
        yield from same.values()


def _gist(passage: Passage) -> str:
    """Equal for two passages only if they say the same.

    Similarity cannot tell: "take it before meals" and "take it after meals" are as alike as any
    two sentences. So only harmless words are dropped, and the rest must be equal, in order.
    """
    marks = re.findall(r"[?<>]|(?<=\b[Nn]o),|\.(?=\d)", passage.sentence.text)
    return " ".join([*_HARMLESS.sub("", passage.words).split(), *marks])


def _marks(passage: Passage) -> set[str]:
    return set(_MARKS.findall(passage.words))
