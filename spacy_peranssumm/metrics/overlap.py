"""ROUGE and BLEU, on sentences that are split as the official scorer splits them."""

import gzip
import json
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from nltk.stem.porter import PorterStemmer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenize import tokenize
from sacrebleu.metrics import BLEU

from .tally import Values, ratio

ROUGE_KEYS = {"ROUGE1": "rouge1", "ROUGE2": "rouge2", "ROUGEL": "rougeLsum"}

# Shipped, so that the scores need no download and do not depend on the user's nltk_data.
_PARAMETERS = Path(__file__).parent / "data" / "punkt_english.json.gz"


class _StemmingTokenizer:
    """rouge-score's own tokenizer, but a word is stemmed only once."""

    stem = staticmethod(lru_cache(maxsize=100_000)(PorterStemmer().stem))

    def tokenize(self, text: str) -> list[str]:
        return tokenize(text, stemmer=self)


_BLEU = BLEU(tokenize="13a", smooth_method="none", force=True)
_SENTENCE_BLEU = BLEU(tokenize="13a", smooth_method="exp", effective_order=True)


def pair_rouge(prediction: str, reference: str, keys: Sequence[str] = (*ROUGE_KEYS,)) -> Values:
    """F-measures of one pair. ROUGEL costs the product of the lengths; `keys` can leave it out."""
    scorer = RougeScorer([ROUGE_KEYS[key] for key in keys], tokenizer=_StemmingTokenizer())
    # The official scorer passes the prediction as the target, and ROUGEL is not symmetric.
    scores = scorer.score(_sentence_lines(prediction), _sentence_lines(reference))
    return {key: float(scores[ROUGE_KEYS[key]].fmeasure) for key in keys}


def rouge_scores(predictions: Sequence[str], references: Sequence[str]) -> Values:
    """The means of ROUGE1, ROUGE2 and ROUGEL."""
    pairs = [pair_rouge(*pair) for pair in zip(predictions, references, strict=True)]
    return {key: ratio(sum(pair[key] for pair in pairs), len(pairs)) for key in ROUGE_KEYS}


def pair_bleu(prediction: str, reference: str) -> float:
    """Smoothed BLEU of one pair, 0 to 1, for rewards and ranking. Its mean is not `bleu_score`."""
    return min(_SENTENCE_BLEU.sentence_score(prediction, [reference]).score / 100, 1.0)


def bleu_score(predictions: Sequence[str], references: Sequence[str]) -> float:
    """Corpus BLEU, 0 to 1."""
    return bleu_from_counts(bleu_counts(predictions, references).sum(axis=0))


def bleu_counts(predictions: Sequence[str], references: Sequence[str]) -> np.ndarray:
    """Per pair: matched 1- to 4-grams, predicted 1- to 4-grams, and the two lengths."""
    scores = (
        _BLEU.corpus_score([prediction], [[reference]])
        for prediction, reference in zip(predictions, references, strict=True)
    )
    rows = [[*score.counts, *score.totals, score.sys_len, score.ref_len] for score in scores]
    return np.array(rows, dtype=float).reshape(-1, 10)


def bleu_from_counts(counts: np.ndarray) -> float:
    whole = [round(count) for count in counts]
    result = BLEU.compute_bleu(whole[:4], whole[4:8], whole[8], whole[9], smooth_method="none")
    return min(result.score / 100, 1.0)


def _sentence_lines(text: str) -> str:
    return "\n".join(sentence.replace("\n", " ") for sentence in punkt_sentences(text))


def punkt_sentences(text: str) -> list[str]:
    """What `nltk.sent_tokenize` gives. METEOR, AlignScore and SummaC are defined by it too."""
    return _splitter().tokenize(text)


@cache
def _splitter() -> PunktSentenceTokenizer:
    stored = json.loads(gzip.decompress(_PARAMETERS.read_bytes()))
    parameters = PunktParameters()
    parameters.abbrev_types.update(stored["abbrev_types"])
    parameters.sent_starters.update(stored["sent_starters"])
    parameters.collocations.update(map(tuple, stored["collocations"]))
    parameters.ortho_context.update(stored["ortho_context"])
    return PunktSentenceTokenizer(parameters)
