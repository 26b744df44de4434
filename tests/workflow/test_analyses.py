"""Whole analyses of small tables, run in this process."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from support import (
    NO_EVIDENCE,
    artifact,
    built,
    checksums,
    entry,
    evaluation,
    planned,
    preparing,
    results_of,
    three_groups,
)

from epiclust import load_results
from epiclust.errors import InputError
from epiclust.methods import METHODS


def partition(folder, dataset):
    """Each row's cluster number by id, and the partition."""
    found, stored = artifact(folder, evaluation(folder, dataset)), artifact(folder, preparing(folder, dataset).clean)
    return pd.Series(found.numbers, stored.ledger["id"].iloc[stored.rows]).sort_index(), found


@pytest.mark.parametrize("method", METHODS)
def test_row_order_and_the_unit_of_the_weights_change_nothing(tmp_path, method):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 4, (200, 4)), columns=list("abcd")).assign(
        id=range(200), w=rng.uniform(0.3, 3, 200)
    )
    settings = {
        "features": list("abcd"),
        "survey": {"weight": "w"},
        "analyses": {"main": {"method": method, "k": [2, 3, 4]}},
    }
    first, _ = partition(tmp_path, entry(tmp_path, table, **settings))
    second, _ = partition(
        tmp_path,
        entry(tmp_path, table.sample(frac=1, random_state=1).assign(w=lambda rows: 1000 * rows["w"]), **settings),
    )
    assert first.equals(second)
    assert first[first > 0].value_counts().sort_index().is_monotonic_decreasing


def test_outliers_follow_tukeys_fence_and_name_their_feature(tmp_path):
    table = three_groups(150)
    table.loc[5, "b"] -= 6.5
    found = load_results(results_of(tmp_path, entry(tmp_path, table, rows="places")))
    scaled = table[["a", "b", "c"]].apply(lambda column: (column - column.mean()) / column.std(ddof=0))
    clusters = found.assignments["main"]
    distances = np.sqrt(((scaled - scaled.groupby(clusters).transform("mean")) ** 2).sum(axis=1))
    fences = distances.groupby(clusters).transform(lambda own: 2.5 * own.quantile(0.75) - 1.5 * own.quantile(0.25))
    assert set(found.outliers["id"]) == set(table["id"][distances > fences])
    assert found.outliers.iloc[0].tolist() == [
        table["id"][5],
        "main",
        clusters[5],
        pytest.approx(distances[5]),
        "low b",
    ]
    means = found.tables["main.profiles"].query("variable == 'a' and cluster != 'all'")["mean"]
    np.testing.assert_allclose(means, table["a"].groupby(clusters).mean())


def test_an_outcome_that_was_clustered_on_is_not_tested(tmp_path):
    table = three_groups().assign(ill=lambda rows: np.arange(90) % 3 == 0)
    found = load_results(
        results_of(
            tmp_path,
            entry(tmp_path, table, rows="places", variables={"high_a": "a > 21"}, outcomes=["high_a", "ill"]),
        )
    )
    outcomes, shares = found.tables["main.outcomes"], table["ill"].groupby(found.assignments["main"]).mean()
    assert set(outcomes["outcome"]) == {"ill: True"}
    np.testing.assert_allclose(outcomes.query("measure == 'ratio'")["estimate"], shares[1:] / shares[1], rtol=1e-6)
    assert "high_a" in set(found.tables["main.profiles"]["variable"])


def test_evidence_is_the_same_in_any_number_of_shards(tmp_path):
    evidence = NO_EVIDENCE | {"bootstraps": 10, "nulls": 19}
    whole, split = (
        partition(tmp_path, entry(tmp_path, evidence=evidence | {"shards": shards}))[1] for shards in (1, 3)
    )
    assert whole.evidence == split.evidence
    assert whole.evidence.verdict == "supported"


