"""The devices of a run, and whether its plan fits them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch
from accelerate import PartialState

from ...dependencies import require
from ...errors import SetupError
from .base_model import BaseModel
from .plan import Plan, PlannedStage
from .recipe import Recipe, ReinforcementSettings

_GIGABYTE = 2**30
# An adapter's weights, their gradients and Adam's two moments, in float32.
_TRAINED_PARAMETER_BYTES = 16
_WORKSPACE_BYTES = _GIGABYTE // 2
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Batching:
    """How a stage's batch is cut up so that it fits one device."""

    micro_batch: int
    accumulation: int
    recompute_activations: bool


class Machine:
    """One process, or under `accelerate launch` one for each GPU."""

    def __init__(self, recipe: Recipe) -> None:
        self.has_gpu = torch.cuda.is_available()
        if recipe.run.needs_gpu and not self.has_gpu:
            raise SetupError(
                "This recipe needs a CUDA GPU, and PyTorch sees none; use --recipe cpu."
            )
        self._recipe = recipe
        self.processes = PartialState(cpu=not self.has_gpu)
        self.device = self.processes.device if self.has_gpu else torch.device("cpu")
        is_half = self.has_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
        self.dtype = torch.bfloat16 if is_half else torch.float32

    @property
    def name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self.has_gpu else "CPU"

    def free_memory(self) -> int:
        if self.has_gpu:
            return torch.cuda.mem_get_info(self.device)[0]
        free = psutil.virtual_memory().available
        if _CONTAINER_LIMIT.is_file() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
            free = min(free, int(limit))
        return free // self.processes.num_processes

    def batchings(self, plan: Plan, base: BaseModel, output: Path) -> dict[str, Batching]:
        """Raises SetupError unless memory and disk suffice for every stage."""
        batchings: dict[str, Batching] = {}
        free, disk = self.free_memory(), 0
        for stage in (stage for stage in plan.stages if stage.batches):
            if stage.settings.optimizer == "adamw_bnb_8bit":
                require("bitsandbytes", extra="finetune", purpose="The 8-bit optimizer")
            own, trained = base.parameter_counts(stage.settings)
            weights = own * self.dtype.itemsize
            fixed = weights + trained * _TRAINED_PARAMETER_BYTES + _WORKSPACE_BYTES
            batchings[stage.name] = self._batching(stage, plan, base, fixed, free)
            disk = max(disk, weights + 2 * trained * _TRAINED_PARAMETER_BYTES)
        place = next(folder for folder in (output, *output.resolve().parents) if folder.exists())
        if disk > (room := shutil.disk_usage(place).free):
            raise SetupError(
                f"{output}: the run needs about {disk / _GIGABYTE:.1f} GB of disk and "
                f"{room / _GIGABYTE:.1f} GB is free; choose another place."
            )
        return batchings

    def _batching(
        self, stage: PlannedStage, plan: Plan, base: BaseModel, fixed: int, free: int
    ) -> Batching:
        settings, processes = stage.settings, self.processes.num_processes
        share, rest = divmod(settings.batch_size, processes)
        if rest:
            raise SetupError(
                f"{stage.name}: its batch of {settings.batch_size} does not divide among "
                f"{processes} processes; change one of the two."
            )
        most = max(1, self._recipe.run.micro_batch_tokens // stage.longest)
        micro_batch = max(size for size in range(1, most + 1) if share % size == 0)

        generated = min(
            max(len(pairs) for pairs in plan.scored.values())
            * max(len(p.prompt_ids) + plan.reply_tokens for ps in plan.scored.values() for p in ps),
            max(self._recipe.validation.batch_tokens, self._recipe.validation.max_tokens),
        )
        if isinstance(settings, ReinforcementSettings):
            generated = max(generated, share * settings.updates_per_step * stage.longest)
        kept, recomputed, generating = bytes_per_token(base, self.dtype)
        trained = micro_batch * stage.longest
        needed = fixed + max(trained * recomputed, generated * generating)
        if needed > free:
            raise SetupError(
                f"{stage.name} needs about {needed / _GIGABYTE:.1f} GB and the {self.name} has "
                f"{free / _GIGABYTE:.1f} GB free; use a smaller model or recipe, or lower "
                "the stage's max_tokens and validation.batch_tokens."
            )
        # Recomputing costs half as much time again, so it is left off where there is ample room.
        return Batching(micro_batch, share // micro_batch, 2 * (fixed + trained * kept) > free)


def bytes_per_token(base: BaseModel, dtype: torch.dtype) -> tuple[int, int, int]:
    """Estimates for training with activations kept, with them recomputed, and for generating."""
    shape = base.shape
    width, layers, heads = shape.hidden_size, shape.num_hidden_layers, shape.num_attention_heads
    inner = getattr(shape, "intermediate_size", None) or 4 * width
    head_width = getattr(shape, "head_dim", None) or width // heads
    cached = 2 * layers * head_width * (getattr(shape, "num_key_value_heads", None) or heads)
    layer = 12 * width + 5 * inner
    values = (layers * layer, layers * width + 3 * layer, cached + 4 * width + 3 * inner)
    kept, recomputed, generating = (count * dtype.itemsize for count in values)
    return kept, recomputed, generating
