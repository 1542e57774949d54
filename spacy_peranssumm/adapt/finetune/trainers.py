"""The trainers' arguments, keeping progress step by step, and the supervised stages."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset
from peft import get_peft_model_state_dict
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl import SFTConfig, SFTTrainer

from ...errors import SetupError
from .base_model import Encoded
from .display import Watcher
from .folder import Checkpoint
from .machine import Batching, Machine
from .plan import PlannedStage
from .recipe import Recipe

_NO_LOSS = -100


@dataclass(frozen=True)
class StageRun:
    recipe: Recipe
    stage: PlannedStage
    batching: Batching
    machine: Machine
    watcher: Watcher
    checkpoint: Checkpoint
    checkpoint_path: Path

    def arguments(self, kind: Any, **own: Any) -> Any:
        """Saving is left to `Keeper`: the trainer's own is pickled, and a kill can tear it."""
        settings = self.stage.settings
        arguments = kind(
            output_dir=str(self.checkpoint_path.parent),
            use_cpu=not self.machine.has_gpu,
            bf16=self.machine.dtype.itemsize == 2,
            per_device_train_batch_size=self.batching.micro_batch,
            gradient_accumulation_steps=self.batching.accumulation,
            activation_checkpointing=self.batching.recompute_activations,
            optim=settings.optimizer,
            learning_rate=settings.learning_rate,
            lr_scheduler_type="constant",
            max_grad_norm=settings.max_grad_norm,
            seed=self.recipe.run.seed,
            save_strategy="no",
            logging_steps=1,
            logging_nan_inf_filter=False,
            report_to="none",
            disable_tqdm=True,
            dataloader_pin_memory=False,
            ddp_find_unused_parameters=False,
            **own,
        )
        # Without accelerate the trainer would spread over every GPU and multiply the batch.
        arguments._n_gpu = min(arguments._n_gpu, 1)
        return arguments

    def train(self, trainer: Any) -> None:
        if trainer.is_fsdp_enabled or trainer.is_deepspeed_enabled:
            raise SetupError("Sharded training is not supported; use accelerate's --multi_gpu.")
        trainer.remove_callback(PrinterCallback)
        trainer.train()


class Keeper(TrainerCallback):
    """Records each step, shows it, and saves often enough that a kill loses little."""

    def __init__(self, run: StageRun) -> None:
        self.run, self.checkpoint = run, run.checkpoint
        self._counted = self._saved = time.monotonic()

    def on_train_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        self.model, self._optimizer = parts["model"], parts["optimizer"]
        if moments := self.checkpoint.optimizer:
            restored = {int(parameter): values for parameter, values in moments.items()}
            self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": restored})
        self._show()

    def on_step_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        # A step draws the same numbers whether or not the run was interrupted before it.
        step = len(self.checkpoint.history)
        set_seed(hash((args.seed, step, args.process_index)) % 2**32)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **parts: Any) -> None:
        if "loss" not in logs:
            return
        if not math.isfinite(logs["loss"] + logs["grad_norm"]):
            raise SetupError(
                f"{self.run.stage.name} diverged at step {len(self.checkpoint.history) + 1}; "
                "lower its learning_rate and use --restart."
            )
        self.checkpoint.history.append({"loss": logs["loss"]})
        self.end_step()

    def note(self) -> str:
        return f"loss {self.checkpoint.history[-1]['loss']:.3f}"

    def weights(self) -> dict[str, Any]:
        adapter = get_peft_model_state_dict(self.model, save_embedding_layers=False)
        return {name: tensor.detach().to("cpu", copy=True) for name, tensor in adapter.items()}

    def end_step(self, *, save: bool = False) -> None:
        checkpoint, now = self.checkpoint, time.monotonic()
        is_last = len(checkpoint.history) == len(self.run.stage.batches)
        checkpoint.finished = is_last or checkpoint.collapse is not None
        checkpoint.seconds += now - self._counted
        self._counted = now
        if (
            save
            or checkpoint.finished
            or now - self._saved >= self.run.recipe.run.checkpoint_seconds
        ):
            self._saved = now
            checkpoint.adapter = self.weights()
            checkpoint.optimizer = (
                {} if checkpoint.finished else self._optimizer.state_dict()["state"]
            )
            if self.run.machine.processes.is_main_process:
                checkpoint.save(self.run.checkpoint_path)
            checkpoint.optimizer = {}
        self._show()

    def _show(self) -> None:
        total, history = len(self.run.stage.batches), self.checkpoint.history
        done = total if self.checkpoint.finished else len(history)
        self.run.watcher.progress(self.run.stage.name, done, total, self.note() if history else "")


def train_supervised(run: StageRun, model: Any, tokenizer: Any) -> None:
    """LoRA, with the loss on the summary only."""
    batches = run.stage.batches[len(run.checkpoint.history) :]
    arguments = run.arguments(
        SFTConfig,
        max_steps=len(batches),
        train_sampling_strategy="sequential",
        max_length=None,
        dataset_kwargs={"skip_prepare_dataset": True},
    )
    rows = Dataset.from_list([_row(pair) for batch in batches for pair in batch])
    run.train(
        SFTTrainer(
            model=model,
            args=arguments,
            train_dataset=rows,
            processing_class=tokenizer,
            callbacks=[Keeper(run)],
        )
    )


def _row(pair: Encoded) -> dict[str, list[int]]:
    return {
        "input_ids": pair.prompt_ids + pair.reply_ids,
        "labels": [_NO_LOSS] * len(pair.prompt_ids) + pair.reply_ids,
    }
