"""`peranssumm train`: from a labelled file to a pipeline's folder and its held-out scores."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..formats.records import ReadOptions, all_good
from ..formats.scored import ScoredThread
from ..local.fine_tuning import FineTuning
from ..local.tagger import Tagger
from ..local.training import (
    LEAST_TO_FINE_TUNE,
    LEAST_TO_SCORE,
    Trained,
    train_quickly,
    train_with_tuning,
)
from ..local.training_set import TrainingSet
from ..metrics.provenance import count_model_labelled
from ..metrics.scoring import score
from ..spelling import spelled_alike
from ..threads import Thread
from .progress import counted, say
from .score_sheet import ScoreSheet
from .thread_files import read_input

_SCORES = "held_out_scores.json"
_FEW_THREADS = 5


def train(
    source: str, folder: Path, labels: Sequence[str], tuning: FineTuning | None
) -> ScoreSheet:
    _check_folder(folder)
    threads = spelled_alike(all_good(read_input(source, ReadOptions())), labels)
    try:
        data = TrainingSet.of(threads, labels, LEAST_TO_FINE_TUNE if tuning else LEAST_TO_SCORE)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    _describe(data, len(threads))
    folder.mkdir(parents=True, exist_ok=True)
    # Made before training, so that a place that cannot be written costs no time.
    with tempfile.TemporaryDirectory(prefix=".peranssumm-", dir=folder) as scratch:
        trained = train_with_tuning(data, tuning, say) if tuning else train_quickly(data, say)
        sheet = _held_out_scores(trained)
        _save(trained.tagger, sheet, folder, Path(scratch))
    say(f"Saved to {folder}. {sheet.notes[0]}")
    return sheet


def _check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a new folder.")
    has_files = any(not path.name.startswith(".") for path in folder.glob("*"))
    if has_files and not (folder / _SCORES).is_file():
        raise InputError(f"{folder} holds files that train did not write; name a new folder.")


def _describe(data: TrainingSet, read: int) -> None:
    threads = Counter(label for thread in data.threads for label in thread.labels())
    listed = ", ".join(f"{label} in {threads[label]:,}" for label in data.labels)
    say(f"Training on {counted(len(data.layouts), 'thread')}: {listed}.")
    if left_out := read - len(data.layouts):
        say(f"Left out {counted(left_out, 'thread')} with no text or never labelled.")
    if rare := [label for label in data.labels if threads[label] < _FEW_THREADS]:
        say(f"Too rare to learn well (under {_FEW_THREADS} threads): {', '.join(rare)}.")


def _held_out_scores(trained: Trained) -> ScoreSheet:
    def numbered(threads: Sequence[Thread]) -> list[ScoredThread]:
        return [ScoredThread.from_thread(replace(t, id=index)) for index, t in enumerate(threads)]

    gold = numbered(trained.gold)
    scores = score(numbered(trained.predicted), gold, "spans")
    return ScoreSheet(
        {"threads": len(trained.gold), "threads_model_labelled": count_model_labelled(gold)},
        scores.intervals(),
        ["Each thread was scored with a model that had not seen it."],
        by_label=scores.by_label(),
    )


def _save(tagger: Tagger, sheet: ScoreSheet, folder: Path, scratch: Path) -> None:
    """Replaces an earlier pipeline's parts only once all the new ones are written."""
    from ..pipeline.saving import save_local_pipeline

    written = scratch / "new"
    save_local_pipeline(tagger, written)
    sheet.save(folder / _SCORES)
    for part in sorted(written.iterdir()):
        if (target := folder / part.name).exists():
            target.rename(scratch / part.name)
        part.rename(target)
