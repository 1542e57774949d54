"""A cheap summariser that adapts to a corpus, so that a table can be built without runs.

It learns from references which sentences resemble them, and how long a summary is.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import log1p
from statistics import median

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import Ridge

from ...errors import InputError
from .corpora import Attempt, Corpus, CorpusText, content, sentences, words

_FEWEST_DOCUMENTS = 4
_HASHER = FeatureHasher(2**16, alternate_sign=False)


class Folds:
    """A sample of a corpus in two halves. An extractor never summarises what it was fitted on."""

    def __init__(self, corpus: Corpus, documents: int) -> None:
        sample = [_Prepared(document) for document in corpus.labelled()[:documents]]
        if len(sample) < _FEWEST_DOCUMENTS:
            raise InputError(
                f"{corpus.place}: the built-in extractor needs {_FEWEST_DOCUMENTS} labelled "
                f"documents and has {len(sample)}; give more, or a run of your own with --run."
            )
        self._halves = sample[::2], sample[1::2]
        self._extractors = [_Extractor(half) for half in self._halves]

    def run_on(self, target: "Folds") -> list[Attempt]:
        return [
            extractor.attempt(prepared)
            for extractor, half in zip(self._extractors, reversed(target._halves), strict=True)
            for prepared in half
        ]


class _Prepared:
    def __init__(self, document: CorpusText) -> None:
        self.document = document
        self.sentences = sentences(document.text)
        self.words = [words(sentence) for sentence in self.sentences]
        counts = Counter(word for found in self.words for word in content(found))
        peak = log1p(max(counts.values(), default=1))
        general = [
            {
                f"#tenth {10 * index // len(self.words)}": 1.0,
                f"#index {min(index, 3)}": 1.0,
                f"#length {min(len(found) // 5, 8)}": 1.0,
                "#central": sum(log1p(counts[w]) for w in content(found)) / peak / (len(found) + 1),
            }
            | dict.fromkeys(found, (len(found) + 1) ** -0.5)
            for index, found in enumerate(self.words)
        ]
        self.features = {
            label: _HASHER.transform(
                row | {f"{label}:{name}": value for name, value in row.items()} for row in general
            )
            for label in document.summaries
        }

    def likeness(self, reference: str) -> np.ndarray:
        """Per sentence, the share of its words and word pairs in the reference, centred."""
        wanted = _grams(words(reference))
        shares = np.array([len(g & wanted) / (len(g) + 4) for g in map(_grams, self.words)])
        return shares - shares.mean()


class _Extractor:
    def __init__(self, examples: Sequence[_Prepared]) -> None:
        features, likeness, lengths = [], [], defaultdict(list)
        for example in examples:
            for label, reference in example.document.summaries.items():
                features.append(example.features[label])
                likeness.append(example.likeness(reference))
                lengths[label].append(len(reference.split()))
        self._ranker = Ridge(alpha=3.0).fit(sparse.vstack(features), np.concatenate(likeness))
        self._lengths = {label: median(found) for label, found in lengths.items()}
        self._usual_length = median(n for found in lengths.values() for n in found)

    def attempt(self, prepared: _Prepared) -> Attempt:
        return Attempt(
            prepared.document,
            {label: self._summary(prepared, label) for label in prepared.features},
        )

    def _summary(self, prepared: _Prepared, label: str) -> str:
        room, chosen = self._lengths.get(label, self._usual_length), list[int]()
        for index in np.argsort(-self._ranker.predict(prepared.features[label]), kind="stable"):
            length = len(prepared.sentences[index].split())
            if chosen and length / 2 > room:
                break
            chosen.append(index)
            room -= length
        return " ".join(prepared.sentences[index] for index in sorted(chosen))


def _grams(found: list[str]) -> set[object]:
    return {*found, *pairwise(found)}
