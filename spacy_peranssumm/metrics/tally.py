"""Every metric is a function of counts that add up over threads, so resampling is only a sum."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ..formats.scored import ScoredThread
from ..labels import PERSPECTIVES

Values = dict[str, float]
# Shows the progress of a metric's steps.
Track = Callable[[range], Iterable[int]]
AVERAGES = {
    "TASK_A": ("CLASSIFICATION_Weighted_F1", "STRICT_MATCHING_F1", "PROPORTIONAL_MATCHING_F1"),
    "RELEVANCE": ("ROUGE1", "ROUGE2", "ROUGEL", "BERTScore", "METEOR", "BLEU"),
    "FACTUALITY": ("AlignScore", "SummaC"),
}


@dataclass(frozen=True)
class Tally:
    """`counts` is threads x labels x statistics; `reduce` scores their sum over threads."""

    counts: np.ndarray
    reduce: Callable[[np.ndarray], Values]

    def values(self, weights: np.ndarray | None = None) -> Values:
        """The scores when each thread counts `weights` times."""
        if weights is None:
            return self.reduce(self.counts.sum(axis=0))
        return self.reduce(np.einsum("t,tls->ls", weights, self.counts))

    def label_values(self, label: int) -> Values:
        """The scores of one label, or none if nothing was counted for it."""
        totals = self.counts[:, [label]].sum(axis=0)
        return self.reduce(totals) if totals.any() else {}


def scored_labels(gold: Sequence[ScoredThread], *runs: Sequence[ScoredThread]) -> list[str]:
    """The labels in use. Macro F1 is over all five perspectives unless the gold has its own."""
    in_gold = _labels_in(gold)
    default = list(PERSPECTIVES) if in_gold <= PERSPECTIVES.keys() else []
    return default + sorted(in_gold.union(*map(_labels_in, runs)).difference(default))


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def precision_recall_f1(name: str, matched: float, predicted: float, gold: float) -> Values:
    return {
        f"{name}_P": ratio(matched, predicted),
        f"{name}_R": ratio(matched, gold),
        f"{name}_F1": ratio(2 * matched, predicted + gold),
    }


def _labels_in(threads: Sequence[ScoredThread]) -> set[str]:
    return {
        label
        for thread in threads
        for by_label in (thread.spans, thread.summaries)
        for label, content in by_label.items()
        if content
    }


def with_averages(values: Values) -> Values:
    """Add each average whose parts are all there, right after the last of them."""
    result: Values = {}
    for key, value in values.items():
        result[key] = value
        for name, parts in AVERAGES.items():
            if key in parts and all(part in result for part in parts):
                result[name] = fmean(result[part] for part in parts)
    return result
