"""Turns the quotes in a model's reply into spans of the thread's answers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ..errors import SetupError
from ..threads import Span
from .folding import fold
from .matching import Match, Method, find_quote
from .merging import merge_spans
from .paper_cascade import PaperCascade
from .searchable import JoinedAnswers, SearchableAnswers

__all__ = ["Alignment", "Method", "Quote", "align_quotes"]


@dataclass(frozen=True)
class Quote:
    label: str
    text: str


@dataclass(frozen=True)
class Alignment:
    spans: list[Span]
    dropped: list[Quote]


_Chosen = dict[Quote, list[Match]]


def align_quotes(
    answers: Sequence[str],
    quotes: Iterable[Quote],
    *,
    mode: Literal["default", "paper"] = "default",
    foreign: Sequence[str] = (),
) -> Alignment:
    """Place each quote in one answer, or drop it. Spans come merged and in reading order.

    `foreign` is other text that the model saw, such as the question and the examples. The default
    mode drops a quote that is closer to that text than to the answers.
    """
    quotes = list(quotes)
    thread: JoinedAnswers
    if mode == "default":
        thread = SearchableAnswers(answers)
        chosen = _choose(thread, Counter(quotes), foreign)
    elif mode == "paper":
        thread = PaperCascade(answers)
        chosen = _choose_as_published(thread, quotes)
    else:
        raise SetupError(f'the alignment mode "{mode}" is unknown; use "default" or "paper"')
    spans = [
        Span(
            *thread.in_answer(start, end),
            label=quote.label,
            text=thread.text[start:end],
            extra={"alignment": match.method.value},
        )
        for quote, matches in chosen.items()
        for match in matches
        for start, end in match.ranges
    ]
    return Alignment(merge_spans(answers, spans), [q for q in quotes if not chosen[q]])


def _choose_as_published(cascade: PaperCascade, quotes: list[Quote]) -> _Chosen:
    chosen = {}
    for quote in quotes:
        match = cascade.find(quote.text.strip()) if quote.text.strip() else None
        chosen[quote] = [match] if match else []
    return chosen


def _choose(thread: SearchableAnswers, counts: Counter[Quote], foreign: Sequence[str]) -> _Chosen:
    """A quote given n times takes its n best places."""
    chosen = {quote: find_quote(thread, quote.text.strip()) for quote in counts}
    distances = {quote: min(map(_distance, found), default=0) for quote, found in chosen.items()}
    doubtful = [quote for quote, distance in distances.items() if distance]
    if doubtful and foreign:
        elsewhere = SearchableAnswers(foreign)
        for quote in doubtful:
            if _is_closer(elsewhere, quote.text.strip(), distances[quote]):
                chosen[quote] = []
    if any(len(chosen[quote]) > count for quote, count in counts.items()):
        _settle_ties(thread, chosen, counts)
    return chosen


def _distance(match: Match) -> int:
    return match.errors + (match.method is Method.ELIDED)


def _is_closer(elsewhere: SearchableAnswers, quote: str, distance: int) -> bool:
    # Only a faithful copy can beat one slip, and looking for that is much quicker.
    if distance == 1 and not elsewhere.occurrences(fold(quote), elsewhere.everywhere, 1):
        return False
    return any(_distance(rival) < distance for rival in find_quote(elsewhere, quote))


def _settle_ties(thread: SearchableAnswers, chosen: _Chosen, counts: Counter[Quote]) -> None:
    """Prefer the closest copy, then unclaimed text, then a whole clause, then reading order."""
    claimed = bytearray(len(thread.text))

    def claim(matches: list[Match]) -> None:
        for match in matches:
            for start, end in match.ranges:
                claimed[start:end] = b"\x01" * (end - start)

    def rank(match: Match) -> tuple[int, ...]:
        start, end = match.ranges[0][0], match.ranges[-1][1]
        inexact = match.method is not Method.EXACT
        overlaps = claimed.find(1, start, end) >= 0
        return match.errors, inexact, overlaps, _open_sides(thread, start, end), start < last, start

    for quote, count in counts.items():
        if len(chosen[quote]) <= count:
            claim(chosen[quote])
    last = 0
    for quote, count in counts.items():
        if len(chosen[quote]) > count:
            chosen[quote] = sorted(chosen[quote], key=rank)[:count]
            claim(chosen[quote])
        if chosen[quote]:
            last = chosen[quote][0].ranges[-1][1]


def _open_sides(thread: SearchableAnswers, start: int, end: int) -> int:
    """On how many sides the clause goes on beyond the range."""
    before = thread.text[max(start - 2, 0) : start].rstrip(" ")[-1:]
    after = thread.text[end : end + 2].lstrip(" ")[:1]
    return before.isalnum() + (after.isalnum() and thread.text[end - 1].isalnum())
