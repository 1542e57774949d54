"""One small forum, exported in every way that people export one."""
# ruff: noqa: E501

import bz2
import csv
import io
import json
import lzma
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import call

import spacy_peranssumm
from spacy_peranssumm import InputError, write_threads
from spacy_peranssumm.formats import roles
from spacy_peranssumm.formats.reading import (
    BadRecord,
    ReadOptions,
    load_threads,
    read_threads,
    thread_from_record,
    threads_from,
)

Q1, C1, A1, A2 = "Stiff neck?", "Sore since March.", "Try a flat pillow.", "Mine eased with rest."
Q2, C2, A3 = "Swollen ankles?", "It happens on flights.", "Wear tight socks."
ANSWERS = [[A1, A2], [A3]]
R = "https://www.reddit.com/r/x/comments"


def table(header, *rows):
    text = io.StringIO()
    csv.writer(text).writerows([header.split(","), *rows])
    return text.getvalue()


def lines(*records):
    return "\n".join(map(json.dumps, records))


def posts(header, *ties):
    """A row a post, threads interleaved: the two opening posts, then A1, A3 and A2."""
    return table(
        header, *([*tie, text] for tie, text in zip(ties, [C1, C2, A1, A3, A2], strict=True))
    )


NESTED = [
    {"title": Q1, "body": C1, "comments": [{"text": A1, "replies": [{"text": A2}]}]},
    {"title": Q2, "body": C2, "comments": [{"text": A3, "replies": []}]},
]
PAIRS = [
    {"question": q, "context": c, "answer": a}
    for q, c, a in [(Q1, C1, A1), (Q2, C2, A3), (Q1, C1, A2)]
]
WITH_TITLES = {
    "post type": posts(
        "Id,PostTypeId,ParentId,Title,Body",
        (1, 1, "", Q1), (2, 1, "", Q2), (3, 2, 1.0, ""), (4, 2, 2.0, ""), (5, 2, 1.0, ""),
    ),
    "type in words": posts(
        "id,type,post_id,title,text",
        ("a", "post", "", Q1), ("b", "post", "", Q2), ("c", "comment", "a", ""),
        ("d", "comment", "b", ""), ("e", "comment", "a", ""),
    ),
    "post number": posts(
        "topic_id,post_number,title,raw", (7, 1, Q1), (8, 1, Q2), (7, 2, Q1), (8, 2, Q2), (7, 3, Q1)
    ),
    "post number and title only": posts(
        "Thread Title,Post No,Message", (Q1, 0), (Q2, 0), (Q1, 1), (Q2, 1), (Q1, 2)
    ),
    "replies to replies": posts(
        "id,parent_id,subject,message",
        (1, 0, Q1), (2, 0, Q2), (3, 1, "Hi"), (4, 2, ""), (5, 3, "NULL"),
    ),
    "Re: titles": posts("subject,body", [Q1], [Q2], [f"Re: {Q1}"], [f"RE: {Q2}"], [f"Re: Re: {Q1}"]),
    "phpBB": posts(
        "post_id,topic_id,poster_id,post_subject,post_text",
        (1, 1, 5, Q1), (2, 2, 6, Q2), (3, 1, 7, f"Re: {Q1}"), (4, 2, 5, ""), (5, 1, 6, "Other"),
    ),
    "vBulletin": posts(
        "postid,threadid,parentid,title,pagetext",
        (1, 5, 0, Q1), (2, 6, 0, Q2), (3, 5, 1, "Hi"), (4, 6, 2, ""), (5, 5, 3, ""),
    ),
    "Re: titles beside comments": posts(
        "thread_id,subject,comment", (1, Q1), (2, Q2), (1, f"Re: {Q1}"), (2, f"Re: {Q2}"), (1, f"Re: {Q1}")
    ),
    "replies with subjects": posts(
        "thread_id,subject,message", (1, Q1), (2, Q2), (1, "Hi"), (2, ""), (1, "")
    ),
    "a column for each kind of text": table(
        "id,parent_id,title,selftext,comment",
        ("a", "", Q1, C1, ""), ("b", "", Q2, C2, ""), ("c", "t3_a", "", "", A1),
        ("d", "t3_b", "", "", A3), ("e", "t1_c", "", "", A2),
    ),
    "columns and rows": pd.DataFrame(PAIRS).to_json(orient="split"),
    "Stack Exchange's API": json.dumps({"has_more": False, "items": [
        {"question_id": n, "title": q, "body": c, "owner": {"user_id": 1}, "tags": ["a"],
         "answers": [{"answer_id": 9, "question_id": n, "body": a} for a in answers]}
        for n, q, c, answers in [(1, Q1, C1, [A1, A2]), (2, Q2, C2, [A3])]
    ]}),
    "a title in the first row": posts(
        "thread_id,title,content", (1, Q1), (2, Q2), (1, ""), (2, ""), (1, "")
    ),
    "addresses": posts(
        "url,title,text",
        (f"{R}/a/x/", Q1), (f"{R}/b/y/", Q2), (f"{R}/a/x/c1/", ""), (f"{R}/b/y/c2/", ""),
        (f"{R}/a/x/c3/", ""),
    ),
    "Discourse addresses": posts(
        "topic_title,url,content",
        *((q, f"https://f.example/t/x/{t}/{n}") for q, t, n in
          [(Q1, 1, 1), (Q2, 2, 1), (Q1, 1, 2), (Q2, 2, 2), (Q1, 1, 3)]),
    ),
    "a count of replies": posts(
        "thread_id,title,replies,message", (1, Q1, 2), (2, Q2, 1), (1, Q1, 2), (2, Q2, 1), (1, Q1, 2)
    ),
    "a flag": posts(
        "thread_id,is_first_post,title,comment",
        (1, True, Q1), (2, True, Q2), (1, False, Q1), (2, False, Q2), (1, False, Q1),
    ),
    "a reused id": table("qid,title,question,answer", (0, Q1, C1, A1), (0, Q2, C2, A3), (0, Q1, C1, A2)),
    "numbered columns": table("id,title,body,Reply 1,Reply 2", (1, Q1, C1, A1, A2), (2, Q2, C2, A3, "")),
    "numbered with authors": table(
        "title,selftext,comment_1_body,comment_1_author,comment_2_body,comment_2_author",
        (Q1, C1, A1, "a", A2, "b"), (Q2, C2, A3, "a", "", ""),
    ),
    "a Python list": table("title,body,comments", (Q1, C1, repr([A1, A2])), (Q2, C2, repr([A3]))),
    "a NumPy list": table("title,body,answers", (Q1, C1, f"['{A1}'\n '{A2}']"), (Q2, C2, f"['{A3}']")),
    "a JSON list of objects": table(
        "title,body,replies", *((t["title"], t["body"], json.dumps(t["comments"])) for t in NESTED)
    ),
    "nested": json.dumps(NESTED),
    "a wrapper": json.dumps({"title": "My export", "count": 2, "threads": NESTED}),
    "two wrappers": json.dumps({"status": "ok", "response": {"posts": NESTED}}),
    "filed by id": json.dumps({"a1": NESTED[0], "b2": NESTED[1]}),
    "a post object": lines(
        *({"post": {"title": t["title"], "body": t["body"]}, "comments": t["comments"]} for t in NESTED)
    ),
    "a list of all posts": lines(
        {"title": Q1, "posts": [{"content": text} for text in (C1, A1, A2)]},
        {"title": Q2, "posts": [{"content": C2}, {"content": A3}]},
    ),
    "answers beside a title": lines(
        {"title": Q1, "body": C1, "answers": [A1, A2]}, {"title": Q2, "body": C2, "answers": [A3]}
    ),
    "pandas' JSON": pd.DataFrame(PAIRS).to_json(),
    "XML": f"""<?xml version="1.0"?><forum><thread id="1"><title>{Q1}</title><body>{C1}</body>
        <replies><reply>{A1}</reply><reply><![CDATA[<p>{A2}</p>]]></reply></replies></thread>
        <thread id="2"><title>{Q2}</title><body>{C2}</body><replies><reply>{A3}</reply></replies>
        </thread></forum>""",
    "a database's XML": "<dump><table>" + "".join(
        "<row>" + "".join(f'<field name="{k}">{v}</field>' for k, v in pair.items()) + "</row>"
        for pair in PAIRS
    ) + "</table></dump>",
    "a forum as the parent of its topics": posts(
        "ID,post_title,post_parent,post_type,post_content",
        (1, Q1, 9, "topic"), (2, Q2, 9, "topic"), (3, "", 1, "reply"), (4, "", 2, "reply"),
        (5, "", 1, "reply"),
    ),
    "types as letters": posts(
        "question_id,type,title,text", (1, "Q", Q1), (2, "Q", Q2), (1, "A", ""), (2, "A", ""), (1, "A", "")
    ),
    "replies numbered within each thread": table(
        "id,title,post_text,comment", (1, Q1, C1, A1), (2, Q1, C1, A2), (1, Q2, C2, A3)
    ),
    "joined by pandas": table(
        "Id_x,Title,Body_x,Id_y,Body_y", (1, Q1, C1, 5, A1), (1, Q1, C1, 6, A2), (2, Q2, C2, 7, A3)
    ),
    "joined from the answers' side": table(
        "id.x,body.x,id.y,title,body.y", (5, A1, 1, Q1, C1), (6, A2, 1, Q1, C1), (7, A3, 2, Q2, C2)
    ),
    "lettered columns": table("Question,Description,Answer A,Answer B", (Q1, C1, A1, A2), (Q2, C2, A3, "")),
    "ordinal columns": table("title,post,first_reply,second_reply", (Q1, C1, A1, A2), (Q2, C2, A3, "")),
    "one ordinal, which is a flag": table(
        "title,selftext,comment,first_comment", (Q1, C1, A1, True), (Q1, C1, A2, False), (Q2, C2, A3, True)
    ),
    "a list of tuples": table(
        "title,body,comments", (Q1, C1, repr([("ann", A1, 3), ("bob", A2, 1)])), (Q2, C2, repr([("ann", A3, 0)]))
    ),
    "answers as an object of lists": lines(
        {"title": Q1, "selftext": C1, "answers": {"text": [A1, A2], "score": [3, 1]}},
        {"title": Q2, "selftext": C2, "answers": {"text": [A3], "score": [0]}},
    ),
    "texts in pieces": lines(
        {"title": [Q1], "content": [C1], "replies": [{"user": "a", "content": [a]} for a in (A1, A2)]},
        {"title": [Q2], "content": [C2], "replies": [{"user": "a", "content": [{"type": "p", "text": A3}]}]},
    ),
    "a post's metadata beside its comments": lines(
        *({"submission_metadata": {"title": t["title"], "selftext": t["body"]}, "comments": t["comments"]}
          for t in NESTED)
    ),
    "a list of words beside the threads": json.dumps({"threads": NESTED, "top_words": ["neck", "rest"]}),
    "bz2": bz2.compress(lines(*PAIRS).encode()),
    "xz": lzma.compress(lines(*PAIRS).encode()),
}  # fmt: skip
WITHOUT_TITLES = {
    "parents": posts("post_id,parent_id,text", (1, ""), (2, ""), (3, 1), (4, 2), (5, 3)),
    "conversation": posts(
        "id,conversation_id,text", ("a", "a"), ("b", "b"), ("c", "a"), ("d", "b"), ("e", "a")
    ),
    "replies to tweets": posts("tweet_id,in_response_to_tweet_id,text", (1, ""), (2, ""), (3, 1), (4, 2), (5, 3)),
    "a root and a comment's id": posts(
        "id,root,top_level_comment,text", ("a", "a", ""), ("b", "b", ""), ("c", "a", "c"), ("d", "b", "d"), ("e", "a", "c")
    ),
    "thread ids": posts("thread_id,user,text", (1, "a"), (2, "b"), (1, "c"), (2, "a"), (1, "b")),
    "newest first": table(
        "thread_id,date,text",
        (1, "2020-01-05", A1), (1, "2020-01-04", A2), (1, "2020-01-01", C1),
        (2, "2020-01-03", A3), (2, "2020-01-02", C2),
    ),
}  # fmt: skip


