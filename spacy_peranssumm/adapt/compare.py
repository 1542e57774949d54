"""Which of two runs a language model prefers, and whether ROUGE agrees."""

import json
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError, ThreadError, at
from ..formats.records import all_good
from ..formats.scored import ScoredThread
from ..llm.chat import Chat
from ..llm.messages import Prompt, UnusableReply
from ..llm.replies import json_object, object_schema
from ..llm.templates import read_template, render
from ..metrics.bootstrap import bootstrap
from ..metrics.overlap import ROUGE_KEYS, pair_rouge
from ..metrics.pairing import name_ids, pair_threads, thread_key
from ..threads import Thread
from .documents import is_pair, json_records, pair_from

# A pair is matched as a thread whose one summary has this label.
_WHOLE = ""

OUTCOMES = ("a", "b", "tie")

_TEMPLATE = read_template(str(Path(__file__).with_name("prompts") / "judge.jinja"))
_PLACES = ("first", "second", "tie")
_SCHEMA = object_schema(
    {"reason": {"type": "string"}, "better": {"type": "string", "enum": list(_PLACES)}}
)
_REPLY_TOKENS = 200
# Two of the draws share an order, so at temperature 0 they would be one draw counted twice.
_TEMPERATURE = 0.7

Figures = dict[str, float | None]

_Z = 1.959964


@dataclass(frozen=True)
class Contest:
    """`label` is None for a document."""

    id: str
    label: str | None
    reference: str
    a: str
    b: str

    @property
    def name(self) -> str:
        return self.id if self.label is None else f"{self.id} {self.label}"


def match_runs(a: Path, b: Path, references: Path) -> tuple[list[Contest], int, list[str]]:
    """The contests, how many references have none, and notes that name what was left out."""
    gold = _read(references)
    if not any(summary.strip() for scored in gold for summary in scored.summaries.values()):
        raise InputError(f"{references}: there is no summary here to serve as a reference.")
    notes, pairings = [], []
    for path in (a, b):
        run = _read(path)
        with at(path):
            pairings.append(pairing := pair_threads(run, gold))
        if extra := pairing.misfits["extra"] + pairing.misfits["unlabelled"]:
            notes.append(_note(f"In {path} but with no reference", extra))
    found = [
        Contest(
            thread_key(truth),
            label or None,
            reference.strip(),
            ours.summaries.get(label, "").strip(),
            theirs.summaries.get(label, "").strip(),
        )
        for truth, ours, theirs in zip(
            pairings[0].gold, pairings[0].predicted, pairings[1].predicted, strict=True
        )
        for label, reference in truth.summaries.items()
        if reference.strip()
    ]
    for path, side in ((a, "a"), (b, "b")):
        if missing := [contest.name for contest in found if not getattr(contest, side)]:
            notes.append(_note(f"Missing or failed in {path}", missing))
    contests = [contest for contest in found if contest.a and contest.b]
    if not contests:
        raise InputError(
            f"{references}: no reference here has a summary in both {a} and {b}; give three files "
            "about the same documents or threads."
        )
    return contests, len(found) - len(contests), notes


def _read(path: Path) -> list[ScoredThread]:
    run = []
    for number, (place, record) in enumerate(all_good(json_records(path)), 1):
        with at(place):
            run.append(_as_thread(record, number))
    return run


def _as_thread(record: object, number: int) -> ScoredThread:
    if not is_pair(record):
        return ScoredThread.from_record(record)
    pair = pair_from(record, number, needs_text=False)
    summaries = {_WHOLE: pair.summary} if pair.summary else None
    return ScoredThread.from_thread(Thread([pair.text], pair.id, summaries=summaries))


def _note(description: str, names: Sequence[str]) -> str:
    return f"{description}, left out ({len(names):,}): {name_ids(names)}."


@dataclass(frozen=True)
class Ballot:
    """`shown_first` is "a" or "b", and `winner` one of OUTCOMES."""

    shown_first: str
    winner: str
    reason: str


@dataclass(frozen=True)
class Decision:
    """Identical summaries tie with no votes. One that failed has an `error` and no `winner`."""

    contest: Contest
    winner: str | None
    votes: tuple[Ballot, ...] = ()
    error: str | None = None


