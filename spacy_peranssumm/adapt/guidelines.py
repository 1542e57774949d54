"""Guidelines that a model writes for itself, by comparing its summaries with references."""

import random
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import fmean, median
from typing import Literal

from ..errors import InputError, ThreadError
from ..llm.chat import Chat
from ..llm.context import Room
from ..llm.messages import Prompt, PromptTooLong, UnusableReply
from ..llm.parallel import ordered_map
from ..llm.replies import json_object, object_schema
from ..llm.templates import guidelines_for, read_template, render
from ..metrics.bootstrap import Interval, mean_interval
from ..metrics.overlap import pair_rouge
from ..text.filler import is_chatter
from ..text.sentences import split_sentences
from .documents import Document
from .summarizer import Memory, Summarizer

MOST_GUIDELINES = 8
_TEMPLATE = read_template(str(Path(__file__).with_name("prompts") / "comparison.jinja"))

_LIST = {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": MOST_GUIDELINES}
_REPLY_TOKENS = 400
_FURTHER_DRAWS_TEMPERATURE = 0.8
# The model that follows the guidelines sees none of these.
_POINTS_AT_A_CASE = re.compile(
    r"\b(?:the|these|each|both) (?:draft|reference)s?\b|\b(?:draft|reference|target) summar"
    r"|\b(?:case|example) \d",
    re.IGNORECASE,
)
# Room for a stock opening, which is style; a longer run is the content of somebody's text.
_LONGEST_QUOTATION = 8

_STATES_A_LENGTH = re.compile(
    r"\b(?:\d+|one|two|three|four|five|six|ten|single|few)[ -](?:\w+ )?"
    r"(?:word|sentence|paragraph|character)s?\b",
    re.IGNORECASE,
)
_IS_ABOUT_EACH_SENTENCE = re.compile(r"\b(?:each|per|every) sentence\b", re.IGNORECASE)

Length = int | Literal["auto"] | None


@dataclass(frozen=True)
class Material:
    """`summaries` are all that were not held out; they give the usual length."""

    references: tuple[Document, Document]
    held_out: list[Document]
    summaries: list[str]


def choose_material(
    documents: Sequence[Document], room: Room, *, held_out: int = 0, seed: int = 0
) -> Material:
    """The two summaries of the most usual length, among texts that fit the context together."""
    usual = median(len(document.summary.split()) for document in documents)

    def rank(document: Document) -> tuple[bool, float]:
        is_long = room.count_tokens(document.text + 2 * document.summary) > room.tokens // 3
        return is_long, abs(len(document.summary.split()) - usual)

    first, *rest = sorted(documents, key=rank)
    second = next((document for document in rest if not document.gives_away(first)), None)
    if second is None:
        raise InputError("two different texts with summaries are needed, and there is only one")
    unseen = (
        document
        for document in random.Random(seed).sample(documents, len(documents))
        if not (document.gives_away(first) or document.gives_away(second))
    )
    trials = list(islice(unseen, held_out))
    if held_out and not trials:
        raise InputError("--candidates needs further texts with summaries to try them on")
    taken = set(map(id, trials))
    summaries = [document.summary for document in documents if id(document) not in taken]
    return Material((first, second), trials, summaries)


@dataclass(frozen=True)
class Case:
    source: str
    draft: str
    reference: str


def draw_guidelines(chat: Chat, cases: Sequence[Case], sample: int = 0) -> tuple[list[str], int]:
    """The guidelines, and how many sources did not fit, so that their drafts stood for them."""
    temperature = max(chat.settings.temperature, _FURTHER_DRAWS_TEMPERATURE) if sample else None
    by_length = sorted(cases, key=lambda case: -len(case.source))
    for hidden in range(len(cases) + 1):
        shown = [replace(case, source="") if case in by_length[:hidden] else case for case in cases]
        prompt = Prompt(
            render(_TEMPLATE, cases=shown, most=MOST_GUIDELINES),
            schema=object_schema({"guidelines": _LIST}),
            max_tokens=_REPLY_TOKENS,
            parse=lambda reply: _read(reply, cases),
        )
        if Room.of(chat).holds(prompt):
            with suppress(PromptTooLong):
                return chat.ask(prompt, sample=sample, temperature=temperature), hidden
    if len(cases) == 1:
        raise ThreadError(
            f"a context of {chat.backend.context_length} tokens cannot hold a summary beside its "
            "reference; use a larger one"
        )
    sets, counts = zip(*(draw_guidelines(chat, [case], sample) for case in cases), strict=True)
    return _first_distinct(filter(None, chain(*zip_longest(*sets)))), sum(counts)


def _read(reply: str, cases: Sequence[Case]) -> list[str]:
    listed = json_object(reply).get("guidelines")
    if not isinstance(listed, list) or not all(isinstance(item, str) for item in listed):
        raise UnusableReply('the reply has no list of "guidelines"')
    texts = (text for case in cases for text in (case.source, case.draft, case.reference))
    seen = set().union(*map(_word_runs, texts))
    usable = [
        line
        for item in listed
        for line in guidelines_for(" ".join(item.split()))
        if any(map(str.isalpha, line))
        and not is_chatter(line)
        and not _POINTS_AT_A_CASE.search(line)
        and seen.isdisjoint(_word_runs(line))
    ]
    if not usable:
        raise UnusableReply("the model wrote no guideline that stands without the two references")
    return _first_distinct(usable)


def _word_runs(text: str) -> set[tuple[str, ...]]:
    """Every run of words that is too long to quote."""
    words, size = re.findall(r"\w+", text.casefold()), _LONGEST_QUOTATION + 1
    return {tuple(words[start : start + size]) for start in range(len(words) - size + 1)}


def _first_distinct(guidelines: Iterable[str]) -> list[str]:
    distinct: dict[str, str] = {}
    for guideline in guidelines:
        distinct.setdefault(re.sub(r"\W", "", guideline.casefold()), guideline)
    return list(distinct.values())[:MOST_GUIDELINES]


def length_guideline(words: int) -> str:
    return f"Write about {words} words in all."


def usual_length_guideline(references: Sequence[str]) -> str:
    words = round(median(len(reference.split()) for reference in references))
    sentences = round(median(len(split_sentences(reference)) for reference in references))
    shape = "one sentence" if sentences == 1 else f"about {sentences} sentences"
    return f"Write {shape}, of about {words} words in all."


def with_length(guidelines: Sequence[str], length: str) -> list[str]:
    others = [
        guideline
        for guideline in guidelines
        if not _STATES_A_LENGTH.search(guideline) or _IS_ABOUT_EACH_SENTENCE.search(guideline)
    ]
    return [*others[: MOST_GUIDELINES - 1], length]


@dataclass(frozen=True)
class Candidate:
    """`gain` is in mean ROUGE over the plain prompt, if there were references to try it on."""

    guidelines: list[str]
    sources_left_out: int
    gain: Interval | None = None


@dataclass(frozen=True)
class Learned:
    """`plain_score` is the plain prompt's mean ROUGE on the held-out references."""

    candidates: list[Candidate]
    plain_score: float | None = None

    @property
    def best(self) -> Candidate | None:
        """None if the candidates were tried and none beat the plain prompt."""
        best = max(self.candidates, key=lambda c: c.gain.value if c.gain else 0)
        return best if best.gain is None or best.gain.value > 0 else None


def learn_guidelines(
    chat: Chat, material: Material, *, candidates: int = 1, length: Length = None
) -> Learned:
    """Raises ThreadError if the model gives none. Draws that fail or repeat are left out."""
    plain = Summarizer(chat, check=False)
    drafts = ordered_map(plain.summarize, material.references, chat.workers)
    cases = [
        Case(reference.text, draft.summary.text, reference.summary)
        for reference, draft in zip(material.references, drafts, strict=True)
    ]
    memory = Memory(chat)

    def draw(sample: int) -> Candidate | UnusableReply:
        question = [_TEMPLATE, list(map(astuple, cases)), sample]
        try:
            guidelines, left_out = memory.result(
                question, lambda: draw_guidelines(chat, cases, sample)
            )
        except UnusableReply as error:
            return error
        if length == "auto":
            guidelines = with_length(guidelines, usual_length_guideline(material.summaries))
        elif length:
            guidelines = with_length(guidelines, length_guideline(length))
        return Candidate(guidelines, left_out)

    draws = list(ordered_map(draw, range(candidates), chat.workers))
    drawn = list({tuple(c.guidelines): c for c in draws if isinstance(c, Candidate)}.values())
    if not drawn:
        raise UnusableReply(str(draws[0]))
    if not material.held_out:
        return Learned(drawn)
    baseline = _scores(chat, [], material.held_out)

    def tried(candidate: Candidate) -> Candidate:
        scores = _scores(chat, candidate.guidelines, material.held_out)
        gain = mean_interval([ours - plain for ours, plain in zip(scores, baseline, strict=True)])
        return Candidate(candidate.guidelines, candidate.sources_left_out, gain)

    return Learned(list(map(tried, drawn)), fmean(baseline))


def guidelines_text(guidelines: Sequence[str], label: str | None = None) -> str:
    """As `read_guidelines` reads it."""
    heading = "" if label is None else f"[{label}]\n"
    return heading + "".join(f"- {guideline}\n" for guideline in guidelines)


def _scores(chat: Chat, guidelines: Sequence[str], held_out: Sequence[Document]) -> list[float]:
    summarizer = Summarizer(chat, guidelines=guidelines_text(guidelines), check=False)

    def score(document: Document) -> float:
        # A server's fault is raised, since it says nothing about the guidelines.
        try:
            summary = summarizer.summarize(document).summary.text
        except UnusableReply:
            return 0.0
        return fmean(pair_rouge(summary, document.summary).values())

    return list(ordered_map(score, held_out, chat.workers))
