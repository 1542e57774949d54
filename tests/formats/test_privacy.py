"""Pseudonyms and --redact."""

import csv
import hashlib
import json
import stat
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import call

from spacy_peranssumm import Mention, Span, Thread, read_threads
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.formats.redaction import redacted
from spacy_peranssumm.threads import Citation

HEADER = "qid,question,Post Author,answer,Username,E-mail,Full Name,contact,topic\n"


def export(*names):
    rows = (f"1,Cough?,asker7,Tea {n}.,{name},x@example.com,Jo Example,jo@example.org,lungs\n"
            for n, name in enumerate(names))  # fmt: skip
    return HEADER + "".join(rows)


def test_people_get_pseudonyms_and_their_names_go(read):
    [thread], _ = read(export("ann", "bob", "Ann", "[deleted]", "Anonymous", "asker7"))
    ann, bob, ann_again, deleted, anonymous, asker = thread["authors"]
    assert ann == ann_again != bob != asker == thread["asker"]
    assert deleted is anonymous is None
    assert thread["answer_fields"][0] == {"topic": "lungs"}
    assert not [word for word in ("ann", "asker7", "example") if word in json.dumps(thread).lower()]


def test_a_column_of_names_stays_when_asked_for(read):
    [thread], _ = read(export("ann"), keep_column=["username"])
    assert thread["answer_fields"] == [{"Username": "ann", "topic": "lungs"}]


def test_names_beside_whole_threads_go_unless_they_are_results(read):
    record = {"answers": ["Tea"], "author": "ann", "email": "a@example.com", "topic": "lungs"}
    [new, result], _ = read([record, record | {"spans": []}])
    assert new.keys() - result.keys() == {"asker"}
    assert result.keys() - new.keys() == {"author", "email", "spans"}


def test_files_converted_apart_agree_on_who_is_who(read):
    [first], [second] = (read(export(*names))[0] for names in (["ann", "bob"], ["cy", "ann"]))
    assert first["authors"][0] == second["authors"][1]
    assert len({*first["authors"], *second["authors"]}) == 3
    assert read(export("ann"), site="other")[0][0]["authors"] != first["authors"][:1]


def test_two_stack_exchange_sites_do_not_share_a_member_12(read):
    dump = """<posts><row Id="1" PostTypeId="1" CreationDate="{}" Title="A?" OwnerUserId="12"/>
    <row Id="2" PostTypeId="2" ParentId="1" Body="Tea" OwnerUserId="12"/></posts>"""
    [one], [other] = (read(dump.format(year), "Posts.xml")[0] for year in (2015, 2016))
    assert [one["asker"]] == one["authors"] != other["authors"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep the key elsewhere")
def test_a_pseudonym_depends_on_a_private_key_that_is_made_once(read, monkeypatch, tmp_path):
    monkeypatch.delenv("PERANSSUMM_PSEUDONYM_KEY")
    found = []
    for home in ("mine", "mine", "theirs"):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / home))
        found += read(export("ann"))[0][0]["authors"]
    assert found[0] == found[1] != found[2]
    assert stat.S_IMODE((tmp_path / "mine/spacy_peranssumm/pseudonym.key").stat().st_mode) == 0o600
    assert found[0][-6:] not in hashlib.sha256(b"ann").hexdigest()


MEMBERS = ["karen1515", "sleepyjane", "Margaret", "Hope", "melatonin", "Ozempic", "Will", "B12"]
MASKED = {
    "Write to jo.smith+x@mail.example.co.uk.": "Write to [email].",
    "jo (at) example (dot) com or jo at example dot com": "[email] or [email]",
    "Call (212) 555-0147, +44 7911 123456 or 07911 123456.": "Call [phone], [phone] or [phone].",
    "Text me on 555-0147. 415.555.2671 works too": "Text me on [phone]. [phone] works too",
    "Ask u/some_one or @jo_smith, my insta is jo.sm1th": "Ask [handle] or [handle], my insta is [handle]",  # noqa: E501
    "See https://forum.example/members/jo.12/ or facebook.com/jo.": "See [profile] or [profile].",
    "Thanks Karen! karen1515 and SleepyJane are right.": "Thanks [name]! [name] and [name] are right.",  # noqa: E501
    "Hi Hope, do as Margaret does.\n\nWill": "Hi [name], do as [name] does.\n\n[name]",
}
KEPT = [
    "Take 250 500 1000 mg, then 250-500-1000, (1200-1500 a day), or 0.125 0.25 0.5 mg @bedtime.",
    "From 2019-03-04 to 04.05.2021, 12/03/2020 at 08:30:17.023168, in 1931-1932, 5 mg @8pm.",
    "It was 120/80 130/85, then 101 102 99 104, and 12,000-15,000. PMID 31234567.",
    "Try melatonin. Melatonin, Ozempic and B12 helped. I hope it will. Hope it goes well.",
    "Call 988, 116 123, 1-800-273-8255, 0800 689 5652, 13 11 14 or text HOME to 741741.",
    "https://www.nhs.uk/conditions/flu/ and doi 10.1016/S0140-6736(00)04560-8",
]


