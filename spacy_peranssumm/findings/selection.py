"""Which threads and answers are counted. What is not goes on the coverage's account."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..formats.records import BadRecord
from ..models.onnx_encoder import OnnxEncoder
from ..text.cues import plain
from ..text.items import item_name
from ..text.language import foreign_posts
from ..text.words import FUNCTION_WORDS, stem
from ..threads import Thread
from .coverage import Coverage
from .fields import Fields
from .votes import Copies

_LIKENESS_ALONE = 0.4
_LIKENESS_WITH_WORDS = 0.25
_OPENING = 600


@dataclass(frozen=True)
class Match:
    """A chosen thread. `likeness` is the cosine between its question and the topic."""

    thread: str | int | None
    question: str
    by_word: bool
    likeness: float

    @property
    def reason(self) -> str:
        return "word" if self.by_word else "meaning"


class Topic:
    """Chooses threads by the words and by the meaning of their opening posts."""

    def __init__(self, text: str) -> None:
        self._text, self._stems = text, _stems(text)
        if not self._stems:
            raise InputError(f"the topic {text!r} has no word to look for; give one, as in sleep.")
        self.encoder = OnnxEncoder()

    def matches(self, threads: Sequence[Thread]) -> list[Match | None]:
        """For each thread, why it is on the topic, or None if it is not."""
        # Some exports have no questions, only what was written under them.
        asked = [f"{t.question} {t.context}".strip() or " ".join(t.answers) for t in threads]
        openings = [text[:_OPENING] for text in asked]
        titles = [t.question[:_OPENING] or text for t, text in zip(threads, openings, strict=True)]
        texts = list(dict.fromkeys([self._text, *titles, *openings]))
        vectors = self.encoder.encode(texts)
        cosines = dict(zip(texts, (vectors @ vectors[0]).tolist(), strict=True))
        found = []
        for thread, text, title, opening in zip(threads, asked, titles, openings, strict=True):
            likeness = round(max(cosines[title], cosines[opening]), 2)
            by_word = self._has_words(thread.question, text, likeness)
            is_chosen = by_word or likeness >= _LIKENESS_ALONE
            found.append(Match(thread.id, title, by_word, likeness) if is_chosen else None)
        return found

    def _has_words(self, title: str, post: str, likeness: float) -> bool:
        """Words that come once, in the body of a post on something else, are said in passing."""
        uses = _stems(post)
        needed = 1 if likeness >= _LIKENESS_WITH_WORDS else 2
        in_title = self._stems.keys() <= _stems(title).keys()
        return in_title or all(uses[word] >= needed for word in self._stems)


def _stems(text: str) -> Counter[str]:
    """A brand finds its drug, and "sleeping" finds "sleep"."""
    names = (item_name(word) for word in plain(text).split() if word not in FUNCTION_WORDS)
    return Counter(stem(word) or word for name in names for word in name.split())


@dataclass(frozen=True)
class Choice:
    """A thread to count, at `place` in its batch, with the group of each answer that counts."""

    place: int
    thread: Thread
    groups: dict[int, str]
    foreign_answers: Collection[int] = ()


class Selection:
    """`matches` gathers the threads that were chosen for the topic."""

    def __init__(self, fields: Fields, topic: Topic | None, coverage: Coverage) -> None:
        self._fields, self._topic, self._coverage = fields, topic, coverage
        self._copies = Copies()
        self.matches: list[Match] = []

    def choose(self, batch: Sequence[Thread | BadRecord], position: int) -> list[Choice]:
        """`position` is that of the batch's first item in the whole input."""
        coverage, filtered = self._coverage, self._filtered(batch)
        threads = [choice.thread for choice in filtered]
        matches = self._topic.matches(threads) if self._topic else [None] * len(threads)
        chosen = []
        for choice, thread, match in zip(filtered, threads, matches, strict=True):
            if self._topic and not match:
                coverage.threads_not_chosen += 1
            elif thread.error is not None:
                coverage.failed_threads += 1
            elif (foreign := _unread_answers(thread)) is None:
                coverage.foreign_threads += 1
            elif self._copies.is_copied_thread(thread):
                coverage.copied_threads += 1
            else:
                self.matches += filter(None, [match])
                english = [answer for answer in choice.groups if answer not in foreign]
                copied = self._copies.copied_answers(thread, position + choice.place, english)
                coverage.foreign_answers += len(choice.groups) - len(english)
                coverage.copied_answers += len(copied)
                groups = {n: choice.groups[n] for n in english if n not in copied}
                chosen.append(Choice(choice.place, thread, groups, foreign))
        return chosen

    def _filtered(self, batch: Sequence[Thread | BadRecord]) -> list[Choice]:
        passed = []
        for place, item in enumerate(batch):
            if isinstance(item, BadRecord):
                self._coverage.unreadable_records += 1
            elif (groups := self._fields.groups(item)) is None:
                self._coverage.threads_not_chosen += 1
            else:
                passed.append(Choice(place, item, groups))
        return passed


def _unread_answers(thread: Thread) -> set[int] | None:
    """The answers that the tagger skips as not English, or None if it must skip the thread."""
    foreign, language = foreign_posts(thread)
    if language:  # One that has mentions was coded by someone who reads the language.
        return None if thread.mentions is None else set()
    return foreign - {mention.answer for mention in thread.mentions or ()}
