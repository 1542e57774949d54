from dataclasses import replace

import pytest
from support.mentions import marked

from spacy_peranssumm import InputError, count_findings


def dated(field, *values, **fields):
    answers = [f"{{Zinc|advised}} {number}" for number in range(len(values))]
    return marked(*answers, answer_fields=[{field: value} for value in values], **fields)


def groups(*threads, **settings):
    rows = count_findings(threads, least=1, **settings)
    return {row.get("group"): row["answers"] for row in rows}


@pytest.mark.parametrize(
    ("field", "dates"),
    [
        ("created_utc", [1684300000, 1684300001.0, "1704100000"]),
        ("Timestamp", [1684300000000, 1684300001000, 1704100000000]),
        ("created_at", ["2023-05-17T05:06:40Z", "2023-05-01 10:00", "2024-01-01"]),
        ("Date", ["17 May 2023", "May 1, 2023 10:00 AM", "13/01/2024"]),
    ],
)
def test_dates_filter_and_group_by_year_or_month(field, dates):
    thread = dated(
        field, *dates, None, question_fields={"collected_at": "2026-01-01", "posted": "2020-01-01"}
    )
    assert groups(thread, by=field) == {"2023": 2, "2024": 1, "(none)": 1}
    assert groups(thread, by=f"{field}:month") == {"2023-05": 2, "2024-01": 1, "(none)": 1}
    assert groups(thread, by="year") == {"2020": 1, "2023": 2, "2024": 1}
    for where in ({"year": 2023}, {"month": "2023-05"}, {field: "2023"}, {field: "2023-05"}):
        assert groups(thread, where=where) == {None: 2}


def test_an_ambiguous_month_is_refused_but_its_year_serves():
    thread = dated("date", "03/04/2023")
    assert groups(thread, by="year") == {"2023": 1}
    with pytest.raises(InputError, match="ambiguous"):
        groups(thread, by="month")


def test_fields_match_in_any_case_and_each_group_has_its_own_denominator():
    one = dated("Role", "Nurse", "nurse", "patient", id=1, tags=["sleep", "pain"])
    two = dated("Role", "patient", id=2, tags=["diet"])
    assert groups(one, two, where={"role": "NURSE"}) == {None: 2}
    assert groups(one, two, where={"role": ["nurse", "patient"], "tags": "pain"}) == {None: 3}
    assert groups(one, two, where={"thread": 2}) == {None: 1}
    silent = marked("No idea.", answer_fields=[{"Role": "nurse"}])
    rows = count_findings([one, two, silent], by="role")
    assert [(r["group"], r["advised"], r["out_of"]) for r in rows] == [
        ("Nurse", 2, 3),
        ("patient", 2, 2),
    ]


@pytest.mark.parametrize("settings", [{"by": "rol"}, {"where": {"rol": "x"}}, {"by": "year"}])
def test_an_unknown_field_is_refused_with_the_known_ones(settings):
    with pytest.raises(InputError, match=r"no thread has .*Role"):
        groups(dated("Role", "nurse"), **settings)


def test_a_topic_is_found_by_word_and_by_meaning():
    questions = [
        "Insomnia every night",
        "My knee hurts when I run or try sleeping",
        "Best acne cream?",
    ]
    threads = [marked("{Zinc|advised}", question=q, id=n) for n, q in enumerate(questions)]
    rows = count_findings(threads, about="sleep")
    assert [(match.thread, match.reason) for match in rows.matches] == [(0, "meaning"), (1, "word")]
    assert (rows[0]["threads"], rows.coverage.threads_not_chosen) == (2, 1)


def test_a_word_that_is_said_in_passing_does_not_make_the_topic():
    acne = "My skin breaks out whatever I put on it. I wash before I sleep, and use a gel."
    posts = [acne, f"{acne} The itch ruins my sleep."]
    thread = marked("{Zinc|advised}", question="Best acne cream?")
    threads = [replace(thread, context=post, id=number) for number, post in enumerate(posts)]
    assert [match.thread for match in count_findings(threads, about="sleep").matches] == [1]
