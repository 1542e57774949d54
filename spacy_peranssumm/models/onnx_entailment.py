"""The default NLI model with our changes, on ONNX Runtime, so that the check needs no torch."""

import gzip
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import BoundedSemaphore, Lock
from typing import Any, NamedTuple

import numpy as np

from ..errors import SetupError
from .bert import Weights, unpacked
from .hub import ENTAILMENT_MODEL, model_file, model_folder
from .onnx_encoder import one_core_options, worker_count

# The network without its weights, as `export_entailment` writes it.
GRAPH = Path(__file__).with_name("entailment.onnx.gz")
# What we trained, as benchmarks/fit_check.py writes it.
CHANGES = Path(__file__).with_name("entailment.npz")
LAYERS = 12
WORD_VECTORS = "deberta.embeddings.word_embeddings.weight"

# Of the default model's last layer. Our changes fit no other training of the same network.
_DIGEST = "ee05cf876446eef2"
_MAX_TOKENS = 512
# Larger weights overflow the 8-bit products of processors that lack VNNI.
_LARGEST_WEIGHT = 64
_LOADING = Lock()


class Marked(NamedTuple):
    """A text, and for each of its characters a small number that the model is given with it."""

    text: str
    kinds: np.ndarray


class PairTokens(NamedTuple):
    """`places` count through the premise's characters and on through the claim's; -1 is none."""

    ids: np.ndarray
    kinds: np.ndarray
    places: np.ndarray


def is_default_model(model: str) -> bool:
    """Whether this is the default model, or a folder with a copy of it."""
    from safetensors import SafetensorError, safe_open

    if model == ENTAILMENT_MODEL or not (folder := model_folder(model)):
        return model == ENTAILMENT_MODEL
    try:
        last = safe_open(folder / "model.safetensors", "numpy").get_tensor("classifier.weight")
    except (OSError, SafetensorError, TypeError):
        return False
    return sha256(last.tobytes()).hexdigest().startswith(_DIGEST)


def score_characters(model: str, premise: Marked, claim: Marked) -> list[np.ndarray]:
    """For each text, each token's logit at the token's last character. Thread-safe."""
    with _LOADING:
        network = _network(model)
    tokens = pair_tokens(model, premise, claim)
    scores = np.full(len(premise.text) + len(claim.text) + 1, -np.inf)
    logits = network.read(tokens)
    scores[tokens.places] = np.where(tokens.places < len(premise.text), *logits.T)
    return np.split(scores[:-1], [len(premise.text)])


def pair_tokens(model: str, premise: Marked, claim: Marked) -> PairTokens:
    """Cut to 512 tokens, and in lower case, since capitals in a post mean little."""
    # Lower-casing can lengthen a letter, which would move the offsets.
    texts = (part.text.replace("İ", "i").replace("’", "'").lower() for part in (premise, claim))
    with _LOADING:
        tokenizer = _tokenizer(model)
    tokens = tokenizer.encode(*texts)
    pairs = zip(tokens.sequence_ids, tokens.offsets, strict=True)
    places = np.array([-1 if n is None else n * len(premise.text) + at[1] - 1 for n, at in pairs])
    kinds = np.concatenate([premise.kinds, claim.kinds, [0]])
    return PairTokens(np.array(tokens.ids), kinds[places], places)


@cache
def _tokenizer(model: str) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(model_file(model, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    tokenizer.encode_special_tokens = True  # "[SEP]" in a post is text.
    return tokenizer


def distance_buckets(length: int) -> np.ndarray:
    """DeBERTa's bucket for each two tokens. Beyond 128 tokens apart, buckets widen."""
    apart = np.arange(1 - length, length)
    far = np.ceil(np.log(np.maximum(np.abs(apart), 128) / 128) / np.log(511 / 128) * 127) + 128
    signed = np.where(np.abs(apart) <= 128, apart, np.sign(apart) * far).astype(np.int64)
    return 256 + signed[np.subtract.outer(np.arange(length), np.arange(length)) + length - 1]


class _Network:
    def __init__(self, model: str) -> None:
        import onnxruntime
        from safetensors import SafetensorError, safe_open

        try:
            checkpoint = safe_open(model_file(model, "model.safetensors"), "numpy")
            graph = _filled_graph(checkpoint, unpacked(CHANGES.read_bytes()))
            # Most of the file is this table, of which a run needs few rows. They stay on disk.
            self._word_vectors = checkpoint.get_slice(WORD_VECTORS)
        except SafetensorError as error:
            raise SetupError(f"{model}: model.safetensors is damaged; get it again.") from error
        self._session = onnxruntime.InferenceSession(
            graph,
            one_core_options(),
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # It is slower than its two steps.
        )
        self._buckets = distance_buckets(_MAX_TOKENS)
        # More runs than cores would starve the threads that wait for a server.
        self._cores = BoundedSemaphore(worker_count())

    def read(self, tokens: PairTokens) -> np.ndarray:
        words = np.concatenate([self._word_vectors[at : at + 1] for at in tokens.ids.tolist()])
        table = self._buckets[: len(words), : len(words)]
        first, last = table[0, -1], table[-1, 0]
        inputs = {"words": words, "kind": tokens.kinds.astype(np.int64), "places": table - first}
        with self._cores:
            return self._session.run(None, inputs | {"buckets": np.arange(first, last + 1)})[0]


_network = cache(_Network)


def _filled_graph(checkpoint: Any, changes: Weights) -> bytes:
    import onnx

    known = set(checkpoint.keys())

    def tuned(name: str) -> np.ndarray:
        values = checkpoint.get_tensor(name) if name in known else np.zeros(1, np.float32)
        if f"{name}_up" not in changes:
            return values + changes.get(name, 0)
        up, down = (changes[name + p] * changes[f"{name}{p}_scale"] for p in ("_up", "_down"))
        return values + up @ down

    model = onnx.load_model_from_string(gzip.decompress(GRAPH.read_bytes()))
    for slot in [slot for slot in model.graph.input if "." in slot.name]:
        layer, _, part = slot.name.rpartition(".")
        if part in ("int8", "scale"):
            values = tuned(f"{layer}.weight") / changes[f"{layer}.damping"]
            scale = np.abs(values).max(1) / _LARGEST_WEIGHT
            values = scale if part == "scale" else (values.T / scale).round().astype(np.int8)
        else:
            values = tuned(slot.name)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, slot.name))
        model.graph.input.remove(slot)
    return model.SerializeToString()
