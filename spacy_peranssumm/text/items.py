"""One plain name for the wordings of a remedy, a cause or another thing that answers name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from .cues import plain
from .words import FUNCTION_WORDS

_Tokens = tuple[str, ...]

_NAMES = Path(__file__).with_name("item_names.txt")

_WORD = re.compile(r"[^\W_]+(?:(?:['&/]|(?<=\d)\.(?=\d))[^\W_]+)*")
_DOSE = re.compile(r"\b\d[\d.,]*\s?(?:mgs?|mcg|g|ml|iu|%|milligrams?|grams?)(?!\w)(?: of\b)?")
# Nothing here changes which way a stance points, as "quit", "less" or "no" would.
_OPENING = re.compile(
    r"(?:a|an|the|your|ur|my|his|her|their|our|some|any|this|that|these|those|plenty of|lots of"
    r"|a lot of|alot of|otc|over the counter|plain|generic|go to|going to|go for|talk to|go see"
    r"|drink|drinking|eat|eating|take|taking|use|using|try|trying|see|seeing|get|getting|apply"
    r"|applying|wear|wearing|visit|consult|do|doing) "
)
_NO_THING = frozenset(
    """it them one more less fewer enough too up down out off on in at to for with without before
    after away back over through well right slowly slower fast late early often regularly healthy
    healthier better properly upside care time again and or not no nothing only""".split()
)
# Bare verbs, adjectives and nouns that need another word to name anything.
_EMPTY = FUNCTION_WORDS | frozenset(
    """go going take taking try use using call check change help lack work practice stuff way kind
    type bit advice idea option problem issue condition disease disorder symptom test activity self
    dose everything somebody good best better right new less enough low high long light gentle
    general medical anti com""".split()
)
# These name something only in a longer name, as in "fried food", "time off" or "back pain".
_EMPTY_ALONE = frozenset(
    """food eat eating meal drink time day night life people person body back head hand face skin
    eye foot leg arm pain treatment product healthy natural normal clean together support
    feel feeling think thinking keep stop start stay make loss level amount health active care talk
    speak family hard safe text energy schedule plan weight system increase green online room place
    group inside outside portion bed""".split()
)
# These go only where what is left is listed: "regular exercise", but not "regular meals".
_FORMS = frozenset(
    """pill tablet tab capsule supplement gummy xr xl er sr cr ir hcl treatment therapy medication
    medicine med drug""".split()
)
_USES = frozenset("intake consumption use usage".split())
_LEAD_IN = re.compile(
    r"(?:regular|daily|good|licensed|qualified|trained|certified|professional|local|more"
    r"|call|calling|find|finding|seek|ask|talk with|speak to|speak with|talking to|visiting) "
)
_IRREGULAR = dict(
    pair.split(">")
    for pair in """feet>foot teeth>tooth leaves>leaf calves>calf lenses>lens viruses>virus
    sinuses>sinus gases>gas veggies>veggie cookies>cookie smoothies>smoothie
    calories>calorie brownies>brownie movies>movie shoes>shoe toes>toe aloes>aloe
    drs>dr gps>gp mds>md stds>std vit>vitamin vits>vitamin utis>uti stis>sti
    ssris>ssri snris>snri ppis>ppi mris>mri kiwis>kiwi""".split()
)
_NOT_PLURAL = frozenset(
    """aids diabetes herpes measles mumps rabies scabies shingles rickets hives
    piles series feces pilates lens pancreas pcos pots mcas tens news always clothes
    pants jeans shorts glasses braces bloods liquids weights sports genetics tums
    vicks crocs biceps triceps atkins epsoms yes sometimes perhaps does alzheimers
    parkinsons hashimotos graves""".split()
)


@dataclass(frozen=True)
class ListedItem:
    """A line of item_names.txt. `phrase` is the name with its article, `kind` its section."""

    name: str
    phrase: str
    kind: str
    wordings: tuple[str, ...]

    @property
    def is_substance(self) -> bool:
        return self.kind == "substances"


class ItemFinder:
    """Finds the listed things in a sentence, and others that the caller knows of.

    wordings: The name of each further wording to look for.
    """

    def __init__(self, wordings: Mapping[str, str]) -> None:
        keyed = ((_tokens(wording), name) for wording, name in wordings.items())
        listed, _, unsure = _listed_wordings()
        # Without spaces, since "white strips" is "whitestrips".
        self._own = {
            "".join(key): name for key, name in keyed if key not in listed and key not in unsure
        }
        self._beginnings = {key[: size + 1] for key in self._own for size in range(len(key))}

    def find(self, words: str) -> Iterator[tuple[str, str]]:
        """The name and wording of each thing in `words`, a sentence as `cues.plain` gives it."""
        listed, sizes, _ = _listed_wordings()
        written = words.split()
        tokens, free = tuple(map(singular, written)), 0
        for at, token in enumerate(tokens):
            if token not in sizes and token not in self._beginnings:
                continue
            # "Epsom salt" is not salt, but "ginger tea" is ginger.
            for size in sizes.get(token, ()) if at >= free else ():
                if (name := listed.get(tokens[at : at + size])) is not None:
                    free = at + size
                    if name:
                        yield name, " ".join(written[at:free])
                    break
            key, end = token, at + 1
            while key in self._beginnings:
                if name := self._own.get(key):
                    yield name, " ".join(written[at:end])
                key, end = key + (tokens[end] if end < len(tokens) else " "), end + 1


@lru_cache(maxsize=1 << 16)
def item_name(phrase: str) -> str:
    """The lower-case name that all wordings of one thing share.

    "Advil", "ibuprofen 400 mg" and "some Motrin tablets" are all "ibuprofen". Different drugs
    never share a name, and a name is its own name.

    phrase: The words that name the thing, as someone wrote them.
    """
    text = phrase.casefold().replace("’", "'")
    words = _WORD.findall(_DOSE.sub(" ", text)) or _WORD.findall(text)
    if not words:
        return " ".join(text.split())
    while not (name := _listed_name(words)):
        rest = _without(_OPENING, words)
        if not rest or rest[0] in _NO_THING:
            return _led_in(words) or " ".join([*words[:-1], singular(words[-1])])
        words = rest
    return name


@lru_cache(maxsize=1 << 16)
def singular(word: str) -> str:
    """The singular of a lower-case word that looks like a plural; any other word as it is."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if (
        len(word) < 4
        or word in _NOT_PLURAL
        or re.search(r"(?:[^s]|[siu']s|^[^aeiouy]+)$|cfs$", word)
    ):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if re.search(r"(?:ss|sh|x|[^a]ch|[eo]ach|to|go)es$", word) else word[:-1]


