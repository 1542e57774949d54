"""Predictions and gold, reduced to the strings that the official scorer compares."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ..errors import InputError, at
from ..labels import Spelling
from ..threads import Record, Thread
from . import shared_task
from .reading import source_entries, thread_from_record
from .records import TableRow, Value, all_good, field_of
from .source import open_source


@dataclass(frozen=True)
class ScoredThread:
    """Labels with no span or an empty summary are absent. A submission has no `thread`."""

    id: str | int | None
    spans: dict[str, list[str]] = field(default_factory=dict)
    summaries: dict[str, str] = field(default_factory=dict)
    error: str | None = None
    thread: Thread | None = None
    format: Literal["threads", "puma", "submission"] = "threads"

    @classmethod
    def from_thread(cls, thread: Thread) -> "ScoredThread":
        """Scores the same as the thread's submission would."""
        summaries = {label: text for label, text in (thread.summaries or {}).items() if text}
        return cls(thread.id, shared_task.span_strings(thread), summaries, thread.error, thread)

    @classmethod
    def from_record(cls, record: object) -> "ScoredThread":
        """From any of the three formats. The caller adds file and line to the InputError."""
        if isinstance(record, dict) and shared_task.is_submission(record):
            return _from_submission(record)
        scored = cls.from_thread(thread_from_record(record))
        if isinstance(record, dict) and shared_task.is_puma(record) and "spans" not in record:
            spans, summaries = shared_task.gold_strings(record), shared_task.gold_summaries(record)
            return replace(scored, spans=spans, summaries=summaries, format="puma")
        return scored

    def respelled(self, spelling: Spelling) -> "ScoredThread":
        spans: dict[str, list[str]] = {}
        for label, texts in self.spans.items():
            spans.setdefault(spelling.label(label), []).extend(texts)
        thread = self.thread and spelling.thread(self.thread)
        return replace(
            self, spans=spans, summaries=spelling.summaries(self.summaries), thread=thread
        )


def read_scored(path: str | Path) -> list[ScoredThread]:
    """Raises on the first bad record, since a score over part of a file would mislead."""
    with open_source(path) as source:
        return [_from_entry(entry) for entry in all_good(source_entries(source))]


def _from_entry(entry: Value | TableRow) -> ScoredThread:
    with at(entry.place):
        if isinstance(entry, TableRow):
            raise InputError("this kind of file holds no labels; give annotated threads")
        return ScoredThread.from_record(entry.record)


def _from_submission(record: Record) -> ScoredThread:
    uri = field_of(record, "uri", str | int, record.get("id"), "must be a string or an integer")
    wanted = "must give each label a list of strings"
    spans = field_of(record, "spans", dict[str, list[str] | None], {}, wanted)
    spans = {label: texts for label, texts in spans.items() if texts}
    summaries = shared_task.written_summaries(record, "summaries")
    error = str(record["error"]) if record.get("error") else None
    return ScoredThread(uri, spans, summaries, error, format="submission")
