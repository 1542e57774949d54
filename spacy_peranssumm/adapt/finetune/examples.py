"""Training examples from labelled threads or document pairs, their length filter and split."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import stats

from ...errors import InputError
from ...text.words import counted
from ..documents import Document, read_parts
from .recipe import Recipe

# Pairs that lie exactly on the line must not be lost to rounding.
_ROUNDING = 1e-9
_FEWEST_GROUPS = 5


def read_examples(path: Path) -> tuple[list[Document], int]:
    """The usable examples, and how many lacked a text or a summary."""
    found = read_parts(path)
    usable = [replace(part, summary=part.summary.strip()) for part in found if part.is_reference]
    if not usable:
        raise InputError(
            f'{path}: there is nothing to learn from; give threads with "spans" and "summaries", '
            'or pairs with "text" and "summary".'
        )
    return usable, len(found) - len(usable)


def group_of(example: Document) -> str:
    """Shared by examples that must not be split: one question's, or one document's."""
    thread = example.thread
    if thread and not thread.question.strip():
        return thread.content_key()
    return "".join((thread.question if thread else example.text).casefold().split())


@dataclass(frozen=True)
class LengthFit:
    """A least-squares line through log summary words against log source words."""

    source_words: np.ndarray
    summary_words: np.ndarray
    interval: float

    @classmethod
    def of(cls, examples: Sequence[Document], interval: float) -> "LengthFit":
        words = np.array([(len(e.text.split()), len(e.summary.split())) for e in examples])
        return cls(words[:, 0], words[:, 1], interval)

    def band(self, source_words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The lower limit, the line and the upper limit of the prediction interval, in words."""
        x, y = np.log(self.source_words), np.log(self.summary_words)
        spread = max(np.sum((x - x.mean()) ** 2), _ROUNDING)
        slope = np.sum((x - x.mean()) * (y - y.mean())) / spread
        freedom = len(x) - 2
        deviation = np.sqrt(np.sum((y - y.mean() - slope * (x - x.mean())) ** 2) / freedom)
        offset = np.log(source_words) - x.mean()
        error = deviation * np.sqrt(1 + 1 / len(x) + offset**2 / spread) + _ROUNDING
        line = y.mean() + slope * offset
        reach = stats.t.ppf((1 + self.interval) / 2, freedom) * error
        return np.exp(line - reach), np.exp(line), np.exp(line + reach)

    @property
    def inside(self) -> np.ndarray:
        low, _, high = self.band(self.source_words)
        return (low <= self.summary_words) & (self.summary_words <= high)


def stratified_split(
    examples: Sequence[Document], validation_share: float, seed: int
) -> tuple[list[Document], list[Document]]:
    """Training and validation. Groups are ranked by summary length; each stratum gives one."""
    lengths = defaultdict(list)
    for example in examples:
        lengths[group_of(example)].append(len(example.summary.split()))
    ranked = sorted(lengths, key=lambda group: fmean(lengths[group]))
    count = max(1, min(round(validation_share * len(ranked)), len(ranked) - 1))
    random = np.random.default_rng(seed)
    held = {ranked[random.choice(stratum)] for stratum in np.array_split(range(len(ranked)), count)}
    training = [example for example in examples if group_of(example) not in held]
    return training, [example for example in examples if group_of(example) in held]


@dataclass(frozen=True)
class Data:
    """Filtered and split. `test` is neither, and is empty if none was given."""

    path: Path
    fit: LengthFit
    training: list[Document]
    validation: list[Document]
    test: list[Document]
    incomplete: int


def prepare_data(path: Path, test_path: Path | None, recipe: Recipe) -> Data:
    examples, incomplete = read_examples(path)
    if len({group_of(example) for example in examples}) < _FEWEST_GROUPS:
        raise InputError(
            f"{path}: too little to train and validate on; "
            f"give at least {_FEWEST_GROUPS} different threads or documents with summaries."
        )
    fit = LengthFit.of(examples, recipe.data.interval)
    kept = list(compress(examples, fit.inside))
    if len({group_of(example) for example in kept}) < 2:
        raise InputError(f"{path}: the length filter leaves too little; raise data.interval.")
    training, validation = stratified_split(kept, recipe.data.validation_share, recipe.run.seed)
    test = _read_test(test_path, examples, path) if test_path else []
    return Data(path, fit, training, validation, test, incomplete)


def _read_test(path: Path, seen: Sequence[Document], seen_path: Path) -> list[Document]:
    test, _ = read_examples(path)
    if bool(test[0].thread) != bool(seen[0].thread):
        raise InputError(f"{path}: it and {seen_path} must both hold threads, or both pairs.")
    sources = {(group_of(example), example.text) for example in seen}
    if shared := sum((group_of(example), example.text) in sources for example in test):
        raise InputError(
            f"{path}: it shares {counted(shared, 'pair')} with {seen_path}; remove those."
        )
    return test
