import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

from spacy_peranssumm import InputError, Thread, doc_to_thread, make_doc
from spacy_peranssumm.threads import Citation, Span

NLP = spacy.blank("en")
TEXT = st.text("ab.İß😀 \n\u2029'", max_size=16)


@st.composite
def threads(draw):
    answers, spans = draw(st.lists(TEXT, max_size=3)), []
    for index, answer in enumerate(answers):
        edges = st.integers(0, len(answer))
        for one, other in draw(st.lists(st.tuples(edges, edges), max_size=2)):
            start, end = sorted((one, other))
            if answer[start:end].strip():
                spans.append(Span(index, start, end, "CAUSE", answer[start:end], {"score": 0.5}))
    return Thread(
        answers,
        id=draw(st.sampled_from([None, "7", 2**70])),
        question=draw(TEXT),
        context=draw(TEXT),
        spans=spans,
        summaries={"CAUSE": "Stress."} if spans else {},
        citations={"CAUSE": [Citation(0, 7, (0,))]} if spans else {},
        extra={"tags": ["a", {"b": None}]},
    )


@given(threads())
def test_a_thread_survives_a_plain_docbin(thread):
    data = DocBin(docs=[make_doc(NLP, thread)]).to_bytes()
    (doc,) = DocBin().from_bytes(data).get_docs(spacy.vocab.Vocab())
    assert doc_to_thread(doc) == thread
    assert doc._.summaries == thread.summaries


def test_a_span_inside_a_token_has_its_exact_text():
    span = {"answer": 0, "start": 8, "end": 16, "label": "SUGGESTION"}
    doc = make_doc(NLP, {"answers": ["so sore.take tea"], "spans": [span]})
    assert [span.text for span in doc.spans["perspectives"]] == ["take tea"]


def test_posts_are_told_apart_from_the_text_alone():
    thread = Thread(["One.\n\nStill one.", "", "Three."], question="Why?\n\nWhy?", context="So.")
    assert doc_to_thread(NLP.make_doc(make_doc(NLP, thread).text)) == thread
    assert doc_to_thread(NLP.make_doc("One.\n\nStill one.")).answers == ["One.\n\nStill one."]


def test_others_spans_are_cut_to_the_answers():
    doc = make_doc(NLP, {"question": "Why?", "answers": ["Rest.", "Ice."]})
    doc.spans["perspectives"] = [doc.char_span(0, len(doc.text), "SUGGESTION")]
    assert [(s.answer, s.text) for s in doc_to_thread(doc).spans] == [(0, "Rest."), (1, "Ice.")]


def test_a_foreign_doc_has_no_summaries():
    assert Doc(NLP.vocab, words=["Hi"])._.summaries is None


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ({"answers": "Rest."}, "list of strings"),
        ({"answers": ["\ud83d"]}, "surrogate"),
        (
            {"answers": ["a"], "spans": [{"answer": 0, "start": 0, "end": 2, "label": "A"}]},
            "outside",
        ),
        ({"answers": ["a"] * 20_001}, "than 20,000"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(record, said):
    with pytest.raises(InputError, match=said):
        make_doc(NLP, record)
