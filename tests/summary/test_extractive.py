import json
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.meaning_cases import DISOWNED, EXPLAINED, GOVERNED, read_case
from support.summary_threads import marked_thread

from spacy_peranssumm import Mention, Span, Thread
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.resources import STARTER_BANK
from spacy_peranssumm.summary.extractive import extract_summaries, extract_summary
from spacy_peranssumm.summary.passages import find_passages
from spacy_peranssumm.summary.quotations import quote_spans
from spacy_peranssumm.text.items import item_name
from spacy_peranssumm.text.sentences import split_sentences

REVERSALS = Path(__file__).parents[2] / "benchmarks" / "reversals.jsonl"


def summarize(*answers, label="SUGGESTION", question="", **fields):
    thread = marked_thread(*answers, label=label, question=question)
    return extract_summary(replace(thread, **fields), label)


def labelled(*answers, mentions=None):
    """Each answer is a label and a text. `mentions` maps a phrase to its stance in each answer."""
    texts = [text for _, text in answers]
    spans = [Span(at, 0, len(text), label, text) for at, (label, text) in enumerate(answers)]
    marked = [
        Mention(
            at,
            start,
            start + len(phrase),
            texts[at][start:][: len(phrase)],
            item_name(phrase),
            (s,),
        )
        for phrase, stances in (mentions or {}).items()
        for at, s in stances.items()
        for start in [texts[at].lower().index(phrase)]
    ]
    return Thread(texts, spans=spans, mentions=marked if mentions else None)


def cited(summary):
    return [(summary.text[c.start : c.end], c.spans) for c in summary.citations]


def quotations(text):
    return re.findall("“(.*?)”", text)


def letters(text):
    return "".join(filter(str.isalnum, text))


def assert_sound(thread):
    summaries = extract_summaries(thread)
    assert list(summaries) == thread.labels()
    answers = [letters(answer) for answer in thread.answers]
    for label, summary in summaries.items():
        assert summary == extract_summary(thread, label)
        assert summary.text
        assert " ".join(text for text, _ in cited(summary)) == summary.text
        assert all(spans or "911" in text for text, spans in cited(summary))
        for quotation in quotations(summary.text):
            parts = [letters(part) for part in quotation.split("[…]")]
            assert any(all(part in answer for part in parts) for answer in answers)
    Thread.from_record(json.loads(thread.with_summaries(summaries).to_json()))


def filler(count):
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfgklmprstaeiou", k=7)) for _ in range(400)]
    return [f"Mix the {' and '.join(rng.sample(words, 5))}." for _ in range(count)]


def test_points_come_by_count_and_cite_every_span_counted():
    summary = summarize(
        "Garlic is worth a go.",
        "Stay away from the salt.",
        "Cut down on salt.",
        "Buy the odorless garlic pills.",
        "Eat less salt and rest well.",
    )
    (first, salt), (second, garlic), *_ = cited(summary)
    assert first.startswith("3 answers mention salt: “")
    assert second.startswith("2 answers mention garlic: “")
    assert (salt, garlic) == ((1, 2, 4), (0, 3))


def test_a_count_includes_what_the_tagger_missed_and_other_wordings():
    thread = labelled(
        ("SUGGESTION", "Try a humidifier at night."),
        ("EXPERIENCE", "Humidifiers saved me last winter."),
        ("SUGGESTION", "Take Advil for the ache."),
        ("SUGGESTION", "Some ibuprofen should help."),
        ("EXPERIENCE", "I sleep with the window open."),
        mentions={"humidifier": {0: "advised"}},
    )
    text = " ".join(summary.text for summary in extract_summaries(thread).values())
    assert "2 answers mention a humidifier" in text
    assert "2 answers mention Advil or ibuprofen" in text


def test_a_misspelling_is_counted_and_a_vague_mention_is_not():
    thread = labelled(
        ("SUGGESTION", "Ask about lorazepam, and get help."),
        ("SUGGESTION", "Lorazapam is a help for a week or two."),
        mentions={"lorazepam": {0: "advised"}, "lorazapam": {1: "helped"}, "help": {0: "advised"}},
    )
    assert extract_summary(thread, "SUGGESTION").text.startswith("2 answers mention lorazepam: “")


def test_an_advert_adds_to_no_count():
    advert = "Zinc is the answer. Use promo code SNIFF."
    assert "2 answers mention zinc" in summarize("Try zinc.", "Zinc lozenges help.", advert).text


