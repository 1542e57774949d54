"""Makes threads of the records of forum exports, once all of them have been seen."""

import pickle
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from ..errors import InputError, SetupError
from ..threads import Thread
from .assembly import Assembly
from .nesting import flat_rows
from .people import People
from .posts import NoPostError, PostMaker
from .records import Account, BadRecord, ReadOptions
from .roles import Roles, Sample, Shape, match_roles
from .vocabulary import REPLY_SIDE, is_named, key, value_of

_TIE = "name the column that ties them with --thread-column or --parent-column"


@dataclass(eq=False)
class _Table:
    """Rows of one kind, from any number of files."""

    sample: Sample
    files: dict[str, None] = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)

    def __str__(self) -> str:
        first, *others = self.files
        return f"{first} and {len(others):,} more like it" if others else first


class Exports:
    """Takes records with `add`, keeps them in a nameless file, and gives `threads` at the end."""

    def __init__(self, options: ReadOptions, account: Account) -> None:
        self._options, self._account, self._people = options, account, People(options.site)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._tables: dict[tuple, _Table] = {}
        # For each file, its first row's fields and whether its name speaks of replies.
        self._forms: dict[str, tuple[frozenset[str], bool]] = {}
        self._scopes: dict[str, str] = {}
        self._rows = 0

    def close(self) -> None:
        self._spool.close()

    def add(self, place: str, record: object, file: str, sheet: str = "") -> None:
        """Raises InputError if the record is malformed or holds nothing."""
        rows = flat_rows(record, key(self._options.answer_column or ""))
        if not (found := [row for row in rows if row.fields or row.nests]):
            raise InputError("the record holds no text; correct or remove it")
        if file not in self._forms:
            first, path = found[0].fields, PurePath(file)
            self._forms[file] = frozenset(first), bool(REPLY_SIDE.search(key(path.stem)))
            # Each Stack Exchange site numbers its members from 1. A dump's first post tells which.
            if "PostTypeId" in first and ".xml" in path.suffixes:
                comments = str(path.with_name(path.name.replace("Posts", "Comments")))
                self._scopes[file] = self._scopes[comments] = first.get("CreationDate", "")
        for row in found:
            kind = (sheet, row.nested, row.label)
            if not (table := self._tables.get((self._forms[file], *kind))):
                sample = Sample(row.label or sheet or PurePath(file).stem, row.nested)
                table = self._tables[self._forms[file], *kind] = _Table(sample)
            table.files[file] = None
            table.sample.add(row, file)
            pickle.dump((kind, place, file, row), self._spool)
        self._rows += len(found)

    def threads(self, named: set[str]) -> Iterator[Thread | BadRecord]:
        """`named` are the files that the user named, and that may not be passed over."""
        if not self._tables:
            return
        tables, counts = self._matched(named), self._account.counts
        try:
            with closing(Assembly()) as assembly:
                yield from self._load(tables, assembly)
                _check(assembly.tie(), tables[0])
                self._tell(tables)
                has_texts = any(table.roles.shape == Shape.TEXTS for table in tables)
                for item in assembly.threads():
                    lacks = isinstance(item, Thread) and not (item.question or item.context)
                    counts["Threads whose opening post is missing"] += lacks and not has_texts
                    yield item
                counts["Replies that the export repeats, read once"] += assembly.repeats
        except sqlite3.OperationalError as error:
            raise SetupError(
                f"The posts could not be sorted into threads ({error}); "
                "point TMPDIR at a folder with room for the unpacked input."
            ) from error

    def _matched(self, named: set[str]) -> list[_Table]:
        tables, problems = list(self._tables.values()), {}
        names = list(dict.fromkeys(name for table in tables for name in table.sample.names))
        known = {*map(key, names), *(key(table.sample.name) for table in tables)}
        for name in [*self._options.columns.values(), *(self._options.keep_column or ())]:
            if key(name) not in known:
                raise InputError(f"{tables[0]}: there is no column {name!r} among {names[:30]}.")
        for table in tables:
            try:
                table.roles = match_roles(table.sample, self._options)
            except InputError as error:
                problems[table] = f"{table}: {error}."
        _settle([table for table in tables if table not in problems])
        found = [table for table in tables if table not in problems]
        forums = {file for t in found if t.roles.shape != Shape.TEXTS for file in t.files}
        for table in found if forums else ():
            if table.roles.shape == Shape.TEXTS and not (named - forums) & {*table.files}:
                problems[table] = f"{table}: the texts in {table.sample.name!r} have no thread."
        matched = [table for table in tables if table not in problems]
        for table in matched:
            _check_table(table, self._options)
        for table, problem in problems.items():
            unread = table.files.keys() - {file for other in matched for file in other.files}
            if not matched or named & unread or table.sample.nested:
                raise InputError(problem)
            if unread or table.roles.shape == Shape.TEXTS:
                self._account.tell(f"Passed over {problem}")
        return matched

    def _load(self, tables: list[_Table], assembly: Assembly) -> Iterator[BadRecord]:
        makers = {t: PostMaker(t.roles, t.sample.names, self._options) for t in tables}
        self._spool.seek(0)
        for _ in range(self._rows):
            kind, place, file, row = pickle.load(self._spool)
            if not (maker := makers.get(self._tables[self._forms[file], *kind])):
                continue
            try:
                for post in maker.posts(row):
                    author = self._people.pseudonym(post.author, self._scopes.get(file, ""))
                    assembly.add(replace(post, author=author, place=place), file)
            except NoPostError as error:
                self._account.counts[str(error)] += 1
            except InputError as error:
                yield BadRecord(place, f"{error}; correct or remove it")
            for name in row.fields if self._options.redact else ():
                if name in maker.roles.authors or is_named(name, "author"):
                    self._account.names.add(value_of(row.fields, name))

    def _tell(self, tables: list[_Table]) -> None:
        lines: dict[str, list[str]] = {}
        for table in tables:
            shape = (
                f"replies in {table.sample.name!r}" if table.sample.nested else table.roles.shape
            )
            owner = next(other for other in tables if other.files.keys() & table.files)
            part = f"{shape} ({table.roles.describe()})".removesuffix(" ()")
            lines.setdefault(str(owner), []).append(part)
        for name, parts in lines.items():
            self._account.tell(f"Read {name} as {'; '.join(parts)}.")


