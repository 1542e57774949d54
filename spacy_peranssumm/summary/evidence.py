"""What a perspective's spans say, and which of them a summary sentence draws on."""

from collections import defaultdict
from functools import cached_property

from ..threads import Thread
from .points import Point, find_points
from .terms import Statement, Term, parse


class Evidence:
    """Spans are read as whole sentences, since a negation or dose may lie just outside one."""

    def __init__(self, thread: Thread, label: str) -> None:
        self.thread = thread
        self.points = find_points(thread).get(label, [])
        self.statements = {point: parse(_with_heading(point)) for point in self.points}
        self.roots = {point: said.roots for point, said in self.statements.items()}
        self.all_roots = frozenset().union(*self.roots.values())
        self.terms = [term for said in self.statements.values() for term in said.terms]

    @cached_property
    def question(self) -> Statement:
        return parse(f"{self.thread.question} ; {self.thread.context}")

    def surroundings(self, points: list[Point]) -> list[Term]:
        """The question and the whole answers: where a summary finds what "it" stands for."""
        answers = sorted({point.answer for point in points})
        whole = [term for answer in answers for term in parse(self.thread.answers[answer]).terms]
        return self.question.terms + whole

    def cite(self, claim: Statement) -> list[Point]:
        """The best match of each clause, then what covers two more terms, or a drug."""
        wanted = claim.roots
        stances = {(term.key, term.polarity) for term in claim.terms}
        overall = {
            point: (
                len(shared),
                len(stances & {(term.key, term.polarity) for term in self.statements[point].terms}),
                -len(self.roots[point]),
            )
            for point in self.points
            if (shared := wanted & self.roots[point])
        }
        if not overall:
            # "Not at all." has no term, but may be quoted.
            bare = (point for point in self.points if not wanted and not self.roots[point])
            return [point for point in bare if point.text.rstrip(".") in claim.text][:1]
        clauses: dict[int, set[str]] = defaultdict(set)
        for term in claim.terms:
            clauses[term.clause].add(term.root)
        drugs = [{term.root} for term in claim.terms if term.group == "drug"]
        cited = [max(overall, key=overall.__getitem__)]
        missing = wanted - self.roots[cited[0]]
        for part in [*clauses.values(), wanted, wanted, *drugs]:
            _, _, best = max(
                (len(part & missing & self.roots[point]), overall[point], -index)
                for index, point in enumerate(overall)
            )
            point = list(overall)[-best]
            if len(part & missing & self.roots[point]) >= min(2, len(part) / 2) > 0:
                cited.append(point)
                missing -= self.roots[point]
        return cited


def _with_heading(point: Point) -> str:
    """A heading such as "Avoid:" reaches into its list, so the colon must not end the statement."""
    before = point.quoted.get(min(point.quoted), "")
    is_heading = min(point.quoted) < point.position and not before.endswith((".", "!", "?"))
    return f"{before.rstrip(':')} {point.text}" if is_heading else point.text
