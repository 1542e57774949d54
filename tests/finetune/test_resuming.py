import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytest.importorskip("trl")

import torch
from typer.testing import CliRunner

from spacy_peranssumm import InputError, SetupError
from spacy_peranssumm.adapt.finetune.folder import Checkpoint, RunFolder
from spacy_peranssumm.cli.app import app
from spacy_peranssumm.llm.templates import trained_prompts

VERSION_1 = Path(__file__).with_name("version_1")


def test_a_killed_run_resumes_to_the_model_of_a_calm_one(tiny, tuned, tmp_path, monkeypatch):
    command = ["finetune", tiny.threads, "-o", tmp_path, "--recipe", tiny.recipe]
    command = [*map(str, command), "--test", str(tiny.test)]
    with subprocess.Popen([sys.executable, "-m", "spacy_peranssumm", *command]) as process:
        while process.poll() is None and not RunFolder(tmp_path).checkpoint("stage1").exists():
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "config.json").exists()

    save = Checkpoint.save

    def interrupted_in_reinforcement(checkpoint, path):
        save(checkpoint, path)
        if path.stem == "reinforcement" and len(checkpoint.history) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", interrupted_in_reinforcement)
    second, third = (CliRunner().invoke(app, [*command, "--price", "3"]) for _ in range(2))
    assert second.exit_code and "stage1 goes on after step" in second.stderr
    assert third.exit_code == 0 and "reinforcement goes on after step 3" in third.stderr
    assert "| stage2 " in third.stdout and "at 3 a device-hour" in third.stderr

    rows = json.loads((tmp_path / "stages.json").read_text())["stages"]
    assert [r.get("history") for r in rows] == [r.get("history") for r in tuned.report["stages"]]
    calm, resumed = ((f / "model.safetensors").read_bytes() for f in (tuned.folder, tmp_path))
    assert resumed == calm


def test_a_finished_run_is_not_repeated_or_replaced(tiny, tuned, start):
    written = (tuned.folder / "model.safetensors").stat().st_mtime_ns
    again = start(tuned.folder, test=tiny.test, run__micro_batch_tokens=99).finish()
    assert again["stages"] == tuned.report["stages"]
    for changed in (
        start(tuned.folder, test=tiny.test, stage2__rank=3),
        start(tuned.folder, test=tiny.test, model__prompt="structured"),
        start(tuned.folder, tiny.test, test=tiny.threads),
    ):
        with pytest.raises(InputError, match="--restart"):
            changed.finish()
    with pytest.raises(InputError, match="the model to start from"):
        start(tuned.folder, model__name=str(tuned.folder))
    assert (tuned.folder / "model.safetensors").stat().st_mtime_ns == written
    assert not (tuned.folder / ".finetune").exists()


def test_a_lost_adapter_is_not_passed_over(tiny, tuned, start, tmp_path):
    report = json.loads((tuned.folder / "stages.json").read_text())
    (tmp_path / "stages.json").write_text(json.dumps(report | {"finished": False}))
    with pytest.raises(InputError, match=r"stage1\.safetensors is missing"):
        start(tmp_path, test=tiny.test).finish()


def test_other_files_are_never_overwritten(tiny, start, tmp_path):
    (tmp_path / "stages.json").write_text('{"mine": true}')
    for output in (tmp_path, tiny.threads, tiny.threads.parent):
        with pytest.raises(InputError, match=r"is no fine-tuning run|is a file"):
            start(output)


def test_two_runs_cannot_share_a_folder(start, tmp_path):
    with RunFolder(tmp_path).locked(), pytest.raises(SetupError, match="another run is writing"):
        start(tmp_path).finish()


def test_files_of_version_1_open():
    checkpoint = Checkpoint.load(VERSION_1 / "stage1.safetensors")
    assert checkpoint.history == [{"loss": 2.5}]
    assert torch.equal(checkpoint.adapter["lora_A"], torch.ones(1, 2))
    assert checkpoint.optimizer["0"]["step"] == 1
    assert RunFolder(VERSION_1).read()["stages"][0]["name"] == "base"
    assert trained_prompts(str(VERSION_1)).document == "Summarize: {{ text }}"


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "cut").write_bytes((VERSION_1 / "stage1.safetensors").read_bytes()[:-4])
    with pytest.raises(SetupError, match="damaged; use --restart"):
        Checkpoint.load(tmp_path / "cut")


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_the_paper_recipe_is_refused_without_a_gpu(tiny, tmp_path):
    command = ["finetune", str(tiny.threads), "-o", str(tmp_path / "out"), "--recipe", "paper"]
    with pytest.raises(SetupError, match="needs a CUDA GPU"):
        CliRunner().invoke(app, command, catch_exceptions=False)
    assert not (tmp_path / "out").exists()
