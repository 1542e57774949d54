"""Scoring a model: batched greedy summaries, their overlap and their faithfulness."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object

from ...metrics.bootstrap import bootstrap
from ...metrics.faithfulness import Faithfulness
from ...metrics.overlap import ROUGE_KEYS, bleu_score, pair_rouge, rouge_scores
from ...summary.extractive import extract_summary
from .base_model import Encoded
from .display import Watcher
from .examples import group_of
from .machine import Machine
from .plan import Plan
from .recipe import Recipe

Scores = dict[str, Any]

_FEWEST_FOR_AN_INTERVAL = 5


class ModelScorer:
    def __init__(
        self, plan: Plan, recipe: Recipe, tokenizer: Any, machine: Machine, watcher: Watcher
    ) -> None:
        self._plan, self._tokenizer = plan, tokenizer
        self._machine, self._watcher = machine, watcher
        self._batch_tokens = recipe.validation.batch_tokens
        self._faithfulness = Faithfulness(recipe.validation.faithfulness_model)

    def average(self, model: Any) -> float:
        """The validation score that chooses a checkpoint."""
        summaries, _ = self._summaries(model, "validation")
        references = [pair.example.summary for pair in self._plan.scored["validation"]]
        overlap = rouge_scores(summaries, references)
        return _average(overlap | {"BLEU": bleu_score(summaries, references)})

    def of_model(self, model: Any) -> dict[str, Scores]:
        written = {part: self._summaries(model, part) for part in self._plan.scored}
        return {
            part: self._scores(summaries, part) | {"cut_off": cut_off}
            for part, (summaries, cut_off) in written.items()
        }

    def of_extracts(self) -> dict[str, Scores]:
        """The default pipeline's summaries of the same spans; empty for documents."""
        extracts = {
            part: [
                extract_summary(t, str(p.example.label)).text
                for p in pairs
                if (t := p.example.thread)
            ]
            for part, pairs in self._plan.scored.items()
        }
        return {part: self._scores(texts, part) for part, texts in extracts.items() if texts}

    def gain(self, scores: Scores, over: Scores, part: str) -> dict[str, float]:
        """In ROUGE-1, with a 95% interval from resampling whole threads; empty if they are few."""
        gains = np.subtract(scores["by_pair"], over["by_pair"])
        groups = [group_of(pair.example) for pair in self._plan.scored[part]]
        numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        if len(numbers) < _FEWEST_FOR_AN_INTERVAL:
            return {}
        drawn_as = [numbers[group] for group in groups]
        interval = bootstrap(
            lambda drawn: {"gain": float(np.average(gains, weights=drawn[drawn_as]))}, len(numbers)
        )["gain"]
        return {"value": interval.value, "low": interval.low, "high": interval.high}

    def _scores(self, summaries: list[str], part: str) -> Scores:
        examples = [pair.example for pair in self._plan.scored[part]]
        references = [example.summary for example in examples]
        rouge = [pair_rouge(*pair) for pair in zip(summaries, references, strict=True)]
        overlap = {key: fmean(pair[key] for pair in rouge) for key in ROUGE_KEYS}
        overlap["BLEU"] = bleu_score(summaries, references)
        return overlap | {
            "AVERAGE": _average(overlap),
            "FAITHFULNESS": fmean(self._faithfulness(summaries, [e.text for e in examples])),
            "by_pair": [round(pair["ROUGE1"], 6) for pair in rouge],
        }

    def _summaries(self, model: Any, part: str) -> tuple[list[str], int]:
        """In the pairs' order, and how many were cut off. Each process writes a share."""
        pairs, processes = self._plan.scored[part], self._machine.processes
        by_length = sorted(range(len(pairs)), key=lambda index: -len(pairs[index].prompt_ids))
        mine = by_length[processes.process_index :: processes.num_processes]
        work, limit, replies = f"Scoring {part} pairs", self._plan.reply_tokens, []
        self._watcher.progress(work, 0, len(mine))
        for batch in _batches([pairs[index] for index in mine], limit, self._batch_tokens):
            replies += generate(model, self._tokenizer, batch, limit)
            self._watcher.progress(work, len(replies), len(mine))
        gathered = sorted(gather_object(list(zip(mine, replies, strict=True))))
        return [text for _, (text, _) in gathered], sum(cut for _, (_, cut) in gathered)


def generate(
    model: Any, tokenizer: Any, pairs: Sequence[Encoded], reply_tokens: int
) -> list[tuple[str, bool]]:
    """Each prompt's greedy reply, and whether the limit cut it off."""
    width, pad = max(len(pair.prompt_ids) for pair in pairs), tokenizer.pad_token_id
    ids = [[pad] * (width - len(pair.prompt_ids)) + pair.prompt_ids for pair in pairs]
    mask = [[0] * (width - len(pair.prompt_ids)) + [1] * len(pair.prompt_ids) for pair in pairs]
    was_training, stops = model.training, model.generation_config.eos_token_id
    with torch.no_grad():
        output = model.eval().generate(
            input_ids=torch.tensor(ids, device=model.device),
            attention_mask=torch.tensor(mask, device=model.device),
            max_new_tokens=reply_tokens,
            do_sample=False,
            use_cache=True,
            pad_token_id=pad,
        )
    model.train(was_training)
    return [
        (tokenizer.decode(reply, skip_special_tokens=True).strip(), set(reply).isdisjoint(stops))
        for reply in output[:, width:].tolist()
    ]


def _batches(longest_first: list[Encoded], reply: int, tokens: int) -> Iterator[list[Encoded]]:
    while longest_first:
        size = max(1, tokens // (len(longest_first[0].prompt_ids) + reply))
        yield longest_first[:size]
        longest_first = longest_first[size:]


def _average(overlap: dict[str, float]) -> float:
    """The paper's summary figure."""
    return fmean(overlap[key] for key in ("ROUGE2", "ROUGEL", "BLEU"))
