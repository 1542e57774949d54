"""Collects the commands, and turns expected failures into one line and exit status 2."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from ..dependencies import switch_off_telemetry
from ..errors import PerAnsSummError
from ..outputs import NO_ROOM, drop_unwritten

_SECTIONS = {
    "From an export to findings": {
        "annotate": "Mark the perspectives in threads and summarize each one.",
        "findings": "Count what a forum recommends, what worked, and where people disagree.",
        "report": "Write the findings and their threads as one offline HTML page.",
        "convert": "Convert a forum export to threads, or threads to another format.",
    },
    "Your own labels": {
        "sample": "Draw threads for a person to code, to check the labels on your own corpus.",
        "train": "Fit the local pipeline to your own labels.",
        "evaluate": "Score predictions against gold, with the shared task's metrics and more.",
    },
    "Language models": {
        "cache": "Show where replies and example indexes are kept, and their size.",
        "embed": "Embed an example bank for `index`, on a GPU when there is one.",
        "index": "Index a bank from ready vectors, so that no pipeline has to embed it.",
    },
    "Adapting summaries": {
        "summarize": "Summarize documents: plainly, or with guidelines, examples or a tuned model.",
        "guidelines": "Have a model write summary guidelines for your domain, from two references.",
        "compare": "Ask a model which of two runs' summaries come closer to the references.",
        "forecast": "Forecast how summary quality will change on a new corpus.",
        "finetune": "Fine-tune a small summarizer. After an interruption, run it again to go on.",
    },
}
_SUMMARIES = {name: text for section in _SECTIONS.values() for name, text in section.items()}


class _Commands(Mapping[str, Any]):
    """Each command is the module of its name, which is imported only when it is asked for."""

    def __getitem__(self, name: str) -> Any:
        summary, command = _SUMMARIES[name], import_module(f".{name}", __package__).command
        holder = typer.Typer(rich_markup_mode=None)
        if isinstance(command, typer.Typer):
            holder.add_typer(command, name=name, help=summary)
        else:
            holder.command(name, help=summary)(command)
        return typer.main.get_group(holder).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_SUMMARIES)

    def __len__(self) -> int:
        return len(_SUMMARIES)


class _Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(**settings)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Lists the commands by task. A long summary wraps, where Typer would cut it off."""
        width = max(map(len, _SUMMARIES))
        for title, section in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in section.items()])


app = typer.Typer(
    cls=_Group,
    help="Perspective spans, summaries and findings for health-forum threads.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"peranssumm {version('spacy_peranssumm')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    switch_off_telemetry()
    words = _with_batch_value(sys.argv[1:] if arguments is None else arguments)
    try:
        try:
            app(words, prog_name="peranssumm")
        finally:
            sys.stdout.flush()  # Left to Python's exit, a full disk would give status 120.
    except PerAnsSummError as error:
        message = str(error)
    except MemoryError:
        message = "Memory ran out; split the input, or use a machine with more memory."
    except BrokenPipeError:
        drop_unwritten()
        return
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        remedy = "; make room and try again" if error.errno in NO_ROOM else ""
        message = f"{place}{error.strerror or error}{remedy}."
    # Only here has the exception let go of its frames, and of the memory that they hold.
    _stop(message)


def _stop(message: str) -> NoReturn:
    print(f"peranssumm: {message}", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        drop_unwritten()
    sys.exit(2)


def _with_batch_value(arguments: Sequence[str]) -> list[str]:
    """Typer has no option whose value may be left out, so a bare --batch gets an empty one."""
    following = [*arguments[1:], "-"]
    return [
        "--batch=" if word == "--batch" and (after[:1] == "-" or Path(after).is_file()) else word
        for word, after in zip(arguments, following, strict=False)
    ]
