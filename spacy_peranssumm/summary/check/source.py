"""What people wrote, and the parts of it that a summary's sentence draws on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...threads import Thread
from ..passages import Passage, find_passages, quoted_text, readable
from .amounts import find_amounts
from .words import keys, read_words

NEXT_ANSWER = " | "
_HARMLESS = frozenset("a an the i you we he she they my your our his her their".split())
_LEAD_IN = frozenset("one another several some other others it is in by to that".split())
_MOST_CITED = 8
# In words. The model's time grows with the premise.
_FILLED_PREMISE, _LONGEST_PREMISE, _LONGEST_QUESTION = 90, 220, 30


class Source:
    """A perspective's spans as whole sentences, since a negation or dose may lie just outside."""

    def __init__(self, thread: Thread, label: str) -> None:
        self.thread, self.passages = thread, find_passages(thread, label)
        self._needed = {p: {p.position, *p.sentence.needs} for p in self.passages}
        self.keys = {p: keys(quoted_text(p.sentences, at)) for p, at in self._needed.items()}
        self.counts = Counter(key for found in self.keys.values() for key in found)
        self.question = " ".join(thread.question.split()[:_LONGEST_QUESTION])

    @cached_property
    def known(self) -> set[str]:
        """The keys of the question and of every answer that has a passage."""
        return set().union(*map(keys, self.around(self.passages)))

    def around(self, cited: Sequence[Passage]) -> list[str]:
        """All passages, the question and the cited answers, which say what "it" stands for."""
        answers = (self.thread.answers[at] for at in sorted({p.answer for p in cited}))
        asked = f"{self.thread.question}\n{self.thread.context}"
        return [*(passage.sentence.text for passage in self.passages), asked, *answers]

    def repeated(self, claim: str) -> Iterator[Passage]:
        """The passages that the claim gives whole, after a lead-in such as "People say that"."""
        words = [word for word in read_words(claim) if word.text not in _HARMLESS]
        for passage in self.passages:
            said = [word.text for word in read_words(passage.text) if word.text not in _HARMLESS]
            if said and [word.text for word in words[-len(said) :]] == said:
                is_plain = all(w.text in _LEAD_IN or w.reports for w in words[: -len(said)])
                if is_plain and ("?" in claim or not passage.text.endswith("?")):
                    yield passage

    def cite(self, claim: str) -> list[Passage]:
        """The passage that covers most of the claim, then those that cover most of the rest."""
        missing, stances, cited = keys(claim), _stances(claim), list[Passage]()
        near = (p for p in self.passages if self.keys[p] & missing)
        fit = {p: len(stances & _stances(p.text)) / 20 - len(self.keys[p]) / 100 for p in near}

        def gain(passage: Passage) -> float:
            rarity = sum(self.counts[key] ** -0.3 for key in sorted(self.keys[passage] & missing))
            return rarity + fit[passage] + 0.2 * any(passage.answer == p.answer for p in cited)

        while len(cited) < _MOST_CITED and (left := [p for p in fit if self.keys[p] & missing]):
            cited.append(max(left, key=gain))
            missing -= self.keys[cited[-1]]
        return cited

    def premise(self, cited: Sequence[Passage], filled: int = _FILLED_PREMISE) -> str:
        """The cited passages. Their neighbours, and then others, fill it up to `filled` words."""

        def distance(to: Passage) -> int:
            gaps = (abs(to.position - p.position) for p in cited if p.answer == to.answer)
            return min([9, *gaps])

        offers = [(p, self._needed[p], _LONGEST_PREMISE) for p in cited]
        offers += [(p, {*p.positions}, _LONGEST_PREMISE) for p in cited[:2]]
        offers += [(p, {*p.positions}, filled) for p in sorted(self.passages, key=distance)[:20]]
        return NEXT_ANSWER.join(by_answer(offers))


def by_answer(offers: Sequence[tuple[Passage, set[int], float]]) -> list[str]:
    """A text for each answer. An offer of sentences is taken if all then fits in its many words."""
    shown, length = defaultdict[int, set[int]](set), 0
    for passage, positions, most in offers:
        added = sum(passage.sentences[at].length for at in positions - shown[passage.answer])
        if not length or length + added < most:
            shown[passage.answer] |= positions
            length += added
    sentences = {passage.answer: passage.sentences for passage, _, _ in offers}
    texts = (quoted_text(sentences[answer], shown[answer]) for answer in sorted(shown))
    return [text + "." * text[-1].isalnum() for text in texts if text]


def main_passages(claim: str, cited: Sequence[Passage]) -> list[Passage]:
    """Leaves out a passage that only shares one word of many, unless the word is a drug."""
    missing, main = keys(claim), list[Passage]()
    drugs = {word.key for word in read_words(claim) if word.is_drug}
    for passage in cited:
        covered = keys(passage.text) & missing
        if not main or len(covered) > 1 or covered & drugs or len(keys(passage.text)) <= 4:
            main.append(passage)
        missing -= covered
    return main


def in_source_terms(claim: str, cited: Sequence[Passage]) -> str:
    """A model does not know that Advil is ibuprofen, or that 0.4 g is 400 mg."""
    said = " ".join(passage.text for passage in cited)
    for drug in reversed([word for word in read_words(claim) if word.is_drug]):
        names = [word.text for word in read_words(said) if word.names(drug)]
        if names and drug.text not in names:
            claim = claim[: drug.start] + names[0] + claim[drug.end :]
    ours = find_amounts(claim)
    theirs = find_amounts(said) if ours else []
    for own in reversed(ours):
        equal = [other for other in theirs if other.dimension and own.agrees_with(other)]
        is_single = own.dimension and sum(other.end == own.end for other in ours) == 1
        if equal and is_single and not own.loose and claim[own.start : own.end] not in said:
            claim = claim[: own.start] + said[equal[0].start : equal[0].end] + claim[own.end :]
    return readable(claim)


def _stances(text: str) -> set[tuple[str, bool]]:
    return {(word.text, word.negated) for word in read_words(text)}
