"""A whole run: plan it, check that it fits, train and score each stage, write the model."""

import gc
import hashlib
import json
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch
import transformers

from ...errors import InputError, SetupError
from .base_model import Adapter, BaseModel, with_adapter
from .display import Watcher, data_lines, plot_lengths, plot_rewards, stage_line, stage_outcome
from .examples import prepare_data
from .folder import Checkpoint, Report, RunFolder
from .machine import Machine
from .plan import Plan, PlannedStage, make_plan
from .recipe import Recipe
from .reinforcement import train_reinforcement
from .scores import ModelScorer, Scores
from .trainers import StageRun, train_supervised


class TuningRun:
    """Making one checks everything that can be checked without the weights, and writes nothing."""

    def __init__(
        self,
        pairs: Path,
        output: Path,
        recipe: Recipe,
        *,
        test: Path | None = None,
        force: bool = False,
        say: Callable[[str], None] = lambda message: None,
    ) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.recipe, self.folder = recipe, RunFolder(output, [pairs, test], force)
        if Path(recipe.model.name).resolve() == output.resolve():
            raise InputError(f"{output} is the model to start from; write to another folder.")
        self.folder.read()
        data = prepare_data(pairs, test, recipe)
        self.machine = Machine(recipe)
        self.is_main = self.machine.processes.is_main_process
        self.base = BaseModel(recipe.model.name)
        self.plan = make_plan(data, recipe, self.base)
        self._watcher = Watcher(say, silent=not self.is_main)
        self._batchings = self.machine.batchings(self.plan, self.base, output)
        self._scorer = ModelScorer(
            self.plan, recipe, self.base.tokenizer, self.machine, self._watcher
        )
        self._adapters: list[Adapter] = []
        for line in (*data_lines(self.plan.counts), *map(stage_line, self.plan.stages)):
            self._watcher.say(line)

    def finish(self, *, restart: bool = False, price: float | None = None) -> Report:
        """Does whatever is left to do. `price` is that of one device for an hour."""
        with ExitStack() as stack:
            stack.enter_context(closing(self._watcher))
            if self.is_main:
                stack.enter_context(self.folder.locked())
                self._open(restart)
            self.machine.processes.wait_for_everyone()
            self._report = self.folder.read() or {}
            self.machine.processes.wait_for_everyone()
            self._report["price"] = self._report["price"] if price is None else price
            try:
                if not self._report["finished"]:
                    self._work()
            except torch.OutOfMemoryError as error:
                raise SetupError(
                    f"The {self.machine.name} ran out of memory; lower run.micro_batch_tokens or "
                    "validation.batch_tokens and run the command again."
                ) from error
            self._save_report()
        return self._report

    def _open(self, restart: bool) -> None:
        fingerprint = _fingerprint(self.recipe, self.plan, self.base)
        if earlier := self.folder.read():
            same_base = earlier.get("base", self.base.identity) == self.base.identity
            if not restart and earlier["fingerprint"] == fingerprint and same_base:
                state = "is finished" if earlier["finished"] else "is resumed"
                self._watcher.say(f"The run in {self.folder.path} {state}.")
                return
            if not restart:
                raise InputError(
                    f"{self.folder.path} holds a run with other data, settings or model; "
                    "choose another folder, or discard that run with --restart."
                )
            self.folder.clear(earlier)
        self.folder.write(
            {
                "fingerprint": fingerprint,
                "base": self.base.identity,
                "finished": False,
                "stages": [],
                "price": None,
                "data": self.plan.counts,
                "recipe": self.recipe.model_dump(),
                "files": [],
            }
        )

    def _work(self) -> None:
        rows = self._report["stages"]
        if self.is_main:
            plot_lengths(self.plan.fit, self.folder.lengths_plot)
        if not rows:
            started = time.monotonic()
            if extracts := self._scorer.of_extracts():
                self._report["extractive"] = extracts
            self._record({"name": "base", **self._scorer.of_model(self._load())}, started)
        previous = rows[0]
        for number, stage in enumerate(self.plan.stages, 1):
            checkpoint = Checkpoint.load(self.folder.checkpoint(stage.name))
            if number == len(rows):
                self._carry_out(stage, checkpoint, previous["validation"])
            if rows[number]["kept"]:
                if not checkpoint.finished:
                    raise InputError(
                        f"{self.folder.checkpoint(stage.name)} is missing; use --restart."
                    )
                self._adapters.append((stage.settings, checkpoint.best or checkpoint.adapter))
                previous = rows[number]
        if self.is_main:
            self.folder.publish(self._load(), self.base.tokenizer, self.plan.prompts, self._report)
        self._report |= {"finished": True, "model": previous["name"]}

    def _carry_out(self, stage: PlannedStage, checkpoint: Checkpoint, before: Scores) -> None:
        row: dict[str, Any] = {"name": stage.name, "kept": False, **stage.counts}
        if stage.batches and not checkpoint.finished:
            self._train(stage, checkpoint, before)
            gc.collect()  # the trainer's reference cycles hold its copy of the model
        started = time.monotonic() - checkpoint.seconds
        if stage.batches:
            adapter = stage.settings, checkpoint.best or checkpoint.adapter
            scored = self._scorer.of_model(self._load(adapter))
            for part, scores in scored.items():
                scores["gain"] = self._scorer.gain(scores, self._report["stages"][0][part], part)
            row |= scored | {"kept": True, "history": checkpoint.history}
            if stage.name == "reinforcement":
                row["kept"] = scored["validation"]["AVERAGE"] > before["AVERAGE"]
                row |= {"best_step": checkpoint.best_step, "collapse": checkpoint.collapse}
        self._record(row, started)

    def _train(self, stage: PlannedStage, checkpoint: Checkpoint, before: Scores) -> None:
        if checkpoint.history:
            self._watcher.say(f"{stage.name} goes on after step {len(checkpoint.history):,}.")
        batching, path = self._batchings[stage.name], self.folder.checkpoint(stage.name)
        run = StageRun(self.recipe, stage, batching, self.machine, self._watcher, checkpoint, path)
        transformers.set_seed(self.recipe.run.seed)
        model = with_adapter(self._load(), stage.settings, checkpoint.adapter)
        if stage.name != "reinforcement":
            train_supervised(run, model, self.base.tokenizer)
            return

        def plot(progress: Checkpoint) -> None:
            if self.is_main:
                plot_rewards(progress, before["AVERAGE"], self.folder.reward_plot)

        tokenizer, reply_tokens = self.base.tokenizer, self.plan.reply_tokens
        train_reinforcement(run, model, tokenizer, reply_tokens, self._scorer.average, plot)

    def _load(self, *more: Adapter) -> Any:
        return self.base.load(self.machine.device, self.machine.dtype, [*self._adapters, *more])

    def _record(self, row: dict[str, Any], started: float) -> None:
        row["hours"] = (time.monotonic() - started) / 3600
        row |= {"device": self.machine.name, "devices": self.machine.processes.num_processes}
        self._report["stages"].append(row)
        self._save_report()
        self._watcher.say(stage_outcome(row))

    def _save_report(self) -> None:
        report = self._report
        report["hours"] = sum(row["hours"] for row in report["stages"])
        report["device_hours"] = sum(row["hours"] * row["devices"] for row in report["stages"])
        price = report["price"]
        report["cost"] = None if price is None else price * report["device_hours"]
        if self.is_main:
            self.folder.write(report)


def _fingerprint(recipe: Recipe, plan: Plan, base: BaseModel) -> str:
    """All that determines the model. How batches are cut to fit memory may change on a rerun."""
    settings = recipe.model_dump(
        exclude={
            "model": {"name", "prompt"},
            "run": {"needs_gpu", "micro_batch_tokens", "checkpoint_seconds"},
            "validation": {"batch_tokens"},
        },
        exclude_defaults=True,
    )
    # A hub model's commit is recorded beside this, since runs begun by 0.1.0 do not know theirs.
    model = json.loads(base.identity) if Path(base.name).is_dir() else [base.name, None]
    digest = hashlib.sha256(json.dumps([settings, model], sort_keys=True).encode())
    for pairs in (*plan.scored.values(), *(b for stage in plan.stages for b in stage.batches)):
        digest.update(json.dumps([(pair.prompt, pair.example.summary) for pair in pairs]).encode())
    return digest.hexdigest()
