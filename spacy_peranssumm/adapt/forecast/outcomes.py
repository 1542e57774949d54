"""What a table lets us forecast, and from which of its columns."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from .table import FEWEST_DOMAINS, Table, column_key

SOURCE_SCORE, TUNED, DISTANCE = "source_score", "ft", "domain_distance"
_ENTROPY = "shannon_entropy"
_SCALE_TOPS = (1, 5, 10, 100)


@dataclass(frozen=True)
class Outcome:
    """Rows of features and the value to forecast. `start` is the known score it is added to."""

    names: list[str]
    features: np.ndarray
    values: np.ndarray
    start: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    source_domains: np.ndarray
    target_domains: np.ndarray

    def column(self, name: str) -> np.ndarray:
        return self.features[:, self.names.index(name)]

    def rows(self, chosen: np.ndarray) -> "Outcome":
        return replace(self, **{k: v[chosen] for k, v in vars(self).items() if k != "names"})


@dataclass(frozen=True)
class Outcomes:
    """`change` is target score less source score. `gain` is what tuning on the target adds."""

    change: Outcome
    gain: Outcome | None
    metrics: list[str]
    leaking: list[str]


def outcomes(table: Table, without: Collection[str] = ()) -> Outcomes:
    numbers = dict(table.numbers)
    numbers.setdefault(TUNED, np.zeros(len(table.names["target"])))
    if not np.isin(numbers[TUNED], (0, 1)).all():
        raise InputError(f"{table.place}: {TUNED} must be true or false in every row; correct it.")
    metrics, before, after = _scores(table)
    leaking = [name for name in numbers if _leaks(name)]
    features = {name: cells for name, cells in numbers.items() if name not in leaking}
    for name in set(map(column_key, without)):
        if name in (TUNED, SOURCE_SCORE) or name not in numbers:
            raise InputError(f"{table.place}: {name} is no feature to leave out; check the name.")
        features.pop(name, None)
    features[SOURCE_SCORE] = before
    sources, targets = table.names["source"], table.names["target"]
    domains = dict(zip(sources, table.names.get("source_domain", sources), strict=True))
    domains |= zip(targets, table.names.get("target_domain", targets), strict=True)
    change = Outcome(
        list(features),
        np.column_stack(list(features.values())),
        after - before,
        before,
        sources,
        targets,
        np.array([domains[name] for name in sources]),
        np.array([domains[name] for name in targets]),
    )
    if not _can_be_checked(change):
        raise InputError(
            f"{table.place}: a forecast can only be checked on targets of {FEWEST_DOMAINS} "
            "domains or more, whose scores change; add rows."
        )
    return Outcomes(change, _gain(change), metrics, leaking)


def _leaks(name: str) -> bool:
    """What needs the target's labels. The paper's y_weighted_source holds the target's score."""
    return name.startswith(("target_", "y_")) and name != f"target_{_ENTROPY}"


def _scores(table: Table) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The metrics, and their mean on the source and on the target."""
    numbers = table.numbers
    known = [name.removeprefix("source_") for name in numbers if name.startswith("source_")]
    known = [name for name in known if name != _ENTROPY]
    if paired := [name for name in known if f"target_{name}" in numbers]:
        scaled = [_on_unit_scale(table, name) for name in paired]
        before, after = np.mean(scaled, axis=0)
        return paired, before, after
    if known and "y_drop" in numbers:
        before = np.mean([numbers[f"source_{name}"] for name in known], axis=0)
        return known, before, before - numbers["y_drop"]
    raise InputError(
        f"{table.place}: there is no score to forecast; give a metric's two columns, such as "
        "source_rouge1 and target_rouge1, or the first of them and y_drop."
    )


def _on_unit_scale(table: Table, metric: str) -> np.ndarray:
    """Otherwise a percentage would outweigh all the other metrics together."""
    both = np.array([table.numbers[f"{side}_{metric}"] for side in ("source", "target")])
    for top in _SCALE_TOPS:
        if np.abs(both).max() <= top:
            return both / top
    raise InputError(
        f"{table.place}: source_{metric} and target_{metric} pass 100, so they are no score; "
        "if they are features, name them without those prefixes."
    )


def _gain(change: Outcome) -> Outcome | None:
    """For each untuned row whose source and target also have a tuned one."""
    pairs = list(zip(change.sources, change.targets, strict=True))
    after, is_tuned = change.start + change.values, change.column(TUNED) == 1
    tuned = {pairs[row]: after[row] for row in np.flatnonzero(is_tuned)}
    rows = np.array([row for row in np.flatnonzero(~is_tuned) if pairs[row] in tuned], int)
    gains = np.array([tuned[pairs[row]] - after[row] for row in rows])
    gain = replace(change.rows(rows), values=gains, start=np.zeros(len(rows)))
    return gain if _can_be_checked(gain) else None


def _can_be_checked(outcome: Outcome) -> bool:
    return len(set(outcome.target_domains)) >= FEWEST_DOMAINS and np.ptp(outcome.values) > 1e-9
