import json
from types import SimpleNamespace

import pytest
from support.cli import call

from spacy_peranssumm.resources import STARTER_BANK


@pytest.fixture
def forecast(monkeypatch, tmp_path):
    """`peranssumm forecast`, in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        done = call("forecast", *arguments)
        return SimpleNamespace(status=done.returncode, out=done.stdout, err=done.stderr)

    return run


@pytest.fixture(scope="session")
def threads():
    return [json.loads(line) for line in STARTER_BANK.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="session")
def pairs(threads):
    return [
        {
            "id": t["id"],
            "text": " ".join(t["answers"]),
            "summary": " ".join(t["summaries"].values()),
        }
        for t in threads
    ]


@pytest.fixture
def save(tmp_path):
    def save(name, records):
        path = tmp_path / f"{name}.jsonl"
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return path

    return save
