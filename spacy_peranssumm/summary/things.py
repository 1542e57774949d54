"""The things that several people name: who names each, where, and on which side.

Counts come from the words of all answers. Mentions only say which things to look for, since a
tagger misses some and marks others that are merely named.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from rapidfuzz.distance import OSA

from ..labels import AGAINST, FOR
from ..text import cues
from ..text.items import ItemFinder, is_vague, item_name, listed_items
from ..text.sentences import Role
from ..text.words import EVERYDAY_STEMS, FUNCTION_WORDS, stem
from ..threads import Mention
from .passages import Discussion, Passage, Place, Voice, readable

_PRAISES_BEFORE = cues.any_of(
    "recommend\\w*, suggest, try, should, love, swear by, best, (?:great|good)$"
)
_PRAISES_AFTER = cues.any_of(
    """help\\w*, work(?:s|ed)?, recommended, worth, best, great, good, cured, lifesaver, effective,
    relie\\w+, saved, safe, fine"""
)
_OBJECTS_BEFORE = cues.any_of(
    """(?:dont|do not|never|not|wouldnt|shouldnt|cant|cannot) (?:\\w+ )?(?:take|use|give|try|do
    |drink|eat|put|apply|bother|recommend|suggest|touch|need|trust|go|see|get|tolerate
    |waste)(?! enough), (?:no|less)$, avoid\\w*, stay (?:away|off), steer clear, quit, skip,
    stop(?:ped)?(?: \\w+ing)?$, cut (?:out|down|back), lay off, give up, no more, eliminate,
    (?:reduce|limit|watch)(?: your| the)?$, beware, instead of, too much$"""
)
_OBJECTS_AFTER = cues.any_of(
    """(?:not|never|doesnt|didnt|dont|wont|isnt|hasnt|stopped) (?:\\w+ ){0,2}(?:work|help|good|safe
    |do (?:much|any|a thing)|effective|worth|cure|recommend|for me)\\w*, (?:did|does|do) nothing,
    useless, waste, bad,
    no (?:help|use|good|effect), worse, awful, terrible, horrible, dangerous, addict\\w+, ruined,
    (?:gave|gives) me, made me (?:\\w+ )?(?:sick|ill|dizzy|gain|\\w+ous), wrecked, damag\\w+,
    harm(?:s|ed|ful)?, myth"""
)
_NO_OBJECTION = re.compile(
    r"\b(?:why (?:not|dont)|(?:dont|do not|never) (?:forget|skip|miss|stop|hesitate|be afraid)"
    r"|(?:delaying|postponing|putting off|ignoring)\b.*"
    r"|(?:if|when|unless) (?:\w+ ){1,4}?(?:not|\w+nt|worse)\b(?: \w+)?)"
)
_GERUNDS = {
    verb: verb.removesuffix("e") + "ing"
    for verb in """take give try use drink eat apply go call ask keep make avoid start add wait
    leave buy check stay reduce switch wear hold remove talk tell find lose read write change move
    stand donate brush elevate raise breathe limit increase lower listen wash""".split()
} | {verb: verb + verb[-1] + "ing" for verb in "put get stop cut skip quit sit set let".split()}
_LIKELY = 0.6
_SURE = 0.7
_NEAR = 6
# In letters. Everyday words lie closer together than the names of drugs do.
_LEAST_MISSPELT_DRUG, _LEAST_MISSPELT = 8, 11
_PARTICULAR = 8
_MOST_WORDINGS = 3
_SLIPS = 2
# A word that the tagger marks in few of the answers that use it is an everyday word.
_LEAST_MARKED = 0.25
_ADVICE_LABELS = frozenset({"SUGGESTION", "CAUSE"})


@dataclass(eq=False)
class Naming:
    """One sentence that names a thing, in the words `wording`."""

    passage: Passage
    wording: str
    mention: Mention | None = None
    is_marked_elsewhere: bool = False

    @cached_property
    def side(self) -> int:
        """From 2, for the thing by the mention's stance and by its words, to -2, against it."""
        by_stance = _stance_side(self.mention)
        # A thing is marked once in an answer, and that naming speaks for the others.
        by_words = 0 if self.is_marked_elsewhere else self.worded_side
        return by_stance + by_words

    @cached_property
    def worded_side(self) -> int:
        """1 if the words near it speak for the thing, -1 if against it, and else 0."""
        passage, sentence = self.passage, self.passage.sentence
        clauses = cues.clauses(sentence.text)
        at = next((at for at, part in enumerate(clauses) if self.wording in part), 0)
        before, _, after = _NO_OBJECTION.sub("", clauses[at]).partition(self.wording)
        before, after = " ".join(before.split()[-_NEAR:]), " ".join(after.split()[:_NEAR])
        later = [*filter(cues.points_back, clauses[at + 1 : at + 2]), after]
        for other in sentence.needs | sentence.leans_on:
            words = passage.sentences[other].words
            if other > passage.position:
                is_about_it = other in sentence.needs or words.count(" ") < _NEAR
                is_about_it |= other == passage.position + 1 and cues.points_back(words)
                later += [words] * is_about_it
            elif other in sentence.needs and cues.WARNS.search(words):
                return -1
        if _OBJECTS_BEFORE.search(before) or any(map(_OBJECTS_AFTER.search, later)):
            return -1
        is_advised = _PRAISES_BEFORE.search(before) or cues.instructs(clauses[at])
        return int(bool(is_advised or _PRAISES_AFTER.search(after)))


