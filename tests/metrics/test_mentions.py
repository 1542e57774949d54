import pytest
from support.mentions import marked

from spacy_peranssumm import score


def scores_of(predicted, gold):
    return score(predicted, gold, "mentions").values


def test_each_score_is_the_share_that_its_name_says():
    gold = marked(
        "Try {ginger tea|advised}, not {coffee|warned}.",
        "{Yoga|failed} was useless, {ice|helped} was not. I take metformin.",
    )
    predicted = marked(
        "Try {ginger|advised} tea, not {coffee|advised}.",
        "{Yoga|harmed} was useless, {ice|} was not. I take {metformin|helped}.",
    )
    scores = scores_of(predicted, gold)
    assert (scores["MENTION_P"], scores["MENTION_R"]) == (4 / 5, 1)
    assert (scores["STANCE_P"], scores["STANCE_R"]) == (1 / 4, 1 / 4)
    assert scores["STANCE_ADVISED_F1"] == pytest.approx(2 / 3)
    assert [scores[f"FOR_{name}"] for name in ("NOT_AGAINST", "P", "R")] == [2 / 3, 1 / 3, 1 / 2]
    assert [scores[f"AGAINST_{name}"] for name in ("NOT_FOR", "P", "R")] == [1, 1, 1 / 2]
    assert "STANCE_BLAMED_F1" not in scores


def test_another_naming_of_the_item_matches_in_any_order_of_answers():
    gold = marked("I took {Advil|helped}. Ibuprofen works.", "No {salt|warned}.")
    predicted = marked("No {salt|warned}.", "I took Advil. {Ibuprofen|helped} works.")
    assert set(scores_of(predicted, gold).values()) == {1}


def test_either_side_of_a_mixed_verdict_is_right_and_an_unsure_gold_judges_nothing():
    gold = marked("{Prozac|helped harmed} worked but cost me sleep. Maybe {zinc|}.")
    predicted = marked("{Prozac|harmed} worked but cost me sleep. Maybe {zinc|warned}.")
    scores = scores_of(predicted, gold)
    assert (scores["AGAINST_NOT_FOR"], scores["AGAINST_P"], scores["FOR_R"]) == (1, 1, 0)
