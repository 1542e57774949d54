"""A tagger's folder: tagger.json, weights.npz and, if it was fine-tuned, its encoder."""

import json
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ..errors import InputError
from ..models.onnx_encoder import Encoder, HeldEncoder, OnnxEncoder
from .linear import Linear
from .model import Model

# Raise this when the features change, and keep reading the older folders.
FORMAT = 1
_MAPS = ("evidence", "context", "join", "spotting", "presence", "score")
_PARTS = ("center", "weights", "bias")
_SETTINGS, _WEIGHTS, _GRAPH, _VOCABULARY = (
    "tagger.json",
    "weights.npz",
    "encoder.onnx",
    "tokenizer.json",
)


def model_arrays(model: Model) -> dict[str, np.ndarray]:
    maps = {
        f"{name}.{part}": getattr(getattr(model, name), part) for name in _MAPS for part in _PARTS
    }
    return maps | {"thresholds": model.thresholds}


def model_settings(model: Model, encoder: Encoder) -> dict[str, object]:
    return {
        "format": FORMAT,
        "labels": model.labels,
        "keeps_stop": model.keeps_stop,
        "encoder": vars(encoder) if isinstance(encoder, OnnxEncoder) else None,
    }


def write_tagger(folder: Path, model: Model, encoder: Encoder, trained_on: frozenset[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / _WEIGHTS, **model_arrays(model))  # type: ignore[arg-type]
    if isinstance(encoder, HeldEncoder):
        (folder / _GRAPH).write_bytes(encoder.graph)
        (folder / _VOCABULARY).write_bytes(encoder.vocabulary.encode())
    settings = model_settings(model, encoder) | {"trained_on": sorted(trained_on)}
    (folder / _SETTINGS).write_text(json.dumps(settings, indent=1) + "\n", "ascii")


def read_tagger(folder: Path) -> tuple[Model, Encoder, frozenset[str]]:
    if not (folder / _SETTINGS).is_file():
        raise InputError(f"{folder}: no {_SETTINGS} here; give the folder of a saved tagger.")
    try:
        settings = json.loads((folder / _SETTINGS).read_bytes())
        if settings["format"] <= FORMAT:
            encoder = _read_encoder(folder, settings["encoder"])
            return _read_model(folder, settings), encoder, frozenset(settings["trained_on"])
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"{folder}: the tagger's files are damaged; train it again.") from error
    raise InputError(f"{folder}: saved by a later spacy_peranssumm; upgrade it.")


def _read_model(folder: Path, settings: dict) -> Model:
    with (folder / _WEIGHTS).open("rb") as file, np.load(file) as arrays:
        maps = {name: Linear(*(arrays[f"{name}.{part}"] for part in _PARTS)) for name in _MAPS}
        thresholds = arrays["thresholds"]
    if len(settings["labels"]) != len(thresholds):
        raise ValueError("the labels do not match the weights")
    labels, keeps_stop = tuple(settings["labels"]), settings["keeps_stop"]
    return Model(labels, **maps, thresholds=thresholds, keeps_stop=keeps_stop)


def _read_encoder(folder: Path, named: dict | None) -> Encoder:
    if named is not None:
        return OnnxEncoder(**named)
    return HeldEncoder((folder / _GRAPH).read_bytes(), (folder / _VOCABULARY).read_text("utf-8"))
