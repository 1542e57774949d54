"""The shared task's submission format: strings by label, with no offsets and no answers."""

import re

from ..errors import InputError
from ..labels import PERSPECTIVES
from ..threads import Record, Thread


def is_submission(record: Record) -> bool:
    return "answers" not in record and (
        isinstance(record.get("spans"), dict) or {"uri", "summaries"} <= record.keys()
    )


def span_strings(thread: Thread) -> dict[str, list[str]]:
    """Without line breaks, which the task's gold strings never have."""
    return {
        label: [re.sub("[\r\n]", "", text) for text in thread.span_texts(label)]
        for label in thread.labels()
    }


def submission_record(thread: Thread) -> Record:
    """The official scorer needs all five labels present, and ignores the extra key `error`."""
    if thread.id is None:
        raise InputError('a thread has no "id", which the submission format needs; add ids.')
    record: Record = {
        "uri": _as_number(thread.id),
        "spans": {label: [] for label in PERSPECTIVES} | span_strings(thread),
        "summaries": dict.fromkeys(PERSPECTIVES, "") | (thread.summaries or {}),
    }
    return record if thread.error is None else record | {"error": thread.error}


def _as_number(thread_id: str | int) -> str | int:
    """The task's gold has integer ids where PUMA has strings of digits."""
    return int(thread_id) if re.fullmatch("0|[1-9][0-9]{0,17}", str(thread_id)) else thread_id
