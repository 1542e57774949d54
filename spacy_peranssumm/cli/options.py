"""The options for reading, shared by commands. Each is a field of `ReadOptions`."""

from typing import Annotated

import typer


def _column(holds: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="NAME", help=f"The table column that holds {holds}.")


Input = Annotated[
    str,
    typer.Argument(
        metavar="INPUT",
        help="Threads: JSON Lines, PUMA, CSV, TSV, xlsx, Parquet, DocBin, or an export from Stack "
        "Exchange, Reddit, Discourse or Label Studio; gzip and zstd too. - is standard input.",
    ),
]
ThreadColumn = Annotated[str | None, _column("the thread's id")]
QuestionColumn = Annotated[str | None, _column("the question or title")]
ContextColumn = Annotated[str | None, _column("the question's longer text")]
AnswerColumn = Annotated[str | None, _column("the answer")]
AnswerIdColumn = Annotated[str | None, _column("the answer's id")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of an xlsx file.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The input's text encoding, such as cp1250.")
]
