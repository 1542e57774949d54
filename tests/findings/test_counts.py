import random
from dataclasses import replace

import pytest
from support.mentions import marked

from spacy_peranssumm import InputError, Thread, count_findings
from spacy_peranssumm.findings import Findings
from spacy_peranssumm.labels import STANCES

LONG = "I would really urge you to give {kratom|advised} a fair try before anything else."


def by_item(*threads, **settings):
    return {row["item"]: row for row in count_findings(threads, **{"least": 1} | settings)}


def test_a_row_counts_people_and_opens_to_its_quotations():
    first = marked(
        "Sleep matters. Try {Advil|advised}.",
        "Really, {ibuprofen|advised helped} works.",
        "{Ibuprofen|harmed} hurt my stomach.",
        id="42",
        authors=["a", "a", "b"],
        answer_ids=["p1", "p2", "p3"],
    )
    second = marked("Maybe {ibuprofen|}.", "See a {GP|advised}.", id=43, authors=["a", "c"])
    (row,) = count_findings([first, second])
    evidence = row.pop("evidence")
    assert row == dict.fromkeys(STANCES, 0) | {
        "item": "ibuprofen",
        "names": ["ibuprofen", "Advil"],
        **{"people": 2, "answers": 4, "threads": 2, "unit": "people", "out_of": 3},
        **{"advised": 1, "helped": 1, "harmed": 1, "unclear": 1, "contested": True},
    }
    assert evidence[0] == {
        **{"thread": "42", "answer": 0, "start": 19, "end": 24, "stances": ["advised"]},
        **{"quote": "Try Advil.", "text": "Advil", "post": "p1", "author": "a", "position": 0},
    }


def test_a_quotation_keeps_the_heading_that_gives_its_stance():
    thread = marked("Good luck with it all.\n\nAvoid:\n- {sugar|warned}\n\nRest well.")
    assert by_item(thread)["sugar"]["evidence"][0]["quote"] == "Avoid:\n- sugar"


def test_a_long_quotation_loses_whole_sentences():
    opening = "If you have had this for " + "weeks and " * 40 + "weeks, read on."
    thread = marked(f"{opening} Then try {{zinc|advised}}.")
    assert by_item(thread)["zinc"]["evidence"][0]["quote"] == "Then try zinc."


def test_a_word_that_names_nothing_alone_counts_only_in_a_longer_name():
    names = ["foods", "fried foods", "time", "time off", "back", "back brace"]
    thread = marked(*(f"{{{name}|advised}}" for name in names))
    assert set(by_item(thread)) == {"fried food", "time off", "back brace"}


@pytest.mark.parametrize(("name", "other"), [("sun exposure", "sunexposure"), ("praying", "pray")])
def test_a_row_takes_its_plainest_name_even_if_that_is_the_rarer(name, other):
    answers = [f"{{{wording}|advised}} {n}" for n, wording in enumerate([other, other, name])]
    assert list(by_item(marked(*answers))) == [name]


def test_a_line_break_makes_no_new_wording():
    thread = marked("Try {fish\noil|advised}.", "{Fish oil|helped} works.")
    assert by_item(thread)["fish oil"]["names"] == ["fish oil"]


def test_rows_rank_by_people_and_not_by_posts():
    answers = [f"{{Kratom|advised}}, take {n}." for n in range(5)] + ["{Yoga|advised}."] * 2
    assert list(by_item(marked(*answers, authors=list("aaaaabc")))) == ["yoga", "kratom"]


def test_without_authors_the_columns_count_answers_and_the_notes_say_so():
    rows = count_findings([marked("Try {zinc|advised}.", "Try {zinc|advised}.", id=1)] * 2)
    assert (rows[0]["people"], rows[0]["advised"], rows[0]["unit"]) == (None, 2, "answers")
    assert "count answers" in rows.notes[1]


def test_each_unsigned_answer_is_a_person():
    thread = marked(
        "{Zinc|advised} 1", "{Zinc|advised} 2", "{Zinc|advised} 3", authors=["a", None, None]
    )
    assert by_item(thread)["zinc"]["people"] == 3


