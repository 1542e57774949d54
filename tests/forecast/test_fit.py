import csv
import io
import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from spacy_peranssumm import InputError
from spacy_peranssumm.adapt.forecast import TableRecipe, regressors
from spacy_peranssumm.adapt.forecast.forecaster import Forecaster
from spacy_peranssumm.adapt.forecast.regressors import Trial
from spacy_peranssumm.adapt.forecast.table import outcomes, read_table


def make_rows(count=5, explained=True):
    """A corpus's score follows its entropy, or nothing; tuning adds a fiftieth of the entropy."""
    random = np.random.default_rng(0)
    entropy = random.uniform(6, 9, count)
    score = entropy / 20 if explained else random.uniform(0.3, 0.45, count)
    return [
        {
            "source": f"c{s}",
            "target": f"c{t}",
            "ft": tuned,
            "noise": random.normal(),
            "target_shannon_entropy": entropy[t],
            "source_rouge1": score[s],
            "target_rouge1": score[t] + tuned * entropy[t] / 50,
            "y_weighted_source": score[t],
            "recipe": TableRecipe().to_json(),
        }
        for s, t, tuned in product(range(count), range(count), (False, True))
    ]


def as_text(rows, separator=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.fixture
def table(tmp_path):
    def table(rows, encoding="utf-8"):
        text = rows if isinstance(rows, str) else as_text(rows)
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "t.csv")

    return table


def test_fit_reports_each_regressor_beside_the_baselines(table, forecast):
    table(make_rows(4))
    result = forecast("fit", "t.csv", "--json", "--regressor=linear", "-o", "f.json")
    report = json.loads(result.out)
    assert list(report) == regressors.available()
    assert report["mean_baseline"]["r2_unseen_target"] < 0 < report["ridge"]["r2_kfold"]
    assert report["linear"]["r2_unseen_target"] > 0.95 > report["source_score_baseline"]["r2_kfold"]
    assert report["linear"]["gain_r2_unseen_target"] > 0.95
    assert Forecaster.load("f.json").change.regressor == "linear"
    assert "target_rouge1, y_weighted_source" in result.err


def test_what_only_the_targets_labels_explain_is_not_forecast(table):
    change = outcomes(table(make_rows(8, explained=False))).change
    assert change.names == [
        "ft",
        "noise",
        "target_shannon_entropy",
        "source_rouge1",
        "source_score",
    ]
    assert np.abs(Trial("linear", change).errors).mean() > 0.02


@pytest.mark.parametrize("regressor", regressors.available())
def test_a_held_out_domain_has_no_say_in_its_own_forecast(regressor, table):
    """Not through the fit, the scaling or the choice of features, nor as another row's source."""
    rows = make_rows(3)
    spoilt = [
        row | {"target_rouge1": abs(row["noise"]) / 9} if "c0" in row.values() else row
        for row in rows
    ]
    forecasts = []
    for version in (rows, spoilt):
        change = outcomes(table(version)).change
        forecasts.append((Trial(regressor, change).errors + change.values)[change.targets == "c0"])
    assert forecasts[0] == pytest.approx(forecasts[1])


def test_no_target_or_domain_straddles_its_split(table):
    rows = [
        row | {"target_domain": "twins" if row["target"] < "c2" else row["target"]}
        for row in make_rows()
    ]
    change = outcomes(table(rows)).change
    for train, held in regressors.unseen_target(change):
        assert not set(change.targets[train]) & set(change.targets[held])
    train, held = list(regressors.unseen_domain(change))[-1]
    assert set(change.targets[held]) == {"c0", "c1"}
    assert {*change.sources[train], *change.targets[train]} == {"c2", "c3", "c4"}


def test_metrics_count_equally_whatever_their_scale(table):
    rows = [row | {"source_fluency": 4, "target_fluency": 3} for row in make_rows()]
    assert outcomes(table(rows)).change.values[0] == pytest.approx(-0.1)


def test_a_table_may_give_the_drop_in_place_of_the_targets_scores(table):
    rows = make_rows()
    whole = outcomes(table(rows))
    for row in rows:
        row["y_drop"] = row["source_rouge1"] - row.pop("target_rouge1")
    assert outcomes(table(rows)).gain.values == pytest.approx(whole.gain.values)


