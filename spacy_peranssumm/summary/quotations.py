"""Writes points as counts and quotations, so that nothing reads as the tool's own advice."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from ..text import cues
from ..text.sentences import is_closed
from ..threads import Citation, Summary, Thread
from .outline import Kind, Outline, Point, Quotation
from .passages import Discussion, Voice, quoted_text

CitedSentence = tuple[str, tuple[int, ...]]

# How a summary opens if it has no count to open with.
_OPENINGS = {
    "INFORMATION": "For information: ",
    "CAUSE": "As a possible cause: ",
    "SUGGESTION": "It is suggested: ",
    "EXPERIENCE": "In users' experience: ",
    "QUESTION": "It is asked: ",
}
# Their openings would lend weight to words that the writer disowns.
_CLAIMS = "SUGGESTION", "CAUSE", "INFORMATION"
_DISOWNING = cues.DISCREDITS, cues.MOCKS, cues.CROSSED
_NOT_QUOTED = "Nothing here can be quoted on its own; read the cited spans."
_MORE_URGENT = "More answers advise urgent help; read the cited spans."
# What a summary says of itself, and not of the thread.
REMARK = re.compile(
    rf"{re.escape(_NOT_QUOTED)}|{re.escape(_MORE_URGENT)}"
    r"|Quoted under [\w -]{1,40}\.|Drawn from \d+ of \d+ answers\."
)
_LEAST_FOR_COVERAGE = 10


def write_summary(outline: Outline, label: str) -> Summary:
    """Counted points by their count, then urgent advice, then the rest as it was ranked."""
    discussion = outline.discussion
    points = [point for point in outline.points if point.label == label]
    points.sort(key=lambda point: (point.kind, -_backing(point)))
    points = _merged(points, discussion)
    sentences: list[CitedSentence] = []
    for before, point in zip([None, *points], points, strict=False):
        text = _lead_in(point, before, discussion) + _quotations(point, discussion)
        sentences.append((text, _cited(point, discussion)))
    if more := outline.more_urgent.get(label):
        cited = tuple(sorted({index for passage in more for index in passage.spans}))
        sentences.append((_MORE_URGENT, cited))
    spans = discussion.thread.spans or []
    own = tuple(index for index, span in enumerate(spans) if span.label == label)
    if not sentences:
        return join_sentences([(_nothing_quoted(outline, label), own)])
    answers = {spans[index].answer for index in own}
    drawn = {spans[index].answer for _, cited in sentences for index in cited}
    if len(answers) >= _LEAST_FOR_COVERAGE and not answers <= drawn:
        cited = tuple(sorted({index for _, cited in sentences for index in cited}))
        sentences.append((f"Drawn from {len(drawn)} of {len(discussion.answers)} answers.", cited))
    return join_sentences(sentences)


def quote_spans(thread: Thread, spans: Iterable[int], most_words: int) -> list[CitedSentence]:
    """Spans as cited quotations that stand alone, in the order given, with no sentence twice.

    thread: A thread with spans.
    spans: Indices into `thread.spans`.
    most_words: What does not fit in this many words is left out, as is what cannot stand alone.
    """
    discussion, seen = Discussion(thread), set[tuple[int, int]]()
    sentences = []
    for span in ((thread.spans or [])[index] for index in spans):
        for position in discussion.positions(span.answer, span.start, span.end):
            passage = discussion.passage((span.answer, position))
            places = {(span.answer, at) for at in passage.positions}
            if passage.is_quotable and passage.length <= most_words and seen.isdisjoint(places):
                most_words -= passage.length
                seen |= places
                sentences.append((_in_marks(passage.text), tuple(passage.spans)))
    return sentences


def join_sentences(sentences: Iterable[CitedSentence]) -> Summary:
    """The sentences as one text, with a citation for each."""
    texts, citations, start = [], [], 0
    for text, spans in sentences:
        texts.append(text)
        citations.append(Citation(start, start + len(text), spans))
        start += len(text) + 1
    return Summary(" ".join(texts), tuple(citations))


def _backing(point: Point) -> int:
    """How many raise the point: by its count, or else by the answers that it cites."""
    cited = {point.quotations[0].answer, *(passage.answer for passage in point.echoes)}
    return max((len(thing.voices) for thing in point.things), default=len(cited))


def _merged(points: list[Point], discussion: Discussion) -> list[Point]:
    """What one answer alone says stays together and in its order, at its best point's rank.

    Sentences that run on from a quotation, or into it, become part of it.
    """
    groups: dict[Point | int, list[Point]] = {}
    for point in points:
        key = point.quotations[0].answer if _is_plain(point) else point
        groups.setdefault(key, []).append(point)
    merged: list[Point] = []
    for point in chain(*(sorted(group, key=_first_position) for group in groups.values())):
        if not (_is_plain(point) and any(_joins(point, other, discussion) for other in merged)):
            merged.append(point)
    return merged


def _is_plain(point: Point) -> bool:
    return point.kind is Kind.OTHER and len(point.voices) < 2 and not point.quotations[1:]


def _joins(point: Point, other: Point, discussion: Discussion) -> bool:
    """Adds a plain point to the quotation of `other` that it stands next to, if there is one."""
    own = point.quotations[0]
    for quotation in other.quotations if len(other.voices) < 2 else ():
        if own.answer == quotation.answer and (
            _runs_on(quotation, own, discussion) or _runs_on(own, quotation, discussion)
        ):
            quotation.positions |= own.positions
            other.echoes += point.echoes
            return True
    return False


def _first_position(point: Point) -> int:
    return min(point.quotations[0].positions)


def _runs_on(first: Quotation, second: Quotation, discussion: Discussion) -> bool:
    """Not after a list or a warning on another line, which would seem to govern what follows."""
    sentences, end = discussion.answers[first.answer], max(first.positions)
    is_governed = sentences[end].needs or sentences[end].heading is not None
    return end + 1 == min(second.positions) and not (is_governed and sentences[end + 1].gap)


def _lead_in(point: Point, before: Point | None, discussion: Discussion) -> str:
    if point.things or point.verdicts:
        verdicts = _counts([(v, f"with {word}") for word, v in point.verdicts.items()], "start")
        things = _counts([(thing.voices, thing.phrase) for thing in point.things], "mention")
        return f"{'; '.join(filter(None, [verdicts, things]))}: "
    if len(point.voices) > 1:
        return f"At least {_who(point.voices)} say: "
    first = point.quotations[0]
    if first.answer in discussion.by_asker:
        return ""
    if point.kind is Kind.URGENT and not (before and before.kind is Kind.URGENT):
        return "On getting help: "
    if before is None:
        label = point.label.upper()
        is_disowned = label in _CLAIMS and _is_disowned(first, discussion)
        return "" if is_disowned else _OPENINGS.get(label, "")
    # A bare quotation would seem to belong to the count, or the speaker, before it.
    if before.kind is not point.kind and before.quotations[-1].answer == first.answer:
        return "The same answer: "
    if before.kind is not point.kind or len(before.voices) > 1:
        return "Also: "
    is_another = before.quotations[-1].answer != first.answer and point.label.upper() != "QUESTION"
    return "Another: " * is_another


def _is_disowned(quotation: Quotation, discussion: Discussion) -> bool:
    """Whether it holds a myth, a joke or a list of things not to do, which nobody suggests."""
    return any(
        cues.REFUSES.match(sentence.words)
        or (sentence.is_heading and cues.WARNS.search(sentence.words))
        or any(cue.search(sentence.words) for cue in _DISOWNING)
        for sentence in (discussion.answers[quotation.answer][at] for at in quotation.positions)
    )


def _counts(counted: list[tuple[set[Voice], str]], verb: str) -> str:
    """As in "5 answers mention salt, 2 garlic". The unit is repeated only where it changes."""
    parts: list[str] = []
    unit = None
    for voices, what in sorted(counted, key=lambda pair: -len(pair[0])):
        number, _, own_unit = _who(voices).partition(" ")
        is_same = unit in (own_unit, own_unit + "s") or (unit, own_unit) == ("people", "person")
        who = number if is_same and "unsigned" not in own_unit else f"{number} {own_unit}"
        ending = "s" * (len(voices) == 1)
        # "2 a doctor" would not read as a count.
        is_short = parts and who == number and not what.startswith(("a ", "an ", "the "))
        parts.append(f"{who} {what}" if is_short else f"{who} {verb}{ending} {what}")
        unit = own_unit
    return ", ".join(parts)


def _who(voices: Collection[Voice]) -> str:
    """An answer with no author may be by one of the people, so the two are never added up."""
    people = sum(isinstance(voice, str) for voice in voices)
    answers = len(voices) - people
    named = f"{people} {'people' if people > 1 else 'person'}"
    unnamed = f"{answers} {'unsigned ' * bool(people)}answer{'s' * (answers > 1)}"
    return " and ".join([named] * bool(people) + [unnamed] * bool(answers))


def _quotations(point: Point, discussion: Discussion) -> str:
    parts = []
    for quotation in point.quotations:
        about = quotation.about if point.things != [quotation.about] else None
        link = " ".join(filter(None, [quotation.link, f"on {about.phrase}" if about else ""]))
        if quotation.answer in discussion.by_asker:
            parts.append("The asker:")
        elif link:
            parts.append(f"{link[0].upper()}{link[1:]}:")
        elif parts:
            parts.append("Another:")
        text = quoted_text(discussion.answers[quotation.answer], quotation.positions)
        parts.append(_in_marks(text))
    return " ".join(parts)


def _in_marks(text: str) -> str:
    text = text.rstrip(",; ")
    return f"“{text}{'' if is_closed(text) else '.'}”"


def _cited(point: Point, discussion: Discussion) -> tuple[int, ...]:
    def spans() -> Iterator[int]:
        for quotation in point.quotations:
            for at in quotation.positions:
                yield from discussion.passage((quotation.answer, at)).spans
        for thing in point.things:
            yield from thing.spans
        for passage in point.echoes:
            yield from passage.spans

    return tuple(sorted(set(spans())))


def _nothing_quoted(outline: Outline, label: str) -> str:
    for passage in outline.discussion.by_label[label]:
        if outline.has(passage):
            return f"Quoted under {outline.point_of(passage).label}."
    return _NOT_QUOTED
