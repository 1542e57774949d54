"""What a row is called: by the user's own terms, or else by its item's right spelling."""

import csv
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..errors import InputError
from ..text.items import item_name, listed_items, singular
from ..text.words import dictionary
from ..threads import Mention

_HEADINGS = ("name", "item", "term")

_WORD = re.compile(r"\b[a-z]{5,}\b")
_SPACE = re.compile(r"(?<=[a-z])[ '](?=[a-z])")
_SAME_SOUND = [(r"ph", "f"), (r"y", "i"), (r"(?<=.)[ao]e(?=.)", "e"), (r"(.)\1", r"\1"), ("e$", "")]
_ALIKE = ("aeiouy", "ck", "csz", "st")
# Here one letter makes another thing: prebiotic, lactase, nitrite, retinal.
_TELLING = re.compile(r"^(?:pr[eo]|m[ai]cro|ant[ei])|[aeiou](?:[stn]e|l)$")
# Things of their own, and not the doing of what the bare word names.
_NOUNS_IN_ING = frozenset(
    """nursing screening dressing filling scaling conditioning bedding cupping clothing padding
    housing parenting training boxing spotting mirroring dating grounding needling""".split()
)
_TIMES_AS_COMMON = 2
_SHORTEST_WITH_A_SLIP = 6


class Terms:
    """Names, each with its wordings. A name is also a wording of itself."""

    def __init__(self, wordings: Mapping[str, Iterable[str] | str]) -> None:
        self._names: dict[str, str] = {}
        # A brand's own name is hidden in its item: "Ozempic 1 mg" is semaglutide.
        self._by_item: dict[str, list[str]] = {}
        for name, others in wordings.items():
            for wording in [name, *([others] if isinstance(others, str) else others)]:
                if (key := _key(wording)).strip():
                    if (earlier := self._names.setdefault(key, name)) != name:
                        raise InputError(
                            f"the terms put {wording!r} under both {earlier!r} and {name!r}; "
                            "keep one of them."
                        )
                    self._by_item.setdefault(item_name(wording), []).append(key)

    def of_mention(self, mention: Mention) -> str | None:
        """The user's name for the words as they were written."""
        if not self._names:
            return None
        written = _key(mention.text)
        within = (key for key in self._by_item.get(item_name(mention.text), ()) if key in written)
        return self._names.get(written) or self._names.get(next(within, ""))

    def of_item(self, item: str) -> str | None:
        """The user's name for an item, and so for all its other wordings."""
        return self._names.get(_key(item))

    def __str__(self) -> str:
        wordings: dict[str, list[str]] = {}
        for key, name in self._names.items():
            wordings.setdefault(name, []).append(key.strip())
        return "; ".join(f"{name}: {', '.join(keys)}" for name, keys in wordings.items())


