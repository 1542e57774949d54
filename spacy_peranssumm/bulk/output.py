"""An output file that the same command can always finish, and that harms no other file."""

import hashlib
import os
import shutil
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError
from ..formats.writing import Format, write_threads
from ..threads import Thread
from .engine import Engine
from .gaps import NotInInputError, fill_gaps, find_gaps, input_digest
from .ledger import EditedError, Ledger, Line, decode, encode
from .state import RunState, StateFolder
from .tally import Tally


class Output:
    """JSON Lines grows in place. Other formats grow in the state folder and are then exported."""

    def __init__(
        self,
        path: Path,
        format: Format,
        *,
        restart: bool = False,
        write: Callable[[Iterable[Thread], Path, Format], None] = write_threads,
    ) -> None:
        self._write = write
        self.name = path
        self._path = path.resolve()
        self._format = format
        self.restart = restart
        self._folder = StateFolder(self._path)
        self._ledger = self._ledger_for(format)
        self._state: RunState | None = None
        # What the earlier run left: threads that succeeded, threads that failed, their bytes.
        self._done = self._failed = self._size = 0

    @property
    def reply_folder(self) -> Path:
        """Where an unfinished run can keep its replies when the user's cache is off."""
        return self._folder.replies

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out, and refuse a file that is not ours to write."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(self._path if self._path.exists() else self._path.parent, os.W_OK):
            raise InputError(f"{self.name}: you may not write there; choose another place.")
        with self._folder.locked():
            self._inspect()
            yield

    def remaining(self, threads: Iterator[Thread], fingerprint: str) -> Iterator[Thread]:
        """The threads that `complete` would annotate. Changes nothing, so it needs no claim."""
        self._inspect()
        if self._resumes(fingerprint):
            yield from (thread for _, thread in self._gaps(threads, Tally()))
        yield from threads

    def complete(self, threads: Iterator[Thread], engine: Engine, tally: Tally) -> bool:
        """Within `claimed`, annotate what is missing. False if the output was complete already."""
        with self._explained():
            if self._resumes(engine.fingerprint):
                changed = self._resume(threads, engine, tally)
            else:
                self._start(tally.counting(engine.annotate(threads)), engine.fingerprint)
                changed = True
        if self._format != Format.THREADS and not self._is_exported():
            self._export(final=not tally.failed)
            changed = True
        if not tally.failed:
            self._folder.discard_texts()
        return changed

    def _inspect(self) -> None:
        self._state = self._folder.read()
        self._done = self._failed = self._size = 0
        if self._state is None or self._state.format != Format.THREADS:
            self._check_export()
        if self._state is None:
            return
        with self._explained():
            for number, line in enumerate(self._ledger_for(self._state.format).lines(), 1):
                if self.restart and not line.is_ours:
                    raise EditedError(number)
                failed = line.thread().error is not None
                self._done += not failed
                self._failed += failed
                self._size += len(line.data)

    def _resumes(self, fingerprint: str) -> bool:
        """A run in which nothing succeeded has nothing to protect, whatever has changed."""
        if self._state is None or self.restart or not (self._done or self._is_exported()):
            return False
        if self._state.format != self._format:
            raise self._changed(f"in the format {self._state.format}")
        if self._state.fingerprint != fingerprint:
            raise self._changed("with other settings, examples or models")
        return True

    def _start(self, results: Iterator[Thread], fingerprint: str) -> None:
        # Earlier output goes only once there is a result: a wrong key must not cost it.
        first = list(islice(results, 1))
        self._inspect()
        exports = self._state.export_digests if self._state else []
        if self._has_content() and (self._format == Format.THREADS or not exports):
            os.truncate(self._path, 0)
            exports = []
        self._folder.staged.unlink(missing_ok=True)
        self._ledger.clear()
        self._state = RunState(fingerprint, self._format, exports)
        self._folder.write(self._state)
        self._append(chain(first, results), count=0, size=0)

    def _resume(self, threads: Iterator[Thread], engine: Engine, tally: Tally) -> bool:
        # Nothing is annotated or changed until all of the earlier output is found in the input.
        with tempfile.TemporaryFile(dir=self._folder.path) as spool:
            places = array("q")
            for place, thread in self._gaps(threads, tally):
                places.append(place)
                spool.write(encode(thread))
            if self._is_exported():
                return False
            spool.seek(0)
            results = tally.counting(engine.annotate(chain(map(decode, spool), threads)))
            count, size = self._done, self._size
            if places or self._failed:
                retried = islice(results, len(places))
                count, size = self._ledger.replace(fill_gaps(self._ledger, places, retried))
            self._append(results, count=count, size=size)
        return bool(self._failed) or tally.threads > tally.kept

    def _gaps(self, threads: Iterator[Thread], tally: Tally) -> Iterator[tuple[int, Thread]]:
        assert self._state is not None
        if not self._is_exported():
            with self._explained():
                yield from find_gaps(self._ledger, threads, tally.keep)
        elif input_digest(threads) != self._state.input_digest:
            raise self._changed("from another input")

    def _append(self, results: Iterable[Thread], *, count: int, size: int) -> None:
        with self._ledger.appending(count=count, size=size) as append:
            for thread in results:
                append(Line.of(thread))

    def _export(self, *, final: bool) -> None:
        assert self._state is not None
        draft = self._folder.path / "export" / self._path.name
        shutil.rmtree(draft.parent, ignore_errors=True)
        try:
            self._write(map(Line.thread, self._ledger.lines()), draft, self._format)
        except InputError as error:
            raise InputError(f"{error} The results are kept in {self._folder.staged}.") from error
        # Both digests are on record, so a kill on either side of the rename leaves a file we know.
        digests = [*self._check_export(), _file_digest(draft)]
        source = input_digest(map(Line.thread, self._ledger.lines())) if final else None
        self._folder.write(replace(self._state, export_digests=digests, input_digest=source))
        if self._path.exists():
            shutil.copymode(self._path, draft)
        draft.replace(self._path)
        draft.parent.rmdir()

    def _check_export(self) -> list[str]:
        """Refuse a file that we did not export; return the digest of the one that is there."""
        if not self._has_content():
            return []
        if self._state is None or not self._state.export_digests:
            raise InputError(
                f"{self.name} exists and is not the output of an earlier run; "
                "name another output, or delete it."
            )
        digest = _file_digest(self._path)
        if digest not in self._state.export_digests:
            raise self._edited("")
        return [digest]

    def _is_exported(self) -> bool:
        final = self._state is not None and self._state.input_digest is not None
        return final and self._has_content() and not self._folder.staged.exists()

    def _has_content(self) -> bool:
        return self._path.exists() and self._path.stat().st_size > 0

    def _ledger_for(self, format: str) -> Ledger:
        lines = self._path if format == Format.THREADS else self._folder.staged
        return Ledger(lines, self._folder.path)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except EditedError as error:
            raise self._edited(f", line {error.line_number},") from None
        except NotInInputError as error:
            raise self._changed(
                f"from another input (the thread on its line {error.line_number} has since "
                "been changed, moved or removed)"
            ) from None

    def _changed(self, how: str) -> InputError:
        return InputError(
            f"{self.name} was written {how}; add --restart to replace it, or name another output."
        )

    def _edited(self, place: str) -> InputError:
        return InputError(
            f"{self.name}{place} has been edited since it was written, so it is left alone; "
            "name another output, or delete it."
        )


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
