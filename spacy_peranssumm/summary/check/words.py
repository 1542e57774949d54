"""A text as the words that the check compares: stems, drug names and what is negated."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from ...text.items import listed_items
from ...text.words import NEGATIONS, stem, stems

_TOKEN = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*\d{0,3}|\d+|[,;:.!?()]")
# The endings of international non-proprietary names cover the drugs that the list lacks.
_DRUG_NAME = re.compile(
    r"[a-z]{2,}(?:cillin|mycin|micin|cycline|floxacin|azole|ovir|avir|ivir|statin|pril|sartan|"
    r"olol|dipine|thiazide|semide|azepam|zolam|oxetine|triptyline|pramine|apine|idone|triptan|"
    r"profen|fenac|coxib|oxicam|codone|caine|asone|olone|tidine|tadine|setron|afil|gliptin|"
    r"gliflozin|glutide|parin|xaban|dronate|terol|barbital|umab|imab|tinib)(?<!cholesterol)"
)
DENIALS = NEGATIONS | frozenset(
    """without avoid avoids avoided avoiding against unable refrain stop stopped stopping quit
    quitting skip skipping discouraged""".split()
)
_CLAUSE_MARKS = frozenset(", ; : . ! ? ( ) but while whereas because so if when though".split())
# The words with which a summary reports, and which therefore need no support.
_REPORTING = stems(
    """suggest suggestion recommend recommendation advise advice say said state mention note report
    share describe explain believe think thought claim emphasize highlight indicate ask asker
    inquire question wonder answer answerer respondent responder commenter poster user person people
    individual personal writer write experience information purpose perspective include consider
    option additionally furthermore moreover overall generally according attribute urge encourage
    various tip reply""".split()
)


@dataclass(frozen=True)
class Word:
    """`key` is shared by a word's forms and a drug's names, and is empty for a word of no content.

    `negated` says that a denial stands before the word in its clause.
    """

    text: str
    start: int
    end: int
    key: str
    is_drug: bool
    negated: bool
    reports: bool

    def names(self, drug: "Word") -> bool:
        """Whether it is a name of that drug, or one cut short, such as "vanco"."""
        is_short = not self.is_drug and len(self.text) > 4 and drug.text.startswith(self.text)
        return self.key == drug.key or (is_short and " " not in drug.text)


@lru_cache(maxsize=512)
def read_words(text: str) -> tuple[Word, ...]:
    """The words in lower case, without marks. A drug's name of two words is one word."""
    tokens = list(_TOKEN.finditer(text))
    plain = [token[0].lower().replace("’", "'") for token in tokens]
    words: list[Word] = []
    negated, at = False, 0
    while at < len(tokens):
        pair = " ".join(plain[at : at + 2])
        word = pair if pair in _drugs() else plain[at]
        last = at + word.count(" ")
        drug = _drugs().get(word) or (word if _DRUG_NAME.fullmatch(word) else "")
        reports = stem(word) in _REPORTING
        # Five letters join "infected" to "infection".
        key = word if word.isdecimal() else drug or ("" if reports else stem(word)[:5])
        negated = negated and word not in _CLAUSE_MARKS
        if word[0].isalnum():
            place = tokens[at].start(), tokens[last].end()
            words.append(Word(word, *place, key, bool(drug), negated, reports))
        negated, at = negated != (word in DENIALS), last + 1
    return tuple(words)


def keys(text: str) -> set[str]:
    return {word.key for word in read_words(text)} - {""}


@cache
def _drugs() -> dict[str, str]:
    """Wording to name. A kind, such as "painkillers", is a fair word for its members."""
    return {
        wording.replace("-", " "): item.name
        for item in listed_items().values()
        if item.kind == "substances" and (not item.name.endswith("s") or item.name == "tums")
        for wording in item.wordings
    }
