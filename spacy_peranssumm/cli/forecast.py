"""`peranssumm forecast`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..adapt.forecast import (
    COVERAGE,
    DOCUMENTS,
    LLM_METRICS,
    METRICS,
    TableRecipe,
    Thresholds,
    table_rows,
)
from ..adapt.forecast.corpora import read_corpus
from ..adapt.forecast.features import CorpusFeatures, Parser
from ..adapt.forecast.forecaster import DEFAULT, Estimate, Forecaster
from ..adapt.forecast.prediction import Forecast
from ..adapt.forecast.prediction import predict as forecast_change
from ..adapt.forecast.regressors import fit_report
from ..adapt.forecast.scores import RunScorer
from ..adapt.forecast.table import Outcomes, outcomes, read_table, write_table
from ..llm.chat import Chat
from ..metrics import MetricModels, chosen_metrics
from ..outputs import Output
from .console import inert, say, say_usage
from .options import AsJson, ChatOptions, Force, with_flags

_COLUMNS = ("r2_kfold", "r2_unseen_target", "r2_unseen_domain", "mae_unseen_domain")
_HOW_TO_MEASURE = (
    "The interval is too wide to tell what to do. To measure it, label about 50 of the target's "
    "texts, and score your system on them (for threads, with `peranssumm evaluate`)."
)

command = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

ParserName = Annotated[
    str | None, Option(metavar="NAME_OR_PATH", help="A spaCy parser, for syntactic difficulty.")
]


@command.command()
@with_flags
def predict(
    source: Annotated[Path, Argument(help="Labelled threads or pairs.")],
    target: Annotated[Path, Argument(help="Threads or documents; they need no labels.")],
    llm: ChatOptions,
    run: Annotated[
        Path | None,
        Option(help="Your system's summaries of SOURCE. Default: the built-in extractor's."),
    ] = None,
    forecaster: Annotated[
        Path | None, Option(help="A file from `forecast fit -o`. Default: the shipped one.")
    ] = None,
    minor: Annotated[
        float, Option(help="The share of the score whose loss calls for guidelines or examples.")
    ] = Thresholds.minor,
    major: Annotated[
        float, Option(help="The share whose loss calls for fine-tuning.")
    ] = Thresholds.major,
    as_json: AsJson = False,
    parser: ParserName = None,
) -> None:
    """Forecast the change in score from SOURCE to TARGET."""
    thresholds = Thresholds(minor, major)
    fitted = Forecaster.load(forecaster or DEFAULT)
    chat = llm.chat()
    forecast = forecast_change(
        fitted,
        read_corpus(source),
        read_corpus(target),
        run=run,
        parser=parser,
        chat=chat,
        thresholds=thresholds,
        say=say,
    )
    if as_json:
        typer.echo(json.dumps(_record(forecast, fitted), indent=2))
    else:
        typer.echo(_forecast_text(forecast, fitted, bool(run)))
    _finish(chat, forecast.unjudged)


@command.command()
def fit(
    table: Annotated[Path, Argument(help="A CSV file of features and scores.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Save a forecaster for `predict`.")
    ] = None,
    force: Force = False,
    regressor: Annotated[
        str | None,
        Option(metavar="NAME", help="The one to save. Default: the best on unseen domains."),
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave a feature out. Repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fit the regressors to a table, and measure them."""
    loaded = read_table(table)
    found = outcomes(loaded, without or ())
    if output:
        with Output(output, "forecast fit", [table], force).file() as draft:
            fitted = Forecaster.fit(loaded, regressor, without or ())
            fitted.save(draft)
        why = "" if regressor else ", the best on untuned moves to unseen domains,"
        say(f"Saved {fitted.change.regressor}{why} to {output}.")
    report = fit_report(found)
    typer.echo(json.dumps(report, indent=2) if as_json else inert(_fit_text(found, report)))
    say(f"Not used as features, since they need the target's labels: {', '.join(found.leaking)}.")
    if "xgboost" not in report:
        say("XGBoost is left out; install the 'forecast' extra to add it.")


