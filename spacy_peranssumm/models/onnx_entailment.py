"""The default NLI model on ONNX Runtime, so that checking a summary needs no torch."""

import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import BoundedSemaphore, Lock

import numpy as np

from ..errors import SetupError
from .hub import model_file
from .names import ENTAILMENT_MODEL
from .onnx_encoder import one_core_options, worker_count

# The network without its weights, as `export_entailment` writes it.
GRAPH = Path(__file__).with_name("entailment.onnx.gz")

_RELATIONS = ("contradiction", "entailment", "neutral")
# What the graph fixes of a model's config.json.
_SHAPE = {
    "model_type": "deberta-v2",
    "hidden_size": 384,
    "num_hidden_layers": 12,
    "num_attention_heads": 6,
    "position_buckets": 256,
    "vocab_size": 128100,
    "id2label": {str(index): relation for index, relation in enumerate(_RELATIONS)},
}
_MAX_TOKENS = 512
_LOADING = Lock()


def fits_graph(model: str) -> bool:
    """Whether this is the default model, or a folder with a copy of it."""
    try:
        config = json.loads(Path(model, "config.json").read_bytes())
    except (OSError, ValueError):
        return model == ENTAILMENT_MODEL
    return _SHAPE.items() <= config.items()


@dataclass(frozen=True)
class OnnxEntailment:
    """Loads on first use, once per process. A pair's result does not depend on the others."""

    model: str = ENTAILMENT_MODEL

    def probabilities(self, pairs: Sequence[tuple[str, str]], relation: str) -> np.ndarray:
        """P(`relation`) for each (premise, hypothesis). A pair is cut to 512 tokens."""
        if not pairs:
            return np.zeros(0, np.float32)
        with _LOADING:
            network = _network(self.model)
        odds = np.exp([network.logits(*pair) for pair in pairs])
        return odds[:, _RELATIONS.index(relation)] / odds.sum(1)


class _Network:
    def __init__(self, model: str) -> None:
        import onnx
        import onnxruntime
        from safetensors import SafetensorError, safe_open
        from tokenizers import Tokenizer

        graph = gzip.decompress(GRAPH.read_bytes())
        names = [tensor.name for tensor in onnx.load_model_from_string(graph).graph.initializer]
        try:
            with safe_open(model_file(model, "model.safetensors"), "numpy") as file:
                weights = [file.get_tensor(name) for name in names]
        except SafetensorError as error:
            raise SetupError(f"{model}: model.safetensors is damaged; get it again.") from error
        options = one_core_options()
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, weights))
        options.add_external_initializers(names, values)
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(model_file(model, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a post is text.
        # More runs than cores would starve the threads that wait for a server.
        self._cores = BoundedSemaphore(worker_count())

    def logits(self, premise: str, hypothesis: str) -> np.ndarray:
        ids = np.array([self._tokenizer.encode(premise, hypothesis).ids], np.int64)
        with self._cores:
            return self._session.run(None, {"input_ids": ids})[0][0]


_network = cache(_Network)
