"""Learns the stance model: low-rank changes to a hub model, first from all labels, then stances."""

from collections.abc import Callable

import numpy as np
import torch

from ...models.bert import packed, read_checkpoint
from ...models.hub import STANCE_MODEL, model_file
from ..stances import LAYERS
from .lessons import MENTION
from .network import Network, exercises, fit
from .syllabus import Syllabus

_FIRST_SHARES = {
    "advice": 0.3,
    "counselchat": 0.35,
    "doctors": 0.5,
    "naijamed": 0.4,
    "psytar": 0.6,
    "ozempic": 0.7,
    "chronicpain": 0.7,
    "acne": 0.7,
    "invented spans": 0.3,
    "advice by people": 0.2,
    "outcomes by people": 0.55,
    "worth": 0.0,
}
# Outcomes and warnings are the hard stances, and patients' own posts have most of them.
_STANCE_SHARES = {
    "outcomes by people": 1.4,
    "acne": 0.8,
    "chronicpain": 0.8,
    "ozempic": 0.8,
    "invented mentions": 0.6,
    "psytar": 0.3,
    "doctors": 0.15,
    "naijamed": 0.1,
    "advice": 0.1,
}


def stance_weights(syllabus: Syllabus, say: Callable[[str], None]) -> bytes:
    torch.manual_seed(0)
    weights = dict(read_checkpoint(model_file(STANCE_MODEL, "model.safetensors"), LAYERS))
    network = Network(weights, STANCE_MODEL, rank=16, first_tuned=3)
    only_stances = dict.fromkeys(syllabus.lessons, 0.0) | _STANCE_SHARES
    for count, shares, rate in ((3, _FIRST_SHARES, 6e-4), (2, only_stances, 5e-4)):
        fit(network, exercises(syllabus.epochs(count, shares), STANCE_MODEL, 1024), rate, say)
        torch.manual_seed(0)
    arrays = network.arrays()
    for name, peaks in network.input_peaks(syllabus.samples()).items():
        damping = np.sqrt(np.abs(weights[name]).max(0) / np.maximum(peaks, 0.1))
        arrays[f"{name}_damping"] = damping / np.median(damping)
    arrays |= {name: arrays[name][MENTION] for name in ("head", "head_bias")}
    return packed({name: array.astype(np.float16) for name, array in arrays.items()})