WIDE = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 30)) + 6 * (np.arange(12) % 2)[:, None]).add_prefix("v")


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (
            three_groups().assign(group=lambda rows: rows["group"] == 1),
            {"features": ["a"], "analyses": {"main": {"k": 2, "via_som": True}}},
        ),
        (
            WIDE.assign(id=range(12), group=np.arange(12) % 2),
            {"features": list(WIDE), "analyses": {"main": {"method": "gmm", "k": 2}}},
        ),
        (three_groups().assign(a=lambda rows: rows["a"] + 1e12), {"rows": "places"}),
        (
            three_groups().assign(a=lambda rows: rows["group"].map({0: "x", 1: "Y", 2: "z"})),
            {"features": ["a"], "analyses": None, "id": None},
        ),
        (three_groups().assign(group=0), {"analyses": {"main": {"k": 1}}, "outcomes": ["b"]}),
    ],
    ids=["one feature", "more features than rows", "values near 1e12", "three distinct rows", "one cluster"],
)
def test_degenerate_data_reach_a_report(tmp_path, table, settings):
    evidence = {"bootstraps": 4, "nulls": 4}
    found = load_results(results_of(tmp_path, entry(tmp_path, table, evidence=evidence, **settings)))
    assert adjusted_rand_score(table["group"], found.assignments["main"]) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": ["group"], "analyses": {"main": {"k": 4}}}, "more than the 3 distinct rows"),
        ({"analyses": {"main": {"k": 3, "reference": 7}}}, "cluster 7"),
        ({"variables": {"bb": {"missing": [9]}}}, "no column 'bb'"),
        ({"analyses": {"main": {"method": "ward", "contiguous": True}}}, "`geometry`"),
    ],
)
def test_impossible_analyses_are_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        results_of(tmp_path, entry(tmp_path, **settings))


def test_two_files_of_one_name_both_have_their_checksums_listed(tmp_path):
    for folder, columns in (("first", ["id", "a", "b"]), ("second", ["id", "c"])):
        (tmp_path / folder).mkdir()
        three_groups()[columns].to_csv(tmp_path / folder / "t.csv", index=False)
    results = results_of(tmp_path, entry(tmp_path, path=None, tables=["first/t.csv", "second/t.csv"]))
    listed = json.loads((results / "summary.json").read_text(encoding="utf-8"))["inputs"]
    assert sorted(listed.values()) == sorted(checksums(tmp_path, "*/t.csv").values())


def test_a_raw_file_among_the_results_is_refused(tmp_path):
    (tmp_path / "results/d/tables").mkdir(parents=True)
    with pytest.raises(InputError, match="may delete it"):
        planned(tmp_path, entry(tmp_path / "results/d/tables", path="results/d/tables/table.csv"))


@pytest.mark.parametrize(
    "analysis",
    [
        {"method": "fes_kmeans", "via_som": True},
        {"method": "gmm"},
        {"method": "two_part", "features": ["a", "b"]},
        {"method": "latent_class", "coding": "risk"},
        {"coding": "rank"},
    ],
)
def test_a_saved_model_gives_the_training_rows_their_own_clusters(tmp_path, analysis):
    rng = np.random.default_rng(0)
    table = three_groups(200).assign(
        kind=rng.choice(["x", "y", "z"], 200), east=rng.uniform(0, 9000, 200), north=rng.uniform(0, 9000, 200)
    )
    table.loc[::17, "a"], table.loc[3, "b"] = np.nan, 999
    variables = {"b": {"missing": [999]}, "kind": {"risk": ["x"]}, "c": "easting() / 1000"}
    geometry = {"x": "east", "y": "north", "metres_per_unit": 1}
    dataset = entry(
        tmp_path,
        table,
        features=["a", "b", "c", "kind"],
        variables=variables,
        missing_data="nearest",
        geometry=geometry,
        analyses={"main": {"k": 3} | analysis},
    )
    numbers, _ = partition(tmp_path, dataset)
    pd.concat([table[::-1], table.head(1).assign(id="far", a=500.0)]).to_csv(tmp_path / "later.csv", index=False)
    plan = planned(
        tmp_path,
        dataset,
        new_rows={"later": {"model": "d.main", "path": "later.csv", "id": "id", "geometry": geometry}},
    )
    assigned = pd.read_csv(built(tmp_path, plan.assigned["later"]) / "assignments.csv", dtype={"id": str}).set_index(
        "id"
    )
    assert assigned["main"][numbers.index].tolist() == numbers.tolist()
    assert assigned["far_from_every_cluster"]["far"] == ("coding" not in analysis)
