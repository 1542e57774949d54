"""Two baselines, the paper's four regressors, and ours. Each sees its training rows alone."""

import json
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from math import isqrt
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV, LinearRegression, Ridge, RidgeCV
from sklearn.model_selection import KFold

from ... import extras
from .anchored import fit_anchored
from .formulas import Formula, Linear, Trees
from .outcomes import SOURCE_SCORE, TUNED, Outcome


def available() -> list[str]:
    return [name for name in REGRESSORS if name != "xgboost" or find_spec("xgboost")]


def _mean(rows: Outcome) -> Formula:
    return Linear(float(rows.values.mean()), {})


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
    return Linear(float(estimator.intercept_ - weights @ low), kept)


def _with_selection(make: Callable[[int], Any], rows: Outcome) -> Formula:
    return _linear(make(len(rows.values)), rows, _selected(rows))


def _lasso(rows: int) -> LassoCV:
    folds = KFold(max(2, min(5, rows)), shuffle=True, random_state=0)
    return LassoCV(alphas=np.geomspace(1e-4, 1, 13), cv=folds)


def _xgboost(rows: Outcome) -> Formula:
    extras.require("xgboost", extra="forecast", purpose="The xgboost regressor")
    from xgboost import DMatrix, train

    if not (names := _selected(rows)):
        return _mean(rows)
    data = DMatrix(np.column_stack([rows.column(name) for name in names]), rows.values, nthread=1)
    booster = train({"nthread": 1}, data, num_boost_round=20)
    return Trees(names, json.loads(booster.save_raw("json")))


REGRESSORS: dict[str, Callable[[Outcome], Formula]] = {
    "mean_baseline": _mean,
    "source_score_baseline": _source_score,
    "linear": partial(_with_selection, lambda _: LinearRegression()),
    "ridge": partial(_with_selection, lambda _: RidgeCV()),
    "lasso": partial(_with_selection, _lasso),
    "xgboost": _xgboost,
    "anchored": fit_anchored,
}
