from pathlib import Path
from typing import Annotated

import typer

from ...formats.writing import Format
from .. import options


def command(
    input: options.Input,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="- is standard output.")
    ] = "-",
    to: Annotated[
        Format | None,
        typer.Option(
            case_sensitive=False,
            help="csv and xlsx are tables of spans. Default: by the output's suffix, else threads.",
        ),
    ] = None,
    label_config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write Label Studio's labelling config here."),
    ] = None,
    thread_column: options.ThreadColumn = None,
    question_column: options.QuestionColumn = None,
    context_column: options.ContextColumn = None,
    answer_column: options.AnswerColumn = None,
    answer_id_column: options.AnswerIdColumn = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """Convert a forum export to threads, or threads to another format."""
    from ...formats.records import ReadOptions
    from ..converting import convert

    reading = ReadOptions(
        thread_column=thread_column,
        question_column=question_column,
        context_column=context_column,
        answer_column=answer_column,
        answer_id_column=answer_id_column,
        sheet=sheet,
        encoding=encoding,
    )
    raise typer.Exit(convert(input, reading, output, to, label_config))
