"""What a saved pipeline carries with it, so that it loads without the files it was made from."""

import json
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from ..errors import InputError, SetupError, check_release
from ..formats.reading import load_threads
from ..labels import spelled_alike
from ..local.tagger import Tagger
from ..models.hub import copy_model_files, use_model_copies
from ..models.onnx_encoder import HeldEncoder
from ..resources import STARTER_BANK
from ..text.language import foreign_posts
from ..threads import Thread
from .docbin import docbin_threads

if TYPE_CHECKING:
    from ..retrieval.bank import ExampleBank
    from ..retrieval.embedders import Embedder

Value = TypeVar("Value")

_FORMAT = 1
_MANIFEST = "carried.json"
_OTHER_LANGUAGES = "fitted_on_other_languages"
_FOREIGN_SHARE = 0.1
_LOADING = threading.RLock()


class Part(ABC, Generic[Value]):
    """A value made on first use from `source`, the setting that names it."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.held: Value | None = None
        self.is_saved_copy = False

    @property
    def is_named(self) -> bool:
        """Whether the setting names something of the user's."""
        return bool(self.source)

    @property
    def at_hand(self) -> bool:
        """Whether `value` can be had without opening a file of the user's."""
        return self.held is not None or not self.is_named

    @property
    def value(self) -> Value:
        with _LOADING:
            if self.held is None:
                self.held = self.make()
            return self.held

    def fit(self, threads: Sequence[Thread]) -> None:
        """Learn from labelled threads, if this is a part that can."""

    def restore(self, path: Path, source: Any) -> None:
        """Take the copy that was saved at `path`, and was made from `source`."""
        self.held = self.read(path)
        self.source, self.is_saved_copy = source, True

    @abstractmethod
    def make(self) -> Value: ...

    @abstractmethod
    def write(self, path: Path) -> None: ...

    @abstractmethod
    def read(self, path: Path) -> Value: ...


class TextPart(Part[str]):
    """A template or guidelines. `default` is the source that they have unless one is named."""

    def __init__(
        self, source: str | None, read_source: Callable[[str], str], default: str | None = None
    ) -> None:
        super().__init__(source)
        self._read_source, self._default = read_source, default

    @property
    def is_named(self) -> bool:
        return self.source != self._default

    def make(self) -> str:
        return self._read_source(self.source) if self.source else ""

    def write(self, path: Path) -> None:
        path.write_text(self.value, encoding="utf-8")

    def read(self, path: Path) -> str:
        return path.read_text(encoding="utf-8")


class BankPart(Part["ExampleBank"]):
    def __init__(
        self,
        source: str | None,
        embedder: "Embedder",
        labels: Iterable[str],
        query: str = "question",
    ) -> None:
        super().__init__(source)
        self._embedder, self._labels, self._query = embedder, tuple(labels), query

    def make(self) -> "ExampleBank":
        return self._bank_of(
            load_threads(Path(self.source or STARTER_BANK), self._labels, docbin=docbin_threads)
        )

    def fit(self, threads: Sequence[Thread]) -> None:
        if labelled := [thread for thread in threads if thread.spans is not None]:
            self.held = self._bank_of(spelled_alike(labelled, self._labels))

    def write(self, path: Path) -> None:
        self.value.save(path)

    def read(self, path: Path) -> "ExampleBank":
        from ..retrieval.bank import ExampleBank

        return ExampleBank.load(path, self._embedder, query=self._query)

    def _bank_of(self, threads: Sequence[Thread]) -> "ExampleBank":
        from ..retrieval.bank import ExampleBank

        return ExampleBank(list(threads), self._embedder, query=self._query)


