"""Forecasts for rows that the regressor, its scaling and its choice of features never saw."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

from .outcomes import Outcome
from .regressors import REGRESSORS

# Masks of the training rows and of the held-out rows.
Split = Iterator[tuple[np.ndarray, np.ndarray]]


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
