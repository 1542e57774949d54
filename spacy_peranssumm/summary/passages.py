"""Spans widened to passages that stand alone: a sentence, with all that governs it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeGuard

from ..text import cues
from ..text.context import STRUCK, remarks_on, with_context
from ..text.filler import LINK, is_advert, is_aside, is_small_talk, may_link
from ..text.posts import read_answers, repeated_posts
from ..text.sentences import Role, Sentence, is_closed
from ..text.words import EVERYDAY_STEMS, stems
from ..threads import Mention, Span, Thread

Place = tuple[int, int]
"""An answer's index and a sentence's position in it."""
Voice = str | int
"""An author, or the index of an answer whose author is not known."""

OMISSION = "[…]"

_MOST_SENTENCES = 14
_LIST_WORDS = 35
_SHORT_ITEM = 6
_MARKDOWN_LINK = re.compile(r"\[([^\]\n]{0,300})\]\((?:https?:|www\.|/)[^)]{0,500}\)")
_PHONE = re.compile(r"\d{3}[-. )]*\d{3}|\b(?:988|911|999|112|111)\b")
_MARKUP = re.compile(r"\*\*+|__+|^#+\s*|~~")
_LINK_WORD = re.compile(rf"[(<\[]?(?:{LINK.pattern})", re.IGNORECASE)
# In "WebMD.com says", the name is the sentence's subject.
_NAMED_SOURCE = re.compile(r"(?<=\w)\.(?:com|org|gov)(?= (?:says|said|states|recommends|lists)\b)")
_GUESS = re.compile(
    r"it (?:could|might|may) (?:also |just )?be (?!the (?:cause|reason|problem)|wh|\w+ing\b)"
)
_CONNECTIVE = re.compile(
    r"(?:(?:and|but|also|plus|so(?! (?:much|many|far|long|that)\b)|however(?=,)|additionally"
    r"|in addition(?=,)|furthermore|moreover|finally|lastly|first(?:ly| of all| off)?(?=,)"
    r"|again(?=,)|besides(?=,)|that said|anyway)\b[\s,:]+)+(?=\w)",
    re.IGNORECASE,
)
_INNER_QUOTES = str.maketrans("“”", '""')


@dataclass(eq=False)
class Passage:
    """The sentence at `position` of an answer, and in `positions` all that is quoted with it.

    `spans` are the indices of the spans that hold the sentence. `labels` and `caveats` are as in
    `Discussion`. A passage that is not `is_whole` depends on more than can be quoted, or on
    another post's words.
    """

    answer: int
    position: int
    sentences: Sequence[Sentence] = field(repr=False)
    spans: list[int] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    labels: Mapping[Place, list[str]] = field(default_factory=dict, repr=False)
    caveats: Mapping[Place, set[int]] = field(default_factory=dict, repr=False)

    @property
    def sentence(self) -> Sentence:
        return self.sentences[self.position]

    @cached_property
    def _context(self) -> list[int] | None:
        sentences, position = self.sentences, self.position
        if not (found := with_context(sentences, position, _MOST_SENTENCES)):
            return None
        found = _with_list(sentences, found)
        advice = [at for at in found if sentences[at].instructs]
        advice += [position] * ("SUGGESTION" in self._labels(position))
        near = (other for at in advice for other in remarks_on(sentences, at))
        if remarks := [at for at in near if not self._stands_apart(at)]:
            found = with_context(sentences, position, _MOST_SENTENCES, found + remarks)
        if found and (caveats := self._caveats(found)):
            found = with_context(sentences, position, _MOST_SENTENCES, [*found, *caveats])
        if found and self._guesses_cause():
            found = [at for at in found if at >= position]
        if found and found[0] != position and _is_preamble(sentences, found):
            del found[0]
        return found and _with_next_step(sentences, found)

    def _guesses_cause(self) -> bool:
        """In "It could be anxiety", "it" is the asker's trouble and not the sentence before."""
        sentence, at = self.sentence, self.position
        if self._labels(at) != {"CAUSE"} or not _GUESS.match(sentence.words):
            return False
        governing = sentence.needs | self._caveats([at])
        return sentence.heading is None and all(other > at for other in governing)

    def _caveats(self, positions: list[int]) -> set[int]:
        found = (other for at in positions for other in self.caveats.get((self.answer, at), ()))
        return {other for other in found if self.sentences[other].role is Role.OWN}

    def _labels(self, position: int) -> set[str]:
        return {label.upper() for label in self.labels.get((self.answer, position), ())}

    def _stands_apart(self, position: int) -> bool:
        """A cause or a question beside advice is a point of its own, unless it warns or limits."""
        words = self.sentences[position].words
        return not self._labels(position).isdisjoint(("CAUSE", "QUESTION")) and not (
            cues.WARNS.search(words) or cues.LIMITS.search(words)
        )

    @property
    def positions(self) -> list[int]:
        return self._context or [self.position]

    @property
    def place(self) -> Place:
        return self.answer, self.position

    @property
    def places(self) -> list[Place]:
        return [(self.answer, at) for at in self.positions]

    def as_urgent(self, most_words: int) -> "Passage":
        """With the signs that it lists and the number that follows it. If it is too long or not
        whole, it keeps only what it needs, since it may not be left out.
        """
        sentences, at = self.sentences, self.position
        fits = self.is_whole and self.length <= most_words
        positions = {*self.positions} if fits else {at, *self.sentence.needs}
        for other in range(at + 1, min(at + _MOST_SENTENCES, len(sentences))):
            is_number = other == at + 1 and _PHONE.search(sentences[other].text)
            if is_number or sentences[other].heading == at:
                positions.add(other)
        return self._with(positions)

    def as_reply(self) -> "Passage":
        """Without the quoted words that it answers. A bare "No." keeps the sentence after it."""
        after = range(self.position + 1, len(self.sentences))[: self.sentence.length < _SHORT_ITEM]
        return self._with({self.position, *self.positions, *after})

    def _with(self, positions: set[int]) -> "Passage":
        passage = Passage(self.answer, self.position, self.sentences, self.spans)
        passage._context = sorted(at for at in positions if self.sentences[at].role is Role.OWN)
        return passage

    @cached_property
    def is_whole(self) -> bool:
        return bool(self._context) and all(
            self.sentences[at].role is Role.OWN for at in self.positions
        )

    @cached_property
    def text(self) -> str:
        """The whole passage as it is quoted, without quotation marks."""
        return quoted_text(self.sentences, self.positions)

    @cached_property
    def words(self) -> str:
        return " ".join(self.sentences[at].words for at in self.positions)

    @cached_property
    def stems(self) -> frozenset[str]:
        first, *rest = (topic_words(self.sentences[at].words) for at in self.positions)
        return first.union(*rest) if rest else first

    @cached_property
    def telling(self) -> frozenset[str]:
        """The stems that say what it is about."""
        return self.stems - EVERYDAY_STEMS

    @cached_property
    def length(self) -> int:
        return sum(self.sentences[at].length for at in self.positions)

    @cached_property
    def has_link(self) -> bool:
        text = self.sentence.text
        return may_link(text) and bool(_LINK_WORD.search(_with_named_links(text)))

    @property
    def has_phone(self) -> bool:
        return bool(_PHONE.search(self.sentence.text))

    @cached_property
    def is_quotable(self) -> bool:
        """Whether it stands alone and says something: no heading, pointer or small talk."""
        return (
            self.is_whole
            and not self.sentences[self.positions[-1]].is_heading
            and not self.sentences[self.positions[-1]].text.endswith(":")
            and not any(
                is_aside(self.sentences[at].words) for at in {self.positions[0], self.position}
            )
            and (bool(self.mentions) or not self.has_link)
        )


