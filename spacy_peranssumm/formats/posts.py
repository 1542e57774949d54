"""What each row says about a thread, once its fields have roles."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..threads import Record
from .assembly import Post
from .markup import passages, plain_text
from .nesting import Row
from .records import ReadOptions, whole_number
from .roles import RE_TITLE, Roles, Shape
from .vocabulary import ASKING_SIDE, id_of, is_personal, key, page_of, value_of

_DELETED = re.compile(
    r"(?is)\\?\[ ?(deleted|removed)( by [^\]]*)? ?\\?\]|\\?\[ removed by reddit .*"
    r"|(<p>)?\(post (deleted|withdrawn) by author.*"
)
_FLAGS = {
    "deleted": r"(is|was|user)?(deleted|removed)(at|later)?|deletiondate|removaltype|(is)?hidden",
    "notices": r"(is)?(bot|whisper|staffonly|internal)|actioncode|distinguished",
}
_BOT = re.compile(r"(?i:automod(erator)?|system|discobot|.*-modteam|.*[_ -]bot)|.*[a-z]Bot")
_BOT_TEXT = re.compile(r"(?i)\bI(?: am|'m) a bot[,.]")
# Stack Exchange puts these into its dumps to see who uses them.
_PLANTED = ("1000000001", "1000000010")
# A forum's own interface gives a hundred fields, of which these are kept.
_USEFUL = re.compile(
    r"score|tags|creat(ed(utc|at)|iondate)|contentlicense|permalink|subreddit|parentid|categoryid"
    r"|linkflairtext|(replyto)?postnumber"
)
_RENAMED = {
    "Score": "score",
    "CreationDate": "created",
    "Tags": "tags",
    "ContentLicense": "license",
}
_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+|\d{1,3}(\.\d{1,3}){3}")


class NoPostError(Exception):
    """The row is left out. The message says what it was."""


class PostMaker:
    """For rows of one kind, which have the fields `names`."""

    def __init__(self, roles: Roles, names: Iterable[str], options: ReadOptions) -> None:
        self.roles, self._any_row_answers = roles, bool(options.answer_column)
        keys = {name: key(name) for name in names}
        self._is_stack_exchange = key(roles.kind or "") == "posttypeid"
        self._flags = {n: why for why in _FLAGS for n in keys if re.fullmatch(_FLAGS[why], keys[n])}
        self._wanted = {n for n in keys if keys[n] in map(key, options.keep_column or ())}
        used = {roles.text, roles.title, roles.context, roles.thread, roles.id, roles.kind}
        used |= {n for n in keys if is_personal(n) or re.search("html$|^raw$|^cooked$", keys[n])}
        is_api = len(keys) > 30 and {"cooked", "postscount", "subredditid"} & {*keys.values()}
        if is_api or self._is_stack_exchange or "kind" in keys:
            used |= {name for name in keys if not _USEFUL.fullmatch(keys[name])}
        self._dropped = (used | {*roles.authors, *roles.askers}) - self._wanted

    def posts(self, row: Row) -> Iterator[Post]:
        """An opening post, a reply, or both. Raises InputError if the row belongs nowhere."""
        roles, fields = self.roles, row.fields
        text, context = value_of(fields, roles.text), value_of(fields, roles.context)
        if self._is_stack_exchange and id_of(fields, roles.id) in _PLANTED:
            raise NoPostError("Posts that Stack Exchange plants in its dumps, left out")
        if self._is_stack_exchange and id_of(fields, roles.kind) not in ("1", "2"):
            raise NoPostError("Rows that are neither question nor answer, left out")
        post = Post(
            id=_typed(fields, roles.id),
            thread=_typed(fields, roles.thread),
            author=_first(fields, roles.authors),
            date=value_of(fields, roles.date),
            fields=self._own_fields(fields),
            left_out=self._why_left_out(fields, text or context),
            nested=row.nested,
        )
        if fields.get("kind") == "more":  # "Continue this thread" has a count of 0.
            ties = [] if row.nested else roles.ties(fields)
            yield replace(post, hidden=whole_number(fields.get("count")) or 1, ties=ties)
        elif roles.opens(fields) if roles.opens else row.leads or roles.shape == Shape.OPENINGS:
            if roles.title_of(fields) or text or context or row.nests:
                yield self._opening(fields, post, context or text)
        elif roles.shape == Shape.TEXTS:
            own = post.thread if post.id is None else post.id
            yield from [replace(post, thread=own, id=None, text=passages(text))] if text else ()
        else:
            yield from self._question_and_reply(row, post, text, context)

    def _question_and_reply(self, row: Row, post: Post, text: str, context: str) -> Iterator[Post]:
        roles, fields, title = self.roles, row.fields, self.roles.title_of(row.fields)
        repeats = roles.shape == Shape.ANSWERS or (
            roles.shape == Shape.FIRST and not roles.titles_vary
        )
        if asks := bool(repeats and (title or context) and not row.nested):
            if roles.thread and post.thread is None:
                raise InputError(f"the cell {roles.thread!r} is empty, so the row has no thread")
            about = {n: v for n, v in post.fields.items() if ASKING_SIDE.match(key(n))}
            asker = _first(fields, roles.askers)
            head = Post(thread=post.thread, author=asker, fields=about, merges=True)
            if not text:  # The whole row is the opening post's.
                own = post.id if roles.parent else None
                head = replace(post, id=own, author=asker or post.author, merges=True)
            yield self._opening(fields, head, context)
        is_reply = row.nested or post.id is not None or post.author or post.date
        if not text and (asks or not is_reply):  # An unanswered question, or a row of totals.
            return
        ties = [] if asks or row.nested else roles.ties(fields)
        # Merged cells leave the id and the question in a thread's first row only.
        nested = asks or row.nested or bool(not ties and repeats and (roles.title or roles.context))
        if not (ties or nested or self._any_row_answers):
            raise InputError("nothing ties the reply to an opening post")
        kinds = ["post"] * bool(roles.parent) + ["thread"] * self._is_stack_exchange
        page = page_of(value_of(fields, roles.url))
        yield replace(
            post,
            opens=None if roles.shape == Shape.FIRST and not RE_TITLE.match(title) else False,
            thread=(page or _typed(fields, roles.parent)) if post.thread is None else post.thread,
            question="" if nested else RE_TITLE.sub("", title),
            text=passages(text or ("" if repeats else context)),
            names=[f"{kind} {post.id}" for kind in kinds],
            ties=ties,
            nested=nested,
        )

    def _opening(self, fields: Record, post: Post, text: str) -> Post:
        roles, title = self.roles, RE_TITLE.sub("", self.roles.title_of(fields))
        # Beside an answer, an address may be the answer's own.
        has_page = not post.merges or roles.url_is_thread or ASKING_SIDE.match(key(roles.url or ""))
        page = page_of(value_of(fields, roles.url)) if has_page else ""
        known_as = [name for name in (post.thread, post.id, page) if name not in (None, "")]
        names = [f"thread {name}" for name in known_as] + [f"title {title.casefold()}"]
        names += [f"post {post.id}"] * bool(roles.parent) + [
            f"head {n}" for n in known_as if not text
        ]
        replies = whole_number(fields.get(roles.replies or "")) or 0
        return replace(
            post,
            opens=True,
            thread=next(iter(known_as), None),
            question=plain_text(title),
            text=[] if post.left_out == "deleted" or _DELETED.fullmatch(text) else passages(text),
            replies=replies - (key(roles.replies or "") == "postscount"),
            names=[] if post.nested else names,
            # One file may hold the titles, and another all the posts.
            ties=[f"head {post.thread}"] if text and not title and not post.nested else [],
        )

    def _why_left_out(self, fields: Record, text: str) -> str:
        for name, why in self._flags.items():
            if id_of(fields, name).lower().strip("0-: ") not in ("", "false", "f", "no", "n"):
                return why
        is_staff = self.roles.number and id_of(fields, "post_type") in ("2", "3", "4")  # Discourse
        is_bot = any(_BOT.fullmatch(value_of(fields, name)) for name in self.roles.authors)
        is_notice = is_staff or is_bot or _BOT_TEXT.search(text)
        return "deleted" if _DELETED.fullmatch(text) else "notices" if is_notice else ""

    def _own_fields(self, fields: Record) -> Record:
        """The fields with no role, except those that identify someone or repeat the text."""
        return {
            _RENAMED.get(name, name) if self._is_stack_exchange else name: value
            for name, value in fields.items()
            if name not in self._dropped and value not in ("", [])
            if name in self._wanted or not _ADDRESS.fullmatch(str(value))
        }


def _typed(fields: Record, name: str | None) -> Any:
    """An id stays a number if the export has it as one."""
    text = id_of(fields, name)
    return int(text) if text.isdigit() and not isinstance(fields[name or ""], str) else text or None


def _first(fields: Record, names: list[str]) -> str:
    return next(filter(None, (value_of(fields, name) for name in names)), "")
