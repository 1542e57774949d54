"""`peranssumm train`: from a labelled file to a pipeline's folder and its held-out scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..api import read_threads
from ..errors import InputError, SetupError, at
from ..formats.scored import ScoredThread
from ..labels import spelled_alike
from ..local import training
from ..local.fine_tuning import FineTuning
from ..local.training import LabelResult, Trained
from ..local.training_set import TrainingSet
from ..metrics.bootstrap import bootstrap
from ..metrics.mentions import mention_tally
from ..metrics.pairing import count_model_labelled
from ..metrics.scoring import score
from ..outputs import Output
from ..pipeline.folders import save_local_pipeline
from ..text.words import counted
from ..threads import Thread
from .console import inert, say
from .options import AsJson, Force
from .score_sheet import ScoreSheet

_SCORES = "held_out_scores.json"
_FEW_THREADS = 5


def command(
    labelled: Annotated[
        str,
        Argument(
            metavar="LABELLED",
            help="Threads with spans or mentions: JSON Lines, PUMA, Label Studio, Parquet, DocBin.",
        ),
    ],
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="DIR", help="For --pipeline and spacy.load. New or empty."
        ),
    ],
    labels: Annotated[
        str | None,
        Option(metavar="A,B", help="The labels to learn. Default: all that the spans have."),
    ] = None,
    fine_tune: Annotated[
        bool,
        Option("--fine-tune", help="Train the encoder too. Slower; needs the models extra."),
    ] = False,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="The encoder to fine-tune. Default: all-MiniLM-L6-v2."),
    ] = None,
    epochs: Annotated[int | None, Option(min=1, help="For fine-tuning. Default: 3.")] = None,
    learning_rate: Annotated[
        float | None, Option(min=0, help="For fine-tuning. Default: 5e-5.")
    ] = None,
    device: Annotated[
        str | None, Option(help="For fine-tuning. Default: cuda if present, else cpu.")
    ] = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    options = {
        "encoder": encoder,
        "epochs": epochs,
        "learning_rate": learning_rate,
        "device": device,
    }
    given: dict = {name: value for name, value in options.items() if value is not None}
    if given and not fine_tune:
        option = next(iter(given)).replace("_", "-")
        raise SetupError(f"--{option} applies to fine-tuning only; add --fine-tune.")
    names = [name.strip() for name in (labels or "").split(",") if name.strip()]
    folder = Output(output, "train", [labelled], force)
    sheet = _train(labelled, folder, names, FineTuning(**given) if fine_tune else None)
    if as_json:
        print(sheet.to_json())
    else:
        print(*map(inert, sheet.notes), "", sep="\n")
        sheet.show(published=False)


def _train(
    source: str, output: Output, labels: Sequence[str], tuning: FineTuning | None
) -> ScoreSheet:
    output.check_folder()
    threads = spelled_alike(read_threads(source), labels)
    least = training.LEAST_TO_FINE_TUNE if tuning else training.LEAST_TO_SCORE
    with at(source):
        data = TrainingSet.of(threads, labels, least)
    if tuning and not data.layouts:
        raise InputError(f"{source}: fine-tuning needs spans; leave out --fine-tune.")
    for line in _description(data, len(threads)):
        say(line)
    if tuning:
        trained = training.train_with_tuning(data, tuning, say)
    else:
        trained = training.train_quickly(data, say)
    sheet = _held_out_scores(trained, data.labels)
    with output.folder() as draft:
        save_local_pipeline(trained.tagger, draft, threads)
        sheet.save(draft / _SCORES)
    say(f"Saved to {output.path}.")
    return sheet


def _description(data: TrainingSet, read: int) -> Iterator[str]:
    threads = Counter(label for thread in data.threads for label in thread.labels())
    if data.layouts:
        listed = ", ".join(f"{label} in {threads[label]:,}" for label in data.labels)
        yield f"Training on {counted(len(data.layouts), 'thread')}: {listed}."
    if data.with_mentions:
        yield f"Learning mentions from {counted(len(data.with_mentions), 'thread')}."
    if left_out := read - len({*map(id, data.threads), *map(id, data.with_mentions)}):
        yield f"Left out {counted(left_out, 'thread')} with no text or never labelled."
    if rare := [label for label in data.labels if threads[label] < _FEW_THREADS]:
        yield f"Too rare to learn well (under {_FEW_THREADS} threads): {', '.join(rare)}."


def _held_out_scores(trained: Trained, labels: Sequence[str]) -> ScoreSheet:
    def numbered(threads: Sequence[Thread]) -> list[ScoredThread]:
        return [ScoredThread.from_thread(replace(t, id=index)) for index, t in enumerate(threads)]

    spans, mentions = trained.spans, trained.mentions
    gold = numbered(spans.gold or mentions.gold)
    counts = {"threads": len(gold), "threads_model_labelled": count_model_labelled(gold)}
    sheet = ScoreSheet(counts, {}, [])
    if spans.gold:
        scores, results = (
            score(numbered(spans.predicted), gold, "spans"),
            spans.label_results(labels),
        )
        sheet.scores, sheet.by_label = scores.intervals(), scores.by_label()
        sheet.notes += [_label_note(result, result is results[0]) for result in results]
        for result in results:
            sheet.counts[f"{result.label}.sentences"] = result.true
            sheet.counts[f"{result.label}.sentences_found"] = result.found
    if mentions.gold:
        tally = mention_tally(mentions.predicted, mentions.gold)
        sheet.scores |= bootstrap(tally.values, len(mentions.gold))
    sheet.notes.append("Each thread was scored with a model that had not seen it.")
    return sheet


def _label_note(result: LabelResult, is_weakest: bool) -> str:
    figures = (
        f"F1 {result.f1:.2f} by sentence; found in {counted(result.found, 'sentence')}, "
        f"labelled in {result.true:,}"
    )
    if not result.is_learnt:
        return f"{result.label} was not learnt ({figures}). Label more of it before you count it."
    return f"{result.label}{' is the weakest label' * is_weakest}: {figures}."
