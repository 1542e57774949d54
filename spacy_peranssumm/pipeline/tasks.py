"""The two spacy-llm tasks. They run in our components, and in spacy-llm's own `llm` factory."""

import typing
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..errors import SetupError, ThreadError
from ..labels import PERSPECTIVES
from ..llm.chat import Chat
from ..llm.context import Room, Work, carry_out, plan
from ..llm.messages import Prompt
from ..llm.parallel import ask_each
from ..llm.spans import REPLY_MODES, SpanStyle, SpanWork, with_found_spans
from ..llm.summaries import PerspectiveSummarizer, SummaryWork, Written, with_written
from ..llm.templates import read_guidelines, read_template
from ..retrieval.bank import ExampleBank
from ..summary.grounding import Grounder
from ..threads import Thread
from .docs import annotate_doc, doc_to_thread
from .models import FailedReply
from .parts import BankPart, HasParts, Part, TextPart
from .scorers import score_spans, score_summaries
from .stages import guarded, ready_for_spans, ready_for_summaries

_UNLIMITED = 10**9


class _Shards(list[Doc]):
    """spacy-llm hands this from generate_prompts to parse_responses, so the plan rides on it."""

    def __init__(self, doc: Doc, thread: Thread, steps: list[tuple[Work, Prompt]]) -> None:
        super().__init__([doc] * max(1, len(steps)))
        self.thread, self.steps = thread, steps


