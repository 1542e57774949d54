"""Masks contact details and members' names in threads, and keeps all offsets right.

This lowers the risk of sharing. It does not make text anonymous: a post can be found by its words.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import phonenumbers
from phonenumbers import PhoneNumberType

from ..text.words import dictionary
from ..threads import Mention, Span, Thread
from .people import PSEUDONYM, People, plain_name
from .records import Account, BadRecord
from .vocabulary import is_personal

Mark = TypeVar("Mark", Span, Mention)

_AT, _DOT = r"(?:@| ?[(\[]at[)\]] ?)", r"(?:\.| ?[(\[]dot[)\]] ?)"
_SOCIAL = r"facebook|fb|instagram|twitter|x|tiktok|snapchat|threads|linkedin|pinterest|patreon"
_PROFILE = r"u|user|users|member|members|profile|profiles|people|therapists?|channel|author"
_LINK_END = r"[^\s<>\"')\]]*(?<![.,;:!?])"
_APPS = r"insta(?:gram)?|ig|snap(?:chat)?|discord|telegram|skype|kik|twitter|tiktok|user ?name"
_PATTERNS = {
    "email": re.compile(
        rf"(?i)(?<![\w.+-])[\w.+-]{{1,64}}(?:{_AT}(?!\d+[ap]m\b)[\w-]+(?:{_DOT}[\w-]+)*{_DOT}"
        r"[a-z]{2,}| at \w+ dot (?:com|net|org|edu|co(?: dot \w+)?))\b"
    ),
    "profile": re.compile(
        r"(?i)(?<![\w./-])(?:https?://)?(?:[\w-]{1,63}\.){0,4}"
        rf"(?:(?:(?:{_SOCIAL})\.(?:com|net)|t\.me|wa\.me|linktr\.ee|paypal\.me)/\S"
        rf"|[\w-]{{1,63}}\.[a-z]{{2,12}}(?:/[\w-]+){{0,3}}/(?:(?:{_PROFILE})/|@|member\w*\.php)\w?)"
        + _LINK_END
    ),
    # "@" also means "at", as in "10 mg @bedtime" and "@8pm".
    "handle": re.compile(
        r"(?i)(?<![\w/@])(?:/?u/[\w-]{3,}|@(?!(?:night|bedtime|bed|home|work|noon|once|least|lunch"
        r"|dinner|breakfast|all|the|\d+[a-z]{0,4})\b)\w[\w.-]*\w)"
        rf"|\b(?:{_APPS})(?: is|:) (?P<only>[a-z]+[_.#]?\d\w*|[a-z]+[_.]\w+)"
    ),
}
# Digits that stand alone: not part of an address, a time, a decimal or a longer code.
_DIGITS = re.compile(
    r"(?<![\w/=%#$£])(?<!\d[.,:-])\+?\(?\d(?:[\d ()-]|\.(?=\d)){5,22}\d(?![\w/]|[.,:-]\d)"
)
_REGIONS = ("US", "GB", "AU", "IN", "IE", "NZ", "ZA", "NG")
# Helplines and crisis lines have such numbers, people do not, and readers may need them.
_PUBLIC = (PhoneNumberType.TOLL_FREE, PhoneNumberType.SHARED_COST, PhoneNumberType.UAN)
_DATE = re.compile(r"\d{4}([-.])\d\d?\1\d\d?\b|\d\d?([-.])\d\d?\2(\d\d){1,2}(?![-.]?\d)")
_DIALLED = re.compile(r"(\+|0[^.]).*|(1\W{0,2})?\(?\d{3}\W{1,2}\d{3}\W\d{4}|[6-9]\d{4} \d{5}")
_UNIT = re.compile(r"(?i) ?(m?c?g|m?l|iu|units?|k?cals?|calories|steps|%|mmol|[np]g|copies)\b")
_CALL = re.compile(
    r"(?i)\b(call|phone|text|ring|tel|cell|mobile|whatsapp|my number|(reach|contact) me)\b"
)
_WORD = re.compile(r"\w+(?:[.-]\w+)*")
_GREETING = re.compile(
    r"(?i)\b(hi|hiya|hello|hey|dear|thanks|thank you|cheers|regards|welcome|agree with),? \Z"
)
_SPEAKS = re.compile(r" (said|says|wrote|mentioned|suggested|is right)\b")
_TAKEN = re.compile(r"(?i)\b(tak(e|es|ing|en)|took|tr(y|ied|ying)|us(e|ed|ing)|vitamin|mg of) \Z")
# A word that is commoner than this in the dictionary is seldom a name: "Hey Just curious".
_COMMON = 100_000
_NO_NAME = re.compile(r"[\d.-]+[a-z]{0,4}|[a-z]-?\d\d?|omega-?\d|\w+day|april|may|june|august")


class _Mask(NamedTuple):
    start: int
    end: int
    kind: str


def redacted(
    items: Iterable[Thread | BadRecord], account: Account | None = None, site: str | None = None
) -> Iterator[Thread | BadRecord]:
    """Mask each thread.

    Args:
        items: What `read_threads` gives. Bad records pass through.
        account: The one given to `read_threads`. It knows the export's user names, and is told
            what was masked. Without it, a name is known by its pseudonym in the same thread.
        site: The `site` that the pseudonyms were made with.
    """
    account, names, counts = account or Account(), _Names(site), Counter[str]()
    for item in items:
        while account.names:
            names.add(account.names.pop())
        if isinstance(item, Thread):
            item = _Redaction(item, names, counts).thread()
        yield item
    kinds = ", ".join(f"[{kind}] {counts[kind]:,}" for kind in (*_PATTERNS, "phone", "name"))
    account.tell(f"Masked: {kinds}. This does not make the text anonymous.")


@dataclass(frozen=True)
class _Masked:
    """A text after masking, with each mask's old and new offsets."""

    text: str
    old: list[_Mask]
    new: list[_Mask]

    @classmethod
    def of(cls, text: str, masks: list[_Mask]) -> "_Masked":
        parts, new, done, shift = [], [], 0, 0
        for start, end, kind in masks:
            parts += [text[done:start], label := f"[{kind}]"]
            new.append(_Mask(start + shift, start + shift + len(label), kind))
            done, shift = end, shift + len(label) - (end - start)
        return cls("".join(parts) + text[done:], masks, new)

    def moved(self, start: int, end: int) -> dict[str, Any]:
        """A range that reaches into a mask takes all of it."""
        before = bisect_right(self.old, start, key=lambda mask: mask.start) - 1
        if before >= 0:
            old, new = self.old[before], self.new[before]
            start = new.start if start < old.end else start + new.end - old.end
        before = bisect_left(self.old, end, key=lambda mask: mask.start) - 1
        if before >= 0:
            end = self.new[before].end + max(end - self.old[before].end, 0)
        return {"start": start, "end": end}


