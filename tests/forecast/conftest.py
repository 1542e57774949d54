import json
import sys
from types import SimpleNamespace

import pytest

from spacy_peranssumm.cli.app import main
from spacy_peranssumm.resources import STARTER_BANK


@pytest.fixture
def forecast(capfd, monkeypatch, tmp_path):
    """`peranssumm forecast`, in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["peranssumm", "forecast", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=err)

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
