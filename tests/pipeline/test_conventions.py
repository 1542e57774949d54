"""The components as a spaCy user would try them."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import spacy
from spacy.cli import app, evaluate, package
from spacy.cli.train import train
from spacy.training import Example
from spacy.util import raise_error
from support.chat_server import ChatServer
from support.pipelines import THREAD, annotate, load
from typer.testing import CliRunner

from spacy_peranssumm import (
    InputError,
    SetupError,
    Thread,
    ThreadError,
    doc_to_thread,
    make_doc,
    read_threads,
    write_threads,
)
from spacy_peranssumm.local.tagger import Tagger
from spacy_peranssumm.pipeline import stages
from spacy_peranssumm.resources import CONFIGS, CORPUS

SPANS = "peranssumm_spans"
GERMAN = {"answers": ["Meine Tochter hatte das letztes Jahr auch, und es ging schnell weg."]}


@pytest.fixture(scope="module")
def tips():
    """Threads whose only label is one that the shipped tagger does not know."""
    threads = list(read_threads(CORPUS / "test_threads.jsonl"))[:10]
    return [
        replace(
            thread.unlabelled(),
            spans=[replace(s, label="TIP") for s in thread.spans if s.label == "SUGGESTION"],
        )
        for thread in threads
    ]


@pytest.fixture(scope="module")
def fitted(tips, tmp_path_factory):
    bank = tmp_path_factory.mktemp("bank") / "tips.spacy"
    write_threads(tips, bank)
    nlp = load("local", paths__examples=str(bank))
    bank.unlink()
    return nlp


def labels_of(nlp):
    return annotate(nlp, THREAD)[0].labels()


def examples_of(nlp, threads):
    docs = [make_doc(nlp, thread) for thread in threads]
    return [Example(nlp.make_doc(doc.text), doc) for doc in docs]


def test_spacy_train_learns_from_a_shipped_config(tips, tmp_path):
    write_threads(tips, tmp_path / "tips.spacy")
    paths = {f"paths.{name}": str(tmp_path / "tips.spacy") for name in ("train", "dev")}
    train(CONFIGS / "local" / "config.cfg", tmp_path / "out", overrides=paths)
    nlp = spacy.load(tmp_path / "out" / "model-best")
    assert labels_of(nlp) == ["TIP"]
    assert nlp.meta["performance"]["TASK_A"] > 0.3


def test_spacy_assemble_and_evaluate(tmp_path, capsys):
    arguments = ["assemble", str(CONFIGS / "local" / "config.cfg"), str(tmp_path / "out")]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    write_threads(list(read_threads(CORPUS / "test_threads.jsonl"))[:4], tmp_path / "gold.spacy")
    table = evaluate(str(tmp_path / "out"), tmp_path / "gold.spacy", silent=False)
    printed = capsys.readouterr().out
    for row in ("Task A", "ROUGE-1", "SUGGESTION, by word"):
        assert f"{100 * table['spans_sc_per_type'][row]['f']:.2f}" in printed.split(row)[1][:50]


def test_spacy_debug_config_accepts_a_shipped_config():
    paths = ["--paths.train", "train.spacy", "--paths.dev", "dev.spacy"]
    result = CliRunner().invoke(app, ["debug", "config", str(CONFIGS / "local/config.cfg"), *paths])
    assert result.exit_code == 0 and "Config is valid" in result.output


def test_initialize_gives_a_language_model_its_bank(tips):
    with ChatServer() as server:
        nlp = load("llm", server.url)
        nlp.initialize(lambda: examples_of(nlp, tips))
        annotate(nlp, THREAD)
    assert nlp.get_pipe(SPANS).labels == ("TIP",)
    assert sum(thread.question in server.prompts[0] for thread in tips) == 3


def test_examples_with_nothing_to_learn_are_refused():
    nlp = load("local")
    with pytest.raises(InputError, match="nothing to learn"):
        nlp.initialize(lambda: examples_of(nlp, [THREAD]))


def test_a_fitted_tagger_survives_every_way_of_saving(fitted, tmp_path):
    from_bytes = load("local").from_bytes(fitted.to_bytes())
    assert labels_of(from_bytes) == ["TIP"]
    from_bytes.to_disk(tmp_path / "again")
    assert labels_of(spacy.load(tmp_path / "again")) == ["TIP"]
    assert labels_of(load("local").from_disk(tmp_path / "again")) == ["TIP"]

    nlp = load("local")
    fitted.get_pipe(SPANS).to_disk(tmp_path / "alone", exclude=["models"])
    assert not (tmp_path / "alone" / "models").exists()
    assert "TIP" not in nlp.get_pipe(SPANS).from_disk(tmp_path / "alone", exclude=["tagger"]).labels
    assert nlp.get_pipe(SPANS).from_disk(tmp_path / "alone").labels == ("TIP",)

    shutil.rmtree(tmp_path / "again" / SPANS)
    for folder in (tmp_path / "mistyped", tmp_path / "again" / SPANS):
        with pytest.raises(InputError, match="missing or damaged"):
            nlp.get_pipe(SPANS).from_disk(folder)


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # `package` leaves its files open
def test_a_packaged_pipeline_needs_no_network(fitted, tmp_path):
    fitted.to_disk(tmp_path / "saved")
    package(tmp_path / "saved", tmp_path, name="tips", version="1.0", create_sdist=False)
    shutil.copy(tmp_path / "en_tips-1.0/meta.json", tmp_path / "en_tips-1.0/en_tips")  # as setup.py
    program = (
        "import sys; sys.modules.update(torch=None, transformers=None, accelerate=None);"
        "import spacy; spacy.blank('en'); from spacy.tokens import Doc;"
        "assert not Doc.has_extension('citations');"
        f"import en_tips; print(list(en_tips.load()({THREAD['answers'][0]!r})._.summaries))"
    )
    empty = {name: str(tmp_path / "empty") for name in ("HF_HUB_CACHE", "PERANSSUMM_CACHE")}
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=tmp_path / "en_tips-1.0",
        env=os.environ | empty | {"HF_HUB_OFFLINE": "1"},
        text=True,
    )
    assert printed == "['TIP']\n"


def test_spans_key_leaves_the_gold_alone_and_summaries_follow_it(tips):
    nlp = load("local", components__peranssumm_spans__spans_key="found")
    doc = nlp(make_doc(nlp, tips[0]))
    assert {span.label_ for span in doc.spans["perspectives"]} == {"TIP"}
    assert {span.label_ for span in doc.spans["found"]} == set(doc._.summaries) != {"TIP"}
    assert doc_to_thread(doc) == annotate(load("local"), tips[0])[0]
    gold = list(read_threads(CORPUS / "test_threads.jsonl"))[:3]
    scores = nlp.evaluate(examples_of(nlp, gold))
    assert scores["TASK_A"] > 0.3 and scores["spans_found_f"] > 0


def test_threshold_drops_the_spans_that_score_under_it():
    (plain,) = annotate(load("local"), THREAD)
    best = max(plain.spans, key=lambda span: span.extra["score"])
    strict = load("local", components__peranssumm_spans__threshold=best.extra["score"])
    assert len(plain.spans) > 1 and annotate(strict, THREAD)[0].spans == [best]
    with pytest.raises(SetupError, match="from 0 to 1"):
        load("local", components__peranssumm_spans__threshold=50)


def test_batch_size_bounds_what_is_read_ahead():
    nlp, read = load("local"), []
    texts = (read.append(n) or "Rest." for n in range(12))
    ahead = [len(read) - done for done, _ in enumerate(nlp.pipe(texts, batch_size=3))]
    assert (ahead[0], max(ahead)) == (1, 3)


def test_an_error_handler_hears_of_each_failed_thread_once():
    nlp, heard = load("local"), []
    nlp.set_error_handler(lambda name, _, docs, error: heard.append((name, len(docs), type(error))))
    assert "not in English" in nlp(make_doc(nlp, GERMAN))._.peranssumm_error
    assert [bool(t.error) for t in annotate(nlp, THREAD, GERMAN, THREAD)] == [False, True, False]
    assert heard == [(SPANS, 1, ThreadError)] * 2
    nlp.set_error_handler(raise_error)
    with pytest.raises(ThreadError, match="not in English"):
        annotate(nlp, GERMAN)


@pytest.mark.parametrize(("owner", "name"), [(Tagger, "tag"), (stages, "extract_summaries")])
def test_an_unexpected_error_fails_only_its_thread(owner, name, monkeypatch):
    work = getattr(owner, name)

    def fragile(*arguments):
        threads = arguments[-1] if name == "tag" else arguments
        if any(thread.id == "bad" for thread in threads):
            raise IndexError("private words")
        return work(*arguments)

    monkeypatch.setattr(owner, name, fragile)
    first, failed, last = annotate(load("local"), THREAD, Thread(["Rest."], id="bad"), THREAD)
    assert first == last and first.summaries
    assert "unexpected IndexError" in failed.error and "private" not in failed.error
