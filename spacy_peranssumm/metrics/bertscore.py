"""BERTScore F1 (Zhang et al., 2020), without IDF weights or baseline rescaling."""

from collections.abc import Sequence
from typing import Any

from ..models.pretrained import (
    batches,
    load_network,
    load_tokenizer,
    pretrained,
    require_architecture,
    require_models,
)
from . import MetricModels

MODEL = MetricModels.bertscore
_MAX_TOKENS = 512
_PAIRS_IN_MEMORY = 64


class BertScore:
    """`layer` counts from 1. Only the defaults give the shared task's BERTScore."""

    def __init__(self, model: str = MODEL, layer: int = 17) -> None:
        require_models("BERTScore")
        from transformers import AutoConfig, AutoModel

        config = pretrained(AutoConfig, model)
        config.num_hidden_layers = min(layer, config.num_hidden_layers)
        self._tokenizer = load_tokenizer(model)
        self._network = load_network(AutoModel, model, config=config)

    @classmethod
    def official(cls, model: str = MODEL) -> "BertScore":
        require_models("BERTScore")
        require_architecture(model, MODEL, ("roberta", 24, 1024))
        return cls(model)

    def __call__(self, predictions: Sequence[str], references: Sequence[str]) -> list[float]:
        """One score per pair, 0 if either text is empty. Only 512 tokens of a text count."""
        pairs = list(zip(predictions, references, strict=True))
        scores = []
        for first in range(0, len(pairs), _PAIRS_IN_MEMORY):
            block = pairs[first : first + _PAIRS_IN_MEMORY]
            vectors = self._token_vectors({text for pair in block for text in pair})
            scores += [_f1(vectors[ours], vectors[theirs]) for ours, theirs in block]
        return scores

    def _token_vectors(self, texts: set[str]) -> dict[str, Any]:
        ordered = sorted(texts)
        # RoBERTa reads a first word as any other only if a space precedes it.
        spaced = [f" {text.strip()}".rstrip() for text in ordered]
        encodings = [
            self._tokenizer(text, truncation=True, max_length=_MAX_TOKENS) for text in spaced
        ]
        vectors = {}
        for indices, batch in batches(self._tokenizer, encodings):
            states = self._network(**batch.to(self._network.device)).last_hidden_state
            states = states / states.norm(dim=-1, keepdim=True)
            for index, row, mask in zip(indices, states, batch["attention_mask"], strict=True):
                vectors[ordered[index]] = row[mask.bool()]
        return vectors


def _f1(prediction: Any, reference: Any) -> float:
    """The start and end markers can be a token's best match, but are not themselves scored."""
    if min(len(prediction), len(reference)) <= 2:
        return 0.0
    similarity = prediction @ reference.T
    precision = similarity[1:-1].amax(dim=1).mean()
    recall = similarity[:, 1:-1].amax(dim=0).mean()
    return float(2 * precision * recall / (precision + recall))
