"""Label Studio: tasks with our spans and summaries as predictions, and their corrected export."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from xml.sax.saxutils import quoteattr

from ..errors import InputError
from ..labels import PERSPECTIVES, STANCES
from ..text.items import item_name
from ..threads import Citation, Mention, Record, Span, Thread
from .records import field_of

_VERSION = 1
_SUMMARY = "summary_"
_STANCE = "stance"
_UNCLEAR = "unclear"
_COLOURS = ("#D55E00", "#009E73", "#0072B2", "#CC79A7", "#E69F00", "#56B4E9")


def _offered_labels(found: set[str]) -> list[str]:
    """The labels that were found, with all five perspectives unless they are a set of their own."""
    is_custom = found and not found & PERSPECTIVES.keys()
    return [*(() if is_custom else PERSPECTIVES), *sorted(found - PERSPECTIVES.keys())]


def labelling_config(found: set[str], *, stances: bool = False) -> str:
    """The project's labelling interface. The tasks depend on its names."""
    colours = dict(zip(_offered_labels(found), cycle(_COLOURS)))
    lines = ['<Header value="$question"/>', '<Text name="context" value="$context"/>']
    lines.append('<Labels name="label" toName="text">')
    lines += [f'  <Label value={quoteattr(n)} background="{colours[n]}"/>' for n in colours]
    lines.append("</Labels>")
    if stances:
        lines.append(f'<Labels name="{_STANCE}" toName="text" choice="multiple">')
        lines += [f'  <Label value="{name}"/>' for name in (*STANCES, _UNCLEAR)]
        lines.append("</Labels>")
    lines.append('<Text name="text" value="$text"/>')
    for label in colours:
        lines.append(f'<Header size="5" value={quoteattr(f"{label} summary")}/>')
        settings = 'toName="text" rows="3" editable="true" maxSubmissions="1"'
        lines.append(f"<TextArea name={quoteattr(_SUMMARY + label)} {settings}/>")
    return "<View>\n" + "".join(f"  {line}\n" for line in lines) + "</View>\n"


def label_studio_task(thread: Thread, *, stances: bool = False) -> Record:
    """With `stances`, or if the thread has mentions, the task asks for mentions too.

    `thread` is a string because Label Studio's database reorders objects and rounds numbers.
    """
    text, starts = _joined(thread.answers)
    data: Record = {"question": thread.question, "context": thread.context, "text": text}
    data |= {"thread": json.dumps(thread.to_record()), "peranssumm_version": _VERSION}
    regions: list[tuple[str, Span | Mention, list[str]]]
    regions = [("label", span, [span.label]) for span in thread.spans or ()]
    if stances or thread.mentions is not None:
        data["stances"] = True
        regions += [(_STANCE, m, [*m.stances] or [_UNCLEAR]) for m in thread.mentions or ()]
    if thread.spans is None and not regions:
        return {"data": data}
    results: list[Record] = []

    def add(control: str, kind: str, **value: object) -> None:
        names = {"id": f"r{len(results)}", "from_name": control, "to_name": "text"}
        results.append(names | {"type": kind, "value": value})

    for control, mark, labels in regions:
        start, end = starts[mark.answer] + mark.start, starts[mark.answer] + mark.end
        add(control, "labels", start=start, end=end, text=mark.text, labels=labels)
    for label, summary in (thread.summaries or {}).items():
        add(_SUMMARY + label, "textarea", text=[summary])
    return {"data": data, "predictions": [{"model_version": "peranssumm", "result": results}]}


def is_label_studio(record: Record) -> bool:
    data = record.get("data")
    return "peranssumm_version" in record or (
        isinstance(data, dict) and ("peranssumm_version" in data or "annotations" in record)
    )


def label_studio_thread(task: Record) -> Thread:
    """An exported task that nobody submitted comes back unlabelled: a prediction is not gold."""
    if "peranssumm_version" in task:
        raise InputError("this is Label Studio's JSON-MIN export; export as JSON instead")
    data = task["data"]
    if data.get("peranssumm_version") != _VERSION:
        raise InputError("this release did not make the task; import `convert --to label-studio`")
    try:
        thread = Thread.from_record(json.loads(field_of(data, "thread", str)))
    except json.JSONDecodeError as error:
        raise InputError('the task\'s "thread" was changed; import the task again') from error
    if data.get("text") != _joined(thread.answers)[0]:
        raise InputError('the task\'s "text" was changed; import the task again')
    stances = bool(data.get("stances"))
    if "annotations" not in task:  # Not an export, but tasks as they were written.
        predictions = field_of(task, "predictions", list, [])
        written = label_studio_task(thread, stances=stances).get("predictions")
        if not predictions or predictions == written:
            return thread
        return _corrected(thread, field_of(predictions[-1], "result", list), stances)
    annotations = field_of(task, "annotations", list, [])
    submitted = [item for item in annotations if not field_of(item, "was_cancelled", bool, False)]
    if not submitted:
        return thread.unlabelled()
    chosen = max(reversed(submitted), key=_precedence)
    return _corrected(thread, field_of(chosen, "result", list), stances)


