"""Turns the trained student into the tagger that ships."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...labels import PERSPECTIVES
from ...models.bert import Weights, packed, quantized
from ...models.onnx_encoder import Encoder, TunedEncoder, map_on_cores
from ...threads import Thread
from ..fitting import fit_on_evidence
from ..linear import Linear, fit_softmax
from ..model import Model
from ..reading import Cue, Layout, read_features
from ..tagger import Tagger
from ..training_set import TrainingSet
from .labelled import Marked, invented_threads
from .lessons import GOES_ON, LABELS, MENTION, WORTH
from .syllabus import Syllabus

# People label more loosely than our model labels do, and call more things information. These round
# figures allow for that. They were chosen on the PUMA train part; see docs/measurements.md.
_THRESHOLDS = {
    "CAUSE": 0.6,
    "SUGGESTION": 0.6,
    "EXPERIENCE": 0.4,
    "QUESTION": 0.2,
    "INFORMATION": 0.1,
}
_JOIN_BIAS = -1.0
_SCORE_TRUST, _SCORE_BIAS = 0.4, -0.1
# `train` corrects the evidence towards shares of 0 to 1, so the logits are brought to that scale.
_LOGIT_RANGE = 8
_CAVEAT_PENALTY = 700


def as_tagger(student: Weights, syllabus: Syllabus) -> Tagger:
    encoder, weights, bias = tuned_encoder(student), student["head"], student["head_bias"]
    mention_head = Linear(np.zeros_like(weights[0]), weights[MENTION], bias[MENTION])
    # A segment's features begin with the mean of its tokens, which is what the student labelled.
    weights = np.pad(weights, ((0, 0), (0, weights.shape[1] + len(Cue))))
    by_segment = Linear(np.zeros_like(weights[0]), weights, bias)
    model = _span_model(by_segment, encoder, syllabus.held_out)
    keys = frozenset(thread.content_key() for thread in invented_threads())
    hint_head = _hint_head(by_segment, encoder, syllabus.caveats)
    return Tagger(model, encoder, keys, mention_head, hint_head)


def tuned_encoder(student: Weights) -> TunedEncoder:
    layers: Weights = {}
    for name, array in student.items():
        if not (name.endswith("_damping") or name.startswith("head")):
            layers |= quantized(name, array, student.get(f"{name}_damping"))
    return TunedEncoder(packed(layers | {"positions": layers["positions"].astype(np.float16)}))


def _span_model(head: Linear, encoder: Encoder, held_out: Sequence[Thread]) -> Model:
    """The student's own labels are the evidence. The rest is fitted on threads new to it."""
    data = TrainingSet.of(held_out, list(PERSPECTIVES))
    features = [example.features for example in data.encoded(encoder)]
    center, count = np.nanmean(np.concatenate(features), 0), LABELS.stop
    # The last column, whether a segment goes on into the next, is left for `train` to learn.
    mix = np.zeros((count + 2, len(head.bias)), np.float32)
    mix[LABELS, LABELS], mix[count, GOES_ON] = np.eye(count) - 1 / count, 1
    evidence = Linear(center, mix @ head.weights, mix @ head(center))
    evidence = evidence.adjusted(1 / _LOGIT_RANGE, [*[1 / count] * count, 0.5, 0])
    model = fit_on_evidence(evidence, data.layouts, list(map(evidence, features)), data.labels)
    return replace(
        model,
        join=model.join.adjusted(1, [_JOIN_BIAS]),
        thresholds=np.array([_THRESHOLDS[label] for label in model.labels], np.float32),
        score=model.score.adjusted(_SCORE_TRUST, [_SCORE_BIAS]),
    )


def _hint_head(head: Linear, encoder: Encoder, answers: Sequence[Marked]) -> Linear:
    """The student knows a segment's worth. Caveats are learnt from its features."""
    pairs = [(Layout.of(Thread([text])), caveats) for text, caveats in answers]
    pairs = [(layout, caveats) for layout, caveats in pairs if len(layout.segments) > 1]
    rows = np.concatenate(map_on_cores(lambda pair: read_features(pair[0], encoder), pairs))
    read = ~np.isnan(rows).any(1)
    rows, truths = rows[read], np.concatenate([_caveat_targets(*pair) for pair in pairs])[read]
    center, even, guess = rows.mean(0), np.ones(len(rows)), np.zeros((2, rows.shape[1]))
    weights, bias = [head.weights[WORTH]], [head(center)[WORTH]]
    for truth in truths.T:
        targets = np.column_stack([truth, ~truth])
        both = fit_softmax(rows, targets, guess=guess, penalty=_CAVEAT_PENALTY, weights=even)
        weights.append(both.weights[0] - both.weights[1])
        bias.append(both.bias[0] - both.bias[1])
    return Linear(center, np.array(weights), np.array(bias))


def _caveat_targets(layout: Layout, caveats: Sequence[Sequence[int]]) -> np.ndarray:
    """For each segment: it misleads alone, it limits an earlier one, it limits a later one."""
    targets = np.zeros((len(layout.segments), 3), bool)
    ends = [segment.end for segment in layout.segments[:-1]]
    for start, _, caveat_start, _ in caveats:
        own, other = np.searchsorted(ends, [start, caveat_start], "right")
        if own != other:
            targets[own, 0] = targets[other, 1 if other > own else 2] = True
    return targets
