"""Cite each sentence of a written summary to its spans, and check it against them."""

import re
from dataclasses import dataclass
from math import inf

from ..models.hub import ENTAILMENT_MODEL
from ..text.filler import is_chatter
from ..text.sentences import split_sentences
from ..threads import Summary, Thread
from .check.judge import Judge
from .check.rules import lost_negation, wrong_amount, wrong_drug, wrong_link
from .check.source import Source, by_answer, in_source_terms, main_passages
from .check.words import read_words
from .extractive import extract_summary
from .passages import Passage, find_passages, readable
from .quotations import CitedSentence, join_sentences, quote_spans

_LIST_MARK = re.compile(r"(?:[-*•]|\(?\d\d?[.)])\s+")
_RULES = wrong_link, wrong_amount, wrong_drug, lost_negation
_MOST_QUOTED_WORDS, _LONGEST_CLAIM = 60, 1500


@dataclass(frozen=True)
class Verdict:
    """One sentence, by offsets. `spans` are its evidence or, if unsupported, the nearest spans.

    `reason` is empty for a supported sentence, and otherwise fit to show to a model or a person.
    `support` runs from 0 to 1, and is under a half for an unsupported sentence.
    """

    start: int
    end: int
    spans: tuple[int, ...]
    supported: bool
    reason: str
    support: float = 0


@dataclass(frozen=True)
class Review:
    """A checked text. Checking is the slow part, so a repair starts from its verdicts."""

    text: str
    thread: Thread
    label: str
    verdicts: list[Verdict]

    @property
    def faults(self) -> list[tuple[str, str]]:
        """Each unsupported sentence, with the reason."""
        return [(self.text[v.start : v.end], v.reason) for v in self.verdicts if not v.supported]

    @property
    def evidence(self) -> list[str]:
        """What the text was held to: the spans, with the conditions and headings around them."""
        return by_answer([(p, {*p.positions}, inf) for p in find_passages(self.thread, self.label)])

    def repaired(self) -> tuple[Summary, int]:
        """The summary with quotations in place of its unsupported sentences, and their count."""
        if (replaced := len(self.faults)) == len(self.verdicts):
            return extract_summary(self.thread, self.label), replaced
        sentences: list[CitedSentence] = []
        for verdict in self.verdicts:
            if verdict.supported:
                sentences.append((self.text[verdict.start : verdict.end], verdict.spans))
            else:
                quoted = quote_spans(self.thread, verdict.spans, _MOST_QUOTED_WORDS)
                sentences += [sentence for sentence in quoted if sentence not in sentences]
        return join_sentences(sentences), replaced


class Grounder:
    """Checks summaries. Picklable and thread-safe; the model loads when a sentence needs it.

    entailment_model: An NLI model's name or folder, or None to go by rules and word matches.
    """

    def __init__(self, entailment_model: str | None = ENTAILMENT_MODEL) -> None:
        self._judge = Judge(entailment_model)

    def check(self, text: str, thread: Thread, label: str) -> list[Verdict]:
        """One verdict for each sentence.

        text: The summary.
        thread: The thread that it summarizes, with spans.
        label: The perspective, whose spans are the evidence.
        """
        source, verdicts = Source(thread, label), []
        for start, end in _sentences(text):
            cited, support, reason = self._examine(text[start:end], text, source)
            spans = tuple(sorted({index for passage in cited for index in passage.spans}))
            verdicts.append(Verdict(start, end, spans, not reason, reason, support))
        return verdicts

    def review(self, text: str, thread: Thread, label: str) -> Review:
        """The verdicts of `check`, which has the same arguments, kept for a later repair."""
        return Review(text, thread, label, self.check(text, thread, label))

    def repair(self, text: str, thread: Thread, label: str) -> tuple[Summary, int]:
        """The cited summary, and how many sentences were replaced. Arguments as for `check`."""
        return self.review(text, thread, label).repaired()

    def _examine(self, claim: str, text: str, source: Source) -> tuple[list[Passage], float, str]:
        """The evidence, support and fault of one sentence: first the rules, then the judge."""
        if is_chatter(claim):
            return [], 0, "this is a remark to the reader, not part of the summary"
        if not (source.passages and read_words(readable(claim))):
            return [], 0, "there is no span to support this"
        if len(claim) > _LONGEST_CLAIM:
            return [], 0, "this sentence is too long to check"
        repeated = list(source.repeated(claim))
        cited = repeated or source.cite(claim)
        reasons = (rule(claim, cited, source) for rule in _RULES)
        if (reason := next(filter(None, reasons), "")) or repeated:
            return repeated or main_passages(claim, cited), float(not reason), reason
        support, reason = self._judge.weigh(in_source_terms(claim, cited), text, cited, source)
        return main_passages(claim, cited) or source.passages[: not reason], support, reason


def _sentences(text: str) -> list[tuple[int, int]]:
    """Without list marks. "Here is a summary:" is cut from the sentence that it opens."""
    sentences = []
    for start, end in split_sentences(text):
        if mark := _LIST_MARK.match(text, start, end):
            start = mark.end()
        opening, _, rest = text[start:end].partition(": ")
        if rest and is_chatter(opening):
            sentences.append((start, start + len(opening) + 1))
            start = end - len(rest.lstrip())
        sentences.append((start, end))
    return sentences
