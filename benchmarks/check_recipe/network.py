"""DeBERTa-v3 with low-rank changes and two token heads, and its training. Needs only PyTorch.

Weights keep the checkpoint's names, by which `models.onnx_entailment` runs them.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

RANK, RATE, BATCH_TOKENS, DROPOUT = 40, 1e-3, 16_384, 0.1
WORD_VECTORS = "deberta.embeddings.word_embeddings.weight"
# As `summary.check.judge.Kind` numbers them. The question's tokens get no logit.
FIRST_SAID_KIND, FIRST_CLAIM_KIND = 3, 6


class Lesson(NamedTuple):
    """For each token: its id, its kind, and whether the fault, if there is one, may lie in it."""

    ids: np.ndarray
    kinds: np.ndarray
    faulty: np.ndarray


class Network(torch.nn.Module):
    """`buckets` gives the row of the distance table for each two of 512 tokens."""

    def __init__(self, weights: dict[str, np.ndarray], buckets: np.ndarray, layers: int) -> None:
        super().__init__()
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.fixed = {name: torch.tensor(a, device=self.device) for name, a in weights.items()}
        self.buckets, self.layers = torch.tensor(buckets, device=self.device), layers
        self.peaks: dict[str, torch.Tensor] = {}
        learnt = {"kinds.weight": torch.zeros(12, 384), "head.weight": torch.zeros(2, 384)}
        learnt["head.bias"] = torch.full([2], -4.0)
        for name, array in weights.items():
            if ".layer." not in name or int(name.split(".")[3]) >= layers:
                continue
            if array.ndim == 1:
                learnt[name] = torch.zeros(array.shape)
            else:
                learnt[f"{name}_up"] = torch.zeros(len(array), RANK)
                learnt[f"{name}_down"] = torch.randn(RANK, array.shape[1]) / array.shape[1] ** 0.5
        self.learnt = {name: t.to(self.device).requires_grad_() for name, t in learnt.items()}

    def weight(self, name: str) -> torch.Tensor:
        if f"{name}_up" in self.learnt:
            return torch.addmm(self.fixed[name], *(self.learnt[name + p] for p in ("_up", "_down")))
        return self.fixed.get(name, 0) + self.learnt.get(name, 0)

    def dense(self, name: str, x: torch.Tensor) -> torch.Tensor:
        if not self.training:
            peak = x.abs().flatten(0, -2).amax(0).float()
            self.peaks[name] = peak.maximum(self.peaks.get(name, peak))
        return functional.linear(x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def norm(self, name: str, x: torch.Tensor) -> torch.Tensor:
        scale, bias = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return functional.layer_norm(x, [384], scale, bias, 1e-7)

    def forward(self, ids: torch.Tensor, kinds: torch.Tensor) -> torch.Tensor:
        """A logit for each token: of a lost condition in the premise, and of a wrong word after."""
        count, length = ids.shape
        rows, places = self.buckets[:length, :length].unique(return_inverse=True)
        places = places.expand(count, 6, -1, -1)
        hidden = torch.where(ids > 0, 0.0, -1e4).bfloat16()[:, None, None]
        table = self.fixed["deberta.encoder.rel_embeddings.weight"][rows]
        distances = self.norm("deberta.encoder", table)
        marks = functional.one_hot(kinds, 12).float() @ self.learnt["kinds.weight"]
        x = self.norm("deberta.embeddings", self.fixed[WORD_VECTORS][ids]) + marks

        def added(name: str, change: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
            change = functional.dropout(self.dense(f"{name}.dense", change), DROPOUT, self.training)
            return self.norm(name, x + change)

        for name in (f"deberta.encoder.layer.{number}" for number in range(self.layers)):
            both = torch.cat([x.flatten(0, 1), distances])
            (query, far_query), (key, far_key), (value, _) = (
                self.dense(f"{name}.attention.self.{part}_proj", both)
                .unflatten(1, (6, 64))
                .split([count * length, len(rows)])
                for part in ("query", "key", "value")
            )
            query, key, value = (
                t.view(count, -1, 6, 64).transpose(1, 2) for t in (query, key, value)
            )
            bias = (query @ far_key.permute(1, 2, 0)).gather(3, places)
            bias = bias + (key @ far_query.permute(1, 2, 0)).gather(3, places.mT).mT
            scale = (3 * 64) ** -0.5
            read = functional.scaled_dot_product_attention(
                query, key, value, bias * scale + hidden, scale=scale
            )
            x = added(f"{name}.attention.output", read.transpose(1, 2).flatten(2), x)
            wide = functional.gelu(self.dense(f"{name}.intermediate.dense", x))
            x = added(f"{name}.output", wide, x)
        logits = self.dense("head", x).float()
        logits = torch.where(kinds < FIRST_CLAIM_KIND, logits[..., 0], logits[..., 1])
        return logits.masked_fill(kinds < FIRST_SAID_KIND, -30)

    def read(self, batch: Sequence[Lesson]) -> tuple[torch.Tensor, torch.Tensor]:
        """Each token's logit and label."""
        table = np.zeros((3, len(batch), _padded(max(batch, key=_padded))), np.int64)
        for row, lesson in enumerate(batch):
            table[:, row, : len(lesson.ids)] = lesson
        ids, kinds, faulty = torch.from_numpy(table).to(self.device)
        with torch.autocast(self.device, torch.bfloat16):
            return self(ids, kinds), faulty.bool()

    def changes(self) -> dict[str, np.ndarray]:
        """What was learnt, as shipped: large matrices in 8 bits, with a scale for each rank."""
        arrays = {}
        for name, tensor in self.learnt.items():
            array = tensor.detach().cpu().numpy()
            if name.endswith(("_up", "_down")):
                scale = np.abs(array).max(int(name.endswith("_down")), keepdims=True) / 127 + 1e-12
                arrays |= {name: np.rint(array / scale).astype(np.int8), f"{name}_scale": scale}
            else:
                arrays[name] = array.astype(np.float16)
        for name, peaks in self.peaks.items():
            largest = self.weight(f"{name}.weight").detach().abs().amax(0)
            damping = (largest / peaks.clamp(min=0.1)).sqrt()
            arrays[f"{name}.damping"] = (damping / damping.median()).half().cpu().numpy()
        return arrays


