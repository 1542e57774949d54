"""Turns a thread into one row of numbers per segment, encoding each piece of text once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..models.onnx_encoder import Encoder, Passage, Tokens, bounded_groups
from ..threads import Thread
from .segments import Segment, is_closed, split_thread

_OPENING_TOKENS = 3
_LONG_ANSWER_WORDS = 100
# These bound the memory that a huge answer, a huge thread and a batch of threads take.
_SEGMENTS_PER_PASSAGE = 64
_STRETCH_CHARACTERS = 8_000
_BATCH_CHARACTERS = 24_000


class Cue(IntEnum):
    """The columns of `Layout.cues`."""

    LOG_WORDS = 0
    LOG_ANSWER_WORDS = 1
    FEW_WORDS = 2
    FIRST = 3
    LAST = 4
    ONLY = 5
    FILLER = 6
    ASKS = 7
    CLOSED = 8
    NEW_LINE = 9
    NEW_PARAGRAPH = 10


@dataclass(frozen=True, eq=False)
class Layout:
    """A thread's segments in reading order, and what can be seen of them without a model."""

    thread: Thread
    segments: list[Segment]
    texts: list[str]
    answers: np.ndarray
    words: np.ndarray
    cues: np.ndarray

    @classmethod
    def of(cls, thread: Thread) -> "Layout":
        segments: list[Segment] = []
        texts: list[str] = []
        rows: list[list[float]] = []
        for index, (answer, found) in enumerate(
            zip(thread.answers, split_thread(thread), strict=True)
        ):
            own = [answer[segment.start : segment.end] for segment in found]
            segments += found
            texts += own
            rows += ([index, *cues] for cues in _cues(answer, found, own))
        table = np.array(rows, np.float32).reshape(-1, 1 + len(Cue))
        answers, cues = table[:, 0].astype(int), table[:, 1:]
        words = cues[:, Cue.LOG_WORDS].copy()
        cues[:, : Cue.FEW_WORDS] = np.log(cues[:, : Cue.FEW_WORDS])
        return cls(thread, segments, texts, answers, words, cues)

    def flag(self, cue: Cue) -> np.ndarray:
        return self.cues[:, cue] > 0

    def sign_offs(self) -> np.ndarray:
        """The unpunctuated last line of a long answer is most often a signature or a source."""
        is_long = self.cues[:, Cue.LOG_ANSWER_WORDS] > np.log(_LONG_ANSWER_WORDS)
        return is_long & self.flag(Cue.LAST) & ~self.flag(Cue.CLOSED)

    def text(self, first: int, last: int) -> str:
        answer = self.thread.answers[self.answers[first]]
        return answer[self.segments[first].start : self.segments[last].end]

    def answer_means(self, values: np.ndarray) -> np.ndarray:
        """For each segment, the mean of its answer's rows, weighted by words."""
        first = self.flag(Cue.FIRST)
        starts, words = np.flatnonzero(first), self.words[:, None]
        means = np.add.reduceat(values * words, starts) / np.add.reduceat(words, starts)
        return means[np.cumsum(first) - 1]

    def passages(self) -> Iterator[range]:
        """Runs of segments that are read beside each other, never across two answers."""
        starts = np.flatnonzero(self.flag(Cue.FIRST)).tolist()
        for start, end in pairwise([*starts, len(self.segments)]):
            for first in range(start, end, _SEGMENTS_PER_PASSAGE):
                yield range(first, min(end, first + _SEGMENTS_PER_PASSAGE))

    def pieces(self, passage: range) -> Passage:
        """The texts to read, which are empty if the passage is all filler."""
        is_filler = all(self.segments[at].is_filler for at in passage)
        return [""] * len(passage) if is_filler else self.texts[passage.start : passage.stop]


