"""PUMA, the corpus of the PerAnsSumm shared task."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..text.locate import locate
from ..threads import Record, Span, Thread
from .records import whole_number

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
    spans: set[Span] = set()
    unplaced = 0
    for label, item in _gold_items(record):
        places = [
            Span(answer, start, end, label, thread.answers[answer][start:end])
            for answer, start, end in locate(thread.answers, item["txt"])
        ]
        if not places:
            unplaced += 1
        elif free := [span for span in places if span not in spans]:
            spans.add(_nearest_to_hint(free, item, thread.answers, record.get("raw_text")))
    ordered = sorted(spans, key=lambda span: (span.answer, span.start, span.end, span.label))
    return replace(thread, spans=ordered).with_counts(unplaced_spans=unplaced)


def gold_strings(record: Record) -> dict[str, list[str]]:
    strings: dict[str, list[str]] = {}
    for label, item in _gold_items(record):
        strings.setdefault(label, []).append(item["txt"])
    return strings


def gold_summaries(record: Record) -> dict[str, str]:
    summaries = record.get(_SUMMARIES) or {}
    if not isinstance(summaries, dict) or not all(
        isinstance(text, str | None) for text in summaries.values()
    ):
        raise InputError(f'"{_SUMMARIES}" must be an object of strings')
    return {
        name.removesuffix("_SUMMARY"): text
        for name, text in summaries.items()
        if text and text.strip()
    }


def _gold_items(record: Record) -> Iterator[tuple[str, Record]]:
    by_label = record.get(_SPANS) or {}
    problem = InputError(f'"{_SPANS}" must give each label a list of objects with a "txt"')
    if not isinstance(by_label, dict):
        raise problem
    for label, items in by_label.items():
        if not isinstance(items, list | None):
            raise problem
        for item in items or ():
            if not isinstance(item, dict) or not isinstance(item.get("txt"), str):
                raise problem
            yield label, item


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
