"""The forecast for one move from a labelled corpus to an unlabelled one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from ...errors import InputError, SetupError
from ...llm.chat import Chat
from . import Thresholds
from .corpora import Corpus, read_run
from .extractor import Folds
from .features import SYNTAX, CorpusFeatures, Parser
from .forecaster import Estimate, Forecaster
from .scores import RunScorer, source_features
from .table import SOURCE_SCORE, TUNED

_THRESHOLDS = Thresholds()
_MANY_DOMAINS = 20


@dataclass(frozen=True)
class Forecast:
    """If the interval cannot tell several items of `possible_advice` apart, `advice` is None."""

    source_score: float
    change: Estimate
    gain: Estimate | None
    advice: str | None
    possible_advice: list[str]
    features: dict[str, float]
    caveats: list[str]
    unjudged: int = 0


def predict(
    forecaster: Forecaster,
    source: Corpus,
    target: Corpus,
    *,
    run: Path | None = None,
    parser: str | None = None,
    chat: Chat | None = None,
    thresholds: Thresholds = _THRESHOLDS,
    say: Callable[[str], None] = lambda message: None,
) -> Forecast:
    """Everything is computed by the table's recipe. The target's summaries are never read."""
    recipe = forecaster.recipe
    if run is None and recipe.own_runs:
        raise SetupError(
            "This forecaster was fitted on runs of your own; give the same system's summaries "
            "of the source with --run."
        )
    scorer = RunScorer(recipe, chat, say)
    if run is None:
        folds = Folds(source, recipe.documents)
        attempts = folds.run_on(folds)
    else:
        attempts = read_run(run, source, say)[: recipe.documents]
    features = CorpusFeatures(_parser(forecaster, parser))(source, target)
    scores = scorer(attempts)
    features |= source_features(attempts, scores) | {SOURCE_SCORE: fmean(scores.values())}
    forecast = forecast_from(forecaster, features, thresholds, own_run=run is not None)
    return replace(forecast, unjudged=scorer.unjudged)


def forecast_from(
    forecaster: Forecaster,
    features: Mapping[str, float],
    thresholds: Thresholds = _THRESHOLDS,
    *,
    own_run: bool = False,
) -> Forecast:
    if (score := features[SOURCE_SCORE]) <= 0:
        raise InputError("The system scores 0 on the source, so it has nothing to lose; check it.")
    known = {**features, TUNED: 0.0}
    caveats = _caveats(forecaster, forecaster.check_scale(known), own_run)
    change = forecaster.change.estimate(known, -score, 1 - score)
    gain = forecaster.gain.estimate(known, -1.0, 1.0) if forecaster.gain else None
    possible = thresholds.possible(change.low / score, change.high / score)
    advice = possible[0] if len(possible) == 1 else None
    if advice == "fine-tune" and gain and gain.low <= 0:
        caveats.append("Fine-tuning may gain nothing: the target may simply be harder.")
    return Forecast(score, change, gain, advice, possible, dict(features), caveats)


def _parser(forecaster: Forecaster, name_or_path: str | None) -> Parser | None:
    wanted = forecaster.recipe.parser
    if wanted is None or SYNTAX not in forecaster.ranges:
        return None
    parser = Parser(name_or_path or wanted.split()[0])
    if parser.identity != wanted:
        raise SetupError(
            f"The table was parsed with {wanted}, and {parser.identity} is on another scale; "
            f"give that parser with --parser, or fit again with --without {SYNTAX}."
        )
    return parser


def _caveats(forecaster: Forecaster, outside: list[str], own_run: bool) -> list[str]:
    caveats = []
    if forecaster.domains < _MANY_DOMAINS:
        caveats.append(
            f"The interval rests on held-out errors in only {forecaster.domains} domains."
        )
    if forecaster.change.regressor == "mean_baseline":
        caveats.append("The change is the table's mean, the same for every target.")
    elif forecaster.change.regressor == "source_score_baseline":
        caveats.append("The change follows from the source's score alone, whatever the target.")
    if forecaster.gain and forecaster.gain.regressor == "mean_baseline":
        caveats.append("The gain is the table's mean, the same for every source and target.")
    if own_run and not forecaster.recipe.own_runs:
        caveats.append("The table holds runs of the built-in extractor; your system may differ.")
    if outside:
        caveats.append(f"A little outside the table's range: {', '.join(outside)}.")
    return caveats
