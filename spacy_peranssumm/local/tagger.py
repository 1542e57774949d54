"""Marks labelled spans and mentions in threads, on a CPU."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..models.onnx_encoder import Encoder, map_on_cores, worker_count
from ..threads import Mention, Thread
from .fitting import fit_model
from .linear import Linear
from .mentions import find_mentions, fit_mention_head, once_an_answer
from .model import Model, Tagged
from .reading import Layout, read_stretches
from .storage import Parts, parts_digest, read_tagger, write_tagger
from .summary_hints import Hints
from .training_set import Example, TrainingSet

__all__ = ["SHIPPED_WEIGHTS", "Tagged", "Tagger"]

SHIPPED_WEIGHTS = Path(__file__).parent / "weights"
_MOST_THREADS_A_CORE = 64


@dataclass(frozen=True, eq=False)
class Tagger:
    """`trained_on` holds the `Thread.content_key` of every thread that it has learnt from."""

    model: Model
    encoder: Encoder
    trained_on: frozenset[str]
    mention_head: Linear | None = None
    hint_head: Linear | None = None

    @classmethod
    def shipped(cls) -> "Tagger":
        """The tagger that comes with the package."""
        return cls.load(SHIPPED_WEIGHTS)

    @classmethod
    def load(cls, folder: str | Path) -> "Tagger":
        """Open a tagger.

        folder: Where `save` wrote it, with this release or an earlier one.
        """
        return cls(*read_tagger(Path(folder)))

    @classmethod
    def fit(cls, threads: Sequence[Thread], labels: Sequence[str] | None = None) -> "Tagger":
        """Fit a tagger to labelled threads, in seconds, starting from the shipped one.

        threads: Threads with spans, mentions or both. What they lack stays as shipped.
        labels: The labels to learn; by default all that the spans have. Others count as no label.
        """
        data, shipped = TrainingSet.of(threads, labels), cls.shipped()
        tagger = shipped.with_spans_from(data.encoded(shipped.encoder), data.labels)
        return tagger.with_mentions_from(data.with_mentions)

    def with_spans_from(self, examples: Sequence[Example], labels: Sequence[str]) -> "Tagger":
        """The same encoder, with span models fitted to examples that it has encoded."""
        if not examples:
            return self
        keys = {example.layout.thread.content_key() for example in examples}
        # What it knows is no start for other labels, and would mislead on threads that it has seen.
        is_start = not set(labels).isdisjoint(self.labels) and keys.isdisjoint(self.trained_on)
        model = fit_model(examples, labels, self.model if is_start else None)
        return replace(self, model=model, trained_on=self.trained_on | keys)

    def with_mentions_from(self, threads: Sequence[Thread]) -> "Tagger":
        """The same encoder, with its mention head fitted to the threads' mentions."""
        if not threads:
            return self
        head = fit_mention_head(threads, self.encoder, self.mention_head)
        keys = {thread.content_key() for thread in threads}
        return replace(self, mention_head=head, trained_on=self.trained_on | keys)

    def save(self, folder: str | Path) -> None:
        """Write the tagger, for `load`.

        folder: Where to put its files. It is made if need be.
        """
        write_tagger(Path(folder), self._parts)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.labels

    @cached_property
    def fingerprint(self) -> str:
        return parts_digest(self._parts)

    def tag(self, threads: Sequence[Thread]) -> list[Tagged]:
        """The spans and mentions of each thread, from one reading by the encoder.

        threads: Any labels that they have are ignored. A thread's result depends neither on the
            other threads nor on the number of cores.
        """
        size = min(len(threads) // worker_count() or 1, _MOST_THREADS_A_CORE)
        shares = [threads[first : first + size] for first in range(0, len(threads), size)]
        return [tagged for share in map_on_cores(self._tag, shares) for tagged in share]

    def mentions(self, threads: Sequence[Thread]) -> list[list[Mention]]:
        """The mentions alone of each of the `threads`, for those that already have spans."""
        return [tagged.mentions or [] for tagged in self.tag(threads)]

    @property
    def _parts(self) -> Parts:
        return Parts(self.model, self.encoder, self.trained_on, self.mention_head, self.hint_head)

    def _tag(self, threads: Sequence[Thread]) -> list[Tagged]:
        layouts, head = list(map(Layout.of, threads)), self.mention_head
        worded = [one for one in layouts if not all(s.is_filler for s in one.segments)]
        evidence: dict[Layout, list[np.ndarray]] = {layout: [] for layout in worded}
        hints = {layout: Hints(layout, self.hint_head) for layout in worded if self.hint_head}
        mentions: dict[Layout, list[Mention]] = {layout: [] for layout in worded}
        for stretch in read_stretches(
            worded, self.encoder, with_question=self.model.reads_question
        ):
            features = stretch.features()
            evidence[stretch.layout].append(self.model.evidence(features))
            if hints:
                hints[stretch.layout].read(stretch, features)
            mentions[stretch.layout] += find_mentions(head, stretch) if head else []

        def tagged(layout: Layout) -> Tagged:
            found = once_an_answer(mentions.get(layout, [])) if head else None
            if layout not in evidence:
                return Tagged([], 1.0, found)
            telling = hints[layout].telling(found or []) if hints else ()
            result = self.model.tag(layout, np.concatenate(evidence[layout]), found, telling)
            for span in result.spans if hints else ():
                hints[layout].add_to(span)
            return result

        return list(map(tagged, layouts))
