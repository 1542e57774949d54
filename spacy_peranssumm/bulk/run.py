"""A run into a file, which the same command can always finish and which harms no other file."""

import shutil
import tempfile
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError
from ..formats.writing import Format, write_threads
from ..metrics import TRAINING_THREADS
from ..outputs import Output, digest
from ..threads import Thread
from .engine import Engine
from .ledger import (
    EditedError,
    Ledger,
    Line,
    NotInInputError,
    decode,
    encode,
    fill_gaps,
    find_gaps,
    input_digest,
)
from .state import RunState, StateFolder

_READ_DIFFERENTLY = "read differently: by a newer release, or with other flags or pseudonym key"


@dataclass
class Tally:
    """The counts cover the whole output; `kept` of its threads are an earlier run's."""

    on_result: Callable[[Thread], None] | None = None
    threads: int = 0
    kept: int = 0
    failed: int = 0
    spans: int = 0
    annotation_counts: Counter[str] = field(default_factory=Counter)

    def keep(self, thread: Thread) -> None:
        self.kept += 1
        self._add(thread)

    def counting(self, results: Iterable[Thread]) -> Iterator[Thread]:
        for thread in results:
            self._add(thread)
            if self.on_result is not None:
                self.on_result(thread)
            yield thread

    def _add(self, thread: Thread) -> None:
        self.threads += 1
        self.failed += thread.error is not None
        self.spans += len(thread.spans or ())
        self.annotation_counts.update(thread.annotation_counts)


class Run:
    """JSON Lines grows in place. Other formats grow in the state folder and are then exported.

    The state folder, not `output`'s record, tells the run's own file from others.
    """

    def __init__(
        self,
        output: Output,
        format: Format,
        *,
        pipeline: str | None = None,
        restart: bool = False,
        write: Callable[[Iterable[Thread], Path, Format], None] = write_threads,
    ) -> None:
        output.check()
        self._output, self._format, self._pipeline, self._write = output, format, pipeline, write
        self.name = output.path
        self._path = Path(output.path).resolve()
        self._restart = restart or output.force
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
            self._export(tally)
            changed = True
        if not tally.failed:
            self._folder.discard_texts()
        return changed

    def _inspect(self) -> None:
        if self._output.force:
            return
        self._state = self._folder.read()
        self._done = self._failed = self._size = 0
        if self._state is None or self._state.format != Format.THREADS:
            self._check_export()
        if self._state is None:
            return
        with self._explained():
            for number, line in enumerate(self._ledger_for(self._state.format).lines(), 1):
                if self._restart and not line.is_ours:
                    raise EditedError(number)
                failed = line.thread().error is not None
                self._done += not failed
                self._failed += failed
                self._size += len(line.data)

    def _resumes(self, fingerprint: str) -> bool:
        """A run in which nothing succeeded has nothing to protect, whatever has changed."""
        if self._state is None or self._restart or not (self._done or self._is_exported()):
            return False
        if self._state.format != self._format:
            raise self._changed(f"in the format {self._state.format}")
        if self._state.fingerprint != fingerprint:
            raise self._changed("by another release, or with other settings, examples or models")
        return True

    def _start(self, results: Iterator[Thread], fingerprint: str) -> None:
        # Earlier output goes only once there is a result: a wrong key must not cost it.
        first = list(islice(results, 1))
        self._inspect()
        if self._format == Format.THREADS:
            with self._output.file(within=self._folder.path) as draft:
                draft.touch()
        exports = [digest(self._path)] if self._has_content() else []
        self._folder.staged.unlink(missing_ok=True)
        self._ledger.clear()
        self._state = RunState(fingerprint, self._format, self._pipeline, exports)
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
            self._output.restrict(self._ledger.path)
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
            raise self._changed(f"from another input, or from one that is now {_READ_DIFFERENTLY}")

    def _append(self, results: Iterable[Thread], *, count: int, size: int) -> None:
        with self._ledger.appending(count=count, size=size) as append:
            for thread in results:
                append(Line.of(thread))

    def _export(self, tally: Tally) -> None:
        assert self._state is not None
        scratch = self._folder.path / "export"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        with self._output.file(within=scratch) as draft:
            try:
                self._write(self._results(), draft, self._format)
            except InputError as error:
                kept = f"The results are kept in {self._folder.staged}."
                raise InputError(f"{error} {kept}") from error
            state = replace(
                self._state,
                # With both on record, a kill on either side of the rename leaves a file we know.
                export_digests=[*self._check_export(), digest(draft)],
                input_digest=None if tally.failed else input_digest(self._results()),
                training_threads=tally.annotation_counts[TRAINING_THREADS],
            )
            self._folder.write(state)
        scratch.rmdir()

    def _results(self) -> Iterator[Thread]:
        return map(Line.thread, self._ledger.lines())

    def _check_export(self) -> list[str]:
        """Refuse a file that we did not export; return the digest of the one that is there."""
        if not self._has_content():
            return []
        if self._state is None or not self._state.export_digests:
            raise InputError(
                f"{self.name} exists and is not the output of an earlier run; "
                "name another output, or add --force to replace it."
            )
        found = digest(self._path)
        if found not in self._state.export_digests:
            raise self._edited("")
        return [found]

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
                f"been changed, moved or removed, or is now {_READ_DIFFERENTLY})"
            ) from None

    def _changed(self, how: str) -> InputError:
        return InputError(
            f"{self.name} was written {how}; add --restart to replace it, or name another output."
        )

    def _edited(self, place: str) -> InputError:
        return InputError(
            f"{self.name}{place} has been edited since it was written, so it is left alone; "
            "name another output, or add --force to replace it."
        )
