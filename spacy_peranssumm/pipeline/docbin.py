"""spaCy's DocBin. The format is one compressed block, so a file is held in memory whole."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import spacy
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from ..errors import InputError
from ..formats.limits import within_limits
from ..formats.records import BadRecord
from ..formats.source import Source
from ..threads import Thread
from .docs import doc_to_thread, make_doc


def write_docbin(threads: Iterable[Thread], path: Path) -> None:
    nlp = spacy.blank("en")
    DocBin(docs=(make_doc(nlp, thread) for thread in threads)).to_disk(path)


def docbin_threads(source: Source) -> Iterator[Thread | BadRecord]:
    """A Doc that was not made from a thread counts as one answer."""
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
