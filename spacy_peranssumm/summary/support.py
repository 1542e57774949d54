"""Whether the spans speak of what a sentence speaks of: by its words, else by sentence vectors."""

from functools import lru_cache

import numpy as np

from ..models.onnx_encoder import OnnxEncoder
from .evidence import Evidence
from .points import Point
from .terms import Statement, Term

_UNSUPPORTED = "the spans do not say this"
_PLAINLY_COVERED = 0.65
_ENOUGH = 0.72
_STRETCH = 4
_STRETCH_SIMILARITY = 0.23
_MOST_COMPARED = 24
_MOST_CHARACTERS = 1000


def find_support(
    claim: Statement, cited: list[Point], evidence: Evidence
) -> tuple[list[Point], str]:
    """The points behind the claim, and the reason if they are not enough."""
    stated = [term for term in claim.terms if term.key in claim.keys]
    if not stated:
        return cited, "" if cited else _UNSUPPORTED
    new = [term for term in stated if term.root not in evidence.all_roots]
    coverage = 1 - len(new) / len(stated)
    if coverage < _PLAINLY_COVERED:
        asked = evidence.question.roots
        from_question = sum(term.root in asked for term in new)
        new = [term for term in new if term.root not in asked]
        coverage = coverage * len(stated) / (len(stated) - from_question / 2)
        nearest, similarity = _nearest(claim.text, cited, evidence)
        if coverage + similarity < _ENOUGH:
            return cited, _UNSUPPORTED
        cited = cited or [nearest]
    if stretch := _longest_stretch(stated, new):
        words = " ".join(claim.tokens[stretch[0].position : stretch[-1].position + 1])
        if _nearest(words, cited, evidence)[1] < _STRETCH_SIMILARITY:
            return cited, f'the spans say nothing of "{words}"'
    return cited, ""


def _longest_stretch(terms: list[Term], new: list[Term]) -> list[Term]:
    """A run of terms that no span has: the mark of a clause added to a faithful sentence."""
    runs: list[list[Term]] = [[]]
    for term in terms:
        if term in new:
            runs[-1].append(term)
        else:
            runs.append([])
    longest = max(runs, key=len)
    return longest if len(longest) >= _STRETCH else []


def _nearest(text: str, cited: list[Point], evidence: Evidence) -> tuple[Point, float]:
    candidates = list(dict.fromkeys(cited + evidence.points))[:_MOST_COMPARED]
    texts = [point.text for point in candidates]
    if len(cited) > 1:
        texts.append(" ".join(point.text for point in cited))
        candidates.append(cited[0])
    similarities = np.stack([_vector(text) for text in texts]) @ _vector(text)
    return candidates[similarities.argmax()], float(similarities.max())


@lru_cache(maxsize=4096)
def _vector(text: str) -> np.ndarray:
    return OnnxEncoder().encode([text[:_MOST_CHARACTERS]])[0]
