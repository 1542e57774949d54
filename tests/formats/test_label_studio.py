import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support.cli import call

from spacy_peranssumm import write_threads


@pytest.fixture
def task(annotated, tmp_path):
    write_threads([annotated], tmp_path / "tasks.json", "label-studio")
    return json.loads((tmp_path / "tasks.json").read_text())[0]


def exported(task, *annotations):
    return [{"id": 1, "data": task["data"], "annotations": list(annotations), "predictions": [4]}]


def region(task, words, label, units=len):
    text = task["data"]["text"]
    start = units(text[: text.index(words)])
    value = {"start": start, "end": start + units(words), "labels": [label]}
    return {
        "type": "labels",
        "from_name": "label",
        "value": value | {"text": words.replace("\n", "\\n")},
    }


def texts(thread):
    return [(span["answer"], span["text"]) for span in thread["spans"]]


def test_tasks_fit_the_config(annotated, save, tmp_path):
    odd = replace(annotated.spans[0], label='A "<&>"')
    threads = save(replace(annotated, spans=[*annotated.spans, odd]).to_record())
    run = call("convert", threads, "--to", "label-studio", "--label-config", tmp_path / "c.xml")
    [task], config = json.loads(run.stdout), ElementTree.parse(tmp_path / "c.xml").getroot()
    assert odd.label in [label.get("value") for label in config.iter("Label")]
    tags = {element.get("name"): element.tag.lower() for element in config}
    for result in task["predictions"][0]["result"]:
        assert (tags[result["from_name"]], tags[result["to_name"]]) == (result["type"], "text")
    variables = {value[1:] for element in config if (value := element.get("value", "x"))[0] == "$"}
    assert variables == {"question", "context", "text"} <= task["data"].keys()


def test_accepting_the_predictions_changes_nothing(read, task, annotated):
    assert read(exported(task, task["predictions"][0])) == ([annotated.to_record()], [])


def test_corrections_come_back_with_citations_that_still_hold(read, task):
    _, suggestion, experience, *summaries = task["predictions"][0]["result"]
    summaries[2]["value"]["text"] = ["One person had it for weeks."]
    [thread], _ = read(exported(task, {"result": [experience, suggestion, *summaries]}))
    assert texts(thread) == [(0, "Try steam."), (1, "I had it for weeks.")]
    assert thread["summaries"] == {
        "SUGGESTION": "Steam.",
        "EXPERIENCE": "One person had it for weeks.",
    }
    assert thread["citations"] == {"SUGGESTION": [{"start": 0, "end": 6, "spans": [0]}]}


@pytest.mark.parametrize("units", [len, lambda text: len(text.encode("utf-16-le")) // 2])
def test_offsets_after_emoji_in_either_unit(read, task, units):
    regions = [region(task, words, "CAUSE", units) for words in ("😀 Dry", "it. \nTry", "weeks.")]
    [thread], _ = read(exported(task, {"result": regions}))
    assert texts(thread) == [(0, "😀 Dry"), (0, "it.\r\nTry"), (1, "weeks.")]


def test_a_region_across_answers_is_split(read, task):
    across = region(task, "steam.\n\n[Answer 2]\nI had ", "CAUSE")
    [thread], _ = read(exported(task, {"result": [across]}))
    assert texts(thread) == [(0, "steam."), (1, "I had")]


def test_the_latest_annotation_counts_and_an_unchecked_task_is_not_gold(read, task):
    old, new = (
        {"result": [region(task, words, "CAUSE")], "updated_at": f"2026-01-0{day}T00:00:00Z"}
        for day, words in ((1, "Dry"), (2, "air"))
    )
    skipped = {"result": [], "was_cancelled": True, "updated_at": "2027"}
    threads, _ = read(exported(task, new, old, skipped) + exported(task, skipped) + exported(task))
    assert texts(threads[0]) == [(0, "air")]
    assert ["spans" in thread for thread in threads] == [True, False, False]


def test_exports_that_cannot_be_trusted_are_bad_records(read, task):
    shifted = region(task, "steam", "CAUSE")
    shifted["value"]["start"] -= 7
    edited = {"data": task["data"] | {"text": "Other"}, "annotations": []}
    threads, bad = read([*exported(task, {"result": [shifted]}), edited, task["data"]])
    assert threads == []
    for item, cause in zip(bad, ["does not match", "was changed", "JSON-MIN"], strict=True):
        assert cause in item.cause


def test_predictions_edited_in_the_task_file_count(read, task):
    del task["predictions"][0]["result"][:2]
    [thread], _ = read([task])
    assert texts(thread) == [(1, "I had it for weeks.")]
