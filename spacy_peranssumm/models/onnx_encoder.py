"""A transformer encoder on ONNX Runtime, with no need for torch."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..errors import SetupError
from ..resources import usable_cores
from .bert import build_graph, onnx_word_vectors, unpacked
from .hub import ENCODER_MODEL, model_file

Item = TypeVar("Item")
Result = TypeVar("Result")
Passage = Sequence[str]

_TEXT_WINDOW = 254
_PASSAGE_WINDOW = 128
_RUN_TOKENS = 512
_MOST_WORKERS = 8
_LOADING = Lock()


class Tokens(NamedTuple):
    """For each token: its vector, the index of its piece, and its offsets in that piece."""

    states: np.ndarray
    pieces: np.ndarray
    offsets: Sequence[tuple[int, int]]


class Encoder(ABC):
    """The model is loaded on first use, once per process.

    An int8 model scales its activations by the whole batch, so a vector would depend on its
    neighbours. So two texts never share a run, and cores are filled by running several.
    """

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """One mean-pooled float32 unit vector per text. A long text is read whole, in windows."""
        runtime = self._runtime()
        if not texts:
            return np.zeros((0, len(runtime.unit_vector(""))), np.float32)
        return np.stack(map_on_cores(runtime.unit_vector, texts))

    def read(self, pieces: Passage) -> Tokens:
        """The tokens of a passage's pieces, each read beside the neighbouring pieces."""
        return self.read_all([[pieces]])[0]

    def read_all(self, texts: Sequence[Sequence[Passage]]) -> list[Tokens]:
        """The tokens of each text, whose pieces are numbered through all its passages."""
        runtime = self._runtime()
        return [
            Tokens(np.concatenate([part[1:-1] for part in runtime.run(windows)]), pieces, offsets)
            for windows, pieces, offsets in list(map(runtime.tokenize, texts))
        ]

    @abstractmethod
    def contents(self) -> tuple[Path | bytes, str]:
        """The ONNX graph and the text of tokenizer.json."""

    def hub_files(self) -> list[tuple[str, str]]:
        """The model and name of each file that it takes from the hub."""
        return []

    def _runtime(self) -> "_Runtime":
        with _LOADING:
            return _load_runtime(self)


@dataclass(frozen=True)
class OnnxEncoder(Encoder):
    """A model on the hub or in a folder. `layers` keeps only the first layers of a BERT export."""

    model: str = ENCODER_MODEL
    filename: str = "onnx/model_quantized.onnx"
    layers: int | None = None

    def contents(self) -> tuple[Path | bytes, str]:
        path = model_file(self.model, self.filename)
        vocabulary = model_file(self.model, "tokenizer.json").read_text("utf-8")
        return path if self.layers is None else _first_layers(path, self.layers), vocabulary

    def hub_files(self) -> list[tuple[str, str]]:
        return [(self.model, self.filename), (self.model, "tokenizer.json")]

    def __str__(self) -> str:
        return f"{self.model} ({self.filename})"


@dataclass(frozen=True)
class TunedEncoder(Encoder):
    """Layers that we trained, as `bert.packed` gives them, on the hub model's word vectors."""

    layers: bytes = field(repr=False, compare=False)
    base: OnnxEncoder = field(default_factory=OnnxEncoder)
    # Every reading looks its runtime up by equality, and comparing megabytes is slow.
    digest: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "digest", sha256(self.layers).digest())

    def contents(self) -> tuple[Path | bytes, str]:
        path, vocabulary = self.base.contents()
        assert isinstance(path, Path)
        return build_graph(unpacked(self.layers) | onnx_word_vectors(path)), vocabulary

    def hub_files(self) -> list[tuple[str, str]]:
        return self.base.hub_files()

    def __str__(self) -> str:
        return f"The tagger's encoder, built on {self.base}"


@dataclass(frozen=True)
class HeldEncoder(Encoder):
    """A model held in memory, so that it outlives the folder it came from."""

    graph: bytes = field(repr=False)
    vocabulary: str = field(repr=False)

    def contents(self) -> tuple[Path | bytes, str]:
        return self.graph, self.vocabulary

    def __str__(self) -> str:
        return "The fine-tuned encoder"


