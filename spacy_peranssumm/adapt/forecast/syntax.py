"""Syntactic difficulty: half the mean dependency length plus half the depth of the tree."""

from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

from ...errors import SetupError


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
