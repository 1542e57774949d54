"""Fits the light models. Each later one learns from predictions for threads not yet seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from ..threads import Thread
from .linear import Linear, fit_chance, fit_ridge, fit_softmax
from .model import Model, context_rows, join_rows, label_chances, presence_rows, score_rows
from .reading import Cue, Layout, feature_importance
from .segments import without_stop
from .targets import is_right, segment_targets
from .training_set import Example, fold_numbers

_RIDGE_PENALTIES = (0.7, 2.5, 10.0)
_CONTEXT_PENALTY = 100
_CONTEXT_GUESS = 6.0
_PRIOR_CONTEXT_TRUST = 0.7
_HIGHEST_THRESHOLD = 0.5
_COUNT_STEPS = (1.0, 1.0, 0.8, 0.6)
_COUNT_TOLERANCE = 0.1
_MOST_SHIFT = 3.0


def fit_model(examples: Sequence[Example], labels: Sequence[str], prior: Model | None) -> Model:
    """`prior` is a model on the same encoder, whose evidence is the starting point."""
    targets = [segment_targets(example.layout, labels) for example in examples]
    start = _carried_over(prior, labels) if prior else None
    evidence, held_out = _fit_evidence(examples, targets, start)
    unseen = [index for index, example in enumerate(examples) if not example.tuned_on]
    layouts = [examples[index].layout for index in unseen]
    return fit_on_evidence(evidence, layouts, [held_out[index] for index in unseen], labels, prior)


def fit_on_evidence(
    evidence: Linear,
    layouts: Sequence[Layout],
    held_out: Sequence[np.ndarray],
    labels: Sequence[str],
    prior: Model | None = None,
) -> Model:
    """`held_out` is each thread's evidence, by a model that had not learnt from that thread."""
    truth = np.concatenate([segment_targets(layout, labels) for layout in layouts])
    known = prior.context if prior and prior.labels == tuple(labels) else None
    context = _fit_context(layouts, held_out, truth[:, :-2], known)
    chances = [label_chances(context, *pair) for pair in zip(layouts, held_out, strict=True)]

    inner = ~np.concatenate([layout.flag(Cue.FIRST) for layout in layouts])
    rows = np.concatenate(list(map(join_rows, layouts, held_out, chances)))
    join = fit_chance(rows[inner], truth[inner, -2] > 0)

    spotting = known or context
    rows = np.concatenate(list(map(partial(presence_rows, spotting), layouts, held_out)))
    present = np.array([np.isin(labels, layout.thread.labels()) for layout in layouts])
    model = Model(
        labels=tuple(labels),
        evidence=evidence,
        context=context,
        join=join,
        spotting=spotting,
        presence=fit_chance(rows, present.ravel()),
        score=fit_chance(np.zeros((0, 2)), np.zeros(0, bool)),
        thresholds=np.zeros(len(labels), np.float32),
        keeps_stop=_keeps_stop([layout.thread for layout in layouts]),
    )
    model = _with_true_counts(model, layouts, held_out, truth[:, :-3] >= 0.5, present)
    return replace(model, score=_fit_score(model, layouts, held_out))


def _with_true_counts(
    model: Model,
    layouts: Sequence[Layout],
    evidence: Sequence[np.ndarray],
    truth: np.ndarray,
    present: np.ndarray,
) -> Model:
    """Makes each label come out on about as many held-out threads and segments as truly have it.

    Left alone, a rare label is never the likeliest one, and vanishes from every count.
    """
    pairs = list(zip(layouts, evidence, strict=True))
    chances = np.array([model.presence.chance(presence_rows(model.spotting, *p)) for p in pairs])
    shares = 1 - present.mean(0)
    thresholds = [np.quantile(c, share) for c, share in zip(chances.T, shares, strict=True)]
    model = replace(model, thresholds=np.minimum(thresholds, _HIGHEST_THRESHOLD, dtype=np.float32))
    wanted, shifts, fitted = truth.sum(0), np.zeros(len(model.labels)), model.context
    for step in _COUNT_STEPS:
        found = np.zeros(len(model.labels))
        for run in chain.from_iterable(model.decide(*pair)[1] for pair in pairs):
            found[run.label] += run.last - run.first + 1
        gaps = np.log((wanted + 2) / (found + 2))
        gaps = np.sign(gaps) * np.maximum(np.abs(gaps) - _COUNT_TOLERANCE, 0)
        if not gaps.any():
            break
        shifts = np.clip(shifts + step * gaps, -_MOST_SHIFT, _MOST_SHIFT)
        model = replace(model, context=fitted.adjusted(1.0, [*shifts, 0.0]))
    return model


