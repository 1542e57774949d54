"""The rules for which sentences of an answer depend on which.

Each rule adds to `Sentence.needs` where a sentence would mislead alone, and to `Sentence.leans_on`
where it only might. Advice is tied more readily than the rest, since reversing it does most harm.
"""

import re
from collections.abc import Iterator

from . import cues
from .items import medicines
from .sentences import Gap, Role, Sentence, is_closed
from .words import stems

_TITLE = re.compile(r"#+ ?\S.*|(\*\*|__)[^*_]+\1:?")
_LABEL = re.compile(r"\W*([\w'’ ]{2,40}):\W")
_SHORT_FORM = re.compile(r"\b\w{1,4}\.$")
_MID_SENTENCE = re.compile(
    r"(?:is|are|was|of|to|or|per|every|daily|a day|twice|for|with|in|at)\b(?! (?:you|u|it|the)\b)"
)
_SPEECH_MARK = re.compile(r'(?<!\d)["“”]')
_DIGIT = re.compile(r"\d")
_STARRED_NUMBER = re.compile(r"\*\d|\d[\w. ]{0,12}\*")

_SHORT_LINE = 80
_FRAGMENT_WORDS = 5
_BRIEF_WORDS = 15
_LONGEST_JOIN_WORDS = 40
_REACH = 8
_MOST_CORRECTIONS = 8


def tie_sentences(sentences: list[Sentence]) -> None:
    """Fills in what each of an answer's sentences needs and leans on, in linear time."""
    said = [at for at, sentence in enumerate(sentences) if sentence.role is not Role.FILLER]
    if len(said) < 2:
        return
    _tie_headings(sentences, said)
    for place in range(1, len(said)):
        at, before = said[place], said[max(0, place - _REACH) : place]
        _tie_pieces(sentences, before[-1], at)
        _tie_referent(sentences, before, at)
        _tie_verdict(sentences, before, at)
        _tie_frame(sentences, before[-1], said[place : place + _REACH])
        _tie_caveat(sentences, before, at)
    _tie_speech(sentences, said)
    _tie_corrections(sentences, said)


def _is_fragment(sentence: Sentence) -> bool:
    return sentence.length <= _FRAGMENT_WORDS


def _may_be_advice(sentence: Sentence) -> bool:
    return sentence.is_item or sentence.instructs


def _restricts(words: str) -> bool:
    return any(cue.search(words) for cue in (cues.WARNS, cues.LIMITS, cues.HEADS_A_LIMIT))


def _tie_headings(sentences: list[Sentence], said: list[int]) -> None:
    """A heading governs the list or paragraph under it. One that restricts reaches further."""
    heading, restricts, in_list, count = None, False, False, 0
    for at, following in zip(said, [*said[1:], None], strict=True):
        sentence = sentences[at]
        after = None if following is None else sentences[following]
        introduces = heading is not None and sentences[heading].text.endswith(":")
        is_item = (
            introduces and not in_list and sentence.instructs and _is_bare_line(sentence, after)
        )
        if count and not is_item and _ends_section(sentence, after, restricts, in_list):
            heading = None
        if after and _is_heading(sentence, after, under_heading=heading is not None):
            # "Avoid:" still governs a heading that stands right under it, or among its items.
            if heading is not None and (not count or sentence.is_item):
                sentence.needs.add(heading)
            sentence.is_heading = True
            heading, in_list, count = at, after.is_item, 0
            restricts = _restricts(sentence.words) or bool(sentence.needs and restricts)
        elif (label := _LABEL.match(sentence.text)) and not sentence.is_item:
            # "Don't: give aspirin. Use ice." is a heading and its list on one line.
            words = cues.plain(label[1])
            restricts = words.count(" ") < _FRAGMENT_WORDS and _restricts(words)
            heading, in_list, count = at if restricts else None, False, 1
        elif heading is not None:
            sentence.heading = heading
            is_part = _is_fragment(sentence) and sentence.gap
            opens = introduces and not count
            (sentence.needs if restricts or is_part or opens else sentence.leans_on).add(heading)
            count += 1


