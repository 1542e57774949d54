"""The quick official scores, for `nlp.evaluate`. Their libraries load only when it is called."""

from collections.abc import Iterable
from dataclasses import replace

from spacy.training import Example

from ..formats.scored import ScoredThread
from .docs import doc_to_thread


def score_spans(examples: Iterable[Example]) -> dict[str, float]:
    from ..metrics.spans import span_scores

    predicted, gold = _paired(examples)
    return span_scores(predicted, gold) if gold else {}


def score_summaries(examples: Iterable[Example]) -> dict[str, float]:
    from ..metrics.scoring import score

    predicted, gold = _paired(examples)
    if not any(thread.summaries for thread in gold):
        return {}
    return dict(score(predicted, gold, ["rouge", "bleu"]).values)


def _paired(examples: Iterable[Example]) -> tuple[list[ScoredThread], list[ScoredThread]]:
    """Examples whose reference has no spans group are unlabelled, and left out."""
    predicted: list[ScoredThread] = []
    gold: list[ScoredThread] = []
    for position, example in enumerate(examples):
        reference = doc_to_thread(example.reference)
        if reference.spans is not None:
            for side, thread in ((gold, reference), (predicted, doc_to_thread(example.predicted))):
                side.append(ScoredThread.from_thread(replace(thread, id=position)))
    return predicted, gold
