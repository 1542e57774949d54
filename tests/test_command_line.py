import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from support.cli import call

from spacy_peranssumm.resources import CORPUS

SAMPLE = CORPUS / "sample_thread.jsonl"


def test_version():
    assert call("--version").stdout == f"peranssumm {version('spacy_peranssumm')}\n"


def test_help_starts_with_the_main_job_and_cuts_nothing_off():
    shown = call("--help").stdout
    assert re.findall(r"^  ([a-z]+)  ", shown, re.M)[:3] == ["annotate", "findings", "report"]
    for group in (shown, call("forecast", "--help").stdout, call("cache", "--help").stdout):
        assert "..." not in group.partition("\n")[2]


def test_running_out_of_memory_is_one_line(monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr("spacy_peranssumm.cli.convert.read_input", exhausted)
    run = call("convert", SAMPLE)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1) and "Memory ran out" in run.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["--version"], ["convert", SAMPLE]])
def test_a_full_disk_behind_standard_output_is_one_line(arguments):
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "spacy_peranssumm", *arguments]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 2 and re.fullmatch(r"peranssumm: .*make room.*\n", run.stderr)


def test_run_refuses_an_old_python_before_it_makes_anything(tmp_path):
    shutil.copy(CORPUS.parent / "run", tmp_path)
    old = tmp_path / "python3.9"
    old.write_text(
        f"#!{sys.executable}\nimport sys\nsys.version_info = (3, 9)\nexec(sys.argv[2])\n"
    )
    old.chmod(0o755)
    environment = os.environ | {"PYTHON": str(old)}
    run = subprocess.run([tmp_path / "run"], env=environment, capture_output=True, text=True)
    assert run.returncode == 2 and "3.11 or later" in run.stderr
    assert not (tmp_path / ".venv").exists()
