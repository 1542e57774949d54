"""The output folder: the record of a run, its checkpoints, and in the end the model."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...errors import InputError, SetupError
from ...llm.trained import TrainedPrompts

Report = dict[str, Any]

_VERSION = 1
_PLOTS = ("lengths.png", "reward.png")


class RunFolder:
    """`stages.json` is both the report and the record that a rerun resumes from."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lengths_plot, self.reward_plot = (path / name for name in _PLOTS)
        self._report = path / "stages.json"
        self._work = path / ".finetune"

    def checkpoint(self, stage: str) -> Path:
        return self._work / f"{stage}.safetensors"

    def read(self) -> Report | None:
        """None for a new run. Raises InputError if the place holds anything but a run of ours."""
        try:
            report = json.loads(self._report.read_bytes()) if self._report.is_file() else None
        except ValueError:
            report = None
        if isinstance(report, dict) and {"version", "fingerprint"} <= set(report):
            if report["version"] > _VERSION:
                raise SetupError(f"{self._report}: a later release wrote this; upgrade.")
            return report
        if self.path.is_file() or set(self.path.glob("*")) - {self._work}:
            raise InputError(
                f"{self.path} already exists and is no fine-tuning run; choose a new folder."
            )
        return None

    def write(self, report: Report) -> None:
        draft = self._work / self._report.name
        draft.write_text(json.dumps({"version": _VERSION} | report, indent=2) + "\n", "utf-8")
        draft.replace(self._report)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The checkpoints go once the run has finished."""
        self._work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._work / "lock").acquire(timeout=0)
        except Timeout:
            raise SetupError(f"{self.path}: another run is writing there; wait for it.") from None
        try:
            with lock:
                yield
        finally:
            if (report := self.read()) and report["finished"]:
                shutil.rmtree(self._work)

    def clear(self, report: Report) -> None:
        """Removes what an earlier run wrote, and nothing else."""
        self.write(report | {"fingerprint": None, "finished": False})
        for name in (*report["files"], *_PLOTS):
            (self.path / Path(name).name).unlink(missing_ok=True)
        for checkpoint in self._work.glob("*.safetensors"):
            checkpoint.unlink()

    def publish(self, model: Any, tokenizer: Any, prompts: TrainedPrompts, report: Report) -> None:
        draft = self._work / "model"
        shutil.rmtree(draft, ignore_errors=True)
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        prompts.save(draft)
        # config.json goes last: with it, the folder passes for a model.
        files = sorted(draft.iterdir(), key=lambda file: (file.name == "config.json", file.name))
        self.write(report | {"files": [file.name for file in files]})
        report["files"] = [file.replace(self.path / file.name).name for file in files]