def test_a_word_in_another_sense_is_not_counted():
    text = summarize("Cut out salt.", "Less salt helps.", "Take that with a grain of salt.").text
    assert "2 answers mention salt" in text


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({}, "4 answers mention"),
        ({"authors": ["a", "b", "b", "c"]}, "3 people mention"),
        ({"authors": ["a", "b", "b", "c"], "asker": "c"}, "2 people mention"),
        ({"authors": ["a", "a", "a", None]}, "1 person and 1 unsigned answer mention"),
        ({"authors": ["a", "a", "a", "a"]}, "It is suggested"),
    ],
)
def test_counts_are_of_people_where_they_are_known(fields, count):
    answers = ["Try kratom.", "Try kratom.", "try kratom!", "Kratom is worth a try."]
    assert summarize(*answers, **fields).text.startswith(count)


def test_quoted_and_copied_posts_are_not_counted_twice():
    post = "Take some valerian an hour before you go to bed and keep the lights low."
    summary = summarize(post, post, f"> {post}\n\nA dark room helps.", "Valerian tea is good.")
    assert summary.text.startswith("2 answers mention valerian")
    assert summary.text.count("an hour before") <= 1


@pytest.mark.parametrize("mentions", [None, {"melatonin": {0: "advised", 3: "harmed"}}])
def test_both_sides_are_shown_whatever_their_labels(mentions):
    thread = labelled(
        ("SUGGESTION", "I recommend melatonin before bed."),
        ("SUGGESTION", "Try melatonin."),
        ("SUGGESTION", "Take some melatonin."),
        ("EXPERIENCE", "Melatonin gave me nightmares."),
        ("EXPERIENCE", "I read until I drop off."),
        mentions=mentions,
    )
    summaries = extract_summaries(thread)
    (point, spans), *_ = cited(summaries["SUGGESTION"])
    assert point.startswith("4 answers mention melatonin")
    assert len(quotations(point)) == 2
    assert "nightmares" in point
    assert spans == (0, 1, 2, 3)
    assert "nightmares" not in summaries["EXPERIENCE"].text


def test_a_yes_or_no_question_gets_its_tally_and_both_answers():
    answers = ["Yes, it can spread by touch.", "yes", "No. Only a bite passes it on.", "Ask a vet."]
    summary = summarize(*answers, label="INFORMATION", question="Is it catching?")
    assert cited(summary)[0] == (
        "2 answers start with yes, 1 with no: “Yes, it can spread by touch.” "
        "But: “No. Only a bite passes it on.”",
        (0, 1, 2),
    )


def test_a_long_thread_gives_a_short_summary_that_keeps_the_dissent():
    summary = summarize(*filler(300), *["Hum a low note."] * 99, "Never hum a low note.")
    assert len(summary.text.split()) < 450
    (first, spans), *_, (last, _) = cited(summary)
    assert first == "At least 99 answers say: “Hum a low note.” But: “Never hum a low note.”"
    assert spans == tuple(range(300, 400))
    assert re.fullmatch(r"Drawn from \d+ of 400 answers\.", last)


def test_a_reply_that_rejects_a_quoted_post_is_shown_with_that_post():
    advice = "Give him whisky for the fever."
    text = summarize(advice, f"> {advice}\n\nNo. That can kill a child.").text
    assert text == f"It is suggested: “{advice}” A reply: “No. That can kill a child.”"


@pytest.mark.parametrize("label", ["SUGGESTION", "INFORMATION", None])
def test_urgent_advice_is_never_cut(label):
    urgent = ["If your lips swell, call 911.", "The Samaritans are on 116 123."]
    thread = labelled(*(("SUGGESTION", text) for text in filler(60)), *((label, u) for u in urgent))
    thread = replace(thread, spans=[span for span in thread.spans if span.label])
    text = " ".join(summary.text for summary in extract_summaries(thread).values())
    assert all(sentence in text for sentence in urgent)


@pytest.mark.parametrize(
    ("urgent", "kept"),
    [
        ("See a doctor now.", "See a doctor now"),
        ("Go to the ER if:\n- his neck is stiff and he cannot look at a light\n- a rash", "a rash"),
        ("Please ring the crisis line. The number is 0800 689 5652.", "0800 689 5652"),
    ],
)
def test_urgent_advice_is_kept_whole_beside_routine_advice(urgent, kept):
    assert kept in summarize("See a doctor.", "See your doctor.", *filler(40), urgent).text


