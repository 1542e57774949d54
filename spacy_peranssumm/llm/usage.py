"""Counting requests and tokens."""

import math
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    cached_replies: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(*(a - b for a, b in zip(astuple(self), astuple(other), strict=True)))


def estimate_tokens(text: str) -> int:
    """A little above what common tokenizers give for English; a digit is often a whole token."""
    digits = sum(map(text.count, "0123456789"))
    return math.ceil(len(text.encode(errors="replace")) / 3.6 + 0.7 * digits)
