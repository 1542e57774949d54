"""The reinforcement stage: GRPO with sequence-level importance sampling, watched for collapse."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from ...llm.backends.huggingface import chat_token_ids
from ...metrics.overlap import pair_bleu, pair_rouge
from .folder import Checkpoint
from .recipe import CollapseSettings, RewardWeights
from .trainers import Keeper, StageRun

_PHRASE_TOKENS = 4

_PLOT_SECONDS = 30


def reward(summary: str, reference: str, weights: RewardWeights) -> float:
    """The weighted mean of BLEU, ROUGE-2 and ROUGE-L, from 0 to 1."""
    rouge = pair_rouge(summary, reference, ("ROUGE2", "ROUGEL"))
    total = (
        weights.bleu * pair_bleu(summary, reference)
        + weights.rouge2 * rouge["ROUGE2"]
        + weights.rougel * rouge["ROUGEL"]
    )
    return total / (weights.bleu + weights.rouge2 + weights.rougel)


def is_repeating(tokens: Sequence[int]) -> bool:
    """More than half of the rollout's four-token phrases occur earlier in it."""
    phrases = [
        tuple(tokens[i : i + _PHRASE_TOKENS]) for i in range(len(tokens) - _PHRASE_TOKENS + 1)
    ]
    return 2 * len(set(phrases)) < len(phrases)


def collapse_in(history: Sequence[Mapping[str, float]], settings: CollapseSettings) -> str | None:
    """What is wrong with the latest steps, if anything. One hard prompt is not a collapse."""
    window = settings.window
    if len(history) < window:
        return None
    earlier, latest = history[:-window], history[-window:]
    if (share := fmean(step["repeating"] for step in latest)) > settings.repeating_share:
        return f"{share:.0%} of the latest rollouts repeat themselves"
    if (share := fmean(step["overrunning"] for step in latest)) > settings.overrunning_share:
        return f"{share:.0%} of the latest rollouts run to the length limit"
    if len(earlier) >= window:
        before, now = (fmean(step["reward"] for step in steps) for steps in (earlier, latest))
        if now < (1 - settings.reward_drop) * before:
            return f"the reward fell from {before:.3f} to {now:.3f}"
    return None


class _Trainer(GRPOTrainer):
    def _tokenize_prompts(self, prompts: list[str]) -> tuple[list[list[int]], None]:
        """As at inference. TRL's way would obey control tokens spelled out in a user's text."""
        return [chat_token_ids(self.processing_class, prompt) for prompt in prompts], None


def train_reinforcement(
    run: StageRun,
    model: Any,
    tokenizer: Any,
    reply_tokens: int,
    validate: Callable[[Any], float],
    plot: Callable[[Checkpoint], None],
) -> None:
    settings, stops = run.recipe.reinforcement, model.generation_config.eos_token_id
    batches = run.stage.batches[len(run.checkpoint.history) :]

    def overlap(
        completions: list[str],
        completion_ids: list[list[int]],
        summary: list[str],
        summary_tokens: list[int],
        log_metric: Callable[[str, float], None],
        **_: Any,
    ) -> list[float]:
        for tokens, expected in zip(completion_ids, summary_tokens, strict=True):
            log_metric("repeating", is_repeating(tokens))
            # Reaching the limit is no fault where the reference would reach it too.
            log_metric("overrunning", tokens[-1] not in stops and expected <= reply_tokens)
        pairs = zip(completions, summary, strict=True)
        return [reward(text, reference, run.recipe.reward) for text, reference in pairs]

    arguments = run.arguments(
        GRPOConfig,
        max_steps=len(batches) * settings.updates_per_step,
        steps_per_generation=run.batching.accumulation * settings.updates_per_step,
        shuffle_dataset=False,
        num_generations=settings.rollouts,
        max_completion_length=reply_tokens,
        temperature=settings.temperature,
        generation_kwargs={"use_cache": True},
        importance_sampling_level="sequence",
        loss_type="grpo",
        epsilon=settings.clip_low,
        epsilon_high=settings.clip_high,
        beta=0.0,
        disable_dropout=True,
    )
    rows = [
        {"prompt": p.prompt, "summary": p.example.summary, "summary_tokens": len(p.reply_ids)}
        for batch in batches
        for p in batch
    ]
    run.train(
        _Trainer(
            model=model,
            args=arguments,
            reward_funcs=overlap,
            train_dataset=Dataset.from_list(rows),
            processing_class=tokenizer,
            callbacks=[_Guard(run, validate, plot)],
        )
    )


class _Guard(Keeper):
    """Validates now and then, keeps the best adapter, and stops at a collapse."""

    def __init__(
        self, run: StageRun, validate: Callable[[Any], float], plot: Callable[[Checkpoint], None]
    ) -> None:
        super().__init__(run)
        self._validate, self._plot = validate, plot
        self._plotted = time.monotonic()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **parts: Any) -> None:
        if "loss" not in logs:
            return
        checkpoint, recipe = self.checkpoint, self.run.recipe
        if "reward" in logs:
            self._row = {key: logs[key] for key in ("reward", "repeating", "overrunning")}
        has_diverged = not math.isfinite(logs["grad_norm"])
        if state.global_step % recipe.reinforcement.updates_per_step and not has_diverged:
            return
        checkpoint.history.append(self._row)
        step = len(checkpoint.history)
        if has_diverged:
            checkpoint.collapse = "the gradient is no longer finite"
        else:
            checkpoint.collapse = collapse_in(checkpoint.history, recipe.collapse)
        control.should_training_stop |= checkpoint.collapse is not None
        is_due = step % recipe.reinforcement.validate_every == 0
        # After a collapse the weights are suspect, so they count only if nothing else was scored.
        validates = (
            not checkpoint.best if checkpoint.collapse else is_due or control.should_training_stop
        )
        if validates:
            self._keep_if_best(step)
        if control.should_training_stop or time.monotonic() - self._plotted > _PLOT_SECONDS:
            self._plot(checkpoint)
            self._plotted = time.monotonic()
        self.end_step(save=validates)

    def note(self) -> str:
        return f"reward {self.checkpoint.history[-1]['reward']:.3f}"

    def _keep_if_best(self, step: int) -> None:
        checkpoint = self.checkpoint
        score = self._row["validation"] = self._validate(self.model)
        self.run.watcher.say(f"reinforcement, step {step}: validation average {100 * score:.1f}.")
        if (
            not checkpoint.best
            or score > checkpoint.history[checkpoint.best_step - 1]["validation"]
        ):
            checkpoint.best, checkpoint.best_step = self.weights(), step
