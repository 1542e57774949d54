"""Trains a tagger, and predicts threads that were held out so that it can be scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ..threads import Thread
from .fine_tuning import FineTuning, fine_tune
from .fitting import fit_model
from .model import Model
from .tagger import ENCODER, Tagger
from .training_set import FOLDS, Example, TrainingSet, fold_numbers

LEAST_TO_SCORE = 5
LEAST_TO_FINE_TUNE = 20


@dataclass(frozen=True)
class Trained:
    """`predicted[i]` is `gold[i]` as tagged by a model that had not seen it."""

    tagger: Tagger
    gold: list[Thread]
    predicted: list[Thread]


def train_quickly(data: TrainingSet, say: Callable[[str], None]) -> Trained:
    """Every thread is held out once; the tagger is then fitted on all of them."""
    say("Encoding the threads.")
    examples, prior = data.encoded(ENCODER), Tagger.prior_for(data)
    say(f"Fitting, with {FOLDS}-fold cross-validation.")
    folds = fold_numbers(data.threads)
    predicted: dict[int, Thread] = {}
    for fold in range(FOLDS):
        predicted |= _predict(examples, folds == fold, data.labels, prior.model if prior else None)
    return _result(Tagger.from_examples(examples, data.labels, ENCODER, prior), data, predicted)


def train_with_tuning(data: TrainingSet, tuning: FineTuning, say: Callable[[str], None]) -> Trained:
    """A fifth of the threads is held out for scoring. A fifth of the rest is kept from the encoder,
    which is too sure of its own training threads to be calibrated on them.
    """
    held_out = fold_numbers(data.threads) == 0
    tuned_on = ~held_out
    tuned_on[~held_out] = fold_numbers(list(compress(data.threads, ~held_out))) > 0
    layouts = list(compress(data.layouts, tuned_on))
    encoder = fine_tune(replace(data, layouts=layouts), tuning, say)
    say("Encoding the threads and fitting.")
    pairs = zip(data.encoded(encoder), tuned_on.tolist(), strict=True)
    examples = [replace(example, tuned_on=flag) for example, flag in pairs]
    predicted = _predict(examples, held_out, data.labels, None)
    return _result(Tagger.from_examples(examples, data.labels, encoder), data, predicted)


def _predict(
    examples: Sequence[Example], held_out: np.ndarray, labels: Sequence[str], prior: Model | None
) -> dict[int, Thread]:
    model = fit_model(list(compress(examples, ~held_out)), labels, prior)
    predicted = {}
    for index in np.flatnonzero(held_out).tolist():
        layout = examples[index].layout
        spans = model.tag(layout, model.evidence(examples[index].features)).spans
        predicted[index] = replace(layout.thread.unlabelled(), spans=spans)
    return predicted


def _result(tagger: Tagger, data: TrainingSet, predicted: dict[int, Thread]) -> Trained:
    gold = [
        replace(thread, spans=[span for span in thread.spans or () if span.label in data.labels])
        for thread in (data.layouts[index].thread for index in predicted)
    ]
    return Trained(tagger, gold, list(predicted.values()))
