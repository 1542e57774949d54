"""PUMA and the submission format."""

import json

import pytest

from spacy_peranssumm import InputError, Thread, write_threads
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.formats.scored import read_scored
from spacy_peranssumm.labels import PERSPECTIVES

RAW = (
    "uri: 12\nquestion: Sore knee?\ncontext: \nanswer_0: Ice helps. Rest it\n"
    "answer_1: Mine healed. Rest it\nGOLD LABELS"
)
STRINGS = {
    "INFORMATION": [": Ice helps. Rest it"],
    "SUGGESTION": ["Rest it"],
    "CAUSE": ["Zebras vex quickly"],
}
PUMA = {
    "uri": "12",
    "question": "Sore knee?",
    "context": "",
    "answers": ["Ice helps. \n\nRest it", "Mine healed. Rest it"],
    "labelled_answer_spans": {
        label: [{"txt": text, "label_spans": [RAW.rindex("Rest it"), 0]} for text in texts]
        for label, texts in STRINGS.items()
    },
    "labelled_summaries": {"SUGGESTION_SUMMARY": "Rest.", "CAUSE_SUMMARY": ""},
    "raw_text": RAW,
}


def test_puma_strings_are_placed_by_text_and_hint_or_counted(save):
    [thread] = load_threads(save([PUMA]))
    assert [(span.label, span.answer, span.text) for span in thread.spans] == [
        ("INFORMATION", 0, "Ice helps. \n\nRest it"),
        ("SUGGESTION", 1, "Rest it"),
    ]
    assert thread.annotation_counts == {"unplaced_spans": 1}
    assert (thread.id, thread.summaries) == ("12", {"SUGGESTION": "Rest."})


@pytest.mark.parametrize("missing", [(), ("uri",), ("labelled_answer_spans", "labelled_summaries")])
def test_no_gold_travels_with_an_unlabelled_puma_thread(save, missing):
    record = {key: value for key, value in PUMA.items() if key not in missing} | {"fold": 2}
    [thread] = load_threads(save([record]))
    assert thread.unlabelled().to_record().keys() - {"id"} == {
        "question",
        "context",
        "answers",
        "fold",
    }


def test_puma_is_scored_by_its_strings_as_given(save):
    [scored] = read_scored(save([PUMA]))
    assert (scored.spans, scored.summaries, scored.format) == (
        STRINGS,
        {"SUGGESTION": "Rest."},
        "puma",
    )


def test_a_submission_has_the_shape_that_the_official_scorer_indexes(save, tmp_path):
    write_threads(load_threads(save([PUMA])), tmp_path / "out.json", "submission")
    assert json.loads((tmp_path / "out.json").read_text()) == [
        {
            "uri": 12,
            "spans": {label: [] for label in PERSPECTIVES}
            | {"INFORMATION": ["Ice helps. Rest it"], "SUGGESTION": ["Rest it"]},
            "summaries": dict.fromkeys(PERSPECTIVES, "") | {"SUGGESTION": "Rest."},
        }
    ]


def test_threads_and_their_submission_score_alike(annotated, save, tmp_path):
    threads = [annotated, annotated, Thread(["x"], "007").failed("timed out")]
    threads += load_threads(save([PUMA | {"uri": 12}]))
    found = []
    for format in ("threads", "submission"):
        write_threads(threads, tmp_path / format, format)
        found.append(
            [(s.id, s.spans, s.summaries, s.error) for s in read_scored(tmp_path / format)]
        )
    assert found[0] == found[1]
    assert [(id, error) for id, _, _, error in found[1][:3]] == [
        (7, None),
        (7, None),
        ("007", "timed out"),
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"uri": 1, "spans": {"CAUSE": "one string"}},
        {"uri": 1, "spans": {}, "summaries": {"CAUSE": ["a list"]}},
        {"spans": {}},
        PUMA | {"labelled_answer_spans": {"CAUSE": ["bare"]}},
    ],
)
def test_malformed_gold_is_refused_with_its_place(save, record):
    with pytest.raises(InputError, match=r"line 2 \(item 1\)"):
        read_scored(save([record]))


def test_the_tasks_own_sample(shared_data):
    gold = read_scored(shared_data / "scorer" / "sample_gold.json")
    assert [thread.id for thread in gold] == [504766, 1564117]
    assert sum(len(texts) for thread in gold for texts in thread.spans.values()) == 17
