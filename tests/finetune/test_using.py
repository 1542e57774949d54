"""A tuned folder as --model, with the prompt that it was trained on."""

import json
import shutil

import pytest

pytest.importorskip("trl")

import spacy
from transformers import LlamaForCausalLM
from typer.testing import CliRunner

from spacy_peranssumm import InputError, SetupError, doc_to_thread, make_doc
from spacy_peranssumm.cli.app import app
from spacy_peranssumm.llm.templates import PROMPTS_FILE, render, trained_prompts
from spacy_peranssumm.resources import CONFIGS


@pytest.fixture
def asked(monkeypatch):
    """The token ids of each prompt that reaches a model alone, as at inference."""
    prompts, generate = [], LlamaForCausalLM.generate

    def watched(model, *inputs, **options):
        prompts.extend(ids[0].tolist() for ids in inputs)
        return generate(model, *inputs, **options)

    monkeypatch.setattr(LlamaForCausalLM, "generate", watched)
    return prompts


@pytest.fixture(scope="module")
def on_documents(tuned, start, tmp_path_factory):
    """A second run, on document pairs, that replaces a first. Stage 2 finds no long pair."""
    folder = tmp_path_factory.mktemp("documents")
    shutil.copytree(tuned.folder, folder / "model")
    (folder / "model" / "notes.txt").write_text("mine")
    records = [
        {"text": f"{p.example.thread.question}\n{p.example.text}", "summary": p.example.summary}
        for p in tuned.run.plan.scored["test"]
    ]
    (folder / "pairs.json").write_text(json.dumps(records))
    run = start(
        folder / "model",
        folder / "pairs.json",
        model__name=str(tuned.folder),
        run__stages="unified,stage2",
        stage2__min_tokens=1000,
        stage2__learning_rate=1e-2,
    )
    config = folder / "model" / "config.json"
    written = config.read_bytes()
    config.write_text("edited")
    with pytest.raises(InputError, match=r"config\.json .*--force"):
        run.finish(restart=True)
    config.write_bytes(written)
    return run, run.finish(restart=True)


def test_hybrid_asks_with_the_very_tokens_of_training(tuned, asked):
    trained_on = {
        tuple(ids[: int((labels != -100).int().argmax())].tolist())
        for batch in tuned.batches
        for ids, labels in zip(batch["input_ids"], batch["labels"], strict=True)
    }
    pairs = [pair for batch in tuned.run.plan.stages[0].batches for pair in batch]
    thread = pairs[0].example.thread
    nlp = spacy.load(CONFIGS / "hybrid", config={"llm.name": str(tuned.folder), "llm.cache": False})
    doc = nlp.get_pipe("peranssumm_summaries")(make_doc(nlp, thread))
    expected = {tuple(pair.prompt_ids) for pair in pairs if pair.example.thread is thread}
    assert expected <= set(map(tuple, asked)) & trained_on
    assert len(asked) == 2
    assert doc_to_thread(doc).error is None
    # One ends the user's turn; the one spelled out in the question is text.
    assert asked[0].count(tuned.run.base.tokenizer.convert_tokens_to_ids("<|end|>")) == 1


def test_summarize_asks_with_the_very_tokens_of_training(on_documents, asked, tmp_path):
    run, _ = on_documents
    pair = run.plan.stages[0].batches[0][0]
    (tmp_path / "docs.jsonl").write_text(json.dumps({"id": 1, "text": pair.example.text}))
    arguments = [tmp_path / "docs.jsonl", "-o", tmp_path / "out.jsonl", "--model", run.folder.path]
    result = CliRunner().invoke(app, ["summarize", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    assert asked == [pair.prompt_ids]
    assert json.loads((tmp_path / "out.jsonl").read_text())["summary"]


def test_the_other_kind_of_input_gets_the_same_template(tuned, on_documents):
    given = {
        "label": "CAUSE",
        "question": "Why?",
        "passages": ["Dust.", "Mould."],
        "guidelines": [],
    }
    document = {"text": "Dust.\nMould.", "guidelines": []}
    prompts = trained_prompts(str(on_documents[0].folder.path))
    assert render(prompts.perspective, **given) == render(prompts.document, **document)

    prompts = trained_prompts(str(tuned.folder))
    as_passage = given | {"question": "", "passages": [document["text"]]}
    assert render(prompts.document, **document) in [
        render(prompts.perspective, **as_passage | {"label": label})
        for label in ("SUGGESTION", "EXPERIENCE")
    ]


def test_restart_replaces_the_run_and_spares_other_files(on_documents):
    run, report = on_documents
    kept = [(row["name"], row.get("kept")) for row in report["stages"]]
    assert kept == [("base", None), ("unified", True), ("stage2", False)]
    assert "extractive" not in report
    assert report["stages"][1]["validation"]["gain"] == {}
    assert not run.folder.reward_plot.exists()
    assert (run.folder.path / "notes.txt").read_text() == "mine"


def test_any_other_model_has_no_trained_prompts(tiny):
    assert [trained_prompts(name) for name in (None, "org/model", str(tiny.base))] == [None] * 3


@pytest.mark.parametrize(
    ("content", "message"), [("{", "damaged"), ("[]", "damaged"), ('{"version": 2}', "upgrade")]
)
def test_unreadable_prompts_are_named(tmp_path, content, message):
    (tmp_path / PROMPTS_FILE).write_text(content)
    with pytest.raises((InputError, SetupError), match=message):
        trained_prompts(str(tmp_path))
