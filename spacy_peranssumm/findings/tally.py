"""Votes on disk, and the rows that they add up to. Memory holds one item's votes at a time."""

import json
import sqlite3
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ..errors import SetupError
from ..labels import AGAINST, FOR, STANCES
from ..threads import Record

COLUMNS = (*STANCES, "unclear")
CONTESTED_SHARE = 0.25


class Entry(NamedTuple):
    """`voter` is the author or else stands for the answer. `by_model` says who read the stance."""

    item: str
    group: str
    voter: str
    by_model: bool
    evidence: Record


class VoteStore:
    def __init__(self) -> None:
        # With no name, SQLite uses an owner-only file that is gone even if the process is killed.
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            "PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF;"
            "CREATE TABLE votes (item INT, voter TEXT, thread INT, answer INT, entry TEXT);"
            "CREATE INDEX by_item ON votes (item, voter, thread, answer);"
        )
        self._numbers: dict[str, int] = {}
        self.mentions: Counter[str] = Counter()

    def add(self, entry: Entry) -> None:
        number = self._numbers.setdefault(entry.item, len(self._numbers))
        self.mentions[entry.item] += 1
        place = (entry.evidence["position"], entry.evidence["answer"])
        with _room():
            self._database.execute(
                "INSERT INTO votes VALUES (?, ?, ?, ?, ?)",
                (number, ascii(entry.voter), *place, json.dumps(entry)),
            )

    def ranked(self, renamed: Mapping[str, str], least: int) -> Iterator[tuple[str, list[Entry]]]:
        """Each item that `least` answers name, with its votes; the most people first."""
        parts = defaultdict(list)
        for item in self._numbers:
            parts[renamed.get(item, item)].append(item)
        ranks = []
        for name, items in parts.items():
            if sum(self.mentions[item] for item in items) >= least:
                votes = list(self._select("voter, thread, answer", items))
                answers = len({vote[1:] for vote in votes})
                if answers >= least:
                    ranks.append((-len({vote[0] for vote in votes}), -answers, name))
        for *_, name in sorted(ranks):
            votes = sorted(self._select("rowid, entry", parts[name]))
            yield name, [Entry(*json.loads(entry)) for _, entry in votes]

    def _select(self, columns: str, items: Sequence[str]) -> Iterator[tuple]:
        with _room():
            for item in items:
                query = f"SELECT {columns} FROM votes WHERE item = ?"
                yield from self._database.execute(query, [self._numbers[item]])


def counts(entries: Sequence[Entry], has_authors: bool) -> Record:
    """The counts in a row of findings."""
    voters: dict[str, set[str]] = {column: set() for column in COLUMNS}
    for entry in entries:
        for column in entry.evidence["stances"] or ["unclear"]:
            voters[column].add(entry.voter)
    answers = {(entry.evidence["position"], entry.evidence["answer"]) for entry in entries}
    return {
        "names": _wordings(entries),
        "people": len({entry.voter for entry in entries}) if has_authors else None,
        "answers": len(answers),
        "threads": len({thread for thread, _ in answers}),
        **{column: len(voters[column]) for column in COLUMNS},
        "contested": _is_contested(
            voters, {entry.voter for entry in entries if not entry.by_model}
        ),
    }


def _is_contested(voters: Mapping[str, set[str]], coded: set[str]) -> bool:
    """Someone who reports both a benefit and a harm disagrees with nobody.

    A lone voice may be a model's error, so it makes a side only if a person `coded` its stance.
    """
    for_it, against = (set().union(*(voters[s] for s in side)) for side in (FOR, AGAINST))
    sides = for_it - against, against - for_it
    least = CONTESTED_SHARE * sum(map(len, sides))
    return all(len(side) >= least and (len(side) > 1 or side & coded) for side in sides)


def _wordings(entries: Sequence[Entry]) -> list[str]:
    """The most common first. Of those that differ only in case, the most common stands for all."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        wording = " ".join(entry.evidence["text"].split())
        spellings[wording.casefold()][wording] += 1
    ranked = sorted(spellings.values(), key=Counter.total, reverse=True)
    return [cases.most_common(1)[0][0] for cases in ranked]


@contextmanager
def _room() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise SetupError(
            f"The quotations could not be kept ({error}); point TMPDIR at a folder with room."
        ) from error
