"""Negations that a summary added or dropped, found at four distances from the spans' wording."""

from collections import defaultdict
from collections.abc import Iterator

from .polarity import DENIED, UNCLEAR, denies, half_denies
from .terms import Clause, Statement, Term, best_fit
from .words import NEGATIONS, stem

_SAME_PLACE = 0.5
_CLEARLY_BETTER = 0.9
_CLAUSE_SHARE = 0.5
_SENTENCE_SHARE = 0.5
_LOOK_BACK = 5
_SKIPPED = frozenset("do does did can will a an the any".split())
_CONTRACTED = {"can't": "can", "won't": "will"}


def find_flip(claim: Statement, cited: list[Statement], said: list[Statement]) -> str:
    """The reason for rejecting the claim, or nothing."""
    near = [term for source in cited for term in source.terms]
    return (
        _flipped_phrase(claim, cited)
        or next(filter(None, (_flipped_term(term, claim, near, said) for term in claim.terms)), "")
        or _flipped_clause(claim, said)
        or _flipped_sentence(claim, cited)
    )


def _flipped_phrase(claim: Statement, cited: list[Statement]) -> str:
    """The same few words in a row, with a negation among them on one side only."""
    known: dict[tuple[str, ...], set[bool | None]] = defaultdict(set)
    for source in cited:
        for around, negated, _ in _gaps(source.tokens):
            known[around[:3]].add(negated)
            known[("", *around[1:])].add(negated)
    for around, negated, phrase in _gaps(claim.tokens):
        left, right = known.get(around[:3], set()), known.get(("", *around[1:]), set())
        telling = (left and right) or any(map(stem, around[:3] if left else around[1:]))
        if negated is not None and telling and left | right == {not negated}:
            return f'this {"adds a" if negated else "drops the"} negation in "{phrase}"'
    return ""


def _gaps(tokens: list[str]) -> Iterator[tuple[tuple[str, ...], bool | None, str]]:
    """Between each two words: the two on either side, and whether a negation stands there.

    None says that a negation nearby may reach this far, as in "I don't think it is safe".
    """
    words, places, negated = ["^", "^"], [0, 0], set()
    for position, token in enumerate(tokens):
        if token in NEGATIONS and denies(tokens, position):
            token = _CONTRACTED.get(token, token.removesuffix("n't")) if "'" in token else "do"
            negated.add(len(words) + (token not in _SKIPPED))
        if token not in _SKIPPED and token[0].isalnum():
            words.append(stem(token) or token)
            places.append(position)
    words += ["$", "$"]
    places += [len(tokens)] * 2
    for gap in range(2, len(words) - 1):
        earlier = range(max(0, places[gap] - _LOOK_BACK), places[gap])
        beside = tokens[max(0, places[gap] - 2) : places[gap] + 3]
        reached = any(denies(tokens, at) for at in earlier) or any(map(half_denies, beside))
        state = True if gap in negated else None if reached or tokens[-1:] == ["?"] else False
        phrase = " ".join(tokens[places[gap - 2] : places[gap + 1] + 1])
        yield tuple(words[gap - 2 : gap + 2]), state, phrase


def _flipped_term(term: Term, claim: Statement, near: list[Term], said: list[Statement]) -> str:
    """The same word in like surroundings, denied on one side only."""
    if term.polarity == UNCLEAR or term.quantity:
        return ""
    opposite = term.key, -term.polarity
    against = best_fit(term, (other for other in near if (other.key, other.polarity) == opposite))
    telling_alone = len(claim.keys) <= 2 or term.group == "drug"
    if against is None or (against < _SAME_PLACE and not telling_alone):
        return ""
    uses = (other for source in said for other in source.terms if other.key == term.key)
    backing = best_fit(term, (other for other in uses if other.polarity != -term.polarity))
    if backing is not None and against < backing + _CLEARLY_BETTER:
        return ""
    if term.polarity == DENIED:
        return f'this negates "{term.text}" and the spans do not'
    return f'the spans negate "{term.text}" and this does not'


def _flipped_clause(claim: Statement, said: list[Statement]) -> str:
    """The closest clause, denied on one side only, though the denied word may be another."""
    clauses = [clause for source in said for clause in source.clauses]
    for clause in claim.clauses:
        shared = [len(clause.roots & other.roots) for other in clauses]
        most = max(shared, default=0)
        if clause.polarity == UNCLEAR or not most or most < _CLAUSE_SHARE * len(clause.roots):
            continue
        closest = [other for other, count in zip(clauses, shared, strict=True) if count == most]
        if all(_opposed(clause, other) for other in closest):
            return f'the spans say "{closest[0].text}" where this says "{clause.text}"'
    return ""


def _opposed(one: Clause, other: Clause) -> bool:
    """One affirms what the other denies, and does not merely leave the denied part out."""
    if one.polarity != -other.polarity:
        return False
    denying, affirming = (one, other) if one.polarity == DENIED else (other, one)
    before = [term.root for term in denying.terms if term.position < (denying.denial or 0)]
    denied = [term.root for term in denying.terms[len(before) :]]
    said = [term.root for term in affirming.terms]
    if not affirming.roots.isdisjoint(denied[:2]):
        return True
    return bool(before) and before[-1] in said[:-1] and said[-1] not in before


def _flipped_sentence(claim: Statement, cited: list[Statement]) -> str:
    """A negation on one side, and nothing negative at all on the other."""
    if cited and not any(map(_has_negative, cited)):
        for clause in claim.clauses:
            if clause.polarity == DENIED and claim.tokens[clause.denial or 0] in NEGATIONS:
                return f'the spans have no negation for "{clause.text}"'
    if cited and not _has_negative(claim):
        source = cited[0]
        if len(claim.roots & source.roots) >= _SENTENCE_SHARE * len(source.roots):
            for clause in source.clauses:
                if clause.polarity == DENIED and clause.roots & claim.roots:
                    return f'this drops the negation in "{clause.text}"'
    return ""


def _has_negative(statement: Statement) -> bool:
    tokens = statement.tokens
    return "?" in tokens or any(
        half_denies(token) or denies(tokens, at) for at, token in enumerate(tokens)
    )