def is_vague(item: str) -> bool:
    """Whether the name says nothing in particular, as "it", "food", "low dose" and "20" do."""
    return item in _EMPTY_ALONE or all(
        word.isdigit() or len(word) == 1 or {word, singular(word)} & _EMPTY
        for word in plain(item).split()
    )


def medicines(words: str) -> set[str]:
    """The listed drugs and supplements in a sentence, as `cues.plain` gives it."""
    return {name for name, _ in ItemFinder({}).find(words) if listed_items()[name].is_substance}


@cache
def listed_items() -> Mapping[str, ListedItem]:
    """The things of item_names.txt, by name. The phrases that name nothing are under ""."""
    items, kind = {}, ""
    for line in _NAMES.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            phrase, _, others = line.partition(": ")
            name = re.sub("^(?:an? |the |-$)", "", phrase)
            wordings = tuple(filter(None, [name, *others.split(", ")]))
            items[name] = ListedItem(name, phrase, kind, wordings)
    return items


def _listed_name(words: list[str]) -> str | None:
    names = _names_by_key()
    if name := names.get(_key(words)) or names.get("?" + " ".join(words)):
        return name
    last, name = singular(words[-1]), names.get(_key(words[:-1]))
    is_form = name and last in _FORMS and listed_items()[name].is_substance
    return name if is_form or last in _USES else None


def _led_in(words: list[str]) -> str | None:
    """The listed name at the end of "call the cops" or "a good local therapist"."""
    while words := _without(_LEAD_IN, words) or _without(_OPENING, words):
        if name := _listed_name(words):
            return name
    return None


def _without(opening: re.Pattern[str], words: list[str]) -> list[str]:
    found = opening.match(" ".join(words))
    return words[found[0].count(" ") :] if found else []


def _key(words: list[str]) -> str:
    return "".join(singular(word.replace("'", "")) for word in words)


@cache
def _names_by_key() -> dict[str, str]:
    """A wording that may mean something else is its own key, and so matches only as written."""
    return {
        wording if wording.startswith("?") else _key(_WORD.findall(wording)): name
        for name, item in listed_items().items()
        for wording in item.wordings
        if name
    }


def _tokens(wording: str) -> _Tokens:
    return tuple(map(singular, plain(wording).split()))


@cache
def _listed_wordings() -> tuple[dict[_Tokens, str], dict[str, list[int]], set[_Tokens]]:
    """The names by wording, the wordings' sizes, and the wordings that may mean something else."""
    names: dict[_Tokens, str] = {}
    unsure = set()
    for name, item in listed_items().items():
        for wording in item.wordings:
            tokens = _tokens(wording)
            if wording.startswith("?"):
                unsure.add(tokens)
            else:
                joined, parted = (
                    wording.replace("-", ""),
                    re.sub("^anti(?=[a-z]{6})", "anti ", wording),
                )
                names |= dict.fromkeys([tokens, _tokens(joined), _tokens(parted)], name)
    return names, _sizes(names), unsure


def _sizes(names: Mapping[_Tokens, str]) -> dict[str, list[int]]:
    """For each first word, the lengths of the wordings that it opens, longest first."""
    sizes: dict[str, set[int]] = {}
    for tokens in names:
        sizes.setdefault(tokens[0], set()).add(len(tokens))
    return {first: sorted(found, reverse=True) for first, found in sizes.items()}
