"""The steps of project.yml. It has no conditionals, so its variables become commands here."""

import argparse
import shlex
import subprocess
import sys
from dataclasses import dataclass, fields
from pathlib import Path

from ..errors import InputError, PerAnsSummError
from ..local.sources import TRAINING_BANKS
from ..resources import CORPUS, STARTER_BANK
from ..retrieval import standalone
from .project_files import carried_banks, is_saved_pipeline, puma_gold, puma_train

OUTPUTS = Path("outputs")
_BANK, _GOLD, _VECTORS = (OUTPUTS / name for name in ("bank.jsonl", "gold.jsonl", "vectors.npz"))
_STEPS = ("convert", "embed", "index", "serve", "annotate", "evaluate", "report")
# `peranssumm` exits with 1 when some threads failed and the rest are written.
_WRITTEN = (0, 1)


@dataclass(frozen=True)
class Project:
    """The fields are project.yml's variables, as text. A step returns its exit status."""

    puma: str
    gold: str
    bank: str
    pipeline: str
    model: str
    base_url: str
    settings: str
    name: str
    metrics: str
    allow_overlap: str
    embedder: str
    embed_python: str
    trust_remote_code: str

    def convert(self) -> int:
        gold = self._gold_file()
        return self._convert_bank() or _peranssumm("convert", gold, "-o", _GOLD, "--to=threads")

    def embed(self) -> int:
        return self._convert_bank() or self._standalone("embed", _BANK, "-o", _VECTORS)

    def index(self) -> int:
        return _peranssumm("index", self._bank_file() or STARTER_BANK, "--vectors", _VECTORS)

    def serve(self) -> int:
        return self._standalone("serve")

    def annotate(self) -> int:
        """Always afresh, so never stale. The reply cache keeps that from costing anything."""
        named = {"examples": self._bank_file(), "model": self.model, "base-url": self.base_url}
        options = [f"--{option}={value}" for option, value in named.items() if value]
        options += [f"--set={setting}" for setting in self.settings.split()]
        options += [f"--pipeline={self.pipeline}", "--restart"]
        before = self._predicted()
        try:
            return _peranssumm("annotate", self._gold_file(), "-o", self._predictions, *options)
        finally:
            if self._predicted() != before:
                self._scores.unlink(missing_ok=True)
                self._page.unlink(missing_ok=True)

    def evaluate(self) -> int:
        self._scores.unlink(missing_ok=True)
        options = [f"--metrics={self.metrics}", *(f"--bank={bank}" for bank in self._seen())]
        options += ["--allow-overlap"] if _is_true(self.allow_overlap) else []
        return self._derive(self._scores, "evaluate", self._gold_file(), *options)

    def report(self) -> int:
        self._page.unlink(missing_ok=True)
        return self._derive(self._page, "report", "--gold", self._gold_file())

    def _derive(self, output: Path, command: str, *options: object) -> int:
        if (status := self.annotate()) not in _WRITTEN:
            return status
        return _peranssumm(command, self._predictions, *options, "-o", output) or status

    def _convert_bank(self) -> int:
        return _peranssumm(
            "convert", self._bank_file() or STARTER_BANK, "-o", _BANK, "--to=threads"
        )

    def _standalone(self, *arguments: object) -> int:
        trust = ["--trust-remote-code"] if _is_true(self.trust_remote_code) else []
        python = Path(self.embed_python or sys.executable).expanduser()
        return _run(python, standalone.__file__, *arguments, f"--model={self.embedder}", *trust)

    def _gold_file(self) -> Path:
        if self.gold:
            return Path(self.gold).expanduser()
        return puma_gold(self.puma) if self.puma else CORPUS / "test_threads.jsonl"

    def _bank_file(self) -> Path | None:
        """None when the pipeline keeps its own examples."""
        if self.bank not in ("auto", "own"):
            return Path(self.bank).expanduser()
        if self.bank == "auto" and self.puma and not is_saved_pipeline(self.pipeline):
            return puma_train(self.puma)
        return None

    def _seen(self) -> list[Path]:
        """Where the pipeline may have met the gold threads."""
        banks = list(TRAINING_BANKS)  # A fitted tagger starts from the shipped weights.
        if bank := self._bank_file():
            banks.append(bank)
        elif is_saved_pipeline(self.pipeline):
            learned = OUTPUTS / f"{self.name}.trained-on.jsonl"
            banks += carried_banks(Path(self.pipeline), self._gold_file(), learned)
        return banks

    def _predicted(self) -> bytes | None:
        return self._predictions.read_bytes() if self._predictions.exists() else None

    @property
    def _predictions(self) -> Path:
        return OUTPUTS / f"{self.name}.jsonl"

    @property
    def _page(self) -> Path:
        return OUTPUTS / f"{self.name}.html"

    @property
    def _scores(self) -> Path:
        return Path("metrics", f"{self.name}.json")


def _is_true(value: str) -> bool:
    if value.lower() not in ("true", "false"):
        raise InputError(f"{value!r} is neither true nor false; correct the variable.")
    return value.lower() == "true"


def _peranssumm(*arguments: object) -> int:
    return _run(sys.executable, "-m", "spacy_peranssumm", *arguments)


def _run(*arguments: object) -> int:
    command = [str(argument) for argument in arguments]
    print(shlex.join(command), file=sys.stderr, flush=True)
    return subprocess.call(command)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=_STEPS)
    for variable in fields(Project):
        parser.add_argument(f"--{variable.name}", default="")
    variables = vars(parser.parse_args(arguments))
    step = variables.pop("step")
    try:
        return getattr(Project(**variables), step)()
    except (PerAnsSummError, OSError) as error:
        print(f"peranssumm: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
