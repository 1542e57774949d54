"""The things that components carry: a tagger, an example bank, a template, guidelines."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ..errors import SetupError
from ..formats.reading import load_threads
from ..local.tagger import Tagger
from ..resources import STARTER_BANK
from ..retrieval.bank import ExampleBank
from ..retrieval.embedders import Embedder
from .carrying import Carried


class CarriedText(Carried[str]):
    def __init__(self, source: str | None, read_source: Callable[[str], str]) -> None:
        super().__init__(source)
        self._read_source = read_source

    def make(self) -> str:
        return self._read_source(self.source) if self.source else ""

    def write(self, path: Path) -> None:
        path.write_text(self.value, encoding="utf-8")

    def read(self, path: Path) -> str:
        return path.read_text(encoding="utf-8")


class CarriedBank(Carried[ExampleBank]):
    def __init__(
        self, source: str | None, embedder: Embedder, labels: Iterable[str], query: str = "question"
    ) -> None:
        super().__init__(source)
        self._embedder, self._labels, self._query = embedder, tuple(labels), query

    def make(self) -> ExampleBank:
        threads = load_threads(Path(self.source or STARTER_BANK), self._labels)
        return ExampleBank(threads, self._embedder, query=self._query)

    def write(self, path: Path) -> None:
        self.value.save(path)

    def read(self, path: Path) -> ExampleBank:
        return ExampleBank.load(path, self._embedder, query=self._query)


class CarriedTagger(Carried[Tagger]):
    """A trained pipeline's tagger, else one fitted on the user's bank, else the shipped one."""

    def __init__(self, trained: str | None, examples: str | None, labels: Iterable[str]) -> None:
        source = {"trained": trained} if trained else {"examples": examples} if examples else {}
        super().__init__(source)
        self._labels = tuple(labels)

    def make(self) -> Tagger:
        if trained := self.source.get("trained"):
            folder = Path(trained, "peranssumm_spans", "tagger")
            if not folder.is_dir():
                raise SetupError(f"{trained}: no tagger here; give a folder made by 'train'.")
            return self.read(folder)
        if examples := self.source.get("examples"):
            return Tagger.fit(load_threads(Path(examples), self._labels))
        return Tagger.shipped()

    def write(self, path: Path) -> None:
        self.value.save(path)

    def read(self, path: Path) -> Tagger:
        return Tagger.load(path)
