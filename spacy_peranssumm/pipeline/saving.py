"""Saving a trained tagger as a pipeline."""

from pathlib import Path
from typing import Any

from ..local.tagger import Tagger
from .loading import load


def save_local_pipeline(tagger: Tagger, folder: str | Path) -> None:
    nlp = load("local")
    spans: Any = nlp.get_pipe("peranssumm_spans")
    spans.tagger.held = tagger
    nlp.to_disk(folder)
