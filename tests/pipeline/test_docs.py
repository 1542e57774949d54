import json

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

from spacy_peranssumm import InputError, Mention, Span, Thread, doc_to_thread, make_doc
from spacy_peranssumm.threads import Citation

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
    stances = st.sampled_from([(), ("advised",), ("helped", "harmed")])
    mentions = [
        Mention(s.answer, s.start, s.end, s.text, "tea", draw(stances), {"n": 1}) for s in spans
    ]
    return Thread(
        answers,
        id=draw(st.sampled_from([None, "7", 2**70])),
        question=draw(TEXT),
        context=draw(TEXT),
        spans=spans,
        summaries={"CAUSE": "Stress."} if spans else {},
        citations={"CAUSE": [Citation(0, 7, (0,))]} if spans else {},
        extra={"tags": ["a", {"b": None}]},
        asker=draw(st.sampled_from([None, "person 1"])),
        authors=[draw(st.sampled_from([None, "person 2"])) for _ in answers],
        mentions=draw(st.sampled_from([None, mentions])),
    )


@given(threads())
def test_a_thread_survives_a_plain_docbin(thread):
    data = DocBin(docs=[make_doc(NLP, thread)]).to_bytes()
    (doc,) = DocBin().from_bytes(data).get_docs(spacy.vocab.Vocab())
    assert doc_to_thread(doc) == thread
    assert doc._.summaries == thread.summaries


@given(threads())
def test_a_thread_survives_json(thread):
    data = json.dumps(make_doc(NLP, thread).to_json(underscore=["peranssumm"]))
    assert doc_to_thread(Doc(NLP.vocab).from_json(json.loads(data))) == thread


def test_spans_and_mentions_tell_their_answer_item_and_stances():
    mention = {"answer": 1, "start": 0, "end": 5, "item": "ibuprofen", "stances": ["helped"]}
    record = {"question": "Why?", "answers": ["Rest.", "Advil worked."], "mentions": [mention]}
    doc = make_doc(NLP, record)
    (span,) = doc.spans["mentions"]
    assert (span.text, span._.answer) == ("Advil", 1)
    assert (span._.item, span._.stances) == ("ibuprofen", ("helped",))
    assert doc[:1]._.answer is None


@given(st.permutations(range(4)), st.integers(0, 4))
def test_citations_follow_their_spans_when_the_group_changes(order, kept):
    answers = ["Rest.", "Ice.", "Tea."]
    spans = [Span(n, 0, 3, "A", text[:3], {"score": n}) for n, text in enumerate(answers)]
    citations = {"A": [Citation(0, 1, (n,)) for n in range(3)]}
    thread = Thread(
        answers, question="Why?", spans=spans, summaries={"A": "x"}, citations=citations
    )
    doc = make_doc(NLP, thread)
    members = [*doc.spans["perspectives"], doc.char_span(0, 3, "ASKED")]
    doc.spans["perspectives"] = group = [members[n] for n in order[:kept]]
    expected = [[n] if n in order[:kept] else [] for n in range(3)]
    assert [[group[i]._.answer for i in c["spans"]] for c in doc._.citations["A"]] == expected
    read = doc_to_thread(doc)
    cited = [[read.spans[i] for i in c.spans] for c in read.citations["A"]]
    assert cited == [[spans[n] for n in some] for some in expected]


@pytest.mark.parametrize("run", ["!" * 40_000, "😀" * 40_000, "(" * 20_000 + "a." * 10_000])
def test_a_long_run_is_one_token(run):
    doc = make_doc(NLP, {"answers": [f"Don't {run} stop", run]})
    assert [t.text for t in doc if not t.is_space] == ["Do", "n't", run, "stop", run]
    assert doc_to_thread(doc).answers == [f"Don't {run} stop", run]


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
    make_doc(NLP, Thread([]))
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
