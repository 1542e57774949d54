import json
from dataclasses import astuple, replace
from pathlib import Path
from statistics import fmean

import pytest
from support.chat_server import ChatServer

from spacy_peranssumm import InputError
from spacy_peranssumm.adapt.forecast import ADVICE, Thresholds
from spacy_peranssumm.adapt.forecast.forecaster import DEFAULT, Forecaster
from spacy_peranssumm.adapt.forecast.prediction import forecast_from
from spacy_peranssumm.adapt.forecast.table import read_table
from spacy_peranssumm.metrics.overlap import pair_rouge

SYNTAX = "syntactic_difficulty"
PARSER = Path(__file__).parents[2] / ".tools" / "en_core_web_sm"
VERSION_1 = Path(__file__).with_name("version_1")


@pytest.fixture
def corpora(threads, pairs, save):
    return [save("a", threads[:45]), save("b", pairs[45:90]), save("c", pairs[90:135])]


@pytest.fixture
def runs(threads, pairs, save):
    """A system that copies the first answer, as `annotate` and `summarize` would write it."""
    first = [
        t | {"summaries": dict.fromkeys(t["summaries"], t["answers"][0])} for t in threads[:45]
    ]
    leads = [{"id": t["id"], "summary": t["answers"][0]} for t in threads]
    tuned = [{"id": p["id"], "summary": p["summary"][:-9]} for p in pairs[45:90]]
    saved = {"a": first, "b": leads[45:90], "c": leads[90:135], "b:b": tuned}
    return [f"--run={key}={save(f'run{n}', saved[key])}" for n, key in enumerate(saved)]


def test_the_default_forecast_never_reads_the_targets_labels(forecast, threads, save):
    source, labelled = save("source", threads[:80:2]), save("labelled", threads[1:80:2])
    bare = save(
        "bare",
        [
            {"question": t["question"], "context": t["context"], "answers": t["answers"]}
            for t in threads[1:80:2]
        ],
    )
    result = json.loads(forecast("predict", source, bare, "--json").out)
    assert result == json.loads(forecast("predict", source, labelled, "--json").out)
    low, high = result["interval"]
    assert low < result["expected_change"] < high and low < 0 < high
    assert result["advice"] is None and result["possible_advice"][0] == "use as is"


def test_from_corpora_to_a_forecast(forecast, corpora):
    assert forecast("table", *corpora, "--documents", 8, "-o", "t.csv").status == 0
    table = read_table("t.csv")
    assert len(table.names["target"]) == 18 and table.recipe.documents == 8
    Forecaster.fit(table, "ridge").save(Path("f.json"))
    result = json.loads(forecast("predict", *corpora[:2], "--forecaster=f.json", "--json").out)
    row = list(zip(table.names["source"], table.names["target"], strict=True)).index(("a", "b"))
    del result["features"]["source_score"]
    for name, value in result["features"].items():
        assert value == pytest.approx(table.numbers[name][row], abs=1e-6)


def test_own_runs_with_a_judge(forecast, corpora, runs):
    grades = json.dumps({"coherence": 5, "consistency": 3, "relevance": 2, "fluency": 1})
    with ChatServer(lambda body: grades) as server:
        llm = ["--base-url", server.url, "--model", "judge"]
        built = forecast(
            "table", *corpora, *runs, *llm, "--metrics=rouge,judge", "--documents=3", "-o", "t.csv"
        )
        assert built.status == 0
        table = read_table("t.csv")
        tuned = table.numbers["ft"] == 1
        assert len(tuned) == 12 and set(table.names["target"][tuned]) == {"b"}
        assert table.numbers["target_rouge1"][tuned].min() > 0.9
        assert set(table.numbers["source_consistency"]) == {0.5}
        assert server.url not in Path("t.csv").read_text()

        Forecaster.fit(table, "anchored").save(Path("f.json"))
        predict = ["predict", *corpora[:2], "--forecaster", "f.json"]
        assert "--run" in forecast(*predict, *llm).err
        assert "judged by judge" in forecast(*predict, "--run=run0.jsonl").err
        paid = len(server.bodies)
        assert "Advice" in forecast(*predict, "--run=run0.jsonl", *llm).out
        assert len(server.bodies) == paid


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--run=d=x"], "No corpus is called 'd'"),
        (["--run=x"], "CORPUS=FILE"),
        (["--run=a=x"], "b has no run"),
        (["--run=a:b=x"], "none to be compared with"),
        (["--same-domain=a,b"], "3 domains"),
        (["--metrics=bleu"], "no metric 'bleu'"),
        (["--metrics=judge"], "--model"),
        (["--metrics=judge", "--model=m", "--set=llm.colour=1"], "takes only llm."),
        (["-o", "a.jsonl"], "would replace an input"),
    ],
)
def test_table_refuses_in_one_line(options, message, forecast, corpora):
    result = forecast("table", *corpora, "-o", "t.csv", *options)
    assert result.status == 2 and message in result.err and result.err.count("\n") == 1
    assert not Path("t.csv").exists()


