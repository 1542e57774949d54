"""Loading the shipped pipelines."""

from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_model_from_path

from ..errors import SetupError
from ..resources import CONFIGS


def load(pipeline: str | Path = "local", **options: Any) -> Language:
    """A shipped pipeline by name, or a pipeline folder. `options` are those of `spacy.load`."""
    return load_model_from_path(pipeline_folder(pipeline), **options)


def pipeline_folder(pipeline: str | Path) -> Path:
    names = sorted(config.parent.name for config in CONFIGS.glob("*/config.cfg"))
    folder = CONFIGS / pipeline if pipeline in names else Path(pipeline)
    if not (folder / "config.cfg").is_file():
        raise SetupError(
            f"{pipeline}: no such pipeline; give a pipeline's folder or one of {', '.join(names)}."
        )
    return folder
