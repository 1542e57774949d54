"""The two components. Each maps a stream of threads to a stream of threads."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..errors import SetupError, ThreadError
from ..llm.chat import Chat
from ..llm.parallel import ordered_map
from ..summary.extractive import extract_summaries
from ..threads import Thread
from .assets import CarriedTagger
from .carrying import Carried, Carrier
from .docs import annotate_doc, doc_to_thread
from .scoring import score_spans, score_summaries
from .tasks import ThreadTask, ready_for_spans, ready_for_summaries

_TAGGER_BATCH = 64


class ThreadComponent(Carrier):
    """A thread that fails comes out with its error; it never stops the others."""

    def __init__(self, name: str, task: ThreadTask | None, chat: Chat | None) -> None:
        if (task is None) != (chat is None):
            raise SetupError(f"{name} needs both a task and a model, or neither.")
        self.name, self.task, self.chat = name, task, chat

    @abstractmethod
    def annotate(self, threads: Iterable[Thread]) -> Iterator[Thread]: ...

    def __call__(self, doc: Doc) -> Doc:
        (doc,) = self.pipe([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        waiting: deque[Doc] = deque()

        def threads() -> Iterator[Thread]:
            for doc in docs:
                waiting.append(doc)
                yield doc_to_thread(doc)

        for thread in self.annotate(threads()):
            yield annotate_doc(waiting.popleft(), thread)

    def carried(self) -> dict[str, Carried[Any]]:
        return self.task.carried() if self.task else {}

    def fingerprint(self) -> list[object]:
        """All that determines the output. Working it out loads what the component needs."""
        if self.task is None or self.chat is None:
            return []
        return [self.chat.identity, self.chat.settings.context_length, self.task.fingerprint()]

    def _ask_where_needed(self, threads: Iterable[tuple[Thread, bool]]) -> Iterator[Thread]:
        task, chat = self.task, self.chat
        assert task and chat

        def ask(item: tuple[Thread, bool]) -> Thread:
            thread, needed = item
            try:
                return task.annotate(thread, chat) if needed and not thread.error else thread
            except ThreadError as error:
                return thread.failed(str(error))

        return ordered_map(ask, threads, chat.workers)


class Spans(ThreadComponent):
    """With no task the tagger decides; with one the model does; a threshold makes a cascade."""

    def __init__(
        self,
        name: str,
        task: ThreadTask | None,
        chat: Chat | None,
        tagger: CarriedTagger,
        labels: Mapping[str, str] | None,
        escalate_below: float | None,
    ) -> None:
        super().__init__(name, task, chat)
        if escalate_below is not None and task is None:
            raise SetupError(f"{name}: escalate_below needs a task and a model.")
        self.tagger = tagger if task is None or escalate_below is not None else None
        self._given_labels, self._escalate_below = labels, escalate_below

    @property
    def labels(self) -> tuple[str, ...]:
        if self.tagger is None:
            assert self.task
            return self.task.labels
        # spaCy asks before a saved pipeline's tagger is read, when its source may be gone.
        return tuple(
            self._given_labels or (self.tagger.value.labels if self.tagger.at_hand else ())
        )

    def annotate(self, threads: Iterable[Thread]) -> Iterator[Thread]:
        routed = self.route(threads)
        return self._ask_where_needed(routed) if self.task else (thread for thread, _ in routed)

    def route(self, threads: Iterable[Thread]) -> Iterator[tuple[Thread, bool]]:
        """Each thread as the tagger leaves it, and whether the model is to be asked."""
        ready = map(ready_for_spans, threads)
        if self.tagger is None:
            yield from ((thread, True) for thread in ready)
            return
        labels = self._taggable_labels(self.tagger)
        for batch in minibatch(ready, _growing_batches()):
            results = iter(self.tagger.value.tag([thread for thread in batch if not thread.error]))
            for thread in batch:
                if thread.error:
                    yield thread, False
                    continue
                tagged = next(results)
                if self._escalate_below is not None and tagged.confidence < self._escalate_below:
                    yield thread.with_counts(escalated_threads=1), True
                else:
                    spans = [span for span in tagged.spans if span.label in labels]
                    yield replace(thread, spans=spans), False

    def carried(self) -> dict[str, Carried[Any]]:
        return {**super().carried(), **({"tagger": self.tagger} if self.tagger else {})}

    def fingerprint(self) -> list[object]:
        tagger = self.tagger and [self.tagger.value.fingerprint, self._taggable_labels(self.tagger)]
        return [super().fingerprint(), tagger, self._escalate_below]

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, float]:
        return score_spans(examples)

    def _taggable_labels(self, tagger: CarriedTagger) -> tuple[str, ...]:
        known = tagger.value.labels
        if unknown := [label for label in self.labels if label not in known]:
            raise SetupError(
                f"The tagger does not know {', '.join(unknown)}; give examples that have "
                "these labels (--examples, or paths.examples), or use the llm pipeline."
            )
        return self.labels


class Summaries(ThreadComponent):
    """Extractive with no task, and written by the model with one."""

    def annotate(self, threads: Iterable[Thread]) -> Iterator[Thread]:
        ready = map(ready_for_summaries, threads)
        if self.task:
            return self._ask_where_needed((thread, True) for thread in ready)
        return (t if t.error else t.with_summaries(extract_summaries(t)) for t in ready)

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, float]:
        return score_summaries(examples)


def _growing_batches() -> Iterator[int]:
    """The first result comes at once, and later batches keep every core busy."""
    size = 1
    while True:
        yield size
        size = min(2 * size, _TAGGER_BATCH)
