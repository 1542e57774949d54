"""A BERT encoder with token heads in PyTorch, and its training. It uses a GPU if there is one.

It keeps its weights under the names that `models.bert` runs them by. Matrix products are in
bfloat16, which is four times as fast on a CPU that has it.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn import functional
from torch.utils.data import DataLoader

from ...models.bert import MATRICES, Weights, head_count, layer_count
from ...models.hub import model_file
from ...resources import usable_cores
from .batches import Batch, batches
from .lessons import GOES_ON, LABELS, MENTION, STANCE, WORTH, Lesson

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

_WARM_UP = 0.06
_HEAD_RATE = 2e-3
# Worth is a sentence's, but each of its tokens is asked for it.
_WORTH_WEIGHT = 0.2

Result = TypeVar("Result")
# A batch, and the targets of its tokens.
Exercise = tuple[Batch, torch.Tensor]


class Network(torch.nn.Module):
    """With a `rank`, only low-rank changes to the layers from `first_tuned` up are learnt."""

    def __init__(
        self, weights: Weights, model: str, rank: int = 0, first_tuned: int = 0, noise: float = 0.1
    ) -> None:
        super().__init__()
        self.tokenizer, self.layers, self.noise = tokenizer_of(model), layer_count(weights), noise
        self.peaks: dict[str, torch.Tensor] | None = None
        self.fixed: dict[str, torch.Tensor] = {}
        self.learnt = torch.nn.ParameterDict()
        for name, array in weights.items():
            tensor, layer = torch.tensor(array), name.partition("/")[0]
            tuned = int(layer) >= first_tuned if layer.isdigit() else name != "words" and not rank
            if tuned and not (rank and name.endswith(MATRICES)):
                self.learnt[name] = torch.nn.Parameter(tensor)
                continue
            self.fixed[name] = tensor.to(DEVICE, torch.bfloat16)
            if tuned:
                down = torch.randn(rank, tensor.shape[1]) / tensor.shape[1] ** 0.5
                self.learnt[f"{name}_down"] = torch.nn.Parameter(down)
                self.learnt[f"{name}_up"] = torch.nn.Parameter(torch.zeros(len(tensor), rank))
        self.head = torch.nn.Linear(weights["words"].shape[1], WORTH + 1)
        self.head.bias.data[MENTION] = -2.5
        self.to(DEVICE)

    def forward(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """The chances of every segment, and the logits of every token."""
        logits = self.head(self._states(batch).float())
        means = _means(logits[:, : MENTION.start], batch)
        chances = torch.cat([means[:, LABELS].softmax(-1), means[:, GOES_ON:].sigmoid()], 1)
        return chances, logits[:, MENTION.start :]

    def _states(self, batch: Batch) -> torch.Tensor:
        weights = self.fixed | {name: value.bfloat16() for name, value in self.learnt.items()}

        def dense(name: str, x: torch.Tensor) -> torch.Tensor:
            if self.peaks is not None:
                peak = x[batch.mask].abs().amax(0)
                self.peaks[name] = peak.maximum(self.peaks.get(name, peak))
            y = functional.linear(x, weights[name], weights[f"{name}_bias"])
            if f"{name}_up" in weights:
                y = y + x @ weights[f"{name}_down"].T @ weights[f"{name}_up"].T
            return y

        def norm(name: str, x: torch.Tensor) -> torch.Tensor:
            return functional.layer_norm(x, x.shape[-1:], weights[name], weights[f"{name}_bias"])

        def drop(x: torch.Tensor) -> torch.Tensor:
            if not (self.training and x.requires_grad and self.noise):
                return x
            if x.is_cuda:
                return functional.dropout(x, self.noise)
            # One mask for all the windows of a batch: on a CPU, drawing it is as dear as a layer.
            return x * functional.dropout(torch.ones_like(x[:1]), self.noise)

        count, length = batch.ids.shape
        hidden = torch.where(batch.mask, 0.0, -1e4).bfloat16()[:, None, None]
        x = drop(norm("norm", weights["words"][batch.ids] + weights["positions"][:length]))
        for layer in range(self.layers):
            split = dense(f"{layer}/qkv", x).view(count, length, 3, head_count(weights, layer), -1)
            query, key, value = split.permute(2, 0, 3, 1, 4)
            scores = query * query.shape[-1] ** -0.5 @ key.mT + hidden
            read = (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)
            x = norm(f"{layer}/norm1", x + drop(dense(f"{layer}/mix", read)))
            wide = functional.gelu(dense(f"{layer}/widen", x))
            x = norm(f"{layer}/norm2", x + drop(dense(f"{layer}/narrow", wide)))
        return x.flatten(0, 1).index_select(0, batch.inside)

    @torch.no_grad()
    def predict(self, batch: Batch) -> torch.Tensor:
        """Each token's chances, in the columns of a lesson's targets."""
        chances, logits = self.eval()(batch)
        return torch.cat([chances[batch.segments], logits.sigmoid()], 1).half()

    def input_peaks(self, texts: Sequence[str]) -> Weights:
        """How large each input of each matrix gets."""
        self.peaks = {}
        for batch in batches(self.tokenizer, texts, 1024, random.Random(0)):
            self.predict(on_device(batch))
        peaks, self.peaks = self.peaks, None
        return {name: _array(peak) for name, peak in peaks.items()}

    def arrays(self) -> Weights:
        """What was learnt."""
        head = {"head": self.head.weight, "head_bias": self.head.bias}
        return {name: _array(value) for name, value in (dict(self.learnt) | head).items()}


def tokenizer_of(model: str) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(model_file(model, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def on_device(batch: Batch) -> Batch:
    return Batch(*(torch.tensor(array, device=DEVICE) for array in batch))


def in_parallel(job: Callable[[int], Result], count: int) -> Iterator[Result]:
    """Cutting up text takes one core longer than reading it takes a GPU."""
    numbers: Any = range(count)
    workers = min(usable_cores() - 1, count)
    return iter(DataLoader(numbers, None, collate_fn=job, num_workers=workers))


def exercises(epochs: Sequence[Sequence[Lesson]], model: str, size: int) -> list[list[Exercise]]:
    """Each epoch's lessons in batches of about `size` of that model's tokens."""
    return [
        [(on_device(batch), torch.tensor(targets, device=DEVICE)) for batch, targets in epoch]
        for epoch in in_parallel(partial(_epoch, epochs, tokenizer_of(model), size), len(epochs))
    ]


def fit(
    network: Network,
    epochs: Sequence[Sequence[Exercise]],
    rate: float,
    say: Callable[[str], None],
) -> None:
    steps = sum(map(len, epochs))
    groups = [{"params": network.learnt.parameters()}]
    groups.append({"params": network.head.parameters(), "lr": _HEAD_RATE})
    optimizer = torch.optim.AdamW(groups, rate, (0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    for number, epoch in enumerate(epochs, 1):
        network.train()
        total = torch.zeros((), device=DEVICE)
        for place in torch.randperm(len(epoch)).tolist():
            batch, targets = epoch[place]
            loss = _loss(network, batch, targets.float())
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            total += loss.detach()
        say(f"Epoch {number} of {len(epochs)}: loss {total / len(epoch):.3f}.")


def _epoch(
    epochs: Sequence[Sequence[Lesson]], tokenizer: Tokenizer, size: int, number: int
) -> list[tuple[Batch, np.ndarray]]:
    texts = [lesson.text for lesson in epochs[number]]
    targets = np.concatenate([lesson.targets for lesson in epochs[number]])
    return [(b, targets[b.places]) for b in batches(tokenizer, texts, size, random.Random(number))]


def _loss(network: Network, batch: Batch, targets: torch.Tensor) -> torch.Tensor:
    chances, logits = network(batch)
    truth = _means(targets[:, : MENTION.start], batch)
    chances = chances.clamp(1e-5, 1 - 1e-5)
    by_segment = functional.binary_cross_entropy(
        chances, truth.nan_to_num().clamp(0, 1), (~truth.isnan()).float(), reduction="sum"
    )
    weights = (~targets.isnan()).float()
    # A stance counts as far as its token is in a mention.
    weights[:, STANCE] *= targets[:, MENTION.start, None].nan_to_num(1.0) / 2
    weights[:, WORTH] *= _WORTH_WEIGHT
    own = slice(MENTION.start, None)
    by_token = functional.binary_cross_entropy_with_logits(
        logits, targets[:, own].nan_to_num(), weights[:, own], reduction="sum"
    )
    return (by_segment + by_token) / 256


def _means(values: torch.Tensor, batch: Batch) -> torch.Tensor:
    sums = values.new_zeros(len(batch.sizes), values.shape[1])
    return sums.index_add(0, batch.segments, values) / batch.sizes


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()
