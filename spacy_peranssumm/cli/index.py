"""`peranssumm index`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import at
from ..formats.reading import load_threads
from ..resources import cache_dir
from ..retrieval.bank import keep_vectors
from ..retrieval.vectors import Vectors
from .console import say


def command(
    bank: Annotated[Path, Argument(help="Labelled threads.")],
    vectors: Annotated[Path, Option(help="The bank's vectors, from the embed step.")],
) -> None:
    threads, stored = load_threads(bank), Vectors.read(vectors)
    with at(f"{bank} with {vectors}"):
        keep_vectors(threads, stored)
    say(f"Indexed {bank} for {stored.identity}, in {cache_dir('indexes')}.")
