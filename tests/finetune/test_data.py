import json
from itertools import compress
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_peranssumm import InputError
from spacy_peranssumm.adapt.documents import Document
from spacy_peranssumm.adapt.finetune.examples import LengthFit, read_examples, stratified_split
from spacy_peranssumm.resources import STARTER_BANK


def of_lengths(lengths):
    return [
        Document(number, f"{number} " + "a " * (source - 1), "b " * summary)
        for number, (source, summary) in enumerate(lengths)
    ]


def test_the_band_is_the_textbook_prediction_interval():
    fit = LengthFit.of(of_lengths([(10, 10), (100, 10), (1000, 100), (10000, 100)]), 0.8)
    # In powers of ten the line is 0.5 + 0.4x with s² = 0.1, and t(0.9, 2) = 1.8856.
    reach = 1.8856 * (0.1 * (1 + 1 / 4 + 1.5**2 / 5)) ** 0.5
    band = np.log10(fit.band(np.array([10000]))).ravel()
    assert band == pytest.approx([2.1 - reach, 2.1, 2.1 + reach], abs=1e-4)


def test_the_filter_keeps_four_fifths_and_drops_planted_outliers():
    random = np.random.default_rng(0)
    sources = random.integers(200, 3000, 1000)
    summaries = (2 * sources**0.6 * random.lognormal(0, 0.3, 1000)).astype(int)
    examples = of_lengths([*zip(sources, summaries, strict=True), (300, 400), (2900, 40)])
    inside = LengthFit.of(examples, 0.8).inside
    assert 0.77 < inside.mean() < 0.84
    assert not inside[-2:].any()
    assert LengthFit.of(examples, 1.0).inside.all()


@pytest.mark.parametrize("lengths", [[(50, 10)] * 6, [(10 * n, n) for n in range(1, 9)]])
@pytest.mark.parametrize("interval", [0.8, 1.0])
def test_pairs_on_the_line_are_all_kept(lengths, interval):
    assert LengthFit.of(of_lengths(lengths), interval).inside.all()


@given(st.lists(st.integers(1, 60), min_size=2, max_size=40), st.integers(0, 99))
def test_a_split_loses_nothing_and_keeps_copies_together(lengths, seed):
    examples = of_lengths([(5, length) for length in lengths])
    copies = [Document(None, example.text.upper(), "another summary") for example in examples[::3]]
    training, validation = stratified_split(examples + copies, 0.2, seed)
    assert training and validation
    assert len(training) + len(validation) == len(examples + copies)
    assert {e.text.lower() for e in training}.isdisjoint(e.text.lower() for e in validation)


def test_validation_takes_one_of_every_five_by_summary_length():
    examples = of_lengths([(5, 7 * n % 100 + 1) for n in range(100)])
    _, validation = stratified_split(examples, 0.2, seed=3)
    assert sorted((len(e.summary.split()) - 1) // 5 for e in validation) == list(range(20))


def test_a_thread_is_never_on_both_sides():
    training, validation = stratified_split(read_examples(STARTER_BANK)[0], 0.2, seed=0)
    assert {e.thread.id for e in training}.isdisjoint(e.thread.id for e in validation)
    assert len(validation) / len(training) == pytest.approx(0.25, abs=0.03)
    lengths = [fmean(len(e.summary.split()) for e in part) for part in (training, validation)]
    assert lengths[0] == pytest.approx(lengths[1], rel=0.05)


def test_the_legal_pairs_go_through_the_filter(shared_data):
    examples, _ = read_examples(shared_data / "longdocs" / "legal_in_abs.jsonl")
    kept = list(compress(examples, LengthFit.of(examples, 0.8).inside))
    assert 0.75 < len(kept) / len(examples) < 0.9


def test_incomplete_records_are_counted(tmp_path):
    path = tmp_path / "data.jsonl"
    pairs = [{"text": "A.", "summary": "B."}, {"text": "C."}, {"text": " ", "summary": "D."}]
    path.write_text(json.dumps(pairs), encoding="utf-8-sig")
    (example,), incomplete = read_examples(path)
    assert (example.text, example.summary, incomplete) == ("A.", "B.", 2)

    spans = [{"answer": 0, "start": 0, "end": 4, "label": label} for label in ("TIP", "CAUSE")]
    summaries = {"TIP": "Rest helps."}
    path.write_text(json.dumps({"answers": ["Rest."], "spans": spans, "summaries": summaries}))
    (example,), incomplete = read_examples(path)
    assert (example.text, example.label, incomplete) == ("Rest", "TIP", 1)


@pytest.mark.parametrize("content", ["", '{"answers": ["Rest."]}', '{"text": "A document."}'])
def test_data_without_summaries_is_refused(tmp_path, content):
    (tmp_path / "data.jsonl").write_text(content)
    with pytest.raises(InputError, match="nothing to learn from"):
        read_examples(tmp_path / "data.jsonl")