@pytest.mark.parametrize(
    ("first", "second", "people"),
    [
        ("Try {kratom|advised}.", "Try {kratom|advised}.", 2),
        (LONG, LONG.upper().replace("ADVISED", "advised"), 1),
        (LONG, f"{LONG} Who says so?", 1),
        ("Try {kratom|advised}.", "> Try {kratom|advised}.\n\nWhy?", 1),
        ("Try {kratom|advised} daily.", "You said “try {kratom|advised} daily”. Why?", 1),
        ("Try {kratom|advised} daily.", "[quote=a]Try {kratom|advised} daily.[/quote] Why?", 1),
        ("Try {kratom|advised}.", "~~Try {kratom|advised}.~~ Sorry, wrong thread.", 1),
        ("Try {kratom|advised}.", 'Your "{kratom|failed}" did nothing.', 2),
        ("Try {kratom|advised}.", ">5 g of {kratom|harmed} made me sick.", 2),
    ],
)
def test_quoted_and_copied_words_are_nobodys_second_vote(first, second, people):
    assert by_item(marked(first, second, authors=["a", "b"]))["kratom"]["people"] == people


def test_a_double_post_a_pasted_post_and_a_thread_exported_twice_count_once():
    thread = marked("Try {zinc|advised}.", "try {zinc|advised}!", LONG, id=1, authors=list("aab"))
    rescraped = marked("Try {zinc|advised}.", "A later reply.", id=1, authors=list("ac"))
    elsewhere = marked(LONG, question="Another question?", id=3)
    rows = count_findings([thread, replace(thread, id=2), rescraped, elsewhere], least=1)
    assert [row["answers"] for row in rows] == [1, 1]
    assert "1 duplicate thread; 3 duplicate answers" in " ".join(rows.notes)


@pytest.mark.parametrize(
    ("stances", "contested"),
    [
        (["helped", "failed"], True),
        (["helped harmed", "helped harmed", "helped"], False),
        (["advised"] * 4 + ["warned"], False),
        (["advised", "blamed", ""], False),
    ],
)
def test_an_item_is_contested_when_different_people_take_different_sides(stances, contested):
    answers = [f"{{Zinc|{stance}}} {number}" for number, stance in enumerate(stances)]
    assert by_item(marked(*answers))["zinc"]["contested"] is contested


@pytest.mark.parametrize(("against", "contested"), [(1, False), (2, True)])
def test_one_stance_that_a_model_judged_makes_no_side(against, contested):
    stances = ["helped"] * 2 + ["failed"] * against
    thread = marked(*(f"{{Zinc|{stance}}} {number}" for number, stance in enumerate(stances)))
    judged = [replace(mention, extra={"stance_model": "m"}) for mention in thread.mentions]
    assert by_item(replace(thread, mentions=judged))["zinc"]["contested"] is contested


def test_the_denominator_names_failed_threads_and_missing_replies():
    thread = marked(
        "{It|helped} works.", "Hello.", authors=["a", "b"], left_out={"not_exported": 926}
    )
    rows = count_findings([thread, Thread(["x"], error="no reply"), {"answers": 3}], least=1)
    assert not rows
    notes = " ".join(rows.notes)
    for fact in ("2 answers by 2 people in 1 thread", "1 thread that failed", "926 not exported"):
        assert fact in notes
    assert (rows.coverage.unreadable_records, rows.coverage.vague_mentions) == (1, 1)


def test_a_thread_in_another_language_is_left_out_and_not_guessed_at():
    answer = "Te recomiendo que pruebes la melatonina y que hables con tu médico sobre el insomnio."
    rows = count_findings([Thread([answer], question="¿Qué puedo hacer para dormir?")], least=1)
    assert not rows and "1 thread not in English" in rows.notes[2]


