"""Forecasts against measured changes, on domains that had no part in the fit.

Usage: python benchmarks/forecast.py [--table TABLE] [--target LABELLED --sources CORPUS...]

Each domain of the table is left out in turn: of the fit, the choice of regressor and the interval.
With --target, the shipped forecaster is tried on that corpus instead.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from spacy_peranssumm.adapt.forecast import Thresholds
from spacy_peranssumm.adapt.forecast.corpora import read_corpus
from spacy_peranssumm.adapt.forecast.extractor import Folds
from spacy_peranssumm.adapt.forecast.features import SYNTAX
from spacy_peranssumm.adapt.forecast.forecaster import DEFAULT, Forecaster
from spacy_peranssumm.adapt.forecast.prediction import Forecast, forecast_from, predict
from spacy_peranssumm.adapt.forecast.scores import RunScorer
from spacy_peranssumm.adapt.forecast.table import TUNED, Table, outcomes, read_table
from spacy_peranssumm.errors import InputError


@dataclass(frozen=True)
class Check:
    """`forecast` is None if the features were refused as off the scale."""

    forecast: Forecast | None
    change: float
    gain: float


def left_out(table: Table, domain: str) -> Iterator[Check]:
    kept = (table.names["source_domain"] != domain) & (table.names["target_domain"] != domain)
    rest = replace(
        table,
        names={name: cells[kept] for name, cells in table.names.items()},
        numbers={name: cells[kept] for name, cells in table.numbers.items()},
    )
    without = {SYNTAX} & table.numbers.keys()
    forecaster, found = Forecaster.fit(rest, without=without), outcomes(table, without)
    untuned = found.change.rows(found.change.column(TUNED) == 0)
    for row in np.flatnonzero(
        (untuned.target_domains == domain) & (untuned.source_domains != domain)
    ):
        features = dict(zip(untuned.names, untuned.features[row], strict=True))
        try:
            forecast = forecast_from(forecaster, features)
        except InputError:
            forecast = None
        yield Check(forecast, untuned.values[row], found.gain.values[row])


def outside(sources: list[Path], target_path: Path) -> Iterator[tuple[str, list[Check]]]:
    forecaster, target = Forecaster.load(), read_corpus(target_path)
    scorer = RunScorer(forecaster.recipe, None, print)

    def score(fitted_on: Folds, run_on: Folds) -> float:
        return fmean(scorer(fitted_on.run_on(run_on)).values())

    new = Folds(target, forecaster.recipe.documents)
    tuned = score(new, new)
    for path in sources:
        source = read_corpus(path)
        forecast = predict(forecaster, source, target)
        after = score(Folds(source, forecaster.recipe.documents), new)
        yield path.stem, [Check(forecast, after - forecast.source_score, tuned - after)]


def line(name: str, checks: list[Check]) -> str:
    made = [(check.forecast, check) for check in checks if check.forecast]
    cells = [name, f"{len(made)} of {len(checks)}"]
    if made:
        advice = Thresholds().advice
        right = [
            advice(c.change / f.source_score) == advice(f.change.value / f.source_score)
            for f, c in made
        ]
        cells += [
            f"{fmean(c.change for _, c in made):+.3f}",
            f"{fmean(f.change.value for f, _ in made):+.3f}",
            f"{fmean(abs(f.change.value - c.change) for f, c in made):.3f}",
            f"{fmean(abs(c.change) for _, c in made):.3f}",
            str(sum(f.change.low <= c.change <= f.change.high for f, c in made)),
            str(sum(right)),
            str(sum(len(f.possible_advice) == 1 for f, _ in made)),
            f"{fmean(abs(f.gain.value - c.gain) for f, c in made):.3f}",
            str(sum(f.gain.low <= c.gain <= f.gain.high for f, c in made)),
        ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=DEFAULT.with_name("table.csv"))
    parser.add_argument("--target", type=Path)
    parser.add_argument("--sources", type=Path, nargs="+", default=[])
    parser.add_argument("--quick", action="store_true", help="Leave out one domain only.")
    options = parser.parse_args()
    if options.target:
        groups = dict(outside(options.sources, options.target))
    else:
        table = read_table(options.table)
        domains = np.unique(table.names["target_domain"])[: 1 if options.quick else None]
        groups = {domain: list(left_out(table, domain)) for domain in domains}
    print(
        f"| {'Source' if options.target else 'Left out'} | Forecasts | Measured | Forecast | Error "
        '| Error of "no change" | In interval | Advice right | Conclusive | Gain: error '
        "| Gain: in interval |"
    )
    print("|---" * 11 + "|")
    for name, checks in groups.items():
        print(line(name, checks))
    print(line("all", [check for checks in groups.values() for check in checks]))


if __name__ == "__main__":
    main()
