"""A supervised stage: LoRA, with the loss on the summary only."""

from typing import Any

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from .prompting import Encoded
from .training import Keeper, StageRun, Unreported

_NO_LOSS = -100


class _Trainer(Unreported, SFTTrainer):
    pass


def train_supervised(run: StageRun, model: Any, tokenizer: Any) -> None:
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
        _Trainer(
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
