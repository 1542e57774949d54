"""Threads for the summary tests, with [brackets] around the spans."""

import re

from spacy_peranssumm import Span, Thread


def marked_thread(*answers, label="SUGGESTION", question=""):
    """An answer with no brackets is one span."""
    spans = []
    for index, answer in enumerate(answers):
        marks = list(re.finditer(r"\[(.*?)\]", answer, re.DOTALL))
        for number, mark in enumerate(marks):
            start = mark.start() - 2 * number
            spans.append(Span(index, start, start + len(mark[1]), label, mark[1]))
        if not marks:
            spans.append(Span(index, 0, len(answer), label, answer))
    return Thread([re.sub(r"[][]", "", answer) for answer in answers], None, question, spans=spans)
