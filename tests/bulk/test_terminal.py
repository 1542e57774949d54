import io
import re

from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from spacy_peranssumm import Span, Thread
from spacy_peranssumm.cli.console import thread_view


def drawn(thread, colour=False):
    file = io.StringIO()
    system = "standard" if colour else None
    Console(file=file, width=200, force_terminal=colour, color_system=system, no_color=False).print(
        thread_view(thread)
    )
    return file.getvalue()


def marked(answer, *places):
    spans = [Span(0, start, end, label, answer[start:end]) for start, end, label in places]
    return Thread([answer], spans=spans)


def test_labels_are_legible_without_colour_and_coloured_with_it():
    thread = marked("It is stress. Rest.", (0, 12, "CAUSE"), (14, 18, "SUGGESTION"))
    assert "[CAUSE: It is stress]. [SUGGESTION: Rest]." in drawn(thread)
    assert "\x1b[32mRest" in drawn(thread, colour=True)


def test_nested_crossing_and_touching_spans_stay_readable():
    assert "[A: a[B: b]c]" in drawn(marked("abc", (0, 3, "A"), (1, 2, "B")))
    assert "[A: a[B: b :A]c]" in drawn(marked("abc", (0, 2, "A"), (1, 3, "B")))
    assert "[A: a][B: bc]" in drawn(marked("abc", (0, 1, "A"), (1, 3, "B")))
    assert "[A: [B: abc]]" in drawn(marked("abc", (0, 3, "A"), (0, 3, "B")))


def test_failure_does_not_look_like_nothing_found():
    assert "No perspective found" in drawn(marked("Thanks"))
    failed = drawn(Thread(["Thanks"], error="no reply"))
    assert "Failed: no reply" in failed
    assert "No perspective" not in failed


def test_markup_and_escape_sequences_stay_text():
    text = "[bold red]x[/] :pill: \x1b[2J\x9b"
    thread = Thread([text], text, text, text, spans=[], summaries={text: text}, error=text)
    assert drawn(thread).count(r"[bold red]x[/] :pill: \x1b[2J\x9b") == 7


@given(st.text(st.characters(max_codepoint=0xA0) | st.just("\u202e"), min_size=1))
def test_no_control_character_reaches_the_terminal(text):
    thread = Thread([text], text, text, text, [Span(0, 0, 1, text, text[0])], {text: text})
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", drawn(thread))
