"""The light models on top of the encoder, and what each of them looks at."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

import numpy as np

from ..labels import PERSPECTIVES
from ..text.cues import plain
from ..text.urgency import is_urgent
from ..threads import Mention, Span
from .decoding import Run, choose_runs
from .linear import Linear, logit
from .reading import Cue, Layout
from .segments import without_stop

_SURELY_NOTHING = 0.8
_LEAST_SHARE, _SURE_SHARE = 0.1, 0.6


@dataclass(frozen=True)
class Tagged:
    """`confidence` is the mean chance, over the thread's words, of the label given to each.

    `mentions` is None if the tagger has not learnt them.
    """

    spans: list[Span]
    confidence: float
    mentions: list[Mention] | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """`evidence` gives each segment a column per label, one for no label, and two for whether it
    goes on from the segment before and into the one after. `context` turns that into chances.
    `spotting` does the same for `presence`, which needs a lone sentence of a label to stand out.
    Only the taggers of release 0.1.0 read the question, which proved to add nothing.
    """

    labels: tuple[str, ...]
    evidence: Linear
    context: Linear
    join: Linear
    spotting: Linear
    presence: Linear
    score: Linear
    thresholds: np.ndarray
    keeps_stop: bool
    reads_question: bool = False

    def tag(
        self,
        layout: Layout,
        evidence: np.ndarray,
        mentions: list[Mention] | None = None,
        telling: Container[int] = (),
    ) -> Tagged:
        """`telling` are the segments that a summary may want to quote."""
        chances, runs = self.decide(layout, evidence)
        if mentions is not None and set(self.labels) == set(PERSPECTIVES):
            signs_off = layout.sign_offs()
            runs = [run for run in runs if not signs_off[run.first]]
            runs = sorted([*runs, *self._rescued(layout, chances, runs, telling)])
        scores = self.score.chance(score_rows(layout, chances, runs)).tolist()
        given = np.full(len(chances), len(self.labels))
        for run in runs:
            given[run.first : run.last + 1] = run.label
        confidence = np.average(chances[np.arange(len(given)), given], weights=layout.words)
        spans = [self.span(layout, run, score) for run, score in zip(runs, scores, strict=True)]
        return Tagged(spans, round(float(confidence), 3), mentions)

    def decide(self, layout: Layout, evidence: np.ndarray) -> tuple[np.ndarray, list[Run]]:
        chances = label_chances(self.context, layout, evidence)
        joins = self.join.chance(join_rows(layout, evidence, chances))
        margins = (
            self.presence.chance(presence_rows(self.spotting, layout, evidence)) - self.thresholds
        )
        return chances, choose_runs(layout, chances[:, :-1], joins, margins)

    def _rescued(
        self, layout: Layout, chances: np.ndarray, runs: list[Run], telling: Container[int]
    ) -> Iterator[Run]:
        """A summary cites only spans, so urgent advice, telling words and one-liners get theirs."""
        free, found = ~layout.flag(Cue.FILLER), np.zeros(len(self.labels), bool)
        for run in runs:
            free[run.first : run.last + 1], found[run.label] = False, True
        is_answer = layout.flag(Cue.ONLY) & (chances[:, -1] < _SURELY_NOTHING)
        for segment in np.flatnonzero(free).tolist():
            if is_urgent(plain(layout.text(segment, segment))):
                yield Run(segment, segment, self.labels.index("SUGGESTION"))
            elif is_answer[segment] or segment in telling:
                # It takes a sure sign to bring a further label into the thread.
                shares = chances[segment, :-1] / chances[segment, :-1].sum()
                shares *= found | (shares > _SURE_SHARE) | (not runs)
                if shares.max() > _LEAST_SHARE:
                    yield Run(segment, segment, int(shares.argmax()))

    def span(self, layout: Layout, run: Run, score: float = 0.0) -> Span:
        text = layout.text(run.first, run.last)
        text = text if self.keeps_stop else without_stop(text)
        answer, start = int(layout.answers[run.first]), layout.segments[run.first].start
        extra = {"score": round(score, 3)}
        return Span(answer, start, start + len(text), self.labels[run.label], text, extra)


def label_chances(context: Linear, layout: Layout, evidence: np.ndarray) -> np.ndarray:
    chances = context.probabilities(context_rows(layout, evidence))
    chances[layout.flag(Cue.FILLER)] = np.eye(chances.shape[1])[-1]
    return chances


def context_rows(layout: Layout, evidence: np.ndarray) -> np.ndarray:
    """Per segment: its own evidence, its neighbours', its answer's and its thread's."""
    own = evidence[:, :-2]
    neighbours = _before(own) * ~layout.flag(Cue.FIRST)[:, None]
    neighbours[:-1] += own[1:] * ~layout.flag(Cue.LAST)[:-1, None]
    thread = np.broadcast_to(np.average(own, 0, layout.words), own.shape)
    return np.hstack([own, neighbours, layout.answer_means(own), thread, layout.cues])


def join_rows(layout: Layout, evidence: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Per segment: how it compares with the one before."""
    both, cues = (chances * _before(chances))[:, :-1], layout.cues
    return np.column_stack(
        [
            logit(both.sum(1)),
            np.sqrt(both).sum(1),
            np.abs(evidence - _before(evidence))[:, :-3].sum(1),
            chances[:, -1],
            _before(chances)[:, -1],
            evidence[:, -2],
            _before(evidence)[:, -1],
            cues[
                :, [Cue.LOG_WORDS, Cue.LOG_ANSWER_WORDS, Cue.LAST, Cue.NEW_LINE, Cue.NEW_PARAGRAPH]
            ],
            _before(cues)[:, [Cue.LOG_WORDS, Cue.FIRST, Cue.CLOSED]],
        ]
    )


def presence_rows(spotting: Linear, layout: Layout, evidence: np.ndarray) -> np.ndarray:
    """Per label: its best segment, and how many answers and words seem to have it."""
    chances = label_chances(spotting, layout, evidence)[:, :-1]
    return np.column_stack(
        [
            logit(chances.max(0)),
            evidence[:, :-3].max(0),
            np.log(0.02 + layout.answer_means(chances)[layout.flag(Cue.FIRST)].sum(0)),
            np.log(0.1 + (chances * layout.words[:, None]).sum(0)),
            np.eye(chances.shape[1]),
        ]
    )


def score_rows(layout: Layout, chances: np.ndarray, runs: list[Run]) -> np.ndarray:
    """Per run: the mean chance of its label, and its length."""
    rows = np.empty((len(runs), 2))
    for row, (first, last, label) in zip(rows, runs, strict=True):
        words = layout.words[first : last + 1]
        row[:] = (chances[first : last + 1, label] * words).sum(), words.sum()
    return np.column_stack([logit(rows[:, 0] / rows[:, 1]), np.log(rows[:, 1])])


def _before(rows: np.ndarray) -> np.ndarray:
    return np.concatenate([rows[:1], rows[:-1]])
