import json

import pytest

from spacy_peranssumm import Thread
from spacy_peranssumm.formats.reading import BadRecord, ReadOptions, read_threads


@pytest.fixture
def save(tmp_path):
    """Write bytes, text or a JSON value to a file whose name, by default, says nothing."""

    def save(content, name="export"):
        if not isinstance(content, bytes | str):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """Read content as a file; gives its threads as records, and its bad records."""

    def read(content, name="export", **options):
        items = list(read_threads(save(content, name), ReadOptions(**options)))
        bad = [item for item in items if isinstance(item, BadRecord)]
        return [item.to_record() for item in items if isinstance(item, Thread)], bad

    return read


@pytest.fixture
def annotated():
    return Thread.from_record(
        {
            "id": 7,
            "question": "Why the cough?",
            "answers": ["😀😀 Dry air does it.\r\nTry steam.", "I had it for weeks."],
            "answer_ids": ["a1", "a2"],
            "site": {"name": "example", "rank": 2**70, "tags": [None, 1.5]},
            "spans": [
                {"answer": 0, "start": 3, "end": 19, "label": "CAUSE", "score": 0.75},
                {"answer": 0, "start": 21, "end": 31, "label": "SUGGESTION", "alignment": "exact"},
                {"answer": 1, "start": 0, "end": 19, "label": "EXPERIENCE"},
            ],
            "summaries": {"CAUSE": "Dry air.", "SUGGESTION": "Steam.", "EXPERIENCE": "It lasts."},
            "citations": {
                "CAUSE": [{"start": 0, "end": 8, "spans": [0]}],
                "SUGGESTION": [{"start": 0, "end": 6, "spans": [1]}],
                "EXPERIENCE": [{"start": 0, "end": 9, "spans": [2]}],
            },
            "annotation_counts": {"dropped_quotes": 1},
        }
    )
