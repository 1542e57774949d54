"""The three modes: with neither examples nor guidelines, with examples, or with guidelines."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice

from ...errors import SetupError, ThreadError
from ...llm.chat import Chat
from ...llm.guidelines import guidelines_for
from ...llm.parallel import ordered_map
from ...threads import Record, Thread
from .documents import Document, perspectives
from .draft import Draft
from .memory import Memory
from .of_documents import DocumentWriter
from .of_perspectives import PerspectiveWriter
from .replies import CopiedExample

_RESULT_FIELDS = ("summary", "error", "annotation_counts")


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
        self._of_documents = DocumentWriter(chat)
        self._of_perspectives = PerspectiveWriter(chat, check=check)
        self._memory = Memory(chat)

    def summarize_all(self, items: Iterable[Document | Thread]) -> Iterator[Record]:
        """One record for each pair or thread, in order. One that failed has an "error"."""
        return ordered_map(self._record, items, self._chat.workers)

    def summarize(self, document: Document) -> Draft:
        """Raises ThreadError if the model gives no usable summary."""
        writer = self._of_perspectives if document.thread else self._of_documents
        if writer.is_trained and self._k:
            raise SetupError("A fine-tuned model's prompt takes no examples; leave out --examples.")
        alike = (e for e in self._examples if e.label == document.label)
        examples = list(islice((e for e in alike if not e.gives_away(document)), self._k))
        guidelines = guidelines_for(self._guidelines, document.label)

        def write() -> Record:
            try:
                return asdict(writer.write(document, examples, guidelines))
            except CopiedExample:
                draft = writer.write(document, [], guidelines)
                return asdict(replace(draft, counts=draft.counts | {"copied_examples": 1}))

        shown = [(_source(example), example.summary) for example in examples]
        question = [writer.fingerprint, _source(document), shown, guidelines]
        draft = Draft.from_record(self._memory.result(question, write))
        counts = draft.counts | {
            "examples_left_out": self._k - draft.examples_shown,
            "summaries_without_examples": int(self._k > 0 and not draft.examples_shown),
        }
        return replace(draft, counts={name: count for name, count in counts.items() if count})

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
        done = thread.with_summaries({label: draft.summary for label, draft in drafts.items()})
        counts = sum((Counter(draft.counts) for draft in drafts.values()), Counter[str]())
        return replace(done, annotation_counts=dict(counts))


def _source(document: Document) -> object:
    """All of a document that a prompt or a citation can depend on."""
    if thread := document.thread:
        spans = [(span.answer, span.start, span.end, span.label) for span in thread.spans or ()]
        return [document.label, thread.question, thread.context, thread.answers, spans]
    return document.text