def texts(threads):
    return [(thread["question"], thread["context"], thread["answers"]) for thread in threads]


FORUM = [(Q1, C1, [A1, A2]), (Q2, C2, [A3])]


@pytest.mark.parametrize("form", WITH_TITLES)
def test_every_layout_gives_the_same_threads(read, form):
    threads, bad = read(WITH_TITLES[form])
    assert (texts(threads), bad) == (FORUM, [])


@pytest.mark.parametrize("form", WITHOUT_TITLES)
def test_an_opening_post_with_no_title_is_no_answer(read, form):
    threads, bad = read(WITHOUT_TITLES[form])
    assert (texts(threads), bad) == ([(C1, "", [A1, A2]), (C2, "", [A3])], [])


@pytest.mark.parametrize(
    ("content", "name"),
    [(lines({"id": 1, "text": A1}, {"id": 2, "text": A2}), "a"), ([A1, A2], "a"),
     (table("text", [A1], [A2]), "comments.csv"), (f"{A1}\n\n{A2}\n", "a.txt")],
)  # fmt: skip
def test_bare_texts_are_a_thread_each(read, content, name):
    assert texts(read(content, name)[0]) == [("", "", [A1]), ("", "", [A2])]


APART = {
    "ids that collide": (
        table("id,title,body", (1, Q1, C1), (2, Q2, C2)),
        table("id,post_id,body", (1, 1, A1), (2, 2, A3), (3, 1, A2)),
    ),
    "parents that collide": (
        table("id,title,body", (1, Q1, C1), (2, Q2, C2)),
        table("id,parent_id,body", (1, 1, A1), (2, 2, A3), (3, 1, A2)),
    ),
    "addresses": (
        table("url,title,text,comments", (f"{R}/a/x/", Q1, C1, 2), (f"{R}/b/y/", Q2, C2, 1)),
        table("url,comment", (f"{R}/a/x/", A1), (f"{R}/b/y/", A3), (f"{R}/a/x/", A2)),
    ),
    "titles apart": (
        table("id,title", (1, Q1), (2, Q2)),
        posts("topic_id,post_number,raw", (1, 1), (2, 1), (1, 2), (2, 2), (1, 3)),
    ),
    "titles apart, no numbers": (
        table("topic_id,topic_title", (1, Q1), (2, Q2)),
        posts("post_id,topic_id,post_text", (11, 1), (12, 2), (13, 1), (14, 2), (15, 1)),
    ),
}