def fit(
    network: Network, lessons: Sequence[Lesson], epochs: int, say: Callable[[str], None]
) -> None:
    order = random.Random(0)
    plan = [batch for _ in range(epochs) for batch in batches(lessons, order)]
    learnt = list(network.learnt.values())
    optimizer = torch.optim.AdamW(learnt, RATE, (0.9, 0.98), weight_decay=0.05, fused=True)
    network.train()
    for step, batch in enumerate(plan):
        done = (step + 1) / len(plan)
        optimizer.param_groups[0]["lr"] = RATE * min(done / 0.05, 1 - done)
        loss = _loss(*network.read(batch * 2))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learnt, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % 100 == 0:
            say(f"Step {step} of {len(plan)}: loss {loss.item():.3f}.")
    network.eval()
    with torch.no_grad():  # Shows how large each layer's inputs get.
        for batch in plan[:4]:
            network.read(batch)


def batches(lessons: Sequence[Lesson], order: random.Random) -> Iterator[list[Lesson]]:
    found: list[list[Lesson]] = [[]]
    for lesson in sorted(lessons, key=lambda lesson: (_padded(lesson), order.random())):
        if (len(found[-1]) + 1) * _padded(lesson) > BATCH_TOKENS:
            found.append([])
        found[-1].append(lesson)
    yield from order.sample(found, len(found))


def _padded(lesson: Lesson) -> int:
    return -(-len(lesson.ids) // 16) * 16


def _loss(logits: torch.Tensor, faulty: torch.Tensor) -> torch.Tensor:
    """A fault needs one high logit somewhere within it, and a good sentence none at all.

    The batch holds each sentence twice, and the two readings should agree whatever was dropped out
    (R-Drop, Liang et al. 2021).
    """
    is_bad = faulty.any(1)
    within = logits.masked_fill(~faulty & is_bad[:, None], -30).logsumexp(1)
    # A little smoothing, since some planted faults leave a sentence true.
    whole = functional.binary_cross_entropy_with_logits(
        within, is_bad * 0.98 + 0.005, torch.where(is_bad, 0.8, 1.2)
    )
    outside = logits.masked_fill(faulty | ~is_bad[:, None], -30).logsumexp(1)
    first, second = logits.logsumexp(1).chunk(2)
    disagreement = (first.sigmoid() - second.sigmoid()) * (first - second)
    return whole + 0.1 * functional.softplus(outside).mean() + 0.5 * disagreement.mean()