def test_details_are_masked_and_doses_dates_drugs_and_crisis_lines_are_not(save):
    texts = [*MASKED, *KEPT]
    rows = [["Sleep?", text, MEMBERS[n % len(MEMBERS)]] for n, text in enumerate(texts)]
    with (path := save("")).open("w", newline="") as file:
        csv.writer(file).writerows([["question", "answer", "author"], *rows])
    run = call("convert", path, "--redact")
    assert json.loads(run.stdout)["answers"] == [*MASKED.values(), *KEPT]
    assert "Masked: [email] 3, [profile] 2, [handle] 3, [phone] 5, [name] 6." in run.stderr


def test_results_are_masked_by_their_pseudonyms_and_lose_old_name_fields(save):
    [thread] = load_threads(save("question,answer,author\nA?,x,jo_77\nA?,Ask jo_77 or bo_8.,cy"))
    record = thread.to_record() | {"spans": [], "answer_fields": [{"user": "bo_8", "n": "1"}, {}]}
    masked = json.loads(call("convert", save(record), "--redact").stdout)
    assert masked["answers"][1] == "Ask [name] or [name]."
    assert (masked["answer_fields"], masked["authors"]) == ([{"n": "1"}, {}], thread.authors)


def test_a_field_of_who_did_something_goes_and_one_of_what_did_it_stays():
    kept = {"labelled_by": "model", "caused_by": "dust", "sortedBy": "new", "baby": "6 weeks"}
    names = ["checked_by", "seen_by", "writtenBy", "Flagged by", "editedby", "given_by_id"]
    thread = Thread(["Tea."], spans=[], extra=kept | dict.fromkeys(names, "Jo Example"))
    assert next(read_threads([thread], redact=True)).extra == kept


def test_only_whoever_wrote_a_post_is_its_author(read):
    header = "question,answer,caused_by,flagged_by,posted_by\n"
    [thread], _ = read(f"{header}Cough?,Tea.,dust,cy,ann\nCough?,Rest.,dust,cy,bob")
    assert len(set(thread["authors"])) == 2
    assert thread["answer_fields"] == [{"caused_by": "dust"}] * 2


def test_examples_that_are_not_masked_are_not_sent_with_redact(save):
    bank = save({"answers": ["Ask jo@example.com"], "spans": []}, "bank.json")
    run = call("annotate", bank, "--redact", "--pipeline", "llm", "--examples", bank)
    assert (run.returncode, "convert --redact" in run.stderr) == (2, True)


PIECES = st.lists(st.sampled_from(["jo@example.com", "😀", "tea", "+44 7911 123456"]), min_size=1)


@given(PIECES, st.data())
def test_spans_mentions_and_citations_keep_their_words(pieces, data):
    first = data.draw(st.integers(0, len(pieces) - 1))
    last = data.draw(st.integers(first, len(pieces) - 1))
    text, words = "; ".join(pieces), "; ".join(pieces[first : last + 1])
    start = sum(len(piece) + 2 for piece in pieces[:first])
    end = start + len(words)
    [masked] = redacted(
        [
            Thread(
                [text],
                spans=[Span(0, start, end, "CAUSE", words)],
                mentions=[Mention(0, start, end, words, words.replace("@", " "))],
                summaries={"CAUSE": text},
                citations={"CAUSE": [Citation(start, end, (0,))]},
            )
        ]
    )
    wanted = words.replace("jo@example.com", "[email]").replace("+44 7911 123456", "[phone]")
    [cited] = masked.citations["CAUSE"]
    assert masked.spans[0].text == masked.mentions[0].item == wanted
    assert masked.summaries["CAUSE"][cited.start : cited.end] == wanted
    assert Thread.from_record(masked.to_record()) == masked == next(redacted([masked]))


@pytest.mark.parametrize(("start", "end"), [(0, 3), (5, 9), (3, 14)])
def test_a_span_inside_an_address_shows_none_of_it(start, end):
    text = "jo@example.com helps"
    [masked] = redacted([Thread([text], spans=[Span(0, start, end, "CAUSE", text[start:end])])])
    assert masked.spans[0].text == "[email]"


def test_records_in_memory_are_masked_as_their_file_would_be():
    rows = [
        {"question": "Cough?", "answer": "Tea, as jo_77 says.", "author": "cy_1"},
        {"question": "Fever?", "answer": "Rest.", "author": "jo_77"},
    ]
    assert next(read_threads(rows, redact=True)).answers == ["Tea, as [name] says."]
