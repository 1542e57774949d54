"""What commands show on a terminal: threads, progress, problems and closing counts."""

import re
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from rich.console import Console, Group
from rich.padding import Padding
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TimeElapsedColumn,
    TimeRemainingColumn,
    track,
)
from rich.rule import Rule
from rich.text import Text

from ..bulk.run import Tally
from ..formats.records import BadRecord
from ..labels import PERSPECTIVES
from ..llm.chat import Chat
from ..llm.messages import Usage
from ..text.words import counted
from ..threads import Span, Thread

# The 16 standard colours follow the terminal's theme, so they suit dark and light backgrounds.
_COLOURS = ("red", "green", "magenta", "yellow", "cyan")
# Controls but tab and line feed, and the marks that reorder the text around them.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

Item = TypeVar("Item")

FAILURES_SHOWN = 20
_LOG_SECONDS = 60


def inert(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    text = text.replace("\r\n", "\n")
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def thread_view(thread: Thread) -> Group:
    title = "" if thread.id is None else f"Thread {inert(str(thread.id))}"
    parts: list[Rule | Text | Padding] = [Rule(Text(title), align="left", style="dim")]
    if thread.question:
        parts.append(Text(inert(thread.question), "bold"))
    if thread.context:
        parts.append(Text(inert(thread.context), "dim"))
    by_answer: dict[int, list[Span]] = {}
    for span in thread.spans or ():
        by_answer.setdefault(span.answer, []).append(span)
    for index, answer in enumerate(thread.answers):
        parts += _section(
            Text(f"Answer {index + 1}", "bold"), _marked(answer, by_answer.get(index, []))
        )
    for label, summary in (thread.summaries or {}).items():
        heading = Text(f"{inert(label)} summary", f"bold {_colour(label)}")
        parts += _section(heading, Text(inert(summary)))
    if thread.error is not None:
        parts.append(Text(f"\nFailed: {inert(thread.error)}", "bold red"))
    elif not thread.spans:
        parts.append(Text("\nNo perspective found.", "dim"))
    return Group(*parts, Text())


def _section(heading: Text, body: Text) -> list[Text | Padding]:
    return [Text(), heading, Padding(body, (0, 0, 0, 2), expand=False)]


def _marked(answer: str, spans: list[Span]) -> Text:
    """`[LABEL: text]`, so that the labels need no colour. Spans may overlap."""
    # At one offset, spans close before others open, and the longer of two opens first.
    edges = [(span.start, 1, -span.end, index) for index, span in enumerate(spans)]
    edges += [(span.end, 0, -span.start, index) for index, span in enumerate(spans)]
    text = Text()
    unclosed: list[int] = []
    shown = 0
    for offset, opens, _, index in sorted(edges, key=lambda e: (*e[:3], e[3] if e[1] else -e[3])):
        style = _colour(spans[unclosed[-1]].label) if unclosed else ""
        text.append(inert(answer[shown:offset]), style)
        shown = offset
        label, colour = inert(spans[index].label), _colour(spans[index].label)
        if opens:
            unclosed.append(index)
            text.append(f"[{label}: ", f"bold {colour}")
        else:
            text.append("]" if unclosed[-1] == index else f" :{label}]", f"bold {colour}")
            unclosed.remove(index)
    return text.append(inert(answer[shown:]))


def _colour(label: str) -> str:
    known = list(PERSPECTIVES)
    index = known.index(label) if label in known else zlib.crc32(label.encode(errors="replace"))
    return _COLOURS[index % len(_COLOURS)]


@dataclass(frozen=True)
class Prices:
    """Per million tokens, in any currency."""

    prompt: float
    completion: float


def say(message: str) -> None:
    print(inert(message), file=sys.stderr, flush=True)


class Skipped:
    """Names and counts the records that could not be read."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, problem: object) -> None:
        self.count += 1
        say(f"Skipped {problem}")

    def leave_out(self, items: Iterable[Item | BadRecord]) -> Iterator[Item]:
        for item in items:
            if isinstance(item, BadRecord):
                self.add(item)
            else:
                yield item

    @property
    def clause(self) -> str:
        """For a list of closing counts."""
        return f", {counted(self.count, 'bad record')} skipped" if self.count else ""


class Monitor:
    def __init__(self) -> None:
        self.tally = Tally(on_result=self._result)
        self.skipped = Skipped()
        self._console = Console(stderr=True)
        self._bar = Progress(
            "{task.description}",
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("Starting", total=None)
        self._logged = time.monotonic()

    @contextmanager
    def bar(self, count: Callable[[], int | None]) -> Iterator[None]:
        """A bar, if there is a terminal. The input is counted beside the work, not before it."""
        if not self._console.is_interactive:
            yield
            return
        threading.Thread(
            target=lambda: self._bar.update(self._task, total=count()), daemon=True
        ).start()
        with self._bar:
            yield

    def _result(self, thread: Thread) -> None:
        tally = self.tally
        if thread.error is not None and tally.failed <= FAILURES_SHOWN:
            opening = thread.question or next(iter(thread.answers), "")
            name = repr(opening[:40]) if thread.id is None else thread.id
            say(f"Thread {name} failed: {thread.error.rstrip('.')}.")
            if tally.failed == FAILURES_SHOWN:
                say('Further failures are only counted; each one\'s cause is its "error".')
        if self._console.is_interactive:
            description = f"Annotating ({tally.failed:,} failed)" if tally.failed else "Annotating"
            self._bar.update(self._task, completed=tally.threads, description=description)
        elif time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            say(f"So far: {counted(tally.threads, 'thread')}, {tally.failed:,} failed.")


def closing_counts(monitor: Monitor, usage: Usage | None, prices: Prices | None) -> list[str]:
    """`usage` is None for a pipeline with no LLM."""
    tally = monitor.tally
    kept = f" ({tally.kept:,} from an earlier run)" if tally.kept else ""
    threads = f"{counted(tally.threads, 'thread')}{kept}, {tally.failed:,} failed"
    lines = [f"Done: {threads}{monitor.skipped.clause}, {counted(tally.spans, 'span')}."]
    counts = dict(tally.annotation_counts)
    if usage is not None:
        counts.setdefault("dropped_quotes", 0)
    if counts:
        lines.append(counts_text(counts))
    if usage is not None:
        lines.append(f"This run: {usage_text(usage, prices)}.")
    return lines


def usage_text(usage: Usage, prices: Prices | None) -> str:
    parts = [counted(usage.requests, "request")]
    if usage.cached_replies:
        parts.append(f"{usage.cached_replies:,} answered from the cache")
    parts += [
        counted(usage.prompt_tokens, "prompt token"),
        counted(usage.completion_tokens, "completion token"),
    ]
    if prices is not None:
        cost = usage.prompt_tokens * prices.prompt + usage.completion_tokens * prices.completion
        parts.append(f"cost {cost / 1e6:,.4f}")
    return ", ".join(parts)


def counts_text(counts: Mapping[str, int]) -> str:
    listed = (f"{name.replace('_', ' ')} {counts[name]:,}" for name in sorted(counts))
    return f"Counts: {', '.join(listed)}."


def with_bar(items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
    """Shows progress on standard error, if that is a terminal."""
    console = Console(stderr=True)
    if not console.is_interactive:
        return items
    return track(items, description, total, console=console, transient=True)


def say_usage(chat: Chat) -> None:
    say(f"This run: {usage_text(chat.usage, None)}.")
