import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.summary_threads import marked_thread

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.models.names import ENTAILMENT_MODEL
from spacy_peranssumm.models.onnx_entailment import OnnxEntailment
from spacy_peranssumm.resources import STARTER_BANK
from spacy_peranssumm.summary.contradiction import Contradictions
from spacy_peranssumm.summary.extractive import extract_summary
from spacy_peranssumm.summary.grounding import Grounder
from spacy_peranssumm.summary.points import find_points

LABEL = "SUGGESTION"
THREAD = marked_thread(
    "Take 400 mg of ibuprofen twice a day with food.",
    "Whatever you do, don't [give aspirin to a child].",
    "Drink plenty of water and rest in a dark room.",
    "Caffeine raises blood pressure. Stress causes insomnia.",
    "See a doctor if it lasts more than 3 days.",
    "I used butterbur for a few weeks and the attacks stopped.",
    question="What can I do about my migraine? I am 34.",
)


def check(text, thread=THREAD):
    return Grounder().check(text, thread, LABEL)


@pytest.mark.parametrize(
    ("sentence", "spans"),
    [
        ("It is suggested to take 400mg of ibuprofen with food, two times daily.", (0,)),
        ("One answer recommends 0.4 g of Advil with meals.", (0,)),
        ("Aspirin should not be given to children.", (1,)),
        ("People warn against giving a child aspirin.", (1,)),
        ("Staying hydrated and lying down in the dark is advised for the migraine.", (2,)),
        ("Insomnia is caused by stress.", (3,)),
        ("Blood pressure is increased by caffeine.", (3,)),
        ("A physician should be consulted if the migraine lasts over three days.", (4,)),
        ("Two users suggest ibuprofen with food, plenty of water and a dark room.", (0, 2)),
        ("One person's attacks stopped after some weeks on butterbur.", (5,)),
    ],
)
def test_a_paraphrase_is_kept_and_cited(sentence, spans):
    [verdict] = check(sentence)
    assert (verdict.supported, verdict.reason, verdict.spans) == (True, "", spans)


@pytest.mark.parametrize(
    ("sentence", "named"),
    [
        ("Take 800 mg of ibuprofen twice a day.", "800 mg"),
        ("Take 400 g of ibuprofen twice a day.", "400 g"),
        ("Take 400 mg of ibuprofen twice an hour.", "frequency"),
        ("Take 400 mg of ibuprofen three times a day.", "three times"),
        ("Take 34 mg of ibuprofen twice a day.", "34 mg"),
        ("See a doctor if it lasts more than three weeks.", "three weeks"),
        ("Drink six liters of water.", "six liters"),
        ("One person used butterbur for a few years.", "years"),
        ("Take 400 mg of naproxen twice a day.", "naproxen"),
        ("Take 400 mg of aspirin twice a day.", "aspirin"),
        ("Rest in a dark room and take eletriptan.", "eletriptan"),
        ("One person used kratom for a few weeks and the attacks stopped.", "kratom"),
        ("Drink plenty of water for a possible stroke.", "stroke"),
        ("Take aspirin with food.", "aspirin"),
        ("Rest in a dark room with water and Nurtec.", "nurtec"),
        ("Stop drinking water.", "drinking"),
        ("Give aspirin to a child.", "negat"),
        ("Aspirin is recommended for children.", "aspirin"),
        ("Do not drink plenty of water.", "negat"),
        ("Ibuprofen should be avoided.", "ibuprofen"),
        ("Take ibuprofen twice a day without food.", "food"),
        ("Caffeine lowers blood pressure.", "lowers"),
        ("See a doctor if it lasts less than 3 days.", "less"),
        ("Insomnia causes stress.", "other way round"),
        ("It is suggested to apply a warm washcloth to the pimple.", "do not say"),
        ("Drink plenty of water, rest in a dark room and replace worn tennis shoes.", "tennis"),
        ("Here is a summary of the suggestions about ibuprofen and water:", "remark"),
    ],
)
def test_a_fault_is_rejected_with_a_reason_that_names_it(sentence, named):
    [verdict] = check(sentence)
    assert not verdict.supported
    assert named in verdict.reason


def test_doses_may_not_change_places():
    thread = marked_thread("Take 400 mg of ibuprofen, or 1000 mg of paracetamol.")
    assert check("Paracetamol 1,000 mg or ibuprofen 400 mg is advised.", thread)[0].supported
    assert not check("Take 1000 mg of ibuprofen, or 400 mg of paracetamol.", thread)[0].supported


def test_a_frequency_may_not_be_invented():
    [verdict] = check("Take 200 mg every hour.", marked_thread("Take 200 mg with food."))
    assert "frequency" in verdict.reason


