import json

import pytest

from spacy_peranssumm.formats.reading import load_threads


@pytest.mark.parametrize(
    ("typed", "named", "expected"),
    [
        (["cause", " Suggestion", "CAUSE"], [], ["CAUSE", "SUGGESTION", "CAUSE"]),
        (["Price ", "price", "price", "question"], [], ["price", "price", "price", "question"]),
        (["CAUSE", "suggestion"], ["Cause"], ["Cause", "SUGGESTION"]),
    ],
)
def test_a_bank_spells_each_label_one_way(tmp_path, typed, named, expected):
    records = [
        {
            "answers": ["Rest it."],
            "spans": [{"answer": 0, "start": 0, "end": 7, "label": label}],
            "summaries": {label: "Rest."},
            "citations": {label: [{"start": 0, "end": 5, "spans": [0]}]},
        }
        for label in typed
    ]
    (tmp_path / "bank.json").write_text(json.dumps(records))
    threads = load_threads(tmp_path / "bank.json", named)
    found = [[*thread.labels(), *thread.summaries, *thread.citations] for thread in threads]
    assert found == [[label] * 3 for label in expected]
