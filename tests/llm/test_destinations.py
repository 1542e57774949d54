"""Where text and keys go. Hosted services are judged by the configuration, and never contacted."""

import pytest
import spacy
from support.chat_server import ChatServer, error
from support.pipelines import THREAD, annotate, load

from spacy_peranssumm import SetupError, Thread
from spacy_peranssumm.annotator import Annotator, PipelineOptions
from spacy_peranssumm.llm import Chat, ChatSettings, Prompt
from spacy_peranssumm.llm.backends import server_url
from spacy_peranssumm.models.api_keys import is_openai_endpoint, key_variable

ACCOUNT = {
    "OPENAI_API_KEY": "secret-key",
    "OPENAI_ORG_ID": "secret-organisation",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENROUTER_API_KEY": "secret-router",
}


@pytest.fixture
def server(monkeypatch):
    for name, value in (ACCOUNT | {"LAB_KEY": "lab"}).items():
        monkeypatch.setenv(name, value)
    with ChatServer() as running:
        yield running


def ask(**settings):
    Chat(ChatSettings("m", cache=False, **settings)).ask(Prompt("Hello."))


@pytest.mark.parametrize(("named", "key"), [(None, "no-key"), ("LAB_KEY", "lab")])
def test_another_server_gets_nothing_of_the_openai_account(server, monkeypatch, named, key):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: secret\nX-Team: secret")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/other")
    ask(base_url=server.url, api_key_env=named)
    assert "secret" not in str(server.headers[0])
    assert server.headers[0]["Authorization"] == f"Bearer {key}"


def test_the_server_in_the_environment_gets_the_account(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    ask(), ask(base_url=server.url)
    for headers in server.headers:
        assert headers["Authorization"] == "Bearer secret-key"
        assert headers["OpenAI-Organization"] == "secret-organisation"


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("https://eu.api.openai.com/v1", "OPENAI_API_KEY"),
        ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example/v1", None),
        ("https://example.org/api.openai.com", None),
    ],
)
def test_a_service_gets_only_its_own_key(server, url, variable):
    assert key_variable(url, None) == variable
    assert is_openai_endpoint(url) == (variable == "OPENAI_API_KEY")


def test_a_refusal_says_how_to_give_a_key(server):
    server.script = lambda body: error(401, "Unauthorized")
    with pytest.raises(SetupError, match=r"sent no key.*--api-key-env"):
        ask(base_url=server.url)


@pytest.mark.parametrize("name", ["paper_v1", "paper_v3"])
def test_a_papers_pipeline_keeps_its_key_from_another_server(server, name):
    annotate(load(name, server.url, vars__k=0), THREAD)
    assert server.headers and "secret" not in "".join(map(str, server.headers))


def test_a_key_variable_saved_by_the_first_release_counts_only_when_named_again(server, tmp_path):
    old = {"llm__@llm_models": "peranssumm.Chat.v1", "llm__api_key_env": "OPENAI_API_KEY"}
    load("paper_v1", server.url, **old).to_disk(tmp_path)
    annotate(spacy.load(tmp_path), THREAD)
    assert "secret" not in "".join(map(str, server.headers))
    options = PipelineOptions(str(tmp_path), api_key_env="OPENAI_API_KEY")
    list(Annotator(options).annotate([Thread(["Rest."])]))
    assert server.headers[-1]["Authorization"] == "Bearer secret-key"


def test_a_hub_name_goes_to_a_server_only_when_the_server_is_named(server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(SetupError, match="--base-url in-process"):
        Chat(ChatSettings("owner/model")).ask(Prompt("Private."))
    assert not server.bodies
    (tmp_path / "config.json").touch()
    assert server_url(ChatSettings(str(tmp_path))) is None
    assert server_url(ChatSettings("owner/model", "in-process")) is None
    assert server_url(ChatSettings("owner/model", server.url)) == server.url


def test_a_run_says_where_text_goes_once_and_before_it_sends(server, capsys):
    said = []
    server.script = lambda body: said.append(capsys.readouterr().err)
    chat = Chat(ChatSettings("m", server.url, cache=False))
    chat.ask(Prompt("One.")), chat.ask(Prompt("Two."))
    assert said == [f"Text goes to m at {server.url}, on this machine.\n", ""]
