"""Ways in which a sentence can use its spans' words and still say something else.

Each rule compares a term with the terms that stand in the same surroundings in the spans, and
returns the reason for rejecting the sentence, or nothing.
"""

import re
from collections.abc import Callable
from functools import cache

from rapidfuzz.fuzz import ratio

from .evidence import Evidence
from .lexicon import rarity
from .negation import find_flip
from .points import Point
from .polarity import DENIED
from .quantities import DAY, unit_key
from .terms import Statement, Term, best_fit
from .words import stem

_SAME_PLACE = 0.75
_CLEARLY_BETTER = 0.9
_MISSPELLING = 75
_NAMES = ("drug", "remedy", "condition", "nutrient")
_DOSES = ("mass", "volume", "dose")

_CAUSES = frozenset(map(stem, "cause trigger lead result produce".split()))
# The kind of relation that a word makes, and whether its first member stands to the left.
_RELATIONS = {
    "because": ("cause and effect", -1),
    "due": ("cause and effect", -1),
    "before": ("order", 1),
    "then": ("order", 1),
    "after": ("order", -1),
    "than": ("comparison", 1),
    "instead": ("comparison", 1),
}


def find_conflict(claim: Statement, cited: list[Point], evidence: Evidence) -> str:
    sources = [evidence.statements[point] for point in cited]
    near = [term for source in sources for term in source.terms]
    around = cache(lambda: evidence.surroundings(cited))
    for term in claim.terms:
        reason = (
            _unknown_number(term, evidence.terms, around)
            or _unknown_name(term, evidence.terms, around)
            or _exchanged(term, claim, near, evidence.terms)
            or _renamed(term, claim, near, around)
        )
        if reason:
            return reason
    return find_flip(claim, sources, [*evidence.statements.values()]) or _reversed(claim, sources)


def _unknown_number(term: Term, said: list[Term], around: Callable[[], list[Term]]) -> str:
    if not term.quantity or term.quantity.implied:
        return ""
    rate = term.quantity.rate
    if rate and rate != DAY and not any(_has_period(other, rate) for other in [*said, *around()]):
        return f'the spans do not give this frequency for "{term.text}"'
    for terms in (lambda: said, around):
        known = [other.quantity for other in terms() if other.quantity]
        # "Take 2" does not back "2 mg", unless the passage is in milligrams.
        unit_known = term.quantity.dimension not in _DOSES or any(
            (other.dimension == term.quantity.dimension) for other in known
        )
        if unit_known and any(map(term.quantity.agrees_with, known)):
            return ""
    return f'the spans do not give the amount "{term.text}"'


def _has_period(term: Term, seconds: float) -> bool:
    if term.quantity:
        return seconds in (term.quantity.rate, term.quantity.size)
    return term.key == unit_key("time", seconds)


def _unknown_name(term: Term, said: list[Term], around: Callable[[], list[Term]]) -> str:
    if term.group not in _NAMES or any(_same(term, other) for other in said):
        return ""
    if any(_same(term, other) for other in around()):
        return ""
    return f'the spans do not name "{term.text}"'


def _exchanged(term: Term, claim: Statement, near: list[Term], said: list[Term]) -> str:
    """Another number, drug or opposite stands where the claim has this one."""
    if not term.group or (term.quantity and term.quantity.implied):
        return ""
    rivals = [other for other in near if _excludes(term, other)]
    rival = max(rivals, key=term.fit, default=None)
    if rival is None:
        return ""
    own = best_fit(term, (other for other in said if _same(term, other)))
    if own is None:
        conflict = term.fit(rival) >= _SAME_PLACE or (term.group == "drug" and term.fit(rival) > 0)
        conflict = conflict and not any(_same(other, rival) for other in claim.terms)
    else:
        taken = best_fit(rival, (other for other in claim.terms if _same(other, rival))) or 0
        conflict = term.fit(rival) >= max(own, taken) + _CLEARLY_BETTER
    return f'the spans say "{rival.text}" where this says "{term.text}"' if conflict else ""


def _renamed(
    term: Term, claim: Statement, near: list[Term], around: Callable[[], list[Term]]
) -> str:
    """A name that no list knows and nobody wrote: a rare word, capitalized or in a name's place."""
    if term.group or any(other.key == term.key for other in near):
        return ""
    rivals = [other for other in near if other.key not in claim.keys and not other.quantity]
    drugs = [other for other in rivals if other.group == "drug"]
    in_its_place = [other for other in rivals if term.fit(other) >= _SAME_PLACE]
    capitalized = re.search(rf"[a-z,] {re.escape(term.text.capitalize())}\b", claim.text)
    if capitalized or any(other in drugs for other in in_its_place):
        is_name = rarity(term.text) >= 2
    else:
        beside_name = any(map(term.fit, drugs)) or any(rarity(o.text) >= 3 for o in in_its_place)
        is_name = beside_name and rarity(term.text) >= 3
    if is_name and not any(_same(term, other) for other in around()):
        return f'the spans do not name "{term.text}"'
    return ""


def _reversed(claim: Statement, sources: list[Statement]) -> str:
    """Finds "A causes B" for "B causes A", and likewise in orders and comparisons."""
    known = [relation for source in sources for relation in _relations(source)]
    for kind, first, second in _relations(claim):
        pairs = [(one, two) for other, one, two in known if other == kind]
        crossed = any(first & two and second & one for one, two in pairs)
        if crossed and not any(first & one and second & two for one, two in pairs):
            return f"the spans give this {kind} the other way round"
    return ""


def _relations(statement: Statement) -> list[tuple[str, set[str], set[str]]]:
    relations = []
    for position, token in enumerate(statement.tokens):
        following = statement.tokens[position + 1 : position + 2]
        if token in _RELATIONS:
            kind, direction = _RELATIONS[token]
        elif stem(token) in _CAUSES and following not in (["of"], ["is"], ["are"], ["include"]):
            kind, direction = "cause and effect", -1 if following in (["by"], ["from"]) else 1
        else:
            continue
        left = [term.key for term in statement.terms if term.position < position][-3:]
        right = [term.key for term in statement.terms if term.position > position][:3]
        first, second = (set(left) - set(right), set(right) - set(left))[::direction]
        relations.append((kind, first, second))
    return relations


def _same(term: Term, other: Term) -> bool:
    if term.quantity or other.quantity:
        if term.quantity and other.quantity:
            return term.quantity.agrees_with(other.quantity)
        return bool(
            other.quantity and term.key == unit_key(other.quantity.dimension, other.quantity.size)
        )
    if term.key == other.key:
        return True
    unlisted = not (term.entry and other.entry)
    clipped = len(other.text) > 3 and term.text.startswith(other.text[:-1])
    misspelt = len(term.text) > 5 and ratio(term.text, other.text) >= _MISSPELLING
    return unlisted and (misspelt or (clipped and not term.entry))


def _excludes(term: Term, other: Term) -> bool:
    if term.group != other.group or _same(term, other):
        return False
    if term.quantity and other.quantity:
        return not other.quantity.implied
    # "Not safe" and "dangerous" agree.
    return (term.polarity == DENIED) == (other.polarity == DENIED)
