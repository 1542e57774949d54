"""The scores of a run, each from 0 to 1: by shared words, by BERTScore, or by a judging model."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from ...errors import SetupError, ThreadError
from ...llm.chat import Chat
from ...llm.context import carry_out, middle
from ...llm.messages import Prompt, UnusableReply, estimate_tokens
from ...llm.parallel import ordered_map
from ...llm.replies import json_object, object_schema
from ...llm.templates import read_template, render
from ...metrics.overlap import rouge_scores
from ...text.words import counted
from . import LLM_METRICS, TableRecipe
from .corpora import Attempt, content, passages, words

_DOMAIN_WORDS = 200

# A document's text, a reference, and the system's summary.
_Case = tuple[str, str, str]

GRADES = ("coherence", "consistency", "relevance", "fluency")

_SCALE = [1, 2, 3, 4, 5]
_PASSAGES_PER_SUMMARY = 24
_PASSAGES_PER_CLAIM = 4


class RunScorer:
    """`unjudged` counts the summaries that the judge failed on; they are left out of its means."""

    def __init__(self, recipe: TableRecipe, chat: Chat | None, say: Callable[[str], None]) -> None:
        self.recipe, self._say = recipe, say
        self._chat = chat if LLM_METRICS & set(recipe.metrics) else None
        self.unjudged = 0
        named = chat and chat.settings.name
        if LLM_METRICS & set(recipe.metrics) and not (named and named == recipe.judge):
            raise SetupError(
                f"The table was judged by {recipe.judge}, and another judge's scores are on "
                "another scale; name that one with --model, or build a new table."
                if recipe.judge
                else "The metrics factuality and judge need a language model; give --model, "
                "and --base-url if it runs on a server."
            )
        self._bertscore = None
        if recipe.bertscore:
            from ...metrics.bertscore import BertScore

            self._bertscore = BertScore(recipe.bertscore)

    def __call__(self, attempts: Sequence[Attempt]) -> dict[str, float]:
        """As in the shared task, a reference that the system wrote nothing for scores 0."""
        cases = [
            (attempt.document.text, reference, attempt.summaries.get(label, ""))
            for attempt in attempts
            for label, reference in attempt.document.summaries.items()
        ]
        _, references, summaries = zip(*cases, strict=True)
        scores: dict[str, float] = {}
        if "rouge" in self.recipe.metrics:
            scores |= {k.lower(): v for k, v in rouge_scores(summaries, references).items()}
        if self._bertscore:
            scores["bertscore"] = fmean(self._bertscore(summaries, references))
        if self._chat:
            scores |= self._judged(self._chat, cases)
        return scores

    def _judged(self, chat: Chat, cases: list[_Case]) -> dict[str, float]:
        def one(case: _Case) -> dict[str, float] | ThreadError:
            try:
                return self._judge(chat, *case)
            except ThreadError as error:
                return error

        results = list(ordered_map(one, cases, chat.workers))
        judged = [result for result in results if isinstance(result, dict)]
        if errors := [result for result in results if isinstance(result, ThreadError)]:
            total = counted(len(cases), "summary", "summaries")
            problem = f"The judge failed on {len(errors)} of {total}: {errors[0]}"
            if 2 * len(errors) > sum(bool(summary) for *_, summary in cases):
                raise SetupError(f"{problem}; use a stronger model or a larger context.")
            self._say(f"{problem}. They are left out of its scores.")
            self.unjudged += len(errors)
        return {name: fmean(result[name] for result in judged) for name in judged[0]}

    def _judge(self, chat: Chat, text: str, reference: str, summary: str) -> dict[str, float]:
        scores = {}
        if "factuality" in self.recipe.metrics:
            scores["factuality"] = factuality(chat, text, summary) if summary else 0.0
        if "judge" in self.recipe.metrics:
            nothing = dict.fromkeys(GRADES, 0.0)
            scores |= grades(chat, text, reference, summary) if summary else nothing
        return scores


def source_features(attempts: Sequence[Attempt], scores: dict[str, float]) -> dict[str, float]:
    """Vocabulary overlap informs a forecast, but is no part of the quality that is forecast."""
    named = scores | {"vocab_overlap": domain_vocabulary_overlap(attempts)}
    return {f"source_{name}": value for name, value in named.items()}


def domain_vocabulary_overlap(attempts: Sequence[Attempt]) -> float:
    """The share of the summaries' content words that are among the documents' commonest."""
    counts = Counter(word for a in attempts for word in content(words(a.document.text)))
    domain = {word for word, _ in counts.most_common(_DOMAIN_WORDS)}
    written = [w for a in attempts for text in a.summaries.values() for w in content(words(text))]
    return sum(word in domain for word in written) / max(len(written), 1)


def grades(chat: Chat, text: str, reference: str, summary: str) -> dict[str, float]:
    """A language model's four grades, each from 0 to 1."""

    def prompt(evidence: list[str]) -> Prompt:
        return Prompt(
            _render("ratings", passages=evidence, reference=reference, summary=summary),
            schema=object_schema({name: {"type": "integer", "enum": _SCALE} for name in GRADES}),
            max_tokens=80,
            parse=_parse_grades,
        )

    (nearest,) = _nearest(text, [summary], _PASSAGES_PER_SUMMARY)
    return carry_out(chat, _WithEvidence(nearest, prompt))[0]


