import json
import pickle
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from spacy_peranssumm import SetupError, Thread, ThreadError
from spacy_peranssumm.retrieval.bank import ExampleBank
from spacy_peranssumm.retrieval.embedders import EndpointEmbedder
from spacy_peranssumm.retrieval.standalone import PROBE

KEY = "sk-made-up-for-this-test"


class Scripted(BaseHTTPRequestHandler):
    """Plays `server.faults`, then gives (length, 1) for each text, last text first."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.headers["Authorization"], request["input"]))
        data = [{"index": i, "embedding": [len(t), 1]} for i, t in enumerate(request["input"])]
        status, body = (
            self.server.faults.pop(0) if self.server.faults else (200, {"data": data[::-1]})
        )
        if len(request["input"]) > 10:
            status, body = 400, {"error": {"message": "batch size is invalid"}}
        if status is not None:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr("spacy_peranssumm.models.endpoints._FIRST_BACKOFF", 0.005)
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.faults = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def error(status, **fields):
    return status, {"error": {"message": f"no, {KEY}", **fields}}


def test_texts_go_in_batches_with_their_prompt_and_come_back_in_order(server):
    embedder = EndpointEmbedder("m", server.url, "OPENAI_API_KEY", query_prompt="q:", batch_size=2)
    assert not server.seen
    vectors = embedder.embed(["a", "bb", "ccc"], query=True)
    assert server.seen == [(f"Bearer {KEY}", ["q:a", "q:bb"]), (f"Bearer {KEY}", ["q:ccc"])]
    assert vectors[:, 0] / vectors[:, 1] == pytest.approx([3, 4, 5])
    assert (vectors**2).sum(axis=1) == pytest.approx(1)
    assert KEY.encode() not in pickle.dumps(embedder)
    assert pickle.loads(pickle.dumps(embedder)) == embedder


def test_a_server_gets_no_key_unless_it_is_named(server, capsys):
    server.faults = [error(401)]
    with pytest.raises(SetupError, match=r"sent no key.*embedder\.api_key_env"):
        EndpointEmbedder("m", server.url).embed(["a"], query=False)
    assert KEY not in str(server.seen)
    assert server.url in capsys.readouterr().err


def test_a_server_that_takes_few_texts_gets_few(server):
    embedder, texts = EndpointEmbedder("m", server.url), ["a" * n for n in range(1, 41)]
    vectors = embedder.embed(texts, query=False)
    assert vectors[:, 0] / vectors[:, 1] == pytest.approx(range(1, 41))
    assert [len(sent) for _, sent in server.seen] == [32, 16, 8, 8, 8, 8, 8]


def test_a_server_must_be_named(server, monkeypatch):
    # Were the check to fail, this keeps the request on our own server.
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    with pytest.raises(SetupError, match="has no server"):
        EndpointEmbedder("m").embed(["a"], query=True)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert EndpointEmbedder("m").embed(["a"], query=True).shape == (1, 2)


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1/v1",
        "http://127.0.0.1:port/v1",
        "http://[/v1",
        "http://127.0.0.1/v1 ",
        "http://127.0.0.1,/v1",
    ],
)
def test_a_malformed_url_is_a_setup_error(url):
    with pytest.raises(SetupError, match="base URL must look like"):
        EndpointEmbedder("m", url).embed(["a"], query=True)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        (error(401), SetupError, "OPENAI_API_KEY"),
        (error(429, code="insufficient_quota"), SetupError, "credit"),
        (error(400), ThreadError, "400: no"),
        (error(503), ThreadError, "503: no"),
        (error(200), ThreadError, "with no"),
        ((200, {"data": [{"embedding": [0, 0]}]}), ThreadError, "one vector for each"),
        ((200, {"data": ["text"]}), ThreadError, "one vector for each"),
        ((None, None), ThreadError, "dropped connection"),
    ],
)
def test_a_fault_stops_the_run_or_one_thread_and_hides_the_key(server, fault, kind, words):
    embedder = EndpointEmbedder("m", server.url, "OPENAI_API_KEY", max_retries=0)
    embedder.embed(["a"], query=True)
    server.faults = [fault]
    with pytest.raises(kind, match=words) as raised:
        embedder.embed(["a"], query=True)
    assert KEY not in str(raised.value)
    assert embedder.embed(["a"], query=True).shape == (1, 2)


def test_passing_faults_are_retried(server):
    server.faults = [error(429), error(500)]
    assert EndpointEmbedder("m", server.url).embed(["a"], query=True).shape == (1, 2)


@pytest.mark.parametrize("fault", [error(404), error(400, code="model_not_found")])
def test_a_wrong_model_names_its_setting(server, fault):
    server.faults = [fault]
    with pytest.raises(SetupError, match=r"embedder\.model"):
        EndpointEmbedder("m", server.url).embed(["a"], query=True)


@pytest.mark.parametrize("fault", [error(401), error(400), (200, "<html>"), (None, None)])
def test_a_wrong_server_is_found_before_any_thread_is_sent(server, fault):
    server.faults = [fault]
    embedder = EndpointEmbedder("m", server.url, max_retries=0)
    with pytest.raises(SetupError):
        ExampleBank([Thread(["Rest."], spans=[])], embedder).span_examples(Thread(["Private."]), 1)
    assert [texts for _, texts in server.seen] == [[PROBE]]


@pytest.mark.parametrize(
    "settings",
    [
        {"base_url": "http://me:sk-secret@127.0.0.1/v1"},
        {"base_url": "http://127.0.0.1/v1?key=sk-secret"},
        {"api_key_env": "sk-secret"},
    ],
)
def test_a_key_among_the_settings_is_refused_before_it_can_be_saved(settings):
    with pytest.raises(SetupError) as refusal:
        EndpointEmbedder("m", **settings)
    assert "secret" not in str(refusal.value)
