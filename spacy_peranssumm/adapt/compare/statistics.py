"""Win rates and agreement with ROUGE. A thread's perspectives are not counted as independent."""

import math
from collections.abc import Sequence

import numpy as np

from ...metrics.bootstrap import bootstrap
from ...metrics.overlap import ROUGE_KEYS, pair_rouge
from .judge import OUTCOMES, Verdict

Figures = dict[str, float | None]

_Z = 1.959964


def preference_figures(verdicts: Sequence[Verdict]) -> Figures:
    """From at least one verdict with a winner. A figure that is undefined is None."""
    _, groups = np.unique([verdict.contest.id for verdict in verdicts], return_inverse=True)
    judged = np.array([OUTCOMES.index(str(verdict.winner)) for verdict in verdicts])
    figures: Figures = {}
    for index, name in enumerate(("a_win", "b_win", "tie")):
        figures[f"{name}s"] = int(np.sum(judged == index))
        figures |= _named(f"{name}_rate", *_rate(judged == index, groups))
    scores = [
        [pair_rouge(summary, v.contest.reference) for summary in (v.contest.a, v.contest.b)]
        for v in verdicts
    ]
    for key in ROUGE_KEYS:
        a, b = np.array([[run[key] for run in both] for both in scores]).T
        by_rouge = np.select([np.isclose(a, b), a > b], [2, 0], 1)
        figures |= {f"a_{key}": float(a.mean()), f"b_{key}": float(b.mean())}
        figures |= _named(f"kappa_{key}", *_kappa_interval(judged, by_rouge, groups))
    decided = [vote for verdict in verdicts for vote in verdict.votes if vote.winner != "tie"]
    for_first = sum(vote.winner == vote.shown_first for vote in decided)
    return figures | {"first_shown_rate": for_first / len(decided) if decided else None}


def _rate(hits: np.ndarray, groups: np.ndarray) -> tuple[float, float, float]:
    """Wilson's interval, at the number of independent items that the groups are worth."""
    rate, sizes = float(hits.mean()), np.bincount(groups)
    variance = np.sum((np.bincount(groups, hits) - rate * sizes) ** 2) / len(hits) ** 2
    worth = min(rate * (1 - rate) / variance, len(hits)) if variance > 1e-12 else len(sizes)
    centre = (rate + _Z**2 / (2 * worth)) / (1 + _Z**2 / worth)
    reach = _Z * math.sqrt(rate * (1 - rate) * worth + _Z**2 / 4) / (worth + _Z**2)
    return rate, max(min(centre - reach, rate), 0.0), min(max(centre + reach, rate), 1.0)


def _kappa_interval(
    judged: np.ndarray, by_rouge: np.ndarray, groups: np.ndarray
) -> tuple[float, float, float]:
    def kappa(draws: np.ndarray) -> dict[str, float]:
        table = np.bincount(3 * judged + by_rouge, draws[groups], minlength=9).reshape(3, 3)
        total = table.sum()
        by_chance = table.sum(axis=0) @ table.sum(axis=1)
        if by_chance == total**2:
            return {"kappa": math.nan}
        return {"kappa": (total * np.trace(table) - by_chance) / (total**2 - by_chance)}

    interval = bootstrap(kappa, int(groups.max()) + 1)["kappa"]
    if interval.low == interval.high:  # One side never varied, so resampling shows nothing.
        return interval.value, math.nan, math.nan
    return interval.value, interval.low, interval.high


def _named(name: str, value: float, low: float, high: float) -> Figures:
    named = {name: value, f"{name}_low": low, f"{name}_high": high}
    return {key: None if math.isnan(number) else float(number) for key, number in named.items()}
