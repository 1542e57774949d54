import pytest

from spacy_peranssumm.text.alignment import Quote, align_quotes

ANSWERS = ["İİ 😀 Drink more water. Take aspirin with food every day.", "drink more water today"]


def aligned(*texts, answers=ANSWERS):
    result = align_quotes(answers, [Quote("SUGGESTION", text) for text in texts], mode="paper")
    return [(span.answer, span.text, span.extra["alignment"]) for span in result.spans]


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        ("ake aspirin wi", (0, "Take aspirin with", "exact")),
        ("drink more water", (1, "drink more water", "exact")),
        ("TAKE ASPIRIN", (0, "Take aspirin", "case_insensitive")),
        ("Take codeine with food each day", (0, "Take aspirin with food every day.", "fuzzy")),
    ],
)
def test_the_three_stages(quote, expected):
    assert aligned(quote) == [expected]


def test_the_threshold_is_seventy():
    assert aligned("aaaaaaabbb", answers=["aaaaaaaccc"]) == [(0, "aaaaaaaccc", "fuzzy")]
    assert aligned("a" * 69 + "b" * 31, answers=["a" * 69 + "c" * 31]) == []


def test_the_search_stops_at_ninety_five():
    def sentence(errors):
        return "a" * (100 - errors) + "b" * errors

    assert aligned(sentence(0), answers=[sentence(5), sentence(1)])[0][0] == 0
    assert aligned(sentence(0), answers=[sentence(6), sentence(1)])[0][0] == 1


def test_a_repeated_quote_has_only_its_first_place():
    assert aligned("more water", "more water") == [(0, "more water", "exact")]


def test_neighbours_merge():
    assert aligned("Take aspirin", "more water") == [(0, "more water. Take aspirin", "exact")]


def test_a_quote_across_two_answers_or_an_empty_one_is_dropped():
    assert aligned("every day.\ndrink", " ") == []
