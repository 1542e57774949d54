"""Which words of a sentence are denied."""

import re

from .words import NEGATIONS, REPORTING_STEMS, stem

AFFIRMED, UNCLEAR, DENIED = 1, 0, -1

_DENYING = frozenset(map(stem, "avoid avoidance refrain".split()))
_DENYING_WORDS = frozenset(["without", "non"])
_STOPPING = frozenset(map(stem, "stop quit discontinue cease".split()))
# A faithful paraphrase may turn these into a negation or back: "skip dessert", "no dessert".
_HALF_DENYING = frozenset(
    map(
        stem,
        """stop quit skip cut limit drop lack rare hardly barely seldom little fail instead prevent
        reduce eliminate remove free away difficult difficulty trouble absence absent myth false
        doubt refuse minimal minimize resist inability insufficient discontinue cease exclude poor
        weak lose deprive deficiency omit miss ignore ineffective impossible inadequate irregular
        incurable independent discourage steer unlike dehydration regardless despite""".split(),
    )
)
_HALF_DENYING_WORDS = frozenset(
    "rather only whether few less until till unless except off too".split()
)
_NEGATIVE_FORM = re.compile(r"un(?!der|i|til|cle)\w{3,}|non\w{4,}|\w{3,}less")
_NOT_A_DENIAL = frozenset("only just matter sure know forget hesitate even so".split())
_NEW_STATEMENT = frozenset(
    "; : but because so since although though while whereas however then which if when".split()
)
_PAUSE = frozenset(", and ( ) — –".split())
_OPENS_STATEMENT = frozenset(
    """i you he she it it's its they we there this that is are was has can will may should do does
    just use
    take try drink eat get go see keep put apply call make ask stay wear let give""".split()
)
_ENDS_REACH = frozenset("for with in on at from of by after before during as about is are".split())
_PASSIVE_ADVICE = frozenset("recommended advised advisable suggested avoided discouraged".split())
_REACH = 3


def denies(tokens: list[str], position: int) -> bool:
    """Not the "no" of "no, take it", nor the "not" of "if not" or "not only"."""
    token = tokens[position]
    previous = tokens[position - 1] if position else ""
    following = tokens[position + 1] if position + 1 < len(tokens) else ""
    if token == "against":
        return stem(previous) in REPORTING_STEMS
    if stem(token) in _STOPPING:
        return following.endswith("ing")
    if token not in NEGATIONS:
        return token in _DENYING_WORDS or stem(token) in _DENYING
    idiom = previous in ("if", "why") and token == "not"
    return not (idiom or following in _NOT_A_DENIAL or (token == "no" and following == ","))


def half_denies(token: str) -> bool:
    return (
        token in _HALF_DENYING_WORDS
        or stem(token) in _HALF_DENYING
        or token in NEGATIONS
        or bool(_NEGATIVE_FORM.fullmatch(token))
    )


def polarities(tokens: list[str]) -> list[int]:
    """One value per token. Where a negation's reach is in doubt, the value is UNCLEAR."""
    if tokens[-1:] == ["?"]:
        return [UNCLEAR] * len(tokens)
    values: list[int] = []
    state, reach, unmarked = AFFIRMED, 0, 0
    for position, token in enumerate(tokens):
        following = tokens[position + 1] if position + 1 < len(tokens) else "."
        if token in _NEW_STATEMENT or (token in _PAUSE and following in _OPENS_STATEMENT):
            state, unmarked = AFFIRMED, position
        elif token in _PAUSE:
            state, unmarked = max(state, UNCLEAR), position
        elif token in _ENDS_REACH and reach < _REACH:
            state = max(state, UNCLEAR)
        values.append(state)
        if denies(tokens, position):
            doubled = state == DENIED and reach == _REACH
            if not doubled and token not in _DENYING_WORDS:
                # "Aspirin is not advised" denies its subject; "aspirin does not help" may.
                passive = not _PASSIVE_ADVICE.isdisjoint([token, following]) and following != "to"
                subject = DENIED if passive else UNCLEAR
                values[unmarked:] = [subject] * (position + 1 - unmarked)
            state, reach, unmarked = AFFIRMED if doubled else DENIED, _REACH, position
        elif half_denies(token):
            # "Tracks poorly" and "not until" reach backwards too.
            if token.endswith("ly") or token in ("until", "till", "less"):
                values[unmarked:position] = [UNCLEAR] * (position - unmarked)
                unmarked = position
            state = UNCLEAR
        elif state == DENIED and stem(token) and stem(token) not in REPORTING_STEMS:
            reach -= 1
            state = DENIED if reach else UNCLEAR
    return values
