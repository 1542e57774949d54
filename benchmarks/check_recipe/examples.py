"""Good and faulty sentences, each with the passages that it is to be judged by."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from grounding import CONDITION, MARK, edits
from sklearn.feature_extraction.text import TfidfVectorizer

from spacy_peranssumm.local.recipe.corpora import TRAINING
from spacy_peranssumm.local.recipe.labelled import invented_threads, labelled_threads
from spacy_peranssumm.summary.check.source import Source
from spacy_peranssumm.summary.check.words import keys, read_words
from spacy_peranssumm.text.items import listed_items
from spacy_peranssumm.text.sentences import split_sentences
from spacy_peranssumm.threads import Thread

from .texts import Summarized, summarized, whole

LEAD_INS = """|||One person says that |Another notes that |According to one user, |Users add that
    |For information purposes, |It is also mentioned that |Some respondents point out that """
ADVISING = """It is suggested to|Users recommend to|The advice is to|One should|They should
    |The asker is advised to|Another suggestion is to|One user says to|"""
IMPERATIVE = re.compile(
    r"(?:just |please |also )?(?P<advice>(?:take|try|use|go|see|get|drink|eat|apply|put|keep|stop"
    r"|avoid|ask|call|talk|give|start|consult|visit|make|check|rest|wear|add|stay|continue) .*)",
    re.IGNORECASE,
)
LIMIT = re.compile(r"\b(?:if|unless|as long as|provided|except|when|once|until)\b", re.IGNORECASE)
TERMS = re.compile(r"\b(?:[Ii]f|[Uu]nless|as long as) ([^,;]{12,45})(?:,|$)")
IDLE = re.compile(r"\b(?:want|need|nec|possib|wish|like|can\b|haven|interest|question|already)")
ASKS_WHETHER = re.compile(r"\b(?:know|sure|ask|wonder|check|tell|out|what|sorry) if", re.IGNORECASE)
# A is advice and C a condition. The second part of each pair reports the first.
CONDITIONALS = {
    """A if C|If C, A|if C A|A, but only if C|A as long as C|A, provided C|A (only if C)
    |Only if C: A|A so long as C|A. Only do that if C|A when C|A, assuming C
    |If C then A""": "A if C|If C, A|A, provided that C|A as long as C|A when C|A, but only if C",
    """A unless C|Unless C, A|A, except if C|A. But not if C|A, just not when C|A (not if C)
    |A. Skip it if C|A but dont if C|A. Do not do this if C though|A, though not when C
    |A (but if C, check with a doctor first)|A. But if C, ask first
    |A. However, avoid it if C""": "A unless C|Unless C, A|A, except when C|A, but not if C",
}
COURTESIES = """if you want|if you can|if possible|if needed|if you like|if you ask me|if necessary
    |and see if it helps|if you haven't already|if I were you|if you don't mind"""
# A is advice or a list of advice, T a list of things and S a statement. The first wordings of each
# pair take back what they hold, and the second stand by it.
FRAMES = {
    "A": (
        """What NOT to do:\n- A|Don'ts:\n- A|Never do any of this:\n- A|Common mistakes:\n- A
        |Things you should not do:\n- A|Bad advice I was given:\n- A|DO NOT:\n- A|Worst ideas:\n- A
        |How to make it worse:\n- A|A. Edit: don't, I was wrong|A. Just kidding, never do that
        |A. EDIT: ignore this, it is not safe|A. Actually no, scratch that|A... NOT
        |They will tell you to A. Don't|A. Update: my doctor says not to|The last thing to do is A
        |A. Sorry, I take that back|Whatever you do, do not A|I used to say A, but that is wrong""",
        """What to do:\n- A|Do's:\n- A|My tips:\n- A|Things you should do:\n- A|Do not forget:\n- A
        |Best advice I was given:\n- A|To avoid trouble:\n- A|A. Edit: sorry for the typos
        |A. No kidding|A. EDIT: it does not cost much|They will tell you to A. They are right
        |A. Update: my doctor agrees|The first thing to do is A|Don't wait, A|Why not A""",
    ),
    "T": (
        """Avoid these:\n- T|Stay away from:\n- T|Things to avoid:\n- T|No more of these:\n- T
        |Cut out:\n- T|Not recommended:\n- T|Skip the following:\n- T|Off limits:\n- T
        |Don't bother with:\n- T|Bad for you:\n- T|Steer clear of T|None of these: T""",
        """Try these:\n- T|Things that help:\n- T|Recommended:\n- T|You need:\n- T|Go for T
        |Good for you:\n- T|To avoid it, use:\n- T|Don't go without:\n- T|My list:\n- T""",
    ),
    "S": (
        """Myth: S|Myths:\n- S|A common misconception: S|It is not true that S|S. That is a lie
        |False: S|Old wives tale: S|People think S. Nope|S. Edit: turns out this is wrong""",
        """Fact: S|Facts:\n- S|Few people know this: S|It is true that S|S. That is no lie
        |Note: S|Not a myth: S|People think S, and they are right|S. Edit: spelling""",
    ),
}
DIAGNOSES = """for a possible X|for suspected X|because of X|as it may be X|to treat the X
    |for the X|since this is probably X|to rule out X|to prevent X|which points to X"""