class _Names:
    """The names that an export has shown so far."""

    def __init__(self, site: str | None) -> None:
        self.pseudonym = lru_cache(maxsize=1 << 16)(People(site).pseudonym)
        self.written: set[str] = set()
        # People greet karen1515 as Karen.
        self.starts: set[str] = set()

    def add(self, name: str) -> None:
        if self.pseudonym(name):
            self.written.add(plain_name(name))
            self.starts.update(start.casefold() for start in re.findall(r"^[^\W\d_][a-z]*", name))


class _Redaction:
    """The masking of one thread."""

    def __init__(self, thread: Thread, names: _Names, counts: Counter[str]) -> None:
        self._thread, self._names, self._counts = thread, names, counts
        self._remedies = {mention.text.casefold() for mention in thread.mentions or ()}
        # Files of release 0.1.0 keep names among the fields.
        people = [thread.asker, *(thread.authors or ()), *_personal_values(thread.extra)]
        self._members = set(map(self._hidden, people)) - {None}

    def thread(self) -> Thread:
        thread = self._thread
        answers = [self._masked(answer, counted=True) for answer in thread.answers]
        summaries = {label: self._masked(text) for label, text in (thread.summaries or {}).items()}
        citations = {
            label: [replace(c, **summaries[label].moved(c.start, c.end)) for c in cited]
            for label, cited in (thread.citations or {}).items()
            if label in summaries
        }
        mentions = [self._mention(mention, answers) for mention in thread.mentions or ()]
        return replace(
            thread,
            question=self._masked(thread.question, counted=True).text,
            context=self._masked(thread.context, counted=True).text,
            answers=[answer.text for answer in answers],
            spans=thread.spans and [self._mark(span, answers) for span in thread.spans],
            mentions=thread.mentions and mentions,
            summaries=thread.summaries and {label: s.text for label, s in summaries.items()},
            citations=thread.citations and citations,
            error=self._field(thread.error),
            extra=self._field(thread.extra),
            asker=self._hidden(thread.asker),
            authors=thread.authors and list(map(self._hidden, thread.authors)),
        )

    def _hidden(self, name: str | None) -> str | None:
        return name if name is None or PSEUDONYM.fullmatch(name) else self._names.pseudonym(name)

    def _mark(self, mark: Mark, answers: list[_Masked]) -> Mark:
        answer = answers[mark.answer]
        place = answer.moved(mark.start, mark.end)
        text = answer.text[place["start"] : place["end"]]
        return replace(mark, **place, text=text, extra=self._field(mark.extra))

    def _mention(self, mention: Mention, answers: list[_Masked]) -> Mention:
        """An item is the text in another spelling, in which an address is not recognised."""
        masked = self._mark(mention, answers)
        item = self._masked(mention.item).text if masked.text == mention.text else masked.text
        return replace(masked, item=item)

    def _field(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: self._field(item) for key, item in value.items() if not is_personal(key, item)
            }
        if isinstance(value, list):
            return list(map(self._field, value))
        is_text = isinstance(value, str) and not re.fullmatch(r"[\d.]*", value)
        return self._masked(value).text if is_text else value

    def _masked(self, text: str, counted: bool = False) -> _Masked:
        masks: list[_Mask] = []
        found = [*_contact_details(text), *_phone_numbers(text), *self._member_names(text)]
        for mask in sorted(found, key=lambda mask: (mask.start, -mask.end)):
            if not masks or mask.start >= masks[-1].end:
                masks.append(mask)
            elif mask.end > masks[-1].end:
                masks[-1] = masks[-1]._replace(end=mask.end)
        self._counts.update(mask.kind for mask in masks if counted)
        return _Masked.of(text, masks)

    def _member_names(self, text: str) -> Iterator[_Mask]:
        words = list(_WORD.finditer(text)) if self._members or self._names.written else []
        for number, word in enumerate(words):
            for last in words[number : number + 3]:
                name = " ".join(text[word.start() : last.end()].casefold().split())
                if self._is_name(name, text, word.start(), last.end()):
                    yield _Mask(word.start(), last.end(), "name")

    def _is_name(self, name: str, text: str, start: int, end: int) -> bool:
        """A member may be called Hope or melatonin, so a word must also be used as a name."""
        here = bool(self._members) and self._names.pseudonym(name) in self._members
        known = here or name in self._names.written
        if len(name) < 3 or not (known or name in self._names.starts) or _is_drug(name):
            return False
        before, after = text[max(start - 20, 0) : start], text[end : end + 20]
        is_capital, is_word = text[start].isupper(), _is_word(name)
        if _GREETING.search(before):
            goes_on = re.match(" [a-z]", after) and dictionary()[name] > _COMMON
            return (is_capital or known) and not goes_on
        if _NO_NAME.fullmatch(name) or name in self._remedies or before[-1:] + after[:1] == "[]":
            return False
        signs = not after.strip(" x.!\n") and re.search(r"([.!?,\n]\s*|[.!?\n] ?[-~] ?)\Z", before)
        is_sentence = is_word and not here and after.startswith((".", "!"))  # "Rest."
        if is_capital and ((signs and not is_sentence) or (known and _SPEAKS.match(after))):
            return True
        if not known or (name.isalpha() and _TAKEN.search(before)):
            return False
        if not is_word or (" " in name and text[start:end].istitle()):
            return True
        in_sentence = re.search(r"[\w,] \Z", before) or after.startswith(",")
        return here and text[start:end].istitle() and bool(in_sentence)


