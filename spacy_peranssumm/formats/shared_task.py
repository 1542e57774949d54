"""The PerAnsSumm shared task's files: its corpus, PUMA, and submissions, which hold no answers."""

import re
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..labels import PERSPECTIVES
from ..threads import Record, Span, Thread
from .records import field_of, whole_number

_SPANS, _SUMMARIES = "labelled_answer_spans", "labelled_summaries"
# `raw_text` spells out the gold labels, so it must not travel on to a model or a prediction.
_CONSUMED = ("uri", "raw_text", _SPANS, _SUMMARIES)


def is_puma(record: Record) -> bool:
    if _SPANS in record or _SUMMARIES in record:
        return True
    return "uri" in record and ("raw_text" in record or "id" not in record)


def puma_thread(record: Record) -> Thread:
    """Gold strings that are in no answer are counted as `unplaced_spans`."""
    kept = {key: value for key, value in record.items() if key not in _CONSUMED}
    thread = Thread.from_record({"id": record.get("uri")} | kept)
    if record.get(_SUMMARIES) is not None:
        thread = replace(thread, summaries=gold_summaries(record))
    if record.get(_SPANS) is None:
        return thread
    from ..text.locate import locate  # It needs NumPy, which no other format does.

    spans: set[Span] = set()
    unplaced = 0
    for label, text, item in _gold_items(record):
        places = [
            Span(answer, start, end, label, thread.answers[answer][start:end])
            for answer, start, end in locate(thread.answers, text)
        ]
        if not places:
            unplaced += 1
        elif free := [span for span in places if span not in spans]:
            spans.add(_nearest_to_hint(free, item, thread.answers, record.get("raw_text")))
    ordered = sorted(spans, key=lambda span: (span.answer, span.start, span.end, span.label))
    return replace(thread, spans=ordered).with_counts(unplaced_spans=unplaced)


def gold_strings(record: Record) -> dict[str, list[str]]:
    strings: dict[str, list[str]] = {}
    for label, text, _ in _gold_items(record):
        strings.setdefault(label, []).append(text)
    return strings


def gold_summaries(record: Record) -> dict[str, str]:
    summaries = written_summaries(record, _SUMMARIES).items()
    return {name.removesuffix("_SUMMARY"): text for name, text in summaries if text.strip()}


def written_summaries(record: Record, name: str) -> dict[str, str]:
    summaries = field_of(record, name, dict[str, str | None], {}, "must give each label a string")
    return {label: text for label, text in summaries.items() if text}


def _gold_items(record: Record) -> list[tuple[str, str, Record]]:
    """Each gold string, between its label and the object that holds it."""
    wanted = 'must give each label a list of objects with a "txt"'
    by_label = field_of(record, _SPANS, dict[str, list[dict] | None], {}, wanted)
    items = ((label, item) for label, items in by_label.items() for item in items or ())
    return [(label, field_of(item, "txt", str), item) for label, item in items]


def _nearest_to_hint(places: list[Span], item: Record, answers: list[str], raw_text: Any) -> Span:
    """`label_spans` counts in `raw_text` and is sometimes wrong, so it only breaks ties."""
    offsets = item.get("label_spans")
    hint = whole_number(offsets[0]) if isinstance(offsets, list) and offsets else None
    if hint is None or not isinstance(raw_text, str):
        return places[0]

    def distance(span: Span) -> float:
        marker = f"answer_{span.answer}: "
        if marker not in raw_text:
            return float("inf")
        before = answers[span.answer][: span.start].replace("\n", "")
        return abs(raw_text.index(marker) + len(marker) + len(before) - hint)

    return min(places, key=distance)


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
    # The task's gold has integer ids where PUMA has strings of digits.
    is_number = re.fullmatch("0|[1-9][0-9]{0,17}", str(thread.id))
    record: Record = {
        "uri": int(thread.id) if is_number else thread.id,
        "spans": {label: [] for label in PERSPECTIVES} | span_strings(thread),
        "summaries": dict.fromkeys(PERSPECTIVES, "") | (thread.summaries or {}),
    }
    return record if thread.error is None else record | {"error": thread.error}