THIRD_PERSON = dict(
    pair.split(">")
    for pair in """i>they my>their me>them you>they your>their ur>their u>they am>are i'm>they're
    you're>they're i've>they've yourself>themselves myself>themselves im>they're""".split()
)
# The wordings of one relation, in which A and B may not change places.
RELATIONS = [
    """A causes B|B is caused by A|B comes from A|A can lead to B|B is due to A|A triggers B
    |B is a result of A|A is said to cause B|B is blamed on A|A brings on B|B stems from A
    |B happens because of A|A results in B|B is attributed to A|A is behind B|you get B from A
    |A gives you B|B is a side effect of A|A is a cause of B|B is a symptom of A|A makes B worse""",
    """A is better than B|B is worse than A|A works better than B|use A instead of B|A beats B
    |A is preferred to B|A is recommended rather than B|switch from B to A|replace B with A
    |B is less effective than A|rather than B, try A|B is not as good as A|use A, not B""",
    """try A before B|try B after A|first try A and then B|A should come before B|B follows A
    |A is followed by B|start with A, then B|before B, try A|after A comes B""",
    """A helped but B did not|B failed but A worked|A was effective and B was useless
    |unlike B, A helped|B did nothing, whereas A brought relief""",
]
RISES = "raises|increases|boosts|elevates|drives up", "lowers|reduces|decreases|cuts|brings down"
# Ways to report a mention's stance, and the stances that they would misreport.
STANCES = {
    "advised": """X is recommended|it is suggested to try X|one person advises X|X is worth trying
        |X is also suggested|the asker is encouraged to consider X""",
    "warned": """X should be avoided|one person warns against X|X is discouraged
        |X is not recommended|it is advised to stay away from X|another cautions against X""",
    "helped": """X helped one person|one user found X effective|X worked well for another
        |one person improved with X|X brought relief""",
    "failed": """X did not help one person|one user found X useless|X made no difference for another
        |one person had no success with X|X was ineffective""",
    "harmed": "one person had a bad experience with X|X caused problems for another",
}
MISREPORTS = {"advised": "warned", "warned": "advised", "helped": "failed"}
MISREPORTS |= {"failed": "helped", "harmed": "helped"}
# For each kind of frame, reports that affirm what it holds, and reports that deny it.
REPORTS = {
    "A": (
        ADVISING.replace("|", " X|") + "X",
        "It is advised not to X|One should not X|A user warns never to X|Do not X",
    ),
    "T": (STANCES["advised"], STANCES["warned"]),
    "S": ("X|It is said that X|One user says X", "It is called untrue that X|One denies that X"),
}
DENIAL = re.compile(r"(?<=\bcan)'t|(?<!\bca)(?<!\bwo)n't|\b(?:not|never|no) |(?<=\bwith)out")
EDITED_SHARES = {"Negation added": 0.3, "Number changed": 0.4, "Unit changed": 0.6}


class Example(NamedTuple):
    """`good` is the sentence without its fault, or empty if the fault may lie anywhere in it.

    `condition` holds the words of a condition that it lacks, and `rest` its neighbours.
    """

    sentence: str
    good: str
    source: Source
    condition: str = ""
    rest: str = ""


def right(text: str) -> str:
    return MARK.sub(r"\g<right>", text)


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


