import json
import pickle
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.chat_server import BAD_REPLIES, FAULTS, ChatServer, Raw, completion, error, prompt_of

from spacy_peranssumm import SetupError, ThreadError
from spacy_peranssumm.llm import (
    Chat,
    ChatSettings,
    Prompt,
    PromptTooLong,
    UnusableReply,
    json_object,
    object_schema,
)

SCHEMA = object_schema({"a": {"type": "integer"}})
GOOD = '{"a": 1}'


def read_a(reply):
    if "a" not in json_object(reply):
        raise UnusableReply("no a")
    return json_object(reply)["a"]


def prompt(text="Reply in JSON."):
    return Prompt(text, schema=SCHEMA, max_tokens=50, parse=read_a)


def chat(server, **settings):
    return Chat(ChatSettings(**{"name": "m", "base_url": server.url, "cache": False} | settings))


def first(*responses):
    waiting = list(responses)
    return lambda body: waiting.pop(0) if waiting else GOOD


@pytest.mark.parametrize("name", [*FAULTS, *BAD_REPLIES])
def test_a_passing_fault_is_survived(name):
    with ChatServer(first(*[(FAULTS | BAD_REPLIES)[name]] * 2)) as server:
        assert chat(server).ask(prompt()) == 1
    assert len(server.bodies) == 3


@pytest.mark.parametrize("name", [*FAULTS, *BAD_REPLIES])
def test_a_lasting_fault_is_an_error_and_is_not_cached(name, tmp_path):
    with ChatServer(lambda body: (FAULTS | BAD_REPLIES)[name]) as server:
        model = chat(server, retries=1, cache=str(tmp_path))
        with pytest.raises(ThreadError):
            model.ask(prompt())
        server.script = first()
        assert model.ask(prompt()) == 1


def test_a_cut_off_reply_gets_more_tokens_even_if_it_parses():
    with ChatServer(first(completion('{"a": 9}'.ljust(150), "length"))) as server:
        assert chat(server).ask(prompt()) == 1
    assert [body["max_tokens"] for body in server.bodies] == [50, 150]


def test_retry_after_is_waited_out():
    with ChatServer(first(error(429, "later", **{"Retry-After": "0.4"}))) as server:
        asked = time.monotonic()
        chat(server).ask(prompt())
    assert server.answered[0][0] - asked >= 0.4


def test_a_timeout_is_retried():
    def script(body):
        if len(server.bodies) == 1:
            time.sleep(1.5)
        return GOOD

    with ChatServer(script) as server:
        assert chat(server, timeout=0.5).ask(prompt()) == 1
    assert len(server.bodies) >= 2


