"""`peranssumm report`"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ...errors import InputError
from ...threads import Thread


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
        int | None, Option(min=1, metavar="N", help="Show only the first N threads.")
    ] = None,
) -> None:
    """Write annotated threads as one offline HTML page."""
    from ...formats.records import BadRecord, ReadOptions, all_good
    from ...report import write_report
    from ...spelling import spelled_alike
    from ..terminal import inert
    from ..thread_files import read_input

    unreadable = 0

    def threads() -> Iterator[Thread]:
        nonlocal unreadable
        shown = 0
        for item in islice(read_input(annotated, ReadOptions()), first):
            shown += 1
            if isinstance(item, BadRecord):
                unreadable += 1
                typer.echo(inert(str(item)), err=True)
                # The page gets passed around, so it does not name the file's path.
                yield Thread([], item.id, error=f"record {shown} could not be read: {item.cause}")
            else:
                yield item
        if unreadable == shown:
            raise InputError(f"{annotated}: it holds no readable thread; give `annotate`'s output.")

    counts = write_report(
        threads(),
        output,
        gold=spelled_alike(all_good(read_input(gold, ReadOptions()))) if gold else None,
        title=title,
        note=f"Limited to the first {first:,} threads of the file." if first else "",
        post_url=post_url,
        inputs=[annotated, *filter(None, [gold])],
    )
    with_gold = f", {counts.with_gold:,} with gold" if gold else ""
    typer.echo(
        f"Wrote {output}: {counts.threads:,} threads, {counts.failed:,} failed{with_gold}.",
        err=True,
    )
    if unreadable:
        raise typer.Exit(1)
