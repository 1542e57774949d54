import json
import random
import shutil
from dataclasses import replace

import pytest
import spacy
from typer.testing import CliRunner

from spacy_peranssumm import InputError, Mention, SetupError, Thread, write_threads
from spacy_peranssumm.cli.app import app
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.local.fine_tuning import FineTuning
from spacy_peranssumm.local.tagger import Tagger
from spacy_peranssumm.local.training import train_quickly
from spacy_peranssumm.local.training_set import TrainingSet
from spacy_peranssumm.models.hub import model_file
from spacy_peranssumm.models.onnx_encoder import OnnxEncoder
from spacy_peranssumm.resources import CORPUS


@pytest.fixture
def labelled(reviews, tmp_path):
    write_threads(reviews, tmp_path / "labelled.jsonl")
    return tmp_path / "labelled.jsonl"


def train(*arguments):
    return CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)


def labels_found(folder):
    doc = spacy.load(folder)("The price was 31 pounds.")
    assert set(doc._.summaries) == {span.label_ for span in doc.spans["perspectives"]}
    return set(doc._.summaries)


def test_train_reports_held_out_scores_and_writes_a_pipeline(labelled, tmp_path):
    scores = json.loads(train(labelled, "-o", tmp_path / "out", "--json").stdout)
    assert scores["threads"] == 24
    assert 0.9 < scores["TASK_A.low"] <= scores["TASK_A"] <= 1
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert labels_found(moved) == {"PRICE"}

    (moved / "notes.txt").write_text("mine")
    assert "STRICT_MATCHING_F1" in train(labelled, "-o", moved, "--labels", "FAULT").stdout
    assert Tagger.load(moved / "peranssumm_spans" / "tagger").labels == ("FAULT",)
    assert (moved / "notes.txt").read_text() == "mine"

    (moved / "peranssumm_spans" / "tagger" / "why.txt").write_text("also mine")
    config = (moved / "config.cfg").read_text() + "# edited\n"
    (moved / "config.cfg").write_text(config)
    with pytest.raises(InputError, match="--force"):
        train(labelled, "-o", moved)
    assert (moved / "config.cfg").read_text() == config
    train(labelled, "-o", moved, "--force")
    assert (moved / "peranssumm_spans" / "tagger" / "why.txt").read_text() == "also mine"


def test_a_rare_label_keeps_its_count_and_is_named_first_if_not_learnt(tmp_path):
    """Some suggestions are relabelled at random, so nothing can tell which."""
    coin = random.Random(0)

    def relabelled(span):
        return (
            replace(span, label="RARE")
            if span.label == "SUGGESTION" and coin.random() < 0.3
            else span
        )

    threads = load_threads(CORPUS / "test_threads.jsonl")
    threads = [
        replace(t, spans=[*map(relabelled, t.spans)], summaries=None, citations=None)
        for t in threads
    ]
    write_threads(threads, tmp_path / "rare.jsonl")
    printed = train(tmp_path / "rare.jsonl", "-o", tmp_path / "out").stdout
    assert printed.startswith("RARE was not learnt")
    scores = json.loads((tmp_path / "out" / "held_out_scores.json").read_text())
    assert 0.5 < scores["RARE.sentences_found"] / scores["RARE.sentences"] < 1.6


def test_mentions_alone_are_learnt_and_the_spans_stay_as_shipped(tmp_path):
    """These coders mark places, which the shipped tagger does not."""
    towns = ["Leeds", "Paris", "Boston", "Madrid", "Dublin", "Oslo", "Denver", "Rome", "Cairo"]
    frames = ["We moved to {} last year.", "My sister lives in {}.", "It rained in {} all week."]
    threads = [
        Thread(
            [f.format(t)],
            mentions=[Mention(0, (at := f.index("{")), at + len(t), t, t, ("harmed",))],
        )
        for t in towns
        for f in frames
    ]
    write_threads(threads, tmp_path / "towns.jsonl")
    scores = json.loads(train(tmp_path / "towns.jsonl", "-o", tmp_path / "out", "--json").stdout)
    assert scores["MENTION_F1"] > 0.8
    tagger = Tagger.load(tmp_path / "out" / "peranssumm_spans" / "tagger")
    unseen = [Thread(["We moved to Vienna last year."])]
    (ours,), (shipped,) = tagger.tag(unseen), Tagger.shipped().tag(unseen)
    assert ([m.text for m in ours.mentions], shipped.mentions) == (["Vienna"], [])
    assert ours.spans == shipped.spans


def test_held_out_threads_are_unseen_even_if_the_file_repeats_them(reviews):
    coin = random.Random(0)
    noise = [
        replace(thread, spans=[replace(span, label=coin.choice("AB")) for span in thread.spans])
        for thread in reviews
    ]
    trained = train_quickly(TrainingSet.of(noise * 3, None), lambda message: None)
    right = [
        (span.label, span.text) in {(ours.label, ours.text) for ours in predicted.spans}
        for predicted, gold in zip(trained.spans.predicted, trained.spans.gold, strict=True)
        for span in gold.spans
    ]
    assert len(right) == 144
    assert sum(right) < 0.7 * len(right)


def test_other_files_are_never_replaced(labelled, tmp_path):
    before = labelled.read_bytes()
    for output, message in [(tmp_path, "did not write"), (labelled, "is a file")]:
        with pytest.raises(InputError, match=message):
            train(labelled, "-o", output)
    assert list(tmp_path.iterdir()) == [labelled]
    assert labelled.read_bytes() == before


def test_bad_requests_are_refused_before_anything_is_written(reviews, labelled, tmp_path):
    output = tmp_path / "out"
    with pytest.raises(SetupError, match="add --fine-tune"):
        train(labelled, "-o", output, "--epochs", "2")
    for threads, message in [
        (reviews[:4], "at least 5"),
        ([thread.unlabelled() for thread in reviews], r'labelled\.jsonl: No thread has "spans"'),
    ]:
        write_threads(threads, labelled)
        with pytest.raises(InputError, match=message):
            train(labelled, "-o", output)
    assert not output.exists()


def test_a_fine_tuned_encoder_learns_and_travels_with_its_pipeline(labelled, tmp_path):
    transformers = pytest.importorskip("transformers")
    base = tmp_path / "base"
    network = transformers.AutoModel.from_pretrained(FineTuning.encoder, num_hidden_layers=1)
    network.save_pretrained(base)
    shutil.copy(model_file(OnnxEncoder().model, "tokenizer.json"), base)
    options = ["--fine-tune", "--encoder", base, "--epochs", "6", "--json"]
    result = train(labelled, "-o", tmp_path / "out", *options)
    losses = [float(line.split()[-1][:-1]) for line in result.stderr.splitlines() if "loss" in line]
    assert losses[-1] < 0.9 * losses[0]
    scores = json.loads(result.stdout)
    assert scores["threads"] == 5
    assert scores["TASK_A"] > 0.8
    shutil.rmtree(base)
    assert labels_found((tmp_path / "out").rename(tmp_path / "moved")) == {"PRICE"}

    with pytest.raises(SetupError, match="could not load the model"):
        train(labelled, "-o", tmp_path / "none", "--fine-tune", "--encoder", tmp_path)
