"""Natural language inference with a small cross-encoder."""

from collections.abc import Sequence
from threading import Lock
from typing import Any

import numpy as np

from .. import extras
from ..errors import SetupError
from .names import ENTAILMENT_MODEL

_BATCH_SIZE = 16
_MAX_TOKENS = 512


class Entailment:
    """Loads its model on first use. Picklable, and safe to call from several threads."""

    def __init__(self, model: str = ENTAILMENT_MODEL) -> None:
        extras.require("torch", extra="models", purpose="The entailment model")
        self.model = model
        self._lock = Lock()
        self._loaded: tuple[Any, Any] | None = None

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.model,)

    def probabilities(
        self, pairs: Sequence[tuple[str, str]], relation: str = "entailment"
    ) -> np.ndarray:
        """P(`relation`) for each (premise, hypothesis); "contradiction" is the other useful one.

        A pair is cut to 512 tokens, so give a long premise in pieces.
        """
        result = np.zeros(len(pairs), dtype=np.float32)
        if not pairs:
            return result
        import torch

        by_length = sorted(range(len(pairs)), key=lambda index: sum(map(len, pairs[index])))
        with self._lock, torch.inference_mode():
            tokenizer, network = self._loaded = self._loaded or self._load()
            column = self._column(network.config.id2label, relation)
            for first in range(0, len(pairs), _BATCH_SIZE):
                batch = by_length[first : first + _BATCH_SIZE]
                inputs = tokenizer(
                    [pairs[index][0] for index in batch],
                    [pairs[index][1] for index in batch],
                    padding=True,
                    truncation=True,
                    max_length=_MAX_TOKENS,
                    return_tensors="pt",
                )
                logits = network(**inputs.to(network.device)).logits
                result[batch] = logits.float().softmax(-1)[:, column].cpu().numpy()
        return result

    def _load(self) -> tuple[Any, Any]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        try:
            tokenizer = AutoTokenizer.from_pretrained(self.model)
            network = AutoModelForSequenceClassification.from_pretrained(self.model)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"{self.model}: could not load the entailment model ({type(error).__name__}); "
                "check the name and the network, or give a folder that holds the model."
            ) from error
        return tokenizer, network.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def _column(self, names: dict[int, str], relation: str) -> int:
        for column, name in names.items():
            if name.lower() == relation:
                return column
        raise SetupError(
            f"{self.model}: the model has no '{relation}' output; "
            "name an NLI model such as cross-encoder/nli-deberta-v3-xsmall."
        )