@dataclass(eq=False)
class Thing:
    """`namings` are in the answers that count. `voices` are the people, or else the answers."""

    name: str
    namings: dict[Place, Naming] = field(default_factory=dict)
    voices: set[Voice] = field(default_factory=set)
    is_point: bool = False

    @property
    def mentions(self) -> list[Mention]:
        return [naming.mention for naming in self.namings.values() if naming.mention]

    @property
    def is_substance(self) -> bool:
        return self.name in listed_items() and listed_items()[self.name].is_substance

    @property
    def spans(self) -> set[int]:
        return {index for naming in self.namings.values() for index in naming.passage.spans}

    @cached_property
    def phrase(self) -> str:
        """The thing as a summary names it: in the writers' words where a name would be strange."""
        namings: dict[str, Naming] = {}
        for naming in self.namings.values():
            namings.setdefault(naming.wording, naming)
        uses = Counter(naming.wording for naming in self.namings.values())
        commonest = [namings[wording] for wording, _ in uses.most_common()]
        listed = listed_items().get(self.name)
        plain_name = _ACRONYM.sub(lambda m: m[0].upper(), listed.phrase) if listed else self.name
        if self.is_substance:
            # Misspellings and plurals begin alike; brands do not.
            distinct: dict[str, str] = {}
            for naming in commonest:
                is_name = 0 < OSA.distance(naming.wording, self.name) <= _SLIPS
                distinct.setdefault(naming.wording[:2], plain_name if is_name else _written(naming))
            brands = list(distinct.values())
            others = ", ".join(brands[1:_MOST_WORDINGS])
            return f"{brands[0]} (or {others})" if brands[2:] else " or ".join(brands)
        own = [naming for naming in commonest if item_name(naming.wording) == self.name]
        return _as_noun(own[0]) if own and not listed else plain_name


_ACRONYM = re.compile(
    r"\b(?:mri|ct|ecg|iud|ent|cpap|adhd|aids|ocd|pcos|ptsd|pots|mcas|eds|tens|b\d+|[dh])\b"
    r"|(?<=vitamin )[a-e]\b"
)


