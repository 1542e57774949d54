import json
import pickle
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from spacy_peranssumm import InputError, Thread
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.labels import PERSPECTIVES
from spacy_peranssumm.local.tagger import SHIPPED_WEIGHTS, Tagger
from spacy_peranssumm.local.targets import is_right
from spacy_peranssumm.resources import CORPUS, STARTER_BANK
from spacy_peranssumm.text.context import read_sentences
from spacy_peranssumm.text.sentences import split_sentences

VERSION_1 = Path(__file__).parent / "tagger_v1"
THREAD = Thread(
    question="Why do my shins ache after jogging?",
    answers=[
        "Hi there! Try icing them and take a week off 🙂. Good luck!",
        "",
        "I had the same thing last spring and mine went away with new shoes.",
        "How far do you run? What shoes do you wear?",
        "It is probably caused by overtraining or worn out shoes.",
        "The tibia is the larger of the two bones in the lower leg.",
    ],
)
REVIEW = Thread(["We walked home. I paid 90 dollars.", "The fan broke on day one."])


@pytest.fixture(scope="module")
def shipped():
    return Tagger.shipped()


@pytest.fixture(scope="module")
def unseen():
    return load_threads(CORPUS / "test_threads.jsonl")


def found(tagger, thread):
    return [(span.label, span.text) for span in tagger.tag([thread])[0].spans]


def test_each_perspective_is_found(shipped):
    assert shipped.labels == tuple(PERSPECTIVES)
    assert found(shipped, THREAD) == [
        ("SUGGESTION", "Try icing them and take a week off 🙂"),
        ("EXPERIENCE", "I had the same thing last spring and mine went away with new shoes"),
        ("QUESTION", "How far do you run? What shoes do you wear?"),
        ("CAUSE", "It is probably caused by overtraining or worn out shoes"),
        ("INFORMATION", "The tibia is the larger of the two bones in the lower leg"),
    ]


def test_plain_text_needs_no_question(shipped):
    assert found(shipped, Thread(["Drink more water."])) == [("SUGGESTION", "Drink more water")]


@pytest.mark.parametrize(
    "answers",
    [
        [],
        ["", " \n"],
        ["Thanks!", "Hello everyone", "Good luck, hope this helps :)", "?", "\u200b", "😀"],
        [
            "Thank you so much for the kind words, I really appreciate it.",
            "You're welcome, friend!",
        ],
        ["Welcome to the forum, nice to meet you.", "lol same", "bump"],
    ],
)
def test_greetings_thanks_and_empty_answers_give_no_span(shipped, answers):
    assert found(shipped, Thread(answers, question="How do I treat a burn?")) == []


def test_on_unseen_threads_spans_are_sound_and_scores_tell_right_from_wrong(shipped, unseen):
    scores, right = [], []
    for thread, tagged in zip(unseen, shipped.tag(unseen), strict=True):
        assert thread.content_key() not in shipped.trained_on
        assert 0 <= tagged.confidence <= 1
        assert all((a.answer, a.end) <= (b.answer, b.start) for a, b in pairwise(tagged.spans))
        for span in tagged.spans:
            assert thread.answers[span.answer][span.start : span.end] == span.text
            scores.append(span.extra["score"])
            right.append(is_right(span, thread))
    scores, right = np.array(scores), np.array(right)
    high = scores > np.median(scores)
    assert right.mean() > 0.7
    assert right[high].mean() > right[~high].mean() + 0.1


