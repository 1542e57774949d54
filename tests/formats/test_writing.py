import csv
import os
import resource
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape
from support.cli import call, peranssumm

from spacy_peranssumm import InputError, Mention, Span, Thread, write_threads
from spacy_peranssumm.formats import sheets
from spacy_peranssumm.formats.reading import load_threads

LOSSLESS = ["threads", "parquet", "label-studio"]


def marked(text, id="t"):
    return Thread([text], id, text, spans=[Span(0, 0, len(text), "CAUSE", text)])


def with_people(thread):
    mentions = [
        Mention(0, 3, 10, "Dry air", "dry air"),
        Mention(0, 25, 30, "steam", "inhaling", ("advised", "helped"), {"score": 0.5, "n": [1]}),
    ]
    return replace(thread, asker="person 1", authors=["person 2", None], mentions=mentions)


@pytest.mark.parametrize("format", LOSSLESS)
def test_nothing_is_lost_on_the_way_there_and_back(annotated, tmp_path, format):
    threads = [
        annotated,
        replace(annotated, id="7", extra={"other_fields": 1, "note": None}),
        annotated.unlabelled(),
        with_people(annotated),
        replace(with_people(annotated), spans=None, summaries=None, citations=None),
        replace(annotated, extra={"mentions": 3, "authors": "many"}),
        annotated.failed("timed out"),
        Thread([], spans=[], summaries={}, citations={}),
    ]
    write_threads(threads, tmp_path / "out", format)
    assert load_threads(tmp_path / "out") == threads


@given(text=st.text(min_size=1), format=st.sampled_from(LOSSLESS))
def test_any_text_survives(tmp_path_factory, text, format):
    path = tmp_path_factory.getbasetemp() / "any-text"
    write_threads([marked(text)], path, format)
    assert load_threads(path) == [marked(text)]


@pytest.mark.parametrize("name", ["threads.parquet", "label-studio.json"])
def test_files_of_version_1_still_open(annotated, name):
    assert load_threads(Path(__file__).parent / "version_1" / name) == [annotated]


def test_parquet_from_other_tools(tmp_path, read):
    rows = [
        {
            "id": 1,
            "answers": ["Tea"],
            "summaries": {"CAUSE": None, "SUGGESTION": "Tea."},
            "n": b"x",
        },
        {"id": 2, "answers": None},
    ]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in")
    data = (tmp_path / "in").read_bytes()
    [thread], [bad] = read(data)
    assert (thread["id"], thread["summaries"]) == (1, {"SUGGESTION": "Tea."})
    assert bad.place.endswith("row 2")
    with pytest.raises(InputError, match="cut off"):
        read(data[:-20])


def test_a_failed_write_leaves_the_old_file_and_no_other(annotated, save, tmp_path):
    path = save("old")
    with pytest.raises(InputError, match='no "id"'):
        write_threads([annotated, Thread(["x"])], path, "submission")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_replaced_file_keeps_its_permissions(save):
    path = save("old")
    path.chmod(0o600)
    write_threads([], path)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("", 0o600)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_not_replaced_under_another_name(save, tmp_path, link):
    link(path := save({"answers": ["Rest."]}), tmp_path / "alias")
    assert "would replace an input" in call("convert", path, "-o", tmp_path / "alias").stderr
    assert "Rest." in path.read_text() and "question" not in path.read_text()


def table(threads, path):
    write_threads(threads, path)
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    rows = []
    for sheet in openpyxl.load_workbook(path):
        assert not [cell for row in sheet for cell in row if cell.data_type in "fe"]
        header, *body = sheet.values
        for row in body if sheet.title.startswith("spans") else ():
            cells = ("" if cell is None else unescape(str(cell)) for cell in row)
            rows.append(dict(zip(header, cells, strict=True)))
    return rows


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_span_table_leads_back_to_posts_and_shows_failures(annotated, tmp_path, name):
    rows = table([annotated, annotated.failed("timed out")], tmp_path / name)
    assert list(rows[0].values())[:11] == [
        *("7", "Why the cough?", "0", "a1", "3", "19", "CAUSE", "Dry air does it.", "0.75", "", "")
    ]
    assert [row["answer_id"] or row["error"] for row in rows] == ["a1", "a1", "a2", "timed out"]


FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1"]


def test_no_csv_cell_starts_a_formula(tmp_path):
    rows = table([marked(text, id=text) for text in FORMULAS], tmp_path / "out.csv")
    for column in ("thread_id", "question", "text"):
        assert [row[column] for row in rows] == [f"'{text}" for text in FORMULAS]


def test_xlsx_cells_are_exact_text(tmp_path):
    texts = [*FORMULAS, "#N/A", "bell\x07", "_x0041_", "007"]
    rows = table([marked(text, id=text) for text in texts], tmp_path / "out.xlsx")
    assert [(row["thread_id"], row["text"]) for row in rows] == [(text, text) for text in texts]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
@pytest.mark.parametrize("text", ["word" * 25_000, "😀" * 20_000, "a\x07" * 9000], ids=len)
def test_text_past_the_cell_limit_is_continued(tmp_path, name, text):
    rows = table([marked(text)], tmp_path / name)
    assert "".join(row["text"] for row in rows) == text
    assert max(len(row["text"].encode("utf-16-le")) for row in rows) <= 2 * 32_767
    assert [(row["thread_id"], row["continued"]) for row in rows[1:]] == [("t", "yes")] * (
        len(rows) - 1
    )


def test_rows_past_the_sheet_limit_go_to_a_new_sheet(annotated, tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "EXCEL_ROWS", 3)
    assert len(table([annotated], tmp_path / "out.xlsx")) == 3
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    sizes = {sheet.title: sheet.max_row for sheet in book}
    assert sizes == {"spans": 3, "spans 2": 2, "summaries": 3, "summaries 2": 2}
    assert book["summaries"]["D2"].value == "Dry air."


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_span_table_has_people_mentions_and_the_exports_own_fields(annotated, tmp_path, name):
    own = {"topic": "=lungs", "question_fields": {"date": "May", "score": 9}}
    own["answer_fields"] = [{"date": "June", "score": 2}, {}]
    row = table([annotated, replace(with_people(annotated), extra=own)], tmp_path / name)[4]
    assert {column: row[column].lstrip("'") for column in list(row)[11:]} == {
        **{"asker": "person 1", "author": "person 2", "mentions": "inhaling (advised, helped)"},
        **{"thread_date": "May", "thread_score": "9", "topic": "=lungs"},
        **{"date": "June", "answer_score": "2"},
    }


def test_a_stopped_xlsx_export_leaves_no_text_behind(tmp_path):
    script = """
import os, signal, sys
from spacy_peranssumm.formats.sheets import workbook
from spacy_peranssumm.outputs import Output
with Output("out.xlsx").file() as draft, workbook(draft) as add_sheet:
    sheet = add_sheet("spans", ["text"])
    for _ in range(500):
        sheet.append(["private words " * 9])
    os.kill(os.getpid(), signal.SIGTERM)
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert (run.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])


@pytest.mark.parametrize("room", [3000, 40_000])
def test_a_full_disk_gives_one_line(save, tmp_path, room):
    spans = [Span(0, at, at + 1, "CAUSE", "x") for at in range(200 if room > 3000 else 1)]
    path = save(Thread(["x" * 200], spans=spans).to_json())

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    run = peranssumm("convert", path, "-o", tmp_path / "out.xlsx", preexec_fn=limit)
    assert (run.returncode, list(tmp_path.iterdir())) == (2, [path])
    assert run.stderr.splitlines() == [
        f"peranssumm: {tmp_path / 'out.xlsx'}: File too large; make room and try again."
    ]
