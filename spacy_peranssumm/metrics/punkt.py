"""NLTK's English sentence splitter, which ROUGEL, METEOR, AlignScore and SummaC are defined by."""

import gzip
import json
from functools import cache
from pathlib import Path

from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

# Shipped, so that the scores need no download and do not depend on the user's nltk_data.
_PARAMETERS = Path(__file__).parent / "data" / "punkt_english.json.gz"


def punkt_sentences(text: str) -> list[str]:
    """What `nltk.sent_tokenize` gives."""
    return _splitter().tokenize(text)


@cache
def _splitter() -> PunktSentenceTokenizer:
    stored = json.loads(gzip.decompress(_PARAMETERS.read_bytes()))
    parameters = PunktParameters()
    parameters.abbrev_types.update(stored["abbrev_types"])
    parameters.sent_starters.update(stored["sent_starters"])
    parameters.collocations.update(map(tuple, stored["collocations"]))
    parameters.ortho_context.update(stored["ortho_context"])
    return PunktSentenceTokenizer(parameters)
