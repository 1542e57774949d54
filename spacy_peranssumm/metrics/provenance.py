"""Whether the gold can be trusted: who labelled it, and whether the pipeline has seen it."""

from collections.abc import Iterable, Sequence

from ..formats.scored import ScoredThread
from ..threads import Thread
from .pairing import Pairing, thread_key


def ids_in_bank(pairing: Pairing, bank: Iterable[Thread]) -> list[str]:
    """By content, since a copy may have another id. Either file may supply the text."""
    known = {thread.content_key() for thread in bank if any(map(str.strip, thread.answers))}
    return [
        thread_key(theirs)
        for ours, theirs in zip(pairing.predicted, pairing.gold, strict=True)
        if any(side.thread and side.thread.content_key() in known for side in (ours, theirs))
    ]


def count_model_labelled(gold: Sequence[ScoredThread]) -> int:
    return sum(
        scored.thread is not None and scored.thread.extra.get("labelled_by") == "model"
        for scored in gold
    )
