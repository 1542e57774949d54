"""Drugs, body parts and opposites: words that a paraphrase may not exchange."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from tokenizers import Tokenizer

from ..models.hub import model_file
from ..models.onnx_encoder import OnnxEncoder
from .quantities import RATES, UNITS, unit_key
from .words import stem

# The endings of international non-proprietary names cover the drugs that the list lacks.
_DRUG_NAME = re.compile(
    r"[a-z]{2,}(?:cillin|mycin|micin|cycline|floxacin|azole|ovir|avir|ivir|statin|pril|sartan|"
    r"olol|dipine|thiazide|semide|azepam|zolam|oxetine|triptyline|pramine|apine|idone|triptan|"
    r"profen|fenac|coxib|oxicam|codone|caine|asone|olone|tidine|tadine|setron|afil|gliptin|"
    r"gliflozin|glutide|parin|xaban|dronate|terol|barbital|umab|imab|tinib)"
)
_ALSO_PLAIN_WORDS = frozenset("second glass glasses h l g".split())


@dataclass(frozen=True)
class Entry:
    """Entries of one `group` with different `meaning` exclude one another."""

    group: str
    meaning: str


def look_up(token: str) -> Entry | None:
    if token in RATES:
        return Entry("time", unit_key("time", RATES[token]))
    if entry := _entries().get(stem(token) or token):
        return entry
    if UNITS.get(token, ("",))[0] in ("time", "mass", "volume") and token not in _ALSO_PLAIN_WORDS:
        return Entry(UNITS[token][0], unit_key(*UNITS[token]))
    return Entry("drug", stem(token)) if _DRUG_NAME.fullmatch(token) else None


def rarity(word: str) -> int:
    """In how many pieces the encoder's vocabulary spells a word. Names take several."""
    return len(_vocabulary().encode(word, add_special_tokens=False).ids)


@cache
def _vocabulary() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(model_file(OnnxEncoder().model, "tokenizer.json")))
    tokenizer.no_padding()
    return tokenizer


@cache
def _entries() -> dict[str, Entry]:
    entries = {}
    text = files(__package__).joinpath("contrasts.txt").read_text(encoding="utf-8")
    for block in text.split("\n\n")[1:]:
        kind, _, body = block.partition(":")
        alternatives = [words.split() for words in re.split(r"[|\n]", body.strip())]
        group = alternatives[0][0] if kind == "opposite" else kind
        for words in alternatives:
            entry = Entry(group, stem(words[0]) or words[0])
            entries.update({stem(word) or word: entry for word in words})
    return entries
