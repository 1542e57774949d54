import json
import re

import pytest
import typer
from support.cli import peranssumm

from spacy_peranssumm.cli.commands.report import command
from spacy_peranssumm.errors import InputError
from spacy_peranssumm.report import page

SPAN = {"answer": 0, "start": 0, "end": 4, "label": "SUGGESTION"}
THREAD = {"id": 1, "question": "Tired?", "answers": ["Rest now."], "spans": [SPAN]}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def jsonl(tmp_path):
    def write(*records, name="annotated.jsonl"):
        (tmp_path / name).write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return tmp_path / name

    return write


def shown(path):
    return json.loads(re.search(r'id="threads">(.*?)</script>', path.read_text("utf-8"), re.S)[1])


def test_the_command_writes_one_page_with_a_strict_policy(jsonl, out):
    annotated = jsonl(THREAD | {"author": "Jo Private"}, {"answers": [], "error": "timeout"})
    result = peranssumm("report", annotated, "-o", out, "--gold", annotated)
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr == f"Wrote {out}: 2 threads, 1 failed, 1 with gold.\n"
    html = out.read_text("utf-8")
    policy = re.search(r'Content-Security-Policy" content="(.*?)"', html)[1]
    assert policy.startswith("default-src &#39;none&#39;")
    assert "unsafe" not in policy
    assert "Jo Private" not in html


def test_a_bad_record_is_named_and_shown_as_failed(jsonl, out, capsys):
    annotated = jsonl(THREAD, {"id": 2, "answers": "none"}, THREAD)
    with pytest.raises(typer.Exit) as stop:
        command(annotated, out)
    assert stop.value.exit_code == 1
    assert "line 2" in capsys.readouterr().err
    assert ["error" in thread for thread in shown(out)] == [False, True, False]
    assert str(annotated) not in out.read_text("utf-8")


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"answers": ["Rest."]}], "no thread is annotated"),
        ([{"answers": 1}], "no readable thread"),
    ],
)
def test_an_unusable_file_leaves_the_old_page(jsonl, out, records, message):
    out.write_text("old")
    with pytest.raises(InputError, match=message):
        command(jsonl(*records), out)
    assert out.read_text() == "old"


def test_neither_input_is_overwritten(jsonl):
    annotated, gold = jsonl(THREAD), jsonl(THREAD, name="gold.jsonl")
    for target in (annotated, gold):
        with pytest.raises(InputError):
            command(annotated, target, gold)
        assert json.loads(target.read_text()) == THREAD


def test_gold_is_found_by_id_or_content_in_any_order(jsonl, out):
    other = {"question": "Cough?", "answers": ["Honey helps."], "spans": []}
    puma = {
        "uri": "1",
        "question": "Tired?",
        "answers": ["Rest now.", "One more."],
        "labelled_answer_spans": {"CAUSE": [{"txt": "now", "label_spans": [0, 3]}]},
        "labelled_summaries": {},
    }
    command(jsonl(THREAD, other), out, jsonl(other | {"spans": [SPAN]}, puma, name="gold.jsonl"))
    assert [thread["gold"]["spans"] for thread in shown(out)] == [
        [[0, 5, 8, "CAUSE"]],
        [[0, 0, 4, "SUGGESTION"]],
    ]


def test_gold_that_shares_only_an_id_is_refused(jsonl, out):
    gold = jsonl(THREAD | {"question": "Cough?", "answers": ["Honey."]}, name="gold.jsonl")
    with pytest.raises(InputError, match="same threads"):
        command(jsonl(THREAD), out, gold)


def test_too_many_threads_are_refused_with_a_remedy_that_works(jsonl, out, monkeypatch):
    monkeypatch.setattr(page, "MAX_THREADS", 3)
    annotated = jsonl(*[THREAD] * 9)
    with pytest.raises(InputError, match="--first 3"):
        command(annotated, out)
    assert not out.exists()
    command(annotated, out, first=3)
    assert len(shown(out)) == 3
    assert "first 3 threads" in out.read_text("utf-8")


@pytest.mark.parametrize("address", ["javascript:{id}", "https://forum.example/p/"])
def test_a_post_url_must_be_a_web_address_with_a_slot(jsonl, out, address):
    with pytest.raises(InputError, match="post URL"):
        command(jsonl(THREAD), out, post_url=address)
