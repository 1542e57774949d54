"""A tagger's folder: tagger.json, weights.npz and the part of its encoder that was trained."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from ..errors import InputError, check_release
from ..models.onnx_encoder import Encoder, HeldEncoder, OnnxEncoder, TunedEncoder
from .linear import Linear
from .model import Model

# Raise this when the features change, and keep reading the older folders.
FORMAT = 2
_MAPS = ("evidence", "context", "join", "spotting", "presence", "score")
_HEADS = ("mentions", "hints")
_PARTS = ("center", "weights", "bias")
_SETTINGS, _WEIGHTS, _LAYERS = "tagger.json", "weights.npz", "layers.npz"
_GRAPH, _VOCABULARY = "encoder.onnx", "tokenizer.json"


class Parts(NamedTuple):
    model: Model
    encoder: Encoder
    trained_on: frozenset[str]
    mention_head: Linear | None
    hint_head: Linear | None


def parts_digest(parts: Parts) -> str:
    """Changes when the tagger's output could."""
    digest = hashlib.sha256(json.dumps(_settings(parts)).encode())
    for array in _arrays(parts).values():
        digest.update(array.tobytes())
    for data in _encoder_files(parts.encoder).values():
        digest.update(data)
    return digest.hexdigest()


def write_tagger(folder: Path, parts: Parts) -> None:
    """The trained layers are copied, so that the tagger outlives the release that made them."""
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / _WEIGHTS, **_arrays(parts))  # type: ignore[arg-type]
    for name, data in _encoder_files(parts.encoder).items():
        (folder / name).write_bytes(data)
    settings = _settings(parts) | {"trained_on": sorted(parts.trained_on)}
    (folder / _SETTINGS).write_text(json.dumps(settings, indent=1) + "\n", "ascii")


def read_tagger(folder: Path) -> Parts:
    if not (folder / _SETTINGS).is_file():
        raise InputError(f"{folder}: no {_SETTINGS} here; give the folder of a saved tagger.")
    try:
        settings = json.loads((folder / _SETTINGS).read_bytes())
        check_release(folder, settings["format"], FORMAT)
        return _read_parts(folder, settings)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"{folder}: the tagger's files are damaged; train it again.") from error


def _settings(parts: Parts) -> dict[str, object]:
    encoder = parts.encoder
    # Only format 1 reads the question. Such a tagger is saved as it was, and keeps its digest.
    settings = {
        "format": 1 if parts.model.reads_question else FORMAT,
        "labels": parts.model.labels,
        "keeps_stop": parts.model.keeps_stop,
        "encoder": vars(encoder) if isinstance(encoder, OnnxEncoder) else None,
    }
    return settings | ({"base": vars(encoder.base)} if isinstance(encoder, TunedEncoder) else {})


def _arrays(parts: Parts) -> dict[str, np.ndarray]:
    maps = {name: getattr(parts.model, name) for name in _MAPS}
    maps |= zip(_HEADS, (parts.mention_head, parts.hint_head), strict=True)
    arrays = {f"{n}.{p}": getattr(map, p) for n, map in maps.items() if map for p in _PARTS}
    return arrays | {"thresholds": parts.model.thresholds}


def _encoder_files(encoder: Encoder) -> dict[str, bytes]:
    if isinstance(encoder, HeldEncoder):
        return {_GRAPH: encoder.graph, _VOCABULARY: encoder.vocabulary.encode()}
    return {_LAYERS: encoder.layers} if isinstance(encoder, TunedEncoder) else {}


def _read_parts(folder: Path, settings: dict) -> Parts:
    with (folder / _WEIGHTS).open("rb") as file, np.load(file) as arrays:
        names = [*_MAPS, *(name for name in _HEADS if f"{name}.bias" in arrays)]
        maps = {name: Linear(*(arrays[f"{name}.{part}"] for part in _PARTS)) for name in names}
        thresholds = arrays["thresholds"]
    if len(settings["labels"]) != len(thresholds):
        raise ValueError("the labels do not match the weights")
    heads = [maps.pop(name, None) for name in _HEADS]
    model = Model(
        tuple(settings["labels"]),
        **maps,
        thresholds=thresholds,
        keeps_stop=settings["keeps_stop"],
        reads_question=settings["format"] == 1,
    )
    return Parts(model, _read_encoder(folder, settings), frozenset(settings["trained_on"]), *heads)


def _read_encoder(folder: Path, settings: dict) -> Encoder:
    if "base" in settings:
        return TunedEncoder((folder / _LAYERS).read_bytes(), OnnxEncoder(**settings["base"]))
    if settings["encoder"] is not None:
        return OnnxEncoder(**settings["encoder"])
    return HeldEncoder((folder / _GRAPH).read_bytes(), (folder / _VOCABULARY).read_text("utf-8"))
