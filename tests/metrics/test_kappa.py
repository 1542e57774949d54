import json
import random

import pytest
from sklearn.metrics import cohen_kappa_score
from support.cli import call
from support.mentions import marked

from spacy_peranssumm import Span, Thread, write_threads


def evaluate(folder, first, second):
    write_threads(first, folder / "a.jsonl")
    write_threads(second, folder / "b.jsonl")
    done = call("evaluate", folder / "a.jsonl", folder / "b.jsonl", "--json", "--resamples", 20)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def coded(number, codes):
    spans = [Span(0, 3 * at, 3 * at + 2, code, "ab") for at, code in enumerate(codes) if code]
    return Thread(["ab " * len(codes)], number, spans=spans)


def test_kappa_is_scikit_learns_on_the_words_that_both_coded_in_either_order(tmp_path):
    draw = random.Random(0)
    one = [draw.choices(["", "CAUSE", "QUESTION"], k=30) for _ in range(4)]
    other = [[code if draw.random() < 0.7 else "" for code in codes] for codes in one[:3]]
    first, second = ([coded(*pair) for pair in enumerate(side)] for side in (one, other))
    for scores in (evaluate(tmp_path, first, second), evaluate(tmp_path, second, first)):
        for label in ("CAUSE", "QUESTION"):
            flags = ([c == label for codes in side[:3] for c in codes] for side in (one, other))
            assert scores[f"KAPPA_{label}"] == pytest.approx(cohen_kappa_score(*flags))
        assert "KAPPA_EXPERIENCE" not in scores and "MENTION_F1" not in scores


def test_a_gold_with_nothing_but_mentions_is_scored(tmp_path):
    gold = marked("Try {zinc|advised}, not {salt|warned}.", id=1)
    predicted = marked("Try {zinc|advised}, not {salt|advised}.", id=1)
    scores = evaluate(tmp_path, [predicted], [gold])
    assert (scores["MENTION_F1"], scores["FOR_NOT_AGAINST"]) == (1, 0.5)
