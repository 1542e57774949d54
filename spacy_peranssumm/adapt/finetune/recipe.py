"""Recipes: every setting of a run, read from TOML files that can extend one another."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from ...errors import SetupError
from ...metrics import MetricModels

_SHIPPED = Path(__file__).with_name("recipes")

StageName = Literal["stage1", "stage2", "unified", "reinforcement"]
Share = Annotated[float, Field(gt=0, le=1)]
_CommaSeparated = BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ModelSettings(_Section):
    name: str
    prompt: str
    reply_tokens: PositiveInt


class RunSettings(_Section):
    stages: Annotated[list[StageName], _CommaSeparated, Field(min_length=1)]
    needs_gpu: bool
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    micro_batch_tokens: PositiveInt
    checkpoint_seconds: NonNegativeFloat

    @model_validator(mode="after")
    def _each_stage_once(self) -> Self:
        if len(set(self.stages)) < len(self.stages):
            raise ValueError("a stage can be listed only once")
        return self


class DataSettings(_Section):
    interval: Share
    validation_share: Annotated[float, Field(gt=0, lt=1)]


class ValidationSettings(_Section):
    max_tokens: PositiveInt
    batch_tokens: PositiveInt
    faithfulness_model: str = MetricModels.faithfulness
    token_budget: NonNegativeInt = 0


class AdapterSettings(_Section):
    rank: PositiveInt
    alpha: PositiveFloat
    rank_stabilized: bool
    modules: Literal["all-linear"] | Annotated[list[str], _CommaSeparated]
    optimizer: Literal["adamw_torch", "adamw_bnb_8bit"]
    learning_rate: PositiveFloat
    max_grad_norm: PositiveFloat
    min_tokens: NonNegativeInt = 0
    max_tokens: PositiveInt
    longest_share: Share = 1.0
    token_budget: NonNegativeInt = 0


class SupervisedSettings(AdapterSettings):
    batch_size: PositiveInt
    epochs: PositiveInt


class ReinforcementSettings(AdapterSettings):
    steps: PositiveInt
    validate_every: PositiveInt
    rollouts: Annotated[int, Field(ge=2)]
    temperature: PositiveFloat
    prompts_per_step: PositiveInt
    updates_per_step: PositiveInt
    clip_low: PositiveFloat
    clip_high: PositiveFloat

    @model_validator(mode="after")
    def _updates_share_the_rollouts(self) -> Self:
        if self.prompts_per_step * self.rollouts % self.updates_per_step:
            raise ValueError("updates_per_step must divide prompts_per_step times rollouts")
        return self

    @property
    def batch_size(self) -> int:
        """The rollouts behind one update."""
        return self.prompts_per_step * self.rollouts // self.updates_per_step


class RewardWeights(_Section):
    bleu: NonNegativeFloat
    rouge2: NonNegativeFloat
    rougel: NonNegativeFloat

    @model_validator(mode="after")
    def _something_is_rewarded(self) -> Self:
        if not self.bleu + self.rouge2 + self.rougel:
            raise ValueError("one weight must be above 0")
        return self


class CollapseSettings(_Section):
    window: PositiveInt
    reward_drop: Share
    repeating_share: Share
    overrunning_share: Share


StageSettings = SupervisedSettings | ReinforcementSettings


class Recipe(_Section):
    model: ModelSettings
    run: RunSettings
    data: DataSettings
    validation: ValidationSettings
    stage1: SupervisedSettings
    stage2: SupervisedSettings
    reinforcement: ReinforcementSettings
    reward: RewardWeights
    collapse: CollapseSettings

    def settings_of(self, stage: StageName) -> StageSettings:
        if stage != "unified":
            return getattr(self, stage)
        # The paper's ablation: stage 2's adapter on pairs of any length, for as long as both.
        epochs = self.stage1.epochs + self.stage2.epochs
        return self.stage2.model_copy(
            update={"epochs": epochs, "min_tokens": 0, "longest_share": 1.0}
        )


def load_recipe(name_or_path: str | Path, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A shipped recipe by name, or a file. `overrides` has keys such as "stage1.rank"."""
    sections = _sections(str(name_or_path), Path(), ())
    for dotted, value in (overrides or {}).items():
        section, _, key = dotted.partition(".")
        sections.setdefault(section, {})[key] = value
    try:
        return Recipe.model_validate(sections)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"][:2]))
        cause = "no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise SetupError(
            f"Recipe {name_or_path}, {place}: {cause.removeprefix('Value error, ')}; "
            "docs/reference/adapting.md describes the settings."
        ) from error


def _sections(name: str, folder: Path, extending: tuple[Path, ...]) -> dict[str, dict[str, Any]]:
    shipped = sorted(file.stem for file in _SHIPPED.glob("*.toml"))
    path = _SHIPPED / f"{name}.toml" if name in shipped else folder / name
    if not path.is_file():
        raise SetupError(f"{path}: no such recipe; give a TOML file or {', '.join(shipped)}.")
    if path.resolve() in extending:
        raise SetupError(f"{path}: the recipe extends itself; extend a shipped one.")
    try:
        own = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise SetupError(f"{path}: the recipe is not UTF-8 TOML ({error}); correct it.") from error
    parent = own.pop("extends", None)
    sections = _sections(str(parent), path.parent, (*extending, path.resolve())) if parent else {}
    for section, values in own.items():
        if not isinstance(values, dict):
            raise SetupError(f"{path}: {section} must stand in a section, such as [stage1].")
        sections[section] = sections.get(section, {}) | values
    return sections
