import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.chat_server import ChatServer
from support.cli import call


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    """A command against `server`, in an empty folder and with an empty cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERANSSUMM_CACHE", str(tmp_path / "cache"))

    def run(command, *arguments):
        model = ["--base-url", server.url, "--model", "scripted"]
        done = call(command, *model, *arguments)
        return SimpleNamespace(status=done.returncode, out=done.stdout, err=done.stderr)

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, *records):
        (tmp_path / name).write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return Path(name)

    return write


@pytest.fixture
def thread():
    def thread(id, **parts):
        """Each label gets an answer, all of which is its span, and a summary."""
        answers = [answer for answer, _ in parts.values()]
        spans = [
            {"answer": index, "start": 0, "end": len(answers[index]), "label": label}
            for index, label in enumerate(parts)
        ]
        summaries = {label: summary for label, (_, summary) in parts.items()}
        asked = {"id": id, "question": f"What helps with trouble {id}?"}
        return asked | {"answers": answers, "spans": spans, "summaries": summaries}

    return thread
