"""The units that spans are made of: sentences, kept together where one would mislead alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text.sentences import split_sentences
from .filler import content_range

LONGEST_SEGMENT = 1000

_BULLET = re.compile(r"[-*•·¤–—#]|\(?\w\w?[.)]\s")
_CLOSED = re.compile(r"[.!?…。！？][\"'”’)\]]*$")
_QUALIFIES = re.compile(
    r"\W*(?:but |and )?(?:unless|except|only (?:if|when)|as long as|provided that"
    r"|not (?:if|when|with|while|during))\b",
    re.IGNORECASE,
)
_LEFT_HANGING = re.compile(
    r"(?:^\W*(?:but |and |so )?(?:if|when|unless)\b[^,]*|(?:\bnot|n['’]t|\bdont|\bnever|\bavoid) ?"
    r")(?:\.{2,9}|…)$",
    re.IGNORECASE,
)
_PAUSES = [re.compile(rf".*{mark}(?=\s)", re.DOTALL) for mark in ("[;:]", ",", r"\S")]
_SHORT_ITEM = 80


class Segment(NamedTuple):
    """Offsets into an answer. Filler (a greeting, a bare link) never opens or closes a span."""

    start: int
    end: int
    is_filler: bool


def split_segments(answer: str) -> list[Segment]:
    segments: list[Segment] = []
    previous, in_list = "", False
    for start, end in _readable_sentences(answer):
        text = answer[start:end]
        content = content_range(text)
        opens_list = previous.endswith(":")
        in_list = opens_list or (in_list and _is_list_item(text))
        depends = in_list or _QUALIFIES.match(text) or _is_left_hanging(previous)
        if content is None:
            segments.append(Segment(start, end, True))
        elif depends and segments and _has_room(segments[-1], end):
            segments[-1] = Segment(segments[-1].start, start + content[1], False)
        else:
            segments.append(Segment(start + content[0], start + content[1], False))
        previous = text
    return segments


def is_closed(text: str) -> bool:
    """Whether the text ends in a sentence's closing punctuation."""
    return bool(_CLOSED.search(text[-4:]))


def without_stop(text: str) -> str:
    return text.rstrip(".!…。！,;: ") or text


def _is_list_item(text: str) -> bool:
    return bool(_BULLET.match(text)) or (len(text) < _SHORT_ITEM and not is_closed(text))


def _is_left_hanging(text: str) -> bool:
    return text.endswith(("..", "…")) and bool(_LEFT_HANGING.search(text))


def _has_room(segment: Segment, end: int) -> bool:
    return not segment.is_filler and end - segment.start <= 2 * LONGEST_SEGMENT


def _readable_sentences(answer: str) -> Iterator[tuple[int, int]]:
    """Cuts a sentence that is too long to read as one, at the strongest pause available."""
    for start, end in split_sentences(answer):
        while end - start > LONGEST_SEGMENT:
            limits = start + LONGEST_SEGMENT // 4, start + LONGEST_SEGMENT
            pause = next(filter(None, (kind.match(answer, *limits) for kind in _PAUSES)), None)
            cut = pause.end() if pause else limits[1]
            yield start, start + len(answer[start:cut].rstrip())
            start = cut
            while answer[start].isspace():
                start += 1
        yield start, end
