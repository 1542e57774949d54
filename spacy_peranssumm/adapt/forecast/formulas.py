"""Fitted regressors as plain data, so that a saved one needs no pickle."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import extras

Columns = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Linear:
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
class Trees:
    """`booster` is XGBoost's own JSON form of a model."""

    terms: list[str]
    booster: dict[str, Any]

    def __call__(self, columns: Columns) -> np.ndarray:
        extras.require("xgboost", extra="forecast", purpose="This forecaster")
        from xgboost import Booster

        booster = Booster({"nthread": 1}, model_file=bytearray(json.dumps(self.booster).encode()))
        return booster.inplace_predict(np.column_stack([columns[name] for name in self.terms]))


Formula = Linear | Trees
