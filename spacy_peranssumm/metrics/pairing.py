"""Finds the prediction for each gold thread, what did not fit, and what was learnt from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..errors import InputError
from ..formats.scored import ScoredThread
from ..labels import Spelling
from ..threads import Thread
from . import TRAINING_THREADS

_NAMED_IDS = 20

_DESCRIPTIONS = {
    "missing": "Gold threads with no prediction, scored as empty",
    "failed": "Predictions that failed or were never annotated, scored as empty",
    "duplicate": "Duplicate ids; each gold thread is scored against one prediction",
    "extra": "Predictions with no gold thread, left out",
    "unlabelled": "Gold threads without labels, left out",
}


@dataclass(frozen=True)
class Pairing:
    """`predicted[i]` belongs to `gold[i]`. `misfits` holds the ids of each kind of misfit."""

    predicted: list[ScoredThread] = field(default_factory=list)
    gold: list[ScoredThread] = field(default_factory=list)
    misfits: dict[str, list[str]] = field(
        default_factory=lambda: {kind: [] for kind in _DESCRIPTIONS}
    )

    def notes(self) -> list[str]:
        return [
            f"{_DESCRIPTIONS[kind]} ({len(ids)}): {name_ids(ids)}."
            for kind, ids in self.misfits.items()
            if ids
        ]


def pair_threads(predicted: Sequence[ScoredThread], gold: Sequence[ScoredThread]) -> Pairing:
    """Match by id, 7 and "7" alike, or by content where there is none. File order has no effect."""
    spelling = Spelling(sorted(label for one in gold for label in (*one.spans, *one.summaries)))
    ours, theirs = (_by_key(one.respelled(spelling) for one in side) for side in (predicted, gold))
    if not any(map(_is_labelled, gold)):
        raise InputError("the gold holds no labelled thread; give predictions first, then gold")
    if ours and ours.keys().isdisjoint(theirs):
        raise InputError(
            f"no predicted id (such as {next(iter(ours))!r}) is among the gold's (such as "
            f"{next(iter(theirs))!r}); give two files about the same threads"
        )
    pairing = Pairing()
    pairing.misfits["extra"] += [key for key in ours if key not in theirs]
    for key in sorted(theirs):
        copies = ours.get(key, [])
        if max(len(copies), len(theirs[key])) > 1:
            pairing.misfits["duplicate"].append(key)
        chosen = _one_each(key, copies, len(theirs[key]))
        for prediction, truth in zip(chosen, theirs[key], strict=True):
            if not _is_labelled(truth):
                pairing.misfits["unlabelled"].append(key)
                continue
            if prediction is None or not _is_labelled(prediction):
                pairing.misfits["failed" if prediction else "missing"].append(key)
                prediction = ScoredThread(truth.id)
            _check_same_thread(key, prediction, truth)
            pairing.predicted.append(prediction)
            pairing.gold.append(truth)
    return pairing


def thread_key(scored: ScoredThread) -> str:
    if scored.id is not None:
        return str(scored.id)
    if scored.thread is None:
        raise InputError("a thread has neither an id nor answers to be matched by; add ids")
    return f"no id, content {scored.thread.content_key()[:12]}"


def name_ids(ids: Sequence[str]) -> str:
    """`repr` keeps control characters in an id away from the terminal."""
    more = f" and {len(ids) - _NAMED_IDS} more" if len(ids) > _NAMED_IDS else ""
    return ", ".join(map(repr, ids[:_NAMED_IDS])) + more


def _by_key(threads: Iterable[ScoredThread]) -> dict[str, list[ScoredThread]]:
    groups: dict[str, list[ScoredThread]] = {}
    for scored in threads:
        groups.setdefault(thread_key(scored), []).append(scored)
    return groups


def _is_labelled(scored: ScoredThread) -> bool:
    thread = scored.thread
    untouched = thread and (thread.spans, thread.summaries, thread.mentions) == (None, None, None)
    return scored.error is None and not untouched


def _one_each(key: str, copies: list[ScoredThread], wanted: int) -> Sequence[ScoredThread | None]:
    """An id repeated alike in both files pairs off in order, as in the official scorer."""
    if len(copies) == wanted:
        return copies
    usable = list(filter(_is_labelled, copies))
    if any((c.spans, c.summaries) != (usable[0].spans, usable[0].summaries) for c in usable):
        raise InputError(f"the duplicate id {key!r} has predictions that differ; keep one of them")
    return [next(iter(usable + copies), None)] * wanted


def _check_same_thread(key: str, prediction: ScoredThread, truth: ScoredThread) -> None:
    """Files numbered 1, 2, 3 share their ids even when they are about different threads."""
    if prediction.thread is None or truth.thread is None:
        return
    ours, theirs = (
        {"".join(text.split()) for text in (thread.question, *thread.answers)} - {""}
        for thread in (prediction.thread, truth.thread)
    )
    if ours and theirs and ours.isdisjoint(theirs):
        raise InputError(
            f"the id {key!r} names different threads in the two files, with neither the question "
            "nor an answer in common; give two files about the same threads"
        )


def ids_in_bank(pairing: Pairing, bank: Iterable[Thread]) -> list[str]:
    """By content, since a copy may have another id. Either file may supply the text."""
    known = {thread.content_key() for thread in bank if any(map(str.strip, thread.answers))}
    return [
        thread_key(theirs)
        for ours, theirs in zip(pairing.predicted, pairing.gold, strict=True)
        if any(side.thread and side.thread.content_key() in known for side in (ours, theirs))
    ]


def ids_trained_on(pairing: Pairing) -> list[str]:
    """The gold threads that the predictions mark as ones that their pipeline has learnt from."""
    return [
        thread_key(theirs)
        for ours, theirs in zip(pairing.predicted, pairing.gold, strict=True)
        if ours.thread and TRAINING_THREADS in ours.thread.annotation_counts
    ]


def count_model_labelled(gold: Sequence[ScoredThread]) -> int:
    return sum(
        scored.thread is not None and scored.thread.extra.get("labelled_by") == "model"
        for scored in gold
    )
