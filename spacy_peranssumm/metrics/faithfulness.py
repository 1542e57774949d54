"""How far a summary follows from its source, by the check that a model's summaries must pass."""

import re
from collections.abc import Sequence
from statistics import fmean

from ..summary.grounding import Grounder
from ..summary.quotations import REMARK
from ..threads import Span, Thread
from . import MetricModels

MODEL = MetricModels.faithfulness
# A lead-in, such as "3 answers mention salt:", is about the source, which cannot entail it.
_QUOTATION = re.compile(r"(?:[^.!?“”\n]{1,200}: )?“([^“”]*[.!?…][^“”]{0,2})”")


class Faithfulness:
    """Scores summaries from 0 to 1. `model` is an NLI model's name or folder."""

    def __init__(self, model: str = MODEL) -> None:
        self._grounder = Grounder(model)

    def __call__(self, summaries: Sequence[str], sources: Sequence[str]) -> list[float]:
        """Per summary, the mean support that its source gives its sentences; 0 if it is empty."""
        return [self._score(*pair) for pair in zip(summaries, sources, strict=True)]

    def _score(self, summary: str, text: str) -> float:
        thread = Thread([text], spans=[Span(0, 0, len(text), "ALL", text)])
        parts = _QUOTATION.split(REMARK.sub("", summary))
        claims = "\n\n".join(part for part in parts if any(map(str.isalnum, part)))
        supports = [verdict.support for verdict in self._grounder.check(claims, thread, "ALL")]
        return fmean(supports or [bool(REMARK.fullmatch(summary))])
