"""What the page's script is told. Members' names and the export's other fields stay out."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from ..errors import InputError
from ..formats.people import PSEUDONYM
from ..labels import STANCES
from ..text.words import letters
from ..threads import Record, Thread, answer_fields, answer_id, left_out, thread_fields

_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_ID_SLOT = "{id}"
_FINDING_FIELDS = ("item", "names", "people", "answers", "threads", *STANCES, "unclear")


class ThreadRecords:
    """Makes the records of one page, in which a writer has the same name throughout."""

    def __init__(self, post_url: str | None = None) -> None:
        if post_url is not None and not (_WEB_ADDRESS.match(post_url) and _ID_SLOT in post_url):
            raise InputError(
                "the post URL must start with http:// or https:// and hold {id}, "
                "as in https://forum.example/p/{id}."
            )
        self._post_url = post_url
        self._stand_ins: dict[str, str] = {}

    def record(self, thread: Thread, gold: Thread | None = None) -> Record:
        mentions = [[m.answer, m.start, m.end, m.item, m.stances] for m in thread.mentions or ()]
        record: Record = {
            "id": None if thread.id is None else str(thread.id),
            "question": thread.question,
            "context": thread.context,
            "url": _address(thread_fields(thread)),
            "sources": self._sources(thread),
            "asker": self._pseudonym(thread.asker),
            "authors": thread.authors and list(map(self._pseudonym, thread.authors)),
            "missing": +left_out(thread) or None,
            "error": thread.error,
            "mentions": None if thread.mentions is None else mentions,
            **_annotations(thread),
        }
        if gold is not None:
            record["gold"] = _annotations(gold) | comparison(thread, gold)
            if gold.answers == thread.answers:
                del record["gold"]["answers"]
        return {key: value for key, value in record.items() if value is not None}

    def _pseudonym(self, author: str | None) -> str | None:
        """A file that someone made themselves may hold real names, and a page gets passed on."""
        if not author or PSEUDONYM.fullmatch(author):
            return author
        return self._stand_ins.setdefault(author, f"writer {len(self._stand_ins) + 1}")

    def _sources(self, thread: Thread) -> list[list[str | None]] | None:
        """The id and address of each answer's post."""
        sources = []
        for answer in range(len(thread.answers)):
            post_id, address = answer_id(thread, answer), _address(answer_fields(thread, answer))
            name = None if post_id is None else str(post_id)
            if self._post_url and name:
                address = self._post_url.replace(_ID_SLOT, quote(name, safe="", errors="replace"))
            sources.append([name, address])
        return sources if any(map(any, sources)) else None


def finding_record(row: Mapping[str, Any]) -> Record:
    """A quotation's writer and post are not repeated here: the page has them in its thread."""
    evidence = [
        [
            quoted.get("position"),
            None if quoted["thread"] is None else str(quoted["thread"]),
            *(quoted[name] for name in ("answer", "start", "end", "stances", "quote")),
        ]
        for quoted in row["evidence"]
    ]
    counts = {name: row[name] for name in _FINDING_FIELDS}
    if "group" in row:
        counts["item"] = f"{row['item']} ({row['group']})"
    return counts | {"contested": bool(row.get("contested")), "evidence": evidence}


def _annotations(thread: Thread) -> Record:
    spans = [[span.answer, span.start, span.end, span.label] for span in thread.spans or ()]
    citations = thread.citations or {}
    return {
        "answers": thread.answers,
        "annotated": has_perspectives(thread),
        "spans": spans,
        "summaries": [
            [label, text, [[c.start, c.end, c.spans] for c in citations.get(label, ())]]
            for label, text in (thread.summaries or {}).items()
            if text
        ],
    }


def _address(fields: Record) -> str | None:
    """Only web addresses become links: a `javascript:` one would run."""
    for name in ("permalink", "url"):
        value = str(fields.get(name))
        if _WEB_ADDRESS.match(value):
            return value
        if name == "permalink" and value.startswith("/r/"):
            return f"https://www.reddit.com{value}"
    return None


class GoldThreads:
    def __init__(self, threads: Iterable[Thread]) -> None:
        self._by_id: dict[str, list[Thread]] = {}
        self._by_content: dict[str, Thread] = {}
        for thread in threads:
            if has_perspectives(thread):
                self._by_content.setdefault(thread.content_key(), thread)
                if thread.id is not None:
                    self._by_id.setdefault(str(thread.id), []).append(thread)

    def find(self, thread: Thread) -> Thread | None:
        """By id, or else by content. Files numbered 1, 2, 3 share ids by chance, so text counts."""
        namesakes = [] if thread.id is None else self._by_id.get(str(thread.id), [])
        for gold in namesakes:
            if gold.answers == thread.answers:
                return gold
        related = (gold for gold in namesakes if _posts(gold) & _posts(thread))
        return self._by_content.get(thread.content_key()) or next(related, None)


def has_perspectives(thread: Thread) -> bool:
    """Whether anything looked for perspectives in the thread, even if it found none."""
    return thread.error is None and (thread.spans is not None or bool(thread.summaries))


def comparison(thread: Thread, gold: Thread) -> Record:
    """What the two say about the answers that both have.

    `partners` gives each answer's place among the gold's, or None. If the two can be compared,
    `compared` holds the labels of each, and `differences` holds [answer, label, side] for a label
    that only one side has. Its answer is None where a side has only summaries.
    """
    partners = _partners(thread.answers, gold.answers)
    shared = {theirs: ours for ours, theirs in enumerate(partners) if theirs is not None}
    is_whole = len(shared) == len(thread.answers) == len(gold.answers)
    ours: set[tuple[int | None, str]]
    theirs: set[tuple[int | None, str]]
    if shared and thread.spans is not None and gold.spans is not None:
        ours = {(s.answer, s.label) for s in thread.spans if partners[s.answer] is not None}
        theirs = {(shared[s.answer], s.label) for s in gold.spans if s.answer in shared}
    elif is_whole and has_perspectives(thread):
        ours = {(None, label) for label in _labels(thread)}
        theirs = {(None, label) for label in _labels(gold)}
    else:
        return {"partners": partners}
    return {
        "partners": partners,
        "compared": [sorted({label for _, label in side}) for side in (ours, theirs)],
        "differences": [
            [*place, "predicted" if place in ours else "gold"] for place in sorted(ours ^ theirs)
        ],
    }


def _partners(answers: list[str], gold_answers: list[str]) -> list[int | None]:
    places: dict[str, deque[int]] = defaultdict(deque)
    for place, answer in enumerate(gold_answers):
        places[letters(answer)].append(place)
    waiting = (places[letters(answer)] for answer in answers)
    return [same.popleft() if same else None for same in waiting]


def _labels(thread: Thread) -> set[str]:
    return {*thread.labels(), *(label for label, text in (thread.summaries or {}).items() if text)}


def _posts(thread: Thread) -> set[str]:
    return set(map(letters, (thread.question, *thread.answers))) - {""}