class TaggerPart(Part[Tagger]):
    """A trained pipeline's tagger, else one fitted on the user's examples, else the shipped one."""

    def __init__(self, trained: str | None, examples: str | None, labels: Iterable[str]) -> None:
        source = {"trained": trained} if trained else {"examples": examples} if examples else {}
        super().__init__(source)
        self._labels = tuple(labels)
        self._knows_other_languages = False

    @property
    def reads_only_english(self) -> bool:
        """True of the shipped tagger and of those built on it, unless they were taught others."""
        return not isinstance(self.value.encoder, HeldEncoder) and not self._knows_other_languages

    def make(self) -> Tagger:
        if trained := self.source.get("trained"):
            folder = Path(trained, "peranssumm_spans", "tagger")
            if not folder.is_dir():
                raise SetupError(f"{trained}: no tagger here; give a folder made by 'train'.")
            return self.read(folder)
        if examples := self.source.get("examples"):
            self.fit(load_threads(Path(examples), self._labels, docbin=docbin_threads))
            return self.value
        return Tagger.shipped()

    def fit(self, threads: Sequence[Thread]) -> None:
        self.hold(Tagger.fit(spelled_alike(threads, self._labels)), threads)

    def hold(self, tagger: Tagger, fitted_on: Sequence[Thread]) -> None:
        foreign = sum(foreign_posts(thread)[1] is not None for thread in fitted_on)
        self.held = tagger
        self._knows_other_languages = foreign > _FOREIGN_SHARE * len(fitted_on)

    def write(self, path: Path) -> None:
        self.value.save(path)
        (path / _OTHER_LANGUAGES).unlink(missing_ok=True)
        if self._knows_other_languages:
            (path / _OTHER_LANGUAGES).touch()

    def read(self, path: Path) -> Tagger:
        self._knows_other_languages = (path / _OTHER_LANGUAGES).exists()
        return Tagger.load(path)


class ModelCopies(Part[Path | None]):
    """The files that the tagger would download, so that a saved pipeline needs no network."""

    def __init__(self, tagger: TaggerPart) -> None:
        super().__init__(None)
        self._tagger = tagger

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.held:  # as in a process that `nlp.pipe` has started
            use_model_copies(self.held)

    def make(self) -> None:
        return None

    def write(self, path: Path) -> None:
        copy_model_files(self._tagger.value.encoder.hub_files(), path)

    def read(self, path: Path) -> Path:
        use_model_copies(path)
        return path.resolve()


class HasParts:
    """spaCy's serialization methods. `exclude` takes the parts' names."""

    def parts(self) -> dict[str, Part[Any]]:
        raise NotImplementedError

    def make_again(self, names: Container[str]) -> None:
        """Make these parts from the files that their settings name, in place of saved copies."""
        for name, part in self.parts().items():
            if name in names and part.is_saved_copy:
                part.held, part.is_saved_copy = part.make(), False

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        from spacy import util

        parts = {name: part for name, part in self.parts().items() if name not in exclude}
        manifest = {"format": _FORMAT, "sources": {n: part.source for n, part in parts.items()}}
        writers: dict[str, Any] = {name: part.write for name, part in parts.items()}
        writers[_MANIFEST] = lambda file: file.write_text(json.dumps(manifest))
        Path(path).mkdir(parents=True, exist_ok=True)
        util.to_disk(path, writers, exclude)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """A saved part is read, unless a setting now names another file for it."""
        folder = Path(path)
        saved = {} if _holds_only_a_config(folder.parent) else _saved_sources(folder)
        for name, part in self.parts().items():
            if name in exclude:
                continue
            if name in saved and (part.source == saved[name] or not part.is_named):
                part.restore(folder / name, saved[name])
            else:
                part.held = part.value
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        from spacy import util

        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder, exclude=[*exclude, "models"])
            files = (file for file in sorted(Path(folder).rglob("*")) if file.is_file())
            getters = {file.relative_to(folder).as_posix(): file.read_bytes for file in files}
            return util.to_bytes(getters, ())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Every saved part is read, whatever the settings name."""
        import srsly

        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary, "parts").resolve()
            for name, content in srsly.msgpack_loads(data).items():
                file = (folder / name).resolve()
                if not file.is_relative_to(folder):
                    raise InputError(f"The pipeline's bytes name a file outside it ({name}).")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
            for name, source in _saved_sources(folder).items():
                if name not in exclude and (part := self.parts().get(name)):
                    part.restore(folder / name, source)
        return self


def _holds_only_a_config(folder: Path) -> bool:
    """As the shipped pipelines' folders do. No component was ever saved in such a one."""
    saved = (folder / "tokenizer").exists() or any(folder.glob(f"*/{_MANIFEST}"))
    return all((folder / name).is_file() for name in ("config.cfg", "meta.json")) and not saved


def _saved_sources(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        version, sources = manifest["format"], manifest["sources"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder}: the saved component is missing or damaged; save the pipeline again."
        ) from error
    check_release(folder, version, _FORMAT)
    return sources