def test_a_vitamins_letter_is_part_of_its_name():
    thread = marked_thread("Take vitamin C in winter.")
    assert check("Vitamin C is advised in winter.", thread)[0].supported
    assert not check("Take vitamin A in winter.", thread)[0].supported


def test_two_negations_cancel():
    thread = marked_thread("Don't stop taking your antibiotics.")
    assert check("It is advised to keep taking the antibiotics.", thread)[0].supported
    assert not check("It is advised to stop taking the antibiotics.", thread)[0].supported


def test_a_lists_heading_negates_its_items():
    thread = marked_thread("Avoid these:\n- [red wine]\n- [aged cheese]")
    assert check("Avoiding aged cheese is advised.", thread)[0].supported
    assert not check("Aged cheese is recommended.", thread)[0].supported


def test_each_side_of_a_dispute_is_cited_to_its_own_span():
    thread = marked_thread("Use heat on the knee.", "Never use heat on the knee.")
    verdicts = check("One says not to use heat on the knee. Another uses heat on the knee.", thread)
    assert [(verdict.supported, verdict.spans) for verdict in verdicts] == [
        (True, (1,)),
        (True, (0,)),
    ]


def test_spans_of_another_label_are_no_evidence():
    [verdict] = Grounder().check("Drink plenty of water.", THREAD, "CAUSE")
    assert (verdict.supported, verdict.spans) == (False, ())


def test_repair_replaces_only_the_unsupported_sentences():
    summary, replaced = Grounder().repair(
        "Here is the summary: Rest in a dark room.\n- Take 800 mg of ibuprofen.\n- Drink water.",
        THREAD,
        LABEL,
    )
    assert replaced == 2
    assert [(summary.text[c.start : c.end], c.spans) for c in summary.citations] == [
        ("Rest in a dark room.", (2,)),
        ("It is suggested by one person: “Take 400 mg of ibuprofen twice a day with food.”", (0,)),
        ("Drink water.", (2,)),
    ]


@pytest.mark.parametrize(("text", "count"), [("Polish the car. Sell the piano.", 2), ("  ", 0)])
def test_a_summary_with_nothing_to_keep_becomes_the_extract(text, count):
    assert Grounder().repair(text, THREAD, LABEL) == (extract_summary(THREAD, LABEL), count)


def test_extracts_pass_their_own_check():
    for thread in load_threads(STARTER_BANK)[:30]:
        for label in thread.labels():
            text = extract_summary(thread, label).text
            assert [v.reason for v in Grounder().check(text, thread, label) if v.reason] == []


def test_a_pickled_grounder_gives_the_same_verdicts_from_many_threads():
    grounder = pickle.loads(pickle.dumps(Grounder()))
    texts = ["Staying hydrated is advised.", "Sell the piano.", "Take 9 mg."] * 5
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda text: grounder.check(text, THREAD, LABEL), texts))
    assert together == [check(text) for text in texts]


PIECES = [*"😀İ \n.,:/-?0½²", "1", "not ", "water ", "mg ", "a ", "twenty ", "Summary: ", "than "]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_reply_is_repaired_to_a_cited_summary(text):
    summary, _ = Grounder().repair(text, THREAD, LABEL)
    assert summary.text
    assert " ".join(summary.text[c.start : c.end] for c in summary.citations) == summary.text
    assert all(citation.spans for citation in summary.citations)


def test_the_default_finds_a_contradiction_that_the_rules_miss():
    thread = marked_thread("Ginger tea settles the stomach. Sip it slowly.")
    text = "Ginger tea upsets the stomach. It should be sipped slowly."
    supported = [
        [verdict.supported for verdict in grounder.check(text, thread, LABEL)]
        for grounder in (Grounder(None), Grounder())
    ]
    assert supported == [[True, True], [False, True]]


@pytest.mark.parametrize(
    ("said", "written", "asked"),
    [
        ("Honestly, ginger tea helps a lot.", "People suggest that ginger tea helps.", False),
        ("Do not lie down after a meal.", "Do not lie down after a meal.", False),
        ("Ginger tea helps.", "Ginger tea really helps.", True),
        ("It is false that ginger tea helps.", "People say that ginger tea helps.", True),
    ],
)
def test_only_a_plain_repeat_is_spared_the_model(said, written, asked, monkeypatch):
    seen = []
    probabilities = OnnxEntailment.probabilities
    monkeypatch.setattr(
        OnnxEntailment,
        "probabilities",
        lambda model, pairs, relation: seen.extend(pairs) or probabilities(model, pairs, relation),
    )
    points = find_points(marked_thread(said))[LABEL]
    Contradictions(ENTAILMENT_MODEL).among([(written, points)])
    assert seen == [(said, written)] * asked
