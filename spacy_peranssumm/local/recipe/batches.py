"""Cuts texts into the windows that the tagger reads, and stacks windows of like length."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from ...models.onnx_encoder import pack_windows
from ..segments import split_segments


class Batch(NamedTuple):
    """Arrays or tensors. Those after `mask` have a row for each token of the texts.

    `inside` is a token's place in the flattened `ids`. `places` is its last character, counted
    through all the texts. `sizes` has a row for each segment: its number of tokens.
    """

    ids: Any
    mask: Any
    inside: Any
    places: Any
    segments: Any
    sizes: Any


def batches(
    tokenizer: Tokenizer, texts: Sequence[str], size: int, order: random.Random
) -> Iterator[Batch]:
    """Each has about `size` tokens."""
    starts = accumulate(map(len, texts), initial=0)
    windows = [w for pair in zip(texts, starts, strict=False) for w in _windows(tokenizer, *pair)]
    batch: list[np.ndarray] = []
    for window in sorted(windows, key=lambda window: (_padded(window), order.random())):
        if (len(batch) + 1) * _padded(window) > size + 64:
            yield _stacked(tokenizer, batch)
            batch = []
        batch.append(window)
    if batch:
        yield _stacked(tokenizer, batch)


def _windows(tokenizer: Tokenizer, text: str, shift: int) -> Iterator[np.ndarray]:
    """For each token: its id, its segment's number and its last character."""
    pieces = []
    for number, (start, end, _) in enumerate(split_segments(text)):
        # RoBERTa knows a word by the space before it.
        found = tokenizer.encode(f" {text[start:end]}", add_special_tokens=False)
        pairs = zip(found.ids, found.offsets, strict=True)
        pieces.append([(id, number, shift + start + max(stop - 2, 0)) for id, (_, stop) in pairs])
    return map(np.array, filter(None, pack_windows(pieces)))


def _padded(window: np.ndarray) -> int:
    """Few lengths, since on a CPU each new shape is compiled and kept."""
    return (len(window) + 9) // 8 * 8


def _stacked(tokenizer: Tokenizer, windows: Sequence[np.ndarray]) -> Batch:
    opening, closing = tokenizer.encode("").ids
    lengths = np.array([len(window) for window in windows])
    columns = np.arange(_padded(windows[-1]))
    inside = np.flatnonzero((columns > 0) & (columns <= lengths[:, None]))
    tokens, numbers, places = np.concatenate(windows).T
    ids = np.zeros((len(windows), len(columns)), int)
    ids.flat[inside], ids[:, 0], ids[range(len(ids)), lengths + 1] = tokens, opening, closing
    keys = numbers * len(windows) + inside // len(columns)
    _, segments, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return Batch(ids, columns < lengths[:, None] + 2, inside, places, segments, sizes[:, None])
