"""`peranssumm evaluate`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ...metrics.settings import METRICS, QUICK, MetricModels

_MODEL = "NAME_OR_PATH"


def command(
    predicted: Annotated[
        Path, Argument(help="Threads, PUMA or a submission; - is standard input.")
    ],
    gold: Annotated[Path, Argument(help="In any of the same formats.")],
    metrics: Annotated[
        str, Option(help=f"Some of {', '.join(METRICS)}; or all, which downloads gigabytes.")
    ] = ",".join(QUICK),
    as_json: Annotated[bool, Option("--json", help="Print one flat object, not tables.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Also write the JSON to this file.")
    ] = None,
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
        bool, Option("--allow-overlap", help="Score even threads that are in a bank.")
    ] = False,
    bertscore_model: Annotated[str, Option(metavar=_MODEL)] = MetricModels.bertscore,
    alignscore_checkpoint: Annotated[str, Option(metavar=_MODEL)] = MetricModels.alignscore,
    alignscore_encoder: Annotated[str, Option(metavar=_MODEL)] = MetricModels.alignscore_encoder,
    summac_model: Annotated[str, Option(metavar=_MODEL)] = MetricModels.summac,
    faithfulness_model: Annotated[str, Option(metavar=_MODEL)] = MetricModels.faithfulness,
) -> None:
    """Score predictions against gold, with the shared task's metrics and more."""
    from ...formats.writing import check_not_input
    from ...local.sources import TRAINING_BANKS
    from ...metrics.settings import chosen_metrics

    names = chosen_metrics(metrics)
    runs, banks = [predicted, *filter(None, [against])], bank or list(TRAINING_BANKS)
    if output:
        check_not_input(output, [*runs, gold, *banks])

    from ..evaluation import Evaluation

    models = MetricModels(
        bertscore_model, alignscore_checkpoint, alignscore_encoder, summac_model, faithfulness_model
    )
    evaluation = Evaluation(runs, gold)
    evaluation.check_banks(banks, allow_overlap=allow_overlap)
    sheet = evaluation.run(names, models, resamples=resamples, details=details)
    if as_json:
        typer.echo(sheet.to_json())
    else:
        sheet.show(published=evaluation.gold_is_puma if published is None else published)
    for note in sheet.notes:
        typer.echo(note, err=True)
    if output:
        sheet.save(output)