def _fit_evidence(
    examples: Sequence[Example], targets: Sequence[np.ndarray], prior: Linear | None
) -> tuple[Linear, list[np.ndarray]]:
    layouts = [example.layout for example in examples]
    sizes = [len(layout.segments) for layout in layouts]
    rows = np.concatenate([example.features for example in examples])
    expected = prior(rows) if prior else 0
    fitted, held_out = fit_ridge(
        rows,
        np.concatenate(targets) - expected,
        weights=_segment_weights(layouts),
        folds=np.repeat(fold_numbers([layout.thread for layout in layouts]), sizes),
        importance=feature_importance(rows.shape[1]),
        penalties=[share * min(100 + len(rows), 4000) for share in _RIDGE_PENALTIES],
    )
    if prior:
        fitted = Linear(
            prior.center, fitted.weights + prior.weights, prior.bias + fitted(prior.center)
        )
    return fitted, np.split(held_out + expected, np.cumsum(sizes)[:-1])


def _carried_over(prior: Model, labels: Sequence[str]) -> Linear:
    """The prior's evidence for the labels that it knows; its other labels count as no label."""
    mapping = np.zeros((len(labels) + 3, len(prior.labels) + 3), np.float32)
    mapping[-3:, -3:] = np.eye(3)
    for column, label in enumerate(prior.labels):
        mapping[labels.index(label) if label in labels else -3, column] = 1
    known = prior.evidence
    return Linear(known.center, mapping @ known.weights, mapping @ known.bias)


def _fit_context(
    layouts: Sequence[Layout],
    evidence: Sequence[np.ndarray],
    truth: np.ndarray,
    known: Linear | None,
) -> Linear:
    rows = np.concatenate(list(map(context_rows, layouts, evidence)))
    own_evidence = _CONTEXT_GUESS * np.eye(truth.shape[1], rows.shape[1])
    guess = _PRIOR_CONTEXT_TRUST * known.weights if known else own_evidence
    weights = _segment_weights(layouts)
    return fit_softmax(rows, truth, guess=guess, penalty=_CONTEXT_PENALTY, weights=weights)


def _segment_weights(layouts: Sequence[Layout]) -> np.ndarray:
    """Long segments count for more, but one long answer must not outvote many short ones."""
    shares = [layout.words / np.bincount(layout.answers)[layout.answers] for layout in layouts]
    return np.sqrt(np.concatenate(shares), dtype=np.float32)


def _keeps_stop(threads: Sequence[Thread]) -> bool:
    """Whether the labelled spans mostly include the full stop that ends them."""
    pairs = [(thread.answers[s.answer], s) for thread in threads for s in thread.spans or ()]
    kept = sum(span.text != without_stop(span.text) for _, span in pairs)
    return kept > sum(answer.startswith((".", "!"), span.end) for answer, span in pairs)


def _fit_score(model: Model, layouts: Sequence[Layout], held_out: Sequence[np.ndarray]) -> Linear:
    rows, right = [], []
    for layout, evidence in zip(layouts, held_out, strict=True):
        chances, runs = model.decide(layout, evidence)
        rows.append(score_rows(layout, chances, runs))
        right += [is_right(model.span(layout, run), layout.thread) for run in runs]
    return fit_chance(np.concatenate(rows), np.array(right, bool))
