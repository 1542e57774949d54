from pathlib import Path
from typing import Annotated

import typer


def command(
    labelled: Annotated[
        str,
        typer.Argument(
            metavar="LABELLED",
            help="Threads with spans: JSON Lines, PUMA, a Label Studio export, Parquet or DocBin.",
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="DIR", help="For --pipeline and spacy.load. New or empty."
        ),
    ],
    labels: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="The labels to learn. Default: all that the spans have."),
    ] = None,
    fine_tune: Annotated[
        bool,
        typer.Option("--fine-tune", help="Train the encoder too. Slower; needs the models extra."),
    ] = False,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The encoder to fine-tune. Default: all-MiniLM-L6-v2."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="For fine-tuning. Default: 3.")] = None,
    learning_rate: Annotated[
        float | None, typer.Option(min=0, help="For fine-tuning. Default: 5e-5.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="For fine-tuning. Default: cuda if present, else cpu.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the held-out scores as one flat object.")
    ] = False,
) -> None:
    """Fit the local pipeline to your labelled threads, and score it on held-out ones."""
    from ...errors import SetupError
    from ...local.fine_tuning import FineTuning
    from ..training import train

    options = {
        "encoder": encoder,
        "epochs": epochs,
        "learning_rate": learning_rate,
        "device": device,
    }
    given: dict = {name: value for name, value in options.items() if value is not None}
    if given and not fine_tune:
        option = next(iter(given)).replace("_", "-")
        raise SetupError(f"--{option} applies to fine-tuning only; add --fine-tune.")
    names = [name.strip() for name in (labels or "").split(",") if name.strip()]
    sheet = train(labelled, output, names, FineTuning(**given) if fine_tune else None)
    if as_json:
        print(sheet.to_json())
    else:
        sheet.show(published=False)
