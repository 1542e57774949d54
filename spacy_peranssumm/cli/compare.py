"""`peranssumm compare`"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..adapt.compare import Decision, Figures, judge, match_runs, preference_figures
from ..errors import InputError
from ..formats.writing import write_json_lines
from ..llm import ordered_map
from ..metrics.overlap import ROUGE_KEYS
from ..metrics.pairing import name_ids
from ..outputs import Output
from .console import inert, say, say_usage, with_bar
from .options import AsJson, ChatOptions, Force, with_flags


@with_flags
def command(
    a: Annotated[Path, Argument(help="Summaries of pairs, or annotated threads.")],
    b: Annotated[Path, Argument(help="Another run on the same input.")],
    references: Annotated[Path, Option(help="The same pairs or threads, with their references.")],
    llm: ChatOptions,
    as_json: AsJson = False,
    votes: Annotated[
        Path | None, Option(help="Write each verdict, with its votes and reasons, as JSON Lines.")
    ] = None,
    force: Force = False,
    seed: Annotated[int, Option(min=0, max=10**6, help="For the order and the draws.")] = 0,
) -> None:
    chat = llm.chat()
    if str(votes) == "-":
        raise InputError("Standard output is for the figures; give --votes a file.")
    place = Output(votes, "compare", inputs=[a, b, references], force=force) if votes else None
    if place:
        place.check()
    contests, unmatched, notes = match_runs(a, b, references)
    for note in notes:
        say(note)
    judging = ordered_map(lambda contest: judge(chat, contest, seed), contests, chat.workers)
    verdicts = list(with_bar(judging, len(contests), "Judging"))
    if place:
        with place.file() as draft:
            write_json_lines(map(_record, verdicts), draft)

    decided = [verdict for verdict in verdicts if verdict.winner]
    if failed := [verdict for verdict in verdicts if verdict.error]:
        names = name_ids([verdict.contest.name for verdict in failed])
        say(f"The judge failed, left out ({len(failed):,}): {names}. First: {failed[0].error}.")
    figures: Figures = {"compared": len(decided), "unmatched": unmatched, "failed": len(failed)}
    if decided:
        figures |= preference_figures(decided)
    if as_json:
        print(json.dumps(figures))
    elif decided:
        print(inert("\n".join(_lines(figures, a, b))))
    say_usage(chat)
    raise typer.Exit(int(bool(failed)))


def _record(verdict: Decision) -> dict[str, object]:
    if verdict.error:
        return asdict(verdict.contest) | {"error": verdict.error}
    votes = list(map(asdict, verdict.votes))
    return asdict(verdict.contest) | {"winner": verdict.winner, "votes": votes}


def _lines(figures: Figures, a: Path, b: Path) -> Iterator[str]:
    def with_interval(key: str, style: str) -> str:
        value, low, high = (figures[f"{key}{end}"] for end in ("", "_low", "_high"))
        if value is None:
            return "undefined: the judge and ROUGE gave one and the same verdict throughout"
        if low is None:
            return f"{value:{style}}  (too few or too uniform verdicts for an interval)"
        return f"{value:{style}}  ({low:{style}} to {high:{style}})"

    yield f"A is {a}, B is {b}; {figures['compared']:,} compared.\n"
    yield f"{'':8}{'Count':>7}  Rate (95% interval)"
    for title, name in (("A wins", "a_win"), ("B wins", "b_win"), ("Tie", "tie")):
        yield f"{title:8}{figures[f'{name}s']:>7,}  {with_interval(f'{name}_rate', '.0%')}"
    yield f"\n{'':8}{'A':>7}{'B':>7}  Cohen's kappa with the judge (95% interval)"
    for key in ROUGE_KEYS:
        scores = f"{figures[f'a_{key}']:>7.3f}{figures[f'b_{key}']:>7.3f}"
        yield f"{key:8}{scores}  {with_interval(f'kappa_{key}', '.2f')}"
    if (rate := figures["first_shown_rate"]) is not None:
        yield f"\n{rate:.0%} of the votes for a side went to the summary shown first; 50% is fair."
