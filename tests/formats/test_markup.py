"""Markup goes, and every word that the writer meant stays."""
# ruff: noqa: E501

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_peranssumm import read_threads

ASKED = "Should I give the baby aspirin? It was 39 C today."


def answer(text):
    [thread] = read_threads(
        [{"question": "Fever?", "context": ASKED, "answer": text}], answer_column="answer"
    )
    return "".join(thread.answers)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("If <three months, never aspirin.<br>Keep it >4", "If <three months, never aspirin.\nKeep it >4"),
        ("<p>If <a week old or >5 kg, <b>ask</b></p>", "If <a week old or >5 kg, ask"),
        ("Call if it is\n\n>39 C\n\nor **worse**.", "Call if it is\n\n>39 C\n\nor worse."),
        ("&gt; 40 C is bad &amp;#x200B;", "> 40 C is bad"),
        ("**Take** 2*500 mg or 3*250 mg\n\n5. Ice\n9. Rest", "Take 2*500 mg or 3*250 mg\n\n5. Ice\n9. Rest"),
        ("# of pills: *two*\n\n[Edit]: thanks\n\n* Ice", "# of pills: two\n\n[Edit]: thanks\n\n- Ice"),
        ("~~4000~~ 400 mg, see [this](https://x.example) ![gif](y)", "400 mg, see this"),
        ("**See** https://x.example/a_b_c?d=1&copy=2", "See https://x.example/a_b_c?d=1&copy=2"),
        ("[b]Rest[/b] [s]4000[/s] [url=http://x]here[/url] [img]y[/img] [sic]", "Rest here [sic]"),
        ("[list][*]Ice[*]Rest[/list]", "- Ice\n- Rest"),
        ("Don\x19t", "Don’t"),
        ("> give the baby aspirin\nNo!", "No!"),
        ("[quote=ann]Should I give … aspirin?[/quote]No!", "No!"),
        ("[QUOTE]Never give aspirin.[/QUOTE]Right.", "> Never give aspirin.\n\nRight."),
        ("> It was 41 C today.\n\nHigh!", "> It was 41 C today.\n\nHigh!"),
        ("> Rest and fluids\n\nRest and fluids, yes.", "> Rest and fluids\n\nRest and fluids, yes."),
    ],
)  # fmt: skip
def test_words_are_kept_and_only_other_posts_are_cut(written, text):
    assert answer(written) == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<p>Take <b>two</b>\n a&nbsp;day.</p>\n<p>Rest.<br> Walk.</p>",
            "Take two a day.\n\nRest.\nWalk.",
        ),
        ("<ul><li><p>Ice</p></li><li>Rest</li></ul>Then walk", "- Ice\n\n- Rest\n\nThen walk"),
        ('<ol start="2"><li>Ice</li><li>Rest</li></ol>', "2. Ice\n3. Rest"),
        ("<p>10<sup>3</sup> units on the 2<sup>nd</sup> day</p>", "10^3 units on the 2nd day"),
        ("<p>Take <del>500</del> 50 mg</p>", "Take 50 mg"),
        ("<table><tr><td>5</td><td>10</td></tr><tr><td>a</td></tr></table>", "5 | 10\na"),
        ("<script>alert(1)</script><!-- note -->&lt;script&gt; stays", "<script> stays"),
        ('See <a href="https://example.com">this</a><img src="x" alt="image">', "See this"),
        ('<img class="emoji" alt=":smile:"> <pre>a\nb</pre>', ":smile:\n\na\nb"),
        (
            '<aside class="onebox"><a href="https://example.com">Buy</a></aside>',
            "https://example.com",
        ),
        ("under <120 é😀</body></html> and on", "under <120 é😀 and on"),
        ("<p> </p>", ""),
    ],
)
def test_html_becomes_the_text_a_reader_sees(html, text):
    assert answer(html) == text


WORDS = st.sampled_from("dose never 5mg less under mg/dl".split())
MARKS = st.sampled_from(
    [" ", " <", " > ", "\n", "\n\n> ", "** ", " *", "<br>", "</b> ", "&", "[", "]"]
)


@given(st.lists(st.tuples(MARKS, WORDS), min_size=1, max_size=12))
def test_no_mix_of_stray_marks_loses_a_word(pieces):
    text = "".join(f"{mark}{word} x " for mark, word in pieces)
    assert re.findall(r"\w+", answer(text)) == re.findall(r"\w+", re.sub("</?br?>", " ", text))