@command.command()
@with_flags
def table(
    corpora: Annotated[
        list[Path], Argument(help="Labelled threads or pairs, each named by its file's stem.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The CSV file to write.")],
    llm: ChatOptions,
    force: Force = False,
    run: Annotated[
        list[str] | None,
        Option(
            metavar="[ADAPTED_TO:]CORPUS=FILE",
            help="A system's summaries of a corpus. Repeatable; default: the built-in extractor's.",
        ),
    ] = None,
    same_domain: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Corpora that are left out of a fit together. Repeatable."),
    ] = None,
    metrics: Annotated[str, Option(help=f"Some of {', '.join(METRICS)}; or all.")] = "rouge",
    documents: Annotated[int, Option(min=1, help="The most to score in a run.")] = DOCUMENTS,
    parser: ParserName = None,
    bertscore_model: Annotated[str, Option(metavar="NAME_OR_PATH")] = MetricModels.bertscore,
) -> None:
    """Build a table from your corpora and runs."""
    chosen = chosen_metrics(metrics, METRICS)
    named = table_rows.name_corpora(corpora)
    domains = table_rows.parse_domains(same_domain or (), named)
    paths = table_rows.parse_runs(run or (), named)
    with Output(output, "forecast table", [*corpora, *paths.values()], force).file() as draft:
        syntax = Parser(parser) if parser else None
        chat = llm.chat()
        recipe = TableRecipe(
            chosen,
            documents,
            parser=syntax.identity if syntax else None,
            bertscore=bertscore_model if "bertscore" in chosen else None,
            judge=chat.settings.name if LLM_METRICS & set(chosen) else None,
            own_runs=bool(paths),
        )
        scorer = RunScorer(recipe, chat, say)
        rows = table_rows.build_rows(named, domains, paths, CorpusFeatures(syntax), scorer, say)
        write_table(rows, recipe, draft)
    say(f"Wrote {len(rows):,} rows to {output}.")
    _finish(chat, scorer.unjudged)


def _finish(chat: Chat, unjudged: int) -> None:
    if chat.usage.requests or chat.usage.cached_replies:
        say_usage(chat)
    if unjudged:
        raise typer.Exit(1)


def _record(forecast: Forecast, forecaster: Forecaster) -> dict[str, object]:
    change, gain = forecast.change, forecast.gain
    return {
        "source_score": forecast.source_score,
        "expected_change": change.value,
        "interval": [change.low, change.high],
        "coverage": COVERAGE,
        "advice": forecast.advice,
        "conclusive": forecast.advice is not None,
        "possible_advice": forecast.possible_advice,
        "fine_tuning_gain": gain and gain.value,
        "fine_tuning_interval": gain and [gain.low, gain.high],
        "regressor": forecaster.change.regressor,
        "recipe": asdict(forecaster.recipe),
        "features": forecast.features,
        "caveats": forecast.caveats,
    }


def _forecast_text(forecast: Forecast, forecaster: Forecaster, own_run: bool) -> str:
    def interval(estimate: Estimate) -> str:
        return f"{COVERAGE:.0%} interval {estimate.low:+.3f} to {estimate.high:+.3f}"

    score, change, gain = forecast.source_score, forecast.change, forecast.gain
    system = "your run" if own_run else "the built-in extractor"
    lines = [
        f"Score on the source: {score:.3f} ({system}; {', '.join(forecaster.recipe.metrics)})",
        f"Expected change: {change.value:+.3f} ({change.value / score:+.0%}), {interval(change)}",
    ]
    if gain:
        lines.append(f"Expected gain from fine-tuning: {gain.value:+.3f}, {interval(gain)}")
    lines.append(f"Advice: {forecast.advice}." if forecast.advice else _HOW_TO_MEASURE)
    return "\n".join(lines + [f"Note: {text}" for text in forecast.caveats])


def _fit_text(found: Outcomes, report: dict[str, dict[str, float]]) -> str:
    parts = [("Change in score", "", found.change), ("Gain from fine-tuning", "gain_", found.gain)]
    lines = [f"The score is the mean of {', '.join(found.metrics)}."]
    for title, prefix, outcome in parts:
        if outcome is None:
            continue
        counts = f"{len(set(outcome.targets))} targets, {len(set(outcome.target_domains))} domains"
        lines.append(f"\n{title} ({len(outcome.values)} rows, {counts})")
        lines.append(" " * 22 + "  ".join(_COLUMNS))
        for name, row in report.items():
            cells = (f"{row[prefix + column]:{len(column)}.3f}" for column in _COLUMNS)
            lines.append(f"{name:22}{'  '.join(cells)}")
    return "\n".join(lines)