def _ends_section(
    sentence: Sentence, after: Sentence | None, restricts: bool, in_list: bool
) -> bool:
    if sentence.is_item or not sentence.gap:
        return False
    is_bare = _is_bare_line(sentence, after)
    goes_on = restricts and (is_bare or sentence.instructs)
    if sentence.gap is Gap.PARAGRAPH:
        return in_list or not goes_on
    return in_list and not is_bare and not goes_on


def _is_bare_line(sentence: Sentence, after: Sentence | None) -> bool:
    fills_line = sentence.gap and (not after or after.gap)
    return bool(fills_line) and len(sentence.text) < _SHORT_LINE


def _is_heading(sentence: Sentence, after: Sentence, under_heading: bool) -> bool:
    text, words = sentence.text, sentence.words
    if sentence.role is not Role.OWN:
        return False
    if text.rstrip("*_- ").endswith(":") or (sentence.gap and after.gap and _TITLE.fullmatch(text)):
        return True
    if sentence.is_item or not after.gap:
        return False
    if after.is_item:
        return not under_heading or bool(sentence.gap)
    if not _is_bare_line(sentence, after) or words in ("yes", "no"):
        return False
    if cues.TITLES_A_LIST.match(words) and (after.instructs or not is_closed(text)):
        return _restricts(words) or not is_closed(text)
    stands_out = text.isupper() and not after.text.isupper()
    is_advice = sentence.instructs and " " in words and not (stands_out or _restricts(words))
    if is_closed(text) or is_advice or cues.UNFINISHED.search(words[-12:]):
        return False
    # Among bare lines, only one that opens a paragraph and heads other lines starts a new list.
    return not under_heading or (sentence.gap is Gap.PARAGRAPH and after.gap is Gap.LINE)


def _tie_pieces(sentences: list[Sentence], before: int, at: int) -> None:
    """A line break, a row of dots or a short form can cut one sentence in two."""
    first, second = sentences[before], sentences[at]
    if second.is_item or first.is_heading or first.role is not second.role:
        return
    if _is_cut(first, second):
        first.needs.add(at)
        second.needs.add(before)
    elif _may_be_cut(first, second):
        first.leans_on.add(at)
        second.leans_on.add(before)


def _is_cut(first: Sentence, second: Sentence) -> bool:
    if first.text.endswith(("..", "…")):
        if cues.SUPPOSES.match(first.words) and "," not in first.text:
            return True
    elif is_closed(first.text):
        # A dose is full of short forms: "2 gtt. in ea. eye".
        is_piece = first.needs and first.text[0].islower()
        is_dose = is_piece or _DIGIT.search(first.text) or cues.DOSES.match(first.words)
        opening = second.text[: 20 if second.text[0].islower() else 1]
        goes_on = _MID_SENTENCE.match(second.text) or _DIGIT.search(opening)
        return bool(is_dose and goes_on and not second.gap and _SHORT_FORM.search(first.text[-6:]))
    return not _is_next_item(first, second) and bool(
        cues.UNFINISHED.search(first.words[-12:]) or first.text.endswith("(")
    )


def _may_be_cut(first: Sentence, second: Sentence) -> bool:
    trails_off, lower = first.text.endswith(("..", "…")), second.text[0].islower()
    if is_closed(first.text) and not trails_off:
        is_short_form = not second.gap and _SHORT_FORM.search(first.text[-6:])
        breaks_habit = lower and first.text[0].isupper() and not second.points_back
        return bool(is_short_form and (breaks_habit or _MID_SENTENCE.match(second.text)))
    if _is_next_item(first, second):
        return False
    fits = first.length + second.length < _LONGEST_JOIN_WORDS
    if first.text.endswith(",") or (lower and fits and cues.GOES_ON.match(second.words)):
        return True
    if trails_off:
        return not second.gap and min(first.length, second.length) <= _FRAGMENT_WORDS + 1
    return not second.gap or (lower and len(first.text) > _SHORT_LINE / 2)


