"""What all readers share: their options, their records, and their account of a reading."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar

from ..errors import InputError
from ..threads import Record

T = TypeVar("T")


@dataclass(frozen=True)
class ReadOptions:
    """For files that do not explain themselves. A column is named by its header or JSON key."""

    thread_column: str | None = None
    question_column: str | None = None
    context_column: str | None = None
    answer_column: str | None = None
    answer_id_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    parent_column: str | None = None
    author_column: str | None = None
    first_row: Literal["question", "answer"] | None = None
    keep_column: Sequence[str] | None = None
    site: str | None = None
    redact: bool = False

    @property
    def columns(self) -> dict[str, str]:
        """The names that were given, by role."""
        given = {flag: name for flag, name in vars(self).items() if isinstance(name, str)}
        return {f.removesuffix("_column"): n for f, n in given.items() if f.endswith("_column")}


class Value(NamedTuple):
    place: str
    record: Any


class TableRow(NamedTuple):
    place: str
    record: Record
    sheet: str = ""


@dataclass(frozen=True)
class BadRecord:
    """One unusable record. `place` names the file and the line."""

    place: str
    cause: str
    id: str | int | None = None

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}."


@dataclass
class Account:
    """`tell` gets a line for each kind of file as it is read. `notices` are for the end."""

    tell: Callable[[str], None] = lambda line: None
    counts: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    # The members' names, gathered only for redaction.
    names: set[str] = field(default_factory=set)

    def notices(self) -> Iterator[str]:
        if self.left_out:
            reasons = (f"{count:,} {why}" for why, count in sorted(self.left_out.items()))
            yield f"Replies left out of the input: {', '.join(reasons)}."
        yield from (f"{what}: {count:,}." for what, count in self.counts.items() if count)


def all_good(items: Iterable[T | BadRecord]) -> Iterator[T]:
    for item in items:
        if isinstance(item, BadRecord):
            raise InputError(str(item))
        yield item


def field_of(record: object, name: str, kind: Any, default: Any = None, wanted: str = "") -> Any:
    """A field of the type `kind`, which `wanted` puts in words. With no default it is required."""
    value = record.get(name) if isinstance(record, dict) else None
    try:
        return _validator(kind)(default if value is None else value, strict=True)
    except ValueError as error:
        cause = wanted or "is missing or of the wrong type; export the record again"
        raise InputError(f'"{name}" {cause}') from error


@cache
def _validator(kind: Any) -> Callable[..., Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python


def whole_number(value: object) -> int | None:
    """12, 12.0 and "12" alike, since an export may have been through other tools."""
    match = re.fullmatch(r"([0-9]{1,18})(\.0)?", str(value).strip())
    return int(match[1]) if match else None


def plain(value: Any) -> Any:
    """As JSON would hold it: a pandas row as a dict, an array as a list, and NaN or NaT as None."""
    if type(value) in (str, int, bool) or value is None:
        return value
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if hasattr(value, "items"):
        return {str(name): plain(item) for name, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if value == value else None
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)
