"""Where a thread's posts lie in a Doc's text."""

from dataclasses import dataclass
from itertools import accumulate

from ..threads import Thread

# Blank lines to a reader, yet unlike anything people type: spaCy's Corpus keeps only the text of
# a Doc, and the posts must still be told apart.
_AFTER_HEADER = "\n\u2028\n"
_BEFORE_ANSWER = "\n\u2029\n"


@dataclass(frozen=True)
class Layout:
    """Character ranges."""

    question: tuple[int, int]
    context: tuple[int, int]
    answers: list[tuple[int, int]]

    @classmethod
    def from_text(cls, text: str) -> "Layout":
        """Plain text is one answer."""
        header, *answers = text.split(_BEFORE_ANSWER)
        question, marker, context = header.partition(_AFTER_HEADER)
        if not marker:
            return cls((0, 0), (0, 0), [(0, len(text))])
        return lay_out(Thread(answers, question=question, context=context))[1]

    def thread_in(self, text: str) -> Thread:
        question, context, *answers = (
            text[start:end] for start, end in (self.question, self.context, *self.answers)
        )
        return Thread(answers, question=question, context=context)


def lay_out(thread: Thread) -> tuple[str, Layout]:
    pieces = [thread.question, _AFTER_HEADER, thread.context]
    for answer in thread.answers:
        pieces += [_BEFORE_ANSWER, answer]
    edges = list(accumulate(map(len, pieces), initial=0))
    question, context, *answers = zip(edges[::2], edges[1::2], strict=True)
    return "".join(pieces), Layout(question, context, answers)
