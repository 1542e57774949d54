"""Finds the things that an answer takes a position on, from the encoder's token states."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from ..labels import AGAINST, FOR, STANCES
from ..models.onnx_encoder import Encoder
from ..text.items import item_name
from ..threads import Mention, Thread
from .linear import Linear, fit_chances, sigmoid
from .reading import Cue, Layout, Stretch, read_stretches

# What the head says of a token: it is in a mention, it is in a mention's first word, each stance.
INSIDE, BEGINS, FIRST_STANCE = range(3)
COLUMNS = FIRST_STANCE + len(STANCES)

_LEAST_CHANCE = 0.25
_LEAST_SCORE = 0.5
_MOST_WORDS = 8
_MOST_TOKENS_TO_FIT = 100_000
_PENALTIES = (500, 50, 5)
_SURE = 0.8
# A stance on the wrong side is the worst error, so the other side must be unlikely too.
_MOST_DOUBT = 0.3
_EDGE_WORDS = frozenset("a an the and or of to in on for with your my some no not".split())
# Before these words a hyphen is a dash, as in "Try zinc-it works".
_JOINT = re.compile(
    r"(?=[-'’])(?<=[^\W_])"
    r"(?:-(?!(?:i|its?|you|they|th[ie]s?|that|but|which|if)\b)(?=[^\W_])|['’](?=s\b))",
    re.IGNORECASE,
)


def find_mentions(head: Linear, stretch: Stretch) -> list[Mention]:
    """The mentions in a stretch, each with its `score` and the `chances` of its stances."""
    layout, (states, pieces, offsets) = stretch.layout, stretch.tokens
    chances = sigmoid(head(states))
    # Greetings, links and words quoted from others hold no position of the writer's.
    chances[layout.flag(Cue.FILLER)[stretch.segments][pieces], INSIDE] = 0
    # Most segments hold no mention, and their words need not be worked out.
    texts = layout.texts[stretch.segments]
    wanted = np.zeros(len(texts), bool)
    wanted[pieces[chances[:, INSIDE] > _LEAST_CHANCE]] = True
    kept = np.flatnonzero(wanted[pieces])
    if not len(kept):
        return []
    # Words are looked for in all the segments at once, as the lines of one text.
    text, lines = "\n".join(texts), list(accumulate((len(t) + 1 for t in texts), initial=0))
    chances, pieces = chances[kept], pieces[kept]
    places = [
        (lines[piece] + offsets[at][0], lines[piece] + offsets[at][1])
        for at, piece in zip(kept.tolist(), pieces.tolist(), strict=True)
    ]
    firsts = [i for i, (at, _) in enumerate(places) if not (i and text[at - 1 : at + 1].isalnum())]
    means = np.add.reduceat(chances, firsts) / np.diff([*firsts, len(places)])[:, None]
    firsts, means = _with_compounds(text, places, firsts, means)
    words = [
        (places[a][0], places[b - 1][1]) for a, b in zip(firsts, [*firsts[1:], 0], strict=True)
    ]
    mentions, owners = [], pieces[firsts].tolist()
    for first, last in _phrases(text, words, means, owners):
        start, end, segment = (
            words[first][0],
            words[last][1],
            stretch.segments.start + owners[first],
        )
        shift = layout.segments[segment].start - lines[owners[first]]
        place, phrase = (int(layout.answers[segment]), shift + start, shift + end), text[start:end]
        found = (means[first : last + 1].sum(0) / (last + 1 - first)).tolist()
        stances, by_stance = _stances(found[FIRST_STANCE:], _SURE)
        extra = {"score": round(found[INSIDE], 2), "chances": by_stance}
        mentions.append(Mention(*place, phrase, item_name(phrase), stances, extra))
    return mentions


def once_an_answer(mentions: Iterable[Mention]) -> list[Mention]:
    """Each thing's first sure naming in an answer, or else its surest, with all its stances."""
    namings: dict[tuple[int, str], list[Mention]] = {}
    for mention in mentions:
        namings.setdefault((mention.answer, mention.item), []).append(mention)
    kept = []
    for group in namings.values():
        best = max(group, key=lambda mention: min(mention.extra["score"], 0.6))
        if len(group) > 1:
            scores = np.array([[mention.extra["score"]] for mention in group])
            chances = np.array([list(mention.extra["chances"].values()) for mention in group])
            best = with_chances(
                best, (chances * np.minimum(scores / best.extra["score"], 1)).max(0)
            )
        kept.append(best)
    return sorted(filter(_is_likely, kept), key=lambda mention: (mention.answer, mention.start))


def with_chances(mention: Mention, chances: Iterable[float], sure: float = _SURE) -> Mention:
    """`chances` are in the order of STANCES. Only the sure ones become the mention's stances."""
    stances, by_stance = _stances(chances, sure)
    return replace(mention, stances=stances, extra=mention.extra | {"chances": by_stance})


def own_chances(mention: Mention) -> dict[str, float] | None:
    """A tagger's chance of each stance, or None if the mention is someone else's."""
    chances = mention.extra.get("chances")
    if not isinstance(chances, dict):
        return None
    numbers = [mention.extra.get("score", 1), *map(chances.get, STANCES)]
    return chances if all(type(number) in (int, float) for number in numbers) else None