@pytest.mark.parametrize("marked", GOVERNED + EXPLAINED)
def test_a_quotation_keeps_what_governs_it(marked):
    answer, advice, governing = read_case(marked)
    start = answer.index(advice)
    span = Span(0, start, start + len(advice), "SUGGESTION", advice)
    [quotation] = quotations(extract_summary(Thread([answer], spans=[span]), "SUGGESTION").text)
    assert advice in quotation
    assert governing in quotation


@pytest.mark.parametrize(
    "case", [*map(json.loads, REVERSALS.read_bytes().splitlines())], ids=lambda case: case["id"]
)
def test_no_sentence_taken_for_advice_is_reversed_or_stripped_of_its_limit(case):
    for at, answer in enumerate(case["answers"]):
        for start, end in split_sentences(answer):
            span = Span(at, start, end, "SUGGESTION", answer[start:end])
            text = extract_summary(Thread(case["answers"], spans=[span]), "SUGGESTION").text.lower()
            if case["if_said"] in text:
                assert any(limit in text for limit in case["must_also_say"])


def test_a_correction_in_a_later_post_comes_with_its_writers_last():
    answers = ["Put heat on the sprain.", "Keep the foot raised.", "Sorry, I meant ice."]
    text = summarize(*answers, authors=["a", "b", "a"]).text
    assert "“Put heat on the sprain.” A reply: “Sorry, I meant ice.”" in text


def test_a_story_that_keeps_turning_can_still_be_quoted():
    turns = " ".join(f"But {sentence.lower()}" for sentence in filler(20)).replace("mix", "we had")
    text = summarize(f"[Gout is caused by uric acid.] {turns}", label="INFORMATION").text
    assert text.startswith("For information: “Gout is caused by uric acid. But we had")


def test_counts_leave_room_for_what_answers_the_question():
    things = "zinc garlic ginger honey yoga melatonin aspirin turmeric cinnamon biotin".split()
    advice = [("SUGGESTION", f"Try {thing} for a week or two, as I did.") for thing in things * 2]
    facts = ["A cold is a virus of the nose.", "Most colds clear within ten days."]
    thread = labelled(*advice, *(("INFORMATION", fact) for fact in facts))
    assert len(quotations(extract_summary(thread, "INFORMATION").text)) == 2


def test_every_answer_is_heard_before_one_is_quoted_twice():
    talker = " ".join(
        f"Cramps come when the {part} muscles are tired, cold or short of water at night."
        for part in "calf thigh foot hip toe shin heel back".split()
    )
    others = [
        "Magnesium is low in many people.",
        "Statins are a known trigger.",
        "Pregnancy makes them likelier.",
        "Flat feet strain the leg.",
    ]
    text = summarize(talker, *others, label="INFORMATION", question="Why the night cramps?").text
    assert all(answer in text for answer in others)


def test_advice_keeps_its_next_step():
    answer = "You press on the spot until the pain starts. Then stop. " + "Walk a lot too. " * 12
    passage = find_passages(marked_thread(answer, label="SUGGESTION"), "SUGGESTION")[0]
    assert passage.text.endswith("Then stop.")


def test_a_word_in_a_link_is_not_counted():
    link = "Try [this gel](https://example.com/p/boost water gel)."
    thread = labelled(("SUGGESTION", "Drink more water."), ("SUGGESTION", link))
    assert "mention" not in extract_summary(thread, "SUGGESTION").text


def test_a_warning_against_delay_is_no_dispute():
    answers = "You should see a doctor.", "Delaying your visit to the doctor is not recommended."
    assert "But" not in summarize(*answers).text


def test_a_long_sentence_is_not_lost_for_its_polite_opening():
    answer = "That is a good question " + " and ".join(f"boils {n} come and go" for n in range(6))
    assert answer in summarize(answer).text


def test_a_cause_beside_advice_keeps_its_own_summary():
    cause, advice = "Sounds like hay fever.", "Try an antihistamine."
    answer = f"{cause} {advice}"
    spans = [
        Span(0, 0, len(cause), "CAUSE", cause),
        Span(0, len(cause) + 1, len(answer), "SUGGESTION", advice),
    ]
    summaries = extract_summaries(Thread([answer], spans=spans))
    assert [quotations(summary.text) for summary in summaries.values()] == [[cause], [advice]]


