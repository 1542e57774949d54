"""Reddit: replies of its API, and the lines of its submission and comment dumps."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from ..errors import InputError
from ..threads import Record
from .grouping import Post
from .html_text import Passage, html_passages, plain_text
from .records import BadRecord, field_of, present_fields, whole_number
from .tables import DELETED

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_SPOILER = re.compile(r">!(.+?)!<")
_FIELDS = ("score", "created_utc", "permalink")


def is_reddit(record: Record) -> bool:
    keys = record.keys()
    return (
        (record.get("kind") in ("Listing", "t1", "t3") and "data" in keys)
        or {"link_id", "body"} <= keys
        or {"title", "selftext"} <= keys
    )


def reddit_posts(place: str, record: Record) -> Iterator[Post | BadRecord]:
    """Comments at every depth are answers, each directly before its replies."""
    if "kind" not in record or "data" not in record:
        record = {"kind": "t1" if "link_id" in record else "t3", "data": record}
    pending: list[tuple[object, str | None]] = [(record, None)]
    while pending:
        thing, link = pending.pop()
        try:
            kind, data = field_of(thing, "kind", str), field_of(thing, "data", dict)
            if kind == "Listing":
                pending += [(child, link) for child in reversed(field_of(data, "children", list))]
            elif kind == "t3":
                yield _submission(place, data)
            elif kind == "t1":
                link = field_of(data, "link_id", str).removeprefix("t3_")
                if isinstance(data.get("replies"), dict):
                    pending.append((data["replies"], link))
                yield _comment(place, data, link)
            elif kind == "more":
                link = link or field_of(data, "parent_id", str).removeprefix("t3_")
                # "Continue this thread" has a count of 0 and stands for at least one.
                count = whole_number(data.get("count")) or 1
                yield Post(place, link, id=f"more {data.get('parent_id')}", hidden_replies=count)
        except InputError as error:
            yield BadRecord(place, str(error), link)


def _submission(place: str, data: Record) -> Post:
    text = field_of(data, "selftext", str, "")
    return Post(
        place,
        field_of(data, "id", str),
        id=data["id"],
        question=_unescaped(field_of(data, "title", str, "")).strip(),
        context="" if DELETED.fullmatch(text) else plain_text(_passages(data, "selftext")),
        fields=present_fields(data, "subreddit", *_FIELDS),
        replies=whole_number(data.get("num_comments")) or 0,
    )


def _comment(place: str, data: Record, link: str) -> Post:
    """On Reddit a quotation is how one points at another post, often reworded, so all go."""
    return Post(
        place,
        link,
        id=field_of(data, "id", str),
        answer=[passage for passage in _passages(data, "body") if not passage.quoted],
        deleted=bool(DELETED.fullmatch(field_of(data, "body", str).strip())),
        fields=present_fields(data, "parent_id", *_FIELDS),
    )


def _passages(data: Record, name: str) -> list[Passage]:
    """Unless asked for raw JSON, Reddit escapes <, > and & once more in both forms of a text."""
    if rendered := field_of(data, f"{name}_html", str, ""):
        return html_passages(_unescaped(rendered) if rendered.startswith("&lt;") else rendered)
    markdown = _unescaped(field_of(data, name, str, ""))
    return html_passages(_MARKDOWN.render(_SPOILER.sub(r"\1", markdown)))


def _unescaped(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