def fit_mention_head(threads: Sequence[Thread], encoder: Encoder, start: Linear | None) -> Linear:
    """`start` is a head on the same encoder. Only the first threads are read if there are many."""
    states, count = [], 0
    targets: list[np.ndarray] = []
    layouts = (Layout.of(thread) for thread in threads if count < _MOST_TOKENS_TO_FIT)
    for stretch in read_stretches(layouts, encoder):
        states.append(stretch.tokens.states)
        targets += _token_targets(stretch)
        count += len(states[-1])
    rows = np.concatenate(states)
    blank = Linear(rows.mean(0), np.zeros((COLUMNS, rows.shape[1])), np.full(COLUMNS, -2.0))
    return fit_chances(rows, np.concatenate(targets), start or blank, _PENALTIES)


def mention_targets(text: str, mentions: Sequence[Mention]) -> np.ndarray:
    """What the head should say of each character of an answer. NaN is unknown."""
    targets = np.full((len(text), COLUMNS), np.nan, np.float32)
    targets[:, INSIDE] = 0
    for mention in mentions:
        # A thing is marked once in an answer, so its later namings may be mentions or not.
        for later in re.compile(re.escape(mention.text), re.IGNORECASE).finditer(text, mention.end):
            targets[later.start() : later.end(), INSIDE] = np.nan
    for mention in mentions:
        rows = targets[mention.start : mention.end]
        rows[:, INSIDE] = 1
        rows[:, BEGINS] = np.arange(len(rows)) < len(mention.text.partition(" ")[0])
        if mention.stances:
            rows[:, FIRST_STANCE:] = [stance in mention.stances for stance in STANCES]
    return targets


def _token_targets(stretch: Stretch) -> Iterator[np.ndarray]:
    """For each answer, the targets of its tokens' last characters."""
    layout, (_, pieces, offsets) = stretch.layout, stretch.tokens
    segments = (stretch.segments.start + pieces).tolist()
    ends = [layout.segments[at].start + end for at, (_, end) in zip(segments, offsets, strict=True)]
    answers, lasts = layout.answers[segments], np.array(ends, int) - 1
    for answer in np.unique(answers):
        own = [mention for mention in layout.thread.mentions or () if mention.answer == answer]
        yield mention_targets(layout.thread.answers[answer], own)[lasts[answers == answer]]


def _stances(chances: Iterable[float], sure: float) -> tuple[tuple[str, ...], dict[str, float]]:
    """The stances that are sure, and the chance of each stance."""
    by_stance = {name: round(float(c), 2) for name, c in zip(STANCES, chances, strict=True)}
    likely = [name for name, chance in by_stance.items() if chance >= sure]
    return tuple(name for name in likely if not _is_doubted(name, by_stance, sure)), by_stance


def _is_likely(mention: Mention) -> bool:
    """A warning or a failure is rare and costly to miss, so a fainter sign of one will do."""
    against = max(mention.extra["chances"][name] for name in AGAINST)
    return mention.extra["score"] >= _LEAST_SCORE or against >= 0.5


def _with_compounds(
    text: str, places: Sequence[tuple[int, int]], firsts: Sequence[int], means: np.ndarray
) -> tuple[list[int], np.ndarray]:
    """Makes one word of "sugar-free" or "Crohn's", since a part of it names another thing."""
    joints = {joint.start(): joint[0] for joint in _JOINT.finditer(text)}
    if not joints:
        return list(firsts), means
    is_marked = means[:, INSIDE] > _LEAST_CHANCE
    glued = {
        part
        for at, first in enumerate(firsts[:-1])
        if at and (joint := joints.get(places[first][0])) and (joint == "-" or is_marked[at + 1])
        for part in (at, at + 1)
    }
    kept = [at for at in range(len(firsts)) if at not in glued]
    weights = means[:, [INSIDE]] + 1e-9
    joined = np.add.reduceat(means * weights, kept) / np.add.reduceat(weights, kept)
    joined[:, INSIDE] = np.maximum.reduceat(means[:, INSIDE], kept)
    joined[:, BEGINS] = means[kept, BEGINS]
    return [firsts[at] for at in kept], joined


def _phrases(
    text: str, words: Sequence[tuple[int, int]], chances: np.ndarray, segments: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """The first and last word of each run, without the little words and marks at their edges."""
    runs: list[list[int]] = []
    for word in np.flatnonzero(chances[:, INSIDE] > _LEAST_CHANCE).tolist():
        follows = runs and runs[-1][-1] == word - 1 and segments[word - 1] == segments[word]
        if follows and chances[word, BEGINS] < 0.5:
            runs[-1].append(word)
        else:
            runs.append([word])
    for run in runs:
        texts = [text[slice(*words[word])] for word in run]
        # A last "A" stays, as in "vitamin A".
        named = [
            place
            for place, word in enumerate(texts)
            if word[:1].isalnum()
            and (word.lower() not in _EDGE_WORDS or (place and len(word) == 1))
        ]
        if named and len(run) <= _MOST_WORDS:
            yield run[named[0]], run[named[-1]]


def _is_doubted(stance: str, chances: dict[str, float], sure: float) -> bool:
    """Both sides may hold ("it worked, but gave me nightmares"), if both are sure."""
    other_side = AGAINST if stance in FOR else FOR if stance in AGAINST else ()
    return _MOST_DOUBT < max((chances[name] for name in other_side), default=0) < sure
