"""Words, stems and the small closed classes of English."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from Stemmer import Stemmer

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|(?<![\w.])\.\d+|[^\W\d_]+(?:'[^\W\d_]+)*|[^\w\s]")
# Forms and near synonyms that no stemmer joins.
_IRREGULAR = dict(
    pair.split(">")
    for pair in """took>take taken>take ate>eat eaten>eat drank>drink went>go gone>go goes>go
    gave>give given>give felt>feel slept>sleep lost>lose loss>lose made>make kept>keep
    saw>see seen>see children>child kid>child kids>child women>woman men>man feet>foot teeth>tooth
    woke>wake ran>run wore>wear worn>wear threw>throw bought>buy told>tell broke>break broken>break
    swollen>swell grew>grow fell>fall began>begin
    dr>doctor doc>doctor docs>doctor physician>doctor meds>medicine medication>medicine
    medications>medicine""".split()
)

_CONTRACTED = """don't doesn't didn't isn't aren't wasn't weren't can't won't wouldn't shouldn't
    couldn't haven't hasn't hadn't mustn't needn't shan't ain't"""
NEGATIONS = frozenset(
    "no not never none nothing nobody neither nor cannot donot".split()
    + _CONTRACTED.split()
    + _CONTRACTED.replace("'", "").split()
)
FUNCTION_WORDS = NEGATIONS | frozenset(
    """a about actually after again all along already also although always am among an and another
    any anyone anything are around as at be because been before being between both but by can could
    did do does doing done down during each either else especially etc even ever every for from get
    gets getting got had has have having he her here hers herself him himself his how however i i'd
    i'll i'm i've if im in into is it it's its itself ive just like lot lots many may maybe me might
    more most much must my myself of off often ok on once one ones only onto or other others our out
    over own per perhaps please possibly probably quite rather really same several shall she should
    since so some someone something sometimes still such than that that's the their them themselves
    then there there's these they they're thing things this those though through till to too
    typically u under unless until up upon ur us usually very via was we well were what whatever
    when where whereas whether which while who whom whose why will with within without would yes yet
    you you'll you're you've your yours yourself""".split()
)


def tokenize(text: str) -> list[str]:
    """Lower-case words, numbers and single marks."""
    return _TOKEN.findall(text.lower().replace("’", "'"))


@lru_cache(maxsize=1 << 16)
def stem(token: str) -> str:
    """A word's Snowball stem; empty for function words, numbers and marks."""
    if token in FUNCTION_WORDS or not token[0].isalpha():
        return ""
    word = token.removesuffix("'s")
    # A stemmer is cheap to make, and threads may not share one.
    return Stemmer("english", 0).stemWord(_IRREGULAR.get(word, word))


def stems(tokens: list[str]) -> frozenset[str]:
    return frozenset(map(stem, tokens)) - {""}


# These say little of what a sentence is about, however many people use them.
EVERYDAY_STEMS = stems(
    """think know say tell said want need make go come give take use try find feel look seem sound
    mean let keep put work help good bad great best better right sure well way time day year people
    person life little bit big long kind sort stuff hope guess believe agree answer question ask now
    yeah lol sorry love hate shit fuck damn thanks post comment start happen first new back far
    everyone everything anyway definitely exactly honestly literally pretty real true able course
    yep nope detail above below""".split()
)


def letters(text: str) -> str:
    """Equal for copies of a text, which differ in case, spacing and punctuation."""
    return re.sub(r"\W+", "", unicodedata.normalize("NFKC", text).casefold()) or text.strip()


def counted(count: int, noun: str, plural: str = "") -> str:
    """As in "1 thread" and "1,200 threads". An irregular noun needs its `plural`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@cache
def dictionary() -> Any:
    """English words, each with how common it is. It takes a moment to load."""
    from spellchecker import SpellChecker

    return SpellChecker(language="en")
