"""What a network should say of each character of an answer.

Targets are by character, so that a teacher and a student with different tokenizers can share them.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...labels import PERSPECTIVES, STANCES
from ...text.sentences import split_sentences
from ...threads import Thread
from ..mentions import COLUMNS, FIRST_STANCE, mention_targets
from .corpora import AdviceReply, ReviewSentence, as_typed

# The columns: a sentence's label (the last is none), whether it goes on from the sentence before,
# the columns of the mention head, and the sentence's worth to a summary's reader.
LABELS = slice(0, len(PERSPECTIVES) + 1)
NO_LABEL, GOES_ON = LABELS.stop - 1, LABELS.stop
MENTION = slice(GOES_ON + 1, GOES_ON + 1 + COLUMNS)
STANCE = slice(MENTION.start + FIRST_STANCE, MENTION.stop)
WORTH = MENTION.stop
SUGGESTION = list(PERSPECTIVES).index("SUGGESTION")

_OUTCOMES = ("helped", "failed", "harmed")
_REVIEW_OPENINGS = ("{}: ", "{}: ", "{} - ", "I took {}. ", "I tried {}. ", "I've been on {}. ")


@dataclass(frozen=True)
class Lesson:
    """`targets` has a row for each character; NaN is unknown. `names` may be swapped for others."""

    text: str
    targets: np.ndarray
    names: tuple[str, ...] = ()

    @classmethod
    def blank(cls, text: str, names: Sequence[str] = ()) -> "Lesson":
        return cls(text, np.full((len(text), WORTH + 1), np.nan, np.float16), tuple(names))


def thread_lessons(thread: Thread) -> Iterator[Lesson]:
    for index, text in enumerate(thread.answers):
        mentions = [mention for mention in thread.mentions or () if mention.answer == index]
        lesson = Lesson.blank(text, [m.text for m in mentions if is_swappable(m.text, m.stances)])
        if thread.mentions is not None:
            lesson.targets[:, MENTION] = mention_targets(text, mentions)
        if thread.spans is not None:
            _mark_spans(lesson, thread, index)
        yield lesson


def advice_lesson(reply: AdviceReply, *, tokenized: bool) -> Lesson:
    sentences = reply.sentences if tokenized else list(map(as_typed, reply.sentences))
    lesson = Lesson.blank(" ".join(sentences))
    labels = np.repeat(reply.is_advice, [len(sentence) + 1 for sentence in sentences])
    lesson.targets[:, SUGGESTION] = labels[:-1]
    return lesson


def review_lesson(sentence: ReviewSentence, chance: random.Random) -> Lesson:
    """A review seldom names its drug, so an opening does, and takes the sentence's verdict."""
    opening = chance.choice(_REVIEW_OPENINGS)
    lesson = Lesson.blank(opening.format(sentence.drug) + sentence.text, [sentence.drug])
    name = slice(opening.index("{"), opening.index("{") + len(sentence.drug))
    for stance in _OUTCOMES:
        lesson.targets[name, STANCE.start + list(STANCES).index(stance)] = (
            stance in sentence.stances
        )
    return lesson


def worth_lesson(text: str, grades: Sequence[Sequence[int]]) -> Lesson:
    """`grades` are a sentence's start and end, and 0, 1 or 2."""
    lesson = Lesson.blank(text)
    for start, end, grade in grades:
        lesson.targets[start:end, WORTH] = grade / 2
    return lesson


def is_swappable(phrase: str, stances: Sequence[str]) -> bool:
    return len(phrase.split()) <= 2 and not set(_OUTCOMES).isdisjoint(stances)


def with_other_name(lesson: Lesson, names: Sequence[str], chance: random.Random) -> Lesson:
    """The same words about another remedy, so that a stance is not learnt from the name."""
    old, new = chance.choice(lesson.names), chance.choice(names)
    pattern = re.compile(rf"\b{re.escape(old)}\b", re.IGNORECASE)
    rows, position = [], 0
    for match in pattern.finditer(lesson.text):
        first_word = len(new.split()[0])
        rows += [*range(position, match.start()), *[match.start()] * first_word]
        rows += [match.end() - 1] * (len(new) - first_word)
        position = match.end()
    targets = lesson.targets[[*rows, *range(position, len(lesson.text))]]
    text = pattern.sub(lambda _: new, lesson.text)
    for match in re.finditer(re.escape(new), text):
        # Only a mention's first word begins it.
        targets[match.start() + len(new.split()[0]) : match.end(), MENTION.start + 1] *= 0
    return Lesson(text, targets, lesson.names)


def _mark_spans(lesson: Lesson, thread: Thread, answer: int) -> None:
    targets = lesson.targets
    targets[:, : GOES_ON + 1] = 0
    for span in thread.spans or ():
        if span.answer == answer:
            targets[span.start : span.end, list(PERSPECTIVES).index(span.label)] = 1
            first_sentence = split_sentences(span.text)[0][1]
            targets[span.start + first_sentence : span.end, GOES_ON] = 1
    targets[:, NO_LABEL] = ~targets[:, :NO_LABEL].any(1)
