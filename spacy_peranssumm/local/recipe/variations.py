"""Makes new texts from old ones. The teachers label the result, so an edit may change the sense."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...text.sentences import split_sentences

_WORD = re.compile(r"[A-Za-z]{3,}")
_MOST_SENTENCES = 14


@dataclass(frozen=True)
class Variations:
    """`things` are phrases that were labelled as mentions. `similar` gives a word's neighbours."""

    texts: Sequence[str]
    things: Sequence[str]
    similar: dict[str, list[str]]

    def draw(self, count: int, chance: random.Random) -> list[str]:
        names = {thing.lower() for thing in self.things}
        chosen = chance.choices(self.texts, k=count)
        return [
            self._restyled(self._reworded(self._recut(t, chance), names, chance), chance)
            for t in chosen
        ]

    def _recut(self, text: str, chance: random.Random) -> str:
        """The text as it is, a few of its sentences, or some mixed with another text's."""
        kind, own = chance.random(), _sentences(text)
        if kind < 0.45 and len(own) <= _MOST_SENTENCES:
            return text
        first = chance.randrange(len(own))
        if kind > 0.75:
            return " ".join(own[first : first + chance.choice((1, 1, 2))])
        own = own[max(first - _MOST_SENTENCES // 2, 0) :][:_MOST_SENTENCES]
        if kind > 0.6:
            own = own[:4] + _sentences(chance.choice(self.texts))[:4]
            chance.shuffle(own)
        return " ".join([sentence for sentence in own if chance.random() < 0.85] or own)

    def _reworded(self, text: str, names: set[str], chance: random.Random) -> str:
        renaming, rewording = chance.choice((0, 0.3, 0.6)), chance.choice((0, 0.05, 0.15))
        misspelling = chance.choice((0, 0, 0.04))
        swaps: dict[str, str] = {}

        def other(match: re.Match[str]) -> str:
            word, key = match[0], match[0].lower()
            if key not in swaps:
                swaps[key] = ""
                if key in names and chance.random() < renaming:
                    swaps[key] = chance.choice(self.things)
                elif key in self.similar and chance.random() < rewording:
                    swaps[key] = chance.choice(self.similar[key])
            word = swaps[key] or word
            if chance.random() < misspelling and len(word) > 4:
                at = chance.randrange(1, len(word) - 1)
                middle = chance.choice(("", word[at] * 2, chance.choice("aeiou")))
                word = word[:at] + middle + word[at + 1 :]
            return word[0].upper() + word[1:] if match[0].istitle() else word

        return _WORD.sub(other, text)

    def _restyled(self, text: str, chance: random.Random) -> str:
        """Many people type without stops or apostrophes."""
        if chance.random() < 0.1:
            text = re.sub(r"[.,] ", chance.choice((" ", "...", ", ", "!! ")), text)
        return re.sub("['’]", "", text) if chance.random() < 0.1 else text


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end, *_ in split_sentences(text)] or [text]
