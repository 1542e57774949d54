"""How far a summary follows from its source, by a small NLI model."""

from collections.abc import Sequence
from statistics import fmean
from textwrap import wrap

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from ..models.entailment import Entailment
from ..text.sentences import split_sentences
from .settings import MetricModels

MODEL = MetricModels.faithfulness
# A claim is tried against its nearest source sentence, then its nearest two, then four. The cost
# so depends on the summary's length alone, and a claim may draw on several places.
_EVIDENCE_SIZES = (1, 2, 4)
_PIECE_CHARACTERS = 400


class Faithfulness:
    def __init__(self, model: str = MODEL) -> None:
        self._entailment = Entailment(model)

    def __call__(self, summaries: Sequence[str], sources: Sequence[str]) -> list[float]:
        """Per summary, the mean over its sentences of the best P(entailment); 0 if it is empty."""
        trials = [_trials(*pair) for pair in zip(summaries, sources, strict=True)]
        pairs = sorted({pair for summary in trials for claim in summary for pair in claim})
        entailed = dict(zip(pairs, self._entailment.probabilities(pairs).tolist(), strict=True))
        return [
            fmean(max(entailed[pair] for pair in claim) for claim in summary) if summary else 0.0
            for summary in trials
        ]


def _trials(summary: str, source: str) -> list[list[tuple[str, str]]]:
    """For each sentence of the summary, the (premise, sentence) pairs to try."""
    claims = [summary[start:end] for start, end in split_sentences(summary)]
    pieces = list(dict.fromkeys(_pieces(source)))
    if not claims or not pieces:
        return []
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True)
    vectors = vectorizer.fit_transform(claims + pieces)
    similarity = (vectors[: len(claims)] @ vectors[len(claims) :].T).toarray()
    return [
        [(" ".join(pieces[i] for i in sorted(nearest[:size])), claim) for size in _EVIDENCE_SIZES]
        for claim, nearest in zip(claims, np.argsort(-similarity, kind="stable"), strict=True)
    ]


def _pieces(source: str) -> list[str]:
    """Sentences, with run-ons divided so that four pieces fit the model."""
    return [
        piece
        for start, end in split_sentences(source)
        for piece in wrap(source[start:end], _PIECE_CHARACTERS, break_on_hyphens=False)
    ]
