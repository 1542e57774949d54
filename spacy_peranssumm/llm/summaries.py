"""Asking a model for one perspective's summary, and holding it to its spans."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..summary.grounding import Grounder
from ..threads import Summary, Thread
from .chat import Chat
from .exchange import Prompt, UnusableReply
from .fitting import carry_out, middle
from .replies import json_object, object_schema
from .templates import render
from .usage import estimate_tokens

_SCHEMA = object_schema({"summary": {"type": "string"}})
_LONGEST_SUMMARY_TOKENS = 600


@dataclass(frozen=True)
class SummaryWork:
    template: str
    label: str
    definition: str
    question: str
    passages: Sequence[str]
    examples: Sequence[Thread] = ()
    guidelines: Sequence[str] = ()
    faults: Sequence[tuple[str, str]] = ()
    # Set for a fine-tuned model, which replies in plain text of up to this many tokens.
    plain_tokens: int | None = None

    def prompt(self, example_count: int) -> Prompt:
        text = render(
            self.template,
            label=self.label,
            definition=self.definition,
            guidelines=self.guidelines,
            examples=[self._shown(example) for example in self.examples[:example_count][::-1]],
            question=self.question,
            passages=self.passages,
            faults=self.faults,
        )
        if self.plain_tokens:
            return Prompt(text, max_tokens=self.plain_tokens, parse=str.strip)
        allowed = min(sum(map(estimate_tokens, self.passages)) + 120, _LONGEST_SUMMARY_TOKENS)
        return Prompt(text, schema=_SCHEMA, max_tokens=allowed, parse=_read_summary)

    def parts(self) -> list["SummaryWork"]:
        if len(self.passages) > 1:
            half = len(self.passages) // 2
            halves = [self.passages[:half], self.passages[half:]]
        elif cut := middle(self.passages[0]):
            halves = [[self.passages[0][:cut]], [self.passages[0][cut:]]]
        else:
            halves = []
        return [replace(self, passages=half) for half in halves]

    def _shown(self, example: Thread) -> dict[str, object]:
        reply = {"summary": (example.summaries or {})[self.label]}
        return {
            "question": example.question,
            "passages": example.span_texts(self.label),
            "reply": json.dumps(reply, ensure_ascii=False),
        }


@dataclass(frozen=True)
class Written:
    """A summary, with how many unsupported sentences were rewritten or replaced on the way."""

    summary: Summary
    rewritten: int = 0
    replaced: int = 0


def draft_summary(chat: Chat, work: SummaryWork) -> str:
    """Passages that need several prompts give several summaries, which are then summarized."""
    drafts = carry_out(chat, work)
    if len(drafts) > 1 and sum(map(len, drafts)) < 0.8 * sum(map(len, work.passages)):
        return draft_summary(chat, replace(work, passages=drafts))
    return " ".join(drafts)


def checked_summary(chat: Chat, work: SummaryWork, thread: Thread, grounder: Grounder) -> Written:
    """The model gets one chance to mend its draft; the extract replaces what is still wrong."""
    review, rewritten = grounder.review(draft_summary(chat, work), thread, work.label), 0
    # A fine-tuned model has never seen a request to mend.
    if not work.plain_tokens and (faults := review.faults):
        with suppress(UnusableReply):
            # Examples are left out, since they are where stray facts tend to come from.
            redraft = draft_summary(chat, replace(work, examples=(), faults=faults))
            second = grounder.review(redraft, thread, work.label)
            mended = len(faults) - len(second.faults)
            if mended > 0:
                review, rewritten = second, mended
    summary, replaced = review.repaired()
    return Written(summary, rewritten, replaced)


def with_written(thread: Thread, written: dict[str, Written]) -> Thread:
    return thread.with_summaries({label: w.summary for label, w in written.items()}).with_counts(
        rewritten_sentences=sum(w.rewritten for w in written.values()),
        replaced_sentences=sum(w.replaced for w in written.values()),
    )


def _read_summary(reply: str) -> str:
    summary = json_object(reply).get("summary")
    if not isinstance(summary, str) or not any(map(str.isalnum, summary)):
        raise UnusableReply('the reply has no "summary"')
    return summary.strip()