def _is_next_item(first: Sentence, second: Sentence) -> bool:
    return bool(second.gap) and first.heading is not None and not second.text[0].islower()


def _tie_referent(sentences: list[Sentence], before: list[int], at: int) -> None:
    """The sentence that a pronoun, "if so", "for example" or a bare dose reaches back to."""
    sentence, previous = sentences[at], sentences[before[-1]]
    words = sentence.words
    if sentence.is_heading and not sentence.points_back:
        return
    follows_on = cues.FOLLOWS_ON.match(words)
    if previous.text.endswith("?"):
        # A question is a span of its own, unless it decides whether a medicine is taken.
        needs = bool(follows_on and cues.DOSES.search(words))
    else:
        takes_it = sentence.points_back and not sentence.gap and cues.TAKES_IT.search(words[:40])
        needs = bool(follows_on or takes_it)
    if needs:
        sentence.needs.add(before[-1])
    elif follows_on or sentence.points_back or cues.CONTINUES.match(words):
        sentence.leans_on.add(before[-1])
    person = cues.PERSON.search(words[:20])
    if person and not cues.NAMES_PERSON.search(words, 0, person.start()):
        named = [other for other in before if cues.NAMES_PERSON.search(sentences[other].words)]
        sentence.leans_on.update(named[-1:])


def _tie_verdict(sentences: list[Sentence], before: list[int], at: int) -> None:
    """A sentence that rejects, mocks or limits what was just said."""
    sentence, previous = sentences[at], sentences[before[-1]]
    words = sentence.words
    if sentence.role is not Role.OWN or sentence.is_item or sentence.is_heading:
        return
    # A short line in a list is one more item.
    is_remark = _is_fragment(sentence) and not (sentence.gap and sentence.heading is not None)
    about_it = bool(sentence.points_back or is_remark or cues.POINTS_UP.search(words))
    rejects = _rejects(sentence, previous, about_it)
    if rejects or _limits(sentence, previous, about_it):
        is_brief = sentence.length <= _BRIEF_WORDS
        covers_all = rejects and is_brief and cues.COVERS_SEVERAL.search(words)
        chain = list(_chain(sentences, before))
        is_wide = rejects or not cues.QUALIFIES.match(words)
        for other in {*chain, *(_block(sentences, before) if is_wide else ())}:
            is_verdict = is_brief and other == before[-1] and not previous.text.endswith("?")
            if covers_all or is_verdict or _may_be_advice(sentences[other]):
                sentences[other].needs.add(at)
            elif other in chain:
                sentences[other].leans_on.add(at)
        sentence.leans_on.add(before[-1])
        return
    if previous.text.endswith("?") and not (is_remark or previous.instructs):
        return
    contrasts = cues.CONTRASTS.match(words)
    after_advice = previous.instructs and not sentence.gap
    if (
        (contrasts and (about_it or not sentence.gap or _restricts(words)))
        or (about_it and (cues.WARNS.search(words) or cues.LIMITS.search(words)))
        or (after_advice and _cautions(words))
    ):
        for other in _chain(sentences, before):
            sentences[other].leans_on.add(at)
        if is_remark or contrasts:
            sentence.leans_on.add(before[-1])


def _rejects(sentence: Sentence, previous: Sentence, about_it: bool) -> bool:
    words = sentence.words
    if cues.MOCKS.search(words) or cues.REFUSES.match(words):
        return True
    if previous.instructs and cues.REFUSES.match(cues.clauses(sentence.text)[0]):
        return True
    dismisses = previous.instructs and cues.DISMISSES.search(words)
    return about_it and bool(dismisses or cues.CONDEMNS.search(words))


def _limits(sentence: Sentence, previous: Sentence, about_it: bool) -> bool:
    words = sentence.words
    if cues.QUALIFIES.match(words):
        return True
    is_rider = previous.instructs and sentence.length <= _BRIEF_WORDS and not sentence.instructs
    if is_rider and any(map(cues.QUALIFIES.match, cues.clauses(sentence.text))):
        return True
    if about_it and cues.SETS_SCOPE.match(words):
        return bool(cues.NAMES_WHO.search(words) or (previous.instructs and " if " in words))
    # "If your doctor agrees." has no clause of its own to be the condition of.
    is_clause = sentence.length <= _FRAGMENT_WORDS + 2 and "," not in sentence.text
    is_condition = is_clause and previous.instructs and cues.SUPPOSES.match(words)
    return bool(is_condition and not cues.HAS_ADVICE.search(words))


