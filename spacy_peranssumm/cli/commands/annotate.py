import sys
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError, SetupError
from ...formats.writing import Format, check_not_input, format_for
from .. import model_options, options


def command(
    input: options.Input,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="The file to write; the same command finishes a run that was stopped. "
            "Without it: a readable view on a terminal, JSON Lines in a pipe.",
        ),
    ] = None,
    to: Annotated[
        Format | None, typer.Option(help="The output's format, if its suffix does not say.")
    ] = None,
    view: Annotated[
        bool, typer.Option("--view", help="The readable view, even in a pipe.")
    ] = False,
    pipeline: Annotated[
        str,
        typer.Option(
            metavar="NAME_OR_PATH", help="local, llm, hybrid, paper_v1 to paper_v4, or a folder."
        ),
    ] = "local",
    examples: Annotated[
        Path | None, typer.Option(metavar="BANK", help="Labelled threads to learn from.")
    ] = None,
    spans_only: Annotated[bool, typer.Option("--spans-only", help="Write no summaries.")] = False,
    base_url: model_options.BaseUrl = None,
    model: model_options.Model = None,
    concurrency: model_options.Concurrency = None,
    cache: model_options.Cache = True,
    guidelines: model_options.Guidelines = None,
    settings: model_options.Settings = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Replace the output of an earlier run.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate requests, tokens and cost; write nothing.")
    ] = False,
    input_price: Annotated[
        float | None, typer.Option(min=0, metavar="PRICE", help="Per million prompt tokens.")
    ] = None,
    output_price: Annotated[
        float | None, typer.Option(min=0, metavar="PRICE", help="Per million completion tokens.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Processes, or Ray actors; 0 is one per core."),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on a Ray cluster: HOST:PORT, auto or local."),
    ] = None,
    thread_column: options.ThreadColumn = None,
    question_column: options.QuestionColumn = None,
    context_column: options.ContextColumn = None,
    answer_column: options.AnswerColumn = None,
    answer_id_column: options.AnswerIdColumn = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """Mark the perspectives in threads and summarize each one."""
    from ...annotator import PipelineOptions
    from ...bulk.output import Output
    from ...formats.reading import ReadOptions
    from ..annotating import Job
    from ..progress import Prices
    from ..thread_files import write_output

    if (input_price is None) != (output_price is None):
        raise SetupError("A cost needs both --input-price and --output-price; give the other too.")
    if view and (output or to):
        raise SetupError("--view shows results and saves none; leave out either it or -o and --to.")
    job = Job(
        input,
        ReadOptions(
            thread_column=thread_column,
            question_column=question_column,
            context_column=context_column,
            answer_column=answer_column,
            answer_id_column=answer_id_column,
            sheet=sheet,
            encoding=encoding,
        ),
        PipelineOptions(
            pipeline=pipeline,
            examples=examples,
            spans_only=spans_only,
            base_url=base_url,
            model=model,
            concurrency=concurrency,
            cache=cache,
            guidelines=guidelines,
            settings=tuple(settings or ()),
        ),
        workers,
        ray,
        None if input_price is None or output_price is None else Prices(input_price, output_price),
    )
    device = None if output is None or str(output) == "-" else output
    if device is not None and device.is_dir():
        raise InputError(f"{device} is a folder; name a file to write.")
    if device is not None and (device.is_file() or not device.exists()):
        check_not_input(device, filter(None, [input, examples, guidelines]))
        file = Output(device, to or format_for(device), restart=restart, write=write_output)
        status = job.estimate(file) if dry_run else job.into_file(file)
    elif to not in (None, Format.THREADS):
        raise SetupError(f"--to {to} is not written as a stream; name a file with -o.")
    elif dry_run:
        status = job.estimate(None)
    else:
        status = job.into_stream(device, view=view or (not (output or to) and sys.stdout.isatty()))
    raise typer.Exit(status)
