import pytest


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("spacy_peranssumm.llm.transport._FIRST_BACKOFF", 0.005)
