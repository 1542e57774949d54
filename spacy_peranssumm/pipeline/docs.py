"""Threads as Docs and back.

Whatever a Doc's text and spans do not say is kept in the attributes of a span group, which
survive every DocBin, with or without user data.
"""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from itertools import pairwise, tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from ..errors import InputError
from ..formats.limits import within_limits
from ..threads import Citation, Span, Thread
from .layout import Layout, lay_out

SPANS_KEY = "perspectives"
_STATE_KEY = "peranssumm_thread"
_FORMAT = 1
_EXTENSIONS = {"summaries": "summaries", "citations": "citations", "peranssumm_error": "error"}


def make_doc(nlp: Language, thread: Thread | Mapping[str, Any]) -> Doc:
    """A Doc for a thread or its record. Spans and summaries come along, so gold stays gold."""
    if not isinstance(thread, Thread):
        thread = Thread.from_record(thread)
    text, layout = lay_out(within_limits(thread))
    doc = nlp.tokenizer(text)
    # As JSON, since msgpack turns lists into tuples and refuses long integers.
    fields = json.dumps({"id": thread.id, "extra": thread.extra}, default=str)
    _state(doc, create=True).update(layout=asdict(layout), fields=fields)
    return annotate_doc(doc, thread)


def doc_to_thread(doc: Doc) -> Thread:
    """The thread that a Doc holds; `.to_record()` gives it in the thread format."""
    state, text = _state(doc), doc.text
    layout = _layout(doc)
    thread = layout.thread_in(text)
    citations = state.get("citations")
    if citations is not None:
        citations = {
            label: [Citation(item["start"], item["end"], tuple(item["spans"])) for item in items]
            for label, items in citations.items()
        }
    return replace(
        thread,
        **json.loads(state.get("fields", "{}")),
        spans=list(_read_spans(doc, text, layout)) if SPANS_KEY in doc.spans else None,
        summaries=state.get("summaries"),
        citations=citations,
        error=state.get("error"),
        annotation_counts=dict(state.get("annotation_counts") or {}),
    )


def annotate_doc(doc: Doc, thread: Thread) -> Doc:
    """Put the annotations of `thread`, which must be the Doc's own, on the Doc."""
    record, state = thread.to_record(), _state(doc, create=True)
    for name in ("summaries", "citations", "error", "annotation_counts"):
        state[name] = record.get(name)
    if thread.spans is None:
        doc.spans.pop(SPANS_KEY, None)
    elif SPANS_KEY not in doc.spans or thread.spans != doc_to_thread(doc).spans:
        _write_spans(doc, thread.spans)
    return doc


def through_docs(nlp: Language, threads: Iterable[Thread]) -> Iterator[Thread]:
    """Run a pipeline that has other components beside ours."""
    ours, theirs = tee(threads)
    docs = nlp.pipe(make_doc(nlp, Thread([]) if size_problem(t) else t) for t in theirs)
    for thread, doc in zip(ours, docs, strict=True):
        problem = size_problem(thread)
        yield thread.failed(problem) if problem else doc_to_thread(doc)


def size_problem(thread: Thread) -> str | None:
    try:
        within_limits(thread)
    except InputError as error:
        return str(error)
    return None


def is_thread(doc: Doc) -> bool:
    return _STATE_KEY in doc.spans


def register_extensions() -> None:
    """Leaves alone an extension of the same name that another package has set."""
    for extension, name in _EXTENSIONS.items():
        if not Doc.has_extension(extension):
            Doc.set_extension(extension, getter=partial(_get, name), setter=partial(_set, name))


def _get(name: str, doc: Doc) -> Any:
    return _state(doc).get(name)


def _set(name: str, doc: Doc, value: Any) -> None:
    _state(doc, create=value is not None)[name] = value


def _state(doc: Doc, *, create: bool = False) -> dict[str, Any]:
    if create and not is_thread(doc):
        doc.spans[_STATE_KEY] = SpanGroup(doc, name=_STATE_KEY, attrs={"format": _FORMAT})
    state = doc.spans[_STATE_KEY].attrs if is_thread(doc) else {}
    if state.get("format", _FORMAT) > _FORMAT:
        raise InputError("This Doc was written by a later spacy_peranssumm; upgrade it.")
    return state


def _layout(doc: Doc) -> Layout:
    stored = _state(doc).get("layout")
    return Layout(**stored) if stored else Layout.from_text(doc.text)


def _write_spans(doc: Doc, spans: list[Span]) -> None:
    answers = _layout(doc).answers
    places = [(answers[s.answer][0] + s.start, answers[s.answer][0] + s.end) for s in spans]
    doc.spans.pop(SPANS_KEY, None)
    _split_tokens(doc, {edge for place in places for edge in place})
    members, details = [], []
    for span, (start, end) in zip(spans, places, strict=True):
        member = doc.char_span(start, end, span.label, alignment_mode="expand")
        if member is not None:
            members.append(member)
            details.append([member.start_char, member.end_char, span.label, start, end, span.extra])
    attrs: dict[str, Any] = {"details": json.dumps(details)}
    if len(members) == len(spans) and all("score" in span.extra for span in spans):
        attrs["scores"] = [span.extra["score"] for span in spans]  # where spancat has them
    doc.spans[SPANS_KEY] = SpanGroup(doc, name=SPANS_KEY, spans=members, attrs=attrs)


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """Make each edge a token boundary, unless that would disturb others' annotations."""
    cuts: dict[int, list[int]] = {}
    for edge in sorted(edges):
        for token in doc.char_span(edge, edge + 1, alignment_mode="expand") or ():
            if token.idx < edge < token.idx + len(token):
                cuts.setdefault(token.i, []).append(edge - token.idx)
    annotated = (doc.has_annotation(name) for name in ("DEP", "TAG", "ENT_IOB"))
    if not cuts or any(map(len, doc.spans.values())) or any(annotated):
        return
    with doc.retokenize() as retokenizer:
        for index, offsets in cuts.items():
            token = doc[index]
            words = [token.text[start:end] for start, end in pairwise([0, *offsets, len(token)])]
            retokenizer.split(token, words, heads=[(token, part) for part in range(len(words))])


def _read_spans(doc: Doc, text: str, layout: Layout) -> Iterator[Span]:
    """A span that another component put there is cut to the answers that it touches."""
    group = doc.spans[SPANS_KEY]
    details: dict[tuple[Any, ...], list[list[Any]]] = {}
    for detail in json.loads(group.attrs.get("details", "[]")):
        details.setdefault(tuple(detail[:3]), []).append(detail[3:])
    answer_ends = [end for _, end in layout.answers]
    for member in group:
        known = details.get((member.start_char, member.end_char, member.label_))
        start, end, extra = known.pop(0) if known else (member.start_char, member.end_char, {})
        for index in range(bisect_right(answer_ends, start), len(answer_ends)):
            shift, answer_end = layout.answers[index]
            if shift >= end:
                break
            left, right = max(start, shift), min(end, answer_end)
            if left < right:
                yield Span(
                    index, left - shift, right - shift, member.label_, text[left:right], extra
                )
