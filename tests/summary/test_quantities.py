import pytest

from spacy_peranssumm.summary.quantities import find_quantities
from spacy_peranssumm.summary.words import tokenize


def agree(one, other):
    pairs = zip(find_quantities(tokenize(one)), find_quantities(tokenize(other)), strict=True)
    return [first.agrees_with(second) for first, second in pairs]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1,200mg", "twelve hundred milligrams"),
        ("250 mg", "two hundred and fifty mg"),
        ("2,5 ml", "half a teaspoon"),
        ("½ cup", "1/2 cup"),
        ("4 1/2 months", "four and a half months"),
        ("twenty-five percent", "25%"),
        ("24 hrs", "a day"),
        ("2-3 weeks", "14 to 21 days"),
        ("the sixth week", "6 weeks"),
    ],
)
def test_one_amount_written_in_two_ways(one, other):
    assert set(agree(one, other)) == {True}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (".5 mg", "5 mg"),
        ("half a cup", "1 cup"),
        ("5 mg", "5 ml"),
        ("5 mg daily", "5 mg weekly"),
        ("2-3 days", "2-3 hours"),
    ],
)
def test_different_amounts(one, other):
    assert set(agree(one, other)) == {False}
