"""The scores of a run, each from 0 to 1."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

from ...errors import SetupError, ThreadError
from ...llm.chat import Chat
from ...llm.parallel import ordered_map
from ...metrics.overlap import rouge_scores
from ...text.words import counted
from . import LLM_METRICS, TableRecipe, judge
from .corpora import Attempt, content, words

_DOMAIN_WORDS = 200

# A document's text, a reference, and the system's summary.
_Case = tuple[str, str, str]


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
            scores["factuality"] = judge.factuality(chat, text, summary) if summary else 0.0
        if "judge" in self.recipe.metrics:
            nothing = dict.fromkeys(judge.GRADES, 0.0)
            scores |= judge.grades(chat, text, reference, summary) if summary else nothing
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