def map_on_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Threads are enough, since ONNX Runtime releases the interpreter lock."""
    workers = min(worker_count(), len(items))
    if workers <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))


def bounded_groups(
    items: Iterable[Item], size: Callable[[Item], int], most: int
) -> Iterator[list[Item]]:
    """The items, in order, in groups whose sizes add up to `most` or less, or else alone."""
    group: list[Item] = []
    total = 0
    for item in items:
        total += size(item)
        if group and total > most:
            yield group
            group, total = [], size(item)
        group.append(item)
    if group:
        yield group


def pack_windows(pieces: Iterable[Sequence[Item]]) -> Iterator[list[Item]]:
    """All the tokens, in order, in windows that break inside a piece only if it is too long."""
    parts = (part for piece in pieces if piece for part in _chunks(piece, _PASSAGE_WINDOW))
    return (list(chain(*group)) for group in bounded_groups(parts, len, _PASSAGE_WINDOW))


def worker_count() -> int:
    """OMP_NUM_THREADS if it is set, else the cores that this process may use."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    if setting.isdecimal() and int(setting) > 0:
        return int(setting)
    return min(usable_cores(), _MOST_WORKERS)


def one_core_options() -> Any:
    """The options of an ONNX Runtime session that uses one core and reports to no one."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return options


class _Runtime:
    def __init__(self, encoder: Encoder) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = one_core_options()
        try:
            graph, vocabulary = encoder.contents()
            self.session = onnxruntime.InferenceSession(
                # This fusion is slower than the two steps that it replaces.
                graph,
                options,
                ["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],
            )
            self.tokenizer = Tokenizer.from_str(vocabulary)
        except SetupError:
            raise
        except Exception as error:  # None of the three libraries has a base class for its errors.
            raise SetupError(
                f"{encoder}: the model or its tokenizer.json is damaged "
                f"({type(error).__name__}); get it again."
            ) from error
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.markers = self.tokenizer.encode("").ids
        self.inputs = [node.name for node in self.session.get_inputs()]

    def tokenize(
        self, passages: Sequence[Passage]
    ) -> tuple[list[list[int]], np.ndarray, list[tuple[int, int]]]:
        """The windows of token ids, and each token's piece and offsets."""
        pieces = list(chain(*passages))
        found = self.tokenizer.encode(pieces, is_pretokenized=True, add_special_tokens=False)
        owners, ids = np.array(found.word_ids, int), found.ids
        bounds = np.searchsorted(owners, np.arange(len(pieces) + 1)).tolist()
        by_piece = (ids[start:end] for start, end in pairwise(bounds))
        windows = [w for passage in passages for w in pack_windows(islice(by_piece, len(passage)))]
        return windows or [[]], owners, found.offsets

    def run(self, windows: Iterable[Sequence[int]]) -> Iterator[np.ndarray]:
        """The states of each window's tokens, between those of its two markers."""
        marked = ([self.markers[0], *ids, self.markers[-1]] for ids in windows)
        for group in bounded_groups(marked, len, _RUN_TOKENS if "lengths" in self.inputs else 0):
            ids, lengths = np.array([list(chain(*group))], np.int64), list(map(len, group))
            feed = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
                "position_ids": np.concatenate([np.arange(n, dtype=np.int64) for n in lengths])[
                    None
                ],
                "lengths": np.array(lengths, np.int64),
            }
            states = self.session.run(None, {name: feed[name] for name in self.inputs})[0][0]
            yield from (states[a:b] for a, b in pairwise(accumulate(lengths, initial=0)))

    def unit_vector(self, text: str) -> np.ndarray:
        ids = self.tokenizer.encode(text, add_special_tokens=False).ids
        total = np.sum([part.sum(0) for part in self.run(_chunks(ids, _TEXT_WINDOW))], axis=0)
        return total / np.linalg.norm(total)


_load_runtime = lru_cache(maxsize=4)(_Runtime)


def _chunks(ids: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [ids[start : start + size] for start in range(0, len(ids) or 1, size)]


def _first_layers(path: Path, layers: int) -> bytes:
    """The graph of a BERT export, cut after its first layers."""
    import onnx
    from onnx.utils import Extractor

    model = onnx.load_model_from_string(path.read_bytes())
    output = f"/encoder/layer.{layers - 1}/output/LayerNorm/Add_1_output_0"
    model.graph.value_info.append(
        onnx.helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)
    )
    inputs = [node.name for node in model.graph.input]
    return Extractor(model).extract_model(inputs, [output]).SerializeToString()
