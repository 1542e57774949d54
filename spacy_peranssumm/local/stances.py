"""Has a larger model judge the stances that the tagger is unsure of.

It is a hub model with our low-rank changes. It costs many times as much a token as the tagger, so
it reads only the sentences around a doubtful mention.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from ..labels import AGAINST, STANCES
from ..models.bert import Weights, build_graph, quantized, read_checkpoint, unpacked
from ..models.hub import STANCE_MODEL, model_file
from ..models.onnx_encoder import Encoder, map_on_cores
from ..threads import Mention, Thread
from .linear import Linear, sigmoid
from .mentions import FIRST_STANCE, INSIDE, own_chances, with_chances
from .segments import Segment, split_segments

STANCE_WEIGHTS = Path(__file__).parent / "stance_weights.npz"
LAYERS = 12

# A neighbouring sentence is read too if it starts within this many characters of the mention.
_BEFORE, _AFTER = 100, 80
_NO_DOUBT = 0.1
_SURE_ALONE = 0.8
_SURE_SCORE = 0.6
_TRUST = 0.65
_SURE = 0.5
_LEAST_SCORE = 0.2


@dataclass(frozen=True)
class AdaptedEncoder(Encoder):
    """The hub's stance model, with the changes in `STANCE_WEIGHTS`."""

    def contents(self) -> tuple[Path | bytes, str]:
        checkpoint, vocabulary = (model_file(*file) for file in self.hub_files())
        ours, weights = _our_weights(), Weights()
        for name, array in read_checkpoint(checkpoint, LAYERS):
            if f"{name}_up" in ours:
                array = array + ours[f"{name}_up"] @ ours[f"{name}_down"]
            weights |= quantized(name, ours.get(name, array), ours.get(f"{name}_damping"))
        return build_graph(weights), vocabulary.read_text("utf-8")

    def hub_files(self) -> list[tuple[str, str]]:
        return [(STANCE_MODEL, "model.safetensors"), (STANCE_MODEL, "tokenizer.json")]

    def __str__(self) -> str:
        return f"The stance model, built on {STANCE_MODEL}"


def judge_stances(threads: Sequence[Thread], *, every: bool = False) -> list[Thread]:
    """The threads with the tagger's doubtful mentions judged again, or dropped if they are none.

    every: Judge all mentions, whoever made them, by the stance model alone, and drop none.
    """
    jobs = [(at, *job) for at, thread in enumerate(threads) for job in _passages(thread, every)]
    verdicts = map_on_cores(lambda job: _read(threads[job[0]], *job[1:]), jobs)
    mentions: list[list[Mention | None]] = [list(thread.mentions or ()) for thread in threads]
    for (at, _, places), rows in zip(jobs, verdicts, strict=True):
        own = threads[at].mentions or []
        for place, row in zip(places, rows, strict=True):
            mentions[at][place] = _settled(own[place], row, alone=every)
    return [
        replace(thread, mentions=list(filter(None, found))) if found else thread
        for thread, found in zip(threads, mentions, strict=True)
    ]


def is_doubtful(mention: Mention) -> bool:
    """Plain advice and plain blame are easy. The tagger's errors lie where "against" may hold."""
    chances = own_chances(mention)
    return chances is not None and (
        mention.extra.get("score", 1) < _SURE_SCORE
        or max(chances[name] for name in STANCES) < _SURE_ALONE
        or max(chances[name] for name in AGAINST) > _NO_DOUBT
    )


def _passages(thread: Thread, every: bool) -> Iterator[tuple[list[Segment], list[int]]]:
    """Runs of an answer's segments, each with the places of the mentions to judge in it."""
    mentions, by_answer = thread.mentions or [], dict[int, list[int]]()
    for place in sorted(range(len(mentions)), key=lambda place: mentions[place].start):
        if every or is_doubtful(mentions[place]):
            by_answer.setdefault(mentions[place].answer, []).append(place)
    for answer, places in by_answer.items():
        segments = split_segments(thread.answers[answer])
        runs: list[tuple[range, list[int]]] = []
        for place in places if segments else ():
            near = _around(segments, mentions[place])
            if runs and near.start < runs[-1][0].stop:
                before, others = runs.pop()
                runs.append((range(before.start, max(before.stop, near.stop)), [*others, place]))
            else:
                runs.append((near, [place]))
        yield from ((segments[near.start : near.stop], own) for near, own in runs)


def _around(segments: Sequence[Segment], mention: Mention) -> range:
    def holding(offset: int) -> int:
        return max(0, bisect_right(segments, offset, key=lambda segment: segment.start) - 1)

    first, last = holding(mention.start), holding(mention.end - 1)
    while first and mention.start - segments[first - 1].start <= _BEFORE:
        first -= 1
    while last + 1 < len(segments) and segments[last + 1].start - mention.end <= _AFTER:
        last += 1
    return range(first, last + 1)


def _read(thread: Thread, segments: Sequence[Segment], places: Sequence[int]) -> list[np.ndarray]:
    """For each mention, the mean over its tokens of what the head says."""
    mentions = [(thread.mentions or [])[place] for place in places]
    text = thread.answers[mentions[0].answer]
    # The model knows a word by the space before it.
    tokens = AdaptedEncoder().read([f" {text[start:end]}" for start, end, _ in segments])
    shifts = np.array([segment.start - 1 for segment in segments])[tokens.pieces]
    starts, ends = np.array(tokens.offsets).T + shifts
    chances = sigmoid(_head()(tokens.states))
    inside = [(ends > mention.start) & (starts < mention.end) for mention in mentions]
    return [chances[own].sum(0) / max(own.sum(), 1) for own in inside]


def _settled(mention: Mention, verdict: np.ndarray, *, alone: bool) -> Mention | None:
    first = None if alone else own_chances(mention)
    if first is None:
        return with_chances(mention, verdict[FIRST_STANCE:], _SURE)
    if verdict[INSIDE] < _LEAST_SCORE:
        return None
    guess = np.array([first[name] for name in STANCES])
    return with_chances(mention, _TRUST * verdict[FIRST_STANCE:] + (1 - _TRUST) * guess, _SURE)


@cache
def _our_weights() -> Weights:
    return unpacked(STANCE_WEIGHTS.read_bytes())


@cache
def _head() -> Linear:
    weights = _our_weights()
    return Linear(
        np.zeros(weights["head"].shape[1], np.float32), weights["head"], weights["head_bias"]
    )
