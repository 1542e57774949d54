import random
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from spacy_peranssumm import InputError, SetupError, Span, Thread
from spacy_peranssumm.formats.scored import ScoredThread
from spacy_peranssumm.labels import PERSPECTIVES
from spacy_peranssumm.metrics import METRICS, MetricModels, chosen_metrics
from spacy_peranssumm.metrics.bootstrap import mean_interval
from spacy_peranssumm.metrics.overlap import bleu_score, pair_bleu, pair_rouge
from spacy_peranssumm.metrics.scoring import score
from spacy_peranssumm.metrics.tally import AVERAGES, with_averages

ANSWER = "Stress does it. Try warm milk. Sleep well."
STRESS, MILK, SLEEP = (0, 15), (16, 30), (31, 42)
ADVICE = {"SUGGESTION": "Users suggest trying warm milk before bed."}


def thread(thread_id, summaries=None, **places):
    spans = [
        Span(0, start, end, label, ANSWER[start:end])
        for label, ranges in places.items()
        for start, end in ranges
    ]
    return ScoredThread.from_thread(Thread([ANSWER], thread_id, spans=spans, summaries=summaries))


def span_scores(predicted, gold):
    return score(predicted, gold, "spans").values


def as_submission(scored):
    return replace(scored, thread=None, format="submission")


GOLD = [thread(n, ADVICE, CAUSE=[STRESS], SUGGESTION=[MILK]) for n in range(4)]


def test_the_letter_case_of_labels_changes_no_score():
    typed = {"suggestion ": ADVICE["SUGGESTION"]}
    gold = [thread(n, typed, cause=[STRESS], Suggestion=[MILK]) for n in range(4)]
    predicted = [thread(n, ADVICE, SUGGESTION=[MILK, SLEEP]) for n in range(4)]
    expected = score(predicted, GOLD).values
    assert expected["STRICT_MATCHING_F1"] == 0.5 and expected["ROUGE1"] == 1
    assert score(predicted, gold).values == expected
    assert score(gold, GOLD).values == score(GOLD, GOLD).values


def test_span_scores_worked_by_hand():
    values = span_scores([thread(0, SUGGESTION=[MILK, (20, 24), SLEEP])], GOLD[:1])
    assert values["CLASSIFICATION_Macro_F1"] == 1 / 5
    assert values["CLASSIFICATION_Weighted_F1"] == 1 / 2
    assert (values["STRICT_MATCHING_P"], values["STRICT_MATCHING_R"]) == (1 / 3, 1 / 2)
    assert values["PROPORTIONAL_MATCHING_P"] == values["PROPORTIONAL_MATCHING_R"] == 4 / 6
    assert values["TASK_A"] == pytest.approx((1 / 2 + 2 / 5 + 4 / 6) / 3)


@given(st.lists(st.tuples(*[st.sets(st.sampled_from(list(PERSPECTIVES)))] * 2), min_size=1))
def test_classification_equals_scikit_learn(rows):
    sides = list(zip(*rows, strict=True))
    assume(any(sides[1]))
    values = span_scores(
        *([ScoredThread(n, {k: ["x"] for k in s}) for n, s in enumerate(side)] for side in sides)
    )
    predicted, gold = ([[int(k in s) for k in PERSPECTIVES] for s in side] for side in sides)
    for average in ("Macro", "Weighted"):
        expected = f1_score(gold, predicted, average=average.lower(), zero_division=0)
        assert values[f"CLASSIFICATION_{average}_F1"] == pytest.approx(expected)


def test_a_label_set_of_ones_own_can_score_perfectly():
    gold = [thread(0, DOSE=[MILK], RISK=[STRESS])]
    assert set(score(gold, gold, "spans,offsets").values.values()) == {1}


def test_a_label_that_the_gold_lacks_costs_precision_and_is_named():
    scores = score([thread(0, REMEDY=[STRESS], SUGGESTION=[MILK])], GOLD[:1], "spans")
    assert scores.values["STRICT_MATCHING_P"] == 1 / 2
    assert "never uses: 'REMEDY'" in scores.notes()[0]


@pytest.mark.parametrize("form", [lambda scored: scored, as_submission])
def test_repeats_inflate_the_official_recall_but_not_the_offset_scores(form):
    once, often = (
        score([form(thread(0, SUGGESTION=[MILK] * n))], GOLD[:1], "spans,offsets").values
        for n in (1, 5)
    )
    assert often["STRICT_MATCHING_R"] == 5 / 2
    assert often["OFFSET_EXACT_F1"] == once["OFFSET_EXACT_F1"] == 2 / 3
    assert often["OFFSET_OVERLAP_R"] == once["OFFSET_OVERLAP_R"] == 12 / 25


