"""Collects the commands, and turns expected failures into one line and exit status 2."""

import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from ..dependencies import switch_off_telemetry
from ..errors import PerAnsSummError
from ..outputs import NO_ROOM
from .console import drop_unwritten

# Each command is the module of its name, which imports its heavy parts only when it runs.
_SECTIONS = {
    "From an export to findings": ("annotate", "findings", "report", "convert"),
    "Your own labels": ("sample", "train", "evaluate"),
    "Language models": ("cache", "embed", "index"),
    "Adapting summaries": ("summarize", "guidelines", "compare", "forecast", "finetune"),
}


class _SectionedHelp(TyperGroup):
    """Lists the commands by task. A long description wraps, where Typer would cut it off."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), self._summary(name)) for name in names])

    def _summary(self, name: str) -> str:
        return " ".join((self.commands[name].help or "").partition("\n\n")[0].split())


app = typer.Typer(
    cls=_SectionedHelp,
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


for _name in chain(*_SECTIONS.values()):
    _command = import_module(f".{_name}", __package__).command
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name)(_command)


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