@pytest.mark.parametrize("given", ["files", "folder", "zip", "xlsx"])
@pytest.mark.parametrize("form", APART)
def test_posts_and_comments_in_separate_files_are_joined(tmp_path, form, given):
    files = {"b.csv": APART[form][0], "a.csv": APART[form][1], "users.csv": "id,age\n1,30"}
    (folder := tmp_path / "export").mkdir()
    book = openpyxl.Workbook()
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        for name, content in files.items():
            (folder / name).write_text(content)
            archive.writestr(f"export/{name}", content)
            archive.writestr(f"__MACOSX/export/._{name}", b"\0\5")
            sheet = book.create_sheet(name)
            for row in csv.reader(io.StringIO(content)):
                sheet.append(row)
    book.save(tmp_path / "xlsx")
    path = {"files": [folder / "b.csv", folder / "a.csv"], "folder": folder}.get(given)
    assert texts(t.to_record() for t in read_threads(path or tmp_path / given)) == FORUM


def test_a_convokit_folder(save, tmp_path):
    said = [("a", "a", None, C1), ("b", "b", None, C2), ("c", "a", "a", A1), ("d", "b", "b", A3)]
    names = ("id", "conversation_id", "reply-to", "text")
    utterances = [dict(zip(names, row, strict=True)) for row in [*said, ("e", "a", "c", A2)]]
    save(lines(*utterances), "utterances.jsonl")
    titles = {"a": Q1, "b": Q2}
    save(
        {n: {"meta": {"title": t}, "vectors": []} for n, t in titles.items()}, "conversations.json"
    )
    save({"ann": {"meta": {"num_posts": 1}, "vectors": []}, "bob7": {"meta": {}}}, "speakers.json")
    save({"subreddit": "x", "num_posts": 2}, "corpus.json")
    save({"utterances-index": {"score": ["<class 'int'>"]}, "version": 1}, "index.json")
    assert texts(thread.to_record() for thread in read_threads(tmp_path)) == FORUM