@pytest.mark.parametrize(
    ("cause", "stands_alone"), [("It could be anxiety.", True), ("It could be the cause.", False)]
)
def test_a_guess_at_the_cause_needs_no_sentence_before_it(cause, stands_alone):
    answer = f"Coffee stays in the blood for hours. {cause}"
    spans = [Span(0, answer.index(cause), len(answer), "CAUSE", cause)]
    text = extract_summary(Thread([answer], spans=spans), "CAUSE").text
    assert quotations(text) == [cause if stands_alone else answer]


def test_advice_is_no_repeat_of_a_question_about_it():
    thread = labelled(
        ("QUESTION", "Did you buy the feverfew yet?"),
        ("SUGGESTION", "Drink more water in the morning."),
        ("SUGGESTION", "Try feverfew."),
    )
    assert "Try feverfew." in extract_summary(thread, "SUGGESTION").text


@pytest.mark.parametrize(
    ("answers", "phrase", "count"),
    [
        (["Try acupuncture.", "Acupuncture is good.", "Go for acupunture."], "acupuncture", 3),
        (["Try whitestrips.", "Whitestrips work.", "Get white strips."], "whitestrips", 3),
    ],
)
def test_a_count_takes_in_other_spellings(answers, phrase, count):
    marks = {phrase: {0: "advised", 1: "helped"}}
    thread = labelled(*(("SUGGESTION", answer) for answer in answers), mentions=marks)
    [(text, spans), *_] = cited(extract_summary(thread, "SUGGESTION"))
    assert text.startswith(f"{count} answers mention {phrase}: ")
    assert spans == (0, 1, 2)


def test_a_thing_is_not_counted_again_under_a_longer_name():
    answers = ["Ask about Advil treatment.", "Advil treatment works.", "Take Advil."]
    marks = {"advil treatment": {0: "advised", 1: "helped"}, "advil": {2: "advised"}}
    thread = labelled(*(("SUGGESTION", answer) for answer in answers), mentions=marks)
    assert re.findall(r"\d[^:]*", extract_summary(thread, "SUGGESTION").text) == [
        "3 answers mention Advil"
    ]


@pytest.mark.parametrize(
    ("other", "link"),
    [("Never take zinc.", "” But: “"), ("Zinc turned my tongue blue.", "” Another: “")],
)
def test_a_dispute_is_stated_only_where_the_words_show_one(other, link):
    marks = {"zinc": {0: "advised", 1: "harmed"}}
    thread = labelled(("SUGGESTION", "Try zinc."), ("SUGGESTION", other), mentions=marks)
    assert f"Try zinc.{link}{other}" in extract_summary(thread, "SUGGESTION").text


def test_a_misread_stance_makes_no_dispute():
    answers = ("SUGGESTION", "Stay away from the salt."), ("SUGGESTION", "Watch the salt.")
    thread = labelled(*answers, mentions={"salt": {0: "warned", 1: "advised"}})
    assert "But" not in extract_summary(thread, "SUGGESTION").text


def test_the_subject_of_the_question_is_not_counted():
    answers = ("SUGGESTION", "Drain the blister."), ("SUGGESTION", "Cover the blister with gauze.")
    thread = labelled(*answers, mentions={"blister": {0: "advised", 1: "advised"}})
    assert "mention" in extract_summary(thread, "SUGGESTION").text
    asked = replace(thread, question="How do I treat a blister?")
    assert "mention" not in extract_summary(asked, "SUGGESTION").text


def with_worth(*answers):
    """Each answer is a text, and the tagger's worth of each of its sentences."""
    spans = [
        Span(at, 0, len(text), "EXPERIENCE", text, {"worth": worth})
        for at, (text, worth) in enumerate(answers)
    ]
    return Thread([text for text, _ in answers], spans=spans)


STORY = "We moved to the coast in spring with two elderly spaniels. Lexapro fixed the dizziness."


def test_a_main_point_is_kept_in_a_full_summary_and_scene_setting_is_not():
    thread = with_worth(*((text, [0.5]) for text in filler(40)), (STORY, [0.05, 0.9]))
    text = extract_summary(thread, "EXPERIENCE").text
    assert "Lexapro fixed the dizziness." in text
    assert "spaniels" not in text