def test_a_string_that_is_in_no_answer_costs_offset_precision():
    predicted = ScoredThread(0, {"SUGGESTION": ["Try warm milk.", "Quizzing jojo"]})
    values = score([predicted], GOLD[:1], "offsets").values
    assert values["OFFSET_OVERLAP_P"] == values["OFFSET_EXACT_P"] == 1 / 2


def test_confusion_and_scores_by_label():
    scores = score([thread(0, ADVICE, SUGGESTION=[STRESS, MILK], QUESTION=[(31, 36)])], GOLD[:1])
    cells = {(g, p): n for g, row in scores.confusion().items() for p, n in row.items() if n}
    assert cells == {
        ("CAUSE", "SUGGESTION"): 13,
        ("SUGGESTION", "SUGGESTION"): 12,
        ("(none)", "QUESTION"): 5,
        ("(none)", "(none)"): 5,
    }
    table = scores.by_label()
    assert table["SUGGESTION"]["STRICT_MATCHING_P"] == 1 / 2
    assert table["SUGGESTION"]["ROUGE1"] == table["SUGGESTION"]["CLASSIFICATION_F1"] == 1
    assert table["CAUSE"]["CLASSIFICATION_F1"] == 0
    assert "ROUGE1" not in table["CAUSE"]
    assert table["EXPERIENCE"] == {}


def test_order_and_type_of_ids_change_nothing():
    predicted = [thread(n, ADVICE if n else None, SUGGESTION=[(16, 20 + n)]) for n in range(4)]
    shuffled = [replace(scored, id=str(scored.id)) for scored in reversed(predicted)]
    assert score(shuffled, GOLD[1:] + GOLD[:1]).intervals(20) == score(predicted, GOLD).intervals(
        20
    )


def test_threads_without_ids_are_matched_by_content():
    gold = [
        ScoredThread.from_thread(Thread([text], spans=[Span(0, 0, 4, "SUGGESTION", text[:4])]))
        for text in ("Rest.", "Walk.")
    ]
    assert score(gold[::-1], gold, "spans").values["TASK_A"] == 1


def test_misfits_are_named_and_missing_or_failed_threads_count_as_empty():
    failed = replace(GOLD[1], error="timed out")
    retried = replace(GOLD[3], error="timed out")
    scores = score([GOLD[0], GOLD[0], failed, retried, GOLD[3], thread("\x1b[2J")], GOLD)
    assert scores.pairing.misfits == {
        "missing": ["2"],
        "failed": ["1"],
        "duplicate": ["0", "3"],
        "extra": ["\x1b[2J"],
        "unlabelled": [],
    }
    assert scores.values["STRICT_MATCHING_R"] == scores.values["ROUGE1"] == 1 / 2
    assert scores.values["STRICT_MATCHING_P"] == 1
    assert all(note.isprintable() for note in scores.notes())


def test_unlabelled_gold_is_left_out_but_gold_with_no_perspective_counts():
    unlabelled = ScoredThread.from_thread(Thread([ANSWER], 1))
    scores = score(GOLD[:3], [GOLD[0], unlabelled, thread(2)], "spans")
    assert scores.pairing.misfits["unlabelled"] == ["1"]
    assert scores.values["STRICT_MATCHING_P"] == 1 / 2


@pytest.mark.parametrize(
    ("predicted", "gold", "cause"),
    [
        ([GOLD[0], thread(0)], GOLD, "duplicate id '0'"),
        ([thread("x")], GOLD, "no predicted id"),
        ([ScoredThread.from_thread(Thread(["Other."], 0, spans=[]))], GOLD, "different threads"),
        (GOLD, [ScoredThread.from_thread(Thread([ANSWER], 0))], "no labelled thread"),
    ],
)
def test_files_that_cannot_be_paired_are_refused(predicted, gold, cause):
    with pytest.raises(InputError, match=cause):
        score(predicted, gold)


def test_empty_predictions_score_zero():
    scores = score([thread(n) for n in range(4)], GOLD)
    assert set(scores.values.values()) == {0}
    assert {"BLEU", "ROUGEL", "TASK_A"} < scores.values.keys()
    assert "no summaries" in scores.notes()[0]


def test_a_metric_without_its_data_is_not_computed():
    gold = [as_submission(thread(0, CAUSE=[STRESS]))]
    scores = score(gold, gold, "spans,offsets,rouge")
    assert list(scores.tallies) == ["spans"]
    assert "no answers" in scores.not_computed["offsets"]
    assert "no summaries" in scores.not_computed["rouge"]


