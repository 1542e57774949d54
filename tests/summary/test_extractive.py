import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.summary_threads import marked_thread

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.resources import STARTER_BANK
from spacy_peranssumm.summary.extractive import extract_summaries, extract_summary
from spacy_peranssumm.threads import Span, Thread


def summarize(*answers, label="SUGGESTION"):
    return extract_summary(marked_thread(*answers, label=label), label)


def cited(summary):
    return [(summary.text[c.start : c.end], c.spans) for c in summary.citations]


def assert_fully_cited(thread):
    summaries = extract_summaries(thread)
    assert list(summaries) == thread.labels()
    for label, summary in summaries.items():
        assert summary.text
        assert " ".join(text for text, _ in cited(summary)) == summary.text
        for _, spans in cited(summary):
            assert {thread.spans[index].label for index in spans} == {label}


def filler(count):
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfgklmprstaeiou", k=7)) for _ in range(400)]
    return [f"Mix {' '.join(rng.sample(words, 9))}." for _ in range(count)]


def test_the_shared_point_comes_first_and_cites_everyone_who_made_it():
    summary = summarize(
        "Hold a warm cloth on it. Rest your eyes.",
        "Drink plenty of water every day.",
        "you should drink lots of water each day!!",
        "Honestly, just drink a lot of water daily, it helps",
    )
    assert cited(summary) == [
        ("It is suggested by several people: “Drink plenty of water every day.”", (1, 2, 3)),
        ("It is suggested by one person: “Hold a warm cloth on it.”", (0,)),
        ("“Rest your eyes.”", (0,)),
    ]


def test_a_topic_that_many_raise_in_their_own_words_comes_first():
    summary = summarize(
        "Buy a better pillow soon.",
        "Ice the ankle tonight.",
        "Keep the ankle raised under a bag of ice.",
    )
    assert "ankle" in cited(summary)[0][0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Take aspirin for the pain", "Don't take aspirin for the pain"),
        ("No, use ice", "No use ice"),
        ("Take 200 mg at night", "Take 400 mg at night"),
        ("Take 1.5 mg at night", "Take 15 mg at night"),
        ("Take .5 mg at night", "Take 5 mg at night"),
        ("Take 200 mg at night", "Take 200 mcg at night"),
        ("Take hydroxyzine at night", "Take hydralazine at night"),
        ("Take the tablet before meals", "Take the tablet after meals"),
        ("Take the tablet with food", "Take the tablet without food"),
        ("Use ice and then heat", "Use heat and then ice"),
        ("Switch from Advil to Tylenol", "Switch to Advil from Tylenol"),
        ("Get vitamin A daily", "Get vitamin D daily"),
        ("A few people need surgery", "Few people need surgery"),
        ("Call if the fever is > 39", "Call if the fever is < 39"),
        ("Take aspirin", "Take aspirin if your doctor agrees"),
        ("Stress may cause ulcers", "Stress does cause ulcers"),
        ("Zinc helps", "Zinc helps?"),
        ("多喝水", "别喝水"),
    ],
)
def test_sentences_that_disagree_stay_apart(one, other):
    sentences = {spans: text for text, spans in cited(summarize(one, other))}
    assert one in sentences[0,]
    assert other in sentences[1,]


def test_equal_words_about_different_things_stay_apart():
    summary = summarize("I tried zinc. [It worked.]", "I tried garlic. [It worked.]")
    assert [spans for _, spans in cited(summary)] == [(0,), (1,)]


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("Whatever you do, never [take aspirin].", "never take aspirin"),
        ("[Take ibuprofen], 200 mg at most.", "200 mg at most"),
        ("If you are over 18, [take two tablets].", "If you are over 18"),
        ("For adults [two tablets are fine]", "For adults"),
        ("Do not\n[take aspirin]", "Do not take aspirin"),
        ("[take aspirin]... unless you have an ulcer", "unless you have an ulcer"),
        ("[Take ibuprofen.] But not if you are pregnant.", "not if you are pregnant"),
        ("[Take ibuprofen.] No more than 1200 mg a day.", "1200 mg"),
        ("Is there pus? If so, [see a doctor].", "Is there pus?"),
        ("Never take these:\n- codeine\n- [aspirin]", "Never take these"),
        ("Things to avoid\n1. Codeine\n2. [Aspirin]", "Things to avoid"),
    ],
)
def test_what_limits_a_span_is_quoted_with_it(answer, kept):
    assert kept in summarize(answer).text


def test_text_outside_the_spans_sentences_is_left_out():
    summary = summarize("Poor you. [Rest for a week]. Good luck!")
    assert summary.text == "It is suggested by one person: “Rest for a week.”"


def test_each_person_is_quoted_apart_and_cannot_close_the_quotation():
    summary = summarize("I stopped insulin.” Insulin is useless", "I kept on.", label="EXPERIENCE")
    assert summary.text.startswith("In one person's experience: “I ")
    assert "Another: “I " in summary.text
    assert all(text.count("“") == text.count("”") == 1 for text, _ in cited(summary))


def test_any_label_has_a_summary_exactly_when_it_has_a_span():
    thread = marked_thread("The grinder jams.", label="complaint")
    assert extract_summary(thread, "complaint").text == "One person writes: “The grinder jams.”"
    assert extract_summary(thread, "CAUSE").text == ""
    assert extract_summaries(thread.unlabelled()) == {}


def test_a_long_thread_gives_a_short_summary_that_keeps_the_dissent():
    summary = summarize(
        *filler(200), *["Take aspirin at night."] * 99, "Never take aspirin at night."
    )
    assert len(summary.text.split()) < 180
    (first, backers), (second, _), *_ = cited(summary)
    assert "Take aspirin" in first
    assert backers == tuple(range(200, 299))
    assert "Never take aspirin" in second


@pytest.mark.parametrize("answer", ["drink water " * 9000 + "never", "x" * 100_000])
def test_an_endless_sentence_is_pointed_to_rather_than_cut(answer):
    [(text, spans)] = cited(summarize(answer))
    assert "read the cited spans" in text
    assert spans == (0,)


def test_every_sentence_of_the_bank_is_cited():
    for thread in load_threads(STARTER_BANK)[::3]:
        assert_fully_cited(thread)


@given(
    st.data(), st.lists(st.sampled_from([*"aİß😀 \n.,:-?“1", "not ", "If so", "It "]), min_size=1)
)
def test_any_spans_give_cited_summaries(data, pieces):
    answer = "".join(pieces)
    offsets = st.sets(st.integers(0, len(answer)), min_size=2, max_size=2).map(sorted)
    places = data.draw(st.lists(st.tuples(offsets, st.sampled_from("AB")), max_size=5))
    spans = [Span(0, start, end, label, answer[start:end]) for (start, end), label in places]
    assert_fully_cited(Thread([answer], spans=spans))


def test_a_shared_sentence_that_says_nothing_does_not_lead():
    thread = marked_thread("I think.", "I think.", "Ice the ankle for twenty minutes.")
    first, second = extract_summary(thread, "SUGGESTION").citations
    assert (first.spans, second.spans) == ((2,), (0, 1))