def test_a_result_depends_on_its_thread_alone(shipped, unseen, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = [shipped.tag([thread.unlabelled()])[0] for thread in unseen[:6]]
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert pickle.loads(pickle.dumps(shipped)).tag(unseen[5::-1]) == alone[::-1]


def test_huge_threads_are_read_to_the_end(shipped):
    advice = "You should see a doctor and try ice"
    many = Thread(["Thanks!"] * 2999 + [advice])
    long = Thread(["x" * 100_000 + "\n\n" + advice])
    for thread, tagged in zip([many, long], shipped.tag([many, long]), strict=True):
        last = tagged.spans[-1]
        assert (last.answer, last.end) == (len(thread.answers) - 1, len(thread.answers[-1]))


def test_tagging_imports_no_training_library():
    code = (
        "import sys; from spacy_peranssumm.local.tagger import Tagger, Thread;"
        "assert Tagger.shipped().tag([Thread(['Drink more water.'])])[0].spans;"
        "print({'torch', 'sklearn', 'scipy', 'spacy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_shipped_weights_are_small_and_know_what_they_learnt_from(shipped):
    assert sum(file.stat().st_size for file in SHIPPED_WEIGHTS.parent.rglob("*.npz")) < 15_000_000
    assert {t.content_key() for t in load_threads(STARTER_BANK)} <= shipped.trained_on


def test_another_label_set_and_its_habits_are_learnt_and_saved(reviews, tmp_path):
    tagger = Tagger.fit(reviews)
    assert tagger.trained_on >= {thread.content_key() for thread in reviews}
    assert found(tagger, REVIEW) == [
        ("PRICE", "I paid 90 dollars."),
        ("FAULT", "The fan broke on day one."),
    ]
    tagger.save(tmp_path)
    loaded = Tagger.load(tmp_path)
    assert loaded.tag([REVIEW]) == tagger.tag([REVIEW])
    assert loaded.fingerprint == tagger.fingerprint != Tagger.shipped().fingerprint


def test_three_threads_and_one_label_are_enough(reviews):
    assert found(Tagger.fit(reviews[:3], ["PRICE"]), REVIEW) == [("PRICE", "I paid 90 dollars.")]


def test_a_few_threads_with_the_usual_labels_build_on_the_shipped_weights(shipped, unseen):
    tagger = Tagger.fit(unseen[:6])
    assert tagger.trained_on > shipped.trained_on
    assert {"SUGGESTION", "EXPERIENCE", "INFORMATION"} <= dict(found(tagger, THREAD)).keys()


def test_unusable_training_threads_are_refused(reviews):
    for threads, labels, message in [
        ([thread.unlabelled() for thread in reviews], None, 'No thread has "spans"'),
        (reviews[:2] * 9, None, "at least 3 different threads with spans and there are 2"),
        (reviews, ["price"], "No span is labelled price"),
        ([*reviews, Thread(["x" * 10_000_001], spans=[])], None, "over the limit"),
    ]:
        with pytest.raises(InputError, match=message):
            Tagger.fit(threads, labels)


def test_a_version_1_folder_opens():
    assert [label for label, _ in found(Tagger.load(VERSION_1), REVIEW)] == ["PRICE", "FAULT"]


def test_missing_damaged_and_later_folders_are_named(tmp_path):
    with pytest.raises(InputError, match=r"no tagger\.json"):
        Tagger.load(tmp_path)
    shutil.copytree(VERSION_1, tmp_path, dirs_exist_ok=True)
    weights = tmp_path / "weights.npz"
    weights.write_bytes(weights.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        Tagger.load(tmp_path)
    (tmp_path / "tagger.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(InputError, match="upgrade"):
        Tagger.load(tmp_path)


def test_a_source_under_a_long_answer_is_not_made_to_carry_a_label(shipped):
    facts = (
        "Scabies is an itchy skin condition that comes from a tiny mite. It is common all over "
        "the world and spreads by close contact. The rash is often worst at night. "
    )
    thread = Thread(
        [facts * 4 + "Centers for Disease Control and Prevention"],
        question="How can I get rid of scabies?",
    )
    assert not [text for _, text in found(shipped, thread) if text.startswith("Centers")]


def test_urgent_advice_is_always_in_a_span(shipped):
    answer = "Sorry to hear it, that is rough. National Suicide Prevention Lifeline 800 273 8255"
    assert any("273 8255" in text for _, text in found(shipped, Thread([answer])))


def test_words_quoted_from_another_post_are_in_no_span_and_hold_no_mention(shipped):
    advice = "You should give him aspirin for the fever tonight."
    (tagged,) = shipped.tag([Thread([advice, f"Call a nurse.\n> {advice}\n\nNever do this."])])
    assert [s.answer for s in tagged.spans if "aspirin" in s.text] == [0]
    assert [m.answer for m in tagged.mentions if m.item == "aspirin"] == [0]


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("It worked for me.", "EXPERIENCE"),
        ("Lexapro fixed it.", "EXPERIENCE"),
        ("Watch the salt.", "SUGGESTION"),
        ("Lose weight", "SUGGESTION"),
        ("Thanks!", None),
        ("lol", None),
    ],
)
def test_a_very_short_answer_has_a_span_if_it_says_something(shipped, answer, label):
    wanted = [(label, answer.rstrip("."))] if label else []
    assert found(shipped, Thread([answer])) == wanted
    assert found(shipped, Thread(["Drink more water and go to bed early.", answer]))[1:] == wanted


def by_sentence(tagger, answer, hint):
    """The hint of each span, with the answer's sentences and the place of the span's first."""
    sentences = split_sentences(answer)
    for span in tagger.tag([Thread([answer])])[0].spans:
        first = next(at for at, (_, end) in enumerate(sentences) if end > span.start)
        yield [answer[start:end] for start, end in sentences], first, span.extra.get(hint, [])


def test_an_outcome_is_worth_more_than_the_chatter_around_it(shipped):
    outcome = "Magnesium stopped my night cramps within a week."
    answer = f"I moved house last year. {outcome} I got mine at the shop down the road."
    worth = {
        sentence: number
        for sentences, first, numbers in by_sentence(shipped, answer, "worth")
        for sentence, number in zip(sentences[first:], numbers, strict=False)
    }
    assert worth.pop(outcome) > 0.6 > max(worth.values())


def test_every_sentence_of_a_span_has_its_own_worth(shipped, unseen):
    listed = Thread(["Things to avoid:\n- coffee\n- red wine gave me the worst migraines\n- etc"])
    threads = [listed, *unseen]
    results = shipped.tag(threads)
    assert len(set(results[0].spans[0].extra["worth"])) > 2
    for thread, tagged in zip(threads, results, strict=True):
        for span in tagged.spans:
            sentences = read_sentences(thread.answers[span.answer])
            own = [one for one in sentences if one.start < span.end and one.end > span.start]
            assert len(span.extra["worth"]) == len(own)
            assert all(0 <= number <= 1 for number in span.extra["worth"])


@pytest.mark.parametrize(
    ("claim", "between", "caveat"),
    [
        (
            "Rub butter on the burn to cool it.",
            "We always had some in the fridge.",
            "That is how my brother ended up with a skin graft.",
        ),
        (
            "Two extra tablets got me through every shift.",
            "The nights were long back then.",
            "My liver has never recovered and I regret every one.",
        ),
        ("Try a warm bath before bed.", "Keep the bedroom dark.", None),
    ],
)
def test_a_sentence_that_would_mislead_points_at_its_caveat(shipped, claim, between, caveat):
    answer = f"{claim} {between} {caveat or 'Put the phone away too.'}"
    pairs = [
        (sentences[first + own], sentences[first + own + distance])
        for sentences, first, caveats in by_sentence(shipped, answer, "caveats")
        for own, distance in caveats
    ]
    assert (claim, caveat) in pairs if caveat else not pairs


def test_hints_survive_fitting_and_saving(reviews, tmp_path):
    Tagger.fit(reviews).save(tmp_path)
    spans = Tagger.load(tmp_path).tag(reviews[:1])[0].spans
    assert spans and all(span.extra["worth"] for span in spans)
