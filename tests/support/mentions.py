"""Threads whose mentions are marked in their text."""

import re

from spacy_peranssumm import Mention, Thread

_MARK = re.compile(r"\{([^{}|]+)\|([a-z ]*)\}")


def marked(*answers, question="What helps?", **fields):
    """`Try {melatonin|advised}.` has one mention. `{it|}` has no stance."""
    texts, mentions = [], []
    for index, answer in enumerate(answers):
        while found := _MARK.search(answer):
            text, start = found[1], found.start()
            stances = tuple(found[2].split())
            mentions.append(Mention(index, start, start + len(text), text, text.lower(), stances))
            answer = answer[:start] + text + answer[found.end() :]
        texts.append(answer)
    known = {name: fields.pop(name) for name in ("id", "authors", "spans") if name in fields}
    return Thread(texts, question=question, mentions=mentions, extra=fields, **known)