def test_no_other_model_stands_in_under_an_official_name(stand_ins):
    roberta, albert = str(stand_ins / "roberta"), str(stand_ins / "albert")
    models = MetricModels(roberta, str(stand_ins), roberta, albert)
    scores = score(GOLD, GOLD, "bleu,bertscore,alignscore,summac", models=models)
    assert scores.values == pytest.approx({"BLEU": 1})
    assert ["another model" in why for why in scores.not_computed.values()] == [True] * 3


def test_a_missing_model_is_reported_with_the_remedy(tmp_path):
    pytest.importorskip("torch")
    models = MetricModels(*[str(tmp_path)] * 5)
    scores = score(GOLD, GOLD, "bertscore,alignscore,summac,faithfulness", models=models)
    assert ["give a folder" in why for why in scores.not_computed.values()] == [True] * 4


@pytest.mark.filterwarnings("ignore:.torch.jit.script:")
def test_faithfulness_sees_an_invented_summary_that_the_official_metrics_ignore():
    pytest.importorskip("torch")
    summaries = {"SUGGESTION": "Try drinking warm milk.", "EXPERIENCE": "One user had surgery."}
    table = score([thread(0, summaries)], GOLD[:1], "rouge,faithfulness").by_label()
    assert table["SUGGESTION"]["FAITHFULNESS"] > 0.5
    assert table["EXPERIENCE"] == pytest.approx({"FAITHFULNESS": 0}, abs=0.1)


@pytest.mark.parametrize("average", AVERAGES)
def test_an_average_needs_all_its_parts(average):
    parts = {key: float(number) for number, key in enumerate(AVERAGES[average])}
    assert with_averages(parts)[average] == (len(parts) - 1) / 2
    for absent in parts:
        assert average not in with_averages({k: v for k, v in parts.items() if k != absent})


def test_metric_names():
    assert chosen_metrics("BLEU, rouge,") == ("rouge", "bleu")
    assert chosen_metrics("all") == METRICS
    for wrong in ("rogue", ""):
        with pytest.raises(SetupError, match="there is no metric"):
            chosen_metrics(wrong)


def test_pair_scores_rank_a_near_miss_where_corpus_bleu_gives_nothing():
    reference, near = "drink warm milk before bed", "drink some warm milk"
    assert bleu_score([near], [reference]) == pair_bleu("", reference) == 0
    assert 0 < pair_bleu(near, reference) < pair_bleu(reference, reference) == 1
    assert pair_rouge(near, reference, keys=["ROUGE2"]) == pytest.approx({"ROUGE2": 2 / 7})


def test_the_interval_of_a_mean_agrees_with_theory():
    interval = mean_interval([0, 1] * 200)
    assert interval.value == 0.5
    assert (interval.low, interval.high) == pytest.approx((0.451, 0.549), abs=0.006)
    assert mean_interval([-1, 1] * 20).p_value > 0.9


def test_pairing_finds_a_small_steady_lead_that_separate_intervals_hide():
    draw = random.Random(0)
    words = [f"w{n}" for n in range(40)]
    gold = [ScoredThread(n, summaries={"CAUSE": " ".join(words)}) for n in range(30)]
    lengths = [draw.randrange(2, 38) for _ in gold]
    better, worse = (
        score(
            [
                ScoredThread(n, summaries={"CAUSE": " ".join(words[: length + gain])})
                for n, length in enumerate(lengths)
            ],
            gold,
            "rouge",
        )
        for gain in (1, 0)
    )
    assert better.intervals(200)["ROUGE1"].low < worse.values["ROUGE1"]
    lead = better.minus(worse, 200)["ROUGE1"]
    assert lead.value == pytest.approx(better.values["ROUGE1"] - worse.values["ROUGE1"])
    assert lead.low > 0
    assert lead.p_value < 0.02
    assert better.minus(better, 200)["ROUGE1"].p_value == 1


_SPANS = st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=12), min_size=1)


@given(_SPANS, _SPANS)
def test_a_span_earns_the_words_that_it_shares_with_its_nearest_gold_span(predicted, gold):
    shared = sum(max((Counter(p) & Counter(g)).total() for g in gold) for p in predicted)
    sides = ([ScoredThread(1, {"CAUSE": list(map(" ".join, side))})] for side in (predicted, gold))
    precision = span_scores(*sides)["PROPORTIONAL_MATCHING_P"]
    assert precision == pytest.approx(shared / sum(map(len, predicted)))