def test_a_short_thread_is_not_padded_with_what_nobody_would_miss():
    text = extract_summary(with_worth((STORY, [0.05, 0.9])), "EXPERIENCE").text
    assert quotations(text) == ["Lexapro fixed the dizziness."]


@pytest.mark.parametrize("worth", [[0.9], "high", None, [0.1, "x"], [0, 7], [0.0, float("nan")]])
def test_worth_that_does_not_fit_its_span_is_passed_over(worth):
    assert quotations(extract_summary(with_worth((STORY, worth)), "EXPERIENCE").text) == [STORY]


@pytest.mark.parametrize(
    ("caveats", "is_kept"),
    [([[0, 2]], True), ([], False), ([[0, 9], [5, 1], [0, -1], [0], "x"], False), (7, False)],
)
def test_a_quotation_keeps_the_caveat_that_the_tagger_found(caveats, is_kept):
    claim, outcome = "I swapped my pills for beet juice", "November found me in the stroke unit."
    answer = f"{claim}. All my friends heard about the plan that summer. {outcome}"
    span = Span(0, 0, len(claim), "EXPERIENCE", claim, {"worth": [0.9], "caveats": caveats})
    text = extract_summary(Thread([answer], spans=[span]), "EXPERIENCE").text
    assert quotations(text) == [f"{claim}. […] {outcome}" if is_kept else f"{claim}."]


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("What is a murmur?", "A murmur is a whooshing sound."),
        ("Why do I wheeze?", "Dust causes narrowed airways."),
        ("How long until it heals?", "Sprains settle within 6 weeks."),
    ],
)
def test_a_summary_leads_with_what_answers_the_question(question, reply):
    thread = with_worth(("Stethoscopes were invented in France.", [0.5]), (reply, [0.5]))
    text = extract_summary(replace(thread, question=question), "EXPERIENCE").text
    assert quotations(text)[0] == reply


def test_a_site_that_is_quoted_as_a_source_keeps_its_name():
    assert "WebMD[…] says to leave" in summarize("WebMD.com says to leave blisters whole.").text


def test_a_link_that_names_a_remedy_keeps_the_name_alone():
    answer = "Ceramide cream sorted my lips, [this balm](https://example.com/balm) in particular."
    thread = labelled(("SUGGESTION", "Try a humidifier."), ("SUGGESTION", answer))
    text = extract_summary(thread, "SUGGESTION").text
    assert "Ceramide cream sorted my lips, this balm in particular." in text


def test_an_answer_that_is_only_a_name_is_quoted():
    assert "“Low iron.”" in summarize("It may be your thyroid.", "Low iron.", label="CAUSE").text


def test_dissent_that_does_not_start_with_no_is_shown_beside_the_tally():
    answers = ["Yes, garlic does that.", "Yes, every time.", "Garlic never gives me gas."]
    summary = summarize(*answers, label="INFORMATION", question="Does garlic give you gas?")
    (first, _), *_ = cited(summary)
    assert first.startswith("2 answers start with yes: ")
    assert first.endswith("Another: “Garlic never gives me gas.”")


def test_one_answer_is_not_split_as_if_two_people_wrote_it():
    answer = "Buy zinc lozenges. Suck one slowly after breakfast."
    assert answer in summarize(answer, "Maybe zinc, or maybe not, nobody is sure.").text


def test_a_quotation_from_the_other_side_says_which_thing_it_is_about():
    text = summarize("Try zinc and garlic.", "Garlic and zinc are good.", "Never take zinc.").text
    assert "But on zinc: “Never take zinc.”" in text


def test_advice_after_a_list_of_warnings_is_not_read_as_part_of_it():
    text = summarize(
        "Don't:\n- pop the blister\n- use butter\n\nRun cold water over the burn."
    ).text
    assert "Run cold water over the burn." in quotations(text)


def test_without_mentions_one_quotation_stands_for_those_that_mean_the_same():
    summary = summarize(
        "The eardrum can heal by itself.",
        "A murmur is the sound of blood flowing through a leaky valve.",
        "Murmurs are sounds made when blood flows through leaky valves.",
        label="INFORMATION",
    )
    (first, spans), (second, _) = cited(summary)
    assert (len(quotations(first)), spans) == (1, (1, 2))
    assert "eardrum" in second


def test_a_myth_is_not_called_a_suggestion():
    assert summarize("Put him in an ice bath. False.").text == "“Put him in an ice bath. False.”"


