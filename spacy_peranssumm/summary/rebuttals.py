"""The replies that correct or reject an earlier post, which is never quoted without them."""

import re

from ..text import cues
from ..text.sentences import Role, Sentence
from ..text.words import EVERYDAY_STEMS
from .passages import Discussion, Passage, topic_words

_ANSWERS_BACK = 20
_OPENING_SENTENCES = 2
_LONGEST_REJECTION = 15
_POST = "(?:answer|reply|comment|post(?:er)?)"
_NAMES_POST = re.compile(rf"\b(?:(?:(?P<first>first)|previous|last|above) {_POST}|{_POST} above)\b")
_POINTS_UP = re.compile(r"\^+\s*\w")


def find_rebuttals(discussion: Discussion) -> dict[str, Passage]:
    """Each reply, by the words of the sentences that it answers."""
    return _quoting_replies(discussion) | _corrections(discussion)


def _quoting_replies(discussion: Discussion) -> dict[str, Passage]:
    """The replies that quote a sentence and reject it."""
    found: dict[str, Passage] = {}
    for answer, sentences in enumerate(discussion.answers):
        quoted: list[str] = []
        for at, sentence in enumerate(sentences):
            if sentence.role is Role.QUOTED:
                quoted.append(sentence.words)
            elif sentence.role is Role.OWN and quoted:
                if cues.WARNS.search(sentence.words):
                    reply = discussion.passage((answer, at)).as_reply()
                    for words in quoted:
                        found.setdefault(words, reply)
                quoted = []
    return found


def _corrections(discussion: Discussion) -> dict[str, Passage]:
    """The replies that open by correcting or rejecting a post."""
    found: dict[str, Passage] = {}
    for answer, sentences in enumerate(discussion.answers):
        for at, sentence in enumerate(sentences[: _OPENING_SENTENCES * bool(answer)]):
            if sentence.role is Role.OWN and _may_correct(sentence):
                reply = discussion.passage((answer, at)).as_reply()
                found |= {other.words: reply for other in _corrected(reply, discussion)}
                break
    return found


def _may_correct(sentence: Sentence) -> bool:
    cue = cues.WARNS if sentence.text.startswith("@") else cues.DISCREDITS
    rejects = sentence.length <= _LONGEST_REJECTION and cue.search(sentence.words)
    return _takes_back(sentence.words) or bool(rejects or _POINTS_UP.match(sentence.text))


def _takes_back(words: str) -> bool:
    return bool(cues.CORRECTS.search(words) or cues.WITHDRAWS.search(words))


def _corrected(reply: Passage, discussion: Discussion) -> list[Sentence]:
    """The writer's own last post, or the one pointed at, or else what has the reply's words."""
    earlier = range(max(0, reply.answer - _ANSWERS_BACK), reply.answer)
    own = [at for at in earlier if discussion.voices[at] == discussion.voices[reply.answer]]
    if own and not reply.position and _takes_back(reply.sentence.words):
        return list(discussion.answers[own[-1]])
    if _POINTS_UP.match(reply.sentence.text):
        return list(discussion.answers[earlier[-1]]) if cues.WARNS.search(reply.words) else []
    if post := _NAMES_POST.search(reply.sentence.words):
        return list(discussion.answers[0 if post["first"] else earlier[-1]])
    opening = " ".join(s.words for s in reply.sentences[: reply.position + 1])
    telling = (reply.telling | topic_words(opening)) - EVERYDAY_STEMS - discussion.asked
    # Someone who takes words back has written some, so one word in common will do.
    least = 1 if cues.WITHDRAWS.search(reply.sentence.words) else 2

    def is_meant(sentence: Sentence) -> bool:
        shared = telling & topic_words(sentence.words)
        return len(shared) >= least or any(map(str.isdigit, shared))

    return [s for at in earlier for s in discussion.answers[at] if is_meant(s)]
