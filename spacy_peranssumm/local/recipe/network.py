"""A BERT encoder with token heads in PyTorch, small enough to train on two CPU cores.

It keeps its weights under the names that `models.bert` runs them by. Matrix products are in
bfloat16, which is four times as fast on a CPU that has it.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from ...models.bert import MATRICES, Weights, head_count, layer_count
from ...models.onnx_encoder import pack_windows
from ..segments import split_segments
from .lessons import GOES_ON, LABELS, MENTION, STANCE, Lesson

_BATCH_TOKENS = 1024
_WARM_UP = 0.06
_HEAD_RATE = 2e-3
_DROPOUT = 0.1


class Window(NamedTuple):
    """Tokens that are read together; for each, its segment's number and its characters."""

    lesson: Lesson
    ids: np.ndarray
    segments: np.ndarray
    offsets: np.ndarray


class Network(torch.nn.Module):
    """With a `rank`, only low-rank changes to the layers from `first_tuned` up are learnt."""

    def __init__(
        self, weights: Weights, tokenizer: Any, rank: int = 0, first_tuned: int = 0
    ) -> None:
        super().__init__()
        self.tokenizer, self.layers = tokenizer, layer_count(weights)
        self.peaks: dict[str, torch.Tensor] = {}
        self.fixed: dict[str, torch.Tensor] = {}
        self.learnt = torch.nn.ParameterDict()
        for name, array in weights.items():
            tensor, layer = torch.tensor(array), name.partition("/")[0]
            tuned = int(layer) >= first_tuned if layer.isdigit() else name != "words" and not rank
            if tuned and not (rank and name.endswith(MATRICES)):
                self.learnt[name] = torch.nn.Parameter(tensor)
                continue
            self.fixed[name] = tensor.bfloat16()
            if tuned:
                down = torch.randn(rank, tensor.shape[1]) / tensor.shape[1] ** 0.5
                self.learnt[f"{name}_down"] = torch.nn.Parameter(down)
                self.learnt[f"{name}_up"] = torch.nn.Parameter(torch.zeros(len(tensor), rank))
        self.head = torch.nn.Linear(weights["words"].shape[1], MENTION.stop)
        self.head.bias.data[MENTION] = -2.5

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        weights = self.fixed | {name: value.bfloat16() for name, value in self.learnt.items()}

        def dense(name: str, x: torch.Tensor) -> torch.Tensor:
            if not self.training:
                peak = x[mask].abs().amax(0)
                self.peaks[name] = peak.maximum(self.peaks.get(name, peak))
            y = functional.linear(x, weights[name], weights[f"{name}_bias"])
            if f"{name}_up" in weights:
                y = y + x @ weights[f"{name}_down"].T @ weights[f"{name}_up"].T
            return y

        def norm(name: str, x: torch.Tensor) -> torch.Tensor:
            return functional.layer_norm(x, x.shape[-1:], weights[name], weights[f"{name}_bias"])

        def drop(x: torch.Tensor) -> torch.Tensor:
            if not (self.training and x.requires_grad):
                return x
            # One mask for all the windows of a batch: drawing it is as dear as a layer.
            return x * functional.dropout(torch.ones_like(x[:1]), _DROPOUT)

        batch, length = ids.shape
        hidden = torch.where(mask, 0.0, -1e4).bfloat16()[:, None, None]
        x = drop(norm("norm", weights["words"][ids] + weights["positions"][:length]))
        for layer in range(self.layers):
            split = dense(f"{layer}/qkv", x).view(batch, length, 3, head_count(weights, layer), -1)
            query, key, value = split.permute(2, 0, 3, 1, 4)
            scores = query * query.shape[-1] ** -0.5 @ key.mT + hidden
            read = (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)
            x = norm(f"{layer}/norm1", x + drop(dense(f"{layer}/mix", read)))
            wide = functional.gelu(dense(f"{layer}/widen", x))
            x = norm(f"{layer}/norm2", x + drop(dense(f"{layer}/narrow", wide)))
        return self.head(x.float())

    def windows(self, lesson: Lesson) -> Iterator[Window]:
        """The same windows as the tagger reads."""
        pieces = []
        for number, (start, end, _) in enumerate(split_segments(lesson.text)):
            found = self.tokenizer.encode(f" {lesson.text[start:end]}", add_special_tokens=False)
            shift = start - 1
            pairs = zip(found.ids, found.offsets, strict=True)
            pieces.append(
                [(id, number, max(a, 1) + shift, max(b, 2) + shift) for id, (a, b) in pairs]
            )
        for window in filter(None, pack_windows(pieces)):
            table = np.array(window)
            yield Window(lesson, table[:, 0], table[:, 1], table[:, 2:])

    def read(self, batch: Sequence[Window]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The logits of every token, each token's segment, and the chances of every segment."""
        opening, closing = self.tokenizer.encode("").ids
        lengths = torch.tensor([len(window.ids) for window in batch])[:, None]
        # Few shapes, since each new one is compiled and kept.
        places = torch.arange((int(lengths.max()) + 9) // 8 * 8)
        ids = torch.zeros(len(batch), len(places), dtype=torch.long)
        for row, window in zip(ids, batch, strict=True):
            row[: len(window.ids) + 2] = torch.tensor([opening, *window.ids, closing])
        logits = self(ids, places < lengths + 2)[(places > 0) & (places <= lengths)]
        keys = np.concatenate([w.segments * len(batch) + row for row, w in enumerate(batch)])
        segments = torch.tensor(np.unique(keys, return_inverse=True)[1])
        means = _means(logits[:, : MENTION.start], segments)
        chances = torch.cat([means[:, LABELS].softmax(-1), means[:, GOES_ON:].sigmoid()], 1)
        return logits[:, MENTION], segments, chances

    def arrays(self) -> Weights:
        """What was learnt, and for each matrix the damping that its inputs so far call for."""
        arrays = {name: value.detach().numpy() for name, value in self.learnt.items()}
        for name, peaks in self.peaks.items():
            matrix = self.fixed[name] if name in self.fixed else self.learnt[name].detach()
            damping = (matrix.abs().amax(0).float() / peaks.clamp(min=0.1)).sqrt()
            arrays[f"{name}_damping"] = (damping / damping.median()).numpy()
        return arrays


def fit(
    network: Network, epochs: Sequence[Sequence[Lesson]], rate: float, say: Callable[[str], None]
) -> None:
    order = random.Random(0)
    plan = [list(_batches(network, lessons, order)) for lessons in epochs]
    steps = sum(map(len, plan))
    groups = [{"params": network.learnt.parameters()}]
    groups.append({"params": network.head.parameters(), "lr": _HEAD_RATE})
    optimizer = torch.optim.AdamW(groups, rate, (0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    network.train()
    for number, batches in enumerate(plan, 1):
        total = 0.0
        for batch in order.sample(batches, len(batches)):
            loss = _loss(network, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            total += loss.item()
        say(f"Epoch {number} of {len(plan)}: loss {total / len(batches):.3f}.")


@torch.no_grad()
def predict(network: Network, lessons: Sequence[Lesson]) -> list[np.ndarray]:
    """Chances in the shape of each lesson's targets."""
    network.eval()
    results = {id(lesson): np.zeros_like(lesson.targets) for lesson in lessons}
    for batch in _batches(network, lessons, random.Random(0)):
        logits, segments, chances = network.read(batch)
        rows = iter(torch.cat([chances[segments], logits.sigmoid()], 1).numpy())
        for window in batch:
            for (start, end), row in zip(window.offsets.tolist(), rows, strict=False):
                results[id(window.lesson)][start:end] = row
    return [results[id(lesson)] for lesson in lessons]


def _batches(
    network: Network, lessons: Sequence[Lesson], order: random.Random
) -> Iterator[list[Window]]:
    windows = [window for lesson in lessons for window in network.windows(lesson)]
    batch: list[Window] = []
    for window in sorted(windows, key=lambda w: ((len(w.ids) + 9) // 8, order.random())):
        if (len(batch) + 1) * ((len(window.ids) + 9) // 8 * 8) > _BATCH_TOKENS + 64:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch


def _loss(network: Network, batch: Sequence[Window]) -> torch.Tensor:
    logits, segments, chances = network.read(batch)
    targets = torch.tensor(np.concatenate([w.lesson.targets[w.offsets[:, 1] - 1] for w in batch]))
    targets = targets.float()
    truth = _means(targets[:, : MENTION.start], segments)
    chances = chances.clamp(1e-5, 1 - 1e-5)
    by_segment = functional.binary_cross_entropy(
        chances, truth.nan_to_num().clamp(0, 1), (~truth.isnan()).float(), reduction="sum"
    )
    weights = (~targets.isnan()).float()
    # A stance counts as far as its token is in a mention.
    weights[:, STANCE] *= targets[:, MENTION.start, None].nan_to_num(1.0) / 2
    by_token = functional.binary_cross_entropy_with_logits(
        logits, targets[:, MENTION].nan_to_num(), weights[:, MENTION], reduction="sum"
    )
    return 4 * (by_segment + by_token) / _BATCH_TOKENS


def _means(values: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    sizes = groups.bincount()[:, None]
    return values.new_zeros(len(sizes), values.shape[1]).index_add(0, groups, values) / sizes
