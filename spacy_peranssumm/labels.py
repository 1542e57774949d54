"""The labels of spans and the stances of mentions, and when two spellings are one label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .threads import Thread

PERSPECTIVES: Mapping[str, str] = MappingProxyType(
    {
        "CAUSE": "Says what brings on the asker's symptom or condition, or why it happens.",
        "SUGGESTION": "Advises the asker to do, take, try or avoid something.",
        "EXPERIENCE": "Tells what happened to the writer or to someone the writer knows.",
        "QUESTION": "Asks the asker for more detail, or poses a question to think about.",
        "INFORMATION": "States general facts about a condition, symptom, test or treatment.",
    }
)

STANCES: Mapping[str, str] = MappingProxyType(
    {
        "advised": "The writer advises taking, doing, trying or seeing it.",
        "warned": "The writer advises avoiding it, stopping it or cutting down on it.",
        "helped": "The writer says that it worked, for anyone or in general.",
        "failed": "The writer says that it did not work, or stopped working.",
        "harmed": "The writer says that it gave a side effect or made things worse.",
        "blamed": "The writer offers it as a cause or diagnosis of the asker's problem.",
    }
)
FOR = frozenset({"advised", "helped"})
AGAINST = frozenset({"warned", "failed", "harmed"})


class Spelling:
    """Labels that differ only in letter case or outer space are one label.

    The `named` spelling wins. Else it is ours if all are perspectives, or the commonest.
    """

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

    def thread(self, thread: "Thread") -> "Thread":
        if all(self.label(label) == label for label in _labels_in(thread)):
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


def spelled_alike(threads: Iterable["Thread"], named: Iterable[str] = ()) -> list["Thread"]:
    threads = list(threads)
    spelling = Spelling((label for thread in threads for label in _labels_in(thread)), named)
    return list(map(spelling.thread, threads))


def _labels_in(thread: "Thread") -> Iterator[str]:
    yield from (span.label for span in thread.spans or ())
    yield from thread.summaries or ()


def _key(label: str) -> str:
    return label.strip().casefold()
