"""Task A as the official scorer defines it: on span strings, wherever they stand."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..formats.scored import ScoredThread
from .averages import with_averages
from .tally import Tally, Values, precision_recall_f1, ratio, scored_labels


def span_scores(predicted: Sequence[ScoredThread], gold: Sequence[ScoredThread]) -> Values:
    """Classification, strict and proportional matching, and TASK_A, for paired lists."""
    return with_averages(span_tally(predicted, gold, scored_labels(gold, predicted)).values())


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
    predicted_words = [Counter(text.split()) for text in predicted]
    gold_words = [Counter(text.split()) for text in gold]
    shared_words = sum(
        max(((words & other).total() for other in gold_words), default=0)
        for words in predicted_words
    )
    return [
        bool(predicted and gold),
        bool(predicted),
        bool(gold),
        sum(text in gold for text in predicted),
        len(predicted),
        len(gold),
        shared_words,
        sum(words.total() for words in predicted_words),
        sum(words.total() for words in gold_words),
    ]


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
