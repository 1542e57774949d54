"""The mentions that count, each with its quotation. Quoted and copied words are nobody's vote."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..text.context import Role, Sentence, with_context
from ..text.cues import plain
from ..text.posts import read_answers
from ..threads import Mention, Thread

# Two people may well write "Try melatonin", but not the same twelve words.
_COPIED_WORDS = 12
_QUOTED_WORDS = 3
_QUOTATION = re.compile(r'"[^"\n]+"|“[^“”]+”')
_CONTEXT_SENTENCES = 6
_MARGIN = 300


@dataclass(frozen=True)
class Vote:
    mention: Mention
    quote: str


class Copies:
    """Remembers the threads and posts that were counted, by their hashes."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def is_copied_thread(self, thread: Thread) -> bool:
        """Whether the same people gave the same answers to the same question before."""
        people = frozenset(filter(None, thread.authors or ()))
        is_telling = len(plain(" ".join(thread.answers)).split()) >= _COPIED_WORDS
        return is_telling and self._repeats(thread.content_key(), people)

    def copied_answers(self, thread: Thread, position: int, answers: Sequence[int]) -> set[int]:
        """A long post is a copy anywhere; a short one only if its writer said it here before."""
        place = position if thread.id is None else (str(thread.id), thread.question)
        unsigned: Counter[str] = Counter()
        copied = set()
        for answer in answers:
            words = plain(thread.answers[answer])
            author = thread.authors and thread.authors[answer]
            unsigned[words] += not author
            # Unsigned posts are numbered, so that only a second export of the thread repeats them.
            writer = (place, author or unsigned[words])
            if self._repeats(words, None if len(words.split()) >= _COPIED_WORDS else writer):
                copied.add(answer)
        return copied

    def _repeats(self, *parts: object) -> bool:
        known = len(self._seen)
        self._seen.add(hash(parts))
        return len(self._seen) == known


class _Said:
    """What a thread has said so far, as runs of words, so that its length slows no look-up."""

    def __init__(self) -> None:
        self._runs: set[int] = set()

    def add(self, text: str) -> None:
        words = plain(text).split()
        self._runs.update(_runs(words, _QUOTED_WORDS), _runs(words, _COPIED_WORDS))

    def holds(self, text: str, least: int) -> bool:
        """Whether `text`, as `plain` gives it, has `least` words or more and was said before."""
        words = text.split()
        return len(words) >= least and self._runs.issuperset(_runs(words, least))


def own_votes(thread: Thread) -> Iterator[Vote]:
    """The thread's mentions, less those in words that are struck out or quoted."""
    by_answer: dict[int, list[Mention]] = {}
    for mention in thread.mentions or ():
        by_answer.setdefault(mention.answer, []).append(mention)
    if not by_answer:
        return
    said = _Said()
    said.add(f"{thread.question} {thread.context}")
    for index, sentences in enumerate(read_answers(thread)):
        answer = thread.answers[index]
        if index in by_answer and sentences:
            yield from _answer_votes(answer, sentences, by_answer[index], said)
        said.add(answer)


def _answer_votes(
    answer: str, sentences: Sequence[Sentence], mentions: Sequence[Mention], said: _Said
) -> Iterator[Vote]:
    quoted = [
        range(*found.span())
        for found in _QUOTATION.finditer(answer)
        if said.holds(plain(found[0]), _QUOTED_WORDS)
    ]
    for mention in mentions:
        position = max(0, bisect_right(sentences, mention.start, key=lambda s: s.start) - 1)
        sentence = sentences[position]
        if not (
            sentence.role in (Role.QUOTED, Role.STRUCK)
            or any(mention.start in quotation for quotation in quoted)
            or said.holds(sentence.words, _COPIED_WORDS)
        ):
            yield Vote(mention, _quote(answer, sentences, position, mention))


def _quote(answer: str, sentences: Sequence[Sentence], position: int, mention: Mention) -> str:
    """The sentence as written, with the heading, condition or verdict that it depends on."""
    context = with_context(sentences, position, _CONTEXT_SENTENCES) or [position]
    near = [
        sentence
        for sentence in sentences[context[0] : context[-1] + 1]
        if mention.start - _MARGIN <= sentence.start and sentence.end <= mention.end + _MARGIN
    ]
    # Only the mention's own sentence is ever cut.
    near.append(sentences[position])
    start = min(mention.start, *(sentence.start for sentence in near))
    end = max(mention.end, *(sentence.end for sentence in near))
    if start < (limit := mention.start - _MARGIN):
        start = answer.find(" ", limit, mention.start) + 1 or limit
    if end > (limit := mention.end + _MARGIN):
        end = max(answer.rfind(" ", mention.end, limit), mention.end)
    return answer[start:end].strip()


def _runs(words: Sequence[str], size: int) -> Iterator[int]:
    return map(hash, zip(*(words[skip:] for skip in range(size)), strict=False))