def test_a_restart_is_waited_out_but_not_for_ever():
    with ChatServer(first()) as server:
        model, impatient = chat(server), chat(server, patience=0.1)
        model.ask(prompt())
        impatient.ask(prompt())
        server.stop()
        with pytest.raises(SetupError, match="has been gone"):
            impatient.ask(prompt())
        threading.Timer(0.3, server.start).start()
        assert model.ask(prompt()) == 1


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (error(401, "Incorrect API key provided: hunter2secret"), "OPENAI_API_KEY"),
        (error(404, "model 'm' not found"), "model name 'm'"),
        (error(400, "m is not a valid model ID"), "model name 'm'"),
        (Raw(200, "<html>A blog</html>"), "URL"),
        (Raw(200, {"error": {"message": "No auth", "code": 401}}), "OPENAI_API_KEY"),
        (Raw(429, {"error": {"message": "Pay", "code": "insufficient_quota"}}), "credit"),
        (error(400, "Your credit balance is too low to access the Anthropic API."), "add credit"),
        (Raw(400, [{"error": {"code": 400, "message": "API key not valid."}}]), "check the key"),
        (error(404, "No endpoints found for qwen/qwen-turbo."), "retired, name another"),
        (error(429, "tomorrow", **{"Retry-After": "80000"}), "80000 s"),
    ],
)
def test_a_wrong_setup_stops_at_once_without_the_key(response, said, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2secret")
    with ChatServer(lambda body: response) as server, pytest.raises(SetupError, match=said) as stop:
        chat(server, api_key_env="OPENAI_API_KEY").ask(prompt())
    assert len(server.bodies) == 1
    assert server.headers[0]["Authorization"] == "Bearer hunter2secret"
    assert "hunter2" not in str(stop.value)


def test_text_for_this_machine_bypasses_the_proxy(monkeypatch):
    with ChatServer() as proxy, ChatServer(first()) as server:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert chat(server).ask(prompt()) == 1


def test_a_closed_port_stops_at_once():
    with ChatServer() as server:
        pass
    with pytest.raises(SetupError, match="cannot be reached"):
        chat(server).ask(prompt())


@pytest.mark.parametrize("url", ["localhost:80", "http://me:pw@127.0.0.1/", "http://[::1]/?key=pw"])
def test_a_url_with_a_secret_or_no_scheme_is_refused_unquoted(url):
    with pytest.raises(SetupError) as stop:
        ChatSettings(base_url=url)
    assert "pw" not in str(stop.value)


def test_json_is_forced_in_the_best_way_that_the_server_allows():
    def script(body):
        if "response_format" in body:
            return error(400, "response_format is not supported")
        if "continue_final_message" in body:
            return error(400, "Unrecognized request argument: continue_final_message")
        return '"a": 1}'

    with ChatServer(script) as server:
        model = chat(server)
        assert [model.ask(prompt()), model.ask(prompt())] == [1, 1]
    kinds = [body.get("response_format", {}).get("type") for body in server.bodies]
    assert kinds == ["json_schema", "json_object", None, None, None]
    assert server.bodies[0]["response_format"]["json_schema"]["schema"] == SCHEMA
    assert server.bodies[-1]["messages"][-1] == {"role": "assistant", "content": "{"}


@pytest.mark.parametrize("reply", ['"a": 1}', GOOD, f"```json\n{GOOD}\n```"])
def test_prefill_is_read_whether_or_not_the_server_honours_it(reply):
    with ChatServer(first(reply)) as server:
        assert chat(server, json_mode="prefill").ask(prompt()) == 1
    assert len(server.bodies) == 1


def test_a_reasoning_model_gets_the_parameters_it_takes():
    def script(body):
        for name in ("max_tokens", "temperature"):
            if name in body:
                return error(400, f"Unsupported parameter: '{name}'")
        return '<think>{"a": 5}?</think>' + GOOD

    with ChatServer(script) as server:
        assert chat(server).ask(prompt()) == 1
    assert server.bodies[-1]["max_completion_tokens"] > 1000


def thinking(style, tokens=1500):
    """A model that reasons for `tokens`, which count against max_tokens."""

    def script(body):
        thought = "Let me see {this} again. " * (min(tokens, body["max_tokens"]) // 7)
        ended = body["max_tokens"] > tokens
        reply, finish = (GOOD, "stop") if ended else ("", "length")
        return {
            "hidden": completion(reply or None, finish),
            "field": completion(reply, finish, reasoning_content=thought),
            "tags": completion(f"<think>{thought}" + ended * f"</think>{reply}", finish),
            "closing tag": completion(thought + ended * f"</think>\n{reply}", finish),
        }[style]

    return script


@pytest.mark.parametrize("style", ["hidden", "field", "tags", "closing tag"])
def test_the_room_that_a_model_reasons_in_is_learnt_once(style):
    with ChatServer(thinking(style)) as server:
        model = chat(server)
        assert [model.ask(prompt()), model.ask(prompt("Again."))] == [1, 1]
        assert model.ask(Prompt("In plain text.", max_tokens=50)) == GOOD
    assert [body["temperature"] for body in server.bodies] == [0] * 4


@pytest.mark.parametrize(
    "complaint",
    ["max_tokens: 16379 > 8192, which is the maximum", "maximum context length is 8192 tokens"],
)
def test_long_reasoning_gets_as_much_as_the_server_allows(complaint):
    def script(body):
        return error(400, complaint) if body["max_tokens"] > 8192 else thinking("field", 6000)(body)

    with ChatServer(script) as server:
        model = chat(server)
        assert [model.ask(prompt()), model.ask(prompt("Again."))] == [1, 1]
    assert len(server.bodies) == 5


def test_a_prompt_that_leaves_no_room_to_reason_is_too_long():
    with ChatServer(thinking("hidden")) as server, pytest.raises(PromptTooLong, match="reason"):
        chat(server, context_length=3000).ask(prompt("word " * 1500))


def test_json_in_the_reasoning_field_is_a_reply_but_reasoning_is_not():
    with ChatServer(first(completion(None, reasoning_content=GOOD))) as server:
        assert chat(server).ask(prompt()) == 1 and len(server.bodies) == 1
        server.script = first(completion("", reasoning_content='Perhaps {"a": 5}?'))
        assert chat(server).ask(prompt()) == 1


def test_a_quoted_closing_tag_is_not_reasoning():
    assert json_object('{"a": "x </think> y"}') == {"a": "x </think> y"}


def test_a_json_mode_that_gives_only_empty_replies_is_given_up():
    def script(body):
        kind = body.get("response_format", {}).get("type")
        return {"json_schema": "", "json_object": error(400, "No such format")}.get(kind, GOOD)

    with ChatServer(script) as server:
        model = chat(server)
        assert [model.ask(prompt()), model.ask(prompt("Again."))] == [1, 1]
    assert ["response_format" in body for body in server.bodies] == [True, True, False, False]


def test_one_empty_reply_does_not_cost_a_json_mode_that_works():
    with ChatServer(first(GOOD, "")) as server:
        model = chat(server)
        assert [model.ask(prompt(text)) for text in "abc"] == [1] * 3
    assert server.bodies[-1]["response_format"]["type"] == "json_schema"


def test_requests_that_crowd_one_context_take_turns_and_lose_nothing():
    running = []

    def script(body):
        running.append(body)
        time.sleep(0.05)
        crowded = len(running) > 1
        running.pop()
        return error(500, "Context size has been exceeded.") if crowded else GOOD

    with ChatServer(script) as server, ThreadPoolExecutor(8) as pool:
        model = chat(server, retries=0)
        assert list(pool.map(model.ask, map(prompt, "abcdefgh"))) == [1] * 8


def test_a_limit_a_minute_is_waited_out_though_it_reads_like_no_credit():
    message = "You exceeded your current quota. See https://example.org/error-code#token-limit"
    throttle = Raw(429, {"error": {"message": message, "code": "insufficient_quota"}})
    with ChatServer(first(throttle, throttle)) as server:
        assert chat(server).ask(prompt()) == 1


@pytest.mark.parametrize("status", [200, 400])
def test_a_providers_error_is_read_through_a_router(status):
    raw = json.dumps({"error": {"message": "The maximum context length is 2000 tokens."}})
    body = {"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}}
    with ChatServer(first(Raw(status, body))) as server, pytest.raises(PromptTooLong):
        (model := chat(server)).ask(prompt())
    assert model.backend.context_length == 2000


@pytest.mark.parametrize(("words", "kept"), [(3000, 1000), (1040, 1024)])
def test_a_silently_shortened_prompt_is_detected(words, kept):
    def script(body):
        return completion(GOOD, prompt_tokens=min(kept, len(prompt_of(body).split())))

    with ChatServer(script) as server:
        model = chat(server)
        assert model.ask(prompt("word " * (kept - 30))) == 1
        with pytest.raises(PromptTooLong, match="silently"):
            model.ask(prompt("word " * words))
    assert model.backend.context_length == kept


def test_a_whole_prompt_of_a_suspicious_length_is_accepted():
    with ChatServer(lambda b: completion(GOOD, prompt_tokens=len(prompt_of(b).split()))) as server:
        assert chat(server).ask(prompt("word " * 1024)) == 1


def test_replies_are_cached_privately_by_all_that_determines_them(tmp_path, monkeypatch):
    monkeypatch.setenv("PERANSSUMM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2secret")
    with ChatServer(first()) as server:
        chat(server, cache=True).ask(prompt("insomnia causes stress"))
        again = pickle.loads(pickle.dumps(chat(server, cache=True, concurrency=3)))
        again.ask(prompt("insomnia causes stress"))
        assert (len(server.bodies), again.usage.cached_replies) == (1, 1)
        again.ask(prompt("stress causes insomnia"))
        again.ask(prompt("insomnia causes stress"), sample=1)
        for change in ({"name": "n"}, {"temperature": 1}, {"extra_body": {"top_p": 0.1}}):
            chat(server, cache=True, **change).ask(prompt("insomnia causes stress"))
    assert len(server.bodies) == 6
    for path in [tmp_path / "cache", *(tmp_path / "cache").rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
        assert path.is_dir() or b"hunter2" not in path.read_bytes()


@pytest.mark.parametrize("reply", ['{"a": [1', "{} or {}", '{"a": "\\ud83d"}', "{" * 5000])
def test_a_broken_object_is_never_repaired(reply):
    with pytest.raises(UnusableReply):
        json_object(reply)


def test_a_repeated_label_loses_nothing():
    assert json.dumps(json_object('{"a": [1], "a": [2]}')) == '{"a": [1, 2]}'
