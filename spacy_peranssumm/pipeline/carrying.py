"""What a saved pipeline carries with it, so that it loads without the files it was made from."""

import json
import shutil
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import srsly

from ..errors import InputError

Value = TypeVar("Value")

_FORMAT = 1
_MANIFEST = "carried.json"
_LOADING = threading.RLock()


class Carried(ABC, Generic[Value]):
    """A value made on first use from `source`, the setting that names it."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.held: Value | None = None
        self.is_saved_copy = False

    @property
    def at_hand(self) -> bool:
        """Whether `value` can be had without opening a file of the user's."""
        return self.held is not None or not self.source

    @property
    def value(self) -> Value:
        with _LOADING:
            if self.held is None:
                self.held = self.make()
            return self.held

    @abstractmethod
    def make(self) -> Value: ...

    @abstractmethod
    def write(self, path: Path) -> None: ...

    @abstractmethod
    def read(self, path: Path) -> Value: ...


class Carrier(ABC):
    """spaCy's serialization methods, for anything that carries values."""

    @abstractmethod
    def carried(self) -> dict[str, Carried[Any]]: ...

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        folder = Path(path)
        folder.mkdir(parents=True, exist_ok=True)
        for name, part in self.carried().items():
            part.write(folder / name)
        sources = {name: part.source for name, part in self.carried().items()}
        (folder / _MANIFEST).write_text(json.dumps({"format": _FORMAT, "sources": sources}))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """A setting that was overridden since saving wins over the saved copy."""
        folder = Path(path)
        saved = _saved_sources(folder) if folder.exists() else {}  # shipped configs carry nothing
        for name, part in self.carried().items():
            part.is_saved_copy = name in saved and saved[name] == part.source
            part.held = part.read(folder / name) if part.is_saved_copy else part.value
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder)
            files = (file for file in sorted(Path(folder).rglob("*")) if file.is_file())
            by_name = {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
            return srsly.msgpack_dumps(by_name)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        folder = Path(tempfile.mkdtemp()).resolve()
        # Models open their files on first use, so the folder lives as long as this object.
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        for name, content in srsly.msgpack_loads(data).items():
            file = (folder / name).resolve()
            if not file.is_relative_to(folder):
                raise InputError(f"The pipeline's bytes name a file outside it ({name}).")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        return self.from_disk(folder)


def _saved_sources(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{folder}: damaged; save the pipeline again.") from error
    if manifest["format"] > _FORMAT:
        raise InputError(f"{folder}: saved by a later spacy_peranssumm; upgrade it.")
    return manifest["sources"]
