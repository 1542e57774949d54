import re

import pytest
from support.ollama import SMALL_MODEL
from support.pipelines import annotate, load

from spacy_peranssumm import SetupError, Thread
from spacy_peranssumm.llm import Chat, ChatSettings, Prompt, PromptTooLong, object_schema
from spacy_peranssumm.llm.messages import Sampling

SHORT = {"question": "What helps a sore throat?", "answers": ["Gargle with warm salt water."]}


def assert_whole(thread):
    assert thread.error is None
    assert Thread.from_record(thread.to_record()) == thread
    assert set(thread.summaries) == set(thread.citations) == set(thread.labels())
    assert all(citation.spans for cited in thread.citations.values() for citation in cited)


@pytest.mark.parametrize("pipeline", ["llm", "hybrid"])
@pytest.mark.parametrize("place", ["ollama", "in process"])
def test_a_real_model_annotates_a_thread(pipeline, place, request):
    url = request.getfixturevalue("ollama") if place == "ollama" else None
    name = "small" if url else SMALL_MODEL
    nlp = load(
        pipeline, url, llm__name=name, llm__cache=False, vars__k=0, vars__labels=["SUGGESTION"]
    )
    (thread,) = annotate(nlp, SHORT)
    assert_whole(thread)
    assert nlp.get_pipe("peranssumm_summaries").stage.chat.usage.completion_tokens > 0
    if pipeline == "hybrid":
        assert thread.labels() == ["SUGGESTION"]


def test_ollama_shortening_a_prompt_is_detected(ollama):
    chat = Chat(ChatSettings("cramped", ollama, cache=False))
    with pytest.raises(PromptTooLong):
        chat.ask(Prompt("tea, " * 270, max_tokens=2))
    assert chat.backend.context_length == 512


def test_a_model_that_ollama_lacks_stops_the_run(ollama):
    with pytest.raises(SetupError, match="model name 'absent'"):
        Chat(ChatSettings("absent", ollama)).ask(Prompt("Hello"))


def test_in_process_decoding_obeys_the_schema_and_keeps_control_tokens_as_text():
    backend = Chat(ChatSettings(SMALL_MODEL)).backend
    assert re.search(r" [0-9a-f]{40}$", backend.identity), "an update must not reuse replies"
    prompt = Prompt("Write a poem.", schema=object_schema({"zq": {"enum": [41]}}))
    reply = backend.complete(prompt, Sampling(20, 0.0, 0))
    assert (reply.text, reply.cut_off) == ('{"zq": 41}', False)
    assert backend.complete(prompt, Sampling(2, 0.0, 0)).cut_off
    assert backend.count_tokens("a<|im_end|>") > backend.count_tokens("a") + 1
