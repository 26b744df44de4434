"""That what the report estimates is what the user asked for, on all of the rows that it says."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import adjusted_rand_score
from support import NO_EVIDENCE, entry, results_of, three_groups, write_squares

from epiclust import load_results
from epiclust.errors import InputError


def patients(rows=400):
    rng, table = np.random.default_rng(2), three_groups(rows)
    ill = rng.random(rows) < np.array([0.2, 0.4, 0.6])[table["group"]]
    return table.assign(
        ill=ill.astype(int),
        answer=np.where(ill, 1, 2),
        status=np.where(ill, "case", "control"),
        age=rng.integers(20, 70, rows),
        male=rng.integers(0, 2, rows),
        income=np.where(rng.random(rows) < 0.2, np.nan, rng.normal(50, 9, rows).round(1)),
    )


def run(folder, table, **settings):
    return load_results(results_of(folder, entry(folder, table, **settings)))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("age - age", "'extra' has one value"),
        ("(age / 7 + 0.1) - age / 7", "'extra' has one value"),
        ("12 * age + male", "'extra' follows exactly from 'age', 'male'"),
    ],
)
def test_a_covariate_that_adjusts_for_nothing_is_refused(tmp_path, formula, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, patients(), variables={"extra": formula}, outcomes=["ill"], adjust_for=["age", "male", "extra"])


def test_an_outcome_of_one_sex_is_not_called_adjusted_for_sex(tmp_path):
    table = patients().assign(prostate=lambda rows: rows["ill"].where(rows["male"] == 1))
    outcomes = run(tmp_path, table, outcomes=["prostate", "ill"], adjust_for=["male"]).tables["main.outcomes"]
    assert outcomes.groupby("outcome")["model"].agg(set).to_dict() == {
        "ill": {"crude", "adjusted"},
        "prostate": {"crude"},
    }


def test_the_event_is_yes_however_it_is_coded_and_each_model_counts_its_rows(tmp_path):
    table = patients().assign(declared=lambda rows: np.where(rows["ill"], 1, 2 + rows["male"]))
    variables = {"answer": {"categories": {1: "Yes", 2: "No"}}, "declared": {"event": 1}}
    outcomes = ["ill", "answer", "declared", "status", "age"]
    found = run(tmp_path, table, variables=variables, outcomes=outcomes, adjust_for=["income"])
    ratios = found.confidential["main.outcomes"].query("measure == 'ratio'")
    shares, complete = table["ill"].groupby(found.assignments["main"]).mean(), table.dropna()
    for label in ("ill", "answer: Yes", "declared: 1", "status: case"):
        models = ratios[ratios["outcome"] == label]
        crude, adjusted = models.query("model == 'crude'"), models.query("model == 'adjusted'")
        np.testing.assert_allclose(crude["estimate"], shares[1:] / shares[1], rtol=1e-6)
        assert crude[["measure_name", "rows", "events"]].iloc[0].tolist() == ["prevalence ratio", 400, table.ill.sum()]
        assert adjusted[["rows", "events"]].iloc[0].tolist() == [len(complete), complete["ill"].sum()]
    assert set(ratios.query("outcome == 'age'")["measure_name"]) == {"ratio of means"}


def test_the_events_of_two_models_do_not_give_away_the_one_row_between_them(tmp_path):
    table = patients().assign(income=lambda rows: rows["age"].where(rows.index != 3))
    outcomes = run(tmp_path, table, outcomes=["ill"], adjust_for=["income"]).tables["main.outcomes"]
    assert outcomes.groupby("model")["events"].count().to_dict() == {"adjusted": 0, "crude": 4}


@pytest.mark.parametrize("role", [{"outcomes": ["answer"]}, {"case_control": {"case": "answer"}}])
def test_an_event_that_is_not_plain_is_asked_for(tmp_path, role):
    with pytest.raises(InputError, match=r"column 'answer' has the values '1', '2'.*answer: {event:"):
        run(tmp_path, patients(), **role)


def test_a_category_named_missing_and_two_codes_with_one_name(tmp_path):
    table = patients().assign(race=lambda rows: (rows["age"] % 4).where(rows["income"].notna()))
    variables = {"race": {"categories": {0: "Hispanic", 1: "Hispanic", 2: "missing", 3: "White"}}}
    counts = run(tmp_path, table, variables=variables, cross_tables=["race"]).confidential["main.cross_table_1"]
    assert counts.query("cluster == 'all'").set_index("level")["count"].to_dict() == {
        "Hispanic": table["race"].isin([0, 1]).sum(),
        "missing": (table["race"] == 2).sum(),
        "White": (table["race"] == 3).sum(),
        "(no value)": table["race"].isna().sum(),
    }


def test_a_files_own_labels_are_used(tmp_path):
    table = patients().assign(region=lambda rows: 1 + rows["age"] % 4, health=lambda rows: 1 + rows["age"] % 6)
    pyreadstat.write_sav(
        table,
        tmp_path / "people.sav",
        column_labels={"a": "Blood lead"},
        variable_value_labels={
            "region": {1: "North", 2: "East", 3: "South", 4: "West"},
            "health": {1: "Very good", 5: "Very bad", 6: "Refused"},
            "answer": {1: "Yes", 2: "No"},
        },
        variable_measure={"region": "nominal", "a": "scale"},
    )
    settings = {"path": "people.sav", "features": ["a", "b", "region", "health"], "outcomes": ["answer"]}
    found = run(tmp_path, table, rows="places", **settings)
    everyone = found.tables["main.profiles"].query("cluster == 'all'").set_index("label")["mean"]
    answered = table.query("health < 6")
    assert everyone["health"] == pytest.approx(answered["health"].mean())
    assert everyone["region: East"] == pytest.approx(100 * (answered["region"] == 2).mean())
    assert everyone["answer: Yes"] == pytest.approx(100 * answered["ill"].mean())
    assert found.tables["main.coding"].set_index("feature")["coded_as"][["Blood lead", "region"]].tolist() == [
        "number",
        "one-hot",
    ]
    dropped = run(tmp_path, table, filters=[{"drop": "health == 6"}], **settings)
    assert dropped.flow["removed"][1] == len(table) - len(answered)


@pytest.mark.parametrize("method", ["kmeans", "ward", "gmm"])
@pytest.mark.parametrize("wild", [1e6, 2.9])
def test_a_wild_row_is_the_first_outlier_and_has_no_cluster_to_itself(tmp_path, method, wild):
    table = three_groups(60)
    table.loc[5, "b"] = table["b"].max() + wild * np.ptp(table["b"])
    analyses = {"main": {"method": method, "k": 3}}
    found = run(tmp_path, table, rows="places", analyses=analyses)
    assert found.outliers["id"][0] == table["id"][5]
    assert found.outliers["features"][0].startswith("high b")
    others = found.assignments.set_index("id")["main"][table["id"].drop(5)]
    assert adjusted_rand_score(table["group"].drop(5), others) == 1
    assert found.assignments.query("main > 0")["main"].value_counts().min() > 4


def test_an_analysis_without_nulls_is_untested(tmp_path):
    results = results_of(tmp_path, entry(tmp_path, evidence=NO_EVIDENCE | {"bootstraps": 5}))
    assert load_results(results).summary["analyses"]["main"]["verdict"] == "untested"
    assert "continuum" not in (results / "report.html").read_text(encoding="utf-8")


def test_every_rate_has_its_own_moran_and_map_whatever_its_label(tmp_path):
    rng, table = np.random.default_rng(0), three_groups(100).assign(people=1000, flat=20)
    write_squares(tmp_path / "areas.gpkg", table["id"])
    for number in range(4):
        table[f"n{number}"] = rng.poisson(10 + np.arange(100) * (number + 1) / 4)
    rates = {
        name: {"events": name, "population": "people", "label": "Lead"} for name in ("n0", "n1", "n2", "n3", "flat")
    }
    places = {"rows": "places", "geometry": "areas.gpkg"}
    alone = run(tmp_path, table, rates={"n0": rates["n0"]}, **places).tables["moran"].set_index("name")["moran_i"]
    variables = {"a": {"label": "Lead"}, "b": {"label": "Lead"}}
    found = run(tmp_path, table, rates=rates, variables=variables, **places)
    moran = found.tables["moran"].set_index("name")
    assert set(moran.index) == {*rates, "a", "b", "c"}
    assert moran["moran_i"][alone.index].equals(alone)
    assert "no more than chance" in moran["note"]["flat"]
    assert set(found.tables["local_moran"]["name"]) == {"n0", "n1", "n2", "n3"}
    assert found.tables["main.rates"]["outcome"].nunique() == 5


def test_an_outlier_is_one_across_its_interval(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": range(200), "a": rng.uniform(0, 1, 200), "tested": 1000})
    table["high"] = rng.integers(60, 140, 200).astype(str)
    # One in ten is an ordinary rate, and one in four is not.
    table.loc[[0, 1], "high"], table.loc[[0, 1], "tested"] = "*", [10, 4]
    variables = {"high": {"suppressed": [{"code": "*", "between": [1, 5]}]}, "lead": "100 * high / tested"}
    variables["lead"] = {"formula": variables["lead"], "valid": [62.5]}
    settings = {"features": ["a", "lead"], "analyses": {"main": {"k": 1}}}
    assert run(tmp_path, table, rows="places", variables=variables, **settings).outliers["id"].tolist() == ["1"]


def test_rows_without_shapes_and_shapes_without_rows_are_listed(tmp_path):
    table = three_groups()
    write_squares(tmp_path / "areas.gpkg", [*table["id"][2:], "x1"])
    results = results_of(tmp_path, entry(tmp_path, table, rows="places", geometry="areas.gpkg"))
    assert pd.read_csv(results / "unmatched.csv")["id"].tolist() == [*table["id"][:2], "x1"]
