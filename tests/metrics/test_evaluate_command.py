import json
import os

import pytest
from support.cli import call, peranssumm

from spacy_peranssumm.metrics import EVALUATE_MODULE
from spacy_peranssumm.resources import CORPUS, STARTER_BANK

SUMMARY = "Users suggest trying warm milk before bed."
TEXT = {"question": "Why can't I sleep?", "answers": ["Stress does it. Try warm milk."]}
SPAN = {"answer": 0, "start": 16, "end": 30, "label": "SUGGESTION"}
RECORDS = {
    "threads": {"id": "7", **TEXT, "spans": [SPAN], "summaries": {"SUGGESTION": SUMMARY}},
    "puma": {
        "uri": 7,
        **TEXT,
        "labelled_answer_spans": {"SUGGESTION": [{"txt": "Try warm milk."}]},
        "labelled_summaries": {"SUGGESTION_SUMMARY": SUMMARY},
    },
    "submission": {
        "uri": 7,
        "spans": {"SUGGESTION": ["Try warm milk."], "CAUSE": []},
        "summaries": {"SUGGESTION": SUMMARY, "CAUSE": ""},
    },
}
OURS = RECORDS["threads"]


@pytest.fixture
def save(tmp_path):
    def save(name, *records):
        path = tmp_path / f"{name}.json"
        path.write_text(json.dumps(records))
        return path

    return save


@pytest.fixture
def evaluate():
    def evaluate(*arguments):
        done = call("evaluate", "--resamples", 20, *arguments)
        return done.returncode, done.stdout, done.stderr

    return evaluate


@pytest.mark.parametrize("gold", RECORDS)
@pytest.mark.parametrize("predicted", RECORDS)
def test_any_format_on_either_side(predicted, gold, save, evaluate):
    status, out, _ = evaluate(save("p", RECORDS[predicted]), save("g", RECORDS[gold]), "--json")
    values = json.loads(out)
    assert status == 0
    assert [values[key] for key in ("TASK_A", "ROUGEL", "BLEU", "threads")] == [1] * 4
    assert values.get("OFFSET_EXACT_F1") == (None if predicted == gold == "submission" else 1)
    assert all(isinstance(value, int | float) for value in values.values())
    assert not {"RELEVANCE", "FACTUALITY"} & values.keys()


def test_published_rows_stand_beside_puma_only(save, evaluate):
    ours = save("ours", OURS)
    _, out, _ = evaluate(ours, save("puma", RECORDS["puma"]))
    row = next(line for line in out.splitlines() if line.startswith("ROUGE1"))
    assert row.split()[3:] == ["0.31", "0.34", "0.37", "0.38", "0.45"]
    assert "another test set" in out
    assert "Winner" not in evaluate(ours, ours)[1]
    assert "Winner" in evaluate(ours, ours, "--published")[1]


def test_model_labelled_gold_is_declared_in_the_table_and_the_file(save, evaluate, tmp_path):
    ours, output = save("ours", OURS), tmp_path / "metrics" / "local.json"
    _, out, err = evaluate(ours, save("gold", OURS | {"labelled_by": "model"}), "-o", output)
    saved = json.loads(output.read_text())
    assert saved["TASK_A"] == 1
    assert all("model-labelled" in text for text in (out, err, saved["notes"]))
    assert "model-labelled" not in "".join(evaluate(ours, ours)[1:])


def test_comparison_and_details(save, evaluate):
    hostile = SPAN | {"label": "[/b]\x1b[2J"}
    ours = save("ours", OURS | {"spans": [SPAN, hostile]})
    other = save("other", {"id": 7, **TEXT, "error": "timed out"})
    arguments = [ours, save("gold", OURS), "--against", other, "--details"]
    _, out, err = evaluate(*arguments)
    assert all(title in out for title in ("other run", "By perspective", "Confusion", "[/b]"))
    assert "\x1b" not in out + err
    assert (
        "Other run: Predictions that failed or were never annotated, scored as empty (1): '7'"
        in err
    )
    values = json.loads(evaluate(*arguments, "--json")[1])
    assert (values["ROUGE1.other"], values["ROUGE1.difference"]) == (0, 1)
    assert values["SUGGESTION.STRICT_MATCHING_F1"] == 1
    assert values["confusion.SUGGESTION.SUGGESTION"] == 12