class Discussion:
    """A thread's answers as sentences, with who wrote each and which spans hold it.

    `asked` holds the question's telling stems.
    `ignored` holds the answers that are neither counted nor quoted: copies of a post, and adverts.
    Where our tagger made the spans, `worth` holds how much a reader would miss each sentence, from
    0 to 1, and `caveats` the positions of the sentences that overturn or limit it.
    """

    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self.answers = read_answers(thread)
        self.asked = topic_words(cues.plain(thread.question)) - EVERYDAY_STEMS
        authors = thread.authors or [None] * len(thread.answers)
        self.voices: list[Voice] = [name or index for index, name in enumerate(authors)]
        self.by_asker = {
            index for index, name in enumerate(authors) if name and name == thread.asker
        }
        adverts = (
            place[0] for place, sentence in self.own_sentences() if is_advert(sentence.words)
        )
        self.ignored = repeated_posts(thread).union(adverts)
        self._passages: dict[Place, Passage] = {}
        self.by_label: dict[str, list[Passage]] = {label: [] for label in thread.labels()}
        self.labels_at: dict[Place, list[str]] = defaultdict(list)
        self.worth: dict[Place, float] = {}
        self.caveats: dict[Place, set[int]] = defaultdict(set)
        found = [item for pair in enumerate(thread.spans or ()) for item in self._read_span(*pair)]
        for index, label, place in sorted(found, key=lambda item: item[2]):
            passage = self.passage(place)
            passage.spans.append(index)
            if label not in self.labels_at[place]:
                self.labels_at[place].append(label)
                self.by_label[label].append(passage)
        for mention in thread.mentions or ():
            for position in self.positions(mention.answer, mention.start, mention.end):
                self.passage((mention.answer, position)).mentions.append(mention)

    def passage(self, place: Place) -> Passage:
        if place not in self._passages:
            self._passages[place] = Passage(
                *place, self.answers[place[0]], labels=self.labels_at, caveats=self.caveats
            )
        return self._passages[place]

    def labels_of(self, passage: Passage) -> list[str]:
        return self.labels_at.get(passage.place, [])

    def counts(self, answer: int) -> bool:
        """Whether an answer adds to a count. The asker's replies, copies and adverts do not."""
        return answer not in self.by_asker and answer not in self.ignored

    def own_sentences(self) -> Iterator[tuple[Place, Sentence]]:
        """Every sentence in its writer's own words, in a span or not."""
        for answer, sentences in enumerate(self.answers):
            for position, sentence in enumerate(sentences):
                if sentence.role is Role.OWN:
                    yield (answer, position), sentence

    def positions(self, answer: int, start: int, end: int) -> Iterator[int]:
        """The sentences that have a word between two offsets of an answer."""
        sentences, text = self.answers[answer], self.thread.answers[answer]
        first = bisect_right(sentences, start, key=lambda sentence: sentence.end)
        for position in range(first, len(sentences)):
            sentence = sentences[position]
            if sentence.start >= end:
                return
            if any(map(str.isalnum, text[max(start, sentence.start) : min(end, sentence.end)])):
                yield position

    def _read_span(self, index: int, span: Span) -> list[tuple[int, str, Place]]:
        """Notes what the tagger said of the span's sentences, and gives the writer's own ones."""
        sentences = self.answers[span.answer]
        places = [(span.answer, at) for at in self.positions(span.answer, span.start, span.end)]
        worth, caveats = span.extra.get("worth"), span.extra.get("caveats")
        # A span that was edited, or is someone else's, may hold anything under these names.
        if _is_list_of(worth, (int, float), len(places)) and all(0 <= one <= 1 for one in worth):
            self.worth |= zip(places, worth, strict=True)
        for pair in caveats if isinstance(caveats, list) else ():
            if _is_list_of(pair, (int,), 2) and pair[0] in range(len(places)):
                place = places[pair[0]]
                if place[1] + pair[1] in range(len(sentences)):
                    self.caveats[place].add(place[1] + pair[1])
        return [(index, span.label, at) for at in places if sentences[at[1]].role is Role.OWN]