def _contact_details(text: str) -> Iterator[_Mask]:
    for kind, pattern in _PATTERNS.items():
        for match in pattern.finditer(text):
            yield _Mask(*match.span(match.lastgroup or 0), kind)


def _phone_numbers(text: str) -> Iterator[_Mask]:
    for digits in _DIGITS.finditer(text):
        is_called = bool(_CALL.search(text, max(digits.start() - 40, 0), digits.start()))
        if _DATE.match(digits[0]) or _UNIT.match(text, digits.end()):
            continue
        found = [
            match
            for leniency in (phonenumbers.Leniency.VALID, phonenumbers.Leniency.POSSIBLE)
            for region in _REGIONS
            for match in phonenumbers.PhoneNumberMatcher(digits[0], region, leniency)
        ]
        match = max(found, key=lambda match: len(match.raw_string), default=None)
        if match and _is_private_number(match, is_called):
            yield _Mask(digits.start() + match.start, digits.start() + match.end, "phone")


def _is_private_number(match: phonenumbers.PhoneNumberMatch, is_called: bool) -> bool:
    """A row of doses or readings can be a valid number, so it must also be written like one."""
    written, groups = match.raw_string, re.findall(r"\d+", match.raw_string)
    if phonenumbers.number_type(match.number) in _PUBLIC:
        return False
    if written.startswith("+"):
        return len("".join(groups)) > 7
    if len("".join(groups)) < 9:
        return is_called and bool(re.fullmatch(r"\d{3}-\d\d[^0]\d|[2-9]\d{3} \d{4}", written))
    is_round = len(groups) > 2 and all(group[-1] in "05" for group in groups)
    is_dialled = _DIALLED.fullmatch(written.lstrip("(")) and not is_round
    return bool(is_dialled) or (is_called and len(groups) < 5)


def _personal_values(value: object) -> Iterator[str]:
    items = value.items() if isinstance(value, dict) else ()
    for key, item in items:
        if is_personal(key, item) and isinstance(item, str):
            yield item
        else:
            for inner in item if isinstance(item, list) else [item]:
                yield from _personal_values(inner)


def _is_word(name: str) -> bool:
    return all(word in dictionary() for word in re.split("[ -]", name))


@lru_cache(maxsize=4096)
def _is_drug(name: str) -> bool:
    from drug_named_entity_recognition import find_drugs  # Slow to load, and seldom needed.

    words = name.split()
    return any(end - start == len(words) for _, start, end in find_drugs(words))
