"""Marks labelled spans in threads, on a CPU."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..models.onnx_encoder import Encoder, HeldEncoder, OnnxEncoder, map_on_cores
from ..threads import Thread
from .fitting import fit_model
from .model import Model, Tagged
from .reading import Layout, read_features
from .sources import SHIPPED_WEIGHTS
from .storage import model_arrays, model_settings, read_tagger, write_tagger
from .training_set import Example, TrainingSet

__all__ = ["ENCODER", "Tagged", "Tagger"]

# The last two layers specialise in topic. Without them the labels are better and cost less.
ENCODER = OnnxEncoder(layers=4)


@dataclass(frozen=True, eq=False)
class Tagger:
    """`trained_on` holds the `Thread.content_key` of every thread that it has learnt from."""

    model: Model
    encoder: Encoder
    trained_on: frozenset[str]

    @classmethod
    def shipped(cls) -> "Tagger":
        return cls.load(SHIPPED_WEIGHTS)

    @classmethod
    def load(cls, folder: str | Path) -> "Tagger":
        return cls(*read_tagger(Path(folder)))

    @classmethod
    def fit(cls, threads: Sequence[Thread], labels: Sequence[str] | None = None) -> "Tagger":
        """Learn `labels`, by default all that the spans have. Other spans count as no label."""
        data = TrainingSet.of(threads, labels)
        return cls.from_examples(data.encoded(ENCODER), data.labels, ENCODER, cls.prior_for(data))

    @classmethod
    def prior_for(cls, data: TrainingSet) -> "Tagger | None":
        """The shipped tagger, unless it knows none of the labels or has seen these threads."""
        shipped = cls.shipped()
        unrelated = set(data.labels).isdisjoint(shipped.labels)
        seen = any(thread.content_key() in shipped.trained_on for thread in data.threads)
        return None if unrelated or seen else shipped

    @classmethod
    def from_examples(
        cls,
        examples: Sequence[Example],
        labels: Sequence[str],
        encoder: Encoder,
        prior: "Tagger | None" = None,
    ) -> "Tagger":
        keys = frozenset(example.layout.thread.content_key() for example in examples)
        model = fit_model(examples, labels, prior.model if prior else None)
        return cls(model, encoder, keys | prior.trained_on if prior else keys)

    def save(self, folder: str | Path) -> None:
        write_tagger(Path(folder), self.model, self.encoder, self.trained_on)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.labels

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps(model_settings(self.model, self.encoder)).encode())
        for array in model_arrays(self.model).values():
            digest.update(array.tobytes())
        if isinstance(self.encoder, HeldEncoder):
            digest.update(self.encoder.graph)
            digest.update(self.encoder.vocabulary.encode())
        return digest.hexdigest()

    def tag(self, threads: Sequence[Thread]) -> list[Tagged]:
        """A thread's result depends neither on the other threads nor on the number of cores."""
        return map_on_cores(self._tag, threads)

    def _tag(self, thread: Thread) -> Tagged:
        layout = Layout.of(thread)
        if all(segment.is_filler for segment in layout.segments):
            return Tagged([], 1.0)
        return self.model.tag(layout, read_features(layout, self.encoder, self.model.evidence))
