"""From a forecast loss to what to do about it."""

from bisect import bisect
from dataclasses import dataclass

from ...errors import SetupError

ADVICE = ("use as is", "add guidelines or examples", "fine-tune")


@dataclass(frozen=True)
class Thresholds:
    """Shares of the source's score. Losing less than `minor` is fine; `major` calls for tuning."""

    minor: float = 0.1
    major: float = 0.3

    def __post_init__(self) -> None:
        if not 0 <= self.minor < self.major <= 1:
            raise SetupError("--minor must be below --major, and both from 0 to 1.")

    def advice(self, relative_change: float) -> str:
        return ADVICE[bisect([self.minor, self.major], -relative_change)]

    def possible(self, low: float, high: float) -> list[str]:
        """Each piece of advice that some change in the interval would give."""
        return list(ADVICE[ADVICE.index(self.advice(high)) : ADVICE.index(self.advice(low)) + 1])
