"""The steps of `peranssumm evaluate`: read and match the files, check the banks, score."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import track

from ..errors import InputError, SetupError
from ..formats.reading import read_threads
from ..formats.records import all_good
from ..formats.scored import read_scored
from ..metrics.pairing import name_ids, pair_threads
from ..metrics.provenance import count_model_labelled, ids_in_bank
from ..metrics.scoring import score
from ..metrics.settings import MetricModels
from .score_sheet import ScoreSheet


class Evaluation:
    """One run, or two to compare. Every file is checked before a slow metric starts."""

    def __init__(self, runs: Sequence[Path], gold: Path) -> None:
        self._gold = read_scored(gold)
        self._runs = [read_scored(path) for path in runs]
        pairings = []
        for path, run in zip(runs, self._runs, strict=True):
            try:
                pairings.append(pair_threads(run, self._gold))
            except InputError as error:
                raise InputError(f"{path} against {gold}: {error}.") from error
        self._pairing = pairings[0]
        self._in_bank: set[str] = set()
        self._notes: list[str] = []

    @property
    def gold_is_puma(self) -> bool:
        return any(thread.format == "puma" for thread in self._gold)

    def check_banks(self, banks: Sequence[Path], *, allow_overlap: bool) -> None:
        if not any(side.thread for side in (*self._pairing.predicted, *self._pairing.gold)):
            self._notes.append("Neither file holds answers, so overlap with a bank went unchecked.")
            return
        for bank in banks:
            if not (ids := ids_in_bank(self._pairing, all_good(read_threads(bank)))):
                continue
            finding = (
                f"{bank}: this bank holds {len(ids)} of the {len(self._pairing.gold)} gold threads "
                f"({name_ids(ids)}), which inflates the scores"
            )
            if not allow_overlap:
                raise InputError(
                    f"{finding}; score other threads, name the banks that were really used with "
                    "--bank, or pass --allow-overlap."
                )
            self._notes.append(f"{finding}.")
            self._in_bank.update(ids)

    def run(
        self, metrics: Sequence[str], models: MetricModels, *, resamples: int, details: bool
    ) -> ScoreSheet:
        ours, *others = (
            score(run, self._gold, metrics, models=models, progress=_progress) for run in self._runs
        )
        if not ours.tallies:
            raise SetupError(" ".join(ours.notes()))
        counts = {
            "threads": len(ours.pairing.gold),
            **{f"threads_{kind}": len(ids) for kind, ids in ours.pairing.misfits.items()},
            "threads_in_bank": len(self._in_bank),
            "threads_model_labelled": count_model_labelled(ours.pairing.gold),
        }
        sheet = ScoreSheet(counts, ours.intervals(resamples), self._notes + ours.notes())
        if labelled := counts["threads_model_labelled"]:
            sheet.notes.append(
                f"The gold is model-labelled ({labelled} of {counts['threads']} threads), so the "
                "scores measure agreement with a model, not with people."
            )
        for other in others:
            sheet.other_run, sheet.differences = other.values, ours.minus(other, resamples)
            sheet.notes += [f"Other run: {n}" for n in other.notes() if n not in sheet.notes]
        if details:
            sheet.by_label, sheet.confusion = ours.by_label(), ours.confusion()
        return sheet


def _progress(metric: str, steps: range) -> Iterator[int]:
    console = Console(stderr=True)
    if console.is_terminal:
        yield from track(steps, description=metric, console=console, transient=True)
    else:
        yield from steps
