"""Where a model's files come from: a folder, or one commit on the Hugging Face hub."""

import json
import os
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..dependencies import switch_off_telemetry
from ..errors import SetupError

ENCODER_MODEL = "Xenova/all-MiniLM-L6-v2"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
STANCE_MODEL = "FacebookAI/roberta-base"

# Shipped weights, saved taggers and published scores hold only for these very files.
PINS = {
    ENCODER_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9",
    ENTAILMENT_MODEL: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    STANCE_MODEL: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "yzha/AlignScore": "8509e78d25bb914939fc585c626500c9b2944249",
}

# Every model is loaded through this module, so no runtime is imported before it.
switch_off_telemetry()

_COPIES: set[Path] = set()


def model_folder(model: str) -> Path | None:
    """The folder that `model` names, or its copy under PERANSSUMM_MODELS, or None for the hub."""
    root = os.environ.get("PERANSSUMM_MODELS")
    places = [Path(model), *([Path(root, model)] if root else [])]
    return next(filter(os.path.isdir, places), None)


def model_file(model: str, filename: str) -> Path:
    """The path of one file of a model. A file that was downloaded once needs no network."""
    if folder := model_folder(model):
        if not (folder / filename).is_file():
            raise SetupError(f"{folder}: the model folder has no {filename}; add it.")
        return folder / filename
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    revision = PINS.get(model)
    try:
        cached = try_to_load_from_cache(model, filename, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        copies = (root / revision / filename for root in tuple(_COPIES) if revision)
        copy = next(filter(Path.is_file, copies), None)
        return copy or Path(hf_hub_download(model, filename, revision=revision))
    except (OSError, ValueError) as error:
        raise SetupError(
            f"{model}: could not download {filename} ({type(error).__name__}); "
            f"{offline_remedy(model)}."
        ) from error


def copy_model_files(files: Iterable[tuple[str, str]], root: Path) -> None:
    """Copy files, given as model and name, to `root`. Only those of pinned models are copied."""
    for model, filename in files:
        if model in PINS:
            source, copy = model_file(model, filename), root / PINS[model] / filename
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source != copy.resolve():
                shutil.copyfile(source, copy)


def use_model_copies(root: Path) -> None:
    """From now on, take a file from what `copy_model_files` wrote sooner than download it."""
    _COPIES.add(root.resolve())


def model_source(model: str) -> tuple[str, str | None]:
    """The name or folder, and the revision, to give a library that loads the model itself."""
    folder = model_folder(model)
    return (str(folder), None) if folder else (model, PINS.get(model) or _newest_commit(model))


def model_identity(model: str) -> str:
    """Changes when a folder is trained again or a hub model is updated."""
    source, commit = model_source(model)
    if not Path(source).is_dir():
        return f"{model} {commit}"
    files = sorted(file for file in Path(source).iterdir() if file.is_file())
    return json.dumps([(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files])


def offline_remedy(model: str) -> str:
    return (
        "check the name and the network, or give a folder: put the model's files in "
        f"DIR/{model} and set PERANSSUMM_MODELS=DIR"
    )


@cache
def _newest_commit(model: str) -> str | None:
    """Asked once, so that all of a run's files belong together. Offline, the cached commit."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "config.json")).parent.name
    except (OSError, ValueError):
        return None  # Loading the model will say what is wrong.
