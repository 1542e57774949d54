import json
import re

import pytest
from support.cli import call

from spacy_peranssumm.report import page

SPAN = {"answer": 0, "start": 0, "end": 4, "label": "SUGGESTION"}
THREAD = {"id": 1, "question": "Tired?", "answers": ["Rest now."], "spans": [SPAN], "mentions": []}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def jsonl(tmp_path):
    def write(*records, name="annotated.jsonl"):
        (tmp_path / name).write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return tmp_path / name

    return write


def shown(path, part="threads"):
    return json.loads(re.search(rf'id="{part}">(.*?)</script>', path.read_text("utf-8"), re.S)[1])


def report(annotated, out, *options, status=0):
    done = call("report", annotated, "-o", out, *options)
    assert done.returncode == status, done.stderr
    return done.stderr


def advising(answer, phrase, item, **fields):
    start = answer.index(phrase)
    mention = {"answer": 0, "start": start, "end": start + len(phrase), "item": item}
    return {"answers": [answer], "mentions": [mention | {"stances": ["advised"]}], **fields}


def test_the_command_writes_one_page_with_a_strict_policy(jsonl, out):
    annotated = jsonl(
        THREAD | {"author": "Jo Private", "authors": ["Jo Private"]},
        {"answers": [], "error": "timeout"},
    )
    result = call("report", annotated, "-o", out, "--gold", annotated)
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr == f"Wrote {out}: 2 threads, 1 failed, 1 with gold.\n"
    html = out.read_text("utf-8")
    policy = re.search(r'Content-Security-Policy" content="(.*?)"', html)[1]
    assert policy.startswith("default-src &#39;none&#39;")
    assert "unsafe" not in policy
    assert "Jo Private" not in html


def test_a_bad_record_is_named_and_shown_as_failed(jsonl, out):
    annotated = jsonl(THREAD, {"id": 2, "answers": "none"}, THREAD)
    assert "line 2" in report(annotated, out, status=1)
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
    assert message in report(jsonl(*records), out, "--force", status=2)
    assert out.read_text() == "old"


def test_neither_input_is_overwritten(jsonl):
    annotated, gold = jsonl(THREAD), jsonl(THREAD, name="gold.jsonl")
    for target in (annotated, gold):
        report(annotated, target, "--gold", gold, "--force", status=2)
        assert json.loads(target.read_text()) == THREAD


def test_gold_is_found_by_id_or_content_in_any_order(jsonl, out):
    other = {"question": "Cough?", "answers": ["Honey helps."], "spans": [], "mentions": []}
    puma = {
        "uri": "1",
        "question": "Tired?",
        "answers": ["Rest now.", "One more."],
        "labelled_answer_spans": {"CAUSE": [{"txt": "now", "label_spans": [0, 3]}]},
        "labelled_summaries": {},
    }
    gold = jsonl(other | {"spans": [SPAN]}, puma, name="gold.jsonl")
    report(jsonl(THREAD, other), out, "--gold", gold)
    assert [thread["gold"]["spans"] for thread in shown(out)] == [
        [[0, 5, 8, "CAUSE"]],
        [[0, 0, 4, "SUGGESTION"]],
    ]


def test_gold_that_shares_only_an_id_is_refused(jsonl, out):
    gold = jsonl(THREAD | {"question": "Cough?", "answers": ["Honey."]}, name="gold.jsonl")
    assert "same threads" in report(jsonl(THREAD), out, "--gold", gold, status=2)


def test_too_many_threads_are_refused_with_a_remedy_that_works(jsonl, out, monkeypatch):
    monkeypatch.setattr(page, "MAX_THREADS", 3)
    annotated = jsonl(*[THREAD] * 9)
    assert "--first 3" in report(annotated, out, status=2)
    assert not out.exists()
    report(annotated, out, "--first", 3)
    assert len(shown(out)) == 3
    assert "first 3 threads" in out.read_text("utf-8")


@pytest.mark.parametrize("address", ["javascript:{id}", "https://forum.example/p/"])
def test_a_post_url_must_be_a_web_address_with_a_slot(jsonl, out, address):
    assert "post URL" in report(jsonl(THREAD), out, "--post-url", address, status=2)


def test_only_an_unedited_report_is_replaced_without_force(jsonl, out):
    arguments = ("report", jsonl(THREAD), "-o", out)
    assert [call(*arguments).returncode for _ in range(2)] == [0, 0]
    out.write_text("my notes")
    refused = call(*arguments)
    assert (refused.returncode, out.read_text()) == (2, "my notes")
    assert "--force" in refused.stderr
    assert call(*arguments, "--force").returncode == 0
    assert len(shown(out)) == 1


def test_findings_point_to_their_threads_past_bad_and_failed_ones(jsonl, out):
    advice = [advising(text, "honey", "honey") for text in ("Try honey.", "Take honey daily.")]
    annotated = jsonl({"answers": 1}, advice[0], {"answers": [], "error": "timeout"}, advice[1])
    assert call("report", annotated, "-o", out).returncode == 1
    (row,) = shown(out, "findings")["rows"]
    assert (row["item"], row["advised"]) == ("honey", 2)
    quoted = [(shown(out)[position]["answers"], [quote]) for position, *_, quote in row["evidence"]]
    assert [answers for answers, _ in quoted] == [quote for _, quote in quoted]
    call("report", annotated, "-o", out, "--least", "3")
    assert shown(out, "findings")["rows"] == []
    call("report", annotated, "-o", out, "--no-findings")
    assert shown(out, "findings") is None


def test_redact_masks_threads_findings_and_gold(jsonl, out):
    said = "Mail jo.smith@example.com or call 415-555-2671 about honey."
    thread = advising(said, "honey", "honey", spans=[SPAN], summaries={"SUGGESTION": said})
    address = advising("Write to jo.smith@example.com", "jo.smith@example.com", "jo smith example")
    annotated = jsonl(thread, address)
    result = call("report", annotated, "-o", out, "--redact", "--least", "1", "--gold", annotated)
    assert result.returncode == 0
    assert not re.search("smith|555", out.read_text("utf-8"))
    (honey,) = [row for row in shown(out, "findings")["rows"] if row["item"] == "honey"]
    ((*_, start, end, _, quote),) = honey["evidence"]
    assert quote == "Mail [email] or call [phone] about honey."
    assert shown(out)[0]["answers"][0][start:end] == "honey"


def test_findings_follow_the_users_terms_and_topic(jsonl, out, tmp_path):
    (terms := tmp_path / "terms.txt").write_text("warm drink: tea, cocoa\n")
    annotated = jsonl(
        advising("Try tea.", "tea", "tea", question="Help with insomnia?"),
        advising("Try cocoa.", "cocoa", "cocoa", question="Insomnia again"),
        advising("Drink tea.", "tea", "tea", question="My knee hurts on stairs"),
    )
    call("report", annotated, "-o", out, "--terms", terms, "--about", "insomnia")
    rows = shown(out, "findings")["rows"]
    assert [(row["item"], row["advised"]) for row in rows] == [("warm drink", 2)]
    assert "only the threads about “insomnia”" in out.read_text("utf-8")


def test_threads_without_mentions_are_given_them(jsonl, out):
    old = {"answers": ["You should try melatonin.", "Melatonin really helped me."], "spans": []}
    call("report", jsonl(old), "-o", out)
    assert [row["item"] for row in shown(out, "findings")["rows"]] == ["melatonin"]
    assert len(shown(out)[0]["mentions"]) == 2
