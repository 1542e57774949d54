"""The thread format: input, output, example bank and gold are all this one record."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

from .errors import InputError
from .labels import STANCES

Record = dict[str, Any]
Item = TypeVar("Item")

_SPAN_FIELDS = ("answer", "start", "end", "label", "text")
_MENTION_FIELDS = ("answer", "start", "end", "text", "item", "stances")
_THREAD_FIELDS = frozenset(
    "id question context answers spans summaries citations error annotation_counts".split()
)
_WHY_MISSING = {"notices": "by a bot or moderator", "no_text": "with no text"}
_EXPORT_FIELDS = ("answer_ids", "answer_fields", "question_fields", "left_out")


@dataclass(frozen=True)
class Span:
    """A passage of an answer with its label, so that `answers[answer][start:end] == text`.

    Args:
        answer: The answer's index in its thread.
        start: Where the passage begins in the answer, in code points.
        end: Where it ends.
        label: A perspective such as "SUGGESTION", or a label of your own.
        text: The passage.
        extra: Any further fields, such as the tagger's "score".
    """

    answer: int
    start: int
    end: int
    label: str
    text: str
    extra: Record = field(default_factory=dict, hash=False)

    def to_record(self) -> Record:
        return {name: getattr(self, name) for name in _SPAN_FIELDS} | self.extra


@dataclass(frozen=True)
class Mention:
    """A phrase that names a remedy, cause or other thing on which the writer takes a position.

    Args:
        answer: The answer's index in its thread.
        start: Where the phrase begins in the answer, in code points.
        end: Where it ends.
        text: The phrase.
        item: The thing's plain name.
        stances: Such as "advised" or "failed". Empty where the model is unsure.
        extra: Any further fields, such as the tagger's "score".
    """

    answer: int
    start: int
    end: int
    text: str
    item: str
    stances: tuple[str, ...] = ()
    extra: Record = field(default_factory=dict, hash=False)

    def to_record(self) -> Record:
        record = {name: getattr(self, name) for name in _MENTION_FIELDS}
        return record | {"stances": list(self.stances)} | self.extra


@dataclass(frozen=True)
class Citation:
    """One sentence of a summary, by offsets, and the indices of the spans behind it."""

    start: int
    end: int
    spans: tuple[int, ...]

    def to_record(self) -> Record:
        return asdict(self) | {"spans": list(self.spans)}


@dataclass(frozen=True)
class Summary:
    text: str
    citations: tuple[Citation, ...] = ()


@dataclass(frozen=True)
class Thread:
    """A question with its answers, and whatever has been found in them.

    Args:
        answers: The replies' texts.
        id: The thread's name in its forum.
        question: The title of the opening post.
        context: The text of the opening post.
        spans: None if nothing has looked for them, and empty if none was found.
        summaries: The summary of each label that has a span.
        citations: For each summary, its parts and the spans behind them.
        error: Why annotating failed.
        annotation_counts: How often events such as "dropped_quotes" happened on the way.
        extra: Any further fields, which are carried through.
        asker: The pseudonym of whoever asked.
        authors: The pseudonym of each answer's writer, None where unknown.
        mentions: None if nothing has looked for them, and empty if none was found.
    """

    answers: list[str]
    id: str | int | None = None
    question: str = ""
    context: str = ""
    spans: list[Span] | None = None
    summaries: dict[str, str] | None = None
    citations: dict[str, list[Citation]] | None = None
    error: str | None = None
    annotation_counts: dict[str, int] = field(default_factory=dict)
    extra: Record = field(default_factory=dict)
    asker: str | None = None
    authors: list[str | None] | None = None
    mentions: list[Mention] | None = None

    @classmethod
    def from_record(cls, record: object) -> "Thread":
        """Check a parsed JSON object. The caller adds file and line to the InputError."""
        if not isinstance(record, Mapping):
            raise InputError('a thread must be an object such as {"answers": ["..."]}')
        answers = record.get("answers")
        if not isinstance(answers, list | tuple) or not all(isinstance(a, str) for a in answers):
            raise InputError('"answers" must be a list of strings')
        spans = _optional(record, "spans", list, "a list")
        summaries = _optional(record, "summaries", dict, "an object")
        if summaries and not all(isinstance(text, str) for text in summaries.values()):
            raise InputError('each value of "summaries" must be a string')
        later = _later_fields(record, answers)
        known = _THREAD_FIELDS | later.keys()
        thread = cls(
            answers=list(answers),
            id=_optional(record, "id", str | int, "a string or an integer"),
            question=_optional(record, "question", str, "a string") or "",
            context=_optional(record, "context", str, "a string") or "",
            spans=None if spans is None else [_read_span(span, answers) for span in spans],
            summaries=summaries,
            citations=_read_citations(record, summaries or {}, len(spans or ())),
            error=_optional(record, "error", str, "a string"),
            annotation_counts=_optional(record, "annotation_counts", dict, "an object") or {},
            extra={key: value for key, value in record.items() if key not in known},
            **later,
        )
        try:
            "".join([thread.question, thread.context, *answers]).encode()
        except UnicodeEncodeError as error:
            raise InputError(
                "the text holds half of a surrogate pair (a cut emoji); remove it"
            ) from error
        return thread

    def to_record(self) -> Record:
        record: Record = {} if self.id is None else {"id": self.id}
        record |= {"question": self.question, "context": self.context, "answers": self.answers}
        record |= self.extra
        if self.asker is not None:
            record["asker"] = self.asker
        if self.authors is not None:
            record["authors"] = self.authors
        if self.spans is not None:
            record["spans"] = [span.to_record() for span in self.spans]
        if self.mentions is not None:
            record["mentions"] = [mention.to_record() for mention in self.mentions]
        if self.summaries is not None:
            record["summaries"] = self.summaries
        if self.citations is not None:
            record["citations"] = {
                label: [citation.to_record() for citation in citations]
                for label, citations in self.citations.items()
            }
        if self.annotation_counts:
            record["annotation_counts"] = self.annotation_counts
        if self.error is not None:
            record["error"] = self.error
        return record

    def to_json(self) -> str:
        return json.dumps(self.to_record(), ensure_ascii=False)

    def unlabelled(self) -> "Thread":
        return replace(
            self,
            spans=None,
            mentions=None,
            summaries=None,
            citations=None,
            error=None,
            annotation_counts={},
        )

    def failed(self, cause: str) -> "Thread":
        return replace(self.unlabelled(), error=cause)

    def with_summaries(self, summaries: Mapping[str, Summary]) -> "Thread":
        return replace(
            self,
            summaries={label: summary.text for label, summary in summaries.items()},
            citations={label: list(summary.citations) for label, summary in summaries.items()},
        )

    def with_counts(self, **counts: int) -> "Thread":
        """Add to `annotation_counts`; zeros are left out."""
        totals = dict(self.annotation_counts)
        for name, count in counts.items():
            if count:
                totals[name] = totals.get(name, 0) + count
        return replace(self, annotation_counts=totals)

    def labels(self) -> list[str]:
        """The labels that have a span, in order of first appearance."""
        return list(dict.fromkeys(span.label for span in self.spans or ()))

    def span_texts(self, label: str) -> list[str]:
        return [span.text for span in self.spans or () if span.label == label]

    def content_key(self) -> str:
        """Equal for copies of a thread, whatever their ids, case, spacing and answer order."""
        question, *answers = (
            "".join(text.casefold().split()) for text in (self.question, *self.answers)
        )
        parts = [question, *sorted(filter(None, answers))]
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _optional(record: Mapping[str, Any], name: str, kind: Any, described: str) -> Any:
    value = record.get(name)
    if value is not None and (not isinstance(value, kind) or isinstance(value, bool)):
        raise InputError(f'"{name}" must be {described}')
    return value


def _later_fields(record: Mapping[str, Any], answers: Sequence[str]) -> Record:
    """An export may use these names for something else, such as a count; that stays in `extra`."""
    asker, authors, mentions = map(record.get, ("asker", "authors", "mentions"))
    fields: Record = {}
    if isinstance(asker, str):
        fields["asker"] = asker
    names = isinstance(authors, list) and all(isinstance(name, str | None) for name in authors)
    if names and len(record["authors"]) == len(answers):
        fields["authors"] = list(record["authors"])
    if isinstance(mentions, list) and all(
        isinstance(mention, Mapping) and "answer" in mention for mention in mentions
    ):
        fields["mentions"] = [_read_mention(mention, answers) for mention in mentions]
    return fields


def _read_span(record: object, answers: Sequence[str]) -> Span:
    if not isinstance(record, Mapping):
        raise InputError('each item of "spans" must be an object')
    answer, start, end, text = _read_place(record, answers, "span")
    label = record.get("label")
    if not isinstance(label, str) or not label:
        raise InputError('a span needs a "label"')
    extra = {key: value for key, value in record.items() if key not in _SPAN_FIELDS}
    return Span(answer, start, end, label, text, extra)


def _read_mention(record: Mapping[str, Any], answers: Sequence[str]) -> Mention:
    answer, start, end, text = _read_place(record, answers, "mention")
    item = _optional(record, "item", str, "a string") or text.lower()
    stances = _optional(record, "stances", list, "a list") or []
    if not all(isinstance(stance, str) and stance in STANCES for stance in stances):
        raise InputError(f'a mention\'s "stances" must be among {", ".join(STANCES)}')
    extra = {key: value for key, value in record.items() if key not in _MENTION_FIELDS}
    return Mention(answer, start, end, text, item, tuple(stances), extra)


def _read_place(
    record: Mapping[str, Any], answers: Sequence[str], kind: str
) -> tuple[int, int, int, str]:
    answer, start, end, text = map(record.get, ("answer", "start", "end", "text"))
    if not (type(answer) is int and type(start) is int and type(end) is int):
        raise InputError(f'a {kind} needs the integers "answer", "start" and "end"')
    if not 0 <= answer < len(answers) or not 0 <= start < end <= len(answers[answer]):
        raise InputError(f"the {kind} {start}-{end} lies outside answer {answer}; fix its offsets")
    actual = answers[answer][start:end]
    if text is not None and text != actual:
        raise InputError(
            f'the {kind} {start}-{end} of answer {answer} does not match its "text"; '
            "give offsets in code points"
        )
    return answer, start, end, actual


def _read_citations(
    record: Mapping[str, Any], summaries: Mapping[str, str], span_count: int
) -> dict[str, list[Citation]] | None:
    by_label = _optional(record, "citations", dict, "an object")
    if by_label is None:
        return None
    try:
        citations = {
            label: [Citation(item["start"], item["end"], tuple(item["spans"])) for item in items]
            for label, items in by_label.items()
        }
        in_range = all(
            0 <= citation.start <= citation.end <= len(summaries.get(label, ""))
            and all(index in range(span_count) for index in citation.spans)
            for label, items in citations.items()
            for citation in items
        )
    except (KeyError, TypeError) as error:
        raise InputError('a citation needs "start", "end" and "spans"') from error
    if not in_range:
        raise InputError(
            'a citation points outside its summary or the spans; fix or remove "citations"'
        )
    return citations


def answer_id(thread: Thread, answer: int) -> str | int | None:
    """The id that the answer's post has in the export."""
    return _beside_answer(thread, "answer_ids", answer)