def find_things(discussion: Discussion) -> list[Thing]:
    """The things that two or more voices name, the most named first."""
    thread = discussion.thread
    if len(set(discussion.voices)) < 2:
        return []
    things: dict[str, Thing] = {}
    mentions = _named(thread.mentions or [])
    slips = _misspellings(discussion, {name for name, _ in mentions})
    mentions = [(slips.get(name, name), mention) for name, mention in mentions]
    finder = ItemFinder(dict(_wordings(mentions)) | slips)

    def add(name: str, place: Place, wording: str) -> Naming:
        thing = things.get(name) or things.setdefault(name, Thing(name))
        thing.voices.add(discussion.voices[place[0]])
        return thing.namings.setdefault(place, Naming(discussion.passage(place), wording))

    for place, sentence in discussion.own_sentences():
        if discussion.counts(place[0]):
            # Words that are struck out, or are part of an address, name nothing.
            is_marked_up = "~" in sentence.text or "/" in sentence.text
            words = cues.plain(readable(sentence.text)) if is_marked_up else sentence.words
            for name, wording in finder.find(words):
                add(name, place, wording)
    for name, mention in mentions:
        for position in discussion.positions(mention.answer, mention.start, mention.end):
            is_own = discussion.answers[mention.answer][position].role is Role.OWN
            if is_own and discussion.counts(mention.answer):
                add(name, (mention.answer, position), cues.plain(mention.text)).mention = mention
    shared = [thing for thing in things.values() if len(thing.voices) > 1]
    asked = {name for name, _ in finder.find(cues.plain(thread.question))} if shared else set()
    for thing in shared:
        sure = {n.passage.answer for n in thing.namings.values() if n.mention and n.mention.stances}
        for (answer, _), naming in thing.namings.items():
            naming.is_marked_elsewhere = answer in sure and not naming.mention
        thing.is_point = _is_point(thing, thing.name in asked, discussion)
    _drop_doubles({thing.name: thing for thing in shared if thing.is_point})
    return sorted(shared, key=lambda thing: (-len(thing.voices), -len(thing.mentions)))


def _drop_doubles(points: dict[str, Thing]) -> None:
    """Of two names, one inside the other, both are points only if they add to each other.

    "Tea" is none where it only comes up as "green tea", nor "aspirin treatment" beside aspirin.
    """
    for name, longer in points.items():
        words = name.split()
        for start, end in combinations(range(len(words) + 1), 2):
            part = points.get(item_name(" ".join(words[start:end])))
            if part is None or part is longer:
                continue
            if part.voices == longer.voices:
                part.is_point = False
            elif _is_vague(" ".join(words[:start] + words[end:])) and name not in listed_items():
                longer.is_point = False


def _named(mentions: list[Mention]) -> list[tuple[str, Mention]]:
    """Each mention with its thing's name. Unlisted names that differ only in endings are one."""
    uses = Counter(item_name(mention.item) for mention in mentions)
    names: dict[str, str] = {}
    by_stems: dict[str, str] = {}
    for name in sorted(uses, key=lambda name: (name not in listed_items(), -uses[name])):
        words = cues.plain(name).split()
        same = by_stems.setdefault("".join(stem(word) or word for word in words), name)
        if name in listed_items():
            names[name] = name
        elif not _is_vague(name):
            names[name] = same
    found = ((names.get(item_name(mention.item)), mention) for mention in mentions)
    return [(name, mention) for name, mention in found if name]


def _is_vague(name: str) -> bool:
    """A tagger marks such words now and then, but they name nothing that could be counted."""
    telling = (word for word in cues.plain(name).split() if stem(word) not in EVERYDAY_STEMS)
    return all(map(is_vague, telling))


