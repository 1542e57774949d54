"""`peranssumm forecast`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..adapt.forecast.settings import (
    DOCUMENTS,
    LLM_METRICS,
    METRICS,
    Recipe,
    Thresholds,
    chosen_metrics,
)
from ..metrics import MetricModels
from ..outputs import Output
from .console import inert, say, say_usage
from .options import ChatOptions, Force, with_flags

if TYPE_CHECKING:
    from ..llm.chat import Chat

command = typer.Typer(
    help="Forecast how summary quality will change on a new corpus.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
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
    from ..adapt.forecast import prediction, results
    from ..adapt.forecast.corpora import read_corpus
    from ..adapt.forecast.forecaster import DEFAULT, Forecaster

    thresholds = Thresholds(minor, major)
    fitted = Forecaster.load(forecaster or DEFAULT)
    chat = llm.chat()
    forecast = prediction.predict(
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
        typer.echo(json.dumps(results.forecast_record(forecast, fitted, bool(run)), indent=2))
    else:
        typer.echo(results.forecast_text(forecast, fitted, bool(run)))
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
    from ..adapt.forecast import results
    from ..adapt.forecast.forecaster import Forecaster
    from ..adapt.forecast.outcomes import outcomes
    from ..adapt.forecast.table import read_table

    loaded = read_table(table)
    found = outcomes(loaded, without or ())
    if output:
        with Output(output, "forecast fit", [table], force).file() as draft:
            fitted = Forecaster.fit(loaded, regressor, without or ())
            fitted.save(draft)
        why = "" if regressor else ", the best on untuned moves to unseen domains,"
        say(f"Saved {fitted.change.regressor}{why} to {output}.")
    report = results.fit_report(found)
    typer.echo(json.dumps(report, indent=2) if as_json else inert(results.fit_text(found, report)))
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
    from ..adapt.forecast import table_rows
    from ..adapt.forecast.features import CorpusFeatures, Parser
    from ..adapt.forecast.scores import Scorer
    from ..adapt.forecast.table import write_table

    chosen = chosen_metrics(metrics)
    named = table_rows.name_corpora(corpora)
    domains = table_rows.parse_domains(same_domain or (), named)
    paths = table_rows.parse_runs(run or (), named)
    with Output(output, "forecast table", [*corpora, *paths.values()], force).file() as draft:
        syntax = Parser(parser) if parser else None
        chat = llm.chat()
        recipe = Recipe(
            chosen,
            documents,
            parser=syntax.identity if syntax else None,
            bertscore=bertscore_model if "bertscore" in chosen else None,
            judge=chat.settings.name if LLM_METRICS & set(chosen) else None,
            own_runs=bool(paths),
        )
        scorer = Scorer(recipe, chat, say)
        runs = {key: table_rows.own_run(p, named[key[1]], recipe, say) for key, p in paths.items()}
        rows = table_rows.build_rows(
            named,
            domains,
            runs or table_rows.extractor_runs(named, documents),
            CorpusFeatures(syntax),
            scorer,
            say,
        )
        write_table(rows, recipe, draft)
    say(f"Wrote {len(rows):,} rows to {output}.")
    _finish(chat, scorer.unjudged)


def _finish(chat: "Chat", unjudged: int) -> None:

    if chat.usage.requests or chat.usage.cached_replies:
        say_usage(chat)
    if unjudged:
        raise typer.Exit(1)
