"""Tells a careless copy of a passage from a similar passage that says something else."""

import re

from rapidfuzz.distance import OSA, Levenshtein

from .searchable import fold_words
from .words import NEGATIONS

# A quote earns one point for every six words. Typos are free; other changes cost points.
_WORDS_PER_POINT = 6
_SLIP, _OTHER_WORD, _OTHER_CLAIM = 1, 5, 10
_LONGEST_CHANGE = 40

_NEGATIONS = NEGATIONS | {"without"}
_FUNCTION_WORDS = frozenset(
    "a an the this that these those some any i im ive me my you u your ur youre he she it its we "
    "they them their there is am are r was were be been do does did have has had will would can "
    "could should may might must to of in on at for from with by as about during through "
    "throughout and or but so because cuz then also just really very well now ever please".split()
)
_SMALL_WORDS = _FUNCTION_WORDS | _NEGATIONS
_UNITS = frozenset("mg mcg g kg ml l oz lb lbs mm cm tsp tbsp am pm".split())
_OPPOSING_PREFIX = re.compile("^(?:hyper|hypo|over|under|non|dis|ab|un|in|im|ir|de|ex)")
_NUMBER = re.compile(r"\d+")
_THOUSANDS = re.compile(r",(?=\d{3})")


def numbers(text: str) -> list[str]:
    """Runs of digits, which tell 1.5 from 15 where folded text cannot."""
    return _NUMBER.findall(_THOUSANDS.sub("", text))


def copying_errors(quote: str, passage: str) -> int | None:
    """How many letters differ, or None if `quote` is no copy of `passage`."""
    quoted, written = fold_words(quote), fold_words(passage)
    points = (len(quoted) + 2) // _WORDS_PER_POINT
    errors = ours_from = theirs_from = 0
    blocks = Levenshtein.editops(quoted, written, score_hint=32).as_matching_blocks()
    for block in blocks:
        ours, theirs = quoted[ours_from : block.a], written[theirs_from : block.b]
        ours_from, theirs_from = block.a + block.size, block.b + block.size
        if not ours and not theirs:
            continue
        if len(ours) + len(theirs) > _LONGEST_CHANGE:
            return None
        errors += OSA.distance("".join(ours), "".join(theirs))
        if not _is_typo(" ".join(ours), " ".join(theirs)):
            points -= _cost(ours, theirs)
        if points < 0:
            return None
    return errors


def _cost(quoted: list[str], written: list[str]) -> int:
    if numbers(" ".join(quoted)) != numbers(" ".join(written)):
        return _OTHER_CLAIM
    slips, added, omitted = 0, [], list(written)
    for word in quoted:
        twin = min(omitted, key=lambda other: OSA.distance(word, other), default="")
        if _is_typo(word, twin):
            omitted.remove(twin)
        elif _is_misspelling(word, twin):
            omitted.remove(twin)
            slips += 1
        else:
            added.append(word)
    if _NEGATIONS.isdisjoint(added) != _NEGATIONS.isdisjoint(omitted):
        return _OTHER_CLAIM
    if not _UNITS.isdisjoint(added) and not _UNITS.isdisjoint(omitted):
        return _OTHER_CLAIM
    invented = sum(word not in _SMALL_WORDS for word in added)
    if added and not invented:  # a small word in the place of a telling one: "vitamin A"
        invented = any(word not in _SMALL_WORDS for word in omitted)
    return invented * _OTHER_WORD + (slips + max(len(added), len(omitted)) - invented) * _SLIP


def _is_typo(one: str, other: str) -> bool:
    """One edit apart, spaces aside, and not one of the edits that change a meaning."""
    joined, other_joined = one.replace(" ", ""), other.replace(" ", "")
    if not one or not other or OSA.distance(joined, other_joined) > 1:
        return False
    if not (joined + other_joined).isalpha() and numbers(one) != numbers(other):
        return False
    if one == other or len(one) > 6:
        return True
    pair = {one, other}
    flips = pair & _NEGATIONS and pair & _FUNCTION_WORDS
    return not (flips or pair <= _UNITS or len(one) == len(other) == 1)


def _is_misspelling(one: str, other: str) -> bool:
    if min(len(one), len(other)) < 5 or OSA.distance(one, other) > 2:
        return False
    if one[0] != other[0] and len(one) < 7:  # "liver" and "fever"
        return False
    stem, other_stem = _OPPOSING_PREFIX.sub("", one), _OPPOSING_PREFIX.sub("", other)
    opposed = stem in (other_stem, other) or one == other_stem
    return not opposed and (one in _NEGATIONS) == (other in _NEGATIONS)
