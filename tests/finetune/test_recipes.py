import pytest

from spacy_peranssumm import SetupError
from spacy_peranssumm.adapt.finetune.recipe import load_recipe

PUBLISHED = {
    "model": {"name": "Qwen/Qwen3-4B-Instruct-2507"},
    "data": {"interval": 0.8, "validation_share": 0.2},
    "stage1": {"rank": 256, "alpha": 32, "learning_rate": 2e-4, "batch_size": 32, "epochs": 2}
    | {"max_tokens": 16384},
    "stage2": {"rank": 32, "learning_rate": 2e-4, "batch_size": 32, "epochs": 1}
    | {"min_tokens": 10000, "max_tokens": 30000},
    "reinforcement": {"rank": 2, "alpha": 1, "learning_rate": 8e-5, "max_grad_norm": 0.2}
    | {"rollouts": 16, "temperature": 1, "max_tokens": 12000, "clip_high": 0.28, "steps": 500},
}


def test_paper_has_the_published_values():
    recipe = load_recipe("paper").model_dump()
    assert {s: {key: recipe[s][key] for key in PUBLISHED[s]} for s in PUBLISHED} == PUBLISHED


@pytest.mark.parametrize("name", ["paper", "cpu", "smoke"])
def test_every_shipped_recipe_has_every_stage(name):
    assert load_recipe(name).run.stages == ["stage1", "stage2", "reinforcement"]


def test_the_unified_stage_is_the_papers_ablation():
    recipe = load_recipe("paper", {"run.stages": "unified,reinforcement"})
    unified = recipe.settings_of(recipe.run.stages[0])
    assert (unified.rank, unified.epochs, unified.min_tokens) == (32, 3, 0)
    assert unified.modules == ["up_proj", "down_proj"]


def test_a_file_extends_another_beside_it(tmp_path):
    (tmp_path / "a.toml").write_text('extends = "cpu"\r\n[stage1]\r\nrank = 3', "utf-8-sig")
    (tmp_path / "b.toml").write_text('extends = "a.toml"\n[stage1]\nepochs = 7')
    stage = load_recipe(tmp_path / "b.toml", {"stage1.alpha": 5}).stage1
    assert (stage.rank, stage.epochs, stage.alpha, stage.batch_size) == (3, 7, 5, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "cpu"\n[stage1]\nrnak = 3', "stage1.rnak: no such setting"),
        ('extends = "cpu"\n[stage1]\nrank = 0', "stage1.rank: Input should be greater than 0"),
        ('extends = "cpu"\n[reinforcement]\nrollouts = 3', "updates_per_step must divide"),
        ('extends = "cpu"\n[run]\nstages = ["stage1", "stage1"]', "only once"),
        ('extends = "cpu"\nrank = 3', "rank must stand in a section"),
        ('extends = "gpu"', "no such recipe; give a TOML file or cpu, paper, smoke"),
        ('extends = "own.toml"', "extends itself"),
        ("[stage1]\nrank = 3", "model: Field required"),
        ("stage1: 3", "not UTF-8 TOML"),
    ],
)
def test_a_wrong_recipe_is_named(tmp_path, text, message):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(SetupError, match=message):
        load_recipe(tmp_path / "own.toml")
