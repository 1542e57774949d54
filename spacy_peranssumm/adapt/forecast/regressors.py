"""The regressors, their forecasts for held-out rows, and the plain formulas that they save as."""

import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from math import isqrt
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV, LinearRegression, Ridge, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

from ...dependencies import require
from .table import DISTANCE, SOURCE_SCORE, TUNED, Outcome, Outcomes

Columns = Mapping[str, np.ndarray]

# Per row, on standardised features.
_PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3)

# Masks of the training rows and of the held-out rows.
Split = Iterator[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class LinearFormula:
    """A term is a feature's name, or a product such as "a*b"."""

    intercept: float
    weights: dict[str, float]

    @property
    def terms(self) -> list[str]:
        return list(self.weights)

    def __call__(self, columns: Columns) -> np.ndarray:
        total = np.full(len(next(iter(columns.values()))), float(self.intercept))
        for term, weight in self.weights.items():
            total += weight * np.prod([columns[name] for name in term.split("*")], axis=0)
        return total


@dataclass(frozen=True)
class TreeFormula:
    """`booster` is XGBoost's own JSON form of a model."""

    terms: list[str]
    booster: dict[str, Any]

    def __call__(self, columns: Columns) -> np.ndarray:
        require("xgboost", extra="forecast", purpose="This forecaster")
        from xgboost import Booster

        booster = Booster({"nthread": 1}, model_file=bytearray(json.dumps(self.booster).encode()))
        return booster.inplace_predict(np.column_stack([columns[name] for name in self.terms]))


Formula = LinearFormula | TreeFormula


def fit_anchored(rows: Outcome) -> LinearFormula:
    """Our regressor, for tables that have many rows but few targets.

        change = distance × (level - source score)

    The source's score is known and nothing changes at no distance, so only the level is estimated,
    by a ridge for tuned systems and one for the rest. Strong penalties are averaged, not chosen:
    choosing by rows rewards whatever recognises a target, and there are too few domains to choose
    by.
    """
    states = rows.column(TUNED)
    plain, *tuned = (_level(rows.rows(states == state)) for state in np.unique(states))
    weights = dict(zip(rows.names, plain[1:], strict=True))
    if tuned:
        shift = tuned[0] - plain
        weights |= {f"{TUNED}*{name}": w for name, w in zip(rows.names, shift[1:], strict=True)}
        weights[TUNED] = shift[0]
    if rows.start.any():
        weights[SOURCE_SCORE] -= 1
    kept = {term: float(weight) for term, weight in weights.items() if weight}
    if DISTANCE not in rows.names:
        return LinearFormula(float(plain[0]), kept)
    return LinearFormula(
        0.0, {DISTANCE: float(plain[0])} | {f"{DISTANCE}*{t}": w for t, w in kept.items()}
    )


def _level(rows: Outcome) -> np.ndarray:
    """The intercept, then the weights. A constant feature gets none."""
    distance = np.ones(len(rows.values))
    if DISTANCE in rows.names:
        distance = np.maximum(rows.column(DISTANCE), 1e-6)
    # With these shares, the squared error of the level is that of the change.
    wanted, shares = rows.start + rows.values / distance, distance**2 / np.sum(distance**2)
    centre, spread = shares @ rows.features, rows.features.std(axis=0)
    spread[spread < 1e-12] = np.inf
    scaled = (rows.features - centre) / spread
    gram, moments = scaled.T * shares @ scaled, scaled.T * shares @ wanted
    fits = [np.linalg.solve(gram + penalty * np.eye(len(gram)), moments) for penalty in _PENALTIES]
    weights = np.mean(fits, axis=0) / spread
    return np.array([shares @ wanted - weights @ centre, *weights])


def available() -> list[str]:
    return [name for name in REGRESSORS if name != "xgboost" or find_spec("xgboost")]


def _mean(rows: Outcome) -> Formula:
    return LinearFormula(float(rows.values.mean()), {})


def _source_score(rows: Outcome) -> Formula:
    names = [name for name in (SOURCE_SCORE, TUNED) if np.ptp(rows.column(name))]
    return _linear(LinearRegression(), rows, names)


def _selected(rows: Outcome) -> list[str]:
    """The √n features that a ridge weighs most.

    The paper ranks each feature alone, which drops those that only matter beside another.
    """
    names = [name for name in rows.names if np.ptp(rows.column(name)) > 1e-12]
    if not names or np.ptp(rows.values) < 1e-12:
        return []
    weights = Ridge().fit(_scaled(rows, names)[0], rows.values).coef_
    ranked = np.argsort(-np.abs(weights).round(9), kind="stable")
    return [names[index] for index in sorted(ranked[: isqrt(len(rows.values))])]


def _scaled(rows: Outcome, names: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    features = np.column_stack([rows.column(name) for name in names])
    low, width = features.min(axis=0), np.ptp(features, axis=0)
    return (features - low) / width, low, width


def _linear(estimator: Any, rows: Outcome, names: list[str]) -> Formula:
    if not names:
        return _mean(rows)
    scaled, low, width = _scaled(rows, names)
    # Lasso's search passes through penalties too weak to converge on near-copies of a column.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator.fit(scaled, rows.values)
    weights = estimator.coef_ / width
    kept = {name: float(weight) for name, weight in zip(names, weights, strict=True) if weight}
    return LinearFormula(float(estimator.intercept_ - weights @ low), kept)


def _with_selection(make: Callable[[int], Any], rows: Outcome) -> Formula:
    return _linear(make(len(rows.values)), rows, _selected(rows))


def _lasso(rows: int) -> LassoCV:
    folds = KFold(max(2, min(5, rows)), shuffle=True, random_state=0)
    return LassoCV(alphas=np.geomspace(1e-4, 1, 13), cv=folds)


def _xgboost(rows: Outcome) -> Formula:
    require("xgboost", extra="forecast", purpose="The xgboost regressor")
    from xgboost import DMatrix, train

    if not (names := _selected(rows)):
        return _mean(rows)
    data = DMatrix(np.column_stack([rows.column(name) for name in names]), rows.values, nthread=1)
    booster = train({"nthread": 1}, data, num_boost_round=20)
    return TreeFormula(names, json.loads(booster.save_raw("json")))


REGRESSORS: dict[str, Callable[[Outcome], Formula]] = {
    "mean_baseline": _mean,
    "source_score_baseline": _source_score,
    "linear": partial(_with_selection, lambda _: LinearRegression()),
    "ridge": partial(_with_selection, lambda _: RidgeCV()),
    "lasso": partial(_with_selection, _lasso),
    "xgboost": _xgboost,
    "anchored": fit_anchored,
}


def kfold(outcome: Outcome) -> Split:
    rows = np.arange(len(outcome.values))
    for _, test in KFold(min(5, len(rows)), shuffle=True, random_state=0).split(rows):
        held = np.isin(rows, test)
        yield ~held, held


def unseen_target(outcome: Outcome) -> Split:
    for target in np.unique(outcome.targets):
        yield outcome.targets != target, outcome.targets == target


def unseen_domain(outcome: Outcome) -> Split:
    """A target's score also stands in the rows where it is the source, so those go too."""
    for domain in np.unique(outcome.target_domains):
        held = outcome.target_domains == domain
        yield ~held & (outcome.source_domains != domain), held


@dataclass(frozen=True)
class Trial:
    regressor: str
    outcome: Outcome

    @cached_property
    def errors(self) -> np.ndarray:
        """On unseen domains. NaN where leaving a domain out leaves nothing to fit."""
        return self._forecasts(unseen_domain(self.outcome)) - self.outcome.values

    def report(self) -> dict[str, float]:
        values = self.outcome.values
        forecasts = {
            "kfold": self._forecasts(kfold(self.outcome)),
            "unseen_target": self._forecasts(unseen_target(self.outcome)),
            "unseen_domain": values + self.errors,
        }
        report = {}
        for split, forecast in forecasts.items():
            made = ~np.isnan(forecast)
            errors = (forecast - values)[made]
            report[f"r2_{split}"] = float(r2_score(values[made], forecast[made]))
            report[f"mae_{split}"] = float(np.abs(errors).mean())
            report[f"rmse_{split}"] = float(np.sqrt(np.mean(errors**2)))
        return report

    def _forecasts(self, split: Split) -> np.ndarray:
        outcome = self.outcome
        forecasts = np.full(len(outcome.values), np.nan)
        for train, held in split:
            if train.any():
                formula = REGRESSORS[self.regressor](outcome.rows(train))
                columns = dict(zip(outcome.names, outcome.features[held].T, strict=True))
                forecasts[held] = formula(columns)
        return forecasts


def fit_report(found: Outcomes) -> dict[str, dict[str, float]]:
    """Per regressor, its figures for the change, then those for the gain under `gain_`."""
    report = {}
    for name in available():
        report[name] = Trial(name, found.change).report()
        if found.gain:
            gain = Trial(name, found.gain).report()
            report[name] |= {f"gain_{key}": value for key, value in gain.items()}
    return report
