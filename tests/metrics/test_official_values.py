"""Every expected number here was printed by the official scorer or by the libraries it calls."""

import shutil

import nltk
import pytest

from spacy_peranssumm import SetupError
from spacy_peranssumm.formats.scored import read_scored
from spacy_peranssumm.metrics.alignscore import AlignScore
from spacy_peranssumm.metrics.bertscore import BertScore
from spacy_peranssumm.metrics.meteor import meteor
from spacy_peranssumm.metrics.overlap import bleu_score, rouge_scores
from spacy_peranssumm.metrics.scoring import score
from spacy_peranssumm.metrics.summac import SummaC

SAMPLE = {
    "spans": {
        "CLASSIFICATION_Macro_F1": 0.733333,
        "CLASSIFICATION_Weighted_F1": 0.944444,
        "STRICT_MATCHING_P": 0.55,
        "STRICT_MATCHING_R": 0.647059,
        "STRICT_MATCHING_F1": 0.594595,
        "PROPORTIONAL_MATCHING_P": 0.875283,
        "PROPORTIONAL_MATCHING_R": 0.775100,
        "PROPORTIONAL_MATCHING_F1": 0.822151,
        "TASK_A": (0.944444 + 0.594595 + 0.822151) / 3,
    },
    "rouge": {"ROUGE1": 0.661775, "ROUGE2": 0.568233, "ROUGEL": 0.656456},
    "bleu": {"BLEU": 0.540943},
    "meteor": {"METEOR": 0.594920},
    "bertscore": {"BERTScore": 0.940565},
}


def close_to(expected):
    return pytest.approx(expected, abs=1e-5)


@pytest.fixture
def wordnet():
    try:
        nltk.corpus.wordnet.ensure_loaded()
    except LookupError:
        pytest.skip("WordNet is missing: python -m nltk.downloader wordnet, or .ci/wordnet")


@pytest.mark.parametrize("metric", SAMPLE)
def test_the_tasks_sample(metric, shared_data, request):
    if metric == "meteor":
        request.getfixturevalue("wordnet")
    if metric == "bertscore":
        pytest.importorskip("torch")
    predicted = read_scored(shared_data / "scorer" / "sample_submission.json")
    gold = read_scored(shared_data / "scorer" / "sample_gold.json")
    assert score(predicted, gold, metric).values == close_to(SAMPLE[metric])


def test_rouge_and_bleu_need_no_nltk_data(summary_pairs, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    predictions, references = zip(*summary_pairs, strict=True)
    expected = {"ROUGE1": 0.327658, "ROUGE2": 0.148035, "ROUGEL": 0.300992}
    assert rouge_scores(predictions, references) == close_to(expected)
    assert bleu_score(predictions, references) == close_to(0.119139)


def test_meteor(summary_pairs, wordnet):
    expected = [0.652093, 0.659087, 0.127653, 0.062204, 0.108696]
    assert meteor(*zip(*summary_pairs, strict=True)) == close_to(expected)
    assert meteor([""], ["Rest."]) == [0]


def test_bertscore_on_stand_in_weights(summary_pairs, stand_ins):
    scorer = BertScore(str(stand_ins / "roberta"), layer=1)
    expected = [0.880019, 0.837657, 0.966712, 0.839372, 0.762109]
    assert scorer(*zip(*summary_pairs, strict=True)) == close_to(expected)
    assert scorer(["", " \n"], ["Rest.", "Rest."]) == [0, 0]


def test_alignscore_on_stand_in_weights(summary_pairs, stand_ins):
    scorer = AlignScore(str(stand_ins), str(stand_ins / "roberta"))
    expected = [0.007431, 0.062344, 0.016464, 0.075142, 0.030052]
    assert scorer(*zip(*summary_pairs, strict=True)) == close_to(expected)
    assert scorer([""], ["Rest."]) == [0]


def test_summac_on_stand_in_weights(summary_pairs, stand_ins):
    scorer = SummaC(str(stand_ins / "albert"))
    expected = [0.229301, 0.213729, 0.999598, 0.213729, 0.200109]
    assert scorer(*zip(*summary_pairs, strict=True)) == close_to(expected)
    assert scorer([""], ["Everyone says to rest."]) == close_to([0.200109])


@pytest.mark.parametrize("fault", ["no head", "cut short", "a web page"])
def test_a_broken_checkpoint_is_refused(fault, stand_ins, tmp_path):
    import torch

    whole, broken = stand_ins / "AlignScore-base.ckpt", tmp_path / "broken.ckpt"
    if fault == "no head":
        checkpoint = torch.load(whole)
        del checkpoint["state_dict"]["tri_layer.weight"]
        torch.save(checkpoint, broken)
    else:
        broken.write_bytes(whole.read_bytes()[:9999] if fault == "cut short" else b"<html>")
    with pytest.raises(SetupError, match="not a whole AlignScore-base checkpoint"):
        AlignScore(str(broken), str(stand_ins / "roberta"))


def test_an_incomplete_model_folder_is_refused(stand_ins, tmp_path):
    with pytest.raises(SetupError, match="lacks weights such as classifier"):
        SummaC(str(stand_ins / "roberta"))
    for name in ("config.json", "model.safetensors"):
        shutil.copy(stand_ins / "roberta" / name, tmp_path)
    with pytest.raises(SetupError, match="no tokenizer files"):
        BertScore(str(tmp_path))
