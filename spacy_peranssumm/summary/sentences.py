"""An answer's sentences, each with the neighbours without which it would say something else."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..text.sentences import split_sentences
from .wording import gist
from .words import tokenize

_UNFINISHED = re.compile(
    r"(?:\b(?:not|never|no|\w+n['’]t|dont|avoid|if|unless|only|when|and|or|but|the|to|of|than|"
    r"with|without|take|for)|[\d,(])$",
    re.IGNORECASE,
)
_CONTINUES = re.compile(r"(?:if|when|unless|until|only|not|never|but|or|with|without|for)\b|\d")
_QUALIFIES = re.compile(
    r"\W*(?:unless|except|only (?:if|when|for|with|after|in)|not (?:if|when|for|with|while|more)|"
    r"(?:no|never) more than|as long as|provided|max(?:imum)?\b|that is,? if|"
    r"(?:but|however|just|though)\b.{0,40}?\b(?:not|never|no|only|if|unless|avoid|dont|\w+n['’]t))"
    r"\b",
    re.IGNORECASE,
)
_DEPENDS = re.compile(
    r"\W*(?:if (?:so|not|yes|no|you (?:do|are|have),)|otherwise|in (?:that|which) case|then\b)",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(
    r"\W*(?:[\w'’]+ ){0,3}(?:it|its|this|that|they|them|these|those|he|she|both|same)\b",
    re.IGNORECASE,
)
_RESTRICTS = re.compile(
    r"\b(?:not?|never|\w+n['’]ts?|donts?|avoid|away|stop|skip|myths?|bad|wors\w+|dangerous|unsafe|"
    r"if|unless|only|when|for|before|after|during|while)\b",
    re.IGNORECASE,
)
_BULLET = re.compile(r"(?:[-*•–]|\(?\d\d?[.)]|\(?[a-h]\))\s+")
_LONGEST_BARE_ITEM = 60
_LONGEST_JOIN = 600


@dataclass
class Sentence:
    """`needs` indexes the answer's sentences: a list's heading, a caveat that follows."""

    start: int
    end: int
    text: str
    needs: list[int]

    @cached_property
    def tokens(self) -> list[str]:
        return tokenize(self.text)

    @cached_property
    def gist(self) -> str:
        return gist(self.tokens)

    @property
    def refers_back(self) -> bool:
        return bool(_REFERS_BACK.match(self.text))


def read_sentences(answer: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    heading = None
    for index, (start, end) in enumerate(_whole_sentences(answer)):
        text = " ".join(answer[start:end].split())
        bullet = _BULLET.match(text)
        sentence = Sentence(start, end, text[bullet.end() :] if bullet else text, [])
        if sentences:
            previous = sentences[-1]
            new_line = "\n" in answer[previous.end : start]
            if previous.text.endswith(":") or (bullet and heading is None):
                starts_with_item = index == 1 and _BULLET.match(answer, previous.start)
                heading = -1 if starts_with_item else index - 1
            elif new_line and not bullet and len(text) > _LONGEST_BARE_ITEM:
                heading = None
            if heading is not None and heading >= 0:
                fragment = (bullet or new_line) and len(text) <= _LONGEST_BARE_ITEM
                if fragment or _RESTRICTS.search(sentences[heading].text[-_LONGEST_JOIN:]):
                    sentence.needs.append(heading)
            if _QUALIFIES.match(text):
                previous.needs.append(index)
                sentence.needs.append(index - 1)
            elif _DEPENDS.match(text):
                sentence.needs.append(index - 1)
        sentences.append(sentence)
    return sentences


def _whole_sentences(answer: str) -> list[tuple[int, int]]:
    """Undo the cuts at a line break or row of dots after which the sentence plainly goes on."""
    joined: list[tuple[int, int]] = []
    for start, end in split_sentences(answer):
        if joined and _goes_on(answer[joined[-1][0] : joined[-1][1]], answer[start:end]):
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def _goes_on(before: str, after: str) -> bool:
    trails_off = before.endswith(("..", "…"))
    unpunctuated = before[-1].isalnum() or before[-1] in ",("
    if not (trails_off or unpunctuated) or len(before) > _LONGEST_JOIN or _BULLET.match(after):
        return False
    wrapped = unpunctuated and after[0].islower() and before.count(" ") > 1
    return wrapped or bool(
        _UNFINISHED.search(before.rstrip(".… ")[-20:]) or _CONTINUES.match(after)
    )
