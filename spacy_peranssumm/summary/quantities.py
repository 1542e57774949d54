"""Numbers with their units, however they are written."""

import unicodedata
from dataclasses import dataclass
from math import isclose

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty""".split()
_TENS = "thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_WORDS: dict[str, float] = {
    **{word: value for value, word in enumerate(_SMALL)},
    **{word: 10 * value for value, word in enumerate(_TENS, 3)},
    **{word: value for value, word in enumerate(_ORDINALS, 3)},
    "half": 0.5,
    "quarter": 0.25,
    "couple": 2,
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_TIMES = {"once": 1, "twice": 2, "thrice": 3}

DAY = 86_400
# Dimension -> spellings -> size in the dimension's own unit.
_UNIT_TABLE: dict[str, dict[str, float]] = {
    "mass": {
        "mcg ug µg μg microgram": 0.001,
        "mg milligram": 1,
        "g gm gram": 1000,
        "kg kilo kilogram": 10**6,
        "lb pound": 453_592,
        "oz ounce": 28_349.5,
    },
    "volume": {
        "ml cc milliliter millilitre": 1,
        "tsp teaspoon teaspoonful": 5,
        "tbsp tbs tablespoon tablespoonful": 15,
        "cup glass glasse": 240,
        "pint": 473,
        "quart": 946,
        "l liter litre": 1000,
        "gal gallon": 3785,
    },
    "dose": {"iu unit": 1},
    "count": {"pill tablet tab capsule": 1, "drop": 0.001, "puff": 0.01, "bottle": 1000},
    "time": {
        "sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "day night": DAY,
        "wk week": 7 * DAY,
        "mo month": 30 * DAY,
        "yr year": 360 * DAY,
    },
    "length": {
        "mm millimeter": 1,
        "cm centimeter": 10,
        "inch inche": 25.4,
        "km": 1e6,
        "mile": 1.6e6,
    },
    "energy": {"cal kcal calorie": 1},
    "share": {"% percent": 1},
    "times": {"x time": 1},
}
UNITS = {
    spelling + plural: (dimension, size)
    for dimension, units in _UNIT_TABLE.items()
    for spellings, size in units.items()
    for spelling in spellings.split()
    for plural in ("", "s")
}
RATES = {"hourly": 3600, "weekly": 7 * DAY, "monthly": 30 * DAY}
RATES |= dict.fromkeys(["daily", "nightly", "everyday"], DAY)
_PER = frozenset("a an per each every /".split())
_BEFORE_UNIT = frozenset("- + th of more full whole extra".split())
_RANGE = frozenset("- – to or and".split())
# "One person" and "two users" count the writers; they quote no number.
_WRITERS = frozenset(
    """person people user users individual individuals respondent respondents commenter commenters
    poster posters responder responders answer answers answerer answerers other others writer
    writers""".split()
)


@dataclass(frozen=True)
class Quantity:
    """`implied` marks what may back a number but is none by itself: "a week", "one", "half"."""

    start: int
    end: int
    value: float
    dimension: str = ""
    size: float = 1
    rate: float | None = None
    implied: bool = False

    def agrees_with(self, other: "Quantity") -> bool:
        if self.rate and other.rate and self.rate != other.rate:
            return False
        if not (self.dimension and other.dimension):
            return isclose(self.value, other.value)
        amounts = self.value * self.size, other.value * other.size
        return self.dimension == other.dimension and isclose(*amounts)


def unit_key(dimension: str, size: float) -> str:
    return f"{size:g} {dimension}"


def find_quantities(tokens: list[str]) -> list[Quantity]:
    """From the right, so that the "2" of "2 to 3 days" can take the unit of the "3"."""
    numbers, position = [], 0
    while position < len(tokens):
        if number := _number(tokens, position):
            numbers.append((position, *number))
            # The "a" of "half a cup" is no second number.
            position = _unit(tokens, *number)[1]
        else:
            position += 1
    found: list[Quantity] = []
    for start, end, value in reversed(numbers):
        word, after = tokens[start], tokens[end : end + 4]
        unit, unit_end = (("times", 1.0), end) if word in _TIMES else _unit(tokens, end, value)
        rate = _rate(tokens[unit_end : unit_end + 6])
        if not unit[0] and found and found[-1].start == end + 1 and after[0] in _RANGE:
            unit, rate = (found[-1].dimension, found[-1].size), found[-1].rate
        vague = word in ("one", "half", "quarter", "third") and not unit[0]
        implied = word in ("a", "an", "couple") or (word == "once" and not rate) or vague
        counts_writers = not unit[0] and not _WRITERS.isdisjoint(after[:2]) and value < 10
        if unit[0] or word not in ("a", "an"):
            found.append(Quantity(start, unit_end, value, *unit, rate, implied or counts_writers))
    return found[::-1]


def _number(tokens: list[str], start: int) -> tuple[int, float] | None:
    word, end = tokens[start], start + 1
    if word in _TIMES:
        return end, _TIMES[word]
    value = 1.0 if word in ("a", "an") else _SCALES.get(word) or _value(word)
    if value is None:
        return None
    while rest := tokens[end : end + 3]:
        digits = [token.isdecimal() and len(token) == 1 and token != "0" for token in rest]
        last = rest[rest[0] == "-" and len(rest) > 1]
        if rest[0] in _SCALES:
            value, end = value * _SCALES[rest[0]], end + 1
        elif tokens[end - 1] == "hundred" and rest[0] == "and" and rest[1:] and rest[1] in _WORDS:
            value, end = value + _WORDS[rest[1]], end + 2
        elif rest == ["and", "a", "half"]:
            value, end = value + 0.5, end + 3
        elif rest[0] == "/" and digits[1:2] == [True] and value < int(rest[1]):
            value, end = value / int(rest[1]), end + 2
        elif digits == [True, False, True] and rest[1] == "/":
            value, end = value + int(rest[0]) / int(rest[2]), end + 3
        elif tokens[end - 1] in ("twenty", *_TENS) and last in _SMALL[1:10]:
            value, end = value + _WORDS[last], end + 1 + (rest[0] == "-")
        else:
            break
    return end, value


def _value(token: str) -> float | None:
    if not token[-1].isdecimal():
        fraction = len(token) == 1 and token in "½¼¾⅓⅔"
        return unicodedata.numeric(token) if fraction else _WORDS.get(token)
    head, *groups = token.split(",")
    thousands = all(len(group.split(".")[0]) == 3 for group in groups) and head != "0"
    try:
        return float(token.replace(",", "" if thousands else "."))
    except ValueError:  # A date or a list, such as 1.2.3.
        return None


def _unit(tokens: list[str], end: int, value: float) -> tuple[tuple[str, float], int]:
    for position, token in enumerate(tokens[end : end + 3], end):
        if token in UNITS:
            return UNITS[token], position + 1
        # "Half a day" is a time, but "2 a day" is a rate.
        if token not in _BEFORE_UNIT and not (token in ("a", "an") and value < 1):
            break
    return ("", 1), end


def _rate(after: list[str]) -> float | None:
    for token, following in zip(after, [*after[1:], ""], strict=False):
        if token in RATES:
            return RATES[token]
        if token in _PER and UNITS.get(following, ("",))[0] == "time":
            return UNITS[following][1]
        if token in ("for", "in", "within", "after", "and", "or", ",") or _value(token):
            break
    return None
