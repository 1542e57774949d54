import json
import re

from hypothesis import given
from hypothesis import strategies as st

from spacy_peranssumm import Span, Thread
from spacy_peranssumm.report import write_report

POSTS = st.dictionaries(st.text("ab1", min_size=1), st.sets(st.sampled_from("XYZ")), min_size=1)


def thread_of(posts):
    spans = [
        Span(answer, 0, len(text), label, text)
        for answer, (text, labels) in enumerate(posts)
        for label in labels
    ]
    return Thread([text for text, _ in posts], 1, spans=spans)


@given(POSTS, st.randoms())
def test_the_order_and_choice_of_answers_make_no_disagreement(tmp_path_factory, posts, random):
    shared, *others = posts.items()
    ours, theirs = (
        [shared, *random.sample(others, random.randint(0, len(others)))] for _ in range(2)
    )
    random.shuffle(theirs)
    thread, gold = thread_of(ours), thread_of(theirs)
    write_report([thread], page := tmp_path_factory.mktemp("gold") / "page.html", gold=[gold])
    data = re.search('id="threads">(.*?)</script>', page.read_text("utf-8"), re.S)[1]
    found = json.loads(data)[0]["gold"]
    assert found["differences"] == []
    assert found["compared"][0] == found["compared"][1]
    beside = [None if place is None else gold.answers[place] for place in found["partners"]]
    assert beside == [answer if answer in gold.answers else None for answer in thread.answers]
