"""The scores that a language model gives, as `forecast predict` reports them for the source."""

import json
import re
from pathlib import Path

import pytest
from support.chat_server import ChatServer, prompt_of

STORED = json.loads((Path(__file__).with_name("version_1") / "forecaster.json").read_bytes())
GRADES = ("coherence", "consistency", "relevance", "fluency")
TEXT = "Ice eases the swelling. Keep the ankle raised."


def literal_judge(body):
    """A claim is a sentence, and is supported if a passage holds it word for word.

    Like a real small model, it also makes one up.
    """
    prompt = prompt_of(body)
    if "garbled" in prompt:
        return '{"coherence": 9}'
    if text := re.search("<text>(.*)</text>", prompt):
        return json.dumps({"claims": [*re.findall(r"\w[^.]*\.", text[1]), "It was a hot day."]})
    if claim := re.search("<claim>(.*)</claim>", prompt):
        return json.dumps({"supported": claim[1] in prompt[: claim.start()]})
    return json.dumps(dict(zip(GRADES, (5, 3, 2, 1), strict=True)))


@pytest.fixture
def server():
    with ChatServer(literal_judge) as running:
        yield running


@pytest.fixture
def judged(forecast, save, pairs, server):
    def judged(*summaries, text=TEXT, metrics=("factuality", "judge"), options=()):
        """Has a run's summaries of copies of `text` judged. The other pairs are only bulk."""
        gold = [{"id": n, "text": f"{n}. {text}", "summary": "Use ice."} for n in range(2)]
        corpora = save("source", [*gold, *pairs[:40]]), save("target", pairs[40:80])
        run = save("run", [{"id": n, "summary": written} for n, written in enumerate(summaries)])
        recipe = STORED["recipe"] | {"metrics": metrics, "judge": "small"}
        forecaster = save("forecaster", [STORED | {"recipe": recipe, "ranges": {}}])
        model = ["--base-url", server.url, "--model", "small", "--no-cache", *options]
        return forecast(
            "predict", *corpora, "--run", run, "--forecaster", forecaster, "--json", *model
        )

    return judged


def scores(result, *names):
    return [json.loads(result.out)["features"][f"source_{name}"] for name in names]


def test_scores_run_from_0_to_1_and_a_missing_summary_scores_0(judged):
    result = judged("Ice eases the swelling. Run on it.", "")
    assert scores(result, "factuality", *GRADES) == [0.25, 0.5, 0.25, 0.125, 0]


def test_the_share_of_a_summarys_words_that_are_common_in_the_documents(judged):
    assert scores(judged("The ankle needs ice and rest."), "vocab_overlap") == [0.5]


def test_evidence_is_found_at_the_end_of_a_document_longer_than_the_context(judged, server):
    text = " ".join(f"Day {n} passed quietly at home." for n in range(900)) + " " + TEXT
    small = ["--set", "llm.context_length=700"]
    assert scores(judged("Keep the ankle raised.", text=text, options=small), "factuality") == [1]
    assert "Ice eases" in server.prompts[-1]
    assert max(map(len, server.prompts)) < 700 * 4


def test_a_failed_judgement_is_no_score(judged):
    result = judged(TEXT, "It is garbled.")
    assert (result.status, scores(result, "factuality")) == (1, [1])
    assert "failed on 1 of 2" in result.err
    assert "stronger model" in judged("It is garbled.", "").err


def test_another_judge_is_another_scale(judged):
    result = judged(TEXT, options=["--model", "another"])
    assert result.status == 2 and "judged by small" in result.err


def test_a_real_model_gives_usable_grades(judged, ollama):
    result = judged("Ice helps.", metrics=["rouge", "judge"], options=["--base-url", ollama])
    assert set(scores(result, *GRADES)) <= {0, 0.25, 0.5, 0.75, 1}
    assert "This run: 1 request," in result.err
