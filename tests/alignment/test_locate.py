import pytest

from spacy_peranssumm.text.locate import locate

ANSWERS = [
    "Rest the ankle.\nIce it twice a day.",
    "ok",
    "A sprain heals in about two weeks, so rest.",
]


@pytest.mark.parametrize(
    ("gold", "text"),
    [
        ("Ice it twic", "Ice it twic"),
        (": Rest the ankle", "Rest the ankle"),
        ("er_2: A sprain", "A sprain"),
        ("0: Rest the ankle.Ice it", "Rest the ankle.\nIce it"),
        ("sprain heals in abut 2 weeks, so rest", "sprain heals in about two weeks, so rest"),
    ],
)
def test_damaged_gold_strings_are_found(gold, text):
    assert [ANSWERS[answer][start:end] for answer, start, end in locate(ANSWERS, gold)] == [text]


def test_every_equally_good_place_is_given():
    assert locate(["rest, interest", "so rest"], "rest") == [(0, 0, 4), (1, 3, 7)]


@pytest.mark.parametrize("gold", ["", ": ", "Look for a good physiotherapist"])
def test_an_absent_string_has_no_place(gold):
    assert locate(ANSWERS, gold) == []
