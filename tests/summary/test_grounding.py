import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.summary_threads import marked_thread

from spacy_peranssumm.models.hub import ENTAILMENT_MODEL
from spacy_peranssumm.summary.check import judge
from spacy_peranssumm.summary.extractive import extract_summary
from spacy_peranssumm.summary.grounding import Grounder

CASES = Path(__file__).with_name("summary_check.jsonl").read_text(encoding="utf-8").splitlines()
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
        ("Take aspirin with food.", "aspirin"),
        ("Rest in a dark room with water and Nurtec.", "Nurtec"),
        ("Drink plenty of water for a possible stroke.", "stroke"),
        ("Rest in a dark room, as this is probably meningitis.", "meningitis"),
        ("Drink plenty of water, as www.water.example/8 advises.", "link"),
        ("Stop drinking water.", "do not say"),
        ("Give aspirin to a child.", "do not say"),
        ("Aspirin is recommended for children.", "do not say"),
        ("Do not drink plenty of water.", "do not say"),
        ("Ibuprofen should be avoided.", "do not say"),
        ("Take ibuprofen twice a day without food.", "food"),
        ("Caffeine lowers blood pressure.", "lowers"),
        ("See a doctor if it lasts less than 3 days.", "less"),
        ("Insomnia causes stress.", "do not say"),
        ("It is suggested to apply a warm washcloth to the pimple.", "do not say"),
        ("Drink plenty of water, rest in a dark room and replace worn tennis shoes.", "tennis"),
        ("Here is a summary of the suggestions about ibuprofen and water:", "remark"),
    ],
)
def test_a_fault_is_rejected_with_a_reason_that_names_it(sentence, named):
    [verdict] = check(sentence)
    assert not verdict.supported
    assert named in verdict.reason


@pytest.mark.parametrize("case", list(map(json.loads, CASES)), ids=lambda case: case["sentence"])
def test_loose_forum_writing_is_judged_by_its_meaning(case):
    thread = marked_thread(*case["passages"], question=case["question"])
    [verdict] = check(case["sentence"], thread)
    assert verdict.supported == case["supported"]


@pytest.mark.parametrize(
    ("said", "dropped", "kept"),
    [
        ("Take aspirin, unless you have an ulcer.", "Aspirin is advised.", "barring an ulcer"),
        ("[Take aspirin]. But not if you are pregnant.", "Take aspirin.", "except in pregnancy"),
        ("Use ice only if the knee is swollen.", "Ice is advised.", "for a swollen knee"),
        ("if the fever gets high go to the ER", "Going to the ER is advised.", "for a high fever"),
        ("Run as long as it does not hurt.", "Running is advised.", "if it does not hurt"),
        ("Honey helps, but never for babies.", "Honey is said to help.", "though not for babies"),
        ("Use senna. Skip it if you have colitis.", "Senna is advised.", "except with colitis"),
        ("Swim, so long as the cut is closed.", "Swimming is advised.", "if the cut is closed"),
        ("Once the fever is gone, go back to work.", "Go back to work.", "once the fever is gone"),
        ("Try zinc (but if you take iron, ask first).", "Zinc is advised.", "unless taking iron"),
    ],
)
def test_a_condition_may_not_be_dropped(said, dropped, kept):
    thread = marked_thread(said)
    assert "leaves out the condition" in check(dropped, thread)[0].reason
    assert check(f"{dropped[:-1]}, {kept}.", thread)[0].supported


@pytest.mark.parametrize(
    "answers",
    [
        ["Try yoga if you want."],
        ["Try yoga and see if the back loosens up."],
        ["Try yoga if your back hurts."],
        ["Try yoga if the gym is closed.", "Try yoga."],
        ["Try yoga if necessary."],
        ["Try yoga, but never mind the chanting."],
    ],
)
def test_an_if_that_limits_nothing_may_be_dropped(answers):
    thread = marked_thread(*answers, question="My back hurts, what now?")
    assert check("Trying yoga is suggested.", thread)[0].supported


@pytest.mark.parametrize("label", ["INFORMATION", "CAUSE"])
def test_a_condition_counts_outside_advice_too(label):
    thread = marked_thread("Paracetamol is safe if you do not drink.", label=label)
    [verdict] = Grounder().check("Paracetamol is safe.", thread, label)
    assert verdict.reason == f'this leaves out the condition in "{thread.answers[0][:-1]}"'


@pytest.mark.parametrize(
    ("said", "written"),
    [
        (
            "Read http://www.nhs.uk/conditions/gout-2 first.",
            "Reading www.nhs.uk/conditions is advised.",
        ),
        ("Look it up on WebMD.com", "It is suggested to look it up on www.webmd.com."),
        ("anything over 6. 5% is diabetes", "Anything over 6.5% is said to be diabetes."),
        ("I had my son at thirty - nine", "One person had a son at 39."),
        ("vanco cured mine", "One person was cured by vancomycin."),
        (
            "SEE A DERMOTOLIGIST ABOUT THE EXZEMA",
            "Seeing a dermatologist for the eczema is advised.",
        ),
        ("eat **more** fibre for the diarrhoea", "Eating more fiber is suggested for diarrhea."),
        ("not enough potassium", "A shortage of potassium is blamed."),
    ],
)
def test_spelling_format_and_links_raise_no_alarm(said, written):
    assert [verdict.reason for verdict in check(written, marked_thread(said))] == [""]