def read_terms(path: Path) -> dict[str, list[str]]:
    """From lines of `name: wording, wording`, a table's rows with the name first, or JSON."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    terms: dict[str, list[str]] = {}
    rows = _json_rows(text, path) if text.lstrip().startswith("{") else _rows(text)
    for name, *wordings in rows:
        terms.setdefault(name, []).extend(wordings)
    if not terms:
        raise InputError(f"{path} holds no terms; write a line such as `nsaids: aspirin, Advil`.")
    return terms


def _rows(text: str) -> Iterator[list[str]]:
    lines = [line for line in text.splitlines() if line.strip() and line.lstrip()[0] != "#"]
    for number, line in enumerate(lines):
        cells = next(csv.reader([re.sub(r"[:;\t]", ",", line)], skipinitialspace=True))
        row = [part.strip() for cell in cells for part in cell.split(",") if part.strip()]
        if row and (number or row[0].casefold() not in _HEADINGS):
            yield row


def _json_rows(text: str, path: Path) -> Iterator[list[str]]:
    problem = InputError(f'{path} is not in the form {{"name": ["wording", ...]}}; correct it.')
    try:
        terms = json.loads(text)
    except ValueError as error:
        raise problem from error
    for name, wordings in terms.items():
        if not isinstance(wordings, list) or not all(isinstance(w, str) for w in wordings):
            raise problem
        yield [name, *wordings]


def _key(wording: str) -> str:
    words = re.findall(r"[^\W_]+", wording.casefold().replace("’", "").replace("'", ""))
    return f" {' '.join(map(singular, words))} "


def corrected_names(mentions: Mapping[str, int]) -> dict[str, str]:
    """The right name of each item, given how often each is mentioned. No two drugs are joined.

    A correction stands only if it gives a listed name or another item. Names that differ only in
    spaces or -ing ("chap stick" and "chapstick", "pace" and "pacing") take the plainest one.
    """
    right = _right_words(mentions)
    names = {}
    for item in mentions:
        spelt = _WORD.sub(lambda word: right.get(word[0], word[0]), item)
        name = item if spelt == item else item_name(spelt)
        names[item] = name if name in mentions or name in listed_items() else item
    forms: dict[str, str] = {}
    for name in sorted(set(names.values()), key=lambda name: _rank(name, mentions.get(name, 0))):
        forms.setdefault(_bare(name), name)
    return {item: forms[_bare(name)] for item, name in names.items()}


def _rank(name: str, mentions: int) -> tuple:
    """Listed, then rightly spelt, then an activity ("talking", not "talk"), then common."""
    is_misspelt = not all(map(_is_known, _WORD.findall(name)))
    is_activity = name.partition(" ")[0].endswith("ing")
    return name not in listed_items(), is_misspelt, not is_activity, -mentions, len(name), name


def _bare(name: str) -> str:
    """Without spaces, and without the -ing of a first word."""
    first, space, rest = name.partition(" ")
    if (
        len(base := first.removesuffix("ing")) in range(3, len(first))
        and first not in _NOUNS_IN_ING
    ):
        verbs = [f"{base}e", *([base[:-1]] if re.search(r"([^lsfz])\1$", base) else []), base]
        first = next(filter(dictionary().__contains__, verbs), first)
    return _SPACE.sub("", first + space + rest)


def _right_words(mentions: Mapping[str, int]) -> dict[str, str]:
    """For each word that is in no dictionary, the one right word that is a slip away, if any.

    A word is right if it is listed, or in the corpus and either English or clearly more common.
    """
    uses: Counter[str] = Counter()
    for item, count in sorted(mentions.items()):
        uses.update(dict.fromkeys(_WORD.findall(item), count))
    by_initial: dict[str, dict[str, str]] = defaultdict(dict)
    for word in sorted(_listed_words() | {w for w in uses if uses[w] > 1 or _is_known(w)}):
        by_initial[_sound(word)[:1]][word] = _sound(word)
    right: dict[str, str] = {}
    for word, count in uses.most_common():
        if not _is_known(word):
            near = _slips_of(word, by_initial[_sound(word)[:1]])
            meant = [w for w in near if _is_known(w) or uses[w] >= _TIMES_AS_COMMON * count]
            meant = [right.get(w, w) for w in meant]
            if len(set(map(item_name, meant))) == 1:
                right[word] = max(meant, key=uses.__getitem__)
    return right


def _slips_of(word: str, sounds: Mapping[str, str]) -> Iterable[str]:
    near = process.extract(_sound(word), sounds, scorer=OSA.distance, score_cutoff=1, limit=None)
    return [other for *_, other in near if other != word and _is_slip(word, other)]


def _is_slip(word: str, other: str) -> bool:
    """The same sounds, or in a longer word one letter too many, too few, swapped or misheard."""
    one, two = _sound(word), _sound(other)
    if one == two:
        return True
    is_short = min(len(word), len(other)) < _SHORTEST_WITH_A_SLIP
    if is_short or OSA.distance(word, other) > 1 or one[-1:] != two[-1:]:
        return False
    if len(word) != len(other) or sorted(word) == sorted(other):
        return True
    changed = next({a, b} for a, b in zip(word, other, strict=True) if a != b)
    is_alike = any(changed <= set(letters) for letters in _ALIKE)
    telling = [_TELLING.findall(spelling) for spelling in (word, other)]
    return is_alike and (telling[0] == telling[1] or not all(telling))


def _sound(word: str) -> str:
    for spelling, sound in _SAME_SOUND:
        word = re.sub(spelling, sound, word)
    return word


def _is_known(word: str) -> bool:
    return any(form in _listed_words() or form in dictionary() for form in (word, singular(word)))


@cache
def _listed_words() -> frozenset[str]:
    wordings = (wording for item in listed_items().values() for wording in item.wordings)
    return frozenset(_WORD.findall(" ".join(wordings)))