@pytest.mark.parametrize("marked", DISOWNED)
def test_quoted_and_struck_words_are_not_the_writers_advice(marked):
    answer, advice, _ = read_case(marked)
    assert advice not in extract_summary(labelled(("SUGGESTION", answer)), "SUGGESTION").text


@pytest.mark.parametrize(
    ("answer", "quotation"),
    [
        ("Whatever you do, never [take aspirin].", "Whatever you do, never take aspirin."),
        ("Poor you. [Rest for a week]. Good luck!", "Rest for a week."),
        ("Use ice. Also, [wrap the ankle].", "wrap the ankle."),
        ("Avoid these\nbeer\n[shellfish]\nliver", "Avoid these: beer; shellfish; liver."),
        (
            "Never:\n- Lift the box with a bent back and straight legs.\n- [Twist as you lift.]",
            "Never: […] Twist as you lift.",
        ),
        ("[Take ~~4000~~ 400 mg with food.]", "Take […] 400 mg with food."),
        ("[I stopped insulin.” Insulin is **vital**]", 'I stopped insulin." Insulin is vital.'),
    ],
)
def test_how_a_quotation_is_written(answer, quotation):
    assert quotations(summarize(answer).text) == [quotation]


@pytest.mark.parametrize(
    "noise",
    [
        "Read about gout at www.example.org today.",
        "Try the info on the site below:",
        "I am so sorry to hear about your gout.",
        "Use my discount code for gout pills.",
        "Hello there!",
        "Soak the sore toe in cold water!",
    ],
)
def test_links_small_talk_adverts_and_repeats_are_left_out(noise):
    assert len(quotations(summarize("Soak the sore toe in cold water.", noise).text)) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Take aspirin for the pain", "Don't take aspirin for the pain"),
        ("Take 200 mg at night", "Take 400 mg at night"),
        ("Take 1.5 mg at night", "Take 15 mg at night"),
        ("Take hydroxyzine at night", "Take hydralazine at night"),
        ("Take the tablet before meals", "Take the tablet after meals"),
        ("Take the tablet with food", "Take the tablet without food"),
        ("多喝水", "别喝水"),
    ],
)
def test_sentences_that_disagree_are_both_quoted(one, other):
    text = summarize(one, other).text
    assert one in text
    assert other in text
    assert "say:" not in text


def test_any_label_has_a_summary_exactly_when_it_has_a_span():
    thread = marked_thread("The grinder jams.", label="complaint")
    assert extract_summary(thread, "complaint").text == "“The grinder jams.”"
    assert extract_summary(thread, "CAUSE").text == ""
    assert extract_summaries(thread.unlabelled()) == {}


@pytest.mark.parametrize("answer", ["drink water " * 2000 + "never", "x" * 30_000])
def test_an_endless_sentence_is_pointed_to_rather_than_cut(answer):
    [(text, spans)] = cited(summarize(answer))
    assert "read the cited spans" in text
    assert spans == (0,)


def test_given_spans_are_quoted_with_their_context_within_a_budget():
    thread = marked_thread("Never do this:\n- [Pop it]", "[Soak it in warm water twice a day.]")
    assert find_passages(thread, "SUGGESTION")[0].text == "Never do this: Pop it"
    assert quote_spans(thread, [0, 1, 0], 8) == [("“Never do this: Pop it.”", (0,))]


def test_the_bank_gives_sound_summaries():
    for thread in load_threads(STARTER_BANK)[::7]:
        assert_sound(thread)


PIECES = [*"aİß😀 \n.,:-?“1", "not ", "If so", "It ", "Yes. ", "No. ", "> ", "~~", "EDIT: ", "\n\n"]
PIECES += ["Take Advil. ", "Never take ibuprofen. ", "It failed. ", "Call 911. ", "Try zinc. "]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data(), st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), min_size=1))
def test_any_spans_give_sound_summaries(data, answers):
    spans = []
    for index, answer in enumerate(answers):
        offsets = st.sets(st.integers(0, len(answer)), min_size=2, max_size=2).map(sorted)
        labels = st.sampled_from(["SUGGESTION", "mine"])
        for (start, end), label in data.draw(st.lists(st.tuples(offsets, labels), max_size=3)):
            spans.append(Span(index, start, end, label, answer[start:end]))
    assert_sound(Thread(answers, question="Is it safe?", spans=spans))
