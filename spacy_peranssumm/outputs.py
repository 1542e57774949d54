"""The one way that files and folders are written.

A command replaces only an empty file or its own unedited output, and anything else only with
`--force`. It never replaces an input. The result appears whole or not at all, and nobody can read
it who could not read the inputs. A hidden record of digests tells our output from other files.
"""

import errno
import hashlib
import json
import os
import shutil
import signal
import stat
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from .errors import InputError, SetupError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_RECORD = ".written"
_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

# The digests that each file may have, by its path from the record's folder.
Digests = dict[str, list[str]]


@dataclass(frozen=True)
class Output:
    """A place to write a file or a folder.

    Args:
        path: Where. `-` is standard output; a pipe or device is written to, not replaced.
        command: The command that writes, such as "convert". Without one the caller answers for
            what is replaced, as with `open`, and no record is kept.
        inputs: The files and folders that were read. `-` is standard input, and None is skipped.
        force: Also replace what `command` did not write, or what has been edited since.
    """

    path: str | Path
    command: str | None = None
    inputs: Iterable[str | Path | None] = ()
    force: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", tuple(name for name in self.inputs if name))

    @property
    def is_stream(self) -> bool:
        path = Path(self.path)
        return str(self.path) == "-" or (path.exists() and not (path.is_file() or path.is_dir()))

    def and_also(self, path: str | Path | None) -> "Output | None":
        """The command's second output, if one is named. It is checked now."""
        if not path:
            return None
        if Path(path).resolve() == self._target:
            raise InputError(f"{path} cannot hold both outputs; name another file.")
        second = replace(self, path=path)
        second.check()
        return second

    def check(self) -> None:
        """Refuse now what `file` would refuse, before any work is spent."""
        if self.is_stream:
            return
        if self._target.is_dir():
            raise InputError(f"{self.path} is a folder; name a file to write.")
        self._check_access()
        self._check_replaceable(self._target, self.path, self._recorded(self._file_record))
        self.check_outside()

    def check_outside(self) -> None:
        """An output in an input folder would be read as part of the input on the next run."""
        for name in map(str, self.inputs):
            if os.path.isdir(name) and Path(name).resolve() in self._target.parents:  # noqa: PTH112
                raise InputError(
                    f"{self.path} lies in the input folder {name}; write it elsewhere."
                )

    def check_folder(self) -> None:
        """Refuse now what `folder` would refuse, before any work is spent."""
        folder = self._target
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{self.path} is a file; name a folder to write.")
        self._check_access()
        recorded = self._recorded(folder / _RECORD)
        if self._is_guarded and not recorded and any(folder.glob("[!.]*")):
            raise InputError(
                f"{self.path} holds files that {self.command} did not write; name another "
                "folder, or add --force to write into it."
            )
        for name in recorded:
            self._check_replaceable(folder / name, Path(self.path, name), recorded, name)

    @contextmanager
    def file(self, *, within: Path | None = None) -> Iterator[Path]:
        """Gives a path to write to, which takes the output's place if the block succeeds.

        The draft is made beside the output, or `within` a folder on the same file system.
        """
        self.check()
        with self._scratch(within) as scratch:
            draft = scratch / Path(self.path).name
            yield draft
            if self.is_stream:
                _pour(draft, self.path)
                return
            self.check()
            self._install({self._target.name: draft}, self._target.parent, self._file_record)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """Gives a folder to fill, whose files take the earlier ones' place. Other files stay."""
        self.check_folder()
        with self._scratch() as scratch:
            draft, folder = scratch / "draft", self._target
            draft.mkdir()
            yield draft
            self.check_folder()
            recorded = self._recorded(folder / _RECORD)
            files = {p.relative_to(draft).as_posix(): p for p in draft.rglob("*") if p.is_file()}
            for name in files.keys() - recorded.keys():
                self._check_replaceable(folder / name, Path(self.path, name), recorded, name)
            self._install(files, folder, folder / _RECORD)

    def discard(self) -> None:
        """Delete the file if it is the command's own unedited output, and else leave it."""
        known = self._recorded(self._file_record).get(self._target.name, ())
        if self._target.is_file() and digest(self._target) in known:
            self._target.unlink()
            self._file_record.unlink()

    def restrict(self, written: Path) -> None:
        """Close a file or folder to everyone who could not read the inputs."""
        status = written.stat()
        mode = stat.S_IMODE(status.st_mode)
        for read in self._read():
            mode &= _allowed(read, status.st_gid, self._target)
        if mode != stat.S_IMODE(status.st_mode):
            with suppress(PermissionError):  # FAT and some network drives have no permissions.
                written.chmod(mode)

    @property
    def _target(self) -> Path:
        return Path(self.path).resolve()

    @property
    def _file_record(self) -> Path:
        return self._target.with_name(f".{self._target.name}{_RECORD}")

    @property
    def _is_guarded(self) -> bool:
        return self.command is not None and not self.force

    def _read(self) -> Iterator[Path]:
        for name in self.inputs:
            path = Path("/dev/stdin" if str(name) == "-" else str(name))
            if os.path.isfile(path):  # noqa: PTH113  (a model's name may be no valid path)
                yield path
            elif os.path.isdir(path):  # noqa: PTH112
                yield from filter(Path.is_file, path.rglob("[!.]*"))

    def _check_access(self) -> None:
        if not os.access(_nearest(self._target), os.W_OK):
            raise InputError(f"{self.path}: you may not write there; choose another place.")

    def _check_replaceable(
        self, file: Path, shown: str | Path, recorded: Digests, name: str | None = None
    ) -> None:
        if not file.is_file():
            return
        if any(map(file.samefile, self._read())):
            raise InputError(f"{shown}: the output would replace an input; choose another name.")
        known = recorded.get(name or file.name)
        if self._is_guarded and file.stat().st_size and not (known and digest(file) in known):
            cause = "has been edited since it was written" if known else "exists"
            cause += "" if known else f" and is not the output of an earlier {self.command}"
            raise InputError(f"{shown} {cause}; name another output, or add --force to replace it.")

    def _recorded(self, record: Path) -> Digests:
        """A record that is missing, damaged or another command's vouches for nothing."""
        with suppress(OSError, ValueError):
            match json.loads(record.read_bytes()):
                case {"version": 1, "command": self.command, "files": dict(files)}:
                    return files
        return {}

    @contextmanager
    def _scratch(self, within: Path | None = None) -> Iterator[Path]:
        """A private folder on the output's file system, which is gone however the block ends."""
        place = _nearest(self._target)
        beside = None if self.is_stream else place if place.is_dir() else place.parent
        try:
            with (
                _handling(_STOPS, _exit, only_default=True),
                tempfile.TemporaryDirectory(prefix=".peranssumm-", dir=within or beside) as scratch,
            ):
                yield Path(scratch)
        except (OSError, SetupError) as error:
            # A writer within this one would name its draft, which means nothing to the user.
            cause = error if isinstance(error, OSError) else error.__cause__
            if not isinstance(cause, OSError) or cause.errno not in NO_ROOM:
                raise
            raise SetupError(f"{self.path}: {cause.strerror}; make room and try again.") from cause

    def _install(self, drafts: dict[str, Path], folder: Path, record: Path) -> None:
        for name, draft in drafts.items():
            with draft.open("ab") as file:
                os.fsync(file.fileno())
            if (folder / name).exists():
                shutil.copymode(folder / name, draft)
            self.restrict(draft)
        old = self._recorded(record)
        new = {name: [digest(draft)] for name, draft in drafts.items() if self.command}
        with _uninterrupted():
            # Both digests are on record, so a kill on either side of a rename leaves a known file.
            self._record(record, {n: old.get(n, []) + new.get(n, []) for n in old | new})
            for name, draft in drafts.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                draft.replace(folder / name)
            for name in old.keys() - new.keys():
                if (folder / name).is_file() and digest(folder / name) in old[name]:
                    (folder / name).unlink()
            self._record(record, new)

    def _record(self, record: Path, files: Digests) -> None:
        if self.command:
            with Output(record, inputs=self.inputs).file() as draft:
                fields = {"version": 1, "command": self.command, "files": files}
                draft.write_text(json.dumps(fields, sort_keys=True) + "\n", "ascii")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def drop_unwritten() -> None:
    """For a standard output that is closed or full, since Python flushes it again on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _nearest(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if place.exists())


def _allowed(read: Path, group: int, output: Path) -> int:
    """The permission bits that open an output in `group` to nobody who cannot read `read`."""
    gates = [(read.stat(), stat.S_IROTH)]
    # A folder that holds the output too guards both alike.
    folders = set(read.resolve().parents) - set(output.parents)
    gates += [(folder.stat(), stat.S_IXOTH) for folder in folders]
    allowed = 0o7777
    for status, for_others in gates:
        if not status.st_mode & for_others:
            shared = status.st_gid == group and status.st_mode & (for_others << 3)
            allowed &= 0o7770 if shared else 0o7700
    return allowed


def _pour(written: Path, stream: str | Path) -> None:
    with written.open("rb") as file:
        if str(stream) == "-":
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with Path(stream).open("wb") as device:
                shutil.copyfileobj(file, device)


def _exit(number: int, _: object) -> None:
    sys.exit(128 + number)


@contextmanager
def _handling(
    signals: Iterable[int], handler: Callable[[int, object], None], *, only_default: bool = False
) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        signals = ()
    chosen = [s for s in signals if not only_default or signal.getsignal(s) == signal.SIG_DFL]
    earlier = {number: signal.signal(number, handler) for number in chosen}
    try:
        yield
    finally:
        for number, restored in earlier.items():
            signal.signal(number, restored or signal.SIG_DFL)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM, so that a folder is never left half old and half new."""
    received: list[int] = []
    with _handling([signal.SIGINT, *_STOPS], lambda number, _: received.append(number)):
        yield
    for number in received:
        signal.raise_signal(number)
