"""spaCy's DocBin. The format is one compressed block, so a file is held in memory whole.

Importing this is light, since every reader is handed it before the format is known.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from ..formats.limits import within_limits
from ..formats.records import BadRecord
from ..formats.source import Source
from ..threads import Thread


def write_docbin(threads: Iterable[Thread], path: Path) -> None:
    import spacy

    from .docs import make_doc

    nlp = spacy.blank("en")
    spacy.tokens.DocBin(docs=(make_doc(nlp, thread) for thread in threads)).to_disk(path)


def docbin_threads(source: Source) -> Iterator[Thread | BadRecord]:
    """A Doc that was not made from a thread counts as one answer."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    from .docs import doc_to_thread

    try:
        docs = DocBin().from_bytes(source.readall())
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{source.name}: the DocBin is cut off or damaged; write it again."
        ) from error
    for number, doc in enumerate(docs.get_docs(Vocab()), 1):
        try:
            yield within_limits(doc_to_thread(doc))
        except InputError as error:
            yield BadRecord(f"{source.name}, Doc {number}", str(error).rstrip("."))