def _precedence(item: Record) -> tuple[bool, str]:
    return field_of(item, "ground_truth", bool, False), field_of(item, "updated_at", str, "")


def _joined(answers: list[str]) -> tuple[str, list[int]]:
    text, starts = "", []
    for number, answer in enumerate(answers, 1):
        text += ("\n\n" if text else "") + f"[Answer {number}]\n"
        starts.append(len(text))
        # A browser would count CR LF as one character, and the database refuses NUL.
        text += re.sub("[\r\0]", " ", answer)
    return text, starts


def _corrected(thread: Thread, results: list[Record], stances: bool) -> Thread:
    text, starts = _joined(thread.answers)
    spans: list[Span] = []
    stance_regions: list[Span] = []
    summaries = {}
    for result in results:
        kind, control = field_of(result, "type", str), field_of(result, "from_name", str, "")
        if kind == "labels":
            regions = stance_regions if control == _STANCE else spans
            regions += _spans(field_of(result, "value", dict), text, starts, thread.answers)
        elif kind == "textarea" and control.startswith(_SUMMARY):
            lines = field_of(result.get("value"), "text", list | str)
            summary = lines if isinstance(lines, str) else " ".join(map(str, lines))
            summaries[control.removeprefix(_SUMMARY)] = summary
    # A span that stays in its place keeps its score.
    known = {_identity(span): span for span in [*spans, *(thread.spans or ())]}
    spans = [known[identity] for identity in sorted(set(map(_identity, spans)))]
    labels = {span.label for span in spans}
    summaries = {
        label: text for label, text in summaries.items() if label in labels and text.strip()
    }
    return replace(
        thread,
        spans=spans,
        mentions=_mentions(stance_regions, thread) if stances else thread.mentions,
        summaries=summaries if summaries or thread.summaries is not None else None,
        citations=_surviving_citations(thread, spans, summaries),
        error=None,
    )


def _mentions(regions: list[Span], thread: Thread) -> list[Mention]:
    """Regions at one place are one mention. One that stays in its place keeps its item."""
    labels: dict[tuple[int, int, int, str], set[str]] = {}
    for region in regions:
        place = (region.answer, region.start, region.end, region.text)
        labels.setdefault(place, set()).add(region.label)
    before = {(m.answer, m.start, m.end, m.text): m for m in thread.mentions or ()}
    mentions = []
    for place, given in sorted(labels.items()):
        old = before.get(place) or Mention(*place, item_name(place[-1]) or place[-1].lower())
        stances = tuple(name for name in STANCES if name in given)
        same = set(stances) == set(old.stances)
        mentions.append(old if same else replace(old, stances=stances, extra={}))
    return mentions


def _identity(span: Span) -> tuple[int, int, int, str]:
    return span.answer, span.start, span.end, span.label


def _spans(value: Record, text: str, starts: list[int], answers: list[str]) -> Iterator[Span]:
    """A region drawn across answers gives one span in each."""
    region_start, region_end = _code_points(value, text)
    for index, (offset, answer) in enumerate(zip(starts, answers, strict=True)):
        start = max(region_start - offset, 0)
        marked = answer[start : max(region_end - offset, 0)]
        if words := marked.strip():
            start += len(marked) - len(marked.lstrip())
            for label in field_of(value, "labels", list):
                yield Span(index, start, start + len(words), str(label), words)


def _code_points(value: Record, text: str) -> tuple[int, int]:
    """Releases differ in counting code points or UTF-16 units. The region's text tells which."""
    start, end = field_of(value, "start", int), field_of(value, "end", int)
    units = text.encode("utf-16-le")
    as_utf16 = tuple(len(units[: 2 * at].decode("utf-16-le", "ignore")) for at in (start, end))
    marked = field_of(value, "text", str, "")
    for first, last in ((start, end), as_utf16):
        matches = not marked or _ink(marked) == _ink(text[first:last])
        if 0 <= first < last <= len(text) and matches:
            return first, last
    raise InputError(f"the region {start}-{end} does not match its text; mark it again")


def _ink(text: str) -> str:
    """The editor writes a line break in a region's text as a backslash and an n."""
    return re.sub(r"\\n|[\s\0]", "", text)


def _surviving_citations(
    thread: Thread, spans: list[Span], summaries: dict[str, str]
) -> dict[str, list[Citation]] | None:
    """Those of an unchanged summary whose evidence is all still there."""
    if thread.citations is None:
        return None
    now = {_identity(span): index for index, span in enumerate(spans)}
    moved = [now.get(_identity(span), -1) for span in thread.spans or ()]
    kept = {}
    for label, citations in thread.citations.items():
        if label in summaries and summaries[label] == (thread.summaries or {}).get(label):
            renumbered = (replace(c, spans=tuple(moved[n] for n in c.spans)) for c in citations)
            kept[label] = [citation for citation in renumbered if -1 not in citation.spans]
    return kept
