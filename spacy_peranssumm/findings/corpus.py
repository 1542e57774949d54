"""Counts the findings of a corpus as its threads go by."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..formats.records import BadRecord
from ..text.items import is_vague, item_name
from ..threads import Record, Thread, answer_id, in_batches, left_out
from .coverage import Coverage
from .fields import Fields
from .names import Terms, corrected_names
from .selection import Selection, Topic
from .stances import JUDGED_BY, Judge, judge_locally, with_mentions
from .tally import Entry, VoteStore, counts
from .votes import Vote, own_votes

Item = Thread | BadRecord

_BATCH_CHARACTERS = 500_000


@dataclass(frozen=True)
class Settings:
    """What to count. `count_findings` describes each field."""

    least: int = 2
    about: str | None = None
    where: Mapping[str, object] = field(default_factory=dict)
    by: str | None = None
    terms: Mapping[str, Iterable[str]] = field(default_factory=dict)


class Findings:
    """The findings of any number of threads, with the quotations on disk.

    Give it threads with `add` or `watch`, then iterate over it for the rows.

    Args:
        judge: Settles the tagger's stances; by default, the local stance model.
        settings: `least`, `about`, `where`, `by` and `terms`, as for `count_findings`.
    """

    def __init__(self, *, judge: Judge = judge_locally, **settings: Any) -> None:
        self.settings = Settings(**settings)
        self.coverage = Coverage()
        self.terms = Terms(self.settings.terms)
        about, where, by = self.settings.about, self.settings.where, self.settings.by
        self.topic = None if about is None else Topic(about)
        self._fields = Fields(where, by)
        self._selection = Selection(self._fields, self.topic, self.coverage)
        self.matches = self._selection.matches
        self._judge = judge
        self._votes = VoteStore()
        self._own_names: set[str] = set()
        self._position = 0

    def add(self, threads: Iterable[Item]) -> None:
        """Count `threads`."""
        for _ in self.watch(threads):
            pass

    def watch(self, threads: Iterable[Item], *, only_counted: bool = False) -> Iterator[Item]:
        """Count `threads` and pass each on, in order, with the mentions and stances as counted.

        Args:
            threads: The threads, and the records that could not be read.
            only_counted: Pass on none that failed, is a duplicate or lies outside the selection.
        """
        for batch in in_batches(threads, _BATCH_CHARACTERS):
            chosen = self._selection.choose(batch, self._position)
            self.coverage.threads_given_mentions += sum(c.thread.mentions is None for c in chosen)
            judged = self._judge(with_mentions(chosen))
            for choice, thread in zip(chosen, judged, strict=True):
                batch[choice.place] = thread
                self._count(thread, self._position + choice.place, choice.groups)
            self._position += len(batch)
            yield from judged if only_counted else batch
        self._fields.check()

    def __iter__(self) -> Iterator[Record]:
        has_authors = self.coverage.people is not None
        for name, entries in self._votes.ranked(self._names(), self.settings.least):
            by_group = defaultdict(list)
            for entry in entries:
                by_group[entry.group].append(entry)
            for group, part in sorted(by_group.items()):
                yield {
                    "item": name,
                    **({"group": group} if self.settings.by else {}),
                    **counts(part, has_authors),
                    "unit": "people" if has_authors else "answers",
                    "out_of": self.coverage.size(group),
                    "evidence": [entry.evidence for entry in part],
                }

    @property
    def notes(self) -> list[str]:
        """Sentences to show beside the rows: the denominator, what was left out, a caution."""
        return self.coverage.notes()

    def _names(self) -> dict[str, str]:
        """The name in the findings of each item that has votes."""
        mentions = self._votes.mentions
        free = {item: count for item, count in mentions.items() if item not in self._own_names}
        return {
            item: self.terms.of_item(name) or name for item, name in corrected_names(free).items()
        }

    def _count(self, thread: Thread, position: int, groups: Mapping[int, str]) -> None:
        coverage = self.coverage
        coverage.threads += 1
        coverage.missing_replies += left_out(thread)
        for answer, group in groups.items():
            coverage.add_answer(_author(thread, answer), group)
        votes = [vote for vote in own_votes(thread) if vote.mention.answer in groups]
        mentions = sum(mention.answer in groups for mention in thread.mentions or ())
        coverage.quoted_mentions += mentions - len(votes)
        for vote in votes:
            self._count_vote(vote, thread, position, groups[vote.mention.answer])

    def _count_vote(self, vote: Vote, thread: Thread, position: int, group: str) -> None:
        mention, coverage = vote.mention, self.coverage
        item = item_name(mention.item)
        if own := self.terms.of_mention(mention) or self.terms.of_item(item):
            self._own_names.add(item := own)
        elif is_vague(item):
            coverage.vague_mentions += 1
            return
        coverage.mentions += 1
        coverage.unclear_mentions += not mention.stances
        coverage.judges[str(mention.extra.get(JUDGED_BY, ""))] += 1
        author = _author(thread, mention.answer)
        evidence = {
            "thread": thread.id,
            "answer": mention.answer,
            "start": mention.start,
            "end": mention.end,
            "text": mention.text,
            "stances": list(mention.stances),
            "quote": vote.quote,
            "post": answer_id(thread, mention.answer),
            "author": author,
            "position": position,
        }
        voter = author or f"\0{position} {mention.answer}"
        self._votes.add(Entry(item, group, voter, JUDGED_BY in mention.extra, evidence))


class Rows(list[Record]):
    """A list of rows that also has the `notes`, `coverage` and `matches` of its `Findings`."""

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings)
        self.notes = findings.notes
        self.coverage = findings.coverage
        self.matches = findings.matches


def _author(thread: Thread, answer: int) -> str | None:
    return (thread.authors and thread.authors[answer]) or None
