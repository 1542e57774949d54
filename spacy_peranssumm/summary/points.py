"""Spans widened to whole sentences, with near-duplicates folded into one point."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

from ..threads import Span, Thread
from .sentences import Sentence, read_sentences
from .words import NEGATIONS, stems

_NEGATING = NEGATIONS | {"avoid"}


@dataclass(eq=False)
class Point:
    """One sentence. `quoted` adds those it needs, by position in the answer."""

    answer: int
    position: int
    quoted: dict[int, str]
    stems: frozenset[str]
    negated: bool
    spans: set[int] = field(default_factory=set)
    answers: set[int] = field(default_factory=set)
    confidence: float = 0.0

    @property
    def text(self) -> str:
        return self.quoted[self.position]


def find_points(thread: Thread) -> dict[str, list[Point]]:
    """The points of each label, in the thread's order. Each answer is read once."""
    by_answer: dict[int, list[tuple[int, Span]]] = defaultdict(list)
    for index, span in enumerate(thread.spans or ()):
        by_answer[span.answer].append((index, span))
    folded: dict[str, dict[tuple[str, ...], Point]] = {label: {} for label in thread.labels()}
    for answer, spans in sorted(by_answer.items()):
        sentences = read_sentences(thread.answers[answer])
        for label, covered in _covered(thread.answers[answer], sentences, spans).items():
            for position, owners in sorted(covered.items()):
                sentence = sentences[position]
                context = {position, *sentence.needs}
                # "It worked" agrees with another "It worked" only if "it" is the same thing.
                antecedent = {position - 1} if position and sentence.refers_back else set()
                key = tuple(sentences[at].gist for at in sorted(context | antecedent))
                key += (str(sum(at < position for at in context | antecedent)),)
                if key not in folded[label]:
                    shown = sorted(context | {at for at in antecedent if at in covered})
                    quoted = {at: sentences[at].text for at in shown}
                    negated = not _NEGATING.isdisjoint(sentence.tokens)
                    folded[label][key] = Point(
                        answer, position, quoted, stems(sentence.tokens), negated
                    )
                point = folded[label][key]
                point.answers.add(answer)
                point.spans.update(owners)
                point.confidence = max(point.confidence, *owners.values())
    return {label: list(points.values()) for label, points in folded.items()}


def _covered(
    answer: str, sentences: list[Sentence], spans: list[tuple[int, Span]]
) -> dict[str, dict[int, dict[int, float]]]:
    """Label -> position of a sentence -> index of a span that has a word of it -> confidence."""
    ends = [sentence.end for sentence in sentences]
    covered: dict[str, dict[int, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for index, span in spans:
        score = span.extra.get("score")
        confidence = score if isinstance(score, float) and 0 < score < 1 else 1.0
        position = bisect_right(ends, span.start)
        while position < len(sentences) and sentences[position].start < span.end:
            sentence = sentences[position]
            shared = answer[max(span.start, sentence.start) : min(span.end, sentence.end)]
            if any(map(str.isalnum, shared)):
                covered[span.label][position][index] = confidence
            position += 1
    return covered
