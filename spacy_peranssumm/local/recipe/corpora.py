"""The public corpora that the shipped weights learn from, read from the project's assets.

Our labels are offsets into these answers, so the text must stay exactly as it is read here. That
is why these readers are their own, and do not follow the ones in `formats/`.
"""

import csv
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from ...errors import SetupError
from ...threads import Thread

Row = dict[str, Any]
# A thread's id, its question and one of its answers.
Post = tuple[Any, str, str]

ADVICE_FORUMS = ("askparents", "needadvice")

_SPACE_BEFORE = re.compile(r" (?=[.,!?;:%)]|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b)|(?<=[($]) ")
_TAG = re.compile(r"</?[a-z][^<>]*>")
_NO_TEXT = frozenset({"", "NA", "[deleted]", "[removed]"})
_LOST_MARK = re.compile(r"<U\+\w+>")
_OTHER_POSTS = (
    ("offmychest.csv", "full_text"),
    ("ozempic_comments.csv", "body"),
    ("AccutaneDamage_reddit_posts.csv", "post_body"),
    ("counsel_chat.csv", "questionText"),
    ("naija.csv", "Question"),
    ("icliniqQAs.json", "question_text"),
    ("questionDoctorQAs.json", "question_text"),
    ("posts_example.json", "content"),
)
_PSYTAR_STANCES = {"EF": "helped", "INF": "failed", "ADR": "harmed"}


@dataclass(frozen=True)
class AdviceReply:
    """A Reddit reply's sentences, and whether people labelled each one as advice."""

    id: str
    sentences: list[str]
    is_advice: list[bool]


@dataclass(frozen=True)
class ReviewSentence:
    """A sentence of a drug review, and what people labelled it as saying of the drug."""

    drug: str
    text: str
    stances: tuple[str, ...]


def advice_replies(assets: Path, forum: str, split: str) -> list[AdviceReply]:
    def place(row: Row) -> tuple[str, int]:
        reply, _, position = row["ID"].rpartition("-")
        return reply, int(position)

    rows = sorted(_table(assets / f"{forum}_{split}.tsv", "\t"), key=place)
    replies = ((key, list(group)) for key, group in groupby(rows, lambda row: place(row)[0]))
    return [
        AdviceReply(key, [r["Sentence"] for r in own], [r["DS_Label"] == "1" for r in own])
        for key, own in replies
    ]


def as_typed(sentence: str) -> str:
    """Undoes the Advice corpus's tokenizing: "do n't ." becomes "don't."."""
    return _SPACE_BEFORE.sub("", sentence).strip()


def review_sentences(assets: Path, *, held_out: bool) -> list[ReviewSentence]:
    return [
        ReviewSentence(
            _drug(row),
            str(row["sentences"]).strip(),
            tuple(stance for column, stance in _PSYTAR_STANCES.items() if row[column] == 1),
        )
        for row in _psytar(assets, "Sentence_Labeling", held_out)
        if row["sentences"]
    ]


def read_corpus(assets: Path, name: str) -> list[Thread]:
    """Unlabelled threads, with ids such as "counselchat:12"."""
    threads: dict[Any, Thread] = {}
    for key, question, answer in (TRAINING | MEASURING)[name](assets):
        thread = threads.setdefault(key, Thread([], f"{name}:{key}", question.strip()))
        text = answer.strip()
        if text not in _NO_TEXT and text not in thread.answers:
            thread.answers.append(text)
    return [thread for thread in threads.values() if thread.answers]


def other_posts(assets: Path) -> Iterator[str]:
    """Texts without labels that are no answers of a training corpus: questions and comments."""
    for name, column in _OTHER_POSTS:
        rows = _json(assets / name) if name.endswith(".json") else _table(assets / name)
        for row in rows:
            text = _LOST_MARK.sub("", (row[column] or "").replace("<U+0092>", "'")).strip()
            if text not in _NO_TEXT:
                yield text


def _advice(assets: Path) -> Iterator[Post]:
    for forum in ADVICE_FORUMS:
        for reply in advice_replies(assets, forum, "train"):
            yield reply.id.partition("-")[0], "", " ".join(map(as_typed, reply.sentences))