def test_a_whole_stack_exchange_dump(save, tmp_path):
    files = {
        "Posts": f"""Id="1" PostTypeId="1" CreationDate="2015" Title="{Q1}" Body="{C1}" OwnerUserId="7"/>
            <row Id="2" PostTypeId="2" ParentId="1" Body="{A1}" OwnerUserId="8" """,
        "Comments": f'Id="1" PostId="2" Text="{A2}" UserId="7"',
        "PostHistory": f'Id="1" PostHistoryTypeId="2" PostId="1" Text="{C1}" Comment="fix typo"',
        "Users": 'Id="7" DisplayName="Ann" AboutMe="I like to sleep in late."',
        "Votes": 'Id="1" PostId="2" VoteTypeId="2"',
    }
    for name, row in files.items():
        save(f"<{name.lower()}><row {row}/></{name.lower()}>", f"{name}.xml")
    [thread] = read_threads(tmp_path)
    assert (thread.question, thread.answers) == (Q1, [A2, A1])
    assert thread.asker == thread.authors[0] != thread.authors[1]


def test_two_forums_that_number_their_posts_alike_stay_apart(save):
    first = save(table("id,parent_id,text", (1, "", C1), (2, 1, A1)), "a.csv")
    second = save(table("id,parent_id,text", (2, 1, A3), (1, "", C2)), "b.csv")
    assert [thread.answers for thread in read_threads([first, second])] == [[A1], [A3]]


