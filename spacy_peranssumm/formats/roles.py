"""Gives an export's fields their roles, by their names and by what their values look like."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from itertools import chain
from statistics import mean, mode

from ..errors import InputError
from ..threads import Record
from .nesting import Row
from .records import ReadOptions, whole_number
from .vocabulary import ASKING_SIDE, REPLY_SIDE, id_of, is_named, key, page_of, rank, value_of

_PER_FIELD, _PER_RARE_FIELD, _MOST_ROWS = 1000, 200, 10_000
_NO_WORDS = re.compile(
    r"(?i)[\d\s.,:/+-]*|\S*\d\S*|true|false|\w+://\S+|\d+ (repl|comment|answer)\w+"
    r"|\[?<.* object at .*|\[Comment\(id=.*"
)

RE_TITLE = re.compile(r"(?i)^((re|aw)(\[\d+\])?: *)+")
_OPENING_KIND = re.compile(
    r"q|question|post|op|submission|t3|topic|thread|story|(original|opening|first|main).*"
)
_REPLY_KIND = re.compile(r"a|(nested|sub|child)?(answer|comment|reply|response)|t1|more")
_FLAGS = {"title": "question", "reply_id": "answer_id"}

Test = Callable[[Record], object]


class Sample:
    """The rows that roles are judged from: the first, and later ones that fill another field."""

    def __init__(self, name: str, nested: bool) -> None:
        self.name, self.nested, self.nests = name, nested, False
        self.rows: list[Record] = []
        self.names: dict[str, None] = {}
        self._filled = Counter[str]()
        self._files: list[str] = []

    def add(self, row: Row, file: str) -> None:
        self.nests = self.nests or row.nests
        self.names |= dict.fromkeys(row.fields)
        filled = [name for name, value in row.fields.items() if value != ""]
        wanted = _PER_FIELD if len(self.rows) < _PER_FIELD else _PER_RARE_FIELD
        if len(self.rows) < _MOST_ROWS and any(self._filled[name] < wanted for name in filled):
            self._filled.update(filled)
            long = ((name, str(value)) for name, value in row.fields.items())
            cut = {name: text[:200] + text[-200:] for name, text in long if len(text) > 400}
            self.rows.append(row.fields | cut)
            self._files.append(file)

    def values(self, name: str | None) -> list[str]:
        return [value for fields in self.rows if (value := value_of(fields, name))]

    def variety(self, *names: str | None) -> int:
        """How many different values, or combinations of them, the fields have."""
        return len({tuple(value_of(fields, name) for name in names) for fields in self.rows})

    def share(self, test: Callable[[Record], object]) -> float:
        return sum(bool(test(fields)) for fields in self.rows) / max(len(self.rows), 1)

    def mostly(self, name: str | None, test: Callable[[str], object]) -> bool:
        values = self.values(name)
        return 2 * sum(bool(test(value)) for value in values) >= max(len(values), 1)

    def has_words(self, name: str) -> bool:
        return self.mostly(name, lambda value: not _NO_WORDS.fullmatch(value))

    def is_filled(self, name: str) -> bool:
        """With more than true and false."""
        is_flag = self.mostly(name, lambda value: value.lower() in ("true", "false"))
        return bool(self.values(name)) and not is_flag

    def is_prose(self, name: str) -> bool:
        return self.mostly(name, lambda value: value.count(" ") >= 4)

    def groups(self, name: str | None, text: str | None) -> list[list[Record]]:
        """In each file, the rows with each value of `name`, without copies of a text."""
        groups: dict[tuple[str, str], dict[str, Record]] = defaultdict(dict)
        for file, fields in zip(self._files, self.rows, strict=True):
            if value := value_of(fields, name):
                groups[file, page_of(value)].setdefault(value_of(fields, text), fields)
        return [list(group.values()) for group in groups.values()]

    def repeats(self, name: str | None, text: str | None, least: float = 0.1) -> bool:
        groups = self.groups(name, text)
        return sum(map(len, groups)) > (1 + least) * len(groups)


class Shape(StrEnum):
    """What the rows are, in the words that the user is told."""

    ANSWERS = "a row for each answer"
    POSTS = "a row for each post"
    FIRST = "a row for each post, where a thread's first is its opening post"
    OPENINGS = "opening posts"
    TEXTS = "bare texts, one thread each"
    UNCLEAR = "unclear"


@dataclass
class Roles:
    """The field that has each role. `text` is a row's own text, `context` an opening post's."""

    shape: Shape = Shape.ANSWERS
    text: str | None = None
    title: str | None = None
    context: str | None = None
    thread: str | None = None
    id: str | None = None
    parent: str | None = None
    url: str | None = None
    kind: str | None = None
    number: str | None = None
    replies: str | None = None
    date: str | None = None
    authors: list[str] = field(default_factory=list)
    askers: list[str] = field(default_factory=list)
    # Among a row for each post, which are opening posts.
    opens: Test | None = None
    url_is_thread: bool = False
    titles_vary: bool = False

    def parent_of(self, fields: Record) -> str:
        parent = id_of(fields, self.parent)
        return "" if parent in ("0", "-1", id_of(fields, self.id)) else parent

    def title_of(self, fields: Record) -> str:
        title = value_of(fields, self.title)
        return "" if title in ("Comment", "Reply") else title

    def ties(self, fields: Record) -> list[str]:
        """The names under which a reply's thread or parent may be known, the surest first."""
        if thread := id_of(fields, self.thread):
            return [f"thread {thread}"]
        page, parent = page_of(value_of(fields, self.url)), id_of(fields, self.parent)
        ties = [f"thread {page}"] if page and not (parent and "/" in page) else []
        # Where posts and comments are numbered apart, a number may belong to one of each.
        prefix = value_of(fields, self.parent)[:3]
        is_post = prefix == "t1_" or (self.shape == Shape.POSTS and prefix != "t3_")
        ties += [
            f"{kind} {parent}" for kind in ["thread", "post"][:: -1 if is_post else 1] if parent
        ]
        title = RE_TITLE.sub("", self.title_of(fields))
        return [*ties, f"title {title.casefold()}"] if title else ties

    def describe(self) -> str:
        thread = self.thread or (self.url if self.url_is_thread else None)
        named = {"text": self.text, "question": self.title, "context": self.context}
        named |= {"thread": thread, "parent": self.parent, "type": self.kind}
        named |= {"post number": self.number, "author": next(iter(self.authors), None)}
        return ", ".join(f"{role} {name!r}" for role, name in named.items() if name)


