"""Threads as people read them on a terminal."""

import re
import zlib

from rich.console import Group
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from ..labels import PERSPECTIVES
from ..threads import Span, Thread

# The 16 standard colours follow the terminal's theme, so they suit dark and light backgrounds.
_COLOURS = ("red", "green", "magenta", "yellow", "cyan")
# Controls but tab and line feed, and the marks that reorder the text around them.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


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
