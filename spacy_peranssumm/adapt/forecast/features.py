"""Features of two corpora that need no labels.

Overlap, divergence and entropy all grow with the amount of text. They are therefore taken on
samples of one fixed size, so that a small forum and a large archive are on one scale.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from math import log
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import entropy

from ...errors import InputError, SetupError
from ...models.onnx_encoder import OnnxEncoder
from ...text.words import counted
from .corpora import Corpus, CorpusText, content, passages, shuffled, words
from .table import DISTANCE

SAMPLE_WORDS = 2000
SYNTAX = "syntactic_difficulty"

_SAMPLES = 12
_SAMPLES_FOR_MODELS = 3
_MOST_DOCUMENTS = 200
_TOP_TERMS = 200
_SMOOTHING = 0.5


class Parser:
    """`identity` is the model's name and version, wherever it is installed."""

    def __init__(self, name_or_path: str | Path) -> None:
        import spacy

        try:
            self._nlp = spacy.load(name_or_path, exclude=["ner", "lemmatizer"])
        except OSError as error:
            raise SetupError(
                f"{name_or_path}: syntactic difficulty needs this spaCy parser; install it "
                "(python -m spacy download en_core_web_sm, or spacy-model-en_core_web_sm from "
                "conda-forge), or give its folder with --parser."
            ) from error
        assigned = (self._nlp.get_pipe_meta(name).assigns for name in self._nlp.pipe_names)
        if not any("token.dep" in attributes for attributes in assigned):
            raise SetupError(f"{name_or_path}: this pipeline has no parser; try en_core_web_sm.")
        meta = self._nlp.meta
        self.identity = f"{meta['lang']}_{meta['name']} {meta['version']}"

    def difficulty(self, texts: Iterable[str]) -> float:
        return fmean(sentence_difficulty(s) for doc in self._nlp.pipe(texts) for s in doc.sents)


def sentence_difficulty(sentence: Any) -> float:
    lengths = [abs(token.i - token.head.i) for token in sentence if token.head != token]
    depth = max(len(list(token.ancestors)) for token in sentence)
    return 0.5 * fmean(lengths or [0]) + 0.5 * depth


@dataclass(frozen=True)
class _Sample:
    passages: list[str]
    counts: Counter[str]
    vocabulary: frozenset[str]
    top_terms: frozenset[str]


@dataclass(frozen=True)
class _Profile:
    samples: list[_Sample]
    mean_vector: np.ndarray
    entropy: float
    log_length: float
    difficulty: float | None


class CorpusFeatures:
    """Each set of documents is read once, however many pairs it is in."""

    def __init__(self, parser: Parser | None = None) -> None:
        self._parser = parser
        self._profiles: dict[tuple[bytes, ...], _Profile] = {}

    def __call__(self, source: Corpus, target: Corpus) -> dict[str, float]:
        source, target = _apart(source, target)
        old, new = self._profile(source), self._profile(target)
        samples = list(zip(old.samples, new.samples, strict=True))
        features = {
            "vocab_overlap": fmean(_share(b.vocabulary, a.vocabulary) for a, b in samples),
            "tf_idf_overlap": fmean(_share(b.top_terms, a.top_terms) for a, b in samples),
            # The mean cosine of all pairs of unit vectors is the product of their means.
            "contextual_similarity": float(old.mean_vector @ new.mean_vector),
            DISTANCE: _squared_sine(old.mean_vector, new.mean_vector),
            "kl_divergence": fmean(kl_divergence(a.counts, b.counts) for a, b in samples),
            "source_shannon_entropy": old.entropy,
            "target_shannon_entropy": new.entropy,
            "log_length": new.log_length,
            "length_shift": abs(new.log_length - old.log_length),
        }
        return features if new.difficulty is None else features | {SYNTAX: new.difficulty}

    def _profile(self, corpus: Corpus) -> _Profile:
        documents = corpus.documents[:_MOST_DOCUMENTS]
        key = tuple(document.key for document in documents)
        if key not in self._profiles:
            samples = list(_samples(documents, corpus.place))
            texts = [text for sample in samples[:_SAMPLES_FOR_MODELS] for text in sample.passages]
            self._profiles[key] = _Profile(
                samples,
                np.mean([_vector(text) for text in texts], axis=0),
                fmean(entropy(list(sample.counts.values()), base=2) for sample in samples),
                fmean(log(len(document.text.split())) for document in documents),
                self._parser.difficulty(texts) if self._parser else None,
            )
        return self._profiles[key]


def kl_divergence(source: Counter[str], target: Counter[str]) -> float:
    """KL(source || target) in bits, smoothed over the words of either."""
    counts = np.array([(source[word], target[word]) for word in sorted(source | target)])
    return float(entropy(*(counts.T + _SMOOTHING), base=2))


def _apart(source: Corpus, target: Corpus) -> tuple[Corpus, Corpus]:
    """Documents that are in both are dealt out in turn, since a copy would pass for likeness."""
    old, new = shuffled(source.documents), shuffled(target.documents)
    shared = sorted({d.key for d in old} & {d.key for d in new})
    note = " (less half of the documents that both corpora hold)" if shared else ""

    def without(documents: list[CorpusText], keys: set[bytes]) -> list[CorpusText]:
        return [document for document in documents if document.key not in keys]

    return (
        Corpus(source.place + note, without(old, set(shared[1::2]))),
        Corpus(target.place + note, without(new, set(shared[::2]))),
    )


def _samples(documents: list[CorpusText], place: str) -> Iterator[_Sample]:
    pool = [(text, found) for d in documents for text in passages(d.text) if (found := words(text))]
    if (total := sum(len(found) for _, found in pool)) < SAMPLE_WORDS:
        raise InputError(
            f"{place}: the features need {SAMPLE_WORDS:,} words to be on the table's scale, "
            f"and {counted(len(documents), 'document')} gave {total:,}; give more text."
        )
    random = Random(0)
    for _ in range(_SAMPLES):
        texts, drawn, room = [], [], SAMPLE_WORDS
        for text, found in sorted(pool, key=lambda _: random.random()):
            texts.append(text)
            drawn.append(found[:room])
            if (room := room - len(found)) <= 0:
                break
        counts = Counter(chain.from_iterable(drawn))
        spread = Counter(word for found in drawn for word in set(content(found)))
        weights = {word: counts[word] * log(1 + len(drawn) / n) for word, n in spread.items()}
        top = sorted(weights, key=lambda word: (-weights[word], word))[:_TOP_TERMS]
        yield _Sample(texts, counts, frozenset(spread), frozenset(top))


@lru_cache(maxsize=4096)
def _vector(passage: str) -> np.ndarray:
    return OnnxEncoder().encode([passage])[0]


def _squared_sine(a: np.ndarray, b: np.ndarray) -> float:
    """Near 0 for two samples of one domain, however varied it is, and 1 for unrelated ones."""
    return float(1 - max(a @ b, 0) ** 2 / ((a @ a) * (b @ b)))


def _share(part: frozenset[str], within: frozenset[str]) -> float:
    return len(part & within) / max(len(part), 1)