def _misspellings(discussion: Discussion, names: set[str]) -> dict[str, str]:
    """The thread's words that are one slip of the pen from a listed thing among `names`."""
    long_names: dict[str, list[str]] = defaultdict(list)
    for name in sorted(names):
        listed = listed_items().get(name)
        least = _LEAST_MISSPELT_DRUG if listed and listed.is_substance else _LEAST_MISSPELT
        if listed and len(name) >= least and name.isalpha():
            long_names[name[:3]].append(name)
    sentences = discussion.own_sentences() if long_names else ()
    return {
        word: name
        for _, sentence in sentences
        for word in sentence.words.split()
        for name in long_names.get(word[:3], ())
        if OSA.distance(word, name, score_cutoff=1) == 1 and item_name(word) not in listed_items()
    }


def _wordings(mentions: list[tuple[str, Mention]]) -> Iterator[tuple[str, str]]:
    """One word that a labeller took for another thing, as "drink" for alcohol, is not sought."""
    for name, mention in mentions:
        yield name, name
        if " " in mention.text or item_name(mention.text) == name:
            yield mention.text, name


def _is_point(thing: Thing, is_asked: bool, discussion: Discussion) -> bool:
    """Whether people take a position on it, or it is only what they happen to talk about."""
    listed = listed_items().get(thing.name)
    marked = len({discussion.voices[mention.answer] for mention in thing.mentions})
    is_often_marked = marked >= _LEAST_MARKED * len(thing.voices)
    if is_asked and discussion.thread.mentions is not None:
        # That answers mention what was asked about is news only if it is a remedy that they weigh.
        return bool(listed) and marked > 1 and is_often_marked
    if listed and (is_often_marked or marked > 1):
        return True
    advising = {
        discussion.voices[answer]
        for (answer, _), naming in thing.namings.items()
        if any(label.upper() in _ADVICE_LABELS for label in discussion.labels_of(naming.passage))
    }
    is_advised = len(advising) > max(1, _LEAST_MARKED * len(thing.voices))
    if not listed:
        # One mark is little to go on, unless the name is too particular to come up by chance.
        is_sure = any(map(_is_sure, thing.mentions)) and (
            len(thing.name) >= _PARTICULAR or is_advised
        )
        return is_often_marked and (is_sure or marked > 1)
    return (is_advised or not is_asked) if listed.is_substance else (is_advised and not is_asked)


def _is_sure(mention: Mention) -> bool:
    score = mention.extra.get("score")
    return not isinstance(score, float) or (score >= _SURE and bool(_stance_side(mention)))


def _stance_side(mention: Mention | None) -> int:
    if mention is None:
        return 0
    chances = mention.extra.get("chances")
    likely = set(mention.stances)
    if not likely and isinstance(chances, dict):
        likely = {name for name, c in chances.items() if isinstance(c, float) and c > _LIKELY}
    return -1 if likely & AGAINST else int(bool(likely & FOR))


def _written(naming: Naming) -> str:
    """The wording with its hyphens and apostrophes, and with the capitals of a name."""
    text = naming.passage.sentence.text
    if f" {naming.wording}" in text:
        return naming.wording
    letters = (r"['’]?".join(map(re.escape, word)) for word in naming.wording.split())
    match = re.search(r"\b" + r"[\W_]{1,2}".join(letters) + r"\b", text, re.IGNORECASE)
    if not match:
        return naming.wording
    written = " ".join(match[0].split())
    is_acronym = written.removesuffix("s").isupper() and len(written) <= 5 and not text.isupper()
    is_name = match.start() > 1 and not written.isupper() and not text.istitle()
    return written if is_acronym or is_name else written.lower()


def _as_noun(naming: Naming) -> str:
    # Not the "an" of "an anxiety disorder".
    before, _, after = f" {naming.passage.sentence.words} ".partition(f" {naming.wording} ")
    article, following = before.rpartition(" ")[2], after.partition(" ")[0]
    has_article = article in ("a", "an") and (not following or following in FUNCTION_WORDS)
    verb, _, rest = naming.wording.partition(" ")
    if rest and verb in _GERUNDS:
        return f"{_GERUNDS[verb]} {rest}"
    return f"{article} {_written(naming)}" if has_article else _written(naming)