class ThreadTask(HasParts):
    default_template: str

    def __init__(
        self, *, bank: BankPart, k: int, template: str, labels: Mapping[str, str] | None
    ) -> None:
        if k < 0:
            raise SetupError("k, the number of examples, cannot be negative.")
        self.bank, self.k = bank, k
        self.template = TextPart(template, read_template, self.default_template)
        self._given_labels = labels

    @abstractmethod
    def work_for(self, thread: Thread, *, nearest: bool = True) -> Sequence[Work]:
        """With `nearest` off, any examples do, and no text goes to the embedder."""

    @abstractmethod
    def annotate(self, thread: Thread, chat: Chat) -> Thread: ...

    @abstractmethod
    def _start(self, thread: Thread) -> Thread: ...

    @abstractmethod
    def _finish(self, thread: Thread, replies: list[tuple[Any, Any]]) -> Thread: ...

    @property
    def definitions(self) -> Mapping[str, str]:
        """The configured labels; else the five perspectives, or the bank's if it has others."""
        if self._given_labels:
            return self._given_labels
        if self._bank_labels <= set(PERSPECTIVES):
            return dict(PERSPECTIVES)
        return {label: PERSPECTIVES.get(label, "") for label in sorted(self._bank_labels)}

    @property
    def labels(self) -> tuple[str, ...]:
        """spaCy asks before a saved pipeline's bank is read, when its source may be gone."""
        return tuple(self.definitions if self._given_labels or self.bank.at_hand else ())

    def parts(self) -> dict[str, Part[Any]]:
        return {"template": self.template, **({"bank": self.bank} if self.k else {})}

    def fingerprint(self) -> list[object]:
        bank = self.bank.value.fingerprint if self.k else None
        return [bank, self.k, self.template.value, dict(self.definitions)]

    # spacy-llm reads the next two methods' hints at run time, and knows only typing's names.
    def generate_prompts(
        self, docs: typing.Iterable[Doc], context_length: int | None = None
    ) -> typing.Iterable[typing.Tuple[typing.Iterable[str], typing.Iterable[Doc]]]:  # noqa: UP006
        room = Room(context_length or _UNLIMITED)
        for doc in docs:
            steps: list[tuple[Work, Prompt]] = []
            thread = guarded(partial(self._plan, room, steps), self._start(doc_to_thread(doc)))
            yield [prompt for _, prompt in steps], _Shards(doc, thread, steps)

    def parse_responses(
        self,
        shards: typing.Iterable[typing.Iterable[Doc]],
        responses: typing.Iterable[typing.Iterable[str]],
    ) -> typing.Iterable[Doc]:
        for planned, replies in zip(typing.cast(Iterator[_Shards], shards), responses, strict=True):
            thread = guarded(partial(self._read, planned.steps, replies), planned.thread)
            yield annotate_doc(planned[0], thread)

    def _plan(self, room: Room, steps: list[tuple[Work, Prompt]], thread: Thread) -> Thread:
        steps += [step for work in self.work_for(thread) for step in plan(work, room)]
        return thread

    def _read(
        self, steps: list[tuple[Work, Prompt]], replies: typing.Iterable[str], thread: Thread
    ) -> Thread:
        answered = zip(steps, replies, strict=True)
        return self._finish(thread, [(w, _parse(prompt, reply)) for (w, prompt), reply in answered])

    @property
    def _bank_labels(self) -> set[str]:
        return _labels_in(self.bank.value) if self.k else set()

    def _any_examples(self, fits: Callable[[Thread], object]) -> list[Thread]:
        fitting = list(filter(fits, self.bank.value.threads))
        return fitting[:: max(1, len(fitting) // self.k)][: self.k]


class SpanTask(ThreadTask):
    default_template = "spans"

    def __init__(self, *, reply_mode: str, alignment: str, **common: Any) -> None:
        super().__init__(**common)
        if reply_mode not in REPLY_MODES:
            raise SetupError(f"reply_mode must be {' or '.join(REPLY_MODES)}.")
        if alignment not in ("default", "paper"):
            raise SetupError("alignment must be default or paper.")
        self._reply_mode, self._alignment = reply_mode, alignment

    def work_for(self, thread: Thread, *, nearest: bool = True) -> list[SpanWork]:
        if not any(map(str.strip, thread.answers)):
            return []
        if self._bank_labels.isdisjoint(self.definitions):
            examples = []  # they would only teach the model to find nothing
        elif nearest:
            examples = self.bank.value.span_examples(thread, self.k)
        else:
            examples = self._any_examples(lambda example: example.spans)
        style = SpanStyle(self.definitions, self.template.value, self._reply_mode, self._alignment)
        return [SpanWork.of(thread, style, examples)]

    def annotate(self, thread: Thread, chat: Chat) -> Thread:
        replies = [reply for work in self.work_for(thread) for reply in carry_out(chat, work)]
        return with_found_spans(thread, replies)

    def fingerprint(self) -> list[object]:
        return [*super().fingerprint(), self._reply_mode, self._alignment]

    def scorer(self, examples: typing.Iterable[Example]) -> dict[str, float]:
        return score_spans(examples)

    def _start(self, thread: Thread) -> Thread:
        return ready_for_spans(thread)

    def _finish(self, thread: Thread, replies: list[tuple[Any, Any]]) -> Thread:
        return with_found_spans(thread, [reply for _, reply in replies])


class SummaryTask(ThreadTask):
    default_template = "summary"

    def __init__(
        self, *, guidelines: str | None, check: bool, entailment_model: str | None, **common: Any
    ) -> None:
        super().__init__(**common)
        self.guidelines = TextPart(guidelines, read_guidelines)
        self._grounder = Grounder(entailment_model) if check else None
        self._checking = [check, entailment_model]

    def work_for(self, thread: Thread, *, nearest: bool = True) -> list[SummaryWork]:
        return [
            self._summarizer.work(thread, label, self._examples(thread, label, nearest))
            for label in thread.labels()
        ]

    def annotate(self, thread: Thread, chat: Chat) -> Thread:
        summarizer, trained = self._summarizer, chat.trained_prompts
        takes_examples = not (trained and trained.perspective)

        def write(label: str) -> Written:
            examples = self._examples(thread, label, nearest=True) if takes_examples else []
            return summarizer.write(chat, thread, label, examples)

        labels = thread.labels()
        written = ask_each(write, labels, chat.backend.concurrency)
        return with_written(thread, dict(zip(labels, written, strict=True)))

    def parts(self) -> dict[str, Part[Any]]:
        return {**super().parts(), "guidelines": self.guidelines}

    def fingerprint(self) -> list[object]:
        return [*super().fingerprint(), self.guidelines.value, self._checking]

    def scorer(self, examples: typing.Iterable[Example]) -> dict[str, float]:
        return score_summaries(examples)

    def _examples(self, thread: Thread, label: str, nearest: bool) -> list[Thread]:
        if not self.k:
            return []
        if nearest:
            return self.bank.value.summary_examples(thread, label, self.k)
        return self._any_examples(lambda example: label in (example.summaries or ()))

    @property
    def _summarizer(self) -> PerspectiveSummarizer:
        return PerspectiveSummarizer(
            self.template.value, self.definitions, self.guidelines.value, self._grounder
        )

    def _start(self, thread: Thread) -> Thread:
        return ready_for_summaries(thread)

    def _finish(self, thread: Thread, replies: list[tuple[Any, Any]]) -> Thread:
        written = {}
        for label in thread.labels():
            parts = [reply for work, reply in replies if work.label == label]
            written[label] = self._summarizer.from_replies(thread, label, parts)
        return with_written(thread, written)


@lru_cache(maxsize=4)
def _labels_in(bank: ExampleBank) -> set[str]:
    return {label for thread in bank.threads for label in thread.labels()}


def _parse(prompt: Prompt, reply: str) -> Any:
    if isinstance(reply, FailedReply):
        raise ThreadError(reply.cause)
    return prompt.parse(reply)