def judge(chat: Chat, contest: Contest, seed: int = 0) -> Decision:
    if contest.a == contest.b:
        return Decision(contest, "tie")
    # The order follows the texts, not the arguments, so swapping the runs mirrors the result.
    sides = sorted("ab", key=lambda side: getattr(contest, side))
    random.Random(json.dumps([seed, contest.name])).shuffle(sides)
    try:
        votes = tuple(
            _vote(chat, contest, order, sample=3 * seed + draw)
            for draw, order in enumerate([sides, sides[::-1], sides])
        )
    except ThreadError as error:
        return Decision(contest, None, error=str(error))
    winners = [vote.winner for vote in votes]
    return Decision(contest, next((w for w in winners if winners.count(w) > 1), "tie"), votes)


def _vote(chat: Chat, contest: Contest, order: list[str], sample: int) -> Ballot:
    first, second = (getattr(contest, side) for side in order)
    text = render(_TEMPLATE, reference=contest.reference, first=first, second=second)
    prompt = Prompt(text, schema=_SCHEMA, max_tokens=_REPLY_TOKENS, parse=_read_vote)
    temperature = chat.settings.temperature or _TEMPERATURE
    place, reason = chat.ask(prompt, sample=sample, temperature=temperature)
    return Ballot(order[0], [*order, "tie"][_PLACES.index(place)], reason)


def _read_vote(reply: str) -> tuple[str, str]:
    found = json_object(reply)
    place = str(found.get("better")).strip().lower()
    if place not in _PLACES:
        raise UnusableReply("the reply names neither summary, nor a tie")
    return place, str(found.get("reason", ""))


def preference_figures(verdicts: Sequence[Decision]) -> Figures:
    """From at least one verdict with a winner. A figure that is undefined is None."""
    _, groups = np.unique([verdict.contest.id for verdict in verdicts], return_inverse=True)
    judged = np.array([OUTCOMES.index(str(verdict.winner)) for verdict in verdicts])
    figures: Figures = {}
    for index, name in enumerate(("a_win", "b_win", "tie")):
        figures[f"{name}s"] = int(np.sum(judged == index))
        figures |= _named(f"{name}_rate", *_rate(judged == index, groups))
    scores = [
        [pair_rouge(summary, v.contest.reference) for summary in (v.contest.a, v.contest.b)]
        for v in verdicts
    ]
    for key in ROUGE_KEYS:
        a, b = np.array([[run[key] for run in both] for both in scores]).T
        by_rouge = np.select([np.isclose(a, b), a > b], [2, 0], 1)
        figures |= {f"a_{key}": float(a.mean()), f"b_{key}": float(b.mean())}
        figures |= _named(f"kappa_{key}", *_kappa_interval(judged, by_rouge, groups))
    decided = [vote for verdict in verdicts for vote in verdict.votes if vote.winner != "tie"]
    for_first = sum(vote.winner == vote.shown_first for vote in decided)
    return figures | {"first_shown_rate": for_first / len(decided) if decided else None}


def _rate(hits: np.ndarray, groups: np.ndarray) -> tuple[float, float, float]:
    """Wilson's interval, at the number of independent items that the groups are worth."""
    rate, sizes = float(hits.mean()), np.bincount(groups)
    variance = np.sum((np.bincount(groups, hits) - rate * sizes) ** 2) / len(hits) ** 2
    worth = min(rate * (1 - rate) / variance, len(hits)) if variance > 1e-12 else len(sizes)
    centre = (rate + _Z**2 / (2 * worth)) / (1 + _Z**2 / worth)
    reach = _Z * math.sqrt(rate * (1 - rate) * worth + _Z**2 / 4) / (worth + _Z**2)
    return rate, max(min(centre - reach, rate), 0.0), min(max(centre + reach, rate), 1.0)


def _kappa_interval(
    judged: np.ndarray, by_rouge: np.ndarray, groups: np.ndarray
) -> tuple[float, float, float]:
    def kappa(draws: np.ndarray) -> dict[str, float]:
        table = np.bincount(3 * judged + by_rouge, draws[groups], minlength=9).reshape(3, 3)
        total = table.sum()
        by_chance = table.sum(axis=0) @ table.sum(axis=1)
        if by_chance == total**2:
            return {"kappa": math.nan}
        return {"kappa": (total * np.trace(table) - by_chance) / (total**2 - by_chance)}

    interval = bootstrap(kappa, int(groups.max()) + 1)["kappa"]
    if interval.low == interval.high:  # One side never varied, so resampling shows nothing.
        return interval.value, math.nan, math.nan
    return interval.value, interval.low, interval.high


def _named(name: str, value: float, low: float, high: float) -> Figures:
    named = {name: value, f"{name}_low": low, f"{name}_high": high}
    return {key: None if math.isnan(number) else float(number) for key, number in named.items()}
