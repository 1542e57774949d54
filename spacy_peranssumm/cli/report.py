"""`peranssumm report`"""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from typer import Argument, Option

from ..api import read_input, read_threads
from ..errors import InputError, SetupError
from ..findings import Findings
from ..findings.names import read_terms
from ..formats.records import BadRecord, ReadOptions
from ..labels import spelled_alike
from ..outputs import Output
from ..report.page import check_report, write_report
from ..text.words import counted
from ..threads import Thread
from .console import say
from .options import About, Force, Least, Redact, Terms

Item = Thread | BadRecord


def command(
    annotated: Annotated[Path, Argument(help="What `annotate` wrote; - is standard input.")],
    output: Annotated[
        Path, Option("--output", "-o", help="The HTML file to write; - is standard output.")
    ],
    gold: Annotated[
        Path | None, Option(help="Labelled threads to show beside the predictions.")
    ] = None,
    title: Annotated[str, Option(help="The page's heading.")] = "Forum perspectives",
    post_url: Annotated[
        str | None,
        Option(help="Link each answer to its post, as in https://forum.example/p/{id}."),
    ] = None,
    first: Annotated[
        int | None, Option(min=1, metavar="N", help="Show and count only the first N threads.")
    ] = None,
    findings: Annotated[
        bool, Option(help="Open the page on what the threads recommend, with quotations.")
    ] = True,
    least: Least = 2,
    about: About = None,
    terms: Terms = None,
    redact: Redact = False,
    force: Force = False,
) -> None:
    if not findings and (about or terms):
        raise InputError("--about and --terms are for the findings; leave out --no-findings.")
    page = Output(output, "report", [annotated, gold, terms], force)
    page.check()
    labelled = spelled_alike(read_threads(gold, redact=redact)) if gold else None
    unreadable: list[BadRecord] = []
    items = islice(
        read_input(annotated, ReadOptions(redact=redact), say if redact else lambda line: None),
        first,
    )
    counter = None
    if findings:
        # Counting may run a model for minutes, so a file that will be refused is refused first.
        if annotated.is_file():
            unmasked = _shown(islice(read_input(annotated, ReadOptions()), first), annotated, [])
            check_report(unmasked, None if redact else labelled)
        counter = Findings(least=least, about=about, terms=read_terms(terms) if terms else {})
    counts = write_report(
        _shown(_counted(counter, items) if counter else items, annotated, unreadable),
        page,
        findings=counter,
        gold=labelled,
        title=title,
        note=_note(first, about, redact),
        post_url=post_url,
    )
    for record in unreadable:
        say(str(record))
    totals = f"{counted(counts.threads, 'thread')}, {counts.failed:,} failed"
    say(f"Wrote {output}: {totals}" + (f", {counts.with_gold:,} with gold." if gold else "."))
    if unreadable:
        raise typer.Exit(1)


def _note(first: int | None, about: str | None, redact: bool) -> str:
    sentences = [
        f"Limited to the first {counted(first, 'thread')} of the file." if first else "",
        f"The findings count only the threads about “{about}”." if about else "",
        "Contact details and members' names are masked." if redact else "",
    ]
    return " ".join(filter(None, sentences))


def _counted(findings: Findings, items: Iterable[Item]) -> Iterator[Item]:
    try:
        with Console(stderr=True).status("Counting the findings"):
            yield from findings.watch(items)
    except SetupError as error:
        raise SetupError(f"{error} With --no-findings, the report needs no model.") from error


def _shown(items: Iterable[Item], annotated: Path, unreadable: list[BadRecord]) -> Iterator[Thread]:
    """An unreadable record is shown as a failed thread, and added to `unreadable`."""
    is_any_readable = False
    for number, item in enumerate(items, 1):
        if isinstance(item, BadRecord):
            unreadable.append(item)
            # The page gets passed around, so it does not name the file's path.
            yield Thread([], item.id, error=f"record {number} could not be read: {item.cause}")
        else:
            is_any_readable = True
            yield item
    if not is_any_readable:
        cause = f" ({unreadable[0].cause})" if unreadable else ""
        raise InputError(
            f"{annotated}: it holds no readable thread{cause}; give `annotate`'s output."
        )
