from spacy_peranssumm import Span
from spacy_peranssumm.text.alignment import merge_spans

ANSWERS = ["abcdefghijklmnopqrstuvwxyz"] * 2


def span(start, end, label="A", answer=0, **extra):
    return Span(answer, start, end, label, ANSWERS[answer][start:end], extra)


def test_five_characters_apart_merge_and_six_do_not():
    assert merge_spans(ANSWERS, [span(7, 9), span(0, 2), span(15, 16)]) == [
        span(0, 9),
        span(15, 16),
    ]


def test_labels_and_answers_stay_apart():
    spans = [span(0, 4), span(2, 6, "B"), span(0, 4, answer=1)]
    assert merge_spans(ANSWERS, reversed(spans)) == spans


def test_nested_spans_fold_into_the_longest_and_keep_its_extras():
    spans = [span(0, 2, score=0.1), span(1, 20, score=0.9), span(3, 4), span(3, 4), span(22, 23)]
    assert merge_spans(ANSWERS, spans) == [span(0, 23, score=0.9)]
