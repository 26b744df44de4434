"""The mixture of measurements, categories and counts, against StepMix and a plain EM."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mixed_people import people, plain_em, study
from support import artifact, built, evaluation, planned

from epiclust import MixedMixture
from epiclust.cluster.kinds import CATEGORIES, COUNT, MEASUREMENT, kinds_of
from epiclust.cluster.mixtures import mixed
from epiclust.errors import InputError
from epiclust.evidence.agreement import adjusted_rand
from epiclust.evidence.null_reference import NullReference

FEATURES = ["bmi", "pressure", "smokes", "region", "visits"]


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_the_weighted_fit_equals_a_plain_em(gaps):
    frame, group = people()
    rng = np.random.default_rng(1)
    frame = frame.astype({"smokes": "boolean", "visits": "Int64"}).mask(rng.random(frame.shape) < gaps)
    weights = rng.uniform(0.3, 1.7, len(frame))
    loglik, shares = plain_em(frame, weights, group)
    model = MixedMixture(3, random_state=0).fit(frame, sample_weight=weights)
    assert model.kinds_ == ["measurement", "measurement", "categories", "categories", "count"]
    assert model.log_likelihood_ == pytest.approx(loglik, abs=1e-3)
    assert model.bic_ == pytest.approx(2 * loglik - (3 * 8 + 2) * np.log(weights.sum()), abs=2e-3)
    np.testing.assert_allclose(model.predict_proba(frame)[:, np.argsort(-model.weights_)], shares, atol=2e-3)
    assert model.predict(frame).tolist() == model.labels_.tolist()


def test_the_weighted_fit_with_gaps_equals_stepmix():
    peer = json.loads((Path(__file__).parents[1] / "fixtures/mixed/stepmix.json").read_text())
    frame = pd.DataFrame(peer["x"], dtype=float).astype(dict.fromkeys([2, 3, 4], "category"))
    table = MixedMixture([1, 2, 3], random_state=0).fit(frame, sample_weight=peer["weights"]).bic_table_
    assert table["loglik"].tolist() == pytest.approx(peer["loglik"], abs=2e-3)
    assert table["parameters"].tolist() == peer["parameters"]


@pytest.mark.parametrize("columns", [["bmi", "pressure"], ["smokes", "region"], ["visits"]])
def test_one_kind_of_column_is_enough(columns):
    frame = people()[0]
    model = MixedMixture(1).fit(frame[columns])
    alike = np.arange(3 * len(frame)) // len(frame)
    assert model.log_likelihood_ == pytest.approx(
        plain_em(pd.concat([frame[columns]] * 3), 0 * alike + 1, alike)[0] / 3
    )


def test_new_rows_are_read_by_the_fitted_categories():
    frame = people()[0]
    model = MixedMixture([2, 3, 4], random_state=0).fit(frame)
    assert model.n_components_ == 3
    west = frame[frame["region"] == "west"].astype({"region": "category"})
    assert model.predict(west).tolist() == model.labels_[west.index].tolist()
    unseen, missing = (model.predict_proba(frame.assign(region=value)) for value in ("south", None))
    np.testing.assert_array_equal(unseen, missing)
    with pytest.raises(InputError, match="'visits' was fitted as a count"):
        model.predict(frame.assign(visits=-1))


def test_a_spike_in_a_measurement_does_not_take_a_cluster():
    frame, group = people()
    frame["pressure"] = frame["pressure"].clip(lower=110)
    assert adjusted_rand(group, MixedMixture(3, random_state=0).fit(frame).labels_) > 0.75


def test_the_odd_value_is_the_largest_part_of_its_row():
    x = np.array([[-1.5, -1, 2], [0.5, -1, 3], [1.0, -2, 4]] * 20)
    model = mixed.fit(x, [1], np.ones(len(x)), 0)[1].model
    odd = np.array([[-9, -1, 3], [0, -2, np.nan], [0, -1, 30]])
    parts = mixed.deviations(model, odd, np.zeros(3, int))[1]
    expected = [-9 / np.sqrt(2 * x[:, 0].var()), -np.sqrt(np.log(3)), np.sqrt(30 * np.log(10) - 27)]
    assert np.diag(parts) == pytest.approx(expected)
    assert parts[1, 2] == 0


@pytest.mark.parametrize("missing_data", ["complete_cases", "mean"])
def test_each_feature_gets_its_family_and_nulls_keep_it(tmp_path, missing_data):
    frame = people()[0]
    frame = frame.assign(pressure=frame["pressure"].round(), health=1 + frame.index % 5)
    frame.loc[::9, ["visits", "health"]] = np.nan
    coded = artifact(tmp_path, evaluation(tmp_path, study(tmp_path, frame, missing_data=missing_data)).inputs["coded"])
    kinds = [MEASUREMENT, MEASUREMENT, CATEGORIES, CATEGORIES, COUNT, CATEGORIES]
    assert kinds_of(coded.x).tolist() == kinds
    drawn = NullReference(coded.x, coded.weights, "mixed").draw(np.random.default_rng(0))
    assert kinds_of(drawn).tolist() == kinds
    np.testing.assert_allclose(drawn.mean(axis=0), coded.x.mean(axis=0), atol=0.15)


def test_the_workflow_finds_the_groups_and_assigns_new_rows(tmp_path):
    frame, _ = people(apart=2)
    dataset = study(tmp_path, frame, evidence={"bootstraps": 10, "nulls": 19})
    partition = artifact(tmp_path, evaluation(tmp_path, dataset))
    assert partition.evidence.k == 3
    assert min(partition.jaccard) > 0.9
    assert {change.name for change in partition.sensitivity} >= set(FEATURES)
    later, later_group = people(apart=2, seed=1)
    later.rename_axis("id").to_csv(tmp_path / "later.csv")
    plan = planned(tmp_path, dataset, new_rows={"later": {"model": "d.main", "path": "later.csv", "id": "id"}})
    assigned = pd.read_csv(built(tmp_path, plan.assigned["later"]) / "assignments.csv")
    assert (assigned["main"] == later_group + 1).mean() > 0.97
    assert built(tmp_path, plan.reports["d"]).joinpath("report.html").exists()
