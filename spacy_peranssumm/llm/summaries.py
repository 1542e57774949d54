"""Having a model summarize one perspective of a thread, and holding it to the spans."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rapidfuzz import fuzz

from ..errors import ThreadError
from ..formats.source import is_undecodable
from ..summary.grounding import Grounder
from ..text.filler import is_chatter
from ..text.sentences import split_sentences
from ..threads import Citation, Record, Summary, Thread
from .chat import Chat
from .context import carry_out, middle
from .messages import Prompt, UnusableReply, estimate_tokens
from .replies import json_object, object_schema, without_reasoning
from .templates import guidelines_for, render

_SCHEMA = object_schema({"summary": {"type": "string"}})
_LONGEST_SUMMARY_TOKENS = 600

_WRAPPER = re.compile(r"\A```\w*\n|\n?```\Z|</?summary>", re.IGNORECASE)
# Refusals, and small models' musing on what a summary should be.
_EVASION = re.compile(
    r"\W*(?:as an ai\b|(?:(?:i['’]m |i am )?sorry|i apologi[sz]e|unfortunately)\W+(?:but )?i\b"
    r"|i(?: cannot| can['’]t| am unable to|['’]m unable to) (?:provide|summari[sz]e|help|assist)"
    r"|the summary (?:of (?:the|this) [\w ]{1,20} )?should\b)",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(
    r"""\A\W*(?:(?:sure|certainly|of\ course|okay|absolutely|based\ on|following|as\ requested)\b
        [^:]{0,80}[.,!]\s+)?
    here(?:\ is|\ are|['’]s)\b[^:.]{0,60}\b(?:summary|overview|recap|version|points)\b[^:.]{0,120}
    :[*_]*""",
    re.IGNORECASE | re.VERBOSE,
)
_END_OF_LEAD_IN = re.compile(r":[*_]*|\s[-–]\s|—")
_LEFT_OF_LEAD_IN = re.compile(r"\A(?:\s|[-*_=]{3,})+|(?:\s[-*_=]{3,})+\s*\Z")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")
_COPY_SIMILARITY = 90
# A shorter run of words may stand in two summaries by chance.
_DISTINCTIVE_WORDS = 6


@dataclass(frozen=True)
class Written:
    """A model's summary, with the counts of what happened on the way to it."""

    summary: Summary
    examples_shown: int = 0
    counts: dict[str, int] = field(default_factory=dict)

    @classmethod
    def from_record(cls, record: Record) -> "Written":
        """The reverse of `dataclasses.asdict`."""
        text, cited = record["summary"]["text"], record["summary"]["citations"]
        citations = tuple(Citation(c["start"], c["end"], tuple(c["spans"])) for c in cited)
        return cls(Summary(text, citations), record["examples_shown"], record["counts"])

    def with_counts(self, **counts: int) -> "Written":
        """Zeros are left out."""
        return replace(self, counts=self.counts | {k: int(n) for k, n in counts.items() if n})


@dataclass(frozen=True)
class SummaryWork:
    """What one summary is asked from. Each reply is read as a `Written`."""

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

        def parse(reply: str) -> Written:
            summary = reply if self.plain_tokens else _summary_field(reply)
            summary, had_preamble = cleaned(summary, "\n".join(self.passages))
            written = Written(Summary(summary), example_count)
            return written.with_counts(preambles_removed=had_preamble)

        if self.plain_tokens:
            return Prompt(text, max_tokens=self.plain_tokens, parse=parse)
        allowed = min(sum(map(estimate_tokens, self.passages)) + 120, _LONGEST_SUMMARY_TOKENS)
        return Prompt(text, schema=_SCHEMA, max_tokens=allowed, parse=parse)

    def parts(self) -> list["SummaryWork"]:
        if len(self.passages) > 1:
            half = len(self.passages) // 2
            halves = [self.passages[:half], self.passages[half:]]
        elif cut := middle(self.passages[0]):
            halves = [[self.passages[0][:cut]], [self.passages[0][cut:]]]
        else:
            halves = []
        return [replace(self, passages=half) for half in halves]

    def is_copied_by(self, summary: str) -> bool:
        """Whether a summary repeats an example's, in words that the passages do not have."""
        shown = ((example.summaries or {})[self.label] for example in self.examples)
        is_own = is_copy(summary, " ".join(self.passages))
        return not is_own and any(is_copy(summary, example) for example in shown)

    def _shown(self, example: Thread) -> dict[str, object]:
        reply = {"summary": (example.summaries or {})[self.label]}
        return {
            "question": example.question,
            "passages": example.span_texts(self.label),
            "reply": json.dumps(reply, ensure_ascii=False),
        }


@dataclass(frozen=True)
class PerspectiveSummarizer:
    """Writes every summary of a perspective that comes from a model.

    Args:
        template: The prompt's Jinja source. A fine-tuned model's own takes its place.
        definitions: What each label means.
        guidelines: The text of a guidelines file.
        grounder: Checks each sentence and cites its spans. With None, the summary stands as it is.
    """

    template: str
    definitions: Mapping[str, str]
    guidelines: str = ""
    grounder: Grounder | None = None

    def work(self, thread: Thread, label: str, examples: Sequence[Thread]) -> SummaryWork:
        return SummaryWork(
            template=self.template,
            label=label,
            definition=self.definitions.get(label, ""),
            question=thread.question,
            passages=thread.span_texts(label),
            examples=examples,
            guidelines=guidelines_for(self.guidelines, label),
        )

    def write(self, chat: Chat, thread: Thread, label: str, examples: Sequence[Thread]) -> Written:
        """Ask for the summary. Raises ThreadError if the model gives no usable one."""
        work = self.work(thread, label, examples)
        if (trained := chat.trained_prompts) and trained.perspective:
            work = replace(
                work, template=trained.perspective, plain_tokens=trained.max_tokens, examples=()
            )
        draft = _draft(chat, work)
        if work.is_copied_by(draft.summary.text):
            draft = _draft(chat, replace(work, examples=())).with_counts(copied_examples=1)
        # A fine-tuned model has never seen a request to mend.
        return self._checked(draft, thread, work, None if work.plain_tokens else chat)

    def from_replies(self, thread: Thread, label: str, replies: Sequence[Written]) -> Written:
        """The summary, for a caller that has asked the model itself and cannot ask again."""
        return self._checked(_joined(replies), thread, self.work(thread, label, ()), None)

    def _checked(
        self, draft: Written, thread: Thread, work: SummaryWork, mender: Chat | None
    ) -> Written:
        """The model gets one chance to mend its draft; the extract replaces what is still wrong."""
        if not self.grounder:
            return draft
        review, rewritten = self.grounder.review(draft.summary.text, thread, work.label), 0
        if mender and (faults := review.faults):
            with suppress(UnusableReply):
                # Examples are left out, since they are where stray facts tend to come from.
                work = replace(work, examples=(), passages=review.evidence or work.passages)
                text, second = _draft(mender, replace(work, faults=faults)).summary.text, review
                if text != review.text:
                    second = self.grounder.review(text, thread, work.label)
                if (mended := len(faults) - len(second.faults)) > 0:
                    review, rewritten = second, mended
        summary, replaced = review.repaired()
        checked = replace(draft, summary=summary)
        return checked.with_counts(rewritten_sentences=rewritten, replaced_sentences=replaced)


def with_written(thread: Thread, written: Mapping[str, Written]) -> Thread:
    """The thread with these summaries, by label, and their counts."""
    thread = thread.with_summaries({label: one.summary for label, one in written.items()})
    for one in written.values():
        thread = thread.with_counts(**one.counts)
    return thread


def _draft(chat: Chat, work: SummaryWork) -> Written:
    """Passages that need several prompts give several summaries, which are then summarized."""
    drafts: list[Written] = carry_out(chat, work)
    texts = [draft.summary.text for draft in drafts]
    if len(texts) > 1 and sum(map(len, texts)) < 0.8 * sum(map(len, work.passages)):
        final = _draft(chat, replace(work, passages=texts))
        return replace(_joined([*drafts, final]), summary=final.summary)
    return _joined(drafts)


def _joined(parts: Sequence[Written]) -> Written:
    text = " ".join(part.summary.text for part in parts)
    counts = {name: count for part in parts for name, count in part.counts.items()}
    joined = Written(Summary(text), min(part.examples_shown for part in parts), counts)
    return joined.with_counts(condensed_documents=len(parts) > 1)


def _summary_field(reply: str) -> str:
    summary = json_object(reply).get("summary")
    if not isinstance(summary, str):
        raise UnusableReply('the reply has no "summary"')
    return summary


class CopiedExample(ThreadError):
    """Not an UnusableReply, since asking again with the same examples seldom helps."""


class Cleaned(NamedTuple):
    text: str
    had_preamble: bool


def cleaned(reply: str, source: str, examples: Iterable[str] = ()) -> Cleaned:
    """Without what the model says to its user. Words that `source` has are never such talk."""

    def is_talk(words: str) -> bool:
        return is_chatter(words) and not (len(words.split()) > 2 and words.rstrip(".!") in source)

    if is_undecodable(reply):
        raise UnusableReply("the reply holds half of a surrogate pair")
    whole = _WRAPPER.sub("", without_reasoning(reply)).strip()
    text = _ANNOUNCEMENT.sub("", whole).strip()
    while sentences := split_sentences(text):
        first, last = (text[slice(*sentences[index])] for index in (0, -1))
        if _EVASION.match(first) and first not in source:
            raise UnusableReply("the model wrote about the task, and no summary")
        lead_in = _END_OF_LEAD_IN.search(first)
        if lead_in and is_talk(first[: lead_in.start()]):
            text = text[lead_in.end() :]
        elif is_talk(first):
            text = text[len(first) :]
        elif is_talk(last) and not _END_OF_LEAD_IN.search(last):
            text = text[: -len(last)]
        else:
            break
        text = _LEFT_OF_LEAD_IN.sub("", text).strip()
    if not any(map(str.isalnum, text)):
        raise UnusableReply("the reply holds no summary")
    if any(is_copy(text, example) for example in examples):
        raise CopiedExample("the reply is a copy of an example's summary")
    return Cleaned(text, text != whole)


def check_names(summary: str, source: str, examples: Iterable[str]) -> None:
    """A name that `source` lacks was copied, unless several examples have it, as house style."""
    uses = Counter(name for example in examples for name in set(_NAME.findall(example)))
    known = source.casefold()
    if any(
        uses[word] == 1 and word.casefold() not in known for word in re.findall(r"\w+", summary)
    ):
        raise CopiedExample("the reply has a name from an example's summary")


def is_copy(text: str, example: str) -> bool:
    """Also a lightly reworded copy, a part of one, or one with more around it."""
    ours, theirs = (re.findall(r"\w+", words.casefold()) for words in (text, example))
    if min(len(ours), len(theirs)) < _DISTINCTIVE_WORDS:
        return ours == theirs
    return bool(fuzz.partial_ratio(ours, theirs, score_cutoff=_COPY_SIMILARITY))
