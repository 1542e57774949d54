from collections import defaultdict

import pytest

from spacy_peranssumm.text.items import listed_items
from spacy_peranssumm.text.words import stem


@pytest.mark.parametrize(
    "forms", ["family families", "lie lied lying", "take took taking", "stress stressful"]
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize(
    "pair",
    """pills/pile care/car win/wine new/news tap/tape prednisone/prednisolone lactase/lactose
    quinine/quinidine nitrate/nitrite retinol/retinal hypothyroidism/hyperthyroidism""".split(),
)
def test_different_things_keep_different_stems(pair):
    assert len(set(map(stem, pair.split("/")))) == 2


def test_no_two_listed_substances_share_a_stem():
    names = defaultdict(set)
    for name, item in listed_items().items():
        for word in filter(str.isalpha, item.wordings if item.is_substance else ()):
            names[stem(word)].add(name)
    assert names and [alike for alike in names.values() if len(alike) > 1] == []