def test_a_table_as_a_spreadsheet_saves_it(table):
    rows = make_rows()
    clean = outcomes(table(rows)).change
    local = [
        {
            k.upper().replace("_", " "): v if k == "recipe" else str(v).upper().replace(".", ",")
            for k, v in row.items()
        }
        for row in rows
    ]
    saved = outcomes(table(f"My runs;;\r\n\r\n{as_text(local, ';')};;;\r\n", "utf-8-sig")).change
    assert saved.names == clean.names
    assert (saved.features == clean.features).all() and (saved.targets == clean.targets).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"noise": ""}, "line 3: noise is ''"),
        ({"noise": "nan"}, "line 3: noise is 'nan'"),
        ({"target": ""}, "line 3: target is empty"),
        ({"ft": 2}, "true or false"),
        ({"target_rouge1": 400}, "pass 100"),
        ({"recipe": TableRecipe(documents=5).to_json()}, "different recipes"),
        ({"recipe": TableRecipe(version=2).to_json()}, "version 2"),
        ({"recipe": "{"}, "damaged"),
    ],
)
def test_a_bad_cell_is_named(change, message, table):
    rows = make_rows()
    rows[1] |= change
    with pytest.raises(InputError, match=message):
        outcomes(table(rows))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,x\na,b,1\na,c\n", "line 3: x is ''"),
        ("", "no rows under the columns source and target"),
        ("source,target\n", "no rows"),
        ("source,target\na,b\n", "no score"),
        ("source,target,x\na,b,1,2\n", "line 2: the header has 3"),
        (as_text(make_rows(2)), "3 domains"),
    ],
    ids=range(6),
)
def test_an_unusable_table_is_refused(text, message, table):
    with pytest.raises(InputError, match=message):
        outcomes(table(text))


def test_no_forecaster_comes_from_a_table_of_unknown_scale(table, forecast):
    table([{k: v for k, v in row.items() if k != "recipe"} for row in make_rows()])
    result = forecast("fit", "t.csv", "-o", "f.json")
    assert result.status == 2 and "does not record how" in result.err
    assert not Path("f.json").exists()
    assert "would replace an input" in forecast("fit", "t.csv", "-o", "t.csv").err


@pytest.mark.parametrize("regressor", regressors.available())
def test_a_saved_forecaster_gives_the_same_forecast(regressor, table, tmp_path):
    fitted = Forecaster.fit(table(make_rows(3)), regressor)
    fitted.save(tmp_path / "f.json")
    features = {name: low for name, (low, _) in fitted.ranges.items()}
    loaded = Forecaster.load(tmp_path / "f.json")
    assert loaded.change.estimate(features, -1, 1) == fitted.change.estimate(features, -1, 1)


def test_anchored_forecasts_no_change_at_no_distance(table):
    rows = [row | {"domain_distance": float(row["source"] != row["target"])} for row in make_rows()]
    fitted = Forecaster.fit(table(rows), "anchored")
    features = {name: high for name, (_, high) in fitted.ranges.items()} | {"ft": 0}
    assert fitted.change.estimate(features, -1, 1).value < -0.01
    assert fitted.change.estimate(features | {"domain_distance": 0}, -1, 1).value == 0


def test_the_margin_is_that_of_held_out_errors(table):
    rows = table(make_rows(8, explained=False))
    change = outcomes(rows).change
    asked = (change.column("ft") == 0) & (change.sources != change.targets)
    errors = np.abs(Trial("linear", change).errors[asked])
    margin = Forecaster.fit(rows, "linear").change.margin
    assert (errors < margin).mean() < 0.8 <= (errors <= margin).mean()


def test_the_papers_table_without_its_leaks(shared_data):
    change = outcomes(read_table(shared_data / "forecast" / "features_392.csv")).change
    ridge = Trial("ridge", change).report()
    assert ridge["r2_kfold"] == pytest.approx(0.56, abs=0.04)
    assert ridge["r2_unseen_target"] == pytest.approx(0.38, abs=0.04)
    assert Trial("anchored", change).report()["r2_unseen_target"] > 0.40
