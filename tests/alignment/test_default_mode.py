import json

import pytest

from spacy_peranssumm import SetupError
from spacy_peranssumm.text.alignment import Quote, align_quotes

DOSE = "Take 400 mg of ibuprofen with food twice a day."
ANSWERS = [
    f"I had that too. {DOSE} Don’t mix it with “sleep aids”.\nSee a doctor if it lasts a week",
    "Too much salt can increase your blood pressure. It is safe to walk after meals.",
    "",
    "Out of interest, do you take 1.5 mg of melatonin? I can't sleep without vitamin D.",
]


def placed(quote, answers=ANSWERS, **options):
    result = align_quotes(answers, [Quote("SUGGESTION", quote)], **options)
    assert bool(result.spans) != bool(result.dropped)
    return [span.text for span in result.spans]


def places(answers, *quotes):
    result = align_quotes(answers, [Quote("SUGGESTION", quote) for quote in quotes])
    assert not result.dropped
    return [(span.answer, span.start) for span in result.spans]


@pytest.mark.parametrize(
    ("quote", "text", "method"),
    [
        (DOSE, DOSE, "exact"),
        (f"  {DOSE[:-1]}\n", DOSE[:-1], "exact"),
        ("ake 400 mg of ibuprof", "Take 400 mg of ibuprofen", "exact"),
        (f"I had that too. {DOSE}", f"I had that too. {DOSE}", "exact"),
        (DOSE.upper(), DOSE, "case_insensitive"),
        ('Don\'t mix it with "sleep aids".', "Don’t mix it with “sleep aids”.", "normalised"),
        ("sleep aids.See  a\xa0doctor", "sleep aids”.\nSee a doctor", "normalised"),
        (f'"{DOSE}"', DOSE, "normalised"),
        ("...with food twice a day...", "with food twice a day.", "normalised"),
        ("Tkae 400 mg of ibuprofin with food twice a dya.", DOSE, "fuzzy"),
        ("Take 400 mg ibuprofen with food twice a day.", DOSE, "fuzzy"),
        ("Do not mix it with sleep aids", "Don’t mix it with “sleep aids", "fuzzy"),
        ("Take 400 mg ... twice a day.", DOSE, "elided"),
        ("Take […] ibuprofin with food…day.", DOSE, "elided"),
    ],
)
def test_a_quote_becomes_the_threads_own_words(quote, text, method):
    (span,) = align_quotes(ANSWERS, [Quote("SUGGESTION", quote)]).spans
    assert (span.answer, span.text, span.extra) == (0, text, {"alignment": method})
    assert ANSWERS[0][span.start : span.end] == text
    assert type(span.extra["alignment"]) is str
    json.dumps(span.to_record())


@pytest.mark.parametrize(
    "quote",
    [
        "Drink chamomile tea before bed.",
        "Take 400 mg of paracetamol with food twice a day.",
        "Take 800 mg of ibuprofen with food twice a day.",
        "Take 400 ml of ibuprofen with food twice a day.",
        "Take 400 mg of ibuprofen without food twice a day.",
        "Never take 400 mg of ibuprofen with food twice a day.",
        "Too much salt can decrease your blood pressure.",
        "Too much salt can't increase your blood pressure.",
        "It is unsafe to walk after meals.",
        "It is not safe to walk after meals.",
        "do you take 15 mg of melatonin?",
        "I can't sleep without vitamin C.",
        "I can't sleep without vitamin A.",
        f"{DOSE} Then lie down in a dark room.",
        "Take 400 mg of ibuprofen ... and a hot bath",
        "twice a day ... Take",
        "rest",
        "",
        " \n",
        "...",
    ],
)
def test_what_nobody_wrote_is_dropped(quote):
    assert placed(quote) == []


@pytest.mark.parametrize("example", [DOSE.replace("food", "foods"), DOSE.replace(" a ", " the ")])
def test_a_quote_closer_to_an_example_is_dropped(example):
    assert placed(example) == [DOSE]
    assert placed(example, foreign=["Why?", f"Hello. {example}"]) == []


def test_words_that_an_example_shares_with_an_answer_are_kept():
    assert placed(DOSE, foreign=[DOSE]) == [DOSE]
    assert placed(DOSE.replace("twice", "twcie"), foreign=[DOSE]) == [DOSE]


def test_a_span_does_not_stop_before_a_negation():
    assert placed("melatonin? I can") == ["melatonin? I can't"]


@pytest.mark.parametrize("joint", [". ", "\n", " ... "])
def test_a_quote_across_two_answers_becomes_two_spans(joint):
    first, second = "See a doctor if it lasts a week", "Too much salt can increase"
    assert placed(first + joint + second) == [first, second]


def test_a_skipped_sentence_stays_out_of_the_span():
    assert placed("I had that too. See a doctor if it lasts a week") == [
        "I had that too.",
        "See a doctor if it lasts a week",
    ]


def test_a_long_elision_is_not_bridged():
    answer = "Ice the knee tonight. " + "My cat is asleep. " * 40 + "Stretch it tomorrow."
    assert placed("Ice the knee tonight ... Stretch it tomorrow", [answer]) == [
        "Ice the knee tonight",
        "Stretch it tomorrow",
    ]


@pytest.mark.parametrize("quote", ["Drink more water.", "drink more water", "Drink mroe water."])
def test_a_repeated_quote_takes_one_place_each_time(quote):
    answers = ["Drink more water.", "No idea.", "Yes. Drink more water."]
    assert places(answers, quote) == [(0, 0)]
    assert places(answers, quote, quote) == [(0, 0), (2, 5)]
    assert places(answers, quote, quote, quote) == [(0, 0), (2, 5)]


def test_ties_go_to_unclaimed_text_a_whole_clause_and_reading_order():
    assert places(["Sleep, eat well, run", "eat well"], "eat well", "Sleep, eat well, run") == [
        (0, 0),
        (1, 0),
    ]
    assert places(["I never eat well at night", "eat well."], "eat well") == [(1, 0)]
    assert places(["eat well", "Go running", "eat well"], "Go running", "eat well") == [
        (1, 0),
        (2, 0),
    ]


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("istanbul", "İstanbul"),
        ("İstanbul".lower(), "İstanbul"),
        ("FUSSBAD HILFT 👩‍⚕️", "Fußbad hilft 👩‍⚕️"),
        ("CAFÉ", "cafe\u0301"),
        ("🙏", "🙏"),
        ("多喝水", "多喝水"),
        ("每天多喝水，晚上早点睡觉。", "每天多喝水，晚上要早点睡觉。"),
    ],
)
def test_offsets_survive_characters_that_change_length(quote, text):
    answer = "😀 İİ ßß İstanbul: Fußbad hilft 👩‍⚕️ im cafe\u0301 🙏 每天多喝水，晚上要早点睡觉。"
    assert placed(quote, ["İß😀", answer]) == [text]


def test_a_thread_without_answers_drops_everything():
    assert placed(DOSE, []) == placed(DOSE, [""]) == []


def test_an_unknown_mode_is_refused():
    with pytest.raises(SetupError, match="papre"):
        align_quotes(ANSWERS, [], mode="papre")