def _is_list_of(value: object, kinds: tuple[type, ...], length: int) -> TypeGuard[list[Any]]:
    return isinstance(value, list) and len(value) == length and all(type(v) in kinds for v in value)


def find_passages(thread: Thread, label: str) -> list[Passage]:
    """One passage for each sentence in a span of `label`, in the thread's order.

    Greetings, struck-out words and words quoted from another post have none.
    """
    return Discussion(thread).by_label.get(label, [])


@lru_cache(maxsize=2048)
def topic_words(words: str) -> frozenset[str]:
    """The stems and numbers of a text, as `cues.plain` gives it."""
    tokens = words.split()
    return stems(tokens).union(filter(str.isdigit, tokens))


def quoted_text(sentences: Sequence[Sentence], positions: Iterable[int]) -> str:
    """Sentences of one answer on one line. What is left out between or in them is marked."""
    ordered = sorted(positions)
    text = ""
    for previous, at in zip([None, *ordered], ordered, strict=False):
        sentence, own = sentences[at], readable(sentences[at].text)
        if previous is None:
            connective = _CONNECTIVE.match(own)
            text = own[connective.end() :] if connective else own
        elif at > previous + 1:
            text += f"{_line_end(text, sentences[previous], sentence)} {OMISSION} {own}"
        else:
            text += _between(text, sentences[previous], sentence) + own
    return text.replace(f"{OMISSION} {OMISSION}", OMISSION)


