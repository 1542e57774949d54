import json
import re

import pytest
from support.chat_server import ChatServer, prompt_of

from spacy_peranssumm import SetupError
from spacy_peranssumm.adapt.forecast import TableRecipe
from spacy_peranssumm.adapt.forecast.corpora import Attempt, CorpusText
from spacy_peranssumm.adapt.forecast.scores import GRADES, RunScorer, factuality, grades
from spacy_peranssumm.llm.chat import Chat
from spacy_peranssumm.llm.settings import ChatSettings

RECIPE = TableRecipe(("factuality", "judge"), judge="small")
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
    return json.dumps({"coherence": 5, "consistency": 3, "relevance": 2, "fluency": 1})


def chat_with(url, **settings):
    return Chat(ChatSettings("small", url, cache=False, **settings))


def attempts(*summaries):
    return [Attempt(CorpusText("1", TEXT, {"": "Use ice."}), {"": text}) for text in summaries]


def test_scores_run_from_0_to_1_and_a_missing_summary_scores_0():
    with ChatServer(literal_judge) as server:
        scorer = RunScorer(RECIPE, chat_with(server.url), print)
        scores = scorer(attempts("Ice eases the swelling. Run on it.", ""))
    assert scores == {
        "factuality": 0.25,
        "coherence": 0.5,
        "consistency": 0.25,
        "relevance": 0.125,
        "fluency": 0,
    }


def test_evidence_is_found_at_the_end_of_a_document_longer_than_the_context():
    text = " ".join(f"Day {n} passed quietly at home." for n in range(900)) + " " + TEXT
    with ChatServer(literal_judge) as server:
        chat = chat_with(server.url, context_length=700)
        assert factuality(chat, text, "Keep the ankle raised.") == 1
        grades(chat, text, "Use ice.", "Keep the ankle raised.")
    assert "Ice eases" in server.prompts[-1]
    assert max(map(len, server.prompts)) < 700 * 4


def test_a_failed_judgement_is_no_score():
    said = []
    with ChatServer(literal_judge) as server:
        scorer = RunScorer(RECIPE, chat_with(server.url), said.append)
        assert scorer(attempts(TEXT, "It is garbled."))["factuality"] == 1
        assert scorer.unjudged == 1 and "failed on 1 of 2" in said[0]
        with pytest.raises(SetupError, match="stronger model"):
            scorer(attempts("It is garbled.", ""))


@pytest.mark.parametrize("name", [None, "another"])
def test_another_judge_is_another_scale(name):
    with pytest.raises(SetupError, match="judged by small"):
        RunScorer(RECIPE, Chat(ChatSettings(name)), print)


def test_a_real_model_gives_usable_grades(ollama):
    chat = chat_with(ollama)
    given = grades(chat, TEXT, "Use ice.", "Ice helps.")
    assert list(given) == list(GRADES) and set(given.values()) <= {0, 0.25, 0.5, 0.75, 1}
    assert chat.usage.requests == 1
