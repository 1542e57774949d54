"""The scorer as a Hugging Face module: `evaluate.load(spacy_peranssumm.metrics.EVALUATE_MODULE)`.

`evaluate` runs a copy of this file from its own cache, so the imports are absolute.
"""

import json
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import datasets
import evaluate

from spacy_peranssumm.formats.scored import ScoredThread
from spacy_peranssumm.metrics import QUICK, MetricModels
from spacy_peranssumm.metrics.scoring import score

_INPUTS = """
Args:
    predictions, references: records in the thread, PUMA or submission format, as dicts or JSON
        strings, equally many, matched by id.
    metrics: names as for `peranssumm evaluate --metrics`.
    models: a MetricModels, for models that are kept in folders.
Returns:
    The scores under the official keys. Misfit ids and metrics left out are reported as warnings.
"""


class PerAnsSumm(evaluate.Metric):
    """Records travel as JSON strings, since Arrow cannot type three formats and any label set."""

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="The PerAnsSumm shared task's scores for perspective spans and summaries.",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": text, "references": text}),
        )

    def add(self, *, prediction: Any = None, reference: Any = None, **others: Any) -> None:
        """Add one predicted and one gold record."""
        self.add_batch(predictions=[prediction], references=[reference], **others)

    def add_batch(self, *, predictions: Any = (), references: Any = (), **others: Any) -> None:
        """Add predicted and gold records."""
        super().add_batch(predictions=_json(predictions), references=_json(references), **others)

    def _compute(
        self,
        *,
        predictions: Sequence[str],
        references: Sequence[str],
        metrics: str | Iterable[str] = QUICK,
        models: MetricModels | None = None,
    ) -> dict[str, float]:
        predicted, gold = (
            [ScoredThread.from_record(json.loads(record)) for record in records]
            for records in (predictions, references)
        )
        scores = score(predicted, gold, metrics, models=models)
        for note in scores.notes():
            warnings.warn(note, stacklevel=3)
        return scores.values


def _json(records: Iterable[Any]) -> list[str]:
    return [record if isinstance(record, str) else json.dumps(record) for record in records]