def match_roles(sample: Sample, options: ReadOptions) -> Roles:
    """Raises InputError if no field holds posts."""
    if {"start", "end", "label"} <= set(map(key, sample.names)) and not options.columns:
        raise InputError("this table holds spans, not whole answers; use the threads' own file")
    if "posthistorytypeid" in map(key, sample.names) and not options.columns:
        raise InputError("this table holds the posts' edits; use the posts' own file")
    roles = _Matcher(sample, options).roles
    if not (roles.text or roles.title or roles.context or sample.nests):
        names = ", ".join(repr(name[:30]) for name in list(sample.names)[:20])
        raise InputError(
            f"no column is known to hold posts (there are {names}); name them with "
            "--answer-column and --thread-column or --question-column"
        )
    if options.first_row and roles.shape in (Shape.ANSWERS, Shape.FIRST, Shape.UNCLEAR):
        roles.shape = Shape.FIRST if options.first_row == "question" else Shape.ANSWERS
    return roles


class _Matcher:
    """Each step takes its fields before the later ones choose."""

    def __init__(self, sample: Sample, options: ReadOptions) -> None:
        self._sample, self.roles = sample, Roles()
        given = {key(name): flag for flag, name in options.columns.items()}
        self._given = {given[key(name)]: name for name in sample.names if key(name) in given}
        self._free = [name for name in sample.names if key(name) not in given]
        self._says_answer = self._find_texts()
        self._says_reply = self._find_ids()
        if not (self._says_answer and self.roles.context):
            tests = chain(
                self._stated_openings(), () if sample.nested else self._implied_openings()
            )
            self.roles.opens = next(tests, None)
        self.roles.shape = Shape.POSTS if self.roles.opens else self._shape_of_like_rows()
        self._find_people()

    def _take(self, role: str, fits: Callable[[str], object] | None = None) -> str | None:
        """`role` may be a pattern instead, for names that only their values make likely."""
        if given := self._given.pop(_FLAGS.get(role, role), None):
            return given
        ranked = ((rank(name, role), at, name) for at, name in enumerate(self._free))
        names = (name for _, _, name in sorted(item for item in ranked if item[0] is not None))
        if name := next(filter(fits or self._sample.values, names), None):
            self._free.remove(name)
        return name

    def _find_texts(self) -> bool:
        """Says whether the text's field is named as an answer's."""
        sample, roles, take = self._sample, self.roles, self._take
        roles.title = take("title", sample.has_words)
        answer = take("answer", sample.has_words)
        # Beside a list of replies, "best_answer" is a copy of one. "top_level_comment" is an id.
        is_loose = answer and rank(answer, "answer") == 3
        if is_loose and (sample.nests or not sample.mostly(answer, lambda value: " " in value)):
            answer = None
        answer = answer or take("doctor|therapist|output|advice", sample.is_prose)
        roles.context = take("context", sample.has_words)
        roles.text = take("text", sample.has_words)
        if answer:
            asked = roles.context or roles.text or take("patient|input|prompt", sample.is_prose)
            roles.text, roles.context = answer, asked
        elif re.search("[._]x$", roles.text or "") and (twin := take("text", sample.has_words)):
            # Of two joined tables' texts, the question's is the one that repeats.
            roles.context, answer = sorted([str(roles.text), twin], key=sample.variety)
            roles.text = answer
        elif not roles.text:
            roles.text, roles.context = roles.context, None
            roles.text = roles.text or take(".*(text|body|content|message|post).*", sample.is_prose)
        if not roles.title and key(roles.context or "").startswith("question"):
            roles.title, roles.context = roles.context, None
        if not (roles.title or sample.nested or any(is_named(n, "thread") for n in self._free)):
            roles.title = take("thread|topic|discussion", sample.is_prose)
        return bool(answer)

    def _find_ids(self) -> bool:
        """A plain `id` or `post_id` may number threads or rows. True if they are replies' ids."""
        sample, roles, take = self._sample, self.roles, self._take
        roles.thread, reply_id = take("thread", sample.is_filled), take("reply_id")
        roles.parent = take(
            "parent", lambda name: sample.values(name) and not sample.is_prose(name)
        )
        roles.url = take("url", lambda name: sample.mostly(name, re.compile(r"http|/|www").match))
        roles.url_is_thread = sample.repeats(roles.url, roles.text)
        roles.replies = take("replies", lambda name: sample.mostly(name, re.compile(r"\d").match))
        roles.date = take("date")
        titles = [roles.title_of(row) for row in sample.rows if roles.title]
        roles.titles_vary = not all(titles) or any(map(RE_TITLE.match, titles))
        unclear = list(filter(None, [take("post_id"), take("id")]))
        roles.id = reply_id or (unclear.pop() if len(unclear) > 1 else None)
        asked_again = sample.repeats(roles.title or roles.context or roles.url, roles.text)
        for name in unclear:
            is_own = asked_again or roles.parent or not (self._says_answer or key(name) == "postid")
            repeats = sample.repeats(name, roles.text)
            if repeats and asked_again and roles.title and not roles.titles_vary:
                # Some exports number each thread's replies from 1.
                repeats = sample.variety(name, roles.title) < 0.9 * sample.variety(name, roles.text)
            if not roles.thread and (roles.id or repeats or not is_own):
                roles.thread = name
            else:
                roles.id = roles.id or name
        if not (roles.thread or roles.parent or roles.title):
            roles.thread = take(
                "thread|post|question|discussion|topic",
                lambda n: sample.values(n) and not sample.has_words(n),
            )
        roles.id = roles.id or (take("column1|unnamed0") if self._says_answer else None)
        return bool(reply_id or re.match("link|q|sub|parent", key(roles.thread or "")))

    def _stated_openings(self) -> Iterator[Test]:
        """Tests for an opening post by a field that is there to say so, the surest first."""
        sample, roles = self._sample, self.roles
        for name in (n for n in self._free if is_named(n, "number")):
            test = partial(_has_value, name, "0" if "0" in sample.values(name) else "1")
            is_sure = key(name) == "postnumber" and (roles.thread or sample.nested)
            may_rank_answers = self._says_answer and rank(name, "number")
            if is_sure or (self._once_a_thread(test) and not may_rank_answers):
                roles.number = name
                yield test
        for name in (n for n in self._free if is_named(n, "kind")):
            kinds = {_opens_by_kind(name, fields) for fields in sample.rows}
            if kinds >= {True, False} or (kinds != {None} and key(name) == "posttypeid"):
                roles.kind = name
                yield partial(_opens_by_kind, name)

    def _implied_openings(self) -> Iterator[Test]:
        """Tests for an opening post by its address, id, parent or title, the surest first."""
        sample, roles = self._sample, self.roles
        tests: list[Test] = [
            lambda fields: re.search(r"/t/[^/]+/\d+/1$", value_of(fields, roles.url)),  # Discourse
            lambda fields: id_of(fields, roles.id) == id_of(fields, roles.thread) != "",
        ]
        if roles.parent and roles.thread and not self._says_reply:
            tests.append(lambda fields: not roles.parent_of(fields))
        is_foreign = self._says_reply or key(roles.thread or "") == "postid"
        if not (self._says_answer or (is_foreign and sample.mostly(roles.thread, str.isdigit))):
            yield from (t for t in tests if self._once_a_thread(t, 0.9) and sample.share(t) < 1)

        def is_re(fields: Record) -> object:
            return RE_TITLE.match(roles.title_of(fields))

        untitled = sample.share(lambda row: value_of(row, roles.text) and not roles.title_of(row))
        in_threads = roles.thread or roles.url_is_thread
        has_roots = 0 < sample.share(roles.parent_of) < 1 and (untitled or not self._says_answer)
        if has_roots and not in_threads:
            yield lambda fields: not roles.parent_of(fields) and not is_re(fields)
        if 0.05 < sample.share(is_re) < 1 and not in_threads:
            yield lambda fields: roles.title_of(fields) and not is_re(fields)
        # On some forums a reply may have a subject of its own.
        threads = sample.groups(roles.thread, roles.text)
        twice = any(sum(bool(roles.title_of(row)) for row in rows) > 1 for rows in threads)
        # Opening posts, a few of them untitled.
        all_apart = len(threads) == len(sample.rows)
        all_apart = all_apart or (sample.nests and not (in_threads or roles.parent))
        if sample.share(roles.title_of) and untitled > 0.1 * (not in_threads):
            yield from () if self._says_answer or twice or all_apart else [roles.title_of]

    def _once_a_thread(self, test: Test, least: float = 0.5) -> bool:
        roles = self.roles
        threads = self._sample.groups(roles.thread or roles.url or roles.title, roles.text)
        counts = [sum(map(bool, map(test, rows))) for rows in threads]
        return counts.count(1) > max(least * sum(map(bool, counts)), len(counts) / 2)

    def _shape_of_like_rows(self) -> Shape:
        """No field tells opening posts from replies."""
        sample, roles = self._sample, self.roles
        if sample.nested or sample.share(roles.parent_of) == 1:
            return Shape.ANSWERS
        if self._says_answer:
            answering = sample.share(lambda fields: RE_TITLE.match(roles.title_of(fields)))
            return Shape.FIRST if 0.05 < answering < 1 and not roles.context else Shape.ANSWERS
        is_tied = roles.thread or roles.url
        says_reply = self._says_reply or (is_tied and REPLY_SIDE.search(key(sample.name)))
        if not roles.text or sample.nests:
            is_reply = roles.text and says_reply and roles.id and not roles.title
            return Shape.ANSWERS if is_reply else Shape.OPENINGS
        is_details = is_named(roles.text, "context", "description|details")
        if key(roles.title or "").startswith("question") and not is_details:
            return Shape.ANSWERS
        # A link or a title may come twice by chance, but not a thread's id.
        for name, least in ((roles.thread, 0), (roles.url, 0.1), (roles.title, 0.4)):
            if sample.repeats(name, roles.text, least):
                return self._shape_of_threads(name, bool(says_reply or roles.context))
        if roles.title and not (self._says_reply and roles.id):
            return Shape.OPENINGS
        return Shape.ANSWERS if says_reply else Shape.TEXTS

    def _shape_of_threads(self, tie: str | None, says_reply: bool) -> Shape:
        """Whether the first of the rows with one value of `tie` is their opening post."""
        roles, threads = self.roles, self._sample.groups(tie, self.roles.text)
        surplus = mode(_surplus(rows, roles.replies) for rows in threads)
        if surplus == 1 or roles.titles_vary:
            return Shape.FIRST
        if surplus == 0 or says_reply:
            return Shape.ANSWERS
        # Opening posts ask more often than replies do.
        first, later = (
            mean("?" in value_of(fields, roles.text) for rows in threads for fields in rows[part])
            for part in (slice(1), slice(1, None))
        )
        if key(tie or "") == "postid":  # As a rule, that of the post that the comments answer.
            return Shape.UNCLEAR if first > later + 0.5 else Shape.ANSWERS
        are_posts = any(key(name or "").startswith("post") for name in (roles.id, roles.text))
        return Shape.FIRST if not roles.title or are_posts or first > later + 0.2 else Shape.UNCLEAR

    def _find_people(self) -> None:
        """A row may name its writer in several fields and, beside an answer, the asker too."""
        sample, roles = self._sample, self.roles

        def names_one(name: str) -> bool:
            other = re.search("edit|last|replyto|parent|accept|approved|banned|removed", key(name))
            return not other and not re.match("is|num", key(name)) and sample.is_filled(name)

        given = [name] if (name := self._given.pop("author", None)) else []
        found = list(iter(lambda: self._take("author", names_one), None))
        asking = [name for name in found if ASKING_SIDE.match(key(name))]
        replying = given or [name for name in found if REPLY_SIDE.match(key(name))]
        plain = [name for name in found if name not in asking + replying]
        if roles.shape == Shape.ANSWERS and not key(roles.text or "").startswith("post"):
            if len(plain) > 1 and not (asking or replying) and (question := roles.title):
                # The asker is the same in all of a question's rows.
                same = [n for n in plain if sample.variety(question, n) <= sample.variety(question)]
                asking = same if len(same) < len(plain) else []
                plain = [name for name in plain if name not in asking]
            roles.authors, roles.askers = replying or plain, asking or (plain if replying else [])
        else:
            roles.authors = given or plain + replying or asking


def _has_value(name: str, value: str, fields: Record) -> bool:
    return id_of(fields, name) == value


def _opens_by_kind(name: str, fields: Record) -> bool | None:
    kind = key(id_of(fields, name))
    if key(name).startswith("is") and kind:
        return (kind in ("true", "1", "yes", "t", "y")) != key(name).endswith(("reply", "comment"))
    if key(name).startswith("posttype") and kind.isdigit():  # As on Stack Exchange.
        return {"1": True, "2": False}.get(kind)
    return True if _OPENING_KIND.fullmatch(kind) else False if _REPLY_KIND.fullmatch(kind) else None


def _surplus(rows: list[Record], replies: str | None) -> int | None:
    """How many more rows a thread has than the forum counts replies."""
    count = whole_number(value_of(rows[0], replies))
    return None if count is None else len(rows) - count + (key(replies or "") == "postscount")