class Stretch(NamedTuple):
    """Some of a thread's segments, and most often all, as the encoder has read them.

    The tokens' pieces count from the first of these. `question` is None if it was not read,
    and NaN if it is empty.
    """

    layout: Layout
    segments: slice
    tokens: Tokens
    question: np.ndarray | None

    def features(self) -> np.ndarray:
        """Per segment: its vector, its opening's, any question's, its cues. NaN is unknown."""
        cues, (states, pieces, _) = self.layout.cues[self.segments], self.tokens
        width = states.shape[1]
        vectors = 2 if self.question is None else 3
        rows = np.full((len(cues), vectors * width + len(Cue)), np.nan, np.float32)
        bounds = np.searchsorted(pieces, np.arange(len(cues) + 1)).tolist()
        for row, (start, end) in zip(rows, pairwise(bounds), strict=True):
            if len(own := states[start:end]):
                opening = own[:_OPENING_TOKENS]
                row[:width] = own.sum(0) / len(own)
                row[width : 2 * width] = opening.sum(0) / len(opening)
        if self.question is not None:
            rows[:, 2 * width : 3 * width] = self.question
        rows[:, -len(Cue) :] = cues
        return rows


def read_stretches(
    layouts: Iterable[Layout], encoder: Encoder, *, with_question: bool = False
) -> Iterator[Stretch]:
    """All the segments of the threads, in order.

    Each step is taken for several threads in a row, which halves the time outside the encoder:
    the encoder's weights push all other code out of the processor's caches.
    """
    planned = (plan for layout in layouts for plan in _plan_stretches(layout, with_question))
    question = None
    for batch in bounded_groups(planned, lambda plan: plan.characters, _BATCH_CHARACTERS):
        readings = encoder.read_all([plan.passages for plan in batch])
        for (layout, segments, _), (states, pieces, offsets) in zip(batch, readings, strict=True):
            count = np.searchsorted(pieces, segments.stop - segments.start)
            if with_question and not segments.start:
                asked = states[count:]
                question = asked.mean(0) if len(asked) else np.array(np.nan)
            tokens = Tokens(states[:count], pieces[:count], offsets[:count])
            yield Stretch(layout, segments, tokens, question)


def read_features(layout: Layout, encoder: Encoder) -> np.ndarray:
    """`Stretch.features` of a whole thread."""
    return np.concatenate([stretch.features() for stretch in read_stretches([layout], encoder)])


def feature_importance(columns: int) -> np.ndarray:
    """How freely each column of `read_features` may be used: its spread after standardising."""
    width = (columns - len(Cue)) // 2
    return np.repeat(np.array([1.0, 0.7, 1.0], np.float32), [width, width, len(Cue)])


class _Plan(NamedTuple):
    layout: Layout
    segments: slice
    passages: list[Passage]

    @property
    def characters(self) -> int:
        return sum(map(_characters, self.passages))


def _plan_stretches(layout: Layout, with_question: bool) -> Iterator[_Plan]:
    """The question is read with the first stretch, as one more passage."""
    end, every = 0, map(layout.pieces, layout.passages())
    for passages in bounded_groups(every, _characters, _STRETCH_CHARACTERS):
        start, end = end, end + sum(map(len, passages))
        question: list[Passage] = [[layout.thread.question]] if with_question and not start else []
        yield _Plan(layout, slice(start, end), passages + question)


def _characters(passage: Passage) -> int:
    return sum(map(len, passage)) + len(passage)


def _cues(answer: str, segments: Sequence[Segment], texts: Sequence[str]) -> Iterator[list[float]]:
    # Text without spaces still counts by its length.
    counts = [max(len(text.split()), len(text) // 20) for text in texts]
    total = sum(counts)
    for index, (segment, text, words) in enumerate(zip(segments, texts, counts, strict=True)):
        breaks = answer.count("\n", segments[index - 1].end, segment.start) if index else 0
        yield [
            words,
            total,
            max(0, 8 - words) / 8,
            index == 0,
            index == len(segments) - 1,
            len(segments) == 1,
            segment.is_filler,
            "?" in text[-3:],
            is_closed(text),
            breaks == 1,
            breaks > 1,
        ]
