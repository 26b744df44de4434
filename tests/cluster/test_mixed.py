"""The mixture of measurements, categories and counts, against a plain EM written with SciPy's densities."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import norm, poisson
from support import artifact, built, entry, evaluation, planned

from epiclust import MixedMixture
from epiclust.cluster.kinds import CATEGORIES, COUNT, MEASUREMENT, kinds_of
from epiclust.cluster.mixtures import mixed
from epiclust.errors import InputError
from epiclust.evidence.agreement import adjusted_rand
from epiclust.evidence.null_reference import NullReference

FEATURES = ["bmi", "pressure", "smokes", "region", "visits"]


def people(rows=500, apart=1.0, seed=0):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    regions = np.array([[0.7, 0.2, 0.1], [0.2, 0.6, 0.2], [0.1, 0.2, 0.7]])
    frame = pd.DataFrame(
        {
            "bmi": rng.normal(24 + 6 * apart * group, 2 + group / 2),
            "pressure": rng.normal(120 + 25 * apart * (group == 1), 10),
            "smokes": rng.random(rows) < np.array([0.1, 0.5, 0.8])[group],
            "region": [rng.choice(["east", "north", "west"], p=regions[one]) for one in group],
            "visits": rng.poisson(np.array([1, 3, 9])[group]),
        }
    )
    return frame, group


def plain_em(frame, weights, group):
    shares = np.eye(3)[group]
    for _ in range(150):
        weighted = shares * weights[:, None]
        logs = np.tile(np.log(weighted.sum(axis=0) / weights.sum()), (len(frame), 1))
        for name, column in frame.items():
            known = column.notna().to_numpy()
            own = weighted[known] / weighted[known].sum(axis=0)
            if name in ("smokes", "region"):
                flags = pd.get_dummies(column[known]).to_numpy(float)
                logs[known] += np.log(flags @ (flags.T @ own))
                continue
            values = column[known].to_numpy(float)[:, None]
            mean = (own * values).sum(axis=0)
            spread = np.sqrt((own * (values - mean) ** 2).sum(axis=0))
            logs[known] += poisson.logpmf(values, mean) if name == "visits" else norm.logpdf(values, mean, spread)
        shares = np.exp(logs - logsumexp(logs, axis=1, keepdims=True))
    return weights @ logsumexp(logs, axis=1), shares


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


def study(folder, frame, **settings):
    analyses = {"main": {"method": "mixed", "k": [2, 3, 4]}}
    table = frame.rename_axis("id").reset_index()
    return entry(folder, table, **{"features": list(frame), "analyses": analyses} | settings)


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