def test_a_run_is_matched_by_id_and_its_failures_are_no_scores(forecast, corpora, pairs, save):
    def predict(*run):
        arguments = ["--run", save("run", run), "--forecaster", VERSION_1 / "forecaster.json"]
        return forecast("predict", *corpora[1:], *arguments, "--json")

    first, second = pairs[45:47]
    failed, written = {"id": second["id"], "error": "timed out"}, first | {"summary": first["text"]}
    result = predict(failed, written)
    score = fmean(pair_rouge(first["text"], first["summary"]).values())
    assert json.loads(result.out)["source_score"] == pytest.approx(score)
    assert "failed on 1 document;" in result.err
    for wrong, message in [
        ([first | {"text": "Another text."}], "not a document of"),
        (pairs[3:5], "not a document of"),
        ([first, second], "references themselves"),
        ([written, written | {"summary": "Run."}], "two documents have the id"),
        ([failed], "no summary here"),
    ]:
        assert message in predict(*wrong).err


def test_predict_refuses_what_it_cannot_forecast(forecast, corpora, save):
    unlabelled = save("unlabelled", [{"text": "Ice it."}])
    assert "no reference summaries" in forecast("predict", unlabelled, corpora[0]).err
    assert "no forecaster" in forecast("predict", *corpora[:2], "--forecaster", unlabelled).err
    odd = save("odd", [{"text": "Das Knie tut weh. " * 600}])
    result = forecast("predict", corpora[0], odd)
    assert (result.status, result.out) == (2, "") and "off the scale" in result.err


@pytest.mark.parametrize(
    ("low", "high", "possible"),
    [
        (-0.09, 0.5, ADVICE[:1]),
        (-0.29, -0.1, ADVICE[1:2]),
        (-0.9, -0.3, ADVICE[2:]),
        (-0.2, 0, ADVICE[:2]),
        (-0.4, 0, ADVICE),
    ],
)
def test_advice_follows_the_interval(low, high, possible):
    assert Thresholds().possible(low, high) == list(possible)


def test_a_version_1_forecaster_says_when_it_cannot_tell():
    forecaster = Forecaster.load(VERSION_1 / "forecaster.json")

    def at(overlap):
        return forecast_from(forecaster, {"source_score": 0.4, "vocab_overlap": overlap})

    assert astuple(at(0.1).change) == pytest.approx((-0.2, -0.22, -0.18))
    assert (at(0.1).advice, at(0.42).advice) == ("fine-tune", None)
    assert "outside the table's range: vocab_overlap" in at(0.6).caveats[-1]
    with pytest.raises(InputError, match="vocab_overlap is 45, off the scale"):
        at(45)


@pytest.mark.parametrize(
    ("margin", "last"), [(0.001, "Advice: fine-tune."), (0.2, "To measure it")]
)
def test_advice_is_printed_only_if_the_whole_interval_gives_it(forecast, corpora, margin, last):
    stored = json.loads((VERSION_1 / "forecaster.json").read_text())
    stored["change"] |= {"formula": {"intercept": -0.1, "weights": {}}, "margin": margin}
    Path("f.json").write_text(json.dumps(stored | {"ranges": {}, "gain": None}))
    _, change, advice, *_ = forecast(
        "predict", *corpora[:2], "--forecaster=f.json"
    ).out.splitlines()
    assert change.startswith("Expected change: -0.100 (-") and last in advice
    assert change.endswith(f"80% interval {change.split()[-3]} to {margin - 0.1:+.3f}")
    assert ("fine-tune" in advice) == (margin < 0.1) and "use as is" not in advice


@pytest.mark.skipif(not PARSER.is_dir(), reason="no parser; run .ci/parser")
def test_another_parser_is_another_scale(forecast, corpora):
    shipped = Forecaster.load()
    recipe = replace(shipped.recipe, parser="en_core_web_trf 3.8.0")
    replace(shipped, recipe=recipe, ranges=shipped.ranges | {SYNTAX: (2, 5)}).save(Path("f.json"))
    result = forecast("predict", *corpora[:2], "--forecaster=f.json", "--parser", PARSER)
    assert result.status == 2 and "parsed with en_core_web_trf" in result.err


def test_a_version_1_table_opens():
    table = read_table(VERSION_1 / "table.csv")
    assert table.recipe.metrics == ("rouge",) and list(table.numbers["ft"]) == [0, 1]


def test_the_shipped_forecaster_is_the_shipped_tables():
    fitted = Forecaster.fit(read_table(DEFAULT.with_name("table.csv")), without=[SYNTAX])
    shipped = Forecaster.load()
    assert fitted.ranges == shipped.ranges
    for ours, theirs in [(fitted.change, shipped.change), (fitted.gain, shipped.gain)]:
        assert ours.formula.weights == pytest.approx(theirs.formula.weights)
        assert ours.margin == pytest.approx(theirs.margin)