def _between(text: str, sentence: Sentence, following: Sentence) -> str:
    """What stands between two neighbours: their sign-off and lead-in, but no bullet."""
    after, before = (
        part if any(map(str.isalnum, part)) else ""
        for part in (sentence.trimmed[1], following.trimmed[0])
    )
    if sentence.end == following.start and text.endswith(("..", "…")):
        return ""
    return re.sub(r"\s+", " ", f"{after}{_line_end(text + after, sentence, following)} {before}")


def readable(text: str) -> str:
    """The text without markup, with links and struck-out words marked as omissions."""
    text = STRUCK.sub(OMISSION, text)
    text = _LINK_WORD.sub(OMISSION, _with_named_links(text)) if may_link(text) else text
    return " ".join(_MARKUP.sub("", text).translate(_INNER_QUOTES).split())


def _with_named_links(text: str) -> str:
    """A link that is a part of its sentence keeps its name and loses its address."""
    return _NAMED_SOURCE.sub(OMISSION, _MARKDOWN_LINK.sub(r"\1", text))


def _line_end(text: str, sentence: Sentence, following: Sentence) -> str:
    """The mark that stands for a line break after a heading or an item."""
    if not (following.gap or sentence.is_heading):
        return ""
    if is_closed(text) or not (text[-1:].isalnum() or text.endswith(")")):
        return ""
    if sentence.is_heading:
        return ":"
    if sentence.heading not in (None, following.heading):
        return "."
    is_wrapped = following.text[0].islower() and following.heading is None and not following.is_item
    return "" if is_wrapped or cues.UNFINISHED.search(sentence.words[-12:]) else ";"


def _is_preamble(sentences: Sequence[Sentence], positions: list[int]) -> bool:
    """Whether the first is small talk that the second does not point back to."""
    first, second = (sentences[at] for at in positions[:2])
    is_needed = any(positions[0] in sentences[at].needs for at in positions)
    return not is_needed and not second.points_back and is_small_talk(first.words)


def _with_next_step(sentences: Sequence[Sentence], positions: list[int]) -> list[int]:
    """A brief "Then stop." is never chosen alone, yet the step before is wrong without it."""
    after = positions[-1] + 1
    is_step = any(
        step.role is Role.OWN and step.length <= _SHORT_ITEM and step.words.startswith("then ")
        for step in sentences[after : after + 1]
    )
    return positions + [after] * is_step


def _with_list(sentences: Sequence[Sentence], positions: list[int]) -> list[int]:
    """A short item is a fragment, so the items that follow it come along while they are short."""
    last = sentences[positions[-1]]
    heading = positions[-1] if last.is_heading else last.heading
    if heading is None or not (last.is_heading or last.length <= _SHORT_ITEM):
        return positions
    found, words = set(positions), 0
    for at in range(heading + 1, min(heading + _MOST_SENTENCES, len(sentences))):
        item = sentences[at]
        words += item.length
        if item.heading != heading or item.length > _SHORT_ITEM or words > _LIST_WORDS:
            break
        if item.needs | item.leans_on <= found and item.role is Role.OWN:
            found.add(at)
    return sorted(found)