def _cautions(words: str) -> bool:
    """Whether words that follow advice may take it back, though they do not point to it."""
    limits = cues.LIMITS.search(words) and (cues.WARNS.search(words) or "only" in words)
    return bool(limits or cues.CONDEMNS.search(words) or cues.ENDS_BADLY.search(words))


def _chain(sentences: list[Sentence], before: list[int]) -> Iterator[int]:
    """The sentence before, and those that it points back to."""
    for other in reversed(before):
        yield other
        if not sentences[other].points_back:
            return


def _block(sentences: list[Sentence], before: list[int]) -> Iterator[int]:
    """The paragraph or list that ends with the sentence before, back to an earlier verdict."""
    for other in reversed(before):
        sentence = sentences[other]
        if other != before[-1] and other in sentences[other - 1].needs and _is_fragment(sentence):
            return
        yield other
        if sentence.gap is Gap.PARAGRAPH and not sentence.is_item and sentence.heading is None:
            return


def _tie_frame(sentences: list[Sentence], at: int, following: list[int]) -> None:
    """A sentence that says for whom, on what condition or in whose words the next ones hold."""
    frame, first = sentences[at], sentences[following[0]]
    words = frame.words
    if frame.role is not Role.OWN or frame.is_heading:
        return
    is_brief = frame.length <= _BRIEF_WORDS
    discredits = is_brief and at not in sentences[at - 1].needs and cues.DISCREDITS.search(words)
    conditions = _sets_condition(frame, first)
    if cues.CROSSED.match(words):
        _govern(sentences, at, [] if first.gap else following, to_line_end=True)
    elif discredits and cues.ANNOUNCES.search(words):
        _govern(sentences, at, following, only_advice=False)
    elif (
        (discredits and not frame.points_back)
        or (cues.FORETELLS.search(words) and _restricts(words))
        or (is_brief and cues.TITLES_A_LIST.match(words) and cues.WARNS.search(words))
        or (conditions and is_brief and not cues.HAS_ADVICE.search(words))
    ):
        _govern(sentences, at, following)
    if first.instructs and first.gap is not Gap.PARAGRAPH and cues.REPORTS.search(words):
        # Advice that someone else gave: what the writer makes of it comes before or after.
        for other in following:
            sentences[other].leans_on.add(at)
            first.leans_on.add(other)
            if not sentences[other].instructs:
                break
    elif (
        (not at and words in ("yes", "no", "nope"))
        or _answers(frame, first)
        or (first.instructs and not first.gap and conditions)
    ):
        first.leans_on.add(at)


def _sets_condition(frame: Sentence, first: Sentence) -> bool:
    words = frame.words
    if not first.gap and cues.SUPPOSES.match(words):
        return True
    opens = cues.ASKS_WHETHER if frame.text.endswith("?") else cues.SETS_SCOPE
    return bool(
        frame.length <= _BRIEF_WORDS and cues.NAMES_WHO.search(words) and opens.match(words)
    )


def _answers(frame: Sentence, first: Sentence) -> bool:
    """Whether `first` is the reply to a question, or advice that hangs on one."""
    if first.gap or not frame.text.endswith("?"):
        return False
    hangs = first.instructs and cues.ASKS_WHETHER.match(frame.words)
    return bool(hangs) or _is_fragment(first) or _is_fragment(frame)


