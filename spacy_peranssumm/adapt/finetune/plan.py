"""What a run will train and score on, settled before any weights are loaded."""

import json
import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path
from typing import TypeVar

from ...errors import InputError, SetupError
from ...llm.templates import TrainedPrompts, read_template
from ..documents import Document
from .base_model import BaseModel, Encoded
from .examples import Data, LengthFit
from .recipe import Recipe, ReinforcementSettings, StageName, StageSettings

_PROMPTS = Path(__file__).with_name("prompts")
_REPLY_HEADROOM = 1.25
_LONGEST_REPLY = 4096

T = TypeVar("T")


@dataclass(frozen=True)
class PlannedStage:
    """`batches` holds the pairs of each step in order, so a resumed run sees the same ones."""

    name: StageName
    settings: StageSettings
    batches: list[list[Encoded]]
    longest: int
    counts: dict[str, int]


@dataclass(frozen=True)
class Plan:
    fit: LengthFit
    prompts: TrainedPrompts
    reply_tokens: int
    stages: list[PlannedStage]
    scored: dict[str, list[Encoded]]
    counts: dict[str, int]


def make_plan(data: Data, recipe: Recipe, base: BaseModel) -> Plan:
    template = choose_template(recipe.model.prompt, data.training)
    training = base.encode(data.training, template)
    longest_reply = max(len(pair.reply_ids) for pair in training)
    allowance = min(math.ceil(_REPLY_HEADROOM * longest_reply), _LONGEST_REPLY, base.context // 2)
    reply_tokens = min(allowance, recipe.model.reply_tokens)

    stages = [_stage(name, recipe, training, reply_tokens, base) for name in recipe.run.stages]
    if not stages[0].batches:
        name = "stage2" if stages[0].name == "unified" else stages[0].name
        raise InputError(
            f"{data.path}: no training pair has a length that {stages[0].name} takes (the shortest "
            f"has {min(pair.tokens for pair in training):,} tokens, and the model's context "
            f"{base.context:,}); change {name}.max_tokens or min_tokens, or the model."
        )
    counts = {
        "pairs": len(data.fit.inside),
        "incomplete": data.incomplete,
        "outside_interval": int(sum(~data.fit.inside)),
        "training": len(training),
    }
    scored = {}
    room = min(recipe.validation.max_tokens, base.context) - reply_tokens
    for part, examples in (("validation", data.validation), ("test", data.test)):
        if not examples:
            continue
        pairs = [p for p in base.encode(examples, template) if len(p.prompt_ids) <= room]
        if not pairs:
            raise InputError(
                f"{data.path}: every {part} pair is too long to be scored; raise "
                "validation.max_tokens, or use a model with a longer context."
            )
        counts |= {part: len(examples), f"{part}_too_long": len(examples) - len(pairs)}
        if part == "validation":
            random.Random(recipe.run.seed).shuffle(pairs)
            pairs = _within(recipe.validation.token_budget, pairs, lambda pair: pair.tokens)
        scored[part] = pairs
        counts[f"{part}_scored"] = len(pairs)
    prompts = _prompts_to_keep(template, data.training, allowance)
    return Plan(data.fit, prompts, reply_tokens, stages, scored, counts)


def choose_template(style: str, examples: Sequence[Document]) -> str:
    """`style` is plain, structured, or the path of a Jinja file."""
    if style in ("plain", "structured"):
        kind = "perspective" if examples[0].thread else "document"
        return read_template(str(_PROMPTS / f"{kind}_{style}.jinja"))
    if not Path(style).is_file():
        raise SetupError(f"{style}: no such prompt; give plain, structured or a Jinja file.")
    return read_template(style)


def _prompts_to_keep(
    template: str, examples: Sequence[Document], max_tokens: int
) -> TrainedPrompts:
    """The other kind of input is put into the same template, the only one the model knows."""
    if not examples[0].thread:
        return TrainedPrompts(
            '{% set text = passages | join("\\n") %}' + template, template, max_tokens
        )
    labels = Counter(example.label for example in examples)
    label = "INFORMATION" if "INFORMATION" in labels else labels.most_common(1)[0][0]
    values = f'{json.dumps(label, ensure_ascii=False)}, "", [text]'
    as_passage = f"{{% set label, question, passages = {values} %}}"
    return TrainedPrompts(template, as_passage + template, max_tokens)


def _stage(
    name: StageName, recipe: Recipe, training: list[Encoded], reply_tokens: int, base: BaseModel
) -> PlannedStage:
    settings = recipe.settings_of(name)
    reserved = reply_tokens if isinstance(settings, ReinforcementSettings) else 0

    def length(pair: Encoded) -> int:
        return max(pair.tokens, len(pair.prompt_ids) + reserved)

    fitting = [pair for pair in training if length(pair) <= min(settings.max_tokens, base.context)]
    ranked = sorted(
        (p for p in fitting if p.tokens >= settings.min_tokens), key=length, reverse=True
    )
    chosen = ranked[: math.ceil(settings.longest_share * len(ranked))]
    batches = _batches(chosen, settings, recipe.run.seed) if chosen else []
    counts = {
        "pairs": len({id(pair) for batch in batches for pair in batch}),
        "too_long": len(training) - len(fitting),
        "too_short": len(fitting) - len(chosen),
    }
    longest = max((length(pair) for batch in batches for pair in batch), default=0)
    return PlannedStage(name, settings, batches, longest, counts)


def _batches(pairs: list[Encoded], settings: StageSettings, seed: int) -> list[list[Encoded]]:
    if isinstance(settings, ReinforcementSettings):
        size, steps, copies = settings.prompts_per_step, settings.steps, settings.rollouts
    else:
        size, copies = settings.batch_size, 1
        steps = math.ceil(settings.epochs * len(pairs) / size)
    stream = _epochs(pairs, random.Random(seed))
    # Sorted, a step's micro-batches hold like lengths and so little padding.
    batches = [sorted(islice(stream, size), key=lambda pair: pair.tokens) for _ in range(steps)]
    return _within(settings.token_budget, batches, lambda b: copies * sum(p.tokens for p in b))


def _epochs(pairs: list[Encoded], shuffler: random.Random) -> Iterator[Encoded]:
    while True:
        yield from shuffler.sample(pairs, len(pairs))


def _within(budget: int, items: list[T], tokens: Callable[[T], int]) -> list[T]:
    """The first items that fit a token budget, or else the smallest. 0 sets no limit."""
    if not budget:
        return items
    fitting = sum(spent <= budget for spent in accumulate(map(tokens, items)))
    return items[:fitting] or [min(items, key=tokens)]