UNCLEAR = table("thread_id,title,text", (1, Q1, C1), (1, Q1, A1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table("id,title,body", (1, Q1, C1), (2, Q2, C2)), "no replies.*--answer-column"),
        (table("post_id,title,body", (1, Q1, C1), (2, "", C2)), "no replies"),
        (table("id,title,body,comments", (1, Q1, C1, 12)), "'comments' is only a count"),
        (table("question,answer", (Q1, 3), (Q2, 4.5)), "no replies"),
        (table("title,comments", (Q1, "['k3j9x1', 'k3j9x2']")), "no column is known"),
        (table("id,title,body", (1, Q1, C1), (2, "Comment", A1)), "nothing ties.*--parent-column"),
        (table("comment_id,comment", (1, A1)), "nothing ties"),
        (table("id,parent_id,text", (1, "", C1), (2, 9, A1)), "no reply is tied"),
        (UNCLEAR, "--first-row"),
        (table("post_id,title,body", (1, Q1, "Why is it sore?"), (1, Q1, A1)), "--first-row"),
        (table("question,description", (Q1, C1), (Q2, C2)), "no replies"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_cause_and_flag(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_flags_settle_it_in_any_format(read):
    assert texts(read(UNCLEAR, first_row="question")[0]) == [(Q1, C1, [A1])]
    assert texts(read(UNCLEAR, first_row="answer")[0]) == [(Q1, "", [C1, A1])]
    records = lines({"nr": 1, "wer": "a", "was": C1}, {"nr": 2, "auf": 1, "wer": "b", "was": A1})
    names = {"answer_id": "nr", "parent": "auf", "author": "wer", "answer": "was"}
    [thread], _ = read(records, **{f"{role}_column": name for role, name in names.items()})
    assert (thread["question"], thread["answers"], len(thread["authors"])) == (C1, [A1], 1)
    nested = [{"frage": Q1, "antworten": [A1, A2]}]
    threads, _ = read(nested, question_column="frage", answer_column="antworten")
    assert texts(threads) == [(Q1, "", [A1, A2])]


def test_a_list_that_a_spreadsheet_cut_off_is_a_bad_record(read):
    threads, [bad] = read(table("title,comments", (Q1, repr([A1, A2])[:-9]), (Q2, repr([A3]))))
    assert (texts(threads), "cut off" in bad.cause) == ([(Q2, "", [A3])], True)


def test_a_file_of_one_threads_replies_with_no_ids_is_one_thread(read):
    rows = [(A1, "t3_a"), (A2, "t1_x"), (A3, "t3_a")]
    assert texts(read(table("comment,parent_id", *rows))[0]) == [("", "", [A1, A2, A3])]
    mixed, _ = read(table("comment,parent_id", *rows, (C1, "t3_b")))
    assert [thread["answers"] for thread in mixed] == [[A1, A3], [A2], [C1]]


@pytest.mark.parametrize("people", ["author,user", "author.x,author.y", "asker,user_names"])
def test_the_person_who_stands_in_all_of_a_questions_rows_asked_it(read, people):
    rows = [(Q1, "ann", "bob", A1), (Q1, "ann", "cy", A2), (Q2, "bob", "ann", A3)]
    [first, second], _ = read(table(f"title,{people},comment", *rows))
    assert (first["asker"], first["authors"][0]) == (second["authors"][0], second["asker"])
    assert len({first["asker"], *first["authors"]}) == 3
    assert "bob" not in json.dumps([first, second])


def test_an_untitled_post_that_holds_replies_is_no_answer(read):
    threads, _ = read([NESTED[0] | {"title": None}, NESTED[1]])
    assert texts(threads) == [(C1, "", [A1, A2]), FORUM[1]]


@pytest.mark.parametrize("name", ["/posts.jsonl", "a\\posts [1].jsonl"])
def test_a_zip_members_name_may_be_odd(read, name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, lines(*PAIRS))
    assert texts(read(file.getvalue())[0]) == FORUM


def test_a_repeated_reply_is_read_once_and_counted(save):
    run = call("convert", save(table("question,answer_id,answer", *[(Q1, 7, A1)] * 3)))
    assert json.loads(run.stdout)["answers"] == [A1]
    assert "repeats, read once: 2." in run.stderr


def test_notices_and_deleted_text_are_left_out_and_counted(save):
    flags = [{"author": "AutoModerator"}, {"distinguished": "moderator"}, {"author": "RemindMeBot"}]
    flags += [{"_meta": {"was_deleted_later": True}}, {"body": "[ Removed by Reddit ]"}]
    flags += [{"author": "Talbot", "body": A2, "distinguished": None, "removed": False}]
    replies = ({"id": f"c{n}", "link_id": "t3_p", "body": A1} | f for n, f in enumerate(flags))
    run = call("convert", save(lines({"id": "p", "title": Q1, "selftext": C1}, *replies)))
    assert json.loads(run.stdout)["answers"] == [A2]
    assert run.stderr.startswith("Read ") and "text 'body', question 'title'" in run.stderr
    assert "Replies left out of the input: 3 by a bot or moderator, 2 deleted." in run.stderr


def test_fields_that_first_come_far_down_still_count(monkeypatch):
    monkeypatch.setattr(roles, "_MOST_ROWS", 2)
    rows = [{"question": Q1, "answer": f"Tip {n}."} for n in range(4)]
    rows[2]["email"], rows[3]["deleted_at"] = "none of yours", "2020-01-01"
    [thread] = threads_from(rows)
    assert (len(thread.answers), thread.extra) == (3, {"left_out": {"deleted": 1}})


def test_the_posts_planted_in_a_stack_exchange_dump_are_left_out_and_counted(save):
    rows = [(1, 1, "", Q1, C1), (2, 2, 1, "", A1)]
    rows += [(1000000001, 1, "", Q2, C2), (1000000010, 2, 1000000001, "", A3)]
    run = call("convert", save(table("Id,PostTypeId,ParentId,Title,Body", *rows)))
    assert json.loads(run.stdout)["answers"] == [A1]
    assert "plants in its dumps, left out: 2." in run.stderr


def test_data_frames_and_their_rows(annotated, tmp_path):
    frame = pd.DataFrame([*PAIRS, {"question": Q2, "context": C2}])
    assert texts(thread.to_record() for thread in spacy_peranssumm.read_threads(frame)) == FORUM
    write_threads(threads := [annotated, annotated.unlabelled()], tmp_path / "out.parquet")
    frame = pd.read_parquet(tmp_path / "out.parquet")
    assert [thread_from_record(row) for _, row in frame.iterrows()] == threads
    assert list(spacy_peranssumm.read_threads(frame)) == list(threads_from(threads)) == threads
    [_, row] = pd.DataFrame([{"question": Q1, "answers": []}, {"answers": [A1]}]).itertuples(False)
    assert (thread_from_record(row).question, thread_from_record(row).answers) == ("", [A1])


def test_the_shared_cases(shared_data):
    folder = Path(shared_data.parent, "cases", "exports")
    for name, wanted in json.loads((folder / "expected.json").read_text()).items():
        if "refused" in wanted:
            with pytest.raises(InputError):
                load_threads(folder / name)
            continue
        threads = load_threads(folder / name)
        text = " ".join(answer for thread in threads for answer in thread.answers)
        found = {
            "answers": [thread.answers for thread in threads],
            "question": threads[0].question,
            "context": threads[0].context,
            "keeps": [words for words in wanted.get("keeps", ()) if words in text],
            "drops": [words for words in wanted.get("drops", ()) if words not in text],
        }
        assert {name: found[name] for name in wanted} == wanted


NAMES = st.sampled_from(
    "id parent_id post_id thread_id link_id title question body selftext answer answers comments "
    "reply1 replies posts post_stream data kind type PostTypeId post_number author url date 0 "
    "spans summaries annotations uri children count".split()
)
WORDS = st.sampled_from(
    ["", "1", "2", "t3_1", "more", "post", "Re: a", "['a'", "<p>", "²", "a b c d e?"]
)
SCALARS = st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | WORDS | st.text(max_size=9)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner), max_leaves=9
)


def survives(items):
    """Whatever comes, the result is threads that read back, bad records or one clear error."""
    try:
        for item in items():
            if not isinstance(item, BadRecord):
                assert thread_from_record(json.loads(item.to_json())).answers == item.answers
    except InputError as error:
        assert str(error).endswith(".")


@given(st.lists(st.dictionaries(NAMES, SCALARS | VALUES, min_size=2, max_size=7), max_size=6))
def test_any_records_give_threads_or_a_clear_error(records):
    survives(lambda: threads_from(records, ReadOptions()))


@given(
    st.sampled_from(list(WITH_TITLES)),
    st.integers(0, 400),
    st.integers(0, 9),
    st.binary(max_size=4),
)
def test_any_damage_gives_threads_or_a_clear_error(tmp_path_factory, form, at, length, junk):
    content = WITH_TITLES[form]
    data = content if isinstance(content, bytes) else content.encode()
    at %= len(data)
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(
        data[:at] + junk + data[at + length :]
    )
    survives(lambda: read_threads(path))


@given(st.lists(st.integers(0, 30), min_size=1, max_size=30), st.randoms(use_true_random=False))
def test_every_reply_reaches_its_opening_post_in_any_order(parents, random):
    rows = [{"id": f"p{n}", "text": f"Post {n}"} for n in range(3)]
    roots = [0, 1, 2]
    for parent in (parent % len(rows) for parent in parents):
        rows.append({"id": f"p{len(rows)}", "parent_id": f"p{parent}", "text": f"Post {len(rows)}"})
        roots.append(roots[parent])
    random.shuffle(rows)
    found = {a: thread.question for thread in threads_from(rows) for a in thread.answers}
    assert found == {f"Post {n}": f"Post {root}" for n, root in enumerate(roots) if n > 2}
