"""Tunes the model that judges a summary's sentences, and writes models/entailment.npz.

    spacy project assets --extra && python benchmarks/fit_check.py [ASSETS]

Needs PyTorch, and uses a GPU if there is one. check_recipe/texts.py describes what it learns from.
"""

import argparse
import random
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import torch
from check_recipe.examples import LIMIT, Example, Examples
from check_recipe.network import Lesson, Network, fit
from safetensors.numpy import load_file

from spacy_peranssumm.models.bert import packed
from spacy_peranssumm.models.hub import ENTAILMENT_MODEL, model_file
from spacy_peranssumm.models.onnx_entailment import CHANGES, LAYERS, distance_buckets, pair_tokens
from spacy_peranssumm.summary.check.judge import Kind, marked_pair
from spacy_peranssumm.summary.check.source import in_source_terms
from spacy_peranssumm.summary.check.words import keys, read_words

EPOCHS, MOST_TOKENS = 4, 288


def lessons(examples: Iterable[Example]) -> Iterator[Lesson]:
    rng = random.Random(0)
    for example in examples:
        source, cited = example.source, example.source.cite(example.sentence)
        claim, good = (in_source_terms(text, cited) for text in example[:2])
        said = source.premise(cited, rng.choice([0, 0, 60, 90, 90, 130]))
        if not (said and read_words(claim)):
            continue
        premise, hypothesis = marked_pair(claim, example.rest, said, source)
        tokens = pair_tokens(ENTAILMENT_MODEL, premise, hypothesis)
        faulty = np.zeros(len(premise.text) + len(claim) + 1, bool)
        if example.condition:
            faulty[len(premise.text) - len(said) :][: len(said)] = condition_in(
                said, example.condition
            )
        else:
            faulty[len(premise.text) : -1] = changes_in(claim, good)
        faulty = faulty[tokens.places] & (tokens.kinds >= Kind.SAID)
        if len(tokens.ids) <= MOST_TOKENS and (faulty.any() or not example.condition):
            yield Lesson(tokens.ids.astype(np.int32), tokens.kinds.astype(np.int8), faulty)


def condition_in(said: str, condition: str) -> np.ndarray:
    """For each character, whether it is near a word of the condition, or near any "if"."""
    terms, near = keys(condition), np.zeros(len(said), bool)
    for word in read_words(said):
        if word.key in terms or LIMIT.match(word.text):
            near[max(0, word.start - 12) : word.end + 12] = True
    return near


def changes_in(claim: str, good: str) -> np.ndarray:
    """For each character, whether it is in a word that differs, or in one beside the difference."""
    words, changed = read_words(claim), np.zeros(len(claim), bool)
    texts = ([word.text for word in read_words(text)] for text in (good, claim))
    for change, _, _, start, end in SequenceMatcher(None, *texts).get_opcodes():
        if change != "equal":
            near = words[max(0, start - 1) : end + (1 if end > start else 3)]
            changed[near[0].start : near[-1].end] = True
    return changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("assets", type=Path, nargs="?", default=Path("assets"))
    made = list(lessons(Examples(parser.parse_args().assets)))
    torch.manual_seed(0)
    weights = load_file(model_file(ENTAILMENT_MODEL, "model.safetensors"))
    network = Network(weights, distance_buckets(512), LAYERS)
    fit(network, made, EPOCHS, print)
    CHANGES.write_bytes(packed(network.changes()))
    print(f"Wrote {CHANGES} from {len(made)} sentences.")


if __name__ == "__main__":
    main()
