import json
import re
from pathlib import Path

import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score
from support.chat_server import prompt_of


def prefers_good(body):
    first, second = re.findall(r"<(?:first|second)>(.*?)</", prompt_of(body))
    better = {1: "first", -1: "second", 0: "tie"}[("good" in first) - ("good" in second)]
    return json.dumps({"reason": "It is good.", "better": better})


@pytest.fixture
def compare(run, write, server):
    server.script = prefers_good

    def compare(a, b, *options):
        def pairs(summaries):
            return [{"id": n, "summary": summary} for n, summary in enumerate(summaries)]

        write("a", *pairs(a)), write("b", *pairs(b)[::-1])
        write("gold", *(pair | {"text": "A text."} for pair in pairs(["tea is hot"] * len(a))))
        return run("compare", "a", "b", "--references", "gold", *options)

    return compare


def test_wins_and_ties_are_counted_by_id_from_three_draws_in_both_orders(compare, server):
    a, b = ["good 0", "good 1", "bad 2", "bad 3", "same"], ["x0", "x1", "good 2", "x3", "same"]
    figures = json.loads(compare(a, b, "--json", "--votes", "votes").out)
    assert [figures[key] for key in ("compared", "a_wins", "b_wins", "ties")] == [5, 2, 1, 2]
    assert len({(prompt_of(body), body["seed"]) for body in server.bodies}) == 12
    assert all(body["temperature"] > 0 for body in server.bodies)
    *judged, same = map(json.loads, Path("votes").read_text().splitlines())
    assert all({vote["shown_first"] for vote in v["votes"]} == {"a", "b"} for v in judged)
    assert (same["winner"], same["votes"]) == ("tie", [])
    mirrored = json.loads(compare(b, a, "--json").out)
    assert (mirrored["a_wins"], mirrored["b_wins"], len(server.bodies)) == (1, 2, 12)


def test_a_judge_that_always_takes_the_first_favours_neither_run(compare, server):
    server.script = lambda body: '{"better": "first"}'
    a, b = ([f"{side} {n}" for n in range(40)] for side in "ab")
    figures = json.loads(compare(a, b, "--json", "--votes", "one").out)
    assert figures["a_win_rate_low"] < 0.5 < figures["a_win_rate_high"]
    assert figures["first_shown_rate"] == 1
    compare(a, b, "--seed", 1, "--votes", "other")
    assert Path("one").read_text() != Path("other").read_text()


@pytest.mark.parametrize(
    ("places", "ties"),
    [(["first", "first", "tie"], 1), (["first", "second", "tie"], 0), (["tie", "tie", "first"], 1)],
)
def test_the_majority_decides_and_a_three_way_split_is_a_tie(compare, server, places, ties):
    server.script = lambda body: json.dumps({"better": places[body["seed"] // 4]})
    assert json.loads(compare(["one"], ["two"], "--json").out)["ties"] == ties


def test_undefined_kappa_is_said_plainly(compare):
    runs = ["good tea", "good hot tea"], ["milk", "water"]
    assert "undefined" in compare(*runs).out and "nan" not in compare(*runs).out
    assert json.loads(compare(*runs, "--json").out)["kappa_ROUGE1"] is None


def test_missing_and_failed_ones_are_named_and_left_out(compare, server):
    server.script = lambda body: "{}" if "weird" in prompt_of(body) else prefers_good(body)
    result = compare(["good", "weird", None, "good"], ["x", "y", "z"], "--json")
    figures = json.loads(result.out)
    assert [figures[key] for key in ("compared", "unmatched", "failed")] == [1, 2, 1]
    for line in ("in a, left out (1): '2'", "in b, left out (1): '3'", "failed, left out (1): '1'"):
        assert line in result.err
    assert result.status == 1


def test_threads_are_compared_per_perspective(run, write, server, thread):
    server.script = prefers_good

    def summarized(cause, suggestion=None):
        advice = {"SUGGESTION": ("Rest.", suggestion)} if suggestion else {}
        return thread(7, CAUSE=("Dry air.", cause), **advice)

    write("a", summarized("good air", "rest")), write("b", summarized("air") | {"id": "7"})
    result = run("compare", "a", "b", "--references", write("gold", summarized("Air.", "Rest.")))
    assert re.search(r"A wins +1  100%", result.out) and "'7 SUGGESTION'" in result.err


def test_files_about_other_texts_are_refused(run, write, server):
    (
        write("a", {"text": "Tea.", "summary": "Tea."}),
        write("b", {"text": "Rain.", "summary": "Wet."}),
    )
    result = run("compare", "a", "b", "--references", "a")
    assert (result.status, server.bodies) == (2, []) and "b: the id '1' names" in result.err
    result = run("compare", "a", "a", "--references", "a", "--votes", "a")
    assert result.status == 2 and "would replace an input" in result.err


def test_figures_agree_with_scipy_and_scikit_learn(run, write, server, thread):
    server.script = prefers_good
    judged, by_rouge = "a a b tie a b a a b a".split() * 2, "a b b a a tie a b b a".split() * 2

    def summary(side, number):
        """The judge goes by its second word, and ROUGE by its first."""
        liked = "good" if judged[number] == side else "poor"
        return f"{'tea' if by_rouge[number] == side else 'milk'} {liked} {side}"

    def figures_for(*labels):
        for name in ("a", "b", "gold"):
            texts = [summary(name, n) if name != "gold" else "tea" for n in range(20)]
            parts = (dict.fromkeys(labels, ("Rest.", text)) for text in texts)
            write(name, *(thread(n, **part) for n, part in enumerate(parts)))
        return json.loads(run("compare", "a", "b", "--references", "gold", "--json").out)

    figures = figures_for("CAUSE")
    interval = binomtest(12, 20).proportion_ci(method="wilson")
    assert (figures["a_win_rate_low"], figures["a_win_rate_high"]) == pytest.approx(interval)
    assert figures["kappa_ROUGE1"] == pytest.approx(cohen_kappa_score(judged, by_rouge))
    assert figures["kappa_ROUGE1_low"] < figures["kappa_ROUGE1"] < figures["kappa_ROUGE1_high"]
    # Perspectives that always go the same way as their thread add no certainty.
    tripled = figures_for("CAUSE", "QUESTION", "EXPERIENCE")
    assert (tripled["a_win_rate_low"], tripled["a_win_rate_high"]) == pytest.approx(interval)
