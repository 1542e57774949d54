"""`peranssumm findings`"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Option

from ..api import read_input, write_threads
from ..errors import InputError
from ..findings import Findings
from ..findings.files import write_findings
from ..findings.names import read_terms
from ..findings.stances import ChatJudge, judge_locally
from ..findings.tally import COLUMNS
from ..formats.records import BadRecord, ReadOptions
from ..formats.writing import Format, format_for
from ..outputs import Output
from ..text.items import item_name, listed_items
from ..text.words import counted
from ..threads import Record, Thread
from .console import inert, say, say_usage
from .options import About, ChatOptions, Force, Inputs, Least, Terms, with_flags

_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".xlsx")
_ITEMS_ON_SCREEN = 30
_FAILURES_SHOWN = 5
_NAME_WIDTH = 28


@with_flags
def command(
    inputs: Inputs,
    reading: ReadOptions,
    llm: ChatOptions,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .jsonl, .csv or .xlsx file; - is JSON Lines on standard output. Default: a "
            "table on the terminal.",
        ),
    ] = None,
    least: Least = 2,
    top: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Keep the first N items. Default: 30 on the terminal."),
    ] = None,
    item: Annotated[
        str | None, Option(metavar="NAME", help="Keep this item only, and show its quotations.")
    ] = None,
    about: About = None,
    where: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=VALUE",
            help="Count only these answers, as in year=2024 or thread=42. Repeatable.",
        ),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="FIELD", help="Compare on a field, or on year, month or thread.")
    ] = None,
    terms: Terms = None,
    save_threads: Annotated[
        str | None,
        Option(metavar="FILE", help="Also write the counted threads, with the judged stances."),
    ] = None,
    force: Force = False,
) -> None:
    out = Output(output or "-", "findings", [*inputs, terms], force)
    _check_names(out, save_threads)
    out.check()
    saved = out.and_also(save_threads)
    chat = llm.chat() if llm.model or llm.base_url else None
    judge = chat and ChatJudge(chat)
    findings = Findings(
        judge=judge or judge_locally,
        least=least,
        about=about,
        where=_conditions(where or ()),
        by=by,
        terms=read_terms(terms) if terms else {},
    )
    threads = _counted(findings, read_input(inputs, reading, say), inputs)
    if saved:
        write_threads(threads, saved)
    for _ in threads:
        pass
    _say_matches(findings)
    rows = _chosen(findings, item, top or (None if output else _ITEMS_ON_SCREEN))
    if output:
        with out.file() as draft:
            write_findings(rows, draft, findings, inputs, reading.redact)
    else:
        _show(list(rows), with_quotes=item is not None)
    for note in findings.notes:
        say(note) if output else typer.echo(inert(note))
    if chat and judge:
        _say_judged(findings, judge.failures)
        say_usage(chat)
    raise typer.Exit(int(bool(findings.coverage.unreadable_records or (judge and judge.failures))))


def _check_names(out: Output, saved: str | None) -> None:
    if not (out.is_stream or str(out.path).lower().endswith(_SUFFIXES)):
        raise InputError(f"{out.path}: end the name in .jsonl, .csv or .xlsx.")
    if saved and format_for(saved) in (Format.CSV, Format.XLSX):
        raise InputError(f"{saved}: a table cannot hold the threads; name a .jsonl file.")


def _conditions(where: Iterable[str]) -> dict[str, list[str]]:
    conditions = defaultdict(list)
    for condition in where:
        name, equals, value = condition.partition("=")
        if not name.strip() or not equals:
            raise InputError(f"--where {condition}: write it as FIELD=VALUE, as in year=2024.")
        conditions[name.strip().casefold()].append(value)
    return conditions


def _counted(
    findings: Findings, items: Iterable[Thread | BadRecord], inputs: Sequence[str]
) -> Iterator[Thread]:
    """Raises at the end if there was nothing to count, so that no file is left."""

    def told(items: Iterable[Thread | BadRecord]) -> Iterator[Thread | BadRecord]:
        for number, item in enumerate(items):
            if isinstance(item, BadRecord):
                say(f"Skipped {item}")
            status.update(f"Counting: {counted(number, 'thread')} read")
            yield item

    with Console(stderr=True).status("Counting") as status:
        passed = findings.watch(told(items), only_counted=True)
        yield from (thread for thread in passed if isinstance(thread, Thread))
    coverage = findings.coverage
    if not coverage.threads:
        left_out = "; ".join(coverage.left_out())
        remedy = "widen --about or --where" if coverage.threads_not_chosen else "give other threads"
        cause = f" ({left_out})" if left_out else ""
        raise InputError(f"{', '.join(inputs)} holds no thread to count{cause}; {remedy}.")


def _chosen(findings: Findings, item: str | None, top: int | None) -> Iterator[Record]:
    rows: Iterable[Record] = findings
    if item is not None:
        names = {item.casefold(), item_name(item)}
        rows = (row for row in rows if row["item"].casefold() in names)
    items, shown = groupby(rows, itemgetter("item")), 0
    for _, group in islice(items, top):
        shown += 1
        yield from group
    if next(items, None):
        say(f"The list stops after {counted(shown, 'item')}; --top gives more.")
    elif not shown:
        named = "No item is" if item is None else f"{item!r} is not"
        least = findings.settings.least
        say(
            f"{named} named in {counted(least, 'answer')} or more{'; try --least 1' * (least > 1)}."
        )


def _show(rows: Sequence[Record], *, with_quotes: bool) -> None:
    if not rows:
        return
    names = [name for name in ("item", "group") if name in rows[0]]
    numbers = [rows[0]["unit"], *(["out_of"] if "group" in names else []), *COLUMNS]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for name in names + numbers:
        table.add_column(
            name.replace("_", " "),
            justify="left" if name in names else "right",
            max_width=_NAME_WIDTH,
            overflow="fold",
        )
    for row in rows:
        cells = [inert(row[name]) for name in names] + [f"{row[name] or '.':}" for name in numbers]
        cells[0] += inert(_brand(row)) + " *" * row["contested"]
        table.add_row(*map(Text, cells))
    # Wider than the table: a narrow terminal may wrap a line, but no digit is cut off.
    Console(width=1000).print(table)
    typer.echo("\n* contested: people disagree.\n" if any(r["contested"] for r in rows) else "")
    for row in rows if with_quotes else ():
        group = f" in {row['group']}" if "group" in row else ""
        typer.echo(inert(f"Written{group} as: {', '.join(row['names'])}\n"))
        for entry in row["evidence"]:
            post, answer = entry["post"], entry["answer"] + 1
            place = f"answer {answer}" if post is None else f"post {post}"
            thread = entry["position"] + 1 if entry["thread"] is None else entry["thread"]
            heading = f"{', '.join(entry['stances']) or 'unclear'} (thread {thread}, {place})"
            typer.echo(inert(f"{heading}\n  {' '.join(entry['quote'].split())}\n"))


def _brand(row: Record) -> str:
    """A forum that writes "Accutane" may not know its row as isotretinoin."""
    listed, written = listed_items().get(row["item"]), row["names"][0]
    is_other = written.casefold()[:4] not in row["item"]
    return f" ({written})" if listed and listed.is_substance and is_other else ""


def _say_matches(findings: Findings) -> None:
    if findings.matches:
        say(f"Threads about {findings.settings.about!r}, the most alike first:")
    for match in sorted(findings.matches, key=lambda match: -match.likeness):
        name = "" if match.thread is None else f"{match.thread}: "
        question = " ".join(match.question.split())[:100]
        say(f"  {match.likeness:.2f} by {match.reason:7} {name}{question}")


def _say_judged(findings: Findings, failures: Sequence[str]) -> None:
    if given := findings.coverage.judges[""]:
        say(f"Not judged, since the input gives their stances: {counted(given, 'mention')}.")
    for failure in failures[:_FAILURES_SHOWN]:
        say(failure)
    if failures:
        say(f"{counted(len(failures), 'request')} failed, so those mentions count as unclear.")
