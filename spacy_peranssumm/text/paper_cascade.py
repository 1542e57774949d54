"""The published alignment: exact, then case-insensitive, then the most similar sentence."""

from collections.abc import Sequence
from functools import cached_property

from thefuzz import fuzz

from .folding import widen
from .matching import Match, Method
from .searchable import JoinedAnswers
from .sentences import split_sentences

_THRESHOLD = 70
_EARLY_STOP = 95


class PaperCascade(JoinedAnswers):
    def __init__(self, answers: Sequence[str]) -> None:
        super().__init__(answers)
        self._answers = answers

    def find(self, quote: str) -> Match | None:
        if found := self._substring(self.text, quote):
            return Match((found,), Method.EXACT)
        # Lowering İ elsewhere gives an i and a separate dot.
        lowered = quote.lower().replace("i\u0307", "i")
        if found := self._substring(self._lowered, lowered):
            return Match((found,), Method.CASE_INSENSITIVE)
        best, best_ratio = None, _THRESHOLD - 1
        for start, end in self._sentences:
            ratio = fuzz.ratio(lowered, self._lowered[start:end])
            if ratio > best_ratio:
                best, best_ratio = Match(((start, end),), Method.FUZZY), ratio
            if ratio >= _EARLY_STOP:
                break
        return best

    def _substring(self, text: str, quote: str) -> tuple[int, int] | None:
        start = text.find(quote)
        while start >= 0 and start + len(quote) > self.bounds(start)[1]:
            start = text.find(quote, start + 1)
        return widen(self.text, start, start + len(quote)) if start >= 0 else None

    @cached_property
    def _lowered(self) -> str:
        # İ alone grows when lowered, which would shift every later offset.
        return self.text.replace("İ", "i").lower()

    @cached_property
    def _sentences(self) -> list[tuple[int, int]]:
        return [
            (offset + start, offset + end)
            for answer, offset in zip(self._answers, self._starts, strict=False)
            for start, end in split_sentences(answer)
        ]
