"""`peranssumm embed`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError
from ..formats.reading import load_threads
from ..outputs import Output
from ..retrieval.embedders import SentenceTransformerEmbedder
from ..retrieval.standalone import bank_passages, text_key, write_vectors
from ..text.words import counted
from .console import say
from .options import Force


def command(
    bank: Annotated[Path, Argument(help="Labelled threads.")],
    output: Annotated[Path, Option("-o", "--output", help="The vectors, as an .npz file.")],
    model: Annotated[
        str, Option(help="A sentence-transformers model: hub name or folder.")
    ] = "sentence-transformers/all-MiniLM-L6-v2",
    passage_prompt: Annotated[str, Option(help="Put before each text of the bank.")] = "",
    device: Annotated[str | None, Option(help="Default: cuda if present, else cpu.")] = None,
    batch_size: Annotated[int, Option(min=1, help="Texts in a batch.")] = 16,
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Let the model run its own code.")
    ] = False,
    force: Force = False,
) -> None:
    if output.suffix != ".npz":
        raise InputError(f"{output}: the output's name must end in .npz.")
    place = Output(output, "embed", inputs=[bank], force=force)
    place.check()
    threads = load_threads(bank)
    if not any(thread.spans for thread in threads):
        raise InputError(f"{bank}: no thread is labelled; give a file with spans.")
    embedder = SentenceTransformerEmbedder(
        model,
        passage_prompt=passage_prompt,
        device=device,
        batch_size=batch_size,
        trust_remote_code=trust_remote_code,
    )
    texts = bank_passages(thread.to_record() for thread in threads)
    with place.file() as draft:
        vectors = embedder.embed(texts, query=False, progress=True)
        write_vectors(draft, embedder.identity, list(map(text_key, texts)), vectors)
    say(f"{output}: {counted(len(texts), 'vector')}.")