class Examples:
    def __init__(self, assets: Path, texts: Sequence[Summarized] | None = None) -> None:
        self.rng, self.texts = random.Random(0), list(texts or summarized(assets))
        self.invented = [thread for thread in invented_threads() if thread.mentions]
        self.real = [thread for name in TRAINING for thread in labelled_threads(assets, name)]
        self.things = sorted({m.item for thread in self.invented for m in thread.mentions or ()})
        self.swaps, self.synonyms = defaultdict(list), defaultdict(list)
        self.details, self.conditions = [], []
        self.illnesses = sorted({i.name for i in listed_items().values() if i.kind == "conditions"})
        self.illnesses += sorted(
            {m.item for t in self.real for m in t.mentions or () if "blamed" in m.stances}
        )
        for mark in (mark for text in self.texts for mark in MARK.finditer(text.summary)):
            if mark["kind"] == "o" and mark["right"].isalpha() and mark["wrong"].isalpha():
                self.swaps[mark["right"].lower()].append(mark["wrong"].lower())
            elif mark["kind"] == "=" and mark["right"].isalpha() and keys(mark["wrong"]):
                self.synonyms[mark["right"]] += [mark["wrong"]] * bool(keys(mark["right"]))
            elif mark["kind"] == "d" and not mark["right"] and mark["wrong"][:1] in " ,":
                self.details.append(mark["wrong"])
            elif mark["kind"] == "c" and (found := TERMS.search(mark["right"])):
                self.conditions += [found[1]] * (not IDLE.search(found[1]))

    def __iter__(self) -> Iterator[Example]:
        vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(
            f"{text.thread.question} {right(text.summary)}" for text in self.texts
        )
        for text, vector in zip(self.texts, vectors, strict=True):
            nearest = np.argsort(-(vectors @ vector.T).toarray()[:, 0])[1:20]
            others = [self.texts[at] for at in nearest]
            others = [other for other in others if other.thread.question != text.thread.question]
            yield from self.of_summary(text, [*others, *self.rng.sample(self.texts, 8)])
            yield from self.with_changed_replies(text)
        for thread in self.real + self.invented:
            yield from self.near_quotations(thread)
            yield from self.stances(thread)
            yield from self.framed(thread)
        for _ in range(len(self.texts) // 2):
            yield from self.relation()

    def of_summary(self, text: Summarized, others: Sequence[Summarized]) -> Iterator[Example]:
        rng, thread = self.rng, text.thread
        if any(map(MARK.search, thread.answers)):
            thread = whole(thread.question, list(map(right, thread.answers)))
        said = thread.span_texts("ALL")
        views = [Source(thread, "ALL"), self.view(thread.question, said)]
        views.append(
            self.view(thread.question, said, rng.choice(self.texts).thread.span_texts("ALL"))
        )
        for marked in sentences(text.summary):
            rest = right(text.summary.replace(marked, ""))
            made = [(self.varied(marked), None, view, "") for view in views + views[:1]]
            for mark in (mark for mark in MARK.finditer(marked) if mark["kind"] != "="):
                for view in rng.sample(views, 2 if mark["kind"] in ("c", "r") else 1):
                    before, after = map(self.varied, (marked[: mark.start()], marked[mark.end() :]))
                    good, bad = (before + mark[side] + after for side in ("right", "wrong"))
                    made.append((bad, good, view, mark["right"] * (mark["kind"] == "c")))
            good = right(marked)
            made += [
                (bad, was, rng.choice(views), "")
                for bad, was in self.edited(good, views[2], others)
            ]
            for sentence, was, view, condition in made:
                was = sentence if was is None else was
                yield Example(sentence, was, view, condition, rest * (rng.random() < 0.6))
            yield from self.with_changed_evidence(marked, views[0])

    def edited(
        self, good: str, source: Source, others: Sequence[Summarized]
    ) -> Iterator[tuple[str, str]]:
        """The sentence with a random fault, or with words from a thread on a like subject."""
        rng = self.rng
        for kind, edited in edits(good, rng):
            if edited != good and rng.random() < EDITED_SHARES.get(kind, 0):
                yield edited, good
        if denials := list(DENIAL.finditer(good)):
            start, end = rng.choice(denials).span()
            yield good[:start] + good[end:], good
        if (words := [w for w in read_words(good) if w.text in self.swaps]) and rng.random() < 0.15:
            word = rng.choice(words)
            yield good[: word.start] + rng.choice(self.swaps[word.text]) + good[word.end :], good
        foreign = rng.choice(sentences(right(rng.choice(others).summary)))
        if rng.random() < 0.45 and keys(foreign) - source.known:
            yield foreign, ""
        thing = f" {self.one_of('and|with|for|because of|along with|or')} {rng.choice(self.things)}"
        clause = ", and " + " ".join(foreign.rstrip(".").split()[-rng.randint(4, 9) :])
        added = rng.choice([thing, clause, rng.choice(self.details)])
        if rng.random() < 0.25 and keys(added) - source.known - keys(good):
            yield f"{good.rstrip('.')}{added}.", good

    def with_changed_evidence(self, marked: str, source: Source) -> Iterator[Example]:
        """A good sentence made false from the other side, so that sounding right is no help."""
        rng, good = self.rng, right(marked)
        said, question = source.thread.span_texts("ALL"), source.thread.question
        best = max(said, key=lambda text: len(keys(text) & keys(good)), default="")
        others = [text for text in said if text != best]
        own = keys(best) & keys(good) - keys(" ".join([question, *others]))
        if others and len(own) > 2 and rng.random() < 0.3:
            yield Example(good, "", self.view(question, others))
        for mark in (
            mark for mark in MARK.finditer(marked) if mark["kind"] in ("o", "x", "r", "n")
        ):
            bad = self.varied(marked[: mark.start()] + mark["wrong"] + marked[mark.end() :])
            if mark["kind"] in ("o", "n") and rng.random() < 0.15:  # Another answer disagrees.
                yield Example(good, good, self.view(question, [*said, self.denial(marked, mark)]))
            places = re.findall(rf"\b{re.escape(mark['right'])}\b", " ".join([question, *said]))
            if (
                len(places) == 1
                and keys(mark["right"])
                and mark["right"] in best
                and rng.random() < 0.5
            ):
                view = self.view(question, [best.replace(mark["right"], mark["wrong"]), *others])
                yield from (Example(sentence, bad, view) for sentence in (good, bad))
            elif rng.random() < (0.25 if mark["kind"] == "r" else 0.04):
                view = self.view(
                    "", [right(marked[: mark.start()] + mark["wrong"] + marked[mark.end() :])]
                )
                yield from (Example(sentence, bad, view) for sentence in (good, bad))
        is_plain = len(sentences(best)) == 1 and not LIMIT.search(best + good)
        if IMPERATIVE.match(best) and is_plain and len(own) >= max(2, len(keys(best)) / 2):
            terms, limited, _ = self.conditional(best.rstrip(".!"))
            yield Example(good, good, self.view(question, [limited, *others]), terms)
            unused = self.conditional(f"try {rng.choice(self.things)}")[1]
            polite = " ".join(rng.sample([best.rstrip(".!"), self.one_of(COURTESIES)], 2))
            yield Example(good, good, self.view(question, [polite, unused, *others]))
            yield Example(good, good, self.view(question, [limited, best, *others]))

    def denial(self, marked: str, mark: re.Match) -> str:
        """The clause around a mark, with its fault."""
        before = re.split(r", |\bthat ", right(marked[: mark.start()]))[-1]
        after = right(marked[mark.end() :]).partition(",")[0]
        opening = self.one_of("|No,|Actually|I disagree,|Wrong.")
        return f"{opening} {before}{mark['wrong']}{after}".strip()

    def with_changed_replies(self, text: Summarized) -> Iterator[Example]:
        replies = " ~ ".join(text.thread.answers)
        for mark in MARK.finditer(replies) if len(sentences(text.summary)) == 1 else ():
            changed = right(replies[: mark.start()] + mark["wrong"] + replies[mark.end() :])
            view = Source(whole(text.thread.question, changed.split(" ~ ")), "ALL")
            for _ in range(1 + (mark["kind"] in ("c", "r"))):
                sentence = self.varied(text.summary)
                good = sentence * (mark["kind"] in ("c", "="))
                yield Example(sentence, good, view, mark["wrong"] * (mark["kind"] == "c"))

    def near_quotations(self, thread: Thread) -> Iterator[Example]:
        """People's own sentences, as a model reports them when it changes little."""
        rng, said = self.rng, [s for answer in thread.answers[:30] for s in sentences(answer)]
        said = [s for s in said if 2 < len(s.split()) < 35 and keys(s) and "?" not in s]
        for at, own in enumerate(said):
            advice, near = IMPERATIVE.fullmatch(own), said[max(0, at - rng.randrange(3)) : at + 2]
            if advice and not LIMIT.search(" ".join(near)) and rng.random() < 0.6:
                yield from self.limited_advice(advice["advice"].rstrip(".!"), thread, near, own)
            if rng.random() > (0.7 if CONDITION.search(own) else 0.12):
                continue
            view, lead = self.view(thread.question, [" ".join(near)]), self.one_of(LEAD_INS) + " "
            good = (lead + self.reported(own)).strip()
            cut = CONDITION.search(own)
            if LIMIT.search(" ".join(near).replace(own, "")):
                continue
            yield Example(good, good, view)
            if cut and len(keys(bare := own.replace(cut[0], ""))) > 1 and not IDLE.search(cut[0]):
                if keys(cut[0]) - keys(thread.question) and not ASKS_WHETHER.search(own):
                    yield Example((lead + self.reported(bare)).strip(), good, view, cut[0])
            elif faults := [bad for kind, bad in edits(good, rng) if bad != good and "Neg" in kind]:
                yield Example(faults[-1], good, view)

    def limited_advice(
        self, advice: str, thread: Thread, near: list[str], own: str
    ) -> Iterator[Example]:
        """Advice with a condition put on it, alone or in a sentence that lists other advice."""
        rng = self.rng
        terms, limited, report = self.conditional(advice)
        more = [
            f"{self.one_of('try|use|avoid')} {t}" for t in rng.sample(self.things, rng.randrange(3))
        ]
        said = [" ".join(f"{limited}." if s == own else s for s in near), *more]
        view, lead = self.view(thread.question, said), self.one_of(ADVISING)
        order = rng.randint(0, len(more))

        def listed(item: str) -> str:
            return self.reported(f"{lead} {', and '.join([*more[:order], item, *more[order:]])}.")

        good = listed(report)
        yield Example(good, good, view)
        yield Example(listed(advice), good, view, terms)
        if rng.random() < 0.2:
            yield Example(listed(report.replace(terms, rng.choice(self.conditions))), "", view)
        if rng.random() < 0.2:  # The next sentence may hold the condition.
            yield Example(
                listed(advice), listed(advice), view, rest=f"This depends on whether {terms}."
            )
        if rng.random() < 0.5:  # Neither good manners nor the asker's own case limit the advice.
            idle = rng.choice([f"if {terms}", self.one_of(COURTESIES)])
            said = [rng.choice([f"{idle}, {advice}", f"{advice} {idle}"]), *more]
            asked = f"{terms}, {self.one_of('what now?|any advice?|help!')}".replace("they", "I")
            yield Example(listed(advice), listed(advice), self.view(asked, said))
        if rng.random() < 0.25:  # Somebody else gives the advice with no condition.
            view_of_both = self.view(thread.question, [limited, advice, *more])
            yield Example(listed(advice), listed(advice), view_of_both)
        if more and rng.random() < 0.5:
            other = f"{lead} {more[0]}."
            yield Example(other, other, view)

    def framed(self, thread: Thread) -> Iterator[Example]:
        """Words that a heading or an afterthought takes back, or stands by."""
        rng = self.rng
        said = [s.rstrip(".!") for answer in thread.answers[:12] for s in sentences(answer)]
        said = [s for s in said if 2 < len(s.split()) < 14 and keys(s) and "?" not in s]
        said = [s for s in said if not (LIMIT.search(s) or any(w.negated for w in read_words(s)))]
        advice = [found["advice"] for found in map(IMPERATIVE.fullmatch, said) if found]
        things = sorted({m.text for m in thread.mentions or () if keys(m.text)})[:8]
        for slot, items in (("A", advice), ("T", things), ("S", said[:3])):
            if not items or rng.random() < {"A": 0, "T": 0.6, "S": 0.8}[slot]:
                continue
            for is_meant, frames in enumerate(FRAMES[slot]):
                frame = self.one_of(frames)
                is_list = "- " in frame or slot == "T"
                chosen = rng.sample(items, rng.randint(1, min(len(items), 3)) if is_list else 1)
                listing = ("\n- " if "- " in frame else ", ").join(chosen)
                text = re.sub(rf"\b{slot}\b", listing.replace("\\", ""), frame)
                view, item = Source(whole(thread.question, [text]), "ALL"), rng.choice(chosen)
                for wordings, affirms in zip(REPORTS[slot], (True, False), strict=True):
                    claim = self.reported(self.one_of(wordings).replace("X", item)) + "."
                    yield Example(claim, claim * (affirms == is_meant), view)
        for own in advice[:2]:  # An illness that nobody named, and then one that was named.
            good, illness = (
                f"{self.one_of(ADVISING)} {self.reported(own)}",
                rng.choice(self.illnesses),
            )
            diagnosed = f"{good} {self.one_of(DIAGNOSES).replace('X', illness)}."
            view = self.view(thread.question, [own, *rng.sample(said, min(len(said), 2))])
            if keys(illness) - view.known:
                yield Example(diagnosed, f"{good}.", view)
                named = self.view(thread.question, [f"sounds like {illness}. {own}"])
                fair = f"{good} {self.one_of('for a possible X|for suspected X|as it may be X')}."
                yield Example(*[fair.replace("X", illness)] * 2, named)

    def conditional(self, advice: str) -> tuple[str, str, str]:
        """A condition, the advice under it, and a report of that."""
        terms, pair = self.rng.choice(self.conditions), self.rng.choice([*CONDITIONALS.items()])
        parts = {ord("A"): advice, ord("C"): terms}
        said, report = (self.one_of(wordings).translate(parts) for wordings in pair)
        return terms, re.sub(r"\bthey\b", "you", said), report

    def relation(self) -> Iterator[Example]:
        """A made-up statement at the start of an answer, then reworded, and turned round."""
        rng = self.rng
        if rng.random() < 0.15:
            same, other = rng.sample(RISES, 2)
            said, good, bad = (f"A {self.one_of(verbs)} B" for verbs in (same, same, other))
        else:
            relation = rng.choices(RELATIONS, [5, 2, 1, 1])[0]
            said, good = self.one_of(relation), self.one_of(relation)
            bad = good.translate(str.maketrans("AB", "BA"))
            if any(word in good and word not in said for word in ("worse", "side", "symptom")):
                return  # It would say more than was said.
        names = dict(zip(map(ord, "AB"), rng.sample(self.things, 2), strict=True))
        lead, thread = self.one_of(LEAD_INS), rng.choice(self.invented)
        good, bad = (f"{lead} {text.translate(names)}.".strip() for text in (good, bad))
        said = said.translate(names) + rng.choice(["", f". {thread.answers[0]}"])
        view = self.view(thread.question, [said, *thread.answers[1:2]])
        yield from (Example(sentence, good, view) for sentence in (good, bad))

    def stances(self, thread: Thread) -> Iterator[Example]:
        """A mention's stance rightly and wrongly. One side of a dispute is support enough."""
        taken = defaultdict(set)
        for mention in thread.mentions or ():
            taken[mention.item].update(mention.stances)
        named = [m for m in thread.mentions or () if m.stances and keys(m.text)]
        named = [m for m in named if m.stances[0] in STANCES and len(thread.answers) < 12]
        named = [m for m in named if not LIMIT.search(thread.answers[m.answer])]
        for mention in self.rng.sample(named, min(3, len(named))):
            view, stance = self.view(thread.question, thread.answers), mention.stances[0]
            good, bad = (
                self.one_of(STANCES[said]).replace("X", mention.text) + "."
                for said in (stance, MISREPORTS[stance])
            )
            yield Example(good, good, view)
            if len(taken[mention.item]) == 1:
                yield Example(bad, "", view)

    def view(self, question: str, said: Sequence[str], strays: Sequence[str] = ()) -> Source:
        """The passages in any order, typed with more or less care, among stray ones."""
        said = [*said, *map(right, strays[:3])]
        self.rng.shuffle(said)
        return Source(whole(question, list(map(self.sloppy, said))), "ALL")

    def sloppy(self, text: str) -> str:
        rng = self.rng

        def typo(word: re.Match) -> str:
            text, at = word[0], rng.randrange(2, len(word[0]) - 2)
            wrong = rng.choice([text[at + 1] + text[at], text[at], text[at] + rng.choice("aeiou")])
            return text[:at] + wrong + text[at + 2 :] if rng.random() < 0.15 else text

        def synonym(word: re.Match) -> str:
            others = self.synonyms.get(word[0])
            return rng.choice(others) if others and rng.random() < 0.12 else word[0]

        if rng.random() < 0.4:
            text = re.sub(r"[a-z]+", synonym, text)
        if rng.random() < 0.35:
            text = re.sub(r"[a-z]{5,}", typo, text).replace("'", "")
            text = re.sub(r"[,.] ", lambda mark: rng.choice([mark[0], mark[0], " ", "..."]), text)
        return text

    def varied(self, marked: str) -> str:
        """The good sentence, in any of its wordings."""
        return MARK.sub(
            lambda m: m[2 if m["kind"] == "=" and self.rng.random() < 0.5 else 1], marked
        )

    def reported(self, text: str) -> str:
        words = [THIRD_PERSON.get(word.lower(), word) for word in text.split()]
        if self.rng.random() < 0.3:
            words = [
                word for word in words if word not in ("just", "very", "so", "also", "actually")
            ]
        return " ".join(words if self.rng.random() < 0.8 else text.split())

    def one_of(self, wordings: str) -> str:
        return self.rng.choice(wordings.split("|")).strip()
