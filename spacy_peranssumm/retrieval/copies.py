"""Tells a copy of a thread, whole or in part, from a thread that only resembles it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ..text.words import letters
from ..threads import Thread

# Two people do not write this many letters alike by chance.
_DISTINCTIVE_LETTERS = 40
# An answer posted under this many different questions is boilerplate, such as a bot's notice.
_BOILERPLATE_QUESTIONS = 3


@dataclass(frozen=True)
class Wording:
    """A thread's text without case, spacing and punctuation."""

    id: str | None
    question: str
    context: str
    answers: tuple[str, ...]
    text: str

    @classmethod
    def of(cls, thread: Thread) -> "Wording":
        answers = tuple(filter(None, map(letters, thread.answers)))
        name = None if thread.id is None else str(thread.id)
        question, context = letters(thread.question), letters(thread.context)
        return cls(name, question, context, answers, "".join(answers))


def boilerplate(wordings: Iterable[Wording]) -> frozenset[str]:
    postings = {(answer, w.question or w.text) for w in wordings for answer in w.answers}
    counts = Counter(answer for answer, _ in postings)
    return frozenset(answer for answer, count in counts.items() if count >= _BOILERPLATE_QUESTIONS)


def same_thread(one: Wording, other: Wording, ignored: frozenset[str]) -> bool:
    """An id or a question alone proves nothing: exports reuse ids, and people ask alike."""
    if one.question and one.question == other.question:
        same_id = one.id is not None and one.id == other.id
        same_context = one.context != "" and one.context == other.context
        if same_id or same_context or any(answer in other.text for answer in one.answers):
            return True
    elif not (one.question and other.question) and (_within(one, other) or _within(other, one)):
        return True
    return one.text == other.text != "" or any(
        len(answer) >= _DISTINCTIVE_LETTERS and answer not in ignored and answer in whole.text
        for part, whole in ((one, other), (other, one))
        for answer in part.answers
    )


def _within(part: Wording, whole: Wording) -> bool:
    return bool(part.answers) and set(part.answers) <= set(whole.answers)
