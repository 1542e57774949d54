"""Stack Exchange, Reddit and Discourse exports."""

import json
from collections import Counter
from xml.sax.saxutils import quoteattr

import pytest

from spacy_peranssumm import InputError
from spacy_peranssumm.formats.reading import load_threads


def row(**attributes):
    return f"  <row {' '.join(f'{k}={quoteattr(str(v))}' for k, v in attributes.items())} />\n"


QUOTING = (
    "<blockquote>It keeps me … at night</blockquote><p>A leaflet says:</p>"
    "<blockquote><p>Honey soothes.</p></blockquote>"
)
POSTS = (
    '\ufeff<?xml version="1.0" encoding="utf-8"?>\n<posts>\n'
    + row(Id=5, PostTypeId=2, ParentId=1, Body=QUOTING, Score=2)
    + row(Id=1, PostTypeId=1, Title="Cough?", Body="<p>It keeps me up at night.</p>", AnswerCount=4)
    + row(Id=2, PostTypeId=5, Body="About this tag")
    + f"<!-- {row(Id=8, PostTypeId=2, ParentId=1, Body='Commented out')} -->"
    + row(Id=6, PostTypeId=2, ParentId=1, Body="Spam", DeletionDate="2020-01-01")
    + row(Id=3, PostTypeId=1, Title="Rash?", Body="")
    + "</posts>\n"
)
FROM_POSTS = [
    {
        "id": "1",
        "question": "Cough?",
        "context": "It keeps me up at night.",
        "answers": ["A leaflet says:\n\n> Honey soothes."],
        "answer_ids": ["5"],
        "answer_fields": [{"ParentId": "1", "score": "2"}],
        "left_out": {"not_exported": 2, "deleted": 1},
    },
    {"id": "3", "question": "Rash?", "context": "", "answers": []},
]


@pytest.mark.parametrize(
    "xml",
    [POSTS, POSTS.replace("\n", ""), POSTS.replace(" Body", "\r\n Body").replace(" />", "></row>")],
)
def test_stack_exchange(read, xml):
    assert read(xml) == (FROM_POSTS, [])


def test_a_broken_row_and_a_cut_off_dump_are_reported(read):
    xml = POSTS.replace("About this", "&undefined;").replace("</posts>", "")
    threads, bad = read(xml)
    assert threads == FROM_POSTS
    assert [item.place.split(", ")[-1] for item in bad] == ["line 5", "line 8"]


def test_xml_entities_are_never_defined_and_xml_with_no_posts_is_refused(read, save):
    declaration = f'<!DOCTYPE posts [<!ENTITY x SYSTEM "{save("private", "mine").as_uri()}">]>'
    with pytest.raises(InputError, match="DOCTYPE"):
        read(POSTS.replace("<posts>", declaration + "<posts>"))
    with pytest.raises(InputError, match="no column is known"):
        read('<comments><row Id="1" /></comments>')


SUBMISSION = {
    "id": "p",
    "title": "Salt &amp; sleep?",
    "selftext": "I wake **early**.",
    "num_comments": "9",
}
COMMENTS = [
    {"id": "a", "link_id": "t3_p", "body": "&gt; I wake\n\nEat &lt;5 g. &gt;!Sorry!&lt;"},
    {"id": "b", "link_id": "t3_p", "body": "[removed]"},
    {"id": "c", "link_id": "t3_p", "body": "&gt; Eat"},
    {
        "id": "d",
        "link_id": "t3_p",
        "body": "Me &amp; you",
        "body_html": "&lt;p&gt;Me &amp;amp; you&lt;/p&gt;",
    },
]
FROM_REDDIT = {
    "id": "p",
    "question": "Salt & sleep?",
    "context": "I wake early.",
    "answers": ["Eat <5 g. Sorry", "Me & you"],
    "answer_ids": ["a", "d"],
    "left_out": {"not_exported": 5, "deleted": 1, "no_text": 1},
}


def listing(*things):
    return {"kind": "Listing", "data": {"children": [{"kind": k, "data": d} for k, d in things]}}


def test_reddit_listing(read):
    a, b, c, d = COMMENTS
    below_b = listing(("t1", c), ("more", {"count": 0, "parent_id": "t1_b"}))
    comments = listing(
        ("t1", a | {"replies": ""}),
        ("t1", b | {"replies": below_b}),
        ("t1", d),
        ("more", {"count": 4, "parent_id": "t3_p"}),
    )
    assert read([listing(("t3", SUBMISSION | {"num_comments": 20})), comments]) == (
        [FROM_REDDIT],
        [],
    )


def test_reddit_dump_lines_in_any_order_with_repeats(read):
    other = {"id": "e", "link_id": "t3_q", "body": "Elsewhere"}
    records = [COMMENTS[0], other, SUBMISSION, *COMMENTS, {}]
    threads, [bad] = read("\n".join(map(json.dumps, records)))
    assert threads[0] == FROM_REDDIT | {"question_fields": {"num_comments": "9"}}
    assert (threads[1]["id"], threads[1]["answers"]) == ("q", ["Elsewhere"])
    assert bad.place.endswith("line 8")


def test_discourse_topic_over_two_pages(read):
    quote = (
        '<aside class="quote"><div class="title">ann:</div><blockquote>Other</blockquote></aside>'
    )
    posts = [
        {"id": 11, "post_number": 1, "cooked": "<p>It itches.</p>"},
        {"id": 12, "post_number": 2, "cooked": f"{quote}<p>Use cream.</p>"},
        {"id": 13, "post_number": 3, "cooked": "<p>(withdrawn)</p>", "user_deleted": True},
        {"id": 14, "post_number": 4, "cooked": "<p>Staff only</p>", "post_type": 4},
    ]
    pages = [
        {"id": 3, "title": "Rash?", "posts_count": 6, "post_stream": {"posts": page}}
        for page in (posts[:2], posts[1:])
    ]
    [thread], bad = read(pages)
    assert (thread["id"], thread["question"], thread["context"], bad) == (
        3,
        "Rash?",
        "It itches.",
        [],
    )
    assert (thread["answers"], thread["answer_ids"]) == (["Use cream."], [12])
    assert thread["left_out"] == {"not_exported": 2, "deleted": 1, "notices": 1}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("counselchat_one_row_per_answer.csv", (56, 244, {})),
        ("stackexchange_coffee_Posts.xml", (29, 46, {})),
        ("reddit_comments_listing.json", (1, 265, {"not_exported": 918, "deleted": 8})),
        ("discourse_topic.json", (1, 19, {"not_exported": 2})),
    ],
)
def test_real_exports(shared_data, name, expected):
    threads = load_threads(shared_data / "threads" / name)
    answers = [answer for thread in threads for answer in thread.answers]
    left_out = sum((Counter(thread.extra.get("left_out")) for thread in threads), Counter())
    assert (len(threads), len(answers), left_out) == expected
    assert sum(len(thread.extra.get("answer_ids", ())) for thread in threads) == len(answers)
    assert not [answer for answer in answers if "</p>" in answer or "&amp;" in answer]
