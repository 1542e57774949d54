"""The steps of project.yml. It has no conditionals, so its variables become commands here."""

import argparse
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from ..errors import InputError, PerAnsSummError
from ..outputs import Output
from ..resources import CORPUS, STARTER_BANK, TRAINING_BANKS
from ..retrieval import standalone

OUTPUTS = Path("outputs")
_BANK, _GOLD, _VECTORS = (OUTPUTS / name for name in ("bank.jsonl", "gold.jsonl", "vectors.npz"))
_STEPS = ("convert", "embed", "index", "serve", "annotate", "evaluate", "report")
# `peranssumm` exits with 1 when some threads failed and the rest are written.
_WRITTEN = (0, 1)
# The shipped tagger on PUMA's dev part, as benchmarks/local_quality.py measures it.
REAL_TASK_A = 0.56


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
    force: str

    def convert(self) -> int:
        return self._convert_bank() or self._convert(self._gold_file(), _GOLD)

    def embed(self) -> int:
        return self._convert_bank() or self._standalone("embed", _BANK, *self._into(_VECTORS))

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
            return _peranssumm(
                "annotate", self._gold_file(), *options, *self._into(self._predictions)
            )
        finally:
            if self._predicted() != before:
                Output(self._scores, "evaluate").discard()
                Output(self._page, "report").discard()

    def evaluate(self) -> int:
        Output(self._scores, "evaluate").discard()
        options = [f"--metrics={self.metrics}", *(f"--bank={bank}" for bank in self._seen())]
        options += ["--allow-overlap"] if _is_true(self.allow_overlap) else []
        status = self._derive(self._scores, "evaluate", self._gold_file(), *options)
        if status in _WRITTEN and not (self.gold or self.puma):
            print(
                "\nThese threads are invented, and far easier than real ones. On real threads "
                f"(PUMA), the default pipeline has a TASK_A of {REAL_TASK_A:.2f}."
            )
        return status

    def report(self) -> int:
        Output(self._page, "report").discard()
        return self._derive(self._page, "report", "--gold", self._gold_file())

    def _derive(self, output: Path, command: str, *options: object) -> int:
        if (status := self.annotate()) not in _WRITTEN:
            return status
        return _peranssumm(command, self._predictions, *options, *self._into(output)) or status

    def _convert_bank(self) -> int:
        return self._convert(self._bank_file() or STARTER_BANK, _BANK)

    def _convert(self, source: Path, output: Path) -> int:
        return _peranssumm("convert", source, "--to=threads", *self._into(output))

    def _into(self, output: Path) -> list[object]:
        return [*(["--force"] if _is_true(self.force or "false") else []), "-o", output]

    def _standalone(self, *arguments: object) -> int:
        trust = ["--trust-remote-code"] if _is_true(self.trust_remote_code) else []
        python = Path(self.embed_python or sys.executable).expanduser()
        return _run(python, standalone.__file__, *arguments, f"--model={self.embedder}", *trust)

    def _gold_file(self) -> Path:
        if self.gold:
            return Path(self.gold).expanduser()
        return _puma_gold(self.puma) if self.puma else CORPUS / "test_threads.jsonl"

    def _bank_file(self) -> Path | None:
        """None when the pipeline keeps its own examples."""
        if self.bank not in ("auto", "own"):
            return Path(self.bank).expanduser()
        if self.bank == "auto" and self.puma and not _is_saved_pipeline(self.pipeline):
            return _puma_train(self.puma)
        return None

    def _seen(self) -> list[Path]:
        """Where the pipeline may have met the gold threads."""
        banks = list(TRAINING_BANKS)  # A fitted tagger starts from the shipped weights.
        if bank := self._bank_file():
            banks.append(bank)
        elif _is_saved_pipeline(self.pipeline):
            banks += sorted(Path(self.pipeline).glob("*/**/threads.jsonl"))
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


def _puma_gold(puma: str) -> Path:
    """The file that was named, or else a folder's test or validation file."""
    path = _existing(puma)
    if path.is_file():
        return path
    return _part(path, ["test", "valid", "validation", "val", "dev"], "name the file itself")


def _puma_train(puma: str) -> Path:
    path = _existing(puma)
    remedy = "set vars.bank to a labelled file, or to own for the pipeline's examples"
    return _part(path if path.is_dir() else path.parent, ["train"], remedy)


def _is_saved_pipeline(pipeline: str) -> bool:
    """A saved pipeline carries examples or weights of its own, unlike those in configs/."""
    return Path(pipeline, "peranssumm_spans").is_dir()


def _existing(puma: str) -> Path:
    path = Path(puma).expanduser()
    if not path.exists():
        raise InputError(f"{puma}: no such file or folder; correct vars.puma.")
    return path


def _part(folder: Path, names: Sequence[str], remedy: str) -> Path:
    files = {path.name.casefold(): path for path in folder.iterdir()}
    for filename in (name + suffix for name in names for suffix in (".json", ".jsonl")):
        if filename in files:
            return files[filename]
    wanted = " or ".join(f"{name}.json" for name in names)
    raise InputError(f"{folder}: it has no {wanted}; {remedy}.")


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
