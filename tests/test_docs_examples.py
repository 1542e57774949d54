import re
import shlex
from pathlib import Path

import pytest
import typer.main

from spacy_peranssumm.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    found = re.findall(
        rf"(<!-- not run -->\n)?```{language}\n(.*?)```", page.read_text("utf-8"), re.S
    )
    return [code for skipped, code in found if not skipped or language == "sh"]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    found = (re.search(r"(?:^|\| )(?:peranssumm|\./run(?! test)) ([^|>]*)", line) for line in lines)
    return [match[1] for match in found if match]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    (tmp_path / "corpus").symlink_to(ROOT / "corpus")
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


@pytest.mark.parametrize("line", [line for page in PAGES for line in commands(page)])
def test_commands_use_real_options(line):
    command, words = typer.main.get_command(app), shlex.split(line, comments=True)
    while words and words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    options = {"--help", *(o for p in command.params for o in (*p.opts, *p.secondary_opts))}
    assert not words or not hasattr(command, "commands") or words[0] in options
    assert {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)} <= options


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
