"""Scores one run against the gold, and compares two."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import InputError, SetupError
from ..formats.scored import ScoredThread
from . import QUICK, MetricModels, chosen_metrics
from .bootstrap import RESAMPLES, Interval, bootstrap
from .kappa import kappa_tally
from .mentions import mention_tally
from .offsets import confusion_matrix, offset_tally
from .pairing import Pairing, name_ids, pair_threads
from .spans import span_tally
from .tally import Tally, Track, Values, scored_labels, with_averages

_OF_SPANS = {"spans": span_tally, "offsets": offset_tally, "kappa": kappa_tally}


@dataclass(frozen=True, repr=False)
class Scores:
    """`not_computed` gives, by metric, the cause and the remedy."""

    pairing: Pairing
    labels: list[str]
    tallies: dict[str, Tally]
    not_computed: dict[str, str]

    def __repr__(self) -> str:
        return f"Scores({', '.join(f'{key}={value:.3f}' for key, value in self.values.items())})"

    @property
    def values(self) -> Values:
        """Flat, under the official keys."""
        return self._weighted(np.ones(len(self.pairing.gold)))

    def intervals(self, resamples: int = RESAMPLES) -> dict[str, Interval]:
        """Whole threads are resampled, since the spans and summaries of one are not independent."""
        return bootstrap(self._weighted, len(self.pairing.gold), resamples=resamples)

    def minus(self, other: "Scores", resamples: int = RESAMPLES) -> dict[str, Interval]:
        """This run's lead over `other`, with the same threads drawn for both."""
        if self.pairing.gold != other.pairing.gold:
            raise InputError("two runs can be compared only on the same gold")

        def differences(weights: np.ndarray) -> Values:
            ours, theirs = self._weighted(weights), other._weighted(weights)
            return {key: ours[key] - theirs[key] for key in ours if key in theirs}

        return bootstrap(differences, len(self.pairing.gold), resamples=resamples)

    def by_label(self) -> dict[str, Values]:
        table = {}
        for column, label in enumerate(self.labels):
            values: Values = {}
            for name, tally in self.tallies.items():
                if name not in ("kappa", "mentions"):  # Their own keys name the labels.
                    values |= tally.label_values(column)
            # For one label there is nothing to average.
            values.pop("CLASSIFICATION_Weighted_F1", None)
            table[label] = {key.replace("_Macro", ""): value for key, value in values.items()}
        return table

    def confusion(self) -> dict[str, dict[str, int]]:
        """Empty unless the metric `offsets` was computed."""
        if "offsets" not in self.tallies:
            return {}
        return confusion_matrix(self.pairing.predicted, self.pairing.gold, self.labels)

    def notes(self) -> list[str]:
        """What a reader of the numbers has to know."""
        notes = self.pairing.notes()
        if foreign := sorted(set(self.labels) - set(scored_labels(self.pairing.gold))):
            notes.append(f"Predicted labels that the gold never uses: {name_ids(foreign)}.")
        summarised = any(thread.summaries for thread in self.pairing.predicted)
        if not summarised and self.tallies.keys() - {*_OF_SPANS, "mentions"}:
            notes.append("The predictions hold no summaries, so each was scored as empty.")
        return notes + [f"{name} not computed: {why}" for name, why in self.not_computed.items()]

    def _weighted(self, weights: np.ndarray) -> Values:
        values: Values = {}
        for tally in self.tallies.values():
            values |= tally.values(weights)
        return with_averages(values)


def score(
    predicted: Sequence[ScoredThread],
    gold: Sequence[ScoredThread],
    metrics: str | Iterable[str] = QUICK,
    *,
    models: MetricModels | None = None,
    progress: Callable[[str, range], Iterable[int]] = lambda metric, steps: steps,
) -> Scores:
    """Threads are matched by id. A metric whose model or data is missing spares the others."""
    names = chosen_metrics(metrics)
    pairing = pair_threads(predicted, gold)
    labels = scored_labels(pairing.gold, pairing.predicted)
    # Most gold has no mentions, which is worth a note only if nothing else was asked for.
    names = tuple(n for n in names if n != "mentions" or _has_mentions(pairing)) or names
    tallies, not_computed = {}, {}
    for name in names:
        try:
            track = partial(progress, name)
            tallies[name] = _tally(name, pairing, labels, models or MetricModels(), track)
        except (InputError, SetupError) as error:
            not_computed[name] = str(error)
    return Scores(pairing, labels, tallies, not_computed)


def _has_mentions(pairing: Pairing) -> bool:
    return any(scored.thread and scored.thread.mentions for scored in pairing.gold)


def _tally(
    name: str, pairing: Pairing, labels: list[str], models: MetricModels, track: Track
) -> Tally:
    if name == "mentions":
        if not _has_mentions(pairing):
            raise InputError("the gold holds no mentions; give a gold that does.")
        sides = pairing.predicted, pairing.gold
        return mention_tally(*([scored.thread for scored in side] for side in sides))
    if name in _OF_SPANS:
        if not any(thread.spans for thread in pairing.gold):
            raise InputError("the gold holds no spans; give a gold that does.")
        return _OF_SPANS[name](pairing.predicted, pairing.gold, labels)
    from .summaries import summary_tally  # Its libraries take seconds to load.

    return summary_tally(name, pairing, labels, models, track)
