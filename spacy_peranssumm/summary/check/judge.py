"""Judges a sentence by its meaning, with an NLI model that we tuned to mark words.

It marks the sentence's words that the passages do not support, and the passages' words that make a
condition which the sentence lacks. Left untuned, so small a model doubts many a fair paraphrase.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from scipy.special import expit

from ...models.entailment import Entailment
from ...models.onnx_entailment import Marked, is_default_model, score_characters
from ...text.sentences import split_sentences
from ..passages import Passage
from .source import NEXT_ANSWER, Source
from .words import Word, keys, read_words

# The scores above which a sentence fails. They trade good sentences lost for faults caught.
_WRONG_WORDS, _LOST_CONDITION = 1.0, 1.0
_USUALLY_NEW, _MARGIN = 0.4, 4.0
_MISSPELLING = 80

# What the model is told of each word, since it would be slow to learn which words match.
Kind = IntEnum(
    "Kind",
    """QUESTION QUESTION_IN_CLAIM SAID SAID_IN_CLAIM SAID_IN_SUMMARY
    CLAIM CLAIM_SAID CLAIM_ASKED CLAIM_MISSPELT CLAIM_ELSEWHERE CLAIM_NEW""",
)


class Finding(NamedTuple):
    """`support` runs from 0 to 1. Under a half, `reason` says what is wrong."""

    support: float
    reason: str


class Judge:
    """Another NLI model can only add contradictions to what word matches show."""

    def __init__(self, model: str | None) -> None:
        self._tuned = model if model and is_default_model(model) else None
        self._other = Entailment(model) if model and not self._tuned else None

    def weigh(self, claim: str, summary: str, cited: Sequence[Passage], source: Source) -> Finding:
        """The cited passages are quick to read. A claim that fails on them is tried on more."""
        narrow, wide = source.premise(cited, 0), source.premise(cited)
        found = self._against(narrow or wide, claim, summary, source)
        if found.reason and narrow not in ("", wide):
            found = max(found, self._against(wide, claim, summary, source))
        return found

    def _against(self, said: str, claim: str, summary: str, source: Source) -> Finding:
        premise, hypothesis = marked_pair(claim, summary, said, source)
        if not self._tuned:
            contradiction = self._other.contradiction(premise.text, claim) if self._other else 0
            doubts = np.maximum(_mismatches(hypothesis, read_words(said)), contradiction)
            return _unsupported(claim, doubts, doubts.max())
        of_premise, of_claim = score_characters(self._tuned, premise, hypothesis)
        wrong = expit(np.logaddexp.reduce(of_claim) + _margin(hypothesis, said) - _WRONG_WORDS)
        lost = expit(np.logaddexp.reduce(of_premise[-len(said) :]) - _LOST_CONDITION) if said else 0
        if wrong >= lost or lost <= 0.5:
            return _unsupported(claim, of_claim, max(wrong, lost))
        place = of_premise[-len(said) :].argmax()
        start, end = next(((a, b) for a, b in split_sentences(said) if b > place), (0, len(said)))
        sentence = said[start:end].strip(f"{NEXT_ANSWER}.")
        return Finding(float(1 - lost), f'this leaves out the condition in "{sentence}"')


def marked_pair(claim: str, summary: str, said: str, source: Source) -> tuple[Marked, Marked]:
    """The question with what was said, and the claim, as the model reads them."""
    claimed, summarized, shown = keys(claim), keys(summary), keys(said)
    asked, spellings = keys(source.question), [word.text for word in read_words(said)]

    def of_question(word: Word) -> int:
        return Kind.QUESTION_IN_CLAIM if word.key in claimed else Kind.QUESTION

    def of_said(word: Word) -> int:
        if word.key in claimed:
            return Kind.SAID_IN_CLAIM
        return Kind.SAID_IN_SUMMARY if word.key in summarized else Kind.SAID

    def of_claim(word: Word) -> int:
        if word.key in shown or word.key in asked:
            return Kind.CLAIM_SAID if word.key in shown else Kind.CLAIM_ASKED
        if process.extractOne(word.text, spellings, scorer=fuzz.ratio, score_cutoff=_MISSPELLING):
            return Kind.CLAIM_MISSPELT
        return Kind.CLAIM_ELSEWHERE if word.key in source.known else Kind.CLAIM_NEW

    parts = []
    for text, plain, kind_of in (
        (source.question + NEXT_ANSWER, Kind.QUESTION, of_question),
        (said, Kind.SAID, of_said),
        (claim, Kind.CLAIM, of_claim),
    ):
        parts.append(np.full(len(text), plain, np.int8))
        for word in filter(lambda word: word.key, read_words(text)):
            parts[-1][word.start : word.end] = kind_of(word)
    premise = Marked(source.question + NEXT_ANSWER + said, np.concatenate(parts[:2]))
    return premise, Marked(claim, parts[2])


def _margin(claim: Marked, said: str) -> float:
    """A claim must score better if it is mostly new words, or if its drug is only ever denied."""
    new, drugs = _new_words(claim), [word for word in read_words(said) if word.is_drug]
    denied = {word.key for word in drugs} - {word.key for word in drugs if not word.negated}
    if any(word.key in denied and not word.negated for word in read_words(claim.text)):
        return _MARGIN
    return float(np.interp(sum(new) / max(len(new), 1), [_USUALLY_NEW, 1], [0, _MARGIN]))


def _new_words(claim: Marked) -> list[bool]:
    """For each word of content, whether the premise lacks it."""
    return [claim.kinds[w.start] >= Kind.CLAIM_ELSEWHERE for w in read_words(claim.text) if w.key]


def _mismatches(claim: Marked, said: Sequence[Word]) -> np.ndarray:
    """For each character, 1 in a word that is negated otherwise, or in a stretch of new words."""

    def near(among: Sequence[Word], place: int) -> set[str]:
        return {word.key for word in among[max(0, place - 2) : place + 3]}

    words, said = ([w for w in some if w.key] for some in (read_words(claim.text), said))
    is_new, doubts = _new_words(claim), np.zeros(len(claim.text))
    for at, word in enumerate(words):
        twins = [
            (len(near(words, at) & near(said, place)), other.negated == word.negated)
            for place, other in enumerate(said)
            if other.key == word.key
        ]
        shared, agrees = max(twins, default=(0, True))
        is_flipped = not agrees and shared >= min(len(words), 3)
        is_foreign = is_new[at] and (sum(is_new[at : at + 6]) > 4 or np.mean(is_new) > 0.7)
        doubts[word.start : word.end] = is_flipped or is_foreign
    return doubts


def _unsupported(claim: str, scores: np.ndarray, doubt: float) -> Finding:
    """The reason quotes the words around the character with the highest score."""
    words = read_words(claim)
    worst = sum(word.end <= scores.argmax() for word in words[:-1])
    phrase = claim[words[max(0, worst - 3)].start : words[: worst + 4][-1].end]
    return Finding(float(1 - doubt), f'the spans do not say "{phrase}"' if doubt > 0.5 else "")