def answer_fields(thread: Thread, answer: int) -> Record:
    """The answer's own fields, such as its score and date. In a table, its row's other columns."""
    return _scalars(_beside_answer(thread, "answer_fields", answer))


def thread_fields(thread: Thread) -> Record:
    """The thread's own fields, such as its topic, and those of its opening post."""
    own = {name: value for name, value in thread.extra.items() if name not in _EXPORT_FIELDS}
    return _scalars(thread.extra.get("question_fields")) | _scalars(own)


def left_out(thread: Thread) -> Counter[str]:
    """Replies that are not among the answers, by words that follow any number, as "deleted"."""
    counts = thread.extra.get("left_out")
    items = counts.items() if isinstance(counts, dict) else ()
    return Counter(
        {_WHY_MISSING.get(why, why.replace("_", " ")): n for why, n in items if type(n) is int}
    )


def in_batches(items: Iterable[Item], characters: int, most: int = 64) -> Iterator[list[Item]]:
    """Units of work, each closed at `most` items or at so many characters of answers."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += sum(map(len, item.answers)) if isinstance(item, Thread) else 0
        if len(batch) == most or size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _beside_answer(thread: Thread, name: str, answer: int) -> Any:
    values = thread.extra.get(name)
    fits = isinstance(values, list) and len(values) == len(thread.answers)
    return values[answer] if fits and values else None


def _scalars(fields: object) -> Record:
    """Single values, and lists of words such as tags, which are joined."""
    found: Record = {}
    for name, value in fields.items() if isinstance(fields, dict) else ():
        if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
            found[name] = ", ".join(value)
        elif isinstance(value, str | int | float):
            found[name] = value
    return found