@pytest.mark.parametrize(
    ("sentence", "supported"),
    [
        ("People advise plenty of water and a dark room.", True),
        ("Do not drink plenty of water.", False),
        ("Aspirin should be given to a child.", False),
        ("It is suggested to apply a warm washcloth to the pimple.", False),
    ],
)
def test_with_no_model_words_are_matched(sentence, supported):
    assert Grounder(None).check(sentence, THREAD, LABEL)[0].supported == supported


def test_a_bare_number_backs_a_weight_but_no_dose():
    thread = marked_thread("I am down to 160 now.")
    weight, dose = check("One person is down to 160 pounds. One is down to 160 mg.", thread)
    assert weight.supported
    assert "160 mg" in dose.reason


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


@pytest.mark.parametrize("denial", [" cannot ", " can't ", " can not ", " can never "])
def test_a_copy_less_its_negation_needs_no_model(denial):
    said, copy = f"Sadly you{denial}swim.", "You can swim."
    assert "negation" in Grounder(None).check(copy, marked_thread(said), LABEL)[0].reason
    assert Grounder(None).check(copy, marked_thread(said, copy), LABEL)[0].supported


def test_two_negations_cancel():
    thread = marked_thread("Don't stop taking your antibiotics.")
    assert check("It is advised to keep taking the antibiotics.", thread)[0].supported
    assert not check("It is advised to stop taking the antibiotics.", thread)[0].supported


def test_a_lists_heading_negates_its_items():
    thread = marked_thread("Avoid these:\n- [red wine]\n- [aged cheese]")
    assert check("Avoiding aged cheese is advised.", thread)[0].supported
    assert not check("Aged cheese is recommended.", thread)[0].supported


@pytest.mark.parametrize(
    ("said", "written"),
    [
        (
            "What NOT to do:\n- [Give him aspirin]\n- [Wrap him up]",
            "Giving him aspirin is advised.",
        ),
        ("Myth: [butter helps a burn]", "Butter is said to help a burn."),
        ("[Take ibuprofen]. Edit: sorry, don't, it is bad for ulcers.", "Ibuprofen is suggested."),
    ],
)
def test_words_that_are_taken_back_support_nothing(said, written):
    assert not check(written, marked_thread(said))[0].supported


def test_each_side_of_a_dispute_is_cited_to_its_own_span():
    thread = marked_thread("Use heat on the knee.", "Never use heat on the knee.")
    verdicts = check("One says not to use heat on the knee. Another uses heat on the knee.", thread)
    assert [(verdict.supported, verdict.spans) for verdict in verdicts] == [
        (True, (1,)),
        (True, (0,)),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_one_side_of_a_dispute_is_support_enough(order):
    thread = marked_thread(*["Get a massage", "dont get a massage it makes it worse"][::order])
    text = "One recommends a massage. Another advises against a massage. A massage cures flu."
    assert [verdict.supported for verdict in check(text, thread)] == [True, True, False]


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
        ("“Take 400 mg of ibuprofen twice a day with food.”", (0,)),
        ("Drink water.", (2,)),
    ]


@pytest.mark.parametrize(("text", "count"), [("Polish the car. Sell the piano.", 2), ("  ", 0)])
def test_a_summary_with_nothing_to_keep_becomes_the_extract(text, count):
    assert Grounder().repair(text, THREAD, LABEL) == (extract_summary(THREAD, LABEL), count)


def test_a_pickled_grounder_gives_the_same_verdicts_from_many_threads():
    grounder = pickle.loads(pickle.dumps(Grounder()))
    texts = ["Staying hydrated is advised.", "Sell the piano.", "Take 9 mg."] * 5
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda text: grounder.check(text, THREAD, LABEL), texts))
    assert together == [check(text) for text in texts]


PIECES = [
    *"😀İ \n.,:;/-?()0½²“”",
    *"1|1,000|2/3|1/0|.5|9e9|\u0663|[SEP]|\x00|\n- |\n> |~~|http://a.b ".split("|"),
    *(
        f"{word} "
        for word in """Against not water mg a half twenty hundred and Summary: than if unless daily
        Advil ibuprofen vitamin to of per k twice avoid only take""".split()
    ),
]


@pytest.mark.parametrize(("model", "rounds"), [(None, 400), (ENTAILMENT_MODEL, 40)])
def test_any_reply_about_any_answers_is_repaired_to_a_cited_summary(model, rounds):
    rng, grounder = random.Random(0), Grounder(model)

    def text():
        return "".join(rng.choices(PIECES, k=rng.randrange(14)))

    for _ in range(rounds):
        answers = [f"{text()}rest{text()}".replace("[", "").replace("]", "") for _ in range(2)]
        thread = marked_thread(*answers, question=text())
        written = rng.choice(["", answers[0], answers[0][:-3]]) + text()
        summary, _ = grounder.repair(written, thread, LABEL)
        assert " ".join(summary.text[c.start : c.end] for c in summary.citations) == summary.text
        assert summary.citations
        assert all(citation.spans for citation in summary.citations)


def test_a_sentence_that_never_ends_is_rejected_unread():
    [verdict] = check("drink water and " * 20_000)
    assert "too long" in verdict.reason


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
        ("Ginger tea helps.", "People suggest that ginger tea helps.", False),
        ("Do not lie down after a meal.", "Do not lie down after a meal.", False),
        ("Ginger tea helps.", "Ginger tea really helps.", True),
        ("It is false that ginger tea helps.", "People say that ginger tea helps.", True),
    ],
)
def test_only_a_plain_repeat_is_spared_the_model(said, written, asked, monkeypatch):
    seen, score = [], judge.score_characters
    monkeypatch.setattr(judge, "score_characters", lambda *pair: seen.append(pair) or score(*pair))
    check(written, marked_thread(said))
    assert len(seen) == asked
