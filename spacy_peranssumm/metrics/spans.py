"""Task A as the official scorer defines it: on span strings, wherever they stand."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..formats.scored import ScoredThread
from .tally import Tally, Values, precision_recall_f1, ratio

_WORDS_KEPT = 10_000


def span_tally(
    predicted: Sequence[ScoredThread], gold: Sequence[ScoredThread], labels: Sequence[str]
) -> Tally:
    counts = [
        [_count(ours.spans.get(label, []), theirs.spans.get(label, [])) for label in labels]
        for ours, theirs in zip(predicted, gold, strict=True)
    ]
    return Tally(np.array(counts, dtype=float).reshape(len(gold), len(labels), 9), _reduce)


def _count(predicted: Sequence[str], gold: Sequence[str]) -> list[int]:
    """Matched, predicted and gold amounts of: the label's presence, spans, and words."""
    gold_texts, overlap = set(gold), _Overlap(gold)
    return [
        bool(predicted and gold),
        bool(predicted),
        bool(gold),
        sum(text in gold_texts for text in predicted),
        len(predicted),
        len(gold),
        sum(len(text.split()) if text in gold_texts else overlap.most(text) for text in predicted),
        sum(len(text.split()) for text in predicted),
        sum(len(text.split()) for text in gold),
    ]


class _Overlap:
    """The most words that a text shares with any one gold span, without trying each in turn.

    A set of spans is an integer with a bit for each, so one operation counts for them all.
    """

    def __init__(self, gold: Sequence[str]) -> None:
        self._size = len(gold)
        self._spans: dict[tuple[str, int], list[int]] = defaultdict(list)
        for index, text in enumerate(gold):
            for word in _numbered_words(text):
                self._spans[word].append(index)
        self._having = lru_cache(maxsize=_WORDS_KEPT)(self._as_bits)

    def most(self, text: str) -> int:
        digits: list[int] = []  # digits[k] holds the spans whose count has binary digit k.
        for word in _numbered_words(text):
            carry = self._having(word) if word in self._spans else 0
            for place, digit in enumerate(digits):
                digits[place], carry = digit ^ carry, digit & carry
            if carry:
                digits.append(carry)
        most, leaders = 0, -1
        for digit in reversed(digits):
            most = 2 * most + bool(leaders & digit)
            leaders = leaders & digit or leaders
        return most

    def _as_bits(self, word: tuple[str, int]) -> int:
        bits = bytearray(self._size // 8 + 1)
        for index in self._spans[word]:
            bits[index // 8] |= 1 << index % 8
        return int.from_bytes(bits, "little")


def _numbered_words(text: str) -> list[tuple[str, int]]:
    """A repeated word is shared only as often as both texts have it."""
    return [(word, n) for word, count in Counter(text.split()).items() for n in range(count)]


def _reduce(totals: np.ndarray) -> Values:
    presence_f1 = [ratio(2 * both, predicted + gold) for both, predicted, gold in totals[:, :3]]
    support = totals[:, 2]
    pooled = totals.sum(axis=0)
    return {
        "CLASSIFICATION_Macro_F1": ratio(sum(presence_f1), len(presence_f1)),
        "CLASSIFICATION_Weighted_F1": ratio(support @ presence_f1, support.sum()),
        **precision_recall_f1("STRICT_MATCHING", *pooled[3:6]),
        **precision_recall_f1("PROPORTIONAL_MATCHING", *pooled[6:]),
    }