def test_a_thread_from_the_shipped_bank_is_caught_under_another_id(save, evaluate):
    with STARTER_BANK.open(encoding="utf-8") as lines:
        leaked = save("leaked", OURS, json.loads(next(lines)) | {"id": "renamed"})
    status, out, err = evaluate(leaked, leaked)
    assert (status, out) == (2, "")
    assert "1 of the 2 gold threads ('renamed')" in err
    status, out, err = evaluate(leaked, leaked, "--allow-overlap", "--json")
    assert (status, json.loads(out)["threads_in_bank"]) == (0, 1)
    assert "inflates" in err


def test_every_named_bank_is_checked_even_if_only_the_predictions_hold_text(save, evaluate):
    files = [save("ours", OURS), save("gold", RECORDS["submission"])]
    clean = save("clean", {"answers": ["Walk more."]})
    assert evaluate(*files, "--bank", clean)[0] == 0
    status, _, err = evaluate(*files, "--bank", clean, "--bank", save("seen", RECORDS["puma"]))
    assert status == 2
    assert "seen.json" in err


def test_refusals_are_one_line_and_harm_nothing(save, evaluate, tmp_path):
    ours, bare = save("ours", OURS), save("bare", OURS | {"summaries": {}})
    before = ours.read_bytes()
    for arguments, cause in [
        ([ours, ours, "-o", ours], "would replace an input"),
        ([ours, ours, "--metrics", "rogue"], "no metric 'rogue'"),
        ([ours, tmp_path / "absent.json"], "absent.json"),
        ([ours, save("other", OURS | {"id": 8})], "ours.json against"),
        ([ours, bare, "--metrics", "rouge"], "rouge not computed"),
    ]:
        status, out, err = evaluate(*arguments)
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert cause in err
    assert ours.read_bytes() == before


def test_meteor_without_wordnet_is_not_computed(save, monkeypatch, evaluate):
    from nltk.corpus import LazyCorpusLoader, WordNetCorpusReader

    absent = LazyCorpusLoader("wordnet", WordNetCorpusReader, None)
    monkeypatch.setattr("spacy_peranssumm.metrics.meteor.wordnet", absent)
    monkeypatch.setattr("nltk.data.path", [])
    ours = save("ours", OURS)
    status, out, err = evaluate(ours, ours, "--metrics", "bleu,meteor", "--json")
    assert status == 0
    assert "METEOR" not in json.loads(out)
    assert "meteor not computed" in err
    assert "nltk.downloader wordnet" in err


def test_the_default_works_offline_from_a_pipe(save, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    done = peranssumm(
        "evaluate", "-", save("gold", OURS), "--json", input=json.dumps(OURS), env=offline
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["ROUGEL"] == 1


def test_the_scorer_loads_as_a_hugging_face_module(tmp_path, monkeypatch):
    hugging_face = pytest.importorskip("evaluate")
    monkeypatch.setattr(hugging_face.config, "HF_MODULES_CACHE", tmp_path)
    module = hugging_face.load(EVALUATE_MODULE, keep_in_memory=True)
    values = module.compute(predictions=[OURS], references=[RECORDS["puma"]])
    assert values["TASK_A"] == values["ROUGE2"] == 1
    module.add(prediction=json.dumps(OURS | {"error": "timed out"}), reference=OURS)
    with pytest.warns(UserWarning, match="failed"):
        assert module.compute(metrics=["spans"])["TASK_A"] == 0


@pytest.mark.parametrize("to", ["threads", "submission"])
def test_a_pipeline_is_not_scored_on_its_training_threads(tmp_path, evaluate, to):
    gold, out = tmp_path / "gold.jsonl", tmp_path / "out.json"
    gold.write_text("".join((CORPUS / "test_threads.jsonl").read_text().splitlines(True)[:6]))
    assert call("annotate", gold, "--examples", gold, "-o", out, "--to", to).returncode == 0
    status, _, err = evaluate(out, gold)
    assert status == 2 and "the pipeline local learnt from 6 of" in err
    status, _, err = evaluate(out, gold, "--allow-overlap", "--metrics", "spans")
    assert status == 0 and "inflates the scores" in err


def test_only_its_own_unedited_scores_are_replaced(save, evaluate):
    run, scores = save("run", OURS), save("scores", "mine")
    assert evaluate(run, run, "-o", scores)[0] == 2 and "mine" in scores.read_text()
    assert evaluate(run, run, "-o", scores, "--force")[0] == 0
    assert evaluate(run, run, "-o", scores)[0] == 0