def _counselchat(assets: Path) -> Iterator[Post]:
    for row in _table(assets / "counsel_chat.csv"):
        yield row["questionID"], row["questionTitle"], row["answerText"].replace("\xa0", " ")


def _doctors(assets: Path) -> Iterator[Post]:
    for site in ("ehealthforum", "icliniq", "questionDoctor"):
        for row in _json(assets / f"{site}QAs.json"):
            yield _digest(row["url"])[:8], row["question"], row["answer"]


def _naijamed(assets: Path) -> Iterator[Post]:
    for row in _table(assets / "naija.csv"):
        yield row["thread_id"], row["Question"], row["Answer"]


def _acne(assets: Path) -> Iterator[Post]:
    for forum in ("AccutaneDamage", "Blaccutane", "acne"):
        for row in _table(assets / f"{forum}_reddit_posts.csv"):
            yield row["post_id"], row["post_title"], row["comment"]
    for row in _table(assets / "accutane_isotret_comments.csv"):
        *_, key, title = row["url"].strip("/").split("/")
        yield key, title.replace("_", " "), row["comment"]


def _chronic_pain(assets: Path) -> Iterator[Post]:
    def texts(comments: list[Row]) -> Iterator[str]:
        for comment in comments:
            yield comment["text"] or ""
            yield from texts(comment.get("replies") or [])

    for name in ("posts_example.json", "posts_data_20241217_000658.json"):
        for post in _json(assets / name):
            yield from ((post["post_id"], post["title"], text) for text in texts(post["comments"]))


def _ozempic(assets: Path) -> Iterator[Post]:
    for path in sorted((assets / "ozempic").glob("*.json")):
        for row in _json(path):
            yield _digest(path.stem)[:8], path.stem.replace("_", " "), row["body"]


def _long_covid(assets: Path) -> Iterator[Post]:
    for post in _json(assets / "subreddit_posts.json"):
        yield from ((post["post_id"], post["title"], row["body"]) for row in post["comments"])


def _heart(assets: Path) -> Iterator[Post]:
    for post in _json(assets / "heart_disease_threads_combined.json"):
        if post["subreddit"] != "Cardiology":
            yield from ((post["id"], post["title"], row["body"]) for row in post["comments"])


def _patient_info(assets: Path) -> Iterator[Post]:
    for forum in _json(assets / "patient-info_forums.json").values():
        for post in forum:
            for row in post["replies"]:
                yield _digest(post["url"])[:8], post["title"], _TAG.sub(" ", row["post"] or "")


def _reviews(assets: Path) -> Iterator[Post]:
    for row in _psytar(assets, "Sample", held_out=False):
        yield row["drug_id"], f"Has anyone taken {_drug(row)}?", str(row["comment"] or "")


def _psytar(assets: Path, sheet: str, held_out: bool) -> Iterator[Row]:
    from openpyxl import load_workbook

    book = load_workbook(_asset(assets / "PsyTAR_dataset.xlsx"), read_only=True, data_only=True)
    header, *rows = book[sheet].values
    book.close()
    for row in (dict(zip(header, cells, strict=False)) for cells in rows):
        review = str(row.get("drug_id") or "").lower()
        if review and held_out == (int(_digest(review), 16) % 4 == 0):
            yield row


def _drug(row: Row) -> str:
    return row["drug_id"].partition(".")[0].lower().removesuffix("xr").title()


def _json(path: Path) -> Any:
    return json.loads(_asset(path).read_bytes())


def _table(path: Path, delimiter: str = ",") -> list[Row]:
    with _asset(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def _asset(path: Path) -> Path:
    if not path.is_file():
        raise SetupError(f"{path} is missing; run `spacy project assets --extra` first.")
    return path


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


Reader = Callable[[Path], Iterable[Post]]
TRAINING: dict[str, Reader] = {
    "acne": _acne,
    "advice": _advice,
    "chronicpain": _chronic_pain,
    "counselchat": _counselchat,
    "doctors": _doctors,
    "naijamed": _naijamed,
    "ozempic": _ozempic,
    "psytar": _reviews,
}
# These state no licence, so nothing learns from them.
MEASURING: dict[str, Reader] = {
    "heart": _heart,
    "longcovid": _long_covid,
    "patientinfo": _patient_info,
}
