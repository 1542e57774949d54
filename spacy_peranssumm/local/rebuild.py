"""Rebuilds the shipped weights: `python -m spacy_peranssumm.local.rebuild`."""

import json
from dataclasses import replace

import numpy as np

from ..labels import PERSPECTIVES
from ..threads import Thread
from .model import Model
from .sources import SHIPPED_WEIGHTS, TRAINING_BANKS
from .tagger import ENCODER, Tagger
from .training_set import TrainingSet

# Model-written threads are tidier than people's, and labelled more evenly. These settings allow
# for that. They were chosen from a coarse grid on the PUMA train part; see docs/local.md.
LABEL_BIAS = {"CAUSE": -0.3, "SUGGESTION": 0.3, "EXPERIENCE": 0.5}
NO_LABEL_BIAS = -0.5
JOIN_TRUST, JOIN_BIAS = 0.5, 0.7
PRESENCE_THRESHOLDS = dict.fromkeys(PERSPECTIVES, 0.4) | {"SUGGESTION": 0.55}
SCORE_TRUST, SCORE_BIAS = 0.5, -0.5


def training_threads() -> list[Thread]:
    lines = [line for bank in TRAINING_BANKS for line in bank.read_bytes().splitlines()]
    return [Thread.from_record(json.loads(line)) for line in lines]


def build_shipped() -> Tagger:
    data = TrainingSet.of(training_threads(), list(PERSPECTIVES))
    tagger = Tagger.from_examples(data.encoded(ENCODER), data.labels, ENCODER)
    return replace(tagger, model=_for_real_threads(tagger.model))


def _for_real_threads(model: Model) -> Model:
    biases = [*(LABEL_BIAS.get(label, 0.0) for label in model.labels), NO_LABEL_BIAS]
    context = model.context.adjusted(1.0, biases)
    return replace(
        model,
        context=context,
        spotting=context,
        join=model.join.adjusted(JOIN_TRUST, [JOIN_BIAS]),
        score=model.score.adjusted(SCORE_TRUST, [SCORE_BIAS]),
        thresholds=np.array([PRESENCE_THRESHOLDS[label] for label in model.labels], np.float32),
    )


if __name__ == "__main__":
    build_shipped().save(SHIPPED_WEIGHTS)
    print(f"Wrote {SHIPPED_WEIGHTS}.")
