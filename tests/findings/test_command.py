import csv
import json
from dataclasses import replace

import openpyxl
import pytest
from support.chat_server import ChatServer
from support.cli import call
from support.mentions import marked

from spacy_peranssumm import Thread, count_findings, write_threads
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.labels import STANCES

THREAD = marked(
    "=1+1 Try {melatonin|advised}, or write to ann@example.org today.",
    "{Melatonin|failed} did nothing \x1b[31m for me.",
    "See your {GP|advised}.",
    id="=42",
    question="How do I sleep?",
    authors=["person 1", "person 2", "person 3"],
    answer_ids=[10**18 + 1, "p2", "p3"],
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_threads([THREAD], "in.jsonl")
    return tmp_path


def rows_of(*arguments, status=0):
    done = call("findings", "in.jsonl", "-o", "-", *arguments)
    assert done.returncode == status, done.stderr
    return {row["item"]: row for row in map(json.loads, done.stdout.splitlines())}


def test_json_lines_hold_what_the_python_call_gives(folder):
    assert list(rows_of().values()) == count_findings([THREAD])
    assert list(rows_of("--least", 1)) == ["melatonin", "doctor"]
    assert list(rows_of("--least", 1, "--top", 1)) == ["melatonin"]


def test_the_terminal_shows_counts_quotations_and_the_denominator(folder):
    shown = call("findings", "in.jsonl", "--item", "Melatonin").stdout
    assert "melatonin * 2 1 . . 1 . . ." in " ".join(shown.split())
    assert "failed (thread =42, post p2)" in shown and "\x1b" not in shown
    assert "3 answers by 3 people in 1 thread" in shown and "not evidence" in shown


def test_the_terminal_names_the_brand_that_people_wrote(folder):
    write_threads([marked("Try {Advil|advised}.", "{Advil|helped} works.")], "in.jsonl")
    shown = call("findings", "in.jsonl", "--item", "Motrin").stdout
    assert "ibuprofen (Advil)" in shown and "Written as: Advil" in shown


def test_no_cell_of_a_spreadsheet_is_a_formula(folder):
    for name in ("out.csv", "out.xlsx"):
        assert call("findings", "in.jsonl", "-o", name, "--about", "sleep").returncode == 0
    (row,) = csv.DictReader((folder / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["people"], row["contested"], row["quote"][:5]) == ("2", "yes", "'=1+1")
    book = openpyxl.load_workbook("out.xlsx")
    assert book.sheetnames == ["findings", "evidence", "method", "threads"]
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    assert list(book["evidence"].values)[1][4:6] == ("=42", str(10**18 + 1))
    method = dict(book["method"].values)
    assert "3 answers by 3 people" in method["For a paper"] and "not evidence" in method["Caution"]
    assert method["Measured accuracy"].startswith("Not measured")


def test_redaction_reaches_the_quotations(folder):
    assert "ann@example.org" in json.dumps(rows_of())
    assert "ann@example.org" not in json.dumps(rows_of("--redact"))


@pytest.mark.parametrize(
    "text",
    [
        "# mine\n\ncare: melatonin, doctor\n",
        "\ufeffName;Wording\r\ncare;Melatonin\r\ncare;GP\r\n",
        'care,"melatonin, doctor"',
        '{"care": ["melatonin", "doctor"]}',
    ],
)
def test_terms_are_read_as_people_save_them(folder, text):
    (folder / "terms.txt").write_text(text, encoding="utf-8")
    assert {item: row["people"] for item, row in rows_of("--terms", "terms.txt").items()} == {
        "care": 3
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "out.pdf"], ".jsonl, .csv or .xlsx"),
        (["-o", "in.jsonl"], "would replace an input"),
        (["-o", "out.csv", "--where", "year"], "FIELD=VALUE"),
        (["-o", "out.csv", "--where", "thread=7"], "widen"),
        (["-o", "out.csv", "--by", "topic"], "no thread has a field 'topic'"),
        (["-o", "out.csv", "--about", "?"], "no word"),
    ],
)
def test_a_mistake_is_one_sentence_and_writes_nothing(folder, arguments, cause):
    done = call("findings", "in.jsonl", *arguments)
    assert done.returncode == 2 and cause in done.stderr.splitlines()[-1]
    assert [path.name for path in folder.iterdir()] == ["in.jsonl"]


def test_a_bad_record_is_named_and_the_rest_are_counted(folder):
    with (folder / "in.jsonl").open("a") as file:
        file.write('{"answers": 3}\n')
    assert rows_of(status=1)["melatonin"]["people"] == 2


def test_threads_without_mentions_get_them_and_can_be_counted_again_as_saved(folder):
    answers = ["You should try melatonin.", "I recommend melatonin, it really helped me."]
    write_threads([Thread(answers, 1, "How do I sleep?", spans=[])], "in.jsonl")
    rows = rows_of("--save-threads", "judged.jsonl")
    assert rows["melatonin"]["answers"] == 2 and rows["melatonin"]["advised"] >= 1
    assert count_findings("judged.jsonl") == list(rows.values())


def test_redaction_keeps_the_name_of_the_model_that_judged(folder):
    judged = [replace(mention, extra={"stance_model": "m"}) for mention in THREAD.mentions]
    write_threads([replace(THREAD, mentions=judged)], "in.jsonl")
    assert call("findings", "in.jsonl", "-o", "out.xlsx", "--redact").returncode == 0
    method = dict(openpyxl.load_workbook("out.xlsx")["method"].values)
    assert method["Model for stances"] == "m (3 mentions)"


def with_guesses():
    """The tagger's guesses on the first two answers; the third was coded by a person."""
    first, second, coded = THREAD.mentions
    guesses = [replace(m, extra={"chances": dict.fromkeys(STANCES, 0.3)}) for m in (first, second)]
    write_threads([replace(THREAD, mentions=[*guesses, coded])], "in.jsonl")


def test_a_language_model_judges_the_guesses_once(folder):
    with_guesses()
    with ChatServer(lambda body: '{"1": ["harmed"]}') as server:
        options = ["--model", "m", "--base-url", server.url, "--set", f"llm.cache={folder}/cache"]
        rows = rows_of(*options, "--least", 1, "--save-threads", "judged.jsonl")
        assert rows_of(*options, "--least", 1) == rows
    assert (rows["melatonin"]["harmed"], rows["doctor"]["advised"], len(server.bodies)) == (2, 1, 2)
    assert load_threads("judged.jsonl")[0].mentions[0].extra == {"stance_model": "m"}


@pytest.mark.parametrize(
    ("reply", "status", "unclear"),
    [('{"1": ["great"]}', 1, 2), ('{"1": ["helped", "none"]}', 0, 2), ('{"1": ["none"]}', 0, None)],
)
def test_a_verdict_that_is_unusable_or_unsure_counts_for_neither_side(
    folder, reply, status, unclear
):
    with_guesses()
    with ChatServer(lambda body: reply) as server:
        rows = rows_of("--model", "m", "--base-url", server.url, "--no-cache", status=status)
    assert rows.get("melatonin", {}).get("unclear") == unclear
