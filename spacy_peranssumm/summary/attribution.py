"""Write points as quotations, so that none reads as the tool's own words or as medical fact."""

from collections.abc import Iterable

from ..threads import Citation, Summary
from .points import Point

CitedSentence = tuple[str, tuple[int, ...]]

# For one person and for several.
_LEAD_INS = {
    "CAUSE": ("One person names a cause", "Several people name a cause"),
    "SUGGESTION": ("It is suggested by one person", "It is suggested by several people"),
    "EXPERIENCE": ("In one person's experience", "In several people's experience"),
    "QUESTION": ("One person asks", "Several people ask"),
    "INFORMATION": ("One person says", "Several people say"),
}
_ANY_LABEL = ("One person writes", "Several people write")
_INNER_QUOTES = str.maketrans("“”", '""')


def quote_points(points: list[Point], label: str) -> list[CitedSentence]:
    """What one person alone said stays together and in their order, at its best point's rank."""
    groups: dict[Point | int, list[Point]] = {}
    for point in points:
        groups.setdefault(point if len(point.answers) > 1 else point.answer, []).append(point)
    own_spans = {(point.answer, point.position): point.spans for point in points}
    one, several = _LEAD_INS.get(label.upper(), _ANY_LABEL)
    sentences: list[CitedSentence] = []
    lead_ins = {False: (one, "Another"), True: (several, "Several more")}
    previous = None
    for key, group in groups.items():
        shared = isinstance(key, Point)
        lead_in, previous = lead_ins[shared][shared == previous], shared
        by_position = {at: point for point in group for at in point.quoted}
        for number, (at, point) in enumerate(sorted(by_position.items())):
            spans = own_spans.get((point.answer, at), point.spans)
            opening = "" if number else f"{lead_in}: "
            sentences.append((opening + _quote(point.quoted[at]), tuple(sorted(spans))))
    return sentences


def join_sentences(sentences: Iterable[CitedSentence]) -> Summary:
    texts, citations, start = [], [], 0
    for text, spans in sentences:
        texts.append(text)
        citations.append(Citation(start, start + len(text), spans))
        start += len(text) + 1
    return Summary(" ".join(texts), tuple(citations))


def _quote(text: str) -> str:
    text = text.translate(_INNER_QUOTES).rstrip(",; ")
    closed = text.rstrip("\"')]").endswith((*".!?:…。！？",))
    return f"“{text}{'' if closed else '.'}”"
