import json
import re

import pytest

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.labels import PERSPECTIVES
from spacy_peranssumm.resources import CORPUS
from spacy_peranssumm.text.sentences import split_sentences

TEST_SET = CORPUS / "test_threads.jsonl"


def wordings(path):
    """Questions, answers, and sentences longer than a stock phrase such as "good luck"."""
    found = set()
    for row in map(json.loads, path.read_bytes().splitlines()):
        posts = [row.get(field) or "" for field in ("question", "context", "answer")]
        for text in [*posts, *row.get("answers", [])]:
            found.add(words(text))
            sentences = (words(text[start:end]) for start, end in split_sentences(text))
            found.update(sentence for sentence in sentences if len(sentence) > 4)
    return found - {(), ("deleted",)}


def words(text):
    return tuple(re.findall(r"\w+", text.casefold()))


@pytest.mark.parametrize(
    "bank", sorted(set(CORPUS.glob("*.jsonl")) - {TEST_SET}), ids=lambda p: p.name
)
def test_the_test_set_shares_nothing_with(bank):
    assert not wordings(TEST_SET) & wordings(bank)


def test_the_test_set_is_fully_labelled_and_says_by_whom():
    threads = load_threads(TEST_SET)
    assert len({thread.id for thread in threads}) == len(threads) >= 44
    for thread in threads:
        assert thread.extra["labelled_by"] == "model"
        assert set(thread.summaries) == set(thread.labels())
    for label in PERSPECTIVES:
        assert sum(label in thread.labels() for thread in threads) >= 15
