"""What the page's script is told about a thread. Authors and other export fields stay out."""

import re
from urllib.parse import quote

from ..errors import InputError
from ..threads import Record, Thread

_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_ID_SLOT = "{id}"


def check_post_url(post_url: str | None) -> None:
    if post_url is not None and not (_WEB_ADDRESS.match(post_url) and _ID_SLOT in post_url):
        raise InputError(
            "the post URL must start with http:// or https:// and hold {id}, "
            "as in https://forum.example/p/{id}."
        )


def thread_record(
    thread: Thread, gold: Thread | None = None, post_url: str | None = None
) -> Record:
    record = {
        "id": None if thread.id is None else str(thread.id),
        "question": thread.question,
        "context": thread.context,
        "url": _address(thread.extra) or _address(thread.extra.get("question_fields")),
        "sources": _sources(thread, post_url),
        "error": thread.error,
        **_annotations(thread),
    }
    if gold is not None:
        record["gold"] = _annotations(gold)
        if gold.answers == thread.answers:
            del record["gold"]["answers"]
    return {key: value for key, value in record.items() if value is not None}


def _annotations(thread: Thread) -> Record:
    spans = [[span.answer, span.start, span.end, span.label] for span in thread.spans or ()]
    citations = thread.citations or {}
    return {
        "answers": thread.answers,
        "annotated": thread.spans is not None or thread.summaries is not None,
        "spans": spans,
        "summaries": [
            [label, text, [[c.start, c.end, c.spans] for c in citations.get(label, ())]]
            for label, text in (thread.summaries or {}).items()
            if text
        ],
    }


def _sources(thread: Thread, post_url: str | None) -> list[list[str | None]] | None:
    """The id and address of each answer's post."""
    sources = []
    ids, exports = _per_answer(thread, "answer_ids"), _per_answer(thread, "answer_fields")
    for post_id, fields in zip(ids, exports, strict=True):
        address, name = _address(fields), None if post_id is None else str(post_id)
        if post_url and name:
            address = post_url.replace(_ID_SLOT, quote(name, safe="", errors="replace"))
        sources.append([name, address])
    return sources if any(map(any, sources)) else None


def _per_answer(thread: Thread, name: str) -> list[object]:
    values = thread.extra.get(name)
    fits = isinstance(values, list) and len(values) == len(thread.answers)
    return list(values or ()) if fits else [None] * len(thread.answers)


def _address(fields: object) -> str | None:
    """Only web addresses become links: a `javascript:` one would run."""
    if not isinstance(fields, dict):
        return None
    for name in ("permalink", "url"):
        value = str(fields.get(name))
        if _WEB_ADDRESS.match(value):
            return value
        if name == "permalink" and value.startswith("/r/"):
            return f"https://www.reddit.com{value}"
    return None
