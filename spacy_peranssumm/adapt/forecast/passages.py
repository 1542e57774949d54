"""The units that text is counted, sampled and searched in."""

import re
from collections.abc import Iterable

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from ...text.sentences import split_sentences

_WORD = re.compile(r"[^\W\d_]+")
_PASSAGE_WORDS = 50
_LONGEST_SENTENCE = 120


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def content(words: Iterable[str]) -> list[str]:
    return [word for word in words if len(word) > 1 and word not in ENGLISH_STOP_WORDS]


def sentences(text: str) -> list[str]:
    """A run-on, such as a transcript with no punctuation, comes in pieces."""
    whole = (text[start:end].split() for start, end in split_sentences(text))
    return [
        " ".join(tokens[first : first + _LONGEST_SENTENCE])
        for tokens in whole
        for first in range(0, len(tokens), _LONGEST_SENTENCE)
    ]


def passages(text: str) -> list[str]:
    """All of the text, in runs of whole sentences of about 50 words."""
    runs: list[list[str]] = []
    for sentence in sentences(text):
        if not runs or len(runs[-1]) >= _PASSAGE_WORDS:
            runs.append([])
        runs[-1] += sentence.split()
    return [" ".join(run) for run in runs]
