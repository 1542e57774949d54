import gzip
import json
import sys

import pytest
from support.cli import call

from spacy_peranssumm import InputError
from spacy_peranssumm.formats import limits
from spacy_peranssumm.formats.reading import load_threads

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RECORDS = [
    {"id": 1, "question": "Café?", "context": "", "answers": ["Yes\u2028😀", ""], "site": "a"},
    {"id": "b", "question": "", "context": "", "answers": []},
]
FIRST, SECOND = (json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
LINES = FIRST + SECOND

SAVED_AS = {
    "lines": LINES,
    "windows": ("\n" + LINES + "\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": LINES.encode("utf-16"),
    "joined": FIRST.encode("utf-8-sig") + SECOND.encode("utf-8-sig"),
    "list": json.dumps(RECORDS),
    "indented list": json.dumps(RECORDS, indent=2),
    "list, an item a line": f"[\n{FIRST.strip()},\n{SECOND}]",
    "jq": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "pandas ids": LINES.replace('"id": 1', '"id": 1.0'),
    "gzip": gzip.compress(FIRST.encode()) + gzip.compress(SECOND.encode()),
    "zstd": zstd.compress(FIRST.encode()) + zstd.compress(SECOND.encode()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_reads_the_same(read, form):
    assert read(SAVED_AS[form]) == (RECORDS, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"answers": ["cut', "not valid JSON"),
        (b"{", "not valid JSON"),
        (b"[1, 2", "not valid JSON"),
        (b"oops", "not valid JSON"),
        (b"[1, 2, 3]", "must be a JSON object"),
        (b"[]", "must be a JSON object"),
        (b'{"answers": "one"}', "list of strings"),
        (b'{"answers": ["caf\xe9"]}', "--encoding"),
        (b'{"answers": [], "note": "\\ud83d"}', "surrogate"),
        (b'{"a":' * 100_000, "nested too deeply"),
        (b'{"uri": 1, "spans": {}, "summaries": {}}', "submission"),
    ],
    ids=lambda value: str(value[:20]),
)
@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_bad_line_is_named_and_the_others_go_on(read, line, cause, position):
    lines = [FIRST.encode(), SECOND.encode()]
    lines.insert(position, line + b"\n")
    threads, [bad] = read(b"".join(lines), "threads.jsonl")
    assert threads == RECORDS
    assert bad.place.endswith(f"threads.jsonl, line {position + 1}")
    assert cause in bad.cause


def test_a_bad_item_of_a_list_is_named_by_line_and_id(read):
    threads, [bad] = read(f'[\n{FIRST.strip()},\n{{"id": 9}},\n{SECOND}]')
    assert threads == RECORDS
    assert bad.place.endswith("line 3 (item 2)")
    assert bad.id == 9


def test_a_list_that_breaks_off_is_refused(read):
    with pytest.raises(InputError, match=r"line 4: .*not closed"):
        read(f"[\n{FIRST.strip()},\n{SECOND}")


@pytest.mark.parametrize("pack", [gzip.compress, zstd.compress])
@pytest.mark.parametrize("lines", [2, 20_000])
def test_a_cut_off_archive_never_passes_for_a_shorter_file(read, pack, lines):
    with pytest.raises(InputError, match="cut off"):
        read(pack(SECOND.encode() * lines)[:-9])


def test_unusable_files_are_explained(read, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_threads(tmp_path / "absent")
    with pytest.raises(InputError, match="save it as xlsx"):
        read(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
    with pytest.raises(InputError, match="not an encoding"):
        read(LINES, encoding="latin-99")
    assert read("") == ([], [])


def test_loading_stops_at_a_bad_record(save):
    with pytest.raises(InputError, match="line 2"):
        load_threads(save(FIRST + "{}\n"))


def test_large_threads_pass_and_those_past_a_limit_do_not(read):
    sizes = [(3000, 10), (1, 100_000), (20_001, 1), (1, 1_000_001), (11, 1_000_000)]
    lines = (json.dumps({"answers": ["x" * length] * count}) for count, length in sizes)
    threads, bad = read("\n".join(lines))
    assert [len(thread["answers"]) for thread in threads] == [3000, 1]
    assert [item.cause.split("than ")[1] for item in bad] == [
        "20,000 answers; split it",
        "1,000,000 characters; split it",
        "10,000,000 characters; split it",
    ]


def test_only_a_single_document_has_a_size_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARACTERS", 120)
    assert len(read(LINES * 10)[0]) == 20
    for form in ("list", "indented list"):
        with pytest.raises(InputError, match="JSON Lines"):
            read(SAVED_AS[form])


@pytest.mark.parametrize(
    "content", [b"{}\n" * 6_000_000, b"{}" * 6_000_000, b"[" + b"{},\n" * 500_000], ids=len
)
def test_millions_of_empty_records_give_one_line(save, content):
    run = call("convert", save(gzip.compress(content, 1)))
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1)
