"""A fitted forecaster: its formulas, their held-out errors, and the scale that they hold on."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, SetupError, check_release
from . import COVERAGE, TableRecipe
from .regressors import REGRESSORS, Formula, LinearFormula, TreeFormula, Trial
from .table import SOURCE_SCORE, TUNED, Outcome, Table, outcomes

DEFAULT = Path(__file__).parent / "default" / "forecaster.json"

_FORMAT = 1
# How far a feature may lie outside the table's range, in widths of that range.
_TOLERANCE = 0.5


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Fitted:
    """On domains left out of the fit, COVERAGE of the errors were within `margin`."""

    regressor: str
    formula: Formula
    margin: float

    def estimate(self, features: Mapping[str, float], low: float, high: float) -> Estimate:
        value = float(self.formula({name: np.array([x]) for name, x in features.items()})[0])
        points = (value, value - self.margin, value + self.margin)
        return Estimate(*(min(max(point, low), high) for point in points))


@dataclass(frozen=True)
class Forecaster:
    recipe: TableRecipe
    domains: int
    ranges: dict[str, tuple[float, float]]
    change: Fitted
    gain: Fitted | None

    @classmethod
    def fit(
        cls, table: Table, regressor: str | None = None, without: Collection[str] = ()
    ) -> "Forecaster":
        """By default, with the regressor that errs least on unseen domains and needs no extra."""
        if table.recipe is None:
            raise InputError(
                f"{table.place}: this table does not record how its features were computed, so "
                "ours would be off its scale; build one with `peranssumm forecast table`."
            )
        if regressor is not None and regressor not in REGRESSORS:
            raise SetupError(
                f"there is no regressor {regressor!r}; choose {', '.join(REGRESSORS)}."
            )
        found = outcomes(table, without)
        change = found.change
        if change.column(TUNED).all():
            raise InputError(f"{table.place}: a forecast needs rows whose ft is false; add some.")
        lows, highs = change.features.min(axis=0).tolist(), change.features.max(axis=0).tolist()
        return cls(
            table.recipe,
            len(set(change.target_domains)),
            dict(zip(change.names, zip(lows, highs, strict=True), strict=True)),
            _fit(change, regressor, table.place),
            _fit(found.gain, regressor, table.place) if found.gain else None,
        )

    def check_scale(self, features: Mapping[str, float]) -> list[str]:
        """The features that are a little outside the table's range. One far outside is refused."""
        if missing := self.ranges.keys() - features.keys():
            raise InputError(
                f"The table's column {min(missing)} is none that `predict` can compute; "
                f"fit again with --without {min(missing)}."
            )
        outside = []
        for name, (low, high) in self.ranges.items():
            excess = max(low - features[name], features[name] - high) - 1e-6
            if excess > _TOLERANCE * (high - low) and self._must_be_in_range(name):
                raise InputError(
                    f"{name} is {features[name]:.3g}, off the scale of the forecaster's table "
                    f"({low:.3g} to {high:.3g}), so a forecast would be a guess; build a table "
                    "from corpora and runs like yours with `peranssumm forecast table`."
                )
            if excess > 0:
                outside.append(name)
        return outside

    def _must_be_in_range(self, name: str) -> bool:
        """A single metric that no formula reads says nothing that the source's score does not."""
        formulas = [fitted.formula for fitted in (self.change, self.gain) if fitted]
        read = {part for formula in formulas for term in formula.terms for part in term.split("*")}
        return name in read | {SOURCE_SCORE} or not name.startswith("source_")

    def save(self, path: Path) -> None:
        record = {"format": _FORMAT} | asdict(self)
        path.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path = DEFAULT) -> "Forecaster":
        try:
            record = json.loads(Path(path).read_bytes())
            check_release(path, record["format"], _FORMAT)
            return cls(
                TableRecipe.from_json(json.dumps(record["recipe"]), str(path)),
                int(record["domains"]),
                {name: (float(low), float(high)) for name, (low, high) in record["ranges"].items()},
                _load_fitted(record["change"]),
                record["gain"] and _load_fitted(record["gain"]),
            )
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path}: this is no forecaster; make one with `peranssumm forecast fit TABLE -o`."
            ) from error


def _fit(outcome: Outcome, regressor: str | None, place: str) -> Fitted:
    # Only rows like the question that `predict` asks: no tuning, and another corpus.
    counted = (outcome.column(TUNED) == 0) & (outcome.sources != outcome.targets)
    names = [regressor] if regressor else [name for name in REGRESSORS if name != "xgboost"]
    errors = {name: np.abs(Trial(name, outcome).errors) for name in names}
    counted &= ~np.isnan(errors[names[0]])
    if not counted.any():
        raise InputError(f"{place}: no row leads from one corpus to another untuned; add some.")
    # A domain counts once, however many corpora it was divided into.
    _, domain, sizes = np.unique(
        outcome.target_domains[counted], return_inverse=True, return_counts=True
    )
    weights = 1 / sizes[domain]
    best = min(names, key=lambda name: np.average(errors[name][counted] ** 2, weights=weights))
    margin = np.quantile(errors[best][counted], COVERAGE, weights=weights, method="inverted_cdf")
    return Fitted(best, REGRESSORS[best](outcome), float(margin))


def _load_fitted(record: dict[str, Any]) -> Fitted:
    kind = TreeFormula if "booster" in record["formula"] else LinearFormula
    return Fitted(record["regressor"], kind(**record["formula"]), float(record["margin"]))
