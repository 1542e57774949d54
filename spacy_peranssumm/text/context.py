"""An answer's sentences, each with those without which it would say something else.

The tagger's segments and the summary's quotations both follow these rules.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from . import cues
from .filler import content_range, is_aside
from .sentences import Gap, Role, Sentence, is_closed, split_sentences
from .ties import tie_sentences

LONGEST_SENTENCE = 1000

_SHORT_ANSWER_WORDS = 45
_SHORT_PARAGRAPH_WORDS = 35
_SHORT_TAIL_WORDS = 10
_MOST_NEAR = 10

_PAUSES = [re.compile(rf".*{mark}(?=\s)", re.DOTALL) for mark in ("[;:]", ",", r"\S")]
_QUOTED = re.compile(
    r"^[ \t]*(?:>|&gt;)(?![ =]*\d+(?![.)] )).*|\[quote\b(?s:.){0,5000}?\[/quote\]",
    re.IGNORECASE | re.MULTILINE,
)
STRUCK = re.compile(
    r"~~(?=[^\s~])[^~]{1,5000}~~|[<\[](s|del|strike)[>\]][^<\[]{1,5000}[<\[]/\1[>\]]"
)
_BULLET = re.compile(r"[-•·¤–—+❌✗✘✖🚫⛔👎✅✔✓](?=\W*\w)|\*\s|\(?(?:\d\d?|[a-h])[.)](?!\d)")


@lru_cache(maxsize=4096)
def read_sentences(answer: str) -> Sequence[Sentence]:
    """The sentences of one answer, in order. The result is shared, so do not change it."""
    sentences = list(_sentences(answer))
    tie_sentences(sentences)
    return tuple(sentences)


def with_context(
    sentences: Sequence[Sentence], position: int, most: int, also: Iterable[int] = ()
) -> list[int] | None:
    """A sentence's position and those of all that it depends on, or None if they exceed `most`.

    A later sentence that only might qualify it brings no further ones of that kind, or a story in
    which each sentence turns on the last could not be quoted at all.

    also: Further positions to start from.
    """
    found = {position, *also}
    waiting, last = list(found), max(found)
    while waiting:
        sentence = sentences[at := waiting.pop()]
        reaches_on = at <= last or sentence.instructs or not is_closed(sentence.text)
        leaned_on = {other for other in sentence.leans_on if other < at or reaches_on}
        new = (sentence.needs | leaned_on) - found
        found |= new
        waiting += new
        if len(found) > most:
            return None
    return sorted(found)


def remarks_on(sentences: Sequence[Sentence], position: int) -> list[int]:
    """What is said close to a piece of advice, and is no advice itself.

    No list of words knows every way to mock, limit or take back advice, so this looks for none.
    """
    return [
        at
        for at in _short_stretch(sentences, position)
        if sentences[at].role is Role.OWN and _is_remark(sentences[at], is_after=at > position)
    ]


def _short_stretch(sentences: Sequence[Sentence], position: int) -> range:
    """The answer if it is short, or else the paragraph, or else a short sentence that follows."""
    near = range(max(0, position - _MOST_NEAR), min(len(sentences), position + _MOST_NEAR))
    if len(near) == len(sentences) and sum(s.length for s in sentences) <= _SHORT_ANSWER_WORDS:
        return near
    edges = [at for at in near if sentences[at].gap is Gap.PARAGRAPH] + [len(sentences)]
    after = bisect_right(edges, position)
    if after and edges[after] <= near.stop:
        paragraph = range(edges[after - 1], edges[after])
        if sum(sentences[at].length for at in paragraph) <= _SHORT_PARAGRAPH_WORDS:
            return paragraph
    has_tail = position + 1 < edges[after] and sentences[position + 1].length <= _SHORT_TAIL_WORDS
    return range(position, position + 1 + has_tail)


def _is_remark(sentence: Sentence, is_after: bool) -> bool:
    """A question sets the scene only for what follows it."""
    if sentence.instructs or sentence.is_item or sentence.is_heading or is_aside(sentence.words):
        return False
    if cues.SUPPOSES.match(sentence.words):
        return not any(map(cues.instructs, cues.clauses(sentence.text)[1:]))
    return not (is_after and sentence.text.endswith("?"))


def _sentences(answer: str) -> Iterator[Sentence]:
    roles = bytearray(len(answer))
    for mark, pattern in enumerate((_QUOTED, STRUCK), 1):
        for match in pattern.finditer(answer):
            roles[match.start() : match.end()] = bytes([mark]) * len(match[0])
    previous_end = 0
    for start, end in _readable_sentences(answer):
        whole = answer[start:end]
        gap = (
            Gap(min(answer.count("\n", previous_end, start), 2)) if previous_end else Gap.PARAGRAPH
        )
        previous_end, content = end, content_range(whole)
        role, trimmed = Role.OWN if content else Role.FILLER, ("", "")
        if roles.count(1, start, end) * 2 > len(whole):
            role = Role.QUOTED
        elif roles.count(2, start, end) * 3 > len(whole) * 2:
            role = Role.STRUCK
        elif content:
            trimmed = whole[: content[0]], whole[content[1] :]
            start, end = start + content[0], start + content[1]
        text = answer[start:end]
        words = cues.plain(text)
        # Scripts without spaces count by their characters.
        length = max(len(text.split()), len(text) // 10)
        signs = bool(_BULLET.match(whole)), cues.points_back(words), cues.instructs(words)
        yield Sentence(start, end, text, words, role, gap, *signs, length, trimmed)


def _readable_sentences(answer: str) -> Iterator[tuple[int, int]]:
    """Cuts a sentence that is too long to read as one, at the strongest pause available."""
    for start, end in split_sentences(answer):
        while end - start > LONGEST_SENTENCE:
            limits = start + LONGEST_SENTENCE // 4, start + LONGEST_SENTENCE
            pause = next(filter(None, (kind.match(answer, *limits) for kind in _PAUSES)), None)
            cut = pause.end() if pause else limits[1]
            yield start, start + len(answer[start:cut].rstrip())
            start = cut
            while answer[start].isspace():
                start += 1
        yield start, end
