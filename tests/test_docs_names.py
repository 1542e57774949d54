"""What the manual names exists, also where an example needs too much to be run."""

import json
import pkgutil
import re
import shlex
import tomllib

import pytest
import spacy
import srsly
import typer.main
from support.manual import PAGES, ROOT, anchors, examples, inline_code, name_of, prose

from spacy_peranssumm.cli.app import app
from spacy_peranssumm.llm import ChatSettings
from spacy_peranssumm.models.hub import PINS

REFERENCE = ROOT / "docs/reference"
PROJECT = srsly.read_yaml(ROOT / "project.yml")


def commands(page, start):
    inline = [part for code in inline_code(page) for part in code.split(" && ")]
    found = [words for example in examples(page) for words in example.commands()]
    found += [shlex.split(code) for code in inline if code.startswith(start)]
    return [words for words in found if " ".join(words).startswith(start)]


def flags(words):
    return {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_and_their_flags(page):
    for _, *words in commands(page, "peranssumm "):
        command = typer.main.get_command(app)
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        if hasattr(command, "commands"):
            assert words[:1] in ([], ["test"], ["COMMAND"]), words
        known = {flag for param in command.params for flag in (*param.opts, *param.secondary_opts)}
        assert flags(words) <= {"--help", *known}
    for _, script, *words in commands(page, "python benchmarks/"):
        source = (ROOT / script).read_text("utf-8")
        assert [flag for flag in flags(words) if f'"{flag}"' not in source] == []
    for _, _, _, *words in commands(page, "spacy project run "):
        assert words[0] in {*PROJECT["workflows"], *(c["name"] for c in PROJECT["commands"])}
        assert flags(words) <= {f"--vars.{name}" for name in PROJECT["vars"]}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "corpus/README.md"], ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_the_source_names_real_pages():
    files = [ROOT / "project.yml", *ROOT.glob("benchmarks/*.py")]
    files += ROOT.glob("spacy_peranssumm/**/*.py")
    named = {n for file in files for n in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named and named <= set(map(name_of, PAGES))


def test_the_python_names():
    parts = prose(REFERENCE / "api.md").partition("## Parts that work alone")[2]
    names = re.findall(r"`(\w+(?:\.\w+)+)`", parts)
    assert names and all(pkgutil.resolve_name(f"spacy_peranssumm.{name}") for name in names)


def test_the_default_settings():
    real = {f"llm.{name}": value for name, value in vars(ChatSettings()).items()}
    for pipeline in ("cascade", "llm"):
        config = spacy.util.load_config(ROOT / "configs" / pipeline / "config.cfg")
        real |= {f"vars.{name}": value for name, value in config["vars"].items()}
    rows = re.findall(
        r"\| `((?:llm|vars)\.\w+)` \| `?([^\s`]+)`? \|", prose(REFERENCE / "settings.md")
    )
    assert len(rows) > 10
    for name, shown in rows:
        assert real[name] == (shown if isinstance(real[name], str) else json.loads(shown)), name


def test_every_pinned_download_is_listed():
    assert set(PINS) <= set(inline_code(REFERENCE / "privacy.md"))


def test_the_map_of_the_source_follows_the_layers():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    layers = [set(layer.split(" | ")) for layer in contracts["contracts"][0]["layers"]]
    parts = re.findall(r"`(\w+)(?:/|\.py)`(?=[^\n]*\|[^\n]*\|)", prose(REFERENCE / "source.md"))
    assert set(parts) == {
        module.name for module in pkgutil.iter_modules([ROOT / "spacy_peranssumm"])
    } - {"__main__"}
    depths = [next(n for n, layer in enumerate(layers) if part in layer) for part in parts]
    assert depths == sorted(depths)
