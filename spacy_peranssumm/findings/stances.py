"""Gives threads the mentions that they lack, and has a model settle the unsure stances."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ..errors import ThreadError
from ..labels import STANCES
from ..llm import Chat, Prompt, UnusableReply, json_object, object_schema, ordered_map
from ..llm.templates import read_template, render
from ..local.mentions import own_chances
from ..local.stances import judge_stances
from ..local.tagger import Tagger
from ..models.hub import STANCE_MODEL
from ..threads import Mention, Thread
from .selection import Choice

JUDGED_BY = "stance_model"
LOCAL_JUDGE = f"the shipped tagger and a tuned {STANCE_MODEL}"

Judge = Callable[[Sequence[Thread]], list[Thread]]

_TEMPLATE = read_template(str(Path(__file__).with_name("prompts") / "stances.jinja"))
_VERDICTS = (*STANCES, "none", "unclear")
_LIST = {"type": "array", "items": {"type": "string", "enum": list(_VERDICTS)}}
_MOST_PHRASES = 12
_MARGIN = 1500
_QUESTION_LENGTH = 600


def with_mentions(chosen: Sequence[Choice]) -> list[Thread]:
    """The shipped tagger reads the threads in which nothing has looked for mentions."""
    lacking = [_english_part(choice) for choice in chosen if choice.thread.mentions is None]
    found = iter(shipped_tagger().mentions(lacking) if lacking else ())
    threads = (choice.thread for choice in chosen)
    return [t if t.mentions is not None else replace(t, mentions=next(found)) for t in threads]


def _english_part(choice: Choice) -> Thread:
    answers = enumerate(choice.thread.answers)
    english = ["" if n in choice.foreign_answers else answer for n, answer in answers]
    return replace(choice.thread, answers=english)


def judge_locally(threads: Sequence[Thread]) -> list[Thread]:
    """The default `Judge`. It needs no model if none of the mentions is a tagger's."""
    return [
        replace(
            thread,
            mentions=[
                judged(m, LOCAL_JUDGE) if is_first_guess(m) else m for m in thread.mentions or ()
            ],
        )
        for thread in judge_stances(threads)
    ]


def is_first_guess(mention: Mention) -> bool:
    """Whether it holds a tagger's first guess, which a judge has yet to settle."""
    return own_chances(mention) is not None


def judged(mention: Mention, model: str) -> Mention:
    """Settled, so that threads which are saved and counted again give the same findings."""
    extra = {key: value for key, value in mention.extra.items() if key != "chances"}
    return replace(mention, extra=extra | {JUDGED_BY: model})


@cache
def shipped_tagger() -> Tagger:
    return Tagger.shipped()


class ChatJudge:
    """A `Judge` that asks a language model, one answer a request.

    Where a request fails, its mentions are unclear and `failures` holds the cause.
    """

    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self.failures: list[str] = []

    def __call__(self, threads: Sequence[Thread]) -> list[Thread]:
        requests = [(at, group) for at, thread in enumerate(threads) for group in _groups(thread)]
        replies = ordered_map(
            lambda request: self._judge(threads[request[0]], request[1]),
            requests,
            self._chat.workers,
        )
        mentions = [[m for m in thread.mentions or () if not _is_open(m)] for thread in threads]
        for (at, _), reply in zip(requests, replies, strict=True):
            mentions[at] += reply
        return [
            replace(thread, mentions=sorted(found, key=lambda m: (m.answer, m.start)))
            for thread, found in zip(threads, mentions, strict=True)
        ]

    def _judge(self, thread: Thread, mentions: Sequence[Mention]) -> list[Mention]:
        try:
            verdicts = self._chat.ask(_prompt(thread, mentions))
        except ThreadError as error:
            self.failures.append(f"Thread {thread.id}, answer {mentions[0].answer}: {error}")
            verdicts = [{"unclear"}] * len(mentions)
        return [
            judged(replace(mention, stances=_stances(verdict)), str(self._chat.settings.name))
            for mention, verdict in zip(mentions, verdicts, strict=True)
            if verdict != {"none"}
        ]


def _is_open(mention: Mention) -> bool:
    """A stance that came with the input from anyone but our own models stands."""
    return is_first_guess(mention) or JUDGED_BY in mention.extra or not mention.stances


def _groups(thread: Thread) -> list[list[Mention]]:
    """Mentions that are near each other in one answer, so that any prompt is short."""
    groups: list[list[Mention]] = []
    for mention in sorted(
        filter(_is_open, thread.mentions or ()), key=lambda m: (m.answer, m.start)
    ):
        first = groups[-1][0] if groups and len(groups[-1]) < _MOST_PHRASES else None
        if first and first.answer == mention.answer and mention.end - first.start < 2 * _MARGIN:
            groups[-1].append(mention)
        else:
            groups.append([mention])
    return groups


def _prompt(thread: Thread, mentions: Sequence[Mention]) -> Prompt:
    start, end = max(0, mentions[0].start - _MARGIN), mentions[-1].end + _MARGIN
    text = render(
        _TEMPLATE,
        question=f"{thread.question}\n{thread.context}".strip()[:_QUESTION_LENGTH],
        answer=thread.answers[mentions[0].answer][start:end],
        phrases=[mention.text for mention in mentions],
        stances=STANCES,
    )
    keys = [str(number + 1) for number in range(len(mentions))]
    schema = object_schema(dict.fromkeys(keys, _LIST))
    return Prompt(text, schema=schema, max_tokens=64 + 24 * len(keys), parse=partial(_read, keys))


def _read(keys: Sequence[str], reply: str) -> list[set[str]]:
    found = json_object(reply)
    verdicts = [
        {str(word).strip().lower() for word in (given if isinstance(given, list) else [given])}
        for given in (found.get(key, "missing") for key in keys)
    ]
    if not all(verdict <= set(_VERDICTS) for verdict in verdicts):
        raise UnusableReply("the reply does not give each thing a stance")
    return verdicts


def _stances(verdict: set[str]) -> tuple[str, ...]:
    """A verdict that also says "none" or "unclear" is no sure one."""
    return tuple(name for name in STANCES if name in verdict) if verdict <= STANCES.keys() else ()
