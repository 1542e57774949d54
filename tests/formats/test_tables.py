import csv
import gzip
import io
import tracemalloc

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spacy_peranssumm import InputError
from spacy_peranssumm.formats import limits, roles
from spacy_peranssumm.formats.reading import read_threads

HEADER = ["thread_id", "title", "question", "answer_id", "answer", "votes"]
ROWS = [
    [1, "Cough?", "For weeks.", 10, 'It’s "dry air", José;\ntry steam.', 3],
    [2, "Rash?", "", 11, "=cream, twice a day", 0],
    [1, "Cough?", "For weeks.", 12, "Honey", ""],
]
THREADS = [
    {
        "id": "1",
        "question": "Cough?",
        "context": "For weeks.",
        "answers": ['It’s "dry air", José;\ntry steam.', "Honey"],
        "answer_ids": ["10", "12"],
        "answer_fields": [{"votes": "3"}, {}],
    },
    {
        "id": "2",
        "question": "Rash?",
        "context": "",
        "answers": ["=cream, twice a day"],
        "answer_ids": ["11"],
        "answer_fields": [{"votes": "0"}],
    },
]


def delimited(rows=(HEADER, *ROWS), separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet():
    rows = [
        dict(zip(HEADER, [*row[:5], None if row[5] == "" else float(row[5])], strict=True))
        for row in ROWS
    ]
    pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


SAVED_AS = {
    "csv": delimited,
    "tsv": lambda: delimited(separator="\t"),
    "semicolons": lambda: "sep=;\n" + delimited(separator=";"),
    "Excel CSV UTF-8": lambda: delimited().replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel CSV": lambda: delimited().replace("\n", "\r\n").encode("cp1252"),
    "Excel Unicode text": lambda: delimited(separator="\t").encode("utf-16"),
    "Macintosh line ends": lambda: delimited().replace("\n", "\r"),
    "title and gaps": lambda: delimited([["Forum export, May"], [], HEADER, [""] * 6, *ROWS, []]),
    "other spelling": lambda: delimited(
        [[" Thread ID", "TITLE", "Question", "answerId", "Answer ", "votes"], *ROWS]
    ),
    "joined files": lambda: delimited([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "merged cells": lambda: delimited([HEADER, ROWS[0], ["", "", "", *ROWS[2][3:]], ROWS[1]]),
    "totals": lambda: delimited([HEADER, *ROWS, ["Total", "", "", "", "", 3]]),
    "pandas ids": lambda: delimited([HEADER, *([float(row[0]), *row[1:]] for row in ROWS)]),
    "gzip": lambda: gzip.compress(delimited().encode()),
    "xlsx": lambda: workbook(notes=[["Read me"]], data=[["Export"], [], HEADER, *ROWS]),
    "parquet": parquet,
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_reads_the_same(read, form):
    assert read(SAVED_AS[form]()) == (THREADS, [])


def answers(result):
    threads, bad = result
    return [thread["answers"] for thread in threads], [item.place.split(", ")[-1] for item in bad]


@pytest.mark.parametrize(
    "table",
    [
        "question,answer\nA?,x\nB?,z\nA?,y\n",
        "id,question,answer\n1,A?,x\n2,B?,z\n3,A?,y\n",
        "id,question,answer\n1,Help,x\n2,Help,z\n1,Help,y\n",
        "Context,Response\nA?,x\nB?,z\nA?,y\n",
        "post_id,comment_id,body\n1,a,x\n2,b,z\n1,c,y\n",
    ],
)
def test_rows_are_grouped_by_what_the_table_offers(read, table):
    assert answers(read(table)) == ([["x", "y"], ["z"]], [])


def test_unusual_columns_need_flags_and_the_message_says_so(read):
    table = "Faden;Frage;Antwort\n1;Husten?;Tee\n"
    with pytest.raises(InputError, match=r"'Faden', 'Frage', 'Antwort'.*--answer-column"):
        read(table)
    with pytest.raises(InputError, match="no column 'Antworten'"):
        read(table, answer_column="Antworten")
    threads, _ = read(
        table, thread_column="faden", question_column="Frage", answer_column="Antwort"
    )
    assert threads == [{"id": "1", "question": "Husten?", "context": "", "answers": ["Tee"]}]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("question,answer,Answer", "two columns"),
        ("thread_id,start,end,label,text", "holds spans"),
    ],
)
def test_tables_that_would_be_misread_are_refused(read, header, cause):
    with pytest.raises(InputError, match=cause):
        read(f"{header}\n{header.upper()}")


@pytest.mark.parametrize(
    "row", [b"1,A?,tea, honey", b"1", b",B?,tea", b'1,A?,"tea', b'1,A?,"a "b" c"', b"1,A?,\xff"]
)
def test_a_bad_row_is_named_and_the_others_go_on(read, row):
    table = b'qid,question,answer\n1,A?,"two\nlines \xc3\xa9"\n%s\n1,A?,x\n2,B?,"y, z"\n' % row
    assert answers(read(table)) == ([["two\nlines é", "x"], ["y, z"]], ["line 4"])


def test_tab_separated_text_needs_no_quoting(read):
    table = 'question\tanswer\nA?\t"Rest" is best\nA?\t"Ice\nA?\tx\n'
    assert answers(read(table)) == ([['"Rest" is best', '"Ice', "x"]], [])


@pytest.mark.parametrize("encoding", ["mac_roman", "cp1252"])
@pytest.mark.parametrize("plain_rows", [0, 2000])
def test_excels_code_pages_are_told_apart(read, encoding, plain_rows):
    text = "Don’t take aspirin, it’s risky."
    rows = [["question", "answer"], *[["A?", "Drink more water."]] * plain_rows, ["B?", text]]
    assert read(delimited(rows).encode(encoding))[0][-1]["answers"] == [text]


def test_another_code_page_is_read_when_named(read):
    table = "question,answer\nКашель?,Пейте тёплый чай с мёдом\n".encode("cp1251")
    assert answers(read(table)) == ([], ["line 2"])
    assert answers(read(table, encoding="cp1251")) == ([["Пейте тёплый чай с мёдом"]], [])


def test_cells_with_html_deletions_or_nothing(read):
    [thread, unanswered], _ = read(
        "qid,question,answer\n1,A?,<p>Tea &amp; rest</p><p>Ice</p>\n1,A?,[deleted]\n"
        "1,A?,keep it <120 & <b>low\n2,B?,\n"
        '1,A?,"<b>Ice</b>\nit"\n1,A?,R&D&not &gt;5\n'
    )
    assert thread["answers"] == [
        "Tea & rest\n\nIce",
        "keep it <120 & <b>low",
        "Ice\nit",
        "R&D&not >5",
    ]
    assert thread["left_out"] == {"deleted": 1}
    assert (unanswered["question"], unanswered["answers"]) == ("B?", [])


def test_a_long_answer_passes_and_a_thread_past_the_limit_does_not(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ANSWERS", 2)
    table = delimited([["question", "answer"], ["A?", "x" * 200_000], *[["B?", "y"]] * 3])
    assert answers(read(table)) == ([["x" * 200_000]], ["line 3"])


def test_a_note_beside_a_sheets_table_costs_no_row(read):
    [thread], _ = read(workbook(data=[["question", "answer"], ["A?", "x", "check this"]]))
    assert thread["answer_fields"] == [{"column 3": "check this"}]


def test_workbooks_that_need_a_word_from_the_user(read, monkeypatch):
    two = workbook(May=[HEADER, ROWS[0]], June=[HEADER, ROWS[1]])
    with pytest.raises(InputError, match="--sheet"):
        read(two)
    assert read(two, sheet="June") == (THREADS[1:], [])
    with pytest.raises(InputError, match="not a readable xlsx"):
        read(two[:-100])
    with pytest.raises(InputError, match="not a readable xlsx"):
        read(two.replace(b"xl/workbook.xml", b"xl/workbook.xml\xff", 1)[:-1] + b"\0")
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="save it as CSV"):
        read(two)


def test_scattered_rows_are_not_held_in_memory(save, monkeypatch):
    monkeypatch.setattr(roles, "_MOST_ROWS", 50)

    def peak(count):
        rows = ([number % count, "Q?", "word " * 1000] for number in range(2 * count))
        path = save(delimited([["qid", "question", "answer"], *rows]))
        tracemalloc.start()
        try:
            assert sum(len(thread.answers) == 2 for thread in read_threads(path)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Any one run may pay for a table of the interpreter's that happens to grow then.
    assert min(peak(300), peak(300)) < 1.2 * peak(120)
