"""The shared task's metrics and ours. Here are their names and models; importing this is light."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import SetupError
from ..models.hub import ENTAILMENT_MODEL

EVALUATE_MODULE = str(Path(__file__).with_name("hf_evaluate.py"))
QUICK = ("spans", "offsets", "kappa", "mentions", "rouge", "bleu")
METRICS = (*QUICK, "meteor", "bertscore", "alignscore", "summac", "faithfulness")
# In `annotation_counts`, marks the result for a thread that the pipeline's tagger has learnt from.
TRAINING_THREADS = "training_threads"


@dataclass(frozen=True)
class MetricModels:
    """Hub names or paths. All but `faithfulness` must be copies of the default."""

    bertscore: str = "FacebookAI/roberta-large"
    alignscore: str = "yzha/AlignScore"
    alignscore_encoder: str = "FacebookAI/roberta-base"
    summac: str = "tals/albert-xlarge-vitaminc-mnli"
    faithfulness: str = ENTAILMENT_MODEL


def chosen_metrics(names: str | Iterable[str], known: Sequence[str] = METRICS) -> tuple[str, ...]:
    """From "rouge,bleu", a list of names, or "all"."""
    given = names.split(",") if isinstance(names, str) else names
    asked = {name.strip().lower() for name in given} - {""}
    if unknown := sorted(asked - {*known, "all"}) if asked else [""]:
        raise SetupError(f"there is no metric {unknown[0]!r}; choose {', '.join(known)} or all.")
    return tuple(name for name in known if asked & {name, "all"})
