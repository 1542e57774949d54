"""The HTML of a whole corpus or of one thread.

Users' text enters only as JSON, and the script never parses it as HTML.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, Protocol

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..errors import InputError
from ..labels import PERSPECTIVES, STANCES
from ..outputs import Output
from ..threads import Thread
from .records import GoldThreads, ThreadRecords, finding_record

_ASSETS = Path(__file__).parent / "assets"
_THREAD_SCRIPTS = ("elements.js", "marks.js", "summaries.js", "thread.js")
_PAGE_SCRIPTS = ("address.js", "search.js", "chart.js", "list.js", "threads.js", "findings.js")
_SCRIPTS = {"page": (*_PAGE_SCRIPTS, "page.js"), "notebook": ("notebook.js",)}
_STYLES = {"page": ("page.css", "findings.css"), "notebook": ("notebook.css",)}

# A browser holds the whole page in memory, and Chromium's longest string is 512 MB.
MAX_THREADS = 50_000
MAX_BYTES = 300_000_000

# A sandboxed frame cannot see the notebook or size itself. It is told the theme, which is dark if
# the notebook's text is light, and it reports its height then and whenever that changes.
_ON_LOAD = (
    "window.addEventListener('message', event => {"
    " if (event.source === this.contentWindow) this.style.height = Number(event.data) + 'px'; });"
    " const red = parseFloat(getComputedStyle(this).color.split('(')[1]);"
    " this.contentWindow.postMessage(red > 127 ? 'dark' : 'light', '*');"
)


def render(view: str, threads: Iterable[str], **variables: object) -> Iterator[str]:
    """The document of `view`, "page" or "notebook", in pieces as the JSON of `threads` arrives."""
    script, style = _read(*_THREAD_SCRIPTS, *_SCRIPTS[view]), _read("thread.css", *_STYLES[view])
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return (
        _environment()
        .get_template(f"{view}.html")
        .generate(
            policy=policy,
            script=script,
            style=style,
            definitions=script_json([list(PERSPECTIVES.items()), list(STANCES.items())]),
            threads=threads,
            script_json=script_json,
            **variables,
        )
    )


def script_json(value: object) -> str:
    """Without "<", no text can close the script element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _read(*names: str) -> str:
    return "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in names)


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _environment() -> Environment:
    return Environment(loader=FileSystemLoader(_ASSETS), autoescape=True, undefined=StrictUndefined)


class CountedFindings(Protocol):
    """Ranked rows of findings, and sentences that say what they were counted in."""

    @property
    def notes(self) -> Sequence[str]: ...

    def __iter__(self) -> Iterator[Mapping[str, Any]]: ...


@dataclass
class ReportCounts:
    threads: int = 0
    annotated: int = 0
    failed: int = 0
    with_gold: int = 0


def write_report(
    threads: Iterable[Thread],
    path: str | Path | Output,
    *,
    findings: CountedFindings | None = None,
    gold: Iterable[Thread] | None = None,
    title: str = "Forum perspectives",
    note: str = "",
    post_url: str | None = None,
) -> ReportCounts:
    """Write annotated threads as one offline HTML page, whole or not at all.

    Args:
        threads: The threads to show.
        path: The file to write.
        findings: What `count_findings` gave for the same threads. The page then opens on them.
            They are read after the last thread.
        gold: Labelled threads to show beside the predictions.
        title: The page's heading.
        note: A line to stand under the heading.
        post_url: The address of a post, with `{id}` standing for its id.
    """
    counts = ReportCounts()
    output = path if isinstance(path, Output) else Output(path)
    pieces = render(
        "page",
        _thread_json(threads, gold, ThreadRecords(post_url), counts),
        findings=findings,
        finding_record=finding_record,
        title=title,
        note=note,
    )
    with output.file() as draft, draft.open("wb") as file:
        file.writelines(map(_encoded, pieces))
    return counts


def check_report(threads: Iterable[Thread], gold: Iterable[Thread] | None = None) -> None:
    """Refuse what `write_report` would refuse, before time is spent on the findings."""
    for _ in _thread_json(threads, gold, ThreadRecords(), ReportCounts()):
        pass


def _thread_json(
    threads: Iterable[Thread],
    gold: Iterable[Thread] | None,
    records: ThreadRecords,
    counts: ReportCounts,
) -> Iterator[str]:
    gold_threads, size = GoldThreads(gold or ()), 0
    for thread in threads:
        record = records.record(thread, None if gold is None else gold_threads.find(thread))
        counts.threads += 1
        counts.annotated += record["annotated"] or "mentions" in record
        counts.failed += "error" in record
        counts.with_gold += "gold" in record
        text = script_json(record)
        size += len(_encoded(text))
        if counts.threads > MAX_THREADS or size > MAX_BYTES:
            raise InputError(
                f"a report holds at most {MAX_THREADS:,} threads and {MAX_BYTES // 10**6} MB of "
                f"them; split the file, or show its start with --first {counts.threads - 1}."
            )
        yield text
    if not counts.annotated and not counts.failed:
        raise InputError("no thread is annotated; report on what `peranssumm annotate` writes.")
    if gold is not None and not counts.with_gold:
        raise InputError(
            "no labelled thread of the gold is among the annotated ones; "
            "give two files about the same threads."
        )


def _encoded(text: str) -> bytes:
    """Half a surrogate pair in an id or summary becomes a JSON escape."""
    return text.encode(errors="backslashreplace")


def thread_html(thread: Thread) -> str:
    """The report's view of `thread`, in a frame that keeps it and the notebook apart.

    Args:
        thread: The thread to show. Give the result to `IPython.display.HTML`.
    """
    record = script_json(ThreadRecords().record(thread))
    document = "".join(render("notebook", [record], title="Perspectives"))
    # Without the div, `IPython.display.HTML` prints a warning above the frame.
    return (
        '<div><iframe title="Perspectives in a thread" '
        'sandbox="allow-scripts allow-popups allow-popups-to-escape-sandbox" '
        'style="width: 100%; height: 480px; max-height: 900px; border: 0" '
        f'onload="{escape(_ON_LOAD)}" srcdoc="{escape(document)}"></iframe></div>'
    )
