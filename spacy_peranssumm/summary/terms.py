"""A sentence as the terms that carry its meaning, each with its polarity and neighbours."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from .lexicon import Entry, look_up
from .polarity import AFFIRMED, DENIED, UNCLEAR, denies, half_denies, polarities
from .quantities import Quantity, find_quantities
from .words import REPORTING_STEMS, stem, tokenize

_CLAUSE_MARKS = frozenset(
    ", ; : ( ) and but or while whereas because so if when though which that".split()
)
_LETTERED = ("vitamin", "hepatitis")
_WINDOW = 4


@dataclass(eq=False)
class Term:
    """`key` is equal for forms of one word and for the lexicon's synonyms."""

    text: str
    key: str
    position: int
    clause: int
    polarity: int
    entry: Entry | None = None
    quantity: Quantity | None = None
    neighbours: dict[str, float] = field(default_factory=dict)

    def fit(self, other: "Term") -> float:
        """How alike the surroundings are: 1 for the same adjacent word, less for farther ones."""
        return sum(
            min(abs(weight), abs(theirs)) * (1 if weight * theirs > 0 else 0.5)
            for key, weight in self.neighbours.items()
            if (theirs := other.neighbours.get(key))
        )

    @property
    def root(self) -> str:
        """The first letters, which "infected" and "infection" share."""
        return self.key[:5]

    @property
    def group(self) -> str:
        return "number" if self.quantity else self.entry.group if self.entry else ""


@dataclass(frozen=True)
class Clause:
    text: str
    terms: list[Term]
    polarity: int
    denial: int | None

    @cached_property
    def roots(self) -> frozenset[str]:
        return frozenset(term.root for term in self.terms)


@dataclass(frozen=True)
class Statement:
    text: str
    tokens: list[str]
    terms: list[Term]
    keys: frozenset[str]

    @cached_property
    def roots(self) -> frozenset[str]:
        return frozenset(term.root for term in self.terms if term.key in self.keys)

    @cached_property
    def clauses(self) -> list[Clause]:
        marks = [at for at, token in enumerate(self.tokens) if token in _CLAUSE_MARKS]
        bounds = [-1, *marks, len(self.tokens)]
        clauses = []
        for number, group in groupby(self.terms, key=lambda term: term.clause):
            terms, places = list(group), range(bounds[number] + 1, bounds[number + 1])
            words = self.tokens[places.start : places.stop]
            denials = [at for at in places if denies(self.tokens, at)]
            if len(denials) == 1 and self.tokens[-1] != "?" and not {"until", "till"} & set(words):
                polarity = DENIED
            elif denials or any(map(half_denies, words)):
                polarity = UNCLEAR
            else:
                polarity = AFFIRMED if all(t.polarity == AFFIRMED for t in terms) else UNCLEAR
            stated = [term for term in terms if term.key in self.keys]
            clauses.append(Clause(" ".join(words), stated, polarity, min(denials, default=None)))
        return clauses


def parse(text: str) -> Statement:
    tokens = tokenize(text)
    polarity = polarities(tokens)
    quantities = {quantity.start: quantity for quantity in find_quantities(tokens)}
    terms, clause, resume = [], 0, 0
    for position, token in enumerate(tokens):
        clause += token in _CLAUSE_MARKS
        place = position, clause, polarity[position]
        if quantity := quantities.get(position):
            written, resume = " ".join(tokens[position : quantity.end]), quantity.end
            terms.append(Term(written, f"{quantity.value:g}", *place, quantity=quantity))
        elif position >= resume and stem(token) not in REPORTING_STEMS:
            entry = look_up(token)
            if (
                len(token) == 1
                and token.isalpha()
                and position
                and tokens[position - 1] in _LETTERED
            ):
                entry = Entry(tokens[position - 1], token)
            if key := entry.meaning if entry else stem(token):
                terms.append(Term(token, key, *place, entry=entry))
    stated = [term for term in terms if not (term.quantity and term.quantity.implied)]
    _link_neighbours(stated)
    return Statement(text, tokens, terms, frozenset(term.key for term in stated))


def _link_neighbours(terms: list[Term]) -> None:
    """Weights fall with distance and across clauses; those to the left are negative."""
    for index, term in enumerate(terms):
        before, after = (
            terms[max(0, index - _WINDOW) : index],
            terms[index + 1 : index + 1 + _WINDOW],
        )
        for side, others in ((-1, before[::-1]), (1, after)):
            # The order of "aspirin or ibuprofen" says nothing.
            apart = [other for other in others if not term.group or other.group != term.group]
            for distance, other in enumerate(apart, 1):
                weight = side / (distance + abs(other.clause - term.clause))
                if abs(weight) > abs(term.neighbours.get(other.key, 0)):
                    term.neighbours[other.key] = weight


def best_fit(term: Term, others: Iterable[Term]) -> float | None:
    return max(map(term.fit, others), default=None)
