"""Finds the gold copy of a predicted thread."""

from collections.abc import Iterable

from ..threads import Thread


class GoldThreads:
    def __init__(self, threads: Iterable[Thread]) -> None:
        self._by_id: dict[str, list[Thread]] = {}
        self._by_content: dict[str, Thread] = {}
        for thread in threads:
            if thread.error is None and (thread.spans is not None or thread.summaries):
                self._by_content.setdefault(thread.content_key(), thread)
                if thread.id is not None:
                    self._by_id.setdefault(str(thread.id), []).append(thread)

    def find(self, thread: Thread) -> Thread | None:
        """By id, or else by content. Files numbered 1, 2, 3 share ids by chance, so text counts."""
        namesakes = [] if thread.id is None else self._by_id.get(str(thread.id), [])
        for gold in namesakes:
            if gold.answers == thread.answers:
                return gold
        related = (gold for gold in namesakes if _posts(gold) & _posts(thread))
        return self._by_content.get(thread.content_key()) or next(related, None)


def _posts(thread: Thread) -> set[str]:
    return {"".join(text.split()) for text in (thread.question, *thread.answers)} - {""}
