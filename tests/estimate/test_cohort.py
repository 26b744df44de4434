"""Outcomes by cluster, from a config to its tables."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from support import artifact, built, entry, planned, results_of, three_groups

from epiclust import load_results
from epiclust.errors import InputError

DEATH = {"death": {"time": "months", "event": "dead"}}


def cohort(rows=900):
    table, rng = three_groups(rows), np.random.default_rng(1)
    group = table["group"].to_numpy()
    lived, followed = rng.exponential(150 / np.array([1, 2, 3])[group]), rng.uniform(60, 120, rows)
    return table.assign(
        months=np.minimum(lived, followed).round(6),
        dead=(lived < followed).astype(int),
        cause=np.where(lived < followed, rng.choice(["heart", "cancer"], rows), None),
        age=rng.uniform(40, 70, rows).round(4),
        ill=(rng.random(rows) < 0.2 + 0.2 * group).astype(int),
        health=rng.choice(["good", "fair", "poor"], rows, p=[0.5, 0.3, 0.2]),
        insulin=rng.lognormal(group / 2, 1).round(3),
        weight=rng.uniform(1, 3, rows).round(3),
    )


def findings(folder, table, **settings):
    return artifact(folder, planned(folder, entry(folder, table, **settings)).datasets["d"].estimates["main"]).findings


def hazard_ratios(group, time, event, entered=None):
    """Cox's likelihood as it is defined, for times without ties."""
    time, failed = time.to_numpy(), event.to_numpy(bool)
    at_risk = (time >= time[failed, None]) & (True if entered is None else entered.to_numpy() < time[failed, None])

    def loss(logs):
        risks = np.r_[0, logs][group]
        return np.log(at_risk @ np.exp(risks)).sum() - risks[failed].sum()

    return np.exp(minimize(loss, [0, 0]).x)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    dataset = entry(
        folder,
        cohort(),
        filters=["weight > 0"],
        survival=DEATH,
        outcomes=["ill", "health"],
        odds_ratios=True,
        describe=["insulin"],
        adjust_for=["age"],
        analyses={"main": {"method": "gmm", "k": 3}},
    )
    return results_of(folder, dataset)


def test_hazard_ratios_rates_and_curves_follow_their_definitions(results):
    table, found = cohort(), load_results(results)
    exact = found.confidential["main.survival"].query("model == 'crude'")
    assert exact["estimate"].tolist() == pytest.approx(
        hazard_ratios(table["group"], table["months"], table["dead"]), 1e-4
    )
    assert exact[["cluster", "rows", "events"]].to_numpy().tolist() == [[k, 900, table["dead"].sum()] for k in (2, 3)]
    shared = found.tables["main.survival"].query("model == 'crude'")
    assert shared["estimate"].tolist() == pytest.approx(exact["estimate"].tolist(), abs=0.06)
    totals = table.groupby("group")[["dead", "months"]].sum()
    rates = found.confidential["main.event_rates"]["rate"]
    assert rates.tolist() == pytest.approx((12_000 * totals["dead"] / totals["months"]).tolist())
    # Nobody is censored before 60 months.
    alive = (table["months"] > 48).groupby(table["group"])
    for tables, slack, unit in ((found.confidential, 1e-9, 1), (found.tables, 0.006, 5)):
        points = tables["main.survival_curves_death"].query("time == 48")
        assert points["survival"].tolist() == pytest.approx(alive.mean().tolist(), abs=slack)
        assert points["at_risk"].tolist() == (alive.sum() // unit * unit).tolist()


def test_odds_ratios_categories_and_medians(results):
    table, found = cohort(), load_results(results).confidential
    crude = found["main.outcomes"].query("model == 'crude' and measure == 'odds_ratio' and cluster == 3")
    ill, health = (pd.crosstab(table["group"], table[name]) for name in ("ill", "health"))
    odds = {"ill": ill[1] / ill[0]}
    odds |= {f"health: {level}, against good": health[level] / health["good"] for level in ("fair", "poor")}
    assert dict(zip(crude["outcome"], crude["estimate"], strict=True)) == pytest.approx(
        {name: one[2] / one[0] for name, one in odds.items()}
    )
    assert (crude["global_p"] < 0.001).tolist() == [True, False, False]
    medians = found["main.medians"].query("variable == 'insulin'")["median"][:3]
    assert medians.tolist() == table.groupby("group")["insulin"].quantile(0.5, interpolation="lower").tolist()


def test_certain_classes_need_no_correction_and_add_to_the_covariates(results):
    found = load_results(results)
    corrected = found.confidential["main.three_step"].query("measure == 'hazard_ratio'")["estimate"]
    assert corrected.tolist() == pytest.approx(found.confidential["main.survival"]["estimate"].tolist(), 1e-3)
    assert not found.tables["main.three_step"]["suppressed"].any()
    assert "death: the clusters add 0.1" in (results / "report.html").read_text(encoding="utf-8")


def test_the_analysis_file_has_every_variable_as_it_was_given(results):
    table, found = cohort(), load_results(results).analysis
    names = ["id", "a", "b", "c", "ill", "health", "insulin", "age", "months", "dead", "weight"]
    pd.testing.assert_frame_equal(found, table[names].assign(main=table["group"] + 1), check_dtype=False)


def test_one_cause_with_age_as_the_time_scale(tmp_path):
    table = cohort()
    variables = {"last_age": "age + months / 12", "heart": 'cause == "heart"'}
    survival = {"heart": {"entry": "age", "time": "last_age", "event": "dead", "cause": "heart"}}
    found = findings(tmp_path, table, variables=variables, survival=survival)
    expected = hazard_ratios(
        table["group"], table["age"] + table["months"] / 12, table["cause"] == "heart", table["age"]
    )
    assert found.clusters.survival[0].ratios["estimate"].tolist() == pytest.approx(expected, 1e-4)
    assert 40 < found.curves[0].since < 50


def test_a_cluster_without_events_is_said_to_have_none(tmp_path):
    table = cohort(300)
    table.loc[table["group"] == 0, "dead"] = 0
    results = results_of(tmp_path, entry(tmp_path, table, survival=DEATH, survey={"weight": "weight"}))
    ratios = load_results(results).tables["main.survival"].set_index("cluster")
    assert ratios["estimate"].isna().tolist() == [True, False]
    assert "there were no events in cluster 1" in (results / "report.html").read_text(encoding="utf-8")


def test_differences_are_on_the_scale_that_was_clustered(tmp_path):
    table, variables = cohort(), {"insulin": {"transform": "log"}}
    # One person's far larger value would have her cluster's figures hidden.
    table["insulin"] = table["insulin"].clip(upper=table["insulin"].quantile(0.98))
    dataset = entry(tmp_path, table, features=["a", "b", "c", "insulin"], variables=variables)
    jobs, logs = planned(tmp_path, dataset).datasets["d"], np.log(table["insulin"])
    expected = ((logs.groupby(table["group"]).mean() - logs.mean()) / logs.std()).tolist()
    exact, shared = (
        artifact(tmp_path, jobs.estimates["main"]).findings,
        artifact(tmp_path, jobs.disclose).findings["main"],
    )
    for found in (exact, shared):
        differences = found.clusters.profile.query("variable == 'insulin'")["standardised_difference"][:3]
        assert differences.tolist() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"months": lambda table: table["months"] - 50}, "survival.death.*'months'.*negative"),
        ({"months": lambda table: table["health"]}, "holds categories, not times"),
        ({"months": 0}, "some time at risk"),
        ({"dead": lambda table: table["dead"] + 1}, "'dead'.*which of them is the event"),
        ({"dead": lambda table: table["dead"] + table["ill"]}, "'dead' must be yes or no"),
    ],
)
def test_follow_up_that_cannot_be_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        findings(tmp_path, cohort(90).assign(**change), survival=DEATH)


