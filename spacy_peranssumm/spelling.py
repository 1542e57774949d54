"""Labels that differ only in letter case or outer space are one label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from .labels import PERSPECTIVES
from .threads import Thread


class Spelling:
    """The `named` spelling wins. Else it is ours if all are perspectives, or the commonest."""

    def __init__(self, used: Iterable[str], named: Iterable[str] = ()) -> None:
        labels = [label.strip() or label for label, _ in Counter(used).most_common()]
        ours = PERSPECTIVES if set(map(_key, labels)) <= set(map(_key, PERSPECTIVES)) else ()
        self._by_key = {_key(label): label for label in reversed([*named, *ours, *labels])}

    def label(self, label: str) -> str:
        return self._by_key.get(_key(label), label)

    def summaries(self, summaries: Mapping[str, str]) -> dict[str, str]:
        joined: dict[str, list[str]] = {}
        for label, text in summaries.items():
            joined.setdefault(self.label(label), []).append(text)
        return {label: " ".join(texts) for label, texts in joined.items()}

    def thread(self, thread: Thread) -> Thread:
        if all(self.label(label) == label for label in labels_in(thread)):
            return thread
        spans = thread.spans and [replace(s, label=self.label(s.label)) for s in thread.spans]
        summaries = thread.summaries and self.summaries(thread.summaries)
        # Offsets do not hold in two summaries that were joined.
        citations = thread.citations and {
            self.label(label): cited
            for label, cited in thread.citations.items()
            if (summaries or {}).get(self.label(label)) == (thread.summaries or {}).get(label)
        }
        return replace(thread, spans=spans, summaries=summaries, citations=citations)


def spelled_alike(threads: Iterable[Thread], named: Iterable[str] = ()) -> list[Thread]:
    threads = list(threads)
    spelling = Spelling((label for thread in threads for label in labels_in(thread)), named)
    return list(map(spelling.thread, threads))


def labels_in(thread: Thread) -> Iterator[str]:
    yield from (span.label for span in thread.spans or ())
    yield from thread.summaries or ()


def _key(label: str) -> str:
    return label.strip().casefold()
