from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.meaning_cases import DISOWNED, GOVERNED, read_case

from spacy_peranssumm import Thread
from spacy_peranssumm.local.segments import LONGEST_SEGMENT, Barrier, split_segments, split_thread
from spacy_peranssumm.text.sentences import split_sentences

PIECES = [*' .!?\n\r:,-*)"…😀İß', "  ", "\n\n", "Dr", "well", "good luck", "1", "if", "www.a.org"]
PIECES += [
    "> ",
    "~~",
    "EDIT: ",
    "Avoid",
    "it is wrong",
    "/s",
    "❌",
    "take it",
    "I meant 4",
    "If so",
]
forum_text = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join)


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


def contents(text):
    return [text[s.start : s.end] for s in split_segments(text) if not s.is_filler]


@pytest.mark.parametrize(
    "marked",
    [
        "add honey for taste.|Or lemon",
        "it hurts. |i know.|try ice!! |ok?",
        "Take 2.5 mg. of it, e.g. at night. |Ask Dr. Lee about H. pylori.",
        "go see a dr. |It is urgent",
        "Take vitamin C. |It helps.",
        "Stop by 7 p.m. every night.",
        "See http://a.example.org/x?y=1.2&z=a.B now. |Or WebMD.com for more.",
        "1. Rest\n|2. Ice it. |3. Wrap it",
        'She said "stop it." |Then left (really!) for good.',
        "It is rare.[1][2] |Most recover.",
        "not sure... |maybe a cyst",
        "This line is long enough that an editor must have wrapped it\nin the middle.",
        "多喝水。|早点睡",
    ],
)
def test_forum_sentences(marked):
    assert sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


@given(forum_text)
def test_sentences_hold_all_the_text_once(text):
    found = sentences(text)
    assert all(sentence and sentence == sentence.strip() for sentence in found)
    assert "".join("".join(found).split()) == "".join(text.split())


@given(forum_text)
def test_segments_are_ordered_and_trimmed(text):
    segments = split_segments(text)
    assert all(a.end <= b.start for a, b in pairwise(segments))
    for segment in segments:
        assert text[segment.start : segment.end].strip() == text[segment.start : segment.end] != ""


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Hi there! Well, try ice, good luck", ["try ice"]),
        ("- rest it\n2) wrap it", ["rest it", "wrap it"]),
        ("Thanks so much, Anna!\nhttp://example.org\n:)", []),
        ("Hello Tom,\nHope this helps. God bless, my friend", []),
    ],
)
def test_filler_is_trimmed(text, kept):
    assert contents(text) == kept


@pytest.mark.parametrize(
    "text",
    [
        "No, never take both.",
        "Maybe take one.",
        "> 38 degrees is a fever.",
        "-5 is too cold.",
        "2.5 mg is enough.",
        "Well water can carry it.",
        "Take care of the wound.",
        "With tea I had no good luck",
        "Do not take:\n- aspirin.\n- ibuprofen",
        "Avoid these:\nbeer\nshellfish",
        "Take ibuprofen. Unless you have an ulcer.",
        "if it turns black... go to the ER",
        "whatever you do, don't... pop it",
    ],
)
def test_negations_amounts_and_conditions_stay_with_their_claim(text):
    assert contents(text) == [text]


@pytest.mark.parametrize("marked", GOVERNED)
def test_a_segment_keeps_what_governs_it(marked):
    answer, advice, governing = read_case(marked)
    [segment] = [text for text in contents(answer) if advice in text]
    assert governing in segment


@pytest.mark.parametrize("marked", DISOWNED)
def test_quoted_and_struck_words_are_barriers(marked):
    answer, advice, _ = read_case(marked)
    [segment] = [s for s in split_segments(answer) if advice in answer[s.start : s.end]]
    assert isinstance(segment, Barrier)


def test_a_quotation_that_lost_its_marks_is_known_from_the_thread():
    advice = "Give him aspirin for the fever."
    answers = [advice, f"{advice}\n\nAsk a pharmacist first.", advice, f"{advice} It works."]
    kinds = [[type(s) is Barrier for s in segments] for segments in split_thread(Thread(answers))]
    assert kinds == [[False], [True, False], [False], [False, False]]


def test_sentences_that_stand_alone_stay_single():
    text = "I had this too. It hurt. Try ice. Don't run. If it swells, see a doctor. Rest."
    assert contents(text) == sentences(text)


def test_the_end_of_a_list_too_long_to_keep_its_warning_makes_no_segment():
    [kept] = contents("Never do these:\n" + "- Take another pill\n" * 150)
    assert kept.startswith("Never do these")


@pytest.mark.parametrize("unit", ["x", "word ", "a, ", "多", ".", "-", "* ", "and ", "if ", "a:\n"])
def test_endless_text_is_cut_into_readable_segments(unit):
    text = unit * (30_000 // len(unit))
    segments = split_segments(text)
    assert max(s.end - s.start for s in segments) <= LONGEST_SEGMENT
    assert segments[-1].end == len(text.rstrip())