def test_mixed_phenotypes_with_deaths_from_a_fixed_width_file(tmp_path):
    table = cohort(400).assign(id=range(400), months=lambda table: table["months"].round(3))
    lines = [f"{row.id:<6}{row.dead}{row.months:8.3f}" for row in table.itertuples()]
    (tmp_path / "deaths.dat").write_text("\n".join(lines), encoding="utf-8")
    deaths = {"path": "deaths.dat", "columns": {"id": [1, 6], "dead": [7, 7], "months": [8, 15]}}
    found = findings(
        tmp_path,
        table.drop(columns=["dead", "months"]),
        path=None,
        tables=["table.csv", deaths],
        features=["a", "b", "ill", "health"],
        survival=DEATH,
        analyses={"main": {"method": "mixed", "k": 3}},
    )
    expected = hazard_ratios(table["group"], table["months"], table["dead"])
    assert found.clusters.survival[0].ratios["estimate"].tolist() == pytest.approx(expected, 2e-3)
    assert found.corrected["estimate"].tolist() == pytest.approx(expected, 0.01)


def test_energy_adjusted_patterns_from_food_rows(tmp_path):
    table, rng = cohort(400), np.random.default_rng(2)
    appetite = rng.uniform(0, 40, len(table))
    foods = pd.concat(
        pd.DataFrame({"id": table["id"], "food": food, "grams": table[food] + appetite, "kcal": 300 + 10 * appetite})
        for food in "abc"
    )
    foods.to_csv(tmp_path / "foods.csv", index=False)
    sums = {"energy": "sum(kcal)", "grams": {"of": "sum(grams)", "by": "food"}}
    features = [f"grams_{food}" for food in "abc"]
    found = findings(
        tmp_path,
        table,
        path=None,
        tables=["table.csv", {"path": "foods.csv", "summarise": sums}],
        variables={name: {"residual_on": "energy"} for name in features},
        features=features,
        survival=DEATH,
    )
    expected = hazard_ratios(table["group"], table["months"], table["dead"])
    assert found.clusters.survival[0].ratios["estimate"].tolist() == pytest.approx(expected, 1e-3)


def test_a_later_wave_is_set_beside_the_original(tmp_path):
    table = cohort(300)
    later = table[50:].copy()
    moved = later.index[later["group"] == 0][:20]
    later.loc[moved, ["a", "c"]] += 8
    later.loc[moved, "group"] = 1
    later[::-1].to_csv(tmp_path / "later.csv", index=False)
    datasets = {
        "d": entry(tmp_path, table, survival=DEATH),
        "b": {"like": "d", "path": "later.csv", "replicates": "d.main"},
    }
    results = built(tmp_path, planned(tmp_path, None, datasets=datasets).reports["b"])
    found = load_results(results)
    expected = pd.concat([table["group"][50:], later["group"]], axis=1, keys=["a", "b"]).add(1).value_counts()
    np.testing.assert_array_equal(found.confidential["main.transitions"], expected.sort_index().reset_index())
    compared = found.confidential["main.replication"].groupby(["line", "sample"])["estimate"].agg(list)
    for sample, rows in (("original", table), ("here", later)):
        assert compared["Share of rows (%)", sample] == pytest.approx(100 * np.bincount(rows["group"]) / len(rows))
        ratios = hazard_ratios(rows["group"], rows["months"], rows["dead"])
        assert compared["death, hazard ratio against cluster 1", sample] == pytest.approx(ratios, 1e-3)
    assert "adjusted Rand index of 1.00" in (results / "confidential/report.html").read_text(encoding="utf-8")
    assert not {"main.replication", "main.transitions"} & set(found.tables)
