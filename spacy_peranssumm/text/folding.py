"""Reduces text to what two copies of it have in common, and finds the edges of words."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

APOSTROPHES = "'’‘`´ʼ"
_ACCENTS = re.compile("[\u0300-\u036f\u20e3\ufe00-\ufe0f]")
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


class _Table(dict[Any, Any]):
    """Fills itself on demand, so that `str.translate` can cover all of Unicode."""

    def __init__(self, rule: Callable[[Any], Any]) -> None:
        self._rule = rule

    def __missing__(self, key: Any) -> Any:
        self[key] = value = self._rule(key)
        return value


def _letters(code: int) -> str | None:
    character = chr(code)
    if character in APOSTROPHES or unicodedata.category(character)[0] not in "LMN":
        return None
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", character).casefold())
    return "".join(plain.replace("ı", "i").split()) or None


def _letters_or_space(code: int) -> str | None:
    character = chr(code)
    if character in APOSTROPHES or _ACCENTS.match(character):
        return None
    if _UNSPACED.match(character):
        return f" {_letters(code) or ''} "
    return _letters(code) or " "


def _inside_word(character: str) -> bool:
    if _UNSPACED.match(character):
        return False
    return bool(_letters(ord(character)) or _ACCENTS.match(character))


_LETTERS = _Table(_letters)
_WIDTHS = _Table(lambda code: len(_LETTERS[code] or ""))
_WORDS = _Table(_letters_or_space)
_INSIDE_WORD = _Table(_inside_word)


def fold(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return text.translate(_LETTERS)


def fold_widths(text: str) -> bytes:
    """How many characters of `fold(text)` each character gives: ß gives two, a comma none."""
    return text.translate(_WIDTHS).encode("ascii")


def fold_words(text: str) -> list[str]:
    """`fold(text)`, cut into words."""
    return text.translate(_WORDS).split()


def widen(text: str, start: int, end: int) -> tuple[int, int]:
    """Move both edges outwards until neither cuts a word."""
    while _cuts_word(text, start):
        start -= 1
    while _cuts_word(text, end):
        end += 1
    return start, end


def _cuts_word(text: str, edge: int) -> bool:
    if not 0 < edge < len(text):
        return False
    before, after = text[edge - 1], text[edge]
    # "can't" is one word: stopping at "can" would reverse it.
    if after in APOSTROPHES:
        after = text[edge + 1 : edge + 2] or " "
    elif before in APOSTROPHES and edge > 1:
        before = text[edge - 2]
    return bool(_INSIDE_WORD[before] and _INSIDE_WORD[after])
