from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_peranssumm import Mention, Thread
from spacy_peranssumm.labels import STANCES
from spacy_peranssumm.local.stances import judge_stances

UNSURE = {"score": 0.9, "chances": dict.fromkeys(STANCES, 0.3)}


def naming(answer, phrase, **fields):
    start = answer.index(phrase)
    mention = Mention(0, start, start + len(phrase), phrase, phrase.lower(), **fields)
    return Thread([answer], mentions=[mention])


@pytest.mark.parametrize(
    ("answer", "phrase", "stances"),
    [
        ("I would never go back on gabapentin, please stay off it.", "gabapentin", {"warned"}),
        ("I gave sertraline six months. It made no difference at all.", "sertraline", {"failed"}),
        ("Tried Lyrica last year. It made me dizzy and sick.", "Lyrica", {"harmed"}),
        ("Nothing helped until I started yoga. Now the pain is gone.", "yoga", {"helped"}),
    ],
)
def test_a_doubtful_stance_is_settled_from_the_sentences_around_it(answer, phrase, stances):
    padded = "We moved house in the spring and the garden is huge. " * 40 + answer
    (judged,) = judge_stances([naming(padded, phrase, extra=UNSURE)])
    assert set(judged.mentions[0].stances) == stances


def test_a_doubtful_phrase_that_is_no_mention_is_dropped():
    (judged,) = judge_stances([naming("Thanks for the reply, my friend.", "friend", extra=UNSURE)])
    assert judged.mentions == []


def test_stances_that_are_not_a_taggers_stand():
    thread = naming("Melatonin did nothing.", "Melatonin", stances=("helped",))
    assert judge_stances([thread, Thread(["No mentions."])]) == [thread, Thread(["No mentions."])]
    assert judge_stances([thread], every=True)[0].mentions[0].stances == ("failed",)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(["Try ", "zinc", "🙂", "\n", ". ", "> ", "\u200b"]), min_size=1),
    st.data(),
)
def test_a_mention_anywhere_is_judged_alike_alone_and_among_other_threads(pieces, data):
    answer = "".join(pieces)
    start = data.draw(st.integers(0, len(answer) - 1))
    mention = Mention(0, start, len(answer), answer[start:], "zinc", extra=UNSURE)
    thread = Thread([answer], mentions=[mention])
    (alone,) = judge_stances([thread])
    assert judge_stances([naming("Try tea.", "tea", extra=UNSURE), thread])[1] == alone
    assert all(replace(m, stances=(), extra=UNSURE) == mention for m in alone.mentions)
