"""`peranssumm evaluate`"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..api import read_threads, read_to_score
from ..bulk.state import StateFolder
from ..errors import InputError, SetupError, at
from ..metrics import METRICS, QUICK, MetricModels, chosen_metrics
from ..metrics.pairing import (
    Pairing,
    count_model_labelled,
    ids_in_bank,
    ids_trained_on,
    name_ids,
    pair_threads,
)
from ..metrics.scoring import score
from ..outputs import Output
from ..resources import TRAINING_BANKS
from ..text.words import counted
from .console import say, with_bar
from .options import AsJson, Force
from .score_sheet import ScoreSheet

_Model = Annotated[str, Option(metavar="NAME_OR_PATH", help="Your own copy of the model.")]


def command(
    predicted: Annotated[
        Path, Argument(help="Threads, PUMA or a submission; - is standard input.")
    ],
    gold: Annotated[Path, Argument(help="In any of the same formats.")],
    metrics: Annotated[
        str, Option(help=f"Some of {', '.join(METRICS)}; or all, which downloads gigabytes.")
    ] = ",".join(QUICK),
    as_json: AsJson = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Also write the JSON to this file.")
    ] = None,
    force: Force = False,
    details: Annotated[
        bool, Option("--details", help="Add scores by perspective, and a confusion matrix.")
    ] = False,
    against: Annotated[
        Path | None, Option(help="Another run's predictions, for a paired comparison.")
    ] = None,
    resamples: Annotated[int, Option(min=1, max=100_000, help="For the intervals.")] = 1000,
    published: Annotated[
        bool | None, Option(help="Show the paper's rows. By default, when the gold is PUMA.")
    ] = None,
    bank: Annotated[
        list[Path] | None,
        Option(help="Threads that the pipeline learned from. Repeatable; default: those shipped."),
    ] = None,
    allow_overlap: Annotated[
        bool, Option("--allow-overlap", help="Score even threads that were learnt from.")
    ] = False,
    bertscore_model: _Model = MetricModels.bertscore,
    alignscore_checkpoint: _Model = MetricModels.alignscore,
    alignscore_encoder: _Model = MetricModels.alignscore_encoder,
    summac_model: _Model = MetricModels.summac,
    faithfulness_model: _Model = MetricModels.faithfulness,
) -> None:
    names = chosen_metrics(metrics)
    runs, banks = [predicted, *filter(None, [against])], bank or list(TRAINING_BANKS)
    saved = output and Output(output, "evaluate", [*runs, gold, *(bank or ())], force)
    if saved:
        saved.check()
    models = MetricModels(
        bertscore_model, alignscore_checkpoint, alignscore_encoder, summac_model, faithfulness_model
    )
    evaluation = _Evaluation(runs, gold, allow_overlap=allow_overlap)
    evaluation.check_banks(banks)
    evaluation.check_training()
    sheet = evaluation.run(names, models, resamples=resamples, details=details)
    if as_json:
        typer.echo(sheet.to_json())
    else:
        sheet.show(published=evaluation.gold_is_puma if published is None else published)
    for note in sheet.notes:
        say(note)
    if saved:
        with saved.file() as draft:
            sheet.save(draft)


class _Evaluation:
    """One run, or two to compare. Every file is checked before a slow metric starts."""

    def __init__(self, runs: Sequence[Path], gold: Path, *, allow_overlap: bool) -> None:
        self._allow_overlap = allow_overlap
        self._gold = read_to_score(gold)
        self._runs = [read_to_score(path) for path in runs]
        self._pairings: list[tuple[Path, Pairing]] = []
        for path, run in zip(runs, self._runs, strict=True):
            with at(f"{path} against {gold}"):
                self._pairings.append((path, pair_threads(run, self._gold)))
        self._pairing = self._pairings[0][1]
        self._in_bank: set[str] = set()
        self._notes: list[str] = []

    @property
    def gold_is_puma(self) -> bool:
        return any(thread.format == "puma" for thread in self._gold)

    def check_banks(self, banks: Sequence[Path]) -> None:
        if not any(side.thread for side in (*self._pairing.predicted, *self._pairing.gold)):
            self._notes.append("Neither file holds answers, so overlap with a bank went unchecked.")
            return
        for bank in banks:
            if ids := ids_in_bank(self._pairing, read_threads(bank)):
                self._overlap(
                    f"{bank}: this bank holds {self._some_of_the_gold(ids)}",
                    "score other threads, name the banks that were really used with --bank,",
                )
                self._in_bank.update(ids)

    def check_training(self) -> None:
        """Results say which threads their pipeline has learnt from; a submission's run says it."""
        for path, pairing in self._pairings:
            run = StateFolder(path.resolve()).read()
            finding = f"{path}: the pipeline {(run and run.pipeline) or 'that made it'} learnt from"
            if ids := ids_trained_on(pairing):
                self._overlap(f"{finding} {self._some_of_the_gold(ids)}", "score other threads,")
                self._in_bank.update(ids)
            elif run and run.format == "submission" and run.training_threads:
                count = run.training_threads
                self._overlap(f"{finding} {count} of its threads", "annotate other threads,")

    def _some_of_the_gold(self, ids: Sequence[str]) -> str:
        gold = counted(len(self._pairing.gold), "gold thread")
        return f"{len(ids)} of the {gold} ({name_ids(ids)})"

    def _overlap(self, finding: str, remedy: str) -> None:
        finding += ", which inflates the scores"
        if not self._allow_overlap:
            raise InputError(f"{finding}; {remedy} or pass --allow-overlap.")
        self._notes.append(f"{finding}.")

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
            total = counted(counts["threads"], "thread")
            sheet.notes.append(
                f"The gold is model-labelled ({labelled} of {total}), so the scores measure "
                "agreement with a model, not with people."
            )
        for other in others:
            sheet.other_run, sheet.differences = other.values, ours.minus(other, resamples)
            sheet.notes += [f"Other run: {n}" for n in other.notes() if n not in sheet.notes]
        if details:
            sheet.by_label, sheet.confusion = ours.by_label(), ours.confusion()
        return sheet


def _progress(metric: str, steps: range) -> Iterable[int]:
    return with_bar(steps, len(steps), metric)
