"""The output folder: the record of a run, its checkpoints, and in the end the model."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from ...errors import InputError, SetupError, check_release
from ...llm.templates import TrainedPrompts
from ...outputs import Output, digest

Report = dict[str, Any]

_VERSION = 1
_PLOTS = ("lengths.png", "reward.png")


@dataclass
class Checkpoint:
    """`history` has one row a step. `best` is the best validated adapter of reinforcement."""

    history: list[dict[str, float]] = field(default_factory=list)
    adapter: dict[str, Any] = field(default_factory=dict)
    optimizer: dict[str, Any] = field(default_factory=dict)
    best: dict[str, Any] = field(default_factory=dict)
    best_step: int = 0
    collapse: str | None = None
    finished: bool = False
    seconds: float = 0.0

    def save(self, path: Path) -> None:
        tensors: dict[str, torch.Tensor] = {}

        def set_aside(tensor: torch.Tensor) -> dict[str, str]:
            name = str(len(tensors))
            tensors[name] = tensor.detach().to("cpu", copy=True).contiguous()
            return {"tensor": name}

        fields = json.dumps(vars(self), default=set_aside)
        with Output(path).file() as draft:
            try:
                save_file(tensors, draft, {"version": str(_VERSION), "fields": fields})
            except SafetensorError as error:
                raise SetupError(
                    f"{path} cannot be written ({error}); make room and run the command again."
                ) from error

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """A new one if there is no file."""
        if not path.is_file():
            return cls()
        try:
            with safe_open(path, "pt") as file:
                stored = file.metadata()
                check_release(path, int(stored["version"]), _VERSION)

                def put_back(node: dict[str, Any]) -> Any:
                    return file.get_tensor(node["tensor"]) if "tensor" in node else node

                return cls(**json.loads(stored["fields"], object_hook=put_back))
        except SafetensorError as error:
            raise SetupError(f"{path}: the checkpoint is damaged; use --restart.") from error


class RunFolder:
    """`stages.json` is both the report and the record that a rerun resumes from."""

    def __init__(self, path: Path, inputs: Iterable[Path | None] = (), force: bool = False) -> None:
        self.path, self._force = path, force
        self._output = Output(path, inputs=inputs)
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
            check_release(self._report, report["version"], _VERSION)
            return report
        self._output.check_folder()
        if set(self.path.glob("*")) - {self._work} and not self._force:
            raise InputError(
                f"{self.path} already exists and is no fine-tuning run; choose a new folder, or "
                "add --force to write into it."
            )
        return None

    def write(self, report: Report) -> None:
        with Output(self._report, inputs=self._output.inputs).file(within=self._work) as draft:
            draft.write_text(json.dumps({"version": _VERSION} | report, indent=2) + "\n", "utf-8")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The checkpoints go once the run has finished."""
        self._work.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._output.restrict(self.path)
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
        self._check_ours(report["files"], report)
        self.write(report | {"fingerprint": None, "finished": False})
        for name in (*report["files"], *_PLOTS):
            (self.path / Path(name).name).unlink(missing_ok=True)
        for checkpoint in self._work.glob("*.safetensors"):
            checkpoint.unlink()

    def publish(self, model: Any, tokenizer: Any, prompts: TrainedPrompts, report: Report) -> None:
        with self._output.folder() as draft:
            model.save_pretrained(draft)
            tokenizer.save_pretrained(draft)
            prompts.save(draft)
            digests = {file.name: digest(file) for file in sorted(draft.iterdir())}
            self._check_ours(digests, report)
            report |= {"files": list(digests), "digests": digests}
            self.write(report)

    def _check_ours(self, names: Iterable[str], report: Report) -> None:
        """Refuse to lose a file that the user added or edited. 0.1.0 recorded only the names."""
        for file in filter(Path.is_file, (self.path / name for name in names)):
            recorded = report.get("digests", {}).get(file.name)
            is_ours = digest(file) == recorded if recorded else file.name in report["files"]
            if not is_ours and not self._force:
                raise InputError(
                    f"{file} is not as finetune wrote it; move it, or add --force to replace it."
                )
