"""Nothing is reported to anyone, and a model is fetched only if it is missing."""

import json
import os
import shutil

import pytest
from support.cli import call, peranssumm

from spacy_peranssumm import SetupError
from spacy_peranssumm.models.hub import ENCODER_MODEL, PINS, model_file, model_identity
from spacy_peranssumm.resources import CORPUS

SAMPLE = CORPUS / "sample_thread.jsonl"
# Runs in the command and in its workers. ONNX Runtime's uploader is not Python, so a hook cannot
# see it; what counts there is the switch at the moment of import.
WATCH = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        note = "connection"
    elif event == "import" and arguments[0] == "onnxruntime":
        note = f"onnxruntime {os.environ.get('ORT_DISABLE_TELEMETRY')}"
    else:
        return
    with open(os.environ["WATCH_FILE"], "a") as file:
        print(note, file=file)
    if note != "onnxruntime 1":
        os._exit(9)

sys.addaudithook(watch)
"""


def test_local_opens_no_connection_once_its_models_are_cached(tmp_path):
    assert call("annotate", SAMPLE).returncode == 0
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    environment |= {"PYTHONPATH": str(tmp_path), "WATCH_FILE": str(tmp_path / "watch")}
    run = peranssumm("annotate", SAMPLE, "--workers", 2, env=environment)
    assert set((tmp_path / "watch").read_text().splitlines()) == {"onnxruntime 1"}
    assert json.loads(run.stdout)["spans"]


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    """Puts a file into an empty cache, as the newest commit of a hub that cannot be reached."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    # A saved pipeline that an earlier test opened would still lend its copies.
    monkeypatch.setattr("spacy_peranssumm.models.hub._COPIES", set())

    def publish(model, commit):
        folder = tmp_path / f"models--{model.replace('/', '--')}"
        for name, text in [("refs/main", commit), (f"snapshots/{commit}/config.json", commit)]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    return publish


def test_a_pinned_model_ignores_later_commits(hub_cache):
    hub_cache(ENCODER_MODEL, PINS[ENCODER_MODEL])
    hub_cache(ENCODER_MODEL, "f" * 40)
    assert model_file(ENCODER_MODEL, "config.json").read_text() == PINS[ENCODER_MODEL]


def test_another_model_is_known_by_its_commit(hub_cache):
    hub_cache("some/model", "a" * 40)
    assert model_identity("some/model") == f"some/model {'a' * 40}"


def test_the_offline_error_names_a_remedy_that_works(tmp_path, monkeypatch, request):
    real = model_file(ENCODER_MODEL, "tokenizer.json")
    request.getfixturevalue("hub_cache")
    with pytest.raises(SetupError, match=f"DIR/{ENCODER_MODEL} and set PERANSSUMM_MODELS=DIR"):
        model_file(ENCODER_MODEL, "tokenizer.json")
    (tmp_path / ENCODER_MODEL).mkdir(parents=True)
    shutil.copy(real, tmp_path / ENCODER_MODEL)
    monkeypatch.setenv("PERANSSUMM_MODELS", str(tmp_path))
    assert model_file(ENCODER_MODEL, "tokenizer.json").read_bytes() == real.read_bytes()
