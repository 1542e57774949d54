"""METEOR as the official scorer computes it."""

from collections.abc import Sequence

from nltk.corpus import wordnet
from nltk.tokenize import word_tokenize
from nltk.translate.meteor_score import single_meteor_score

from ..errors import SetupError
from .overlap import punkt_sentences


def meteor(predictions: Sequence[str], references: Sequence[str]) -> list[float]:
    """One score per pair."""
    _require_wordnet()
    return [
        float(single_meteor_score(_words(reference), _words(prediction)))
        for prediction, reference in zip(predictions, references, strict=True)
    ]


def _words(text: str) -> list[str]:
    return [
        word
        for sentence in punkt_sentences(text)
        for word in word_tokenize(sentence, preserve_line=True)
    ]


def _require_wordnet() -> None:
    remedy = "run `python -m nltk.downloader wordnet` (11 MB), or set NLTK_DATA to where it is"
    try:
        version = wordnet.get_version()
    except (LookupError, OSError) as error:
        raise SetupError(f"METEOR needs WordNet 3.0, which was not found; {remedy}.") from error
    if version != "3.0":
        raise SetupError(f"METEOR needs WordNet 3.0, and found {version}; {remedy}.")
