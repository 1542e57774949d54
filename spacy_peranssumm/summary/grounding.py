"""Cite each sentence of a written summary to its spans, and check it against them."""

import re
from dataclasses import dataclass, replace
from itertools import compress

from ..models.names import ENTAILMENT_MODEL
from ..text.sentences import split_sentences
from ..threads import Summary, Thread
from .attribution import CitedSentence, join_sentences, quote_points
from .chatter import is_chatter
from .conflicts import find_conflict
from .contradiction import Contradictions
from .evidence import Evidence
from .extractive import WORD_BUDGET, summarize_points
from .points import Point
from .selection import select_points
from .support import find_support
from .terms import parse

_CHATTER = "this is a remark to the reader, not part of the summary"
_CONTRADICTED = "the spans contradict this"
_LIST_MARK = re.compile(r"(?:[-*•]|\(?\d\d?[.)])\s+")


@dataclass(frozen=True)
class Verdict:
    """One sentence, by offsets. `spans` are its evidence or, if unsupported, the nearest spans.

    `reason` is empty for a supported sentence, and otherwise fit to show to a model or a person.
    """

    start: int
    end: int
    spans: tuple[int, ...]
    supported: bool
    reason: str


_Judged = tuple[Verdict, list[Point]]


@dataclass(frozen=True)
class Review:
    """A checked text. Checking is the slow part, so a repair starts from its verdicts."""

    text: str
    label: str
    evidence: Evidence
    judged: list[_Judged]

    @property
    def faults(self) -> list[tuple[str, str]]:
        """Each unsupported sentence, with the reason."""
        return [(self.text[v.start : v.end], v.reason) for v, _ in self.judged if not v.supported]

    def repaired(self) -> tuple[Summary, int]:
        """The summary with quotations in place of its unsupported sentences, and their count."""
        text, label, evidence, judged = self.text, self.label, self.evidence, self.judged
        thread = evidence.thread
        replaced = len(self.faults)
        if label not in thread.labels():
            return Summary(""), replaced
        if replaced == len(judged):
            return summarize_points(evidence.points, thread, label), replaced
        drawn_on = {point for verdict, cited in judged if verdict.supported for point in cited}
        unquoted = dict.fromkeys(evidence.points)
        sentences: list[CitedSentence] = []
        budget = WORD_BUDGET
        for verdict, cited in judged:
            if verdict.supported:
                sentences.append((text[verdict.start : verdict.end], verdict.spans))
            elif verdict.reason != _CHATTER and budget > 0:
                left = [point for point in cited if point in unquoted]
                left = left if cited else [point for point in unquoted if point not in drawn_on]
                chosen = select_points(left, thread.question, budget // 3)
                sentences += quote_points(chosen, label)
                for point in chosen:
                    budget -= len(point.text.split())
                    del unquoted[point]
        return join_sentences(sentences), replaced


class Grounder:
    """Picklable and thread-safe. Models are loaded when a sentence first needs them."""

    def __init__(self, entailment_model: str | None = ENTAILMENT_MODEL) -> None:
        self._contradictions = Contradictions(entailment_model) if entailment_model else None

    def check(self, text: str, thread: Thread, label: str) -> list[Verdict]:
        """One verdict for each sentence of `text`, against the spans of `label`."""
        return [verdict for verdict, _ in self.review(text, thread, label).judged]

    def repair(self, text: str, thread: Thread, label: str) -> tuple[Summary, int]:
        return self.review(text, thread, label).repaired()

    def review(self, text: str, thread: Thread, label: str) -> Review:
        evidence = Evidence(thread, label)
        judged = []
        for start, end in _sentences(text):
            cited, reason = _examine(text[start:end], evidence)
            spans = tuple(sorted({index for point in cited for index in point.spans}))
            judged.append((Verdict(start, end, spans, not reason, reason), cited))
        if self._contradictions:
            passed = [at for at, (verdict, _) in enumerate(judged) if verdict.supported]
            claims = [(text[v.start : v.end], cited) for v, cited in judged if v.supported]
            for at in compress(passed, self._contradictions.among(claims)):
                verdict, cited = judged[at]
                judged[at] = replace(verdict, supported=False, reason=_CONTRADICTED), cited
        return Review(text, label, evidence, judged)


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


def _examine(sentence: str, evidence: Evidence) -> tuple[list[Point], str]:
    if is_chatter(sentence):
        return [], _CHATTER
    if not evidence.points:
        return [], "there is no span to support this"
    claim = parse(sentence)
    cited, reason = find_support(claim, evidence.cite(claim), evidence)
    return cited, reason or find_conflict(claim, cited, evidence)
