import json
from types import SimpleNamespace

import pytest

pytest.importorskip("trl")

from spacy_peranssumm import InputError, SetupError


def pairs_of(stage):
    return list({id(pair): pair for batch in stage.batches for pair in batch}.values())


def test_a_pair_too_long_for_a_stage_is_left_out_and_counted(start, tmp_path):
    everything = pairs_of(start(tmp_path).plan.stages[0])
    limit = sorted(pair.tokens for pair in everything)[len(everything) // 8]
    limits = {"stage1__max_tokens": limit, "stage2__min_tokens": limit + 1}
    said = []
    first, second, _ = start(
        tmp_path, say=said.append, stage2__longest_share=1, **limits
    ).plan.stages
    short = {p.prompt: p.reply_ids for p in everything if p.tokens <= limit}
    long = {p.prompt: p.reply_ids for p in everything if p.tokens > limit}
    assert short and long
    assert {p.prompt: p.reply_ids for p in pairs_of(first)} == short
    assert {p.prompt: p.reply_ids for p in pairs_of(second)} == long
    assert said[-3].endswith(f"left out: {len(long)} too long, 0 too short.")


def test_stage2_can_take_the_longest_share(start, tmp_path):
    first, second, _ = start(tmp_path, stage2__longest_share=0.25).plan.stages
    lengths = sorted(pair.tokens for pair in pairs_of(first))
    assert sorted(p.tokens for p in pairs_of(second)) == lengths[3 * len(lengths) // 4 :]


def test_a_token_budget_bounds_a_stage(start, tmp_path):
    stage = start(tmp_path, stage1__token_budget=1500).plan.stages[0]
    assert 750 < sum(pair.tokens for batch in stage.batches for pair in batch) <= 1500
    assert len(start(tmp_path, stage1__token_budget=1).plan.stages[0].batches) == 1


def test_the_prompt_is_a_setting(start, tmp_path):
    own = tmp_path / "own.jinja"
    own.write_text("{{ label }}: {{ passages | join }}")
    openings = [
        start(tmp_path / "out", model__prompt=style).plan.scored["validation"][0].prompt[:14]
        for style in ("plain", "structured", str(own))
    ]
    assert openings[:2] == ["Summarize thes", "Summarize the "]
    assert openings[2] in ("SUGGESTION: Yo", "EXPERIENCE: I ")


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"stage1__max_tokens": 5}, InputError, "no training pair has a length that stage1 takes"),
        ({"validation__max_tokens": 5}, InputError, "every validation pair is too long"),
        ({"stage2__modules": "c_fc"}, SetupError, "cannot take an adapter"),
        ({"stage1__rank": 10**9}, SetupError, r"stage1 needs about [\d.]+ GB"),
        ({"model__prompt": "fancy"}, SetupError, "no such prompt"),
        ({"model__name": "/no/such/model"}, SetupError, "could not load"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(
    start, tmp_path, settings, error, message
):
    with pytest.raises(error, match=message):
        start(tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_a_full_disk_is_refused(start, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(SetupError, match="GB of disk"):
        start(tmp_path / "new" / "out")


def test_test_data_that_is_trained_on_is_refused(tiny, start, tmp_path):
    test = tmp_path / "test.jsonl"
    copy = json.loads(tiny.threads.read_text().splitlines()[0]) | {"id": "new"}
    test.write_text(tiny.test.read_text() + json.dumps(copy))
    with pytest.raises(InputError, match="it shares 2 pairs with"):
        start(tmp_path / "out", test=test)


def test_too_few_pairs_are_refused(start, tmp_path):
    pairs = tmp_path / "pairs.jsonl"
    pairs.write_text('{"text": "One document.", "summary": "One."}\n' * 20)
    with pytest.raises(InputError, match="at least 5 different"):
        start(tmp_path / "out", pairs)
