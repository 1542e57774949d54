import json

import pytest

pytest.importorskip("trl")

import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from spacy_peranssumm import SetupError
from spacy_peranssumm.adapt.finetune import reinforcement
from spacy_peranssumm.adapt.finetune.display import closing_lines, score_tables
from spacy_peranssumm.adapt.finetune.scores import ModelScorer, generate

PROJECTIONS = {f"{name}_proj" for name in ("q", "k", "v", "o", "gate", "up", "down")}
ADAPTED = {"stage1": PROJECTIONS, "stage2": {"up_proj", "down_proj"}, "reinforcement": PROJECTIONS}
CPU = torch.device("cpu"), torch.float32


def adapters_before(tuned, name):
    names = list(ADAPTED)[: list(ADAPTED).index(name)]
    return [(tuned.run.recipe.settings_of(n), tuned.checkpoints[n].adapter) for n in names]


def same_weights(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[k], other[k]) for k in one)


@pytest.mark.parametrize("name", ADAPTED)
def test_a_stage_changes_its_projections_and_nothing_else(tuned, name):
    earlier = adapters_before(tuned, name)
    own = tuned.run.recipe.settings_of(name), tuned.checkpoints[name].adapter
    before = tuned.run.base.load(*CPU, earlier).state_dict()
    after = tuned.run.base.load(*CPU, [*earlier, own]).state_dict()
    changed = {key.split(".")[-2] for key in before if not torch.equal(before[key], after[key])}
    assert changed == ADAPTED[name]


@pytest.mark.parametrize("name", ADAPTED)
def test_the_merge_keeps_the_outputs_of_the_trained_adapter(tuned, name):
    earlier = adapters_before(tuned, name)
    own = tuned.run.recipe.settings_of(name), tuned.checkpoints[name].adapter
    ids = torch.tensor([tuned.run.plan.scored["validation"][0].prompt_ids])
    with torch.no_grad():
        trained = tuned.trainers[name].model.eval()(input_ids=ids).logits
        merged = tuned.run.base.load(*CPU, [*earlier, own])(ids).logits
        without = tuned.run.base.load(*CPU, earlier)(ids).logits
    torch.testing.assert_close(merged, trained, atol=1e-3, rtol=0)
    assert (without - trained).abs().max() > 0.01


def test_stage1_is_rank_stabilized(tuned):
    settings = tuned.run.recipe.stage1
    adapted = tuned.trainers["stage1"].model
    scales = {m.scaling["default"] for m in adapted.modules() if hasattr(m, "lora_A")}
    assert scales == {settings.alpha / settings.rank**0.5}


def test_the_loss_is_on_the_whole_summary_and_the_end_of_turn_only(tuned):
    summaries = {
        pair.example.summary for batch in tuned.run.plan.stages[0].batches for pair in batch
    }
    learned = {
        tuned.run.base.tokenizer.decode(labels[labels != -100])
        for batch in tuned.batches
        for labels in batch["labels"]
    }
    assert learned == {f"{summary}<|end|>" for summary in summaries}


def test_reinforcement_weighs_whole_sequences_and_clips_high(tuned):
    trainer = tuned.trainers["reinforcement"]
    assert trainer.importance_sampling_level == "sequence"
    assert (trainer.epsilon_low, trainer.epsilon_high) == (0.2, 0.28)
    # Every second update reuses rollouts, without which the importance ratio would stay at 1.
    updates = [row for row in trainer.state.log_history if "loss" in row]
    assert ["reward" in row for row in updates] == [True, False] * 4


def test_rollouts_start_from_the_prompts_of_supervised_training(tuned):
    planned = [pair.prompt_ids for batch in tuned.run.plan.stages[2].batches for pair in batch]
    assert tuned.rollout_prompts == [ids for ids in planned for _ in range(4)]


def test_nothing_is_reported_to_a_tracker_or_the_hub(tuned):
    assert tuned.pings == []
    assert not any(t.args.report_to or t.args.push_to_hub for t in tuned.trainers.values())


def test_the_folder_is_an_ordinary_model_that_gives_the_reported_scores(tuned):
    model = AutoModelForCausalLM.from_pretrained(tuned.folder)
    tokenizer = AutoTokenizer.from_pretrained(tuned.folder)
    run = tuned.run
    scored = ModelScorer(run.plan, run.recipe, tokenizer, run.machine, run._watcher).of_model(model)
    (row,) = [row for row in tuned.report["stages"] if row["name"] == tuned.report["model"]]
    assert scored["validation"]["by_pair"] == row["validation"]["by_pair"]
    assert model.config.use_cache
    assert {"lengths.png", "reward.png"} < {file.name for file in tuned.folder.iterdir()}
    assert not (tuned.folder / ".finetune").exists()


