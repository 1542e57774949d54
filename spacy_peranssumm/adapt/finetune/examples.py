"""Training examples, from labelled threads (one per perspective) or from document pairs."""

from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...formats.records import all_good
from ...threads import Thread
from ..summarize.documents import Document, perspectives, read_documents


def read_examples(path: Path) -> tuple[list[Document], int]:
    """The usable examples, and how many lacked a text or a summary."""
    found = [
        replace(document, summary=document.summary.strip())
        for item in all_good(read_documents(path))
        for document in (perspectives(item) if isinstance(item, Thread) else [item])
    ]
    usable = [example for example in found if example.text.strip() and example.summary]
    if not usable:
        raise InputError(
            f'{path}: there is nothing to learn from; give threads with "spans" and "summaries", '
            'or pairs with "text" and "summary".'
        )
    return usable, len(found) - len(usable)


def group_of(example: Document) -> str:
    """Shared by examples that must not be split: one question's, or one document's."""
    thread = example.thread
    if thread and not thread.question.strip():
        return thread.content_key()
    return "".join((thread.question if thread else example.text).casefold().split())
