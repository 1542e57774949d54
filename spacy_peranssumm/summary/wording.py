"""When two sentences are near-duplicates.

Similarity cannot tell: "take it before meals" and "take it after meals" are as similar as any two
sentences. So only harmless differences are removed, and the rest must be equal, in order.
"""

import re

from .words import NEGATIONS

_OPENING = re.compile(
    r"^(?:(?:well|so|and|also|yes|yeah|ok|okay|hi|hey|honestly|personally|seriously|again|"
    r"basically|please|just|really|definitely|i agree|agreed|i think|i(?:'d| would) say|"
    r"i(?:'d| would)? (?:suggest|recommend)|my advice is(?: to)?|(?:make|be) sure(?: to)?|"
    r"remember to|try (?:to|and)|(?:you|u)(?: really| just)? (?:should|need to|ought to)|"
    r"that(?= you )|you|,|:) )+"
)
_CLOSING = re.compile(
    r"(?: (?:,|too(?=$| [,.!])|as well|please|lol|imo|honestly|good luck|trust me|"
    r"it (?:really )?helps|hope (?:this|that) helps|\.|!)){1,8}$"
)
_SAME_MEANING = {
    "lots of": ["plenty of", "a lot of", "alot of", "lots and lots of", "loads of", "tons of"],
    "daily": ["every day", "each day", "everyday", "every single day"],
    "doctor": ["dr", "doc", "physician", "gp"],
    "see a": ["go see a", "go and see a", "go to see a", "visit a", "consult a"],
    "see a doctor": ["go to a doctor", "see your doctor", "go to the doctor", "go to your doctor"],
    "do not": ["don't", "dont"],
    "does not": ["doesn't", "doesnt"],
    "is not": ["isn't", "isnt"],
    "can not": ["can't", "cant", "cannot"],
    "it is": ["it's"],
    "may": ["might"],
    "your": ["ur"],
    "and": ["&"],
}
_CANONICAL = {form: name for name, forms in _SAME_MEANING.items() for form in forms}
_VARIANT = re.compile(f"(?<= )(?:{'|'.join(sorted(_CANONICAL, key=len, reverse=True))})(?= )")
_HARMLESS = frozenset("the an please definitely honestly , . ! ;".split())
# "Vitamin A" is not "vitamin", and "a few" is not "few".
_ARTICLE = re.compile(
    r"(?<!vitamin)(?<!hepatitis)(?<!type)(?<!hep)(?<!vit) a (?!few|little)(?=\w\w\w)"
)


def gist(tokens: list[str]) -> str:
    """Equal for two sentences only if they say the same."""
    text = " ".join(tokens)
    text = _CLOSING.sub("", _OPENING.sub("", text)) or text
    padded, count = _VARIANT.subn(lambda match: _CANONICAL[match[0]], f" {text} ")
    if count:  # "go to the dr" takes two steps.
        padded = _VARIANT.sub(lambda match: _CANONICAL[match[0]], padded)
    tokens = _ARTICLE.sub(" ", padded).split()
    # The comma of "no, take it" matters.
    return " ".join(
        token
        for previous, token in zip(["", *tokens], tokens, strict=False)
        if token not in _HARMLESS or (token == "," and previous in NEGATIONS)
    )
