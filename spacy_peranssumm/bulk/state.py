"""The folder beside an output that says which run wrote it."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import SetupError
from ..formats.writing import run_folder

VERSION = 1


@dataclass(frozen=True)
class RunState:
    """The last two fields are for outputs that are exported whole rather than line by line."""

    fingerprint: str
    format: str
    export_digests: list[str] = field(default_factory=list)
    input_digest: str | None = None


class StateFolder:
    def __init__(self, output: Path) -> None:
        self._output = output
        self.path = run_folder(output)
        self.staged = self.path / "threads.jsonl"
        self.replies = self.path / "replies"
        self._record = self.path / "run.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process ends, however it ends."""
        self.path.mkdir(mode=0o700, exist_ok=True)
        lock = FileLock(self.path / "lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise SetupError(
                f"{self._output} is being written by another run; wait for it or stop it."
            ) from None
        try:
            yield
        finally:
            if not self._record.exists() and not self._has_replies():
                shutil.rmtree(self.path, ignore_errors=True)
            lock.release()

    def read(self) -> RunState | None:
        if not self._record.exists():
            return None
        try:
            fields = json.loads(self._record.read_bytes())
            if fields.pop("version") > VERSION:
                raise SetupError(
                    f"{self._output} was begun by a newer release; upgrade, or name another output."
                )
            return RunState(**fields)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise SetupError(
                f"{self._record} is damaged; name another output, or delete this one "
                f"and {self.path}."
            ) from error

    def write(self, state: RunState) -> None:
        draft = self._record.with_suffix(".draft")
        with draft.open("w", encoding="utf-8") as file:
            json.dump({"version": VERSION} | asdict(state), file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._record)

    def discard_texts(self) -> None:
        """Once the output is complete, no other copy of the threads stays behind."""
        self.staged.unlink(missing_ok=True)
        if self.replies.exists():
            shutil.rmtree(self.replies)

    def _has_replies(self) -> bool:
        return any(path.is_file() for path in self.replies.rglob("*"))
