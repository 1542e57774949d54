"""What an NLI model makes of sentences that reword their spans."""

import re
from collections.abc import Sequence
from itertools import takewhile

from ..models.entailment import Entailment
from ..models.onnx_entailment import OnnxEntailment, fits_graph
from .points import Point
from .polarity import denies, half_denies
from .terms import Term, parse
from .words import REPORTING_STEMS, stem, tokenize

_LIKELY = 0.5


class Contradictions:
    """Asks for no entailment, which a small model denies to many a faithful paraphrase."""

    def __init__(self, model: str) -> None:
        self._model = OnnxEntailment(model) if fits_graph(model) else Entailment(model)

    def among(self, claims: Sequence[tuple[str, list[Point]]]) -> list[bool]:
        """For each sentence, whether the points that it cites contradict it."""
        pairs = [(_premise(cited), sentence) for sentence, cited in claims]
        reworded = [pair for pair in pairs if not _repeats(*pair)]
        asked = [(premise, _in_terms_of(premise, sentence)) for premise, sentence in reworded]
        chances = self._model.probabilities(asked, "contradiction")
        found = {pair for pair, chance in zip(reworded, chances, strict=True) if chance > _LIKELY}
        return [pair in found for pair in pairs]


def _premise(cited: list[Point]) -> str:
    ordered = sorted(cited, key=lambda point: (point.answer, point.position))
    return " ".join(dict.fromkeys(text for point in ordered for text in point.quoted.values()))


def _in_terms_of(premise: str, sentence: str) -> str:
    """The model does not know that Advil is ibuprofen, or that 0.4 g is 400 mg."""
    said = parse(premise).terms
    for term in parse(sentence).terms:
        equals = [other.text for other in said if _is_equal(term, other)]
        if equals and term.text not in equals:
            written = r"\s*".join(map(re.escape, term.text.split()))
            sentence = equals[0].join(re.split(rf"\b{written}\b", sentence, flags=re.IGNORECASE))
    return sentence


def _is_equal(term: Term, other: Term) -> bool:
    if (ours := term.quantity) and (theirs := other.quantity):
        alike = ours.dimension == theirs.dimension and ours.rate in (None, theirs.rate)
        return alike and ours.agrees_with(theirs) and not (ours.implied or theirs.implied)
    return term.group == other.group == "drug" and term.key == other.key


def _repeats(premise: str, sentence: str) -> bool:
    """After a lead-in such as "People suggest that", the premise's words and all its negatives."""
    said, claimed = _words(premise), _words(sentence)
    opening = takewhile(lambda word: not stem(word) or stem(word) in REPORTING_STEMS, claimed)
    rest = claimed[max((at for at, word in enumerate(opening, 1) if stem(word)), default=0) :]
    rest = rest[1:] if rest[:1] in (["that"], ["to"]) else rest
    copied = f" {' '.join(rest)} " in f" {' '.join(said)} "
    return copied and _negatives(claimed) == _negatives(said)


def _words(text: str) -> list[str]:
    return [token for token in tokenize(text) if token[-1].isalnum()]


def _negatives(words: list[str]) -> list[str]:
    return [word for at, word in enumerate(words) if half_denies(word) or denies(words, at)]