def test_a_batch_gives_each_prompt_the_reply_it_gets_alone(tuned):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(tuned.folder), tuned.run.base.tokenizer
    pairs = tuned.run.plan.scored["validation"][:5]
    assert len({len(pair.prompt_ids) for pair in pairs}) > 1
    alone = [reply for pair in pairs for reply in generate(model, tokenizer, [pair], 20)]
    assert generate(model, tokenizer, pairs, 20) == alone


def test_stages_json_has_the_scores_of_the_base_and_each_stage(tuned):
    report = json.loads((tuned.folder / "stages.json").read_text())
    assert [row["name"] for row in report["stages"]] == ["base", *ADAPTED]
    for row in [*report["stages"], report["extractive"]]:
        for part in ("validation", "test"):
            for key in ("ROUGE1", "ROUGE2", "ROUGEL", "BLEU", "FAITHFULNESS"):
                assert 0 <= row[part][key] <= 1
    base, first = (row["test"] for row in report["stages"][:2])
    assert first["gain"]["value"] == pytest.approx(first["ROUGE1"] - base["ROUGE1"], abs=1e-5)
    assert first["gain"]["low"] > 0.2
    assert report["hours"] > 0
    assert report["cost"] == pytest.approx(2 * report["hours"])
    assert score_tables(report).count("| extractive ") == 2


def test_the_report_holds_none_of_the_data(tuned):
    assert "suggested" not in (tuned.folder / "stages.json").read_text()


def test_a_planted_collapse_stops_the_run_and_the_best_checkpoint_is_kept(
    tuned, start, tmp_path, monkeypatch
):
    validated, end_step = {}, reinforcement._Guard.end_step

    def end_step_then_break_the_policy(guard, **options):
        end_step(guard, **options)
        step = len(guard.checkpoint.history)
        validated[step] = guard.weights()
        if step == 4:
            # From here the policy writes one token over and over, up to the length limit.
            favoured = torch.zeros(guard.model.config.vocab_size)
            favoured[100] = 1000
            guard.model.get_output_embeddings().register_forward_hook(lambda m, i, o: o + favoured)

    monkeypatch.setattr(reinforcement._Guard, "end_step", end_step_then_break_the_policy)
    # Whether the stage is kept must not hang on the luck of four steps.
    scores = iter([0.9, 0.8])
    monkeypatch.setattr(ModelScorer, "average", lambda *_: next(scores))
    of_model, bonus = ModelScorer.of_model, iter([0, 1])

    def later_is_better(scorer, model):
        scored = of_model(scorer, model)
        scored["validation"]["AVERAGE"] += next(bonus)
        return scored

    monkeypatch.setattr(ModelScorer, "of_model", later_is_better)
    run = start(
        tmp_path,
        model__name=str(tuned.folder),
        run__stages="reinforcement",
        reinforcement__steps=50,
        collapse__window=1,
        collapse__reward_drop=1.0,
        collapse__overrunning_share=0.9,
    )
    report = run.finish()

    row = report["stages"][-1]
    assert len(row["history"]) == 5
    assert row["history"][-1] == {"reward": 0, "repeating": 1, "overrunning": 1}
    assert row["best_step"] == 2
    assert "stopped at step 5: 100% of the latest rollouts repeat" in next(closing_lines(report))
    published = load_file(tmp_path / "model.safetensors")
    best, last = (run.base.load(*CPU, [(run.recipe.reinforcement, validated[n])]) for n in (2, 5))
    assert same_weights(published, best.state_dict())
    assert not same_weights(published, last.state_dict())


def test_reinforcement_that_does_not_help_is_left_out(tuned, start, tmp_path):
    report = start(
        tmp_path,
        model__name=str(tuned.folder),
        run__stages="reinforcement",
        reinforcement__steps=2,
        reinforcement__learning_rate=5.0,
    ).finish()
    base, row = report["stages"]
    assert row["validation"]["AVERAGE"] < base["validation"]["AVERAGE"]
    assert (row["kept"], report["model"]) == (False, "base")
    assert same_weights(*(load_file(f / "model.safetensors") for f in (tmp_path, tuned.folder)))
    assert "does not beat base, and is left out" in next(closing_lines(report))


def test_supervised_training_that_diverges_writes_no_model(start, tmp_path):
    with pytest.raises(SetupError, match="stage1 diverged"):
        start(tmp_path, stage1__learning_rate=1e30).finish()
    assert not (tmp_path / "config.json").exists()
