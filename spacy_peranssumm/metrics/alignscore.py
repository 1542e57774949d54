"""AlignScore-base in its `nli_sp` mode (Zha et al., 2023), from the authors' checkpoint."""

from collections.abc import Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np

from ..errors import SetupError
from ..models.hub import model_file
from ..models.pretrained import (
    batches,
    for_inference,
    load_tokenizer,
    pretrained,
    require_architecture,
    require_models,
)
from . import MetricModels
from .overlap import punkt_sentences

CHECKPOINT = MetricModels.alignscore
ENCODER = MetricModels.alignscore_encoder
_CHECKPOINT_FILE = "AlignScore-base.ckpt"
_WORDS_PER_CHUNK = 350
_MAX_TOKENS = 512


class AlignScore:
    """`checkpoint` is a hub name, a folder or the file. `encoder` gives tokenizer and shape."""

    def __init__(self, checkpoint: str = CHECKPOINT, encoder: str = ENCODER) -> None:
        require_models("AlignScore")
        import torch
        from transformers import AutoConfig, AutoModel

        path = Path(checkpoint)
        if not path.is_file():
            path = model_file(checkpoint, _CHECKPOINT_FILE)
        self._tokenizer = load_tokenizer(encoder)
        base = AutoModel.from_config(pretrained(AutoConfig, encoder))
        head = torch.nn.Linear(base.config.hidden_size, 3)
        network = torch.nn.ModuleDict({"base_model": base, "tri_layer": head})
        try:
            stored = torch.load(path, map_location="cpu", weights_only=True)["state_dict"]
            network.load_state_dict({name: stored[name] for name in network.state_dict()})
        except (UnpicklingError, OSError, EOFError, RuntimeError, LookupError, TypeError) as error:
            raise SetupError(
                f"{path}: not a whole AlignScore-base checkpoint ({type(error).__name__}); "
                f"download {_CHECKPOINT_FILE} from the hub's {CHECKPOINT}."
            ) from error
        self._network = for_inference(network)

    @classmethod
    def official(cls, checkpoint: str = CHECKPOINT, encoder: str = ENCODER) -> "AlignScore":
        require_models("AlignScore")
        require_architecture(encoder, ENCODER, ("roberta", 12, 768))
        return cls(checkpoint, encoder)

    def __call__(self, claims: Sequence[str], contexts: Sequence[str]) -> list[float]:
        """One score per pair. An empty claim, on which the authors' code fails, scores 0."""
        return [self._score(*pair) for pair in zip(claims, contexts, strict=True)]

    def _score(self, claim: str, context: str) -> float:
        sentences = punkt_sentences(claim)
        if not sentences:
            return 0.0
        encodings = [
            self._encode(chunk, sentence) for chunk in _chunks(context) for sentence in sentences
        ]
        aligned = np.zeros(len(encodings))
        base, head = self._network["base_model"], self._network["tri_layer"]
        for indices, batch in batches(self._tokenizer, encodings):
            logits = head(base(**batch.to(base.device)).pooler_output)
            aligned[indices] = logits.softmax(-1)[:, 0].tolist()
        return float(aligned.reshape(-1, len(sentences)).max(axis=0).mean())

    def _encode(self, chunk: str, sentence: str) -> Any:
        """The chunk is cut to fit, unless the sentence alone leaves it no room."""
        room = _MAX_TOKENS - self._tokenizer.num_special_tokens_to_add(pair=True)
        fits = len(self._tokenizer.tokenize(sentence, truncation=True, max_length=room)) < room
        truncation = "only_first" if fits else "longest_first"
        return self._tokenizer(chunk, sentence, truncation=truncation, max_length=_MAX_TOKENS)


def _chunks(context: str) -> list[str]:
    sentences = punkt_sentences(context) or [""]
    size = max(len(sentences) // (len(context.split()) // _WORDS_PER_CHUNK + 1), 1)
    return [" ".join(sentences[first : first + size]) for first in range(0, len(sentences), size)]
