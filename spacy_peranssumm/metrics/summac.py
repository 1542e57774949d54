"""SummaC-Conv (Laban et al., 2022): histograms of entailment, weighed by the authors' weights."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import softmax

from ..dependencies import require
from ..models.pretrained import (
    batches,
    load_network,
    load_tokenizer,
    require_architecture,
    require_models,
)
from . import MetricModels
from .overlap import punkt_sentences

MODEL = MetricModels.summac
_WEIGHTS = Path(__file__).parent / "data" / "summac_conv.json"
_ENTAILMENT = 0
_MAX_TOKENS = 500
_DOCUMENT_SENTENCES = 100
_SUMMARY_SENTENCES = 10


class SummaC:
    def __init__(self, model: str = MODEL) -> None:
        require_models("SummaC")
        from transformers import AutoModelForSequenceClassification

        self._tokenizer = load_tokenizer(model)
        self._network = load_network(AutoModelForSequenceClassification, model)
        stored = json.loads(_WEIGHTS.read_bytes())
        self._weights = {name: np.array(values) for name, values in stored.items()}

    @classmethod
    def official(cls, model: str = MODEL) -> "SummaC":
        require_models("SummaC")
        require_architecture(model, MODEL, ("albert", 24, 2048))
        require("sentencepiece", extra="models", purpose="SummaC's ALBERT tokenizer")
        return cls(model)

    def __call__(self, summaries: Sequence[str], documents: Sequence[str]) -> list[float]:
        """One score per pair."""
        pairs = zip(summaries, documents, strict=True)
        return [self._aggregate(self._entailment(*pair)) for pair in pairs]

    def _entailment(self, summary: str, document: str) -> np.ndarray:
        """Summary sentences x document sentences. With none, the authors score one zero."""
        claims = _sentences(summary)[:_SUMMARY_SENTENCES]
        premises = _sentences(document)[:_DOCUMENT_SENTENCES]
        if not claims or not premises:
            return np.zeros((1, 1))
        # Unasked, transformers 5 leaves out the segment ids that ALBERT was trained with.
        encodings = [
            self._tokenizer(
                premise, claim, truncation=True, max_length=_MAX_TOKENS, return_token_type_ids=True
            )
            for claim in claims
            for premise in premises
        ]
        entailment = np.zeros(len(encodings))
        for indices, batch in batches(self._tokenizer, encodings):
            logits = self._network(**batch.to(self._network.device)).logits
            entailment[indices] = logits.softmax(-1)[:, _ENTAILMENT].tolist()
        return entailment.reshape(len(claims), len(premises))

    def _aggregate(self, entailment: np.ndarray) -> float:
        weights = self._weights
        histograms = np.array([np.histogram(row, weights["bins"])[0] for row in entailment])
        mean = np.mean(histograms @ weights["mlp.weight"].T + weights["mlp.bias"])
        # The last layer has three inputs, and in "mean" mode each is the mean.
        logits = weights["layer_final.weight"] @ np.full(3, mean) + weights["layer_final.bias"]
        return float(softmax(logits)[1])


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in punkt_sentences(text) if len(sentence) > 10]
