"""The summary of one perspective, by the prompt and the check that `annotate` uses."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...labels import PERSPECTIVES
from ...llm.chat import Chat
from ...llm.exchange import Prompt
from ...llm.summaries import SummaryWork, Written, checked_summary, draft_summary
from ...llm.templates import read_template
from ...summary.grounding import Grounder
from ...threads import Summary
from .documents import Document
from .draft import Draft
from .replies import cleaned


@dataclass(frozen=True)
class _WatchedWork(SummaryWork):
    """Cleans each reply. `seen` gets the examples shown, any preamble, and the length read."""

    seen: list[tuple[int, bool, int]] = field(default_factory=list)

    def prompt(self, example_count: int) -> Prompt:
        prompt = super().prompt(example_count)
        source = "\n".join(self.passages)
        shown = [(e.summaries or {})[self.label] for e in self.examples[:example_count]]

        def parse(reply: str) -> str:
            text, had_preamble = cleaned(prompt.parse(reply), source, shown)
            if not self.faults:
                self.seen.append((example_count, had_preamble, len(source)))
            return text

        return Prompt(prompt, schema=prompt.schema, max_tokens=prompt.max_tokens, parse=parse)


class PerspectiveWriter:
    """With `check`, every sentence is held to the spans and cites them."""

    def __init__(self, chat: Chat, *, check: bool) -> None:
        self._chat = chat
        trained = chat.trained_prompts
        self._template = (trained and trained.perspective) or read_template("summary")
        self._trained_tokens = trained.max_tokens if trained and trained.perspective else None
        self._grounder = Grounder() if check else None

    @property
    def is_trained(self) -> bool:
        return self._trained_tokens is not None

    @property
    def fingerprint(self) -> list[object]:
        return [self._template, self._grounder is not None]

    def write(
        self, document: Document, examples: Sequence[Document], guidelines: Sequence[str]
    ) -> Draft:
        thread, label = document.thread, document.label
        assert thread and label
        work = _WatchedWork(
            template=self._template,
            label=label,
            definition=PERSPECTIVES.get(label, ""),
            question=thread.question,
            passages=thread.span_texts(label),
            examples=[example.thread for example in examples if example.thread],
            guidelines=guidelines,
            plain_tokens=self._trained_tokens,
        )
        if self._grounder:
            written = checked_summary(self._chat, work, thread, self._grounder)
        else:
            written = Written(Summary(draft_summary(self._chat, work)))
        shown, preambles, lengths = zip(*work.seen, strict=True)
        counts = {
            "condensed_documents": int(min(lengths) < len(document.text)),
            "preambles_removed": int(any(preambles)),
            "rewritten_sentences": written.rewritten,
            "replaced_sentences": written.replaced,
        }
        return Draft(written.summary, min(shown), counts)
