"""Forecasts of summary quality on a new corpus, after DA-Pred (Afzal et al., 2025).

Here are the settings: how a table's numbers were computed, and which loss calls for what.
"""

import json
from bisect import bisect
from dataclasses import asdict, dataclass

from ...errors import InputError, SetupError
from ...metrics import chosen_metrics

# A change to any definition in features.py, scores.py or extractor.py is a new version.
VERSION = 1
METRICS = ("rouge", "bertscore", "factuality", "judge")
LLM_METRICS = frozenset({"factuality", "judge"})
DOCUMENTS = 60
# The share of held-out errors that a forecast's interval holds.
COVERAGE = 0.8

ADVICE = ("use as is", "add guidelines or examples", "fine-tune")


@dataclass(frozen=True)
class TableRecipe:
    """`parser`, `bertscore` and `judge` name models; `own_runs` is false for our extractor's."""

    metrics: tuple[str, ...] = ("rouge",)
    documents: int = DOCUMENTS
    parser: str | None = None
    bertscore: str | None = None
    judge: str | None = None
    own_runs: bool = False
    version: int = VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str, place: str) -> "TableRecipe":
        try:
            fields = json.loads(text)
            if fields["version"] != VERSION:
                raise InputError(
                    f"{place}: its features follow version {fields['version']} of their "
                    f"definitions, and this release computes version {VERSION}; "
                    "build the table again with `peranssumm forecast table`."
                )
            return cls(**fields | {"metrics": chosen_metrics(fields["metrics"], METRICS)})
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{place}: its recipe is damaged; build the table again.") from error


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
