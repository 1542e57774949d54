import json
from dataclasses import replace

import pytest
from support.cli import call
from support.mentions import marked

from spacy_peranssumm import Span, write_threads

CORPUS = [
    marked(
        f"Try {{zinc|{'harmed' if number == 7 else 'advised'}}} {number} times.",
        id=number,
        spans=[Span(0, 0, 8, "SUGGESTION", "Try zinc")],
    )
    for number in range(100)
]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(*arguments, corpus=CORPUS):
    write_threads(corpus, "in.jsonl")
    done = call("sample", "in.jsonl", *arguments)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def ids(*arguments, **options):
    return [thread["id"] for thread in sample(*arguments, **options)]


def test_the_seed_alone_decides_the_draw():
    drawn = ids("-n", 10)
    assert (
        len(set(drawn)) == 10 and drawn == ids("-n", 10, corpus=CORPUS[::-1]) == ids("-n", 20)[:10]
    )
    assert drawn != ids("-n", 10, "--seed", 1)


def test_a_sample_is_blind_unless_asked_otherwise():
    assert sample("-n", 1)[0].keys() == {"id", "question", "context", "answers"}
    assert sample("-n", 1, "--no-blind")[0]["mentions"]


def test_drawing_by_label_finds_the_rare_one():
    assert 7 not in ids("-n", 3) and 7 in ids("-n", 3, "--by-label")
    assert ids("--label", "HARMED") == [7]
    assert call("sample", "in.jsonl", "--label", "CAUSE").returncode == 2


def test_copies_and_failed_threads_are_not_drawn():
    assert ids(corpus=[CORPUS[0], replace(CORPUS[0], id="copy"), CORPUS[1].failed("why")]) == [0]


def test_what_a_person_codes_in_label_studio_is_scored(tmp_path):
    sample("-n", 2, "--to", "label-studio", "-o", "tasks.json", "--label-config", "config.xml")
    assert '<Label value="harmed"/>' in (tmp_path / "config.xml").read_text()
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    for task, stance in zip(tasks, ["advised", "warned"], strict=True):
        assert "predictions" not in task and "advised" not in json.dumps(task)
        start = task["data"]["text"].index("Try zinc")
        regions = [("label", start, "SUGGESTION"), ("stance", start + 4, stance)]
        results = [
            {
                "from_name": name,
                "type": "labels",
                "value": {"start": at, "end": start + 8, "labels": [code]},
            }
            for name, at, code in regions
        ]
        task["annotations"] = [{"result": results}]
    (tmp_path / "coded.json").write_text(json.dumps(tasks))
    scores = json.loads(
        call("evaluate", "in.jsonl", "coded.json", "--json", "--resamples", 5).stdout
    )
    assert (scores["KAPPA_SUGGESTION"], scores["MENTION_F1"], scores["FOR_NOT_AGAINST"]) == (
        1,
        1,
        0.5,
    )
