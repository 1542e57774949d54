"""Finds the files that project.yml's variables stand for."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..formats.reading import load_threads
from ..formats.writing import write_threads
from ..local.tagger import Tagger


def puma_gold(puma: str) -> Path:
    """The file that was named, or else a folder's test or validation file."""
    path = _existing(puma)
    if path.is_file():
        return path
    return _part(path, ["test", "valid", "validation", "val", "dev"], "name the file itself")


def puma_train(puma: str) -> Path:
    path = _existing(puma)
    remedy = "set vars.bank to a labelled file, or to own for the pipeline's examples"
    return _part(path if path.is_dir() else path.parent, ["train"], remedy)


def is_saved_pipeline(pipeline: str) -> bool:
    """A saved pipeline carries examples or weights of its own, unlike those in configs/."""
    return Path(pipeline, "peranssumm_spans").is_dir()


def carried_banks(pipeline: Path, gold: Path, scratch: Path) -> list[Path]:
    """A saved pipeline's banks. Its tagger keeps only hashes, so their matches go in `scratch`."""
    banks = sorted(pipeline.glob("*/**/threads.jsonl"))
    tagger = pipeline / "peranssumm_spans" / "tagger"
    if tagger.is_dir():
        known = Tagger.load(tagger).trained_on
        if learned := [thread for thread in load_threads(gold) if thread.content_key() in known]:
            write_threads(learned, scratch, inputs=[gold])
            banks.append(scratch)
    return banks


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
