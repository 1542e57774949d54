"""BERT and RoBERTa encoders as int8 ONNX graphs, built from their weights with no need for torch.

The hub has no ONNX file for the models that we tune, and the package may hold only what we
trained. So the graph is put together here from the hub's weights and ours.
"""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

Weights = dict[str, np.ndarray]

MATRICES = ("qkv", "mix", "widen", "narrow")
_LAYER_PARTS = {
    "qkv": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "mix": ["attention.output.dense"],
    "norm1": ["attention.output.LayerNorm"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
    "norm2": ["output.LayerNorm"],
}
_POSITIONS = 160
_FUSED = "com.microsoft"
# Seven bits, since sums of 8-bit products overflow on processors without VNNI.
_LARGEST = 63


def read_checkpoint(path: Path, layers: int) -> Iterator[tuple[str, np.ndarray]]:
    """The first layers of a model.safetensors under our names, one array at a time."""
    from safetensors import safe_open

    with safe_open(path, "numpy") as file:
        is_roberta = any(name.startswith("roberta.") for name in file.keys())  # noqa: SIM118

        def tensor(name: str) -> np.ndarray:
            return file.get_tensor("roberta." * is_roberta + name)

        positions = tensor("embeddings.position_embeddings.weight")[2 * is_roberta :]
        yield "words", tensor("embeddings.word_embeddings.weight")
        yield (
            "positions",
            positions[:_POSITIONS] + tensor("embeddings.token_type_embeddings.weight")[0],
        )
        for ours, theirs in (("", "weight"), ("_bias", "bias")):
            yield f"norm{ours}", tensor(f"embeddings.LayerNorm.{theirs}")
            for layer in range(layers):
                for name, parts in _LAYER_PARTS.items():
                    arrays = [tensor(f"encoder.layer.{layer}.{part}.{theirs}") for part in parts]
                    yield f"{layer}/{name}{ours}", np.concatenate(arrays)


def layer_count(weights: Weights) -> int:
    return sum(name.endswith("/qkv") for name in weights)


def head_count(weights: Mapping[str, Any], layer: int) -> int:
    """A head is 32 wide in MiniLM, and 64 in the larger models."""
    inner, width = weights[f"{layer}/mix"].shape[::-1]
    return inner // (32 if width < 768 else 64)


def quantized(name: str, array: np.ndarray, damping: np.ndarray | None = None) -> Weights:
    """A matrix as small integers, with a scale for each row. Other weights stay as they are.

    A few inputs of a layer are far larger than the rest, and would take up the whole 8-bit range.
    So each input is multiplied by its `damping`, and its weights are divided by it.
    """
    if array.ndim == 1 or name == "positions":
        return {name: array}
    if damping is not None:
        return quantized(name, array / damping) | {f"{name}_damping": damping}
    scale = np.maximum(np.abs(array).max(1), 1e-8) / (_LARGEST if name.endswith(MATRICES) else 127)
    return {name: np.rint(array / scale[:, None]).astype(np.int8), f"{name}_scale": scale}


def build_graph(weights: Weights) -> bytes:
    """`weights` are quantized. The graph maps one row of token ids to the tokens' states.

    The row holds several windows end to end, which spares a pass over the weights for each. It
    comes with each token's position in its window and with the windows' lengths.
    """
    from onnx import TensorProto, helper, numpy_helper

    nodes: list[Any] = []

    def node(kind: str, *inputs: str, domain: str = "", **settings: Any) -> str:
        output = f"step{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [output], domain=domain, **settings))
        return output

    def fused(kind: str, *inputs: str, **settings: Any) -> str:
        return node(kind, *inputs, domain=_FUSED, **settings)

    def dense(name: str, x: str) -> str:
        if f"{name}_damping" in weights:
            x = node("Mul", x, f"{name}_damping")
        return fused("DynamicQuantizeMatMul", x, name, f"{name}_scale", "", f"{name}_bias")

    def norm(name: str, x: str, skipped: str) -> str:
        return node("LayerNormalization", node("Add", x, skipped), name, f"{name}_bias")

    def floats(name: str) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)

    def attention(layer: int, qkv: str) -> str:
        """Each window attends to itself alone."""
        name, heads = f"{layer}/attention", head_count(weights, layer)
        window, read, *parts = (f"{name}/{part}" for part in "window read query key value".split())
        steps = [
            helper.make_node("Split", [window], parts, axis=-1),
            helper.make_node("MultiHeadAttention", parts, [read], domain=_FUSED, num_heads=heads),
        ]
        body = helper.make_graph(steps, name, [floats(window)], [floats(read)])
        windows = node("SplitToSequence", qkv, "lengths", axis=1)
        return node("ConcatFromSequence", node("SequenceMap", windows, body=body), axis=1)

    words = node("Cast", node("Gather", "words", "input_ids"), to=TensorProto.FLOAT)
    words = node("Mul", words, node("Gather", "words_scale", "input_ids"))
    x = norm("norm", words, node("Gather", "positions", "position_ids"))
    for layer in range(layer_count(weights)):
        read = attention(layer, dense(f"{layer}/qkv", x))
        x = norm(f"{layer}/norm1", dense(f"{layer}/mix", read), x)
        wide = fused("Gelu", dense(f"{layer}/widen", x))
        x = norm(f"{layer}/norm2", dense(f"{layer}/narrow", wide), x)

    arrays = {name: a.T if name.endswith(MATRICES) else a for name, a in weights.items()}
    arrays["words_scale"] = weights["words_scale"][:, None]
    inputs: dict[str, Any] = {
        "input_ids": (1, "tokens"),
        "position_ids": (1, "tokens"),
        "lengths": ("windows",),
    }
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info(n, TensorProto.INT64, shape) for n, shape in inputs.items()],
        [floats(x)],
        [numpy_helper.from_array(array, name) for name, array in arrays.items()],
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()


def packed(weights: Weights) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **weights)  # type: ignore[arg-type]
    return buffer.getvalue()


def unpacked(data: bytes) -> Weights:
    """Half-precision numbers, in which small weights are stored, come back as float32."""
    with np.load(io.BytesIO(data)) as file:
        return {k: a.astype(np.float32) if a.dtype.kind == "f" else a for k, a in file.items()}


def onnx_word_vectors(path: Path) -> Weights:
    """The table of word vectors in an int8 BERT export, as `quantized` would give it."""
    from onnx import load_model_from_string, numpy_helper

    tensors = {t.name: t for t in load_model_from_string(path.read_bytes()).graph.initializer}
    table, zero, scale = (
        numpy_helper.to_array(tensors[f"embeddings.word_embeddings.weight_{part}"])
        for part in ("quantized", "zero_point", "scale")
    )
    return {"words": table.astype(np.int16) - zero, "words_scale": np.full(len(table), scale)}
