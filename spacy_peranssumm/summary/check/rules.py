"""The faults that need no model: amounts, drug names, links and a copy less its negation."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from rapidfuzz.fuzz import ratio

from ...text.filler import LINK
from ..passages import Passage
from .amounts import DAY, POUND, Amount, find_amounts, periods
from .source import Source
from .words import read_words

_DOSES = ("mass", "volume", "dose")
_MISSPELLING = 70
# As in "6. 5%" and "thirty - nine".
_STRAY_SPACE = re.compile(r"(?<=\d\.) (?=\d)|(?<=ty) (?=- )|(?<=ty -) ")
_NEGATION = re.compile(r"(?<= )(?:not|never|no|don'?t) |(?<= can)(?:not|'t)|(?<! ca)n't")


def wrong_amount(claim: str, cited: Sequence[Passage], source: Source) -> str:
    claim = LINK.sub("", claim)
    amounts = [amount for amount in find_amounts(claim) if not amount.loose]
    text = "\n.\n".join(source.around(cited)) if amounts else ""
    known = [one for way in {text, _STRAY_SPACE.sub("", text)} for one in find_amounts(way)]
    for amount in amounts:
        written = claim[amount.start : amount.end]
        if amount.rate not in (None, DAY) and amount.rate not in periods(text):
            return f'the spans do not give this frequency for "{written}"'
        backing = known  # An age in the question is no dose; "then 200" may be.
        if amount.dimension in _DOSES and amount.size < POUND:
            backing = [other for other in known if other.dimension == amount.dimension]
            backing += find_amounts(" ".join(p.text for p in cited)) if backing else []
        if not any(map(amount.agrees_with, backing)):
            return f'the spans do not give the amount "{written}"'
    for drug, amount in _doses(claim):
        doses = (dose for passage in cited for dose in _doses(passage.text))
        owners = {other for other, dose in doses if amount.agrees_with(dose)}
        if owners and drug not in owners:
            return f"the spans give this dose for {min(owners)}, not for {drug}"
    return ""


def wrong_drug(claim: str, cited: Sequence[Passage], source: Source) -> str:
    drugs = [word for word in read_words(claim) if word.is_drug]
    said = [word for text in source.around(cited) for word in read_words(text)] if drugs else []
    for drug in (drug for drug in drugs if not any(word.names(drug) for word in said)):
        # One word may stand for a name of two, as in "vitamin C or K".
        spellings = {drug.key, *drug.text.split()} - {"vitamin", "acid", "oil", "a"}
        pairs = product((word.text for word in said if not word.is_drug), spellings)
        if all(ratio(*pair) < _MISSPELLING for pair in pairs):
            return f'the spans do not name "{drug.text}"'
    return ""


def wrong_link(claim: str, cited: Sequence[Passage], source: Source) -> str:
    for link in LINK.findall(claim):
        address = link.lower().rpartition("://")[2].removeprefix("www.").rstrip("/.,;:!?)\"'”")
        if not any(address in text.lower() for text in source.around(source.passages)):
            return f'the spans do not give the link "{address}"'
    return ""


def lost_negation(claim: str, cited: Sequence[Passage], source: Source) -> str:
    ours, *said = (
        "".join(f" {word.text}" for word in read_words(text)) + " "
        for text in (claim, *(passage.sentence.text for passage in source.passages))
    )
    for text in said if ours.count(" ") > 3 else ():
        copies = (text[: no.start()] + text[no.end() :] for no in _NEGATION.finditer(text))
        if any(ours in copy for copy in copies) and not any(ours in other for other in said):
            return "the spans do not say this, but its negation"
    return ""


def _doses(text: str) -> Iterator[tuple[str, Amount]]:
    """Each dose that stands next to a drug, as in "5 mg of X" or "X (5 mg)"."""
    drugs = [word for word in read_words(text) if word.is_drug]
    for amount in find_amounts(text) if drugs else []:
        after = [d for d in drugs if text[amount.end : d.start] in (" ", " of ")]
        before = [d for d in drugs if text[d.end : amount.start] in (" ", " (", " at ")]
        if amount.dimension in _DOSES and (beside := after or before):
            yield beside[0].key, amount
