"""Finds out which column of a table holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from .records import ReadOptions

# Per role, the usual headers without case, spaces and punctuation, likeliest first.
# A role takes its column before the roles below it choose.
_USUAL = {
    "answer": "answertext answerbody answercontent answer answers replytext replybody reply "
    "responsetext response commenttext commentbody comment replies responses comments "
    "body text content message",
    "thread": "threadid questionid qid topicid discussionid conversationid submissionid linkid uri "
    "postid thread",
    "question": "questiontitle threadtitle posttitle topictitle title question questiontext "
    "questionbody subject context",
    "context": "context questiontext questionbody question selftext postbody posttext description "
    "details body",
    "answer_id": "answerid replyid responseid commentid messageid postid",
}
_ROW_NUMBER = ("", "unnamed0")


@dataclass(frozen=True)
class Columns:
    """Positions in a row. `unclear_id` may number the threads or the rows: the values tell."""

    names: list[str]
    answer: int
    thread: int | None = None
    question: int | None = None
    context: int | None = None
    answer_id: int | None = None
    unclear_id: int | None = None

    def name(self, position: int) -> str:
        return self.names[position] if position < len(self.names) else f"column {position + 1}"

    @property
    def used(self) -> set[int]:
        return {position for position in vars(self).values() if isinstance(position, int)}


def match_header(cells: Sequence[str], options: ReadOptions) -> Columns | None:
    """None if the row is no header, such as a title above it."""
    keys = [_key(cell) for cell in cells]
    named = {role: name for role in _USUAL if (name := getattr(options, f"{role}_column"))}
    if not all(_key(name) in keys for name in named.values()):
        return None
    found = {role: keys.index(_key(name)) for role, name in named.items()}

    def take(role: str, candidates: Sequence[str]) -> None:
        free = (keys.index(key) for key in candidates if key in keys)
        position = next((position for position in free if position not in found.values()), None)
        if role not in found and position is not None:
            found[role] = position

    for role, usual in _USUAL.items():
        take(role, usual.split())
    if "thread" in found and "thread" not in named and keys[found["thread"]] == "postid":
        found["unclear_id"] = found.pop("thread")
    elif "thread" not in found:
        take("unclear_id", ["id"])
    take("answer_id", ["id"])
    if keys and keys[0] in _ROW_NUMBER and "unclear_id" not in found:
        take("answer_id", keys[:1])
    groups_rows = found.keys() & {"thread", "question", "unclear_id"}
    if "answer" not in found or not (groups_rows or "answer" in named):
        return None
    _check_unambiguous(cells, keys, found, "answer" in named)
    return Columns(_distinct_names(cells), **found)


def no_header_message(first_row: Sequence[str], options: ReadOptions) -> str:
    seen = ", ".join(repr(cell[:30]) for cell in first_row[:20] if cell.strip())
    named = [name for role in _USUAL if (name := getattr(options, f"{role}_column"))]
    missing = [name for name in named if _key(name) not in map(_key, first_row)]
    if missing:
        return f"there is no column {missing[0]!r} among {seen}; check the name"
    return (
        f"this is no known export, and no table with known column names (it has {seen}); "
        "name a table's columns with --answer-column and --thread-column or --question-column"
    )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _check_unambiguous(
    cells: Sequence[str], keys: list[str], found: dict[str, int], answer_named: bool
) -> None:
    for position in found.values():
        if keys[position] and keys.count(keys[position]) > 1:
            raise InputError(f"two columns are called {cells[position]!r}; rename one")
    if answer_named:
        return
    if {"start", "end", "label"} <= set(keys):
        raise InputError("this table holds spans, not whole answers; use the threads' own file")
    if any(re.fullmatch(rf"{keys[found['answer']]}\d+", key) for key in keys):
        raise InputError("the answers are spread over several columns; give each a row of its own")


def _distinct_names(cells: Sequence[str]) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(cells, 1):
        name = cell.strip()
        names.append(name if name and name not in names else f"{name or 'column'} {number}")
    return names
