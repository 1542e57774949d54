"""Each page of the manual works from top to bottom, and prints what it shows."""

import json
import re
from pathlib import Path

import pytest
import spacy.cli
from support.chat_server import ChatServer, prompt_of
from support.cli import call
from support.manual import PAGES, ROOT, Example, examples, name_of
from typer.testing import CliRunner

from spacy_peranssumm import Thread

OLLAMA = "http://localhost:11434/v1"


def reply(body):
    """For the prompts that the server's plain reply does not cover."""
    prompt = prompt_of(body)
    if things := re.findall(r"^(\d+)\. <thing>", prompt, re.MULTILINE):
        return json.dumps({number: ["advised"] for number in things})
    if "<first>" in prompt:
        return json.dumps({"reason": "They are alike.", "better": "tie"})
    if "<draft>" in prompt:
        return json.dumps({"guidelines": ["Use the passive."]})
    return "Someone gives advice on sleep." if "<document>" in prompt else None


def run_command(words):
    """What a terminal would show, less the progress lines of a slow run."""
    program, *arguments = words
    if program == "spacy":
        result = CliRunner().invoke(spacy.cli.app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output
    assert program == "peranssumm", f"mark this example as not run: {words}"
    result = call(*arguments)
    assert result.returncode == 0, result.stderr
    return re.sub(r"(?m)^So far: .*\n", "", result.stderr) + result.stdout


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """Runs examples in order in one folder, with a scripted server in Ollama's place."""
    for folder in ("corpus", "configs"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERANSSUMM_CACHE", str(tmp_path / "cache"))
    names = {}

    def run(example):
        if example.note.startswith("file: "):
            Path(example.note.removeprefix("file: ")).write_text(example.code, "utf-8")
        elif example.language == "json":
            assert Thread.from_record(record := json.loads(example.code)).to_record() == record
        elif example.language == "python":
            exec(example.code, names)
            printed = capsys.readouterr().out
            assert example.prints or not printed, "show what this example prints"
            return printed
        commands = [c for c in example.commands() if c[0] != "curl" and c != ["peranssumm", "test"]]
        return "".join(map(run_command, commands))

    def follow(chosen):
        for example in chosen:
            example.code = example.code.replace(OLLAMA, server.url)
            assert not re.search(r"base.url\W+http(?!://127\.0\.0\.1)", example.code)
            printed = run(example)
            assert not example.prints or example.is_shown_by(printed), printed

    with ChatServer(reply) as server:
        yield follow


def offline(page):
    return [e for e in examples(page) if not e.note.startswith(("not run", "needs "))]


@pytest.mark.parametrize("page", list(filter(offline, PAGES)), ids=name_of)
def test_the_examples_print_what_is_shown(page, follow):
    follow(offline(page))


def test_the_guide_on_a_public_corpus(follow):
    corpus = ROOT / "assets/counsel_chat.csv"
    if not corpus.is_file():
        pytest.skip("CounselChat comes with `spacy project assets --extra`")
    Path(corpus.name).symlink_to(corpus)
    needing = [e for page in PAGES for e in examples(page) if e.note.startswith("needs ")]
    assert {example.note for example in needing} == {"needs assets/counsel_chat.csv"}
    follow(needing)


TABLE = """item people advised warned helped failed harmed blamed unclear
zinc *     11       8      .      4      1      .      .       .
tea         6       2      .      4      .      .      .       .

Counted in 67 answers.
"""


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ("zinc *     11       8", "zinc 12 7", True),
        ("67", "66", True),
        ("8      .", ".      8", False),
        ("zinc", "salt", False),
        ("67", "30", False),
        ("advised warned", "warned advised", False),
        ("tea         6       2      .      4      .      .      .       .\n", "", False),
    ],
)
def test_counts_that_vary_may_differ_only_a_little(old, new, passes):
    example = Example("", "sh", "peranssumm findings", TABLE, counts_vary=True)
    assert old in TABLE and example.is_shown_by(TABLE.replace(old, new)) is passes
