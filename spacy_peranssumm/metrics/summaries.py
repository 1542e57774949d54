"""Which summaries are compared with what, and their scores as per-thread counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from . import MetricModels
from .alignscore import AlignScore
from .bertscore import BertScore
from .faithfulness import Faithfulness
from .meteor import meteor
from .overlap import ROUGE_KEYS, bleu_counts, bleu_from_counts, pair_rouge
from .pairing import Pairing
from .summac import SummaC
from .tally import Tally, Track, Values, ratio

PairScorer = Callable[[Sequence[str], Sequence[str]], Sequence]

_PAIRS_PER_STEP = 32


def summary_tally(
    name: str, pairing: Pairing, labels: list[str], models: MetricModels, track: Track
) -> Tally:
    if name == "faithfulness":
        pairs = _SummaryPairs.with_thread(pairing, labels, track)
        return pairs.mean(Faithfulness(models.faithfulness), "FAITHFULNESS")
    pairs = _SummaryPairs.with_gold(pairing, labels, track)
    against_gold: dict[str, Callable[[], Tally]] = {
        "rouge": pairs.rouge,
        "bleu": pairs.bleu,
        "meteor": lambda: pairs.mean(meteor, "METEOR"),
        "bertscore": lambda: pairs.mean(BertScore.official(models.bertscore), "BERTScore"),
        "alignscore": lambda: pairs.mean(
            AlignScore.official(models.alignscore, models.alignscore_encoder), "AlignScore"
        ),
        "summac": lambda: pairs.mean(SummaC.official(models.summac), "SummaC"),
    }
    return against_gold[name]()


@dataclass(frozen=True)
class _SummaryPairs:
    """Each pair is thread index, label index, predicted summary, and the text it is held to."""

    pairs: list[tuple[int, int, str, str]]
    shape: tuple[int, int]
    track: Track

    @classmethod
    def with_gold(cls, pairing: Pairing, labels: Sequence[str], track: Track) -> "_SummaryPairs":
        """The official rule: one pair per gold summary, whatever else was predicted."""
        pairs = [
            (row, column, ours.summaries.get(label, ""), theirs.summaries[label])
            for row, (ours, theirs) in enumerate(zip(pairing.predicted, pairing.gold, strict=True))
            for column, label in enumerate(labels)
            if theirs.summaries.get(label)
        ]
        if not pairs:
            raise InputError("the gold holds no summaries; give a gold that does.")
        return cls(pairs, (len(pairing.gold), len(labels)), track)

    @classmethod
    def with_thread(cls, pairing: Pairing, labels: Sequence[str], track: Track) -> "_SummaryPairs":
        """One pair per predicted summary, so one about a perspective the gold lacks counts too."""
        pairs = []
        for row, (ours, theirs) in enumerate(zip(pairing.predicted, pairing.gold, strict=True)):
            if not ours.summaries:
                continue
            if (thread := theirs.thread or ours.thread) is None:
                raise InputError(
                    "the submission format holds no answers to check summaries against; "
                    "give the gold or the predictions as threads or PUMA."
                )
            source = "\n\n".join([thread.question, thread.context, *thread.answers])
            pairs += [
                (row, column, ours.summaries[label], source)
                for column, label in enumerate(labels)
                if ours.summaries.get(label)
            ]
        if not pairs:
            raise InputError("the predictions hold no summaries; annotate without --spans-only.")
        return cls(pairs, (len(pairing.gold), len(labels)), track)

    def mean(self, scorer: PairScorer, *keys: str) -> Tally:
        """`scorer` gives each pair one number per key."""

        def reduce(totals: np.ndarray) -> Values:
            *sums, pairs = totals.sum(axis=0)
            return {key: ratio(total, pairs) for key, total in zip(keys, sums, strict=True)}

        return Tally(self._counts(scorer, len(keys)), reduce)

    def rouge(self) -> Tally:
        return self.mean(_rouge_rows, *ROUGE_KEYS)

    def bleu(self) -> Tally:
        counts = self._counts(lambda ours, theirs: bleu_counts(ours, theirs).tolist(), 10)
        return Tally(counts, lambda totals: {"BLEU": bleu_from_counts(totals.sum(axis=0)[:-1])})

    def _counts(self, scorer: PairScorer, width: int) -> np.ndarray:
        """The scorer's numbers, then a 1 that counts the pair."""
        counts = np.zeros((*self.shape, width + 1))
        for first in self.track(range(0, len(self.pairs), _PAIRS_PER_STEP)):
            rows, columns, ours, theirs = zip(
                *self.pairs[first : first + _PAIRS_PER_STEP], strict=True
            )
            counts[rows, columns, :-1] = np.reshape(scorer(ours, theirs), (-1, width))
            counts[rows, columns, -1] = 1
        return counts


def _rouge_rows(predictions: Sequence[str], references: Sequence[str]) -> list[list[float]]:
    return [list(pair_rouge(*pair).values()) for pair in zip(predictions, references, strict=True)]