def test_a_foreign_answer_in_an_english_thread_is_not_in_the_denominator():
    foreign = "Te recomiendo que pruebes la melatonina y que hables con tu médico del insomnio."
    english = ["You should try {zinc|advised} for this.", "I hope that it gets better for you."]
    rows = count_findings([marked(*english, foreign, question="What can I do about it?")])
    assert rows.coverage.answers == 2 and "1 answer not in English" in rows.notes[2]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("melatonin", "malatonin"),
        ("escitalopram", "Lexipro"),
        ("hydroxyzine", "hydroxizine"),
        ("broccoli", "brocolli"),
        ("protein shake", "protien shakes"),
        ("tofacitinib", "tofacitnib"),
        ("chapstick", "chap stick"),
        ("pushing through", "push through"),
        ("pacing", "pace"),
    ],
)
def test_a_misspelling_joins_the_right_name(right, wrong):
    answers = [f"{{{name}|advised}} {n}" for n, name in enumerate([wrong, right, right])]
    assert {item: row["answers"] for item, row in by_item(marked(*answers)).items()} == {right: 3}


@pytest.mark.parametrize(
    "pair",
    """hydroxyzine/hydralazine, prednisone/prednisolone, vitamin B6/vitamin B12,
    vitamin D/vitamin E, citalopram/escitalopram, omeprazole/esomeprazole, quinine/quinidine,
    Lasix/Lasik, Celexa/Celebrex, rifampicin/rifamycin, Neupro/neuro, caring/car,
    otoscope/otoscopy,
    probiotic/prebiotic, hematologist/hepatologist, lactase/lactose, nitrate/nitrite, SSRI/SNRI,
    retinol/retinal, thiamine/theanine, Humalog/Humulin, walking/waking, omega 3/omega 6,
    hypothyroidism/hyperthyroidism, mitomycin/minomycin,
    nursing/nurse, screening/screen, ureteroscopy/urethroscopy""".split(","),
    ids=str.strip,
)
def test_different_things_are_never_joined_however_rare_one_is(pair):
    for common, rare in (names := pair.strip().split("/"), names[::-1]):
        answers = [f"{{{name}|advised}} {n}" for n, name in enumerate([common] * 9 + [rare])]
        assert len(by_item(marked(*answers))) == 2


def test_the_users_terms_merge_split_and_win():
    names = ["Advil", "aspirin", "Ozempic 1 mg", "Wegovy", "lexipro", "ibuprofeen"]
    thread = marked(*(f"{{{name}|advised}}" for name in names))
    terms = {"NSAIDs": ["ibuprofen", "Aspirin"], "Ozempic": [], "lexipro": []}
    answers = {item: row["answers"] for item, row in by_item(thread, terms=terms).items()}
    assert answers == {"NSAIDs": 3, "Ozempic": 1, "semaglutide": 1, "lexipro": 1}
    with pytest.raises(InputError, match="both 'a' and 'b'"):
        by_item(thread, terms={"a": ["zinc"], "b": ["Zinc"]})


def test_counts_agree_with_the_evidence_in_any_order_of_threads():
    draw = random.Random(0)
    threads = [
        marked(
            *(
                f"{n}: {{{draw.choice(['zinc', 'GP', 'doctor'])}|{draw.choice([*STANCES, ''])}}}"
                for n in range(3)
            ),
            id=number,
            question=str(number),
            authors=draw.choices("abcdefghijklmnop", k=3),
        )
        for number in range(100)
    ]
    findings = Findings()
    assert list(findings.watch(threads)) == threads
    rows = list(findings)
    assert sum(len(row["evidence"]) for row in rows) == 300
    for row in rows:
        for stance in STANCES:
            assert row[stance] == len(
                {e["author"] for e in row["evidence"] if stance in e["stances"]}
            )
        for entry in row["evidence"]:
            answer = threads[entry["position"]].answers[entry["answer"]]
            assert (
                answer[entry["start"] : entry["end"]] in row["names"] and entry["quote"] in answer
            )
    rest = {"evidence": None, "names": None}
    assert [row | rest for row in count_findings(threads[::-1])] == [row | rest for row in rows]
