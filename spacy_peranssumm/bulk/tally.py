"""The counts that a run ends with."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ..formats.reading import left_out
from ..threads import Thread


@dataclass
class Tally:
    """The counts cover the whole output; `kept` of its threads are an earlier run's."""

    on_result: Callable[[Thread], None] | None = None
    threads: int = 0
    kept: int = 0
    failed: int = 0
    spans: int = 0
    left_out_replies: Counter[str] = field(default_factory=Counter)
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
        self.left_out_replies.update(left_out(thread))
        self.annotation_counts.update(thread.annotation_counts)