def _settle(tables: list[_Table]) -> None:
    """A file of texts holds opening posts if another holds replies, and the other way round."""
    tops = [table.roles for table in tables if not table.sample.nested]
    doubtful = (Shape.FIRST, Shape.UNCLEAR)
    has_replies = any(r.shape in (Shape.ANSWERS, *doubtful) and not r.title for r in tops)
    for roles in tops if has_replies else ():
        if roles.shape == Shape.TEXTS and (roles.id or roles.thread or roles.url):
            roles.shape = Shape.OPENINGS
    for table in tables if any(r.shape == Shape.OPENINGS and r.text for r in tops) else ():
        roles, sample = table.roles, table.sample
        is_tied = roles.thread or roles.url or len(sample.values(roles.parent)) == len(sample.rows)
        # Where posts and comments are numbered apart, a comment's id may equal its post's.
        says_nothing = not (roles.title or roles.kind or roles.number or sample.nested)
        if roles.shape in doubtful or (is_tied and says_nothing and roles.shape != Shape.OPENINGS):
            roles.shape, roles.opens = Shape.ANSWERS, None


def _check_table(table: _Table, options: ReadOptions) -> None:
    roles = table.roles
    if roles.shape == Shape.UNCLEAR:
        raise InputError(
            f"{table}: a thread's first row may be its opening post or an answer; "
            "say which with --first-row question or --first-row answer."
        )
    asks = roles.title or roles.context or options.answer_column or table.sample.nested
    if (roles.opens and not table.sample.nested) or (roles.shape == Shape.ANSWERS and not asks):
        replies = [row for row in table.sample.rows if not (roles.opens and roles.opens(row))]
        if 2 * sum(not roles.ties(row) for row in replies) > len(replies):
            raise InputError(
                f"{table}: nothing ties its comments to their posts; {_TIE}, "
                "or read each row as an answer on its own with --answer-column."
            )


def _check(counts: Counter[str], table: _Table) -> None:
    if counts["openings"] and not counts["replies"]:
        count = f" ({table.roles.replies!r} is only a count of them)" * bool(table.roles.replies)
        raise InputError(
            f"{table}: it holds opening posts and no replies{count}; give the file of replies "
            "too, or name the column to annotate with --answer-column."
        )
    if counts["openings"] and counts["loose"] == counts["replies"]:
        raise InputError(f"{table}: no reply is tied to any of the opening posts; {_TIE}.")
