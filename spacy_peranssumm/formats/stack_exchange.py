"""`Posts.xml` of a Stack Exchange data dump."""

import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from ..errors import InputError
from .grouping import Post
from .html_text import html_passages, plain_text
from .records import BadRecord, whole_number
from .source import UNDECODABLE, Source, is_undecodable

_QUESTION, _ANSWER = "1", "2"
_FIELDS = {"Score": "score", "CreationDate": "created", "Tags": "tags", "ContentLicense": "license"}


def stack_exchange_posts(source: Source) -> Iterator[Post | BadRecord]:
    """Each row is parsed alone: a broken one spoils no other, and no entity is ever defined."""
    opened = closed = False
    place = source.name
    for number, tag in _tags(source.lines()):
        place = f"{source.name}, line {number}"
        name = re.split(r"[\s>]|/>", tag[1:], maxsplit=1)[0]
        if name == "!DOCTYPE":
            raise InputError(f"{place}: XML with a DOCTYPE is not read; remove the declaration.")
        if name in ("posts", "/posts"):
            opened, closed = True, name == "/posts" or tag.rstrip().endswith("/>")
        elif not opened and not name.startswith("?"):
            raise InputError(
                f"{place}: of XML and HTML files only Stack Exchange's Posts.xml is read; "
                "export the threads as CSV or JSON Lines."
            )
        elif name == "row":
            try:
                yield from _posts(place, _attributes(tag))
            except InputError as error:
                yield BadRecord(place, str(error))
    if not closed:
        yield BadRecord(
            place, "the file ends before </posts>, so posts are missing; fetch it again"
        )


def _tags(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Outside comments, XML has < at the start of a tag only."""
    start, tag, in_comment = 0, "", False
    for number, line in enumerate(lines, 1):
        for part in re.split("(?=<)", line):
            if in_comment or part.startswith("<!--"):
                in_comment = "-->" not in part
            elif part.startswith("<"):
                if tag:
                    yield start, tag
                start, tag = number, part
            elif tag:
                tag += part
    if tag:
        yield start, tag


def _attributes(tag: str) -> dict[str, str]:
    if is_undecodable(tag):
        raise InputError(UNDECODABLE)
    try:
        return ElementTree.fromstring(tag if tag.rstrip().endswith("/>") else f"{tag}</row>").attrib
    except ElementTree.ParseError as error:
        detail = str(error).partition(":")[0]
        raise InputError(f"the row is not valid XML ({detail}); correct or remove it") from error


def _posts(place: str, row: dict[str, str]) -> Iterator[Post]:
    """Other types of post are tag descriptions and the like."""
    kind = row.get("PostTypeId")
    if not kind or not row.get("Id") or (kind == _ANSWER and not row.get("ParentId")):
        raise InputError("a row needs Id and PostTypeId, and an answer ParentId; add them")
    fields = {name: row[attribute] for attribute, name in _FIELDS.items() if attribute in row}
    body = html_passages(row.get("Body", ""))
    if kind == _QUESTION:
        yield Post(
            place,
            row["Id"],
            id=row["Id"],
            question=row.get("Title", ""),
            context=plain_text(body),
            fields=fields,
            replies=whole_number(row.get("AnswerCount")) or 0,
        )
    elif kind == _ANSWER:
        deleted = "DeletionDate" in row
        yield Post(
            place, row["ParentId"], id=row["Id"], answer=body, deleted=deleted, fields=fields
        )