def _govern(
    sentences: list[Sentence],
    at: int,
    following: list[int],
    only_advice: bool = True,
    to_line_end: bool = False,
) -> None:
    """The advice that follows, to the end of its paragraph, needs the sentence at `at`."""
    for place, other in enumerate(following):
        sentence = sentences[other]
        if place and sentence.gap >= (Gap.LINE if to_line_end else Gap.PARAGRAPH):
            return
        if not only_advice or _may_be_advice(sentence):
            sentence.needs.add(at)
            # Quoted alone, it would seem to govern the next person's words.
            sentences[at].leans_on.update([] if place else [other])
        elif place > 1:
            return


def _tie_caveat(sentences: list[Sentence], before: list[int], at: int) -> None:
    """A later sentence that says when not to take a medicine that an earlier one advises."""
    words = sentences[at].words
    if cues.RULES_OUT.search(words) and (named := medicines(words)):
        for other in before:
            earlier = sentences[other].words
            if not earlier.startswith(("i ", "my ")) and named & medicines(earlier):
                sentences[other].leans_on.add(at)


def _tie_speech(sentences: list[Sentence], said: list[int]) -> None:
    """Sentences inside one pair of quotation marks are someone else's. They stay together, and
    advice in them keeps the writer's comment on it.
    """
    opening = None
    for place, at in enumerate(said):
        text = sentences[at].text
        if text[0] in '"“' and text[-1] in '"”' and sentences[at].instructs:
            sentences[at].needs.update(said[place + 1 : place + 2])
        if not len(_SPEECH_MARK.findall(text)) % 2:
            continue
        if opening is None or place - opening > _REACH:
            opening = place
            continue
        inside = said[opening : place + 1]
        for other in inside:
            sentences[other].leans_on.update(set(inside) - {other})
        opening = None


def _tie_corrections(sentences: list[Sentence], said: list[int]) -> None:
    """A correction governs the sentences that it seems to be about, or else all before it."""
    top = sentences[said[0]]
    if cues.EDITS.match(top.words) and _may_correct(top):
        # A note that was put above the post is about all of it.
        for at in said[1:]:
            (sentences[at].needs if _may_be_advice(sentences[at]) else sentences[at].leans_on).add(
                said[0]
            )
    places = [place for place in range(1, len(said)) if _may_correct(sentences[said[place]])]
    for place in places[:_MOST_CORRECTIONS]:
        first, earlier = sentences[said[place]], said[:place]
        is_bare = cues.EDITS.fullmatch(first.words)
        note = [at for at in said[place + 1 : place + 2] if is_bare or not sentences[at].gap]
        note.append(said[place])
        words = " ".join(sentences[at].words for at in reversed(note))
        withdraws = cues.WITHDRAWS.search(words)
        # "Edit: every week!" has too few words to be anything but a correction.
        is_terse = cues.EDITS.match(first.words) and not is_bare and _is_fragment(first)
        is_sure = withdraws or is_terse or cues.CORRECTS.search(words) or _is_starred(first)
        about = [] if withdraws else _about(sentences, earlier, words)
        if not about and (is_sure or _restricts(words)):
            about = earlier
        for at in about:
            is_needed = is_sure or _may_be_advice(sentences[at])
            (sentences[at].needs if is_needed else sentences[at].leans_on).update(note)
        first.leans_on.update(about[-1:])


def _about(sentences: list[Sentence], earlier: list[int], words: str) -> list[int]:
    """The sentences that share a word with a note, or that have a number if it has one."""
    topic, counts = stems(words.split()), _DIGIT.search(words)
    return [
        at
        for at in earlier
        if (counts and _DIGIT.search(sentences[at].words))
        or not topic.isdisjoint(stems(sentences[at].words.split()))
    ]


def _is_starred(sentence: Sentence) -> bool:
    """As in "*5 mg", the chat way to correct a word."""
    text = sentence.text
    return text.count("*") == 1 and (sentence.length <= 2 or bool(_STARRED_NUMBER.match(text)))


def _may_correct(sentence: Sentence) -> bool:
    words = sentence.words
    if sentence.role is not Role.OWN:
        return False
    if edit := cues.EDITS.match(words):
        return not cues.TIDIES.match(words, edit.end())
    return _is_starred(sentence) or bool(
        cues.CORRECTS.search(words) or cues.WITHDRAWS.search(words)
    )
