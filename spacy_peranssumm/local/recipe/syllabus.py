"""Which lessons and texts the networks learn from, and what is held out from them all."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from ...threads import Thread
from .corpora import (
    ADVICE_FORUMS,
    TRAINING,
    advice_replies,
    other_posts,
    read_corpus,
    review_sentences,
)
from .labelled import (
    Marked,
    checksum,
    invented_caveats,
    invented_threads,
    labelled_threads,
    marked_answers,
    with_answers,
)
from .lessons import (
    Lesson,
    advice_lesson,
    is_swappable,
    review_lesson,
    thread_lessons,
    with_other_name,
    worth_lesson,
)

_ANSWERS_TOGETHER = 5
_HELD_OUT_ONE_IN = 10
_SWAPPED = 0.5
# How often a source's texts are drawn to be varied. Patients' own words are the scarce kind.
_DRAWS = {
    "acne": 5,
    "chronicpain": 5,
    "ozempic": 3,
    "psytar": 2,
    "invented spans": 3,
    "advice by people": 4,
}
_DRAWS |= {"invented mentions": 3, "worth": 0}
_CHARACTERS_A_DRAW = 500


@dataclass(frozen=True)
class Syllabus:
    """`lessons` are by source. No network sees `held_out`.

    `names` are the mentions that can stand for each other, and `things` are all of them. `texts`
    are what the student's reading is made from, with or without labels.
    """

    lessons: dict[str, list[Lesson]]
    held_out: list[Thread]
    names: list[str]
    things: list[str]
    texts: list[str]
    caveats: list[Marked]

    @classmethod
    def read(cls, assets: Path) -> "Syllabus":
        by_source = {name: list(_in_parts(labelled_threads(assets, name))) for name in TRAINING}
        # People labelled these for advice, and their word counts above ours.
        by_source["advice"] = [replace(thread, spans=None) for thread in by_source["advice"]]
        invented = invented_threads()
        by_source["invented spans"] = [t for t in invented if t.spans is not None]
        by_source["invented mentions"] = [t for t in invented if t.mentions is not None]
        every = list(chain.from_iterable(by_source.values()))
        lessons = {
            name: [lesson for t in threads if not _is_held_out(t) for lesson in thread_lessons(t)]
            for name, threads in by_source.items()
        }
        chance = random.Random(0)
        lessons["advice by people"] = [
            advice_lesson(reply, tokenized=chance.random() < 0.3)
            for forum in ADVICE_FORUMS
            for reply in advice_replies(assets, forum, "train")
        ]
        sentences = review_sentences(assets, held_out=False)
        lessons["outcomes by people"] = [review_lesson(one, chance) for one in sentences]
        held_out = list(filter(_is_held_out, every))
        hidden = {answer for thread in held_out for answer in thread.answers}
        graded = marked_answers(assets, "worth")
        lessons["worth"] = [worth_lesson(*pair) for pair in graded if pair[0] not in hidden]
        learnt = [thread for thread in every if not _is_held_out(thread)]
        mentions = [mention for thread in learnt for mention in thread.mentions or ()]
        names = sorted({m.text for m in mentions if is_swappable(m.text, m.stances)})
        things = sorted({m.text for m in mentions if len(m.text.split()) <= 3})
        texts = [text for text in _texts(assets, lessons) if text not in hidden]
        caveats = [*invented_caveats(), *marked_answers(assets, "caveats")]
        return cls(lessons, held_out, names, things, texts, caveats)

    def samples(self) -> list[str]:
        """A few texts of each source."""
        return [lesson.text for source in self.lessons.values() for lesson in source[:20]]

    def epochs(self, count: int, shares: dict[str, float]) -> list[list[Lesson]]:
        """Each epoch takes the next share of each source, all of it by default."""
        chance = random.Random(0)
        epochs: list[list[Lesson]] = [[] for _ in range(count)]
        for source, lessons in self.lessons.items():
            size = int(shares.get(source, 1.0) * len(lessons))
            mixed = chance.sample(lessons, len(lessons))
            for number, epoch in enumerate(epochs):
                for place in range(number * size, (number + 1) * size):
                    lesson = mixed[place % len(mixed)]
                    swap = lesson.names and chance.random() < _SWAPPED
                    epoch.append(with_other_name(lesson, self.names, chance) if swap else lesson)
        return epochs


def _in_parts(threads: Sequence[Thread]) -> Iterator[Thread]:
    """Some corpora are a few very long threads, which could not be held out whole."""
    for thread in threads:
        places = range(len(thread.answers))
        for first in places[::_ANSWERS_TOGETHER]:
            yield with_answers(thread, places[first : first + _ANSWERS_TOGETHER])


def _is_held_out(thread: Thread) -> bool:
    return int(checksum(thread.answers[0]), 16) % _HELD_OUT_ONE_IN == 0


def _texts(assets: Path, lessons: dict[str, list[Lesson]]) -> Iterator[str]:
    answers = (a for name in TRAINING for t in read_corpus(assets, name) for a in t.answers)
    draws = dict.fromkeys(chain(answers, other_posts(assets)), 1)
    for source, own in lessons.items():
        draws |= {lesson.text: count for lesson in own if (count := _DRAWS.get(source, 1))}
    for text, count in draws.items():
        yield from [text] * count * min(1 + len(text) // _CHARACTERS_A_DRAW, 4)
