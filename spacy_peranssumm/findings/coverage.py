"""The denominator: what the counts are out of, and what was left out of them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..text.words import counted

CAUTION = "Counts of forum posts are not evidence that a treatment works or is safe."


@dataclass
class Coverage:
    """`threads`, `answers` and `people` are those that were counted, with or without a mention."""

    threads: int = 0
    answers: int = 0
    mentions: int = 0
    unclear_mentions: int = 0
    failed_threads: int = 0
    foreign_threads: int = 0
    foreign_answers: int = 0
    unreadable_records: int = 0
    threads_not_chosen: int = 0
    copied_threads: int = 0
    copied_answers: int = 0
    quoted_mentions: int = 0
    vague_mentions: int = 0
    threads_given_mentions: int = 0
    # Mentions by the model that judged their stances; "" where they came with the input.
    judges: Counter[str] = field(default_factory=Counter)
    missing_replies: Counter[str] = field(default_factory=Counter)
    _authors: dict[str, set[str]] = field(default_factory=dict, repr=False)
    _unsigned: Counter[str] = field(default_factory=Counter, repr=False)

    def add_answer(self, author: str | None, group: str) -> None:
        self.answers += 1
        if author:
            self._authors.setdefault(group, set()).add(author)
        else:
            self._unsigned[group] += 1

    @property
    def people(self) -> int | None:
        """None if no answer has an author; otherwise an unsigned answer is one person."""
        named = len(set().union(*self._authors.values()))
        return named + self._unsigned.total() if named else None

    def size(self, group: str) -> int:
        """How many people, or unsigned answers, a group has."""
        return len(self._authors.get(group, ())) + self._unsigned[group]

    def notes(self) -> list[str]:
        """Sentences to show beside the counts, the denominator first."""
        notes = [f"Counted in {self.extent()}.", self._unit()]
        if left_out := list(self.left_out()):
            notes.append(f"Left out: {'; '.join(left_out)}.")
        if missing := sorted((+self.missing_replies).items()):
            reasons = ", ".join(f"{count:,} {why}" for why, count in missing)
            notes.append(f"Missing replies: {reasons}.")
        if self.unclear_mentions:
            of = f"{self.unclear_mentions:,} of {counted(self.mentions, 'mention')}"
            notes.append(f"The stance is unclear in {of}.")
        return [*notes, CAUTION]

    def extent(self) -> str:
        writers = f" by {counted(self.people, 'person', 'people')}" if self.people else ""
        return f"{counted(self.answers, 'answer')}{writers} in {counted(self.threads, 'thread')}"

    def left_out(self) -> Iterator[str]:
        for count, noun, why in [
            (self.failed_threads, "thread", "that failed"),
            (self.foreign_threads, "thread", "not in English"),
            (self.foreign_answers, "answer", "not in English"),
            (self.unreadable_records, "record", "that could not be read"),
            (self.threads_not_chosen, "thread", "outside the selection"),
            (self.copied_threads, "duplicate thread", ""),
            (self.copied_answers, "duplicate answer", ""),
            (self.quoted_mentions, "mention", "in quoted or struck-out text"),
            (self.vague_mentions, "mention", "of nothing in particular"),
        ]:
            if count:
                yield f"{counted(count, noun)} {why}".strip()

    def _unit(self) -> str:
        if self.people is None:
            return "The export names no authors, so the stance columns count answers, not people."
        unit = "A person counts once in a column, however often they post."
        if unsigned := self._unsigned.total():
            unit += f" Answers with no author ({unsigned:,}) count as a person each."
        return unit
