from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spacy_peranssumm import Thread
from spacy_peranssumm.local.decoding import choose_runs
from spacy_peranssumm.local.reading import Layout

SENTENCE = "This sentence has about ten words in it, more or less. "


def runs(chances, joins=(0, 0.8, 0.8), margins=(0.4, 0.4)):
    layout = Layout.of(Thread([SENTENCE * 3]))
    return choose_runs(layout, np.array(chances), np.array(joins), np.array(margins))


def test_neighbours_merge_only_if_they_agree_and_belong_together():
    assert runs([[0.9, 0], [0.9, 0], [0, 0.9]], (0, 0.8, 0.1)) == [(0, 1, 0), (2, 2, 1)]
    assert runs([[0.9, 0]] * 3, (0, 0.9, 0.01)) == [(0, 1, 0), (2, 2, 0)]


def test_doubtful_text_is_left_out():
    assert runs([[0.9, 0], [0.02, 0], [0.02, 0]], (0, 0.1, 0.1)) == [(0, 0, 0)]


def test_a_label_is_used_exactly_when_the_thread_probably_has_it():
    chances = [[0.9, 0], [0.9, 0], [0.55, 0.4]]
    assert runs(chances, margins=(0.4, -0.1)) == [(0, 2, 0)]
    assert runs(chances, margins=(0.4, 0.1)) == [(0, 1, 0), (2, 2, 1)]


@given(
    st.lists(st.lists(st.booleans(), min_size=1, max_size=20), min_size=1, max_size=4),
    st.integers(0, 999),
)
def test_runs_never_overlap_cross_answers_or_end_in_filler(answers, seed):
    texts = [
        "".join("Good luck! " if filler else SENTENCE for filler in kinds) for kinds in answers
    ]
    layout, random = Layout.of(Thread(texts)), np.random.default_rng(seed)
    count = len(layout.segments)
    chances = random.dirichlet([0.3] * 4, count)[:, :3]
    found = choose_runs(layout, chances, random.random(count), random.normal(size=3))
    assert all(a.last < b.first for a, b in pairwise(found))
    for run in found:
        assert layout.answers[run.first] == layout.answers[run.last]
        assert not layout.segments[run.first].is_filler
        assert not layout.segments[run.last].is_filler