def factuality(chat: Chat, text: str, summary: str) -> float:
    """After FActScore: each claim is tried against the passages of the document nearest to it."""
    claims = list(dict.fromkeys(c for some in carry_out(chat, _Claims(summary)) for c in some))
    evidence = _nearest(text, claims, _PASSAGES_PER_CLAIM)
    return fmean(_is_supported(chat, *pair) for pair in zip(claims, evidence, strict=True))


@dataclass(frozen=True)
class _WithEvidence:
    """Numbered passages, nearest first. All but the first give way if the context is small."""

    nearest: list[tuple[int, str]]
    write: Callable[[list[str]], Prompt]

    @property
    def examples(self) -> Sequence[object]:
        return self.nearest[1:]

    def prompt(self, example_count: int) -> Prompt:
        return self.write([text for _, text in sorted(self.nearest[: example_count + 1])])

    def parts(self) -> Sequence["_WithEvidence"]:
        return ()


@dataclass(frozen=True)
class _Claims:
    summary: str
    examples: Sequence[object] = ()

    def prompt(self, example_count: int) -> Prompt:
        return Prompt(
            _render("claims", summary=self.summary),
            schema=object_schema({"claims": {"type": "array", "items": {"type": "string"}}}),
            max_tokens=64 + 2 * estimate_tokens(self.summary),
            parse=partial(_parse_claims, self.summary),
        )

    def parts(self) -> Sequence["_Claims"]:
        cut = middle(self.summary)
        return () if cut is None else (_Claims(self.summary[:cut]), _Claims(self.summary[cut:]))


def _is_supported(chat: Chat, claim: str, nearest: list[tuple[int, str]]) -> bool:
    def prompt(evidence: list[str]) -> Prompt:
        return Prompt(
            _render("support", passages=evidence, claim=claim),
            schema=object_schema({"supported": {"type": "boolean"}}),
            max_tokens=32,
            parse=_parse_support,
        )

    return carry_out(chat, _WithEvidence(nearest, prompt))[0]


def _nearest(text: str, queries: list[str], count: int) -> list[list[tuple[int, str]]]:
    pool = passages(text)
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True)
    vectors = vectorizer.fit_transform(pool)
    order = np.argsort(-(vectorizer.transform(queries) @ vectors.T).toarray(), kind="stable")
    return [[(index, pool[index]) for index in row[:count]] for row in order]


def _render(name: str, **values: object) -> str:
    return render(read_template(str(Path(__file__).parent / "prompts" / f"{name}.jinja")), **values)


def _parse_grades(reply: str) -> dict[str, float]:
    given = json_object(reply)
    if not all(given.get(name) in _SCALE for name in GRADES):
        raise UnusableReply("the reply does not hold four grades from 1 to 5")
    return {name: (given[name] - 1) / 4 for name in GRADES}


def _parse_claims(summary: str, reply: str) -> list[str]:
    """A small model makes up claims of its own, which say nothing about the summary."""
    claims = json_object(reply).get("claims")
    if not isinstance(claims, list) or not all(isinstance(claim, str) for claim in claims):
        raise UnusableReply("the reply holds no list of claims")
    own = set(words(summary))
    claims = [c.strip() for c in claims if 2 * sum(w in own for w in words(c)) > len(words(c))]
    if not claims:
        raise UnusableReply("the reply holds no claim that the summary makes")
    return claims


def _parse_support(reply: str) -> bool:
    supported = json_object(reply).get("supported")
    if not isinstance(supported, bool):
        raise UnusableReply("the reply says neither true nor false")
    return supported
