"""Summaries of documents or perspectives: plain, with examples, or with guidelines."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from itertools import islice
from typing import Any

from ..errors import SetupError, ThreadError
from ..labels import PERSPECTIVES
from ..llm.chat import Chat
from ..llm.parallel import ordered_map
from ..llm.summaries import PerspectiveSummarizer, Written, with_written
from ..llm.templates import guidelines_for, read_template
from ..summary.grounding import Grounder
from ..threads import Record, Thread
from .document_summarizer import DocumentSummarizer
from .documents import Document, perspectives

_RESULT_FIELDS = ("summary", "error", "annotation_counts")


class Memory:
    """Finished results, kept beside the model's replies if the chat has a cache.

    The replies alone would not spare a rerun: a server shows its true context only by answering,
    so the rerun would plan other prompts for a long text than those whose replies were kept.
    """

    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._release = version("spacy_peranssumm")
        self._cache = chat.cache

    def result(self, question: object, work_out: Callable[[], Any]) -> Any:
        """`question` is all else that determines the result. Both must be JSON values."""
        key = [self._release, self._chat.identity, self._chat.settings.context_length, question]
        if (known := self.recall(key)) is None:
            self.keep(key, known := work_out())
        return known

    def recall(self, key: object) -> Any:
        stored = self._cache.get(_digest(key)) if self._cache else None
        return None if stored is None else json.loads(stored)

    def keep(self, key: object, value: object) -> None:
        if self._cache:
            self._cache.put(_digest(key), json.dumps(value))


def _digest(key: object) -> str:
    return hashlib.sha256(json.dumps(["result", key]).encode()).hexdigest()


class Summarizer:
    """Shows the first `k` fitting `examples`. `guidelines` is the text of a guidelines file."""

    def __init__(
        self,
        chat: Chat,
        *,
        examples: Sequence[Document] = (),
        k: int = 2,
        guidelines: str = "",
        check: bool = True,
    ) -> None:
        self._chat, self._guidelines = chat, guidelines
        self._examples, self._k = examples, min(k, len(examples))
        self._of_documents = DocumentSummarizer(chat)
        self._of_perspectives = PerspectiveSummarizer(
            read_template("summary"), PERSPECTIVES, guidelines, Grounder() if check else None
        )
        self._fingerprint = [self._of_documents.fingerprint, self._of_perspectives.template, check]
        self._memory = Memory(chat)

    def summarize_all(self, items: Iterable[Document | Thread]) -> Iterator[Record]:
        """One record for each pair or thread, in order. One that failed has an "error"."""
        return ordered_map(self._record, items, self._chat.workers)

    def summarize(self, document: Document) -> Written:
        """Raises ThreadError if the model gives no usable summary."""
        trained = self._chat.trained_prompts
        if self._k and trained and (trained.perspective if document.thread else trained.document):
            raise SetupError("A fine-tuned model's prompt takes no examples; leave out --examples.")
        alike = (e for e in self._examples if e.label == document.label)
        examples = list(islice((e for e in alike if not e.gives_away(document)), self._k))
        guidelines = guidelines_for(self._guidelines, document.label)

        def write() -> Written:
            if not (document.thread and document.label):
                return self._of_documents.write(document, examples, guidelines)
            threads = [example.thread for example in examples if example.thread]
            return self._of_perspectives.write(self._chat, document.thread, document.label, threads)

        shown = [(_source(example), example.summary) for example in examples]
        question = [self._fingerprint, _source(document), shown, guidelines]
        written = Written.from_record(self._memory.result(question, lambda: asdict(write())))
        return written.with_counts(
            examples_left_out=self._k - written.examples_shown,
            summaries_without_examples=self._k > 0 and not written.examples_shown,
        )

    def _record(self, item: Document | Thread) -> Record:
        if isinstance(item, Thread):
            return self._thread(item).to_record()
        kept = {name: value for name, value in item.record.items() if name not in _RESULT_FIELDS}
        record = kept | {"id": item.id, "text": item.text}
        try:
            draft = self.summarize(item)
        except ThreadError as error:
            return record | {"error": str(error)}
        counts = {"annotation_counts": draft.counts} if draft.counts else {}
        return record | {"summary": draft.summary.text} | counts

    def _thread(self, thread: Thread) -> Thread:
        if thread.spans is None or thread.error:
            return thread.failed(thread.error or "it has no spans; run `peranssumm annotate` first")
        try:
            drafts = {str(part.label): self.summarize(part) for part in perspectives(thread)}
        except ThreadError as error:
            return thread.failed(str(error))
        return with_written(replace(thread, annotation_counts={}), drafts)


def _source(document: Document) -> object:
    """All of a document that a prompt or a citation can depend on."""
    if thread := document.thread:
        spans = [(span.answer, span.start, span.end, span.label) for span in thread.spans or ()]
        return [document.label, thread.question, thread.context, thread.answers, spans]
    return document.text
