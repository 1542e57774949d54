"""Tables of features and scores, and the outcomes that they let us forecast."""

import csv
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...formats.reading import source_entries
from ...formats.records import ReadOptions, TableRow, all_good
from ...formats.source import open_source
from . import TableRecipe

Row = Mapping[str, str | float | bool]

FEWEST_DOMAINS = 3
_NAMES = ("source", "target", "source_domain", "target_domain", "recipe")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}

SOURCE_SCORE, TUNED, DISTANCE = "source_score", "ft", "domain_distance"
_ENTROPY = "shannon_entropy"
_SCALE_TOPS = (1, 5, 10, 100)


@dataclass(frozen=True)
class Table:
    """Column names are in lower case, with underscores. `recipe` is None if we did not build it."""

    place: str
    names: dict[str, np.ndarray]
    numbers: dict[str, np.ndarray]
    recipe: TableRecipe | None


def write_table(rows: Sequence[Row], recipe: TableRecipe, path: Path) -> None:
    """Each row carries the recipe, which so survives sorting, filtering and joining."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [*rows[0], "recipe"], lineterminator="\n")
        writer.writeheader()
        for row in rows:
            cells = {k: round(v, 6) if isinstance(v, float) else v for k, v in row.items()}
            writer.writerow(cells | {"recipe": recipe.to_json()})


def read_table(path: str | Path) -> Table:
    place, rows = str(path), _rows(path)
    names, numbers = {}, {}
    for column in next(iter(rows.values())):
        cells = {line: row.get(column, "") for line, row in rows.items()}
        if column in _NAMES:
            if blank := [line for line, cell in cells.items() if not cell]:
                raise InputError(f"{blank[0]}: {column} is empty; fill it in.")
            names[column] = np.array(list(cells.values()))
        elif not re.fullmatch(r"(unnamed|column)_\d+|index|id|", column):
            values = {line: _number(cell) for line, cell in cells.items()}
            bad = [line for line, value in values.items() if value is None]
            if not bad:
                numbers[column] = np.array(list(values.values()))
            elif len(bad) < len(values) or column == TUNED:
                raise InputError(
                    f"{bad[0]}: {column} is {cells[bad[0]][:30]!r}, not a number or a truth "
                    "value; correct it, or remove the row or the column."
                )
    recipes = {TableRecipe.from_json(text, place) for text in set(names.pop("recipe", ()))}
    if len(recipes) > 1:
        raise InputError(
            f"{place}: its rows were computed by different recipes and share no scale; "
            "build it in one go with `peranssumm forecast table`."
        )
    names = {column: np.char.lower(cells) for column, cells in names.items()}
    return Table(place, names, numbers, next(iter(recipes), None))


def _rows(path: str | Path) -> dict[str, dict[str, str]]:
    """Each row's cells, by its place in the file."""
    # The header is the line that has the columns which are named here.
    options = ReadOptions(question_column="source", answer_column="target")
    with open_source(path) as source:
        found = list(all_good(source_entries(source, options)))
    rows = {
        row.place: {_column_key(name): cell for name, cell in row.record.items()}
        for row in found
        if isinstance(row, TableRow)
    }
    if not rows or not {"source", "target"} <= next(iter(rows.values())).keys():
        raise InputError(
            f"{path}: there are no rows under the columns source and target; "
            "give a CSV file such as `peranssumm forecast table` writes."
        )
    return rows


def _column_key(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def _number(cell: str) -> float | None:
    try:
        value = _TRUTH[cell.lower()] if cell.lower() in _TRUTH else float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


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
    for name in set(map(_column_key, without)):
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
