import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

from epiclust.cluster.mixtures import gmm
from epiclust.cluster.mixtures.gmm_models import GREVE_MODELS, MODELS, Sample, parameter_count
from epiclust.errors import InputError

CASES = json.loads((Path(__file__).parents[1] / "fixtures/mclust/mclust.json").read_text())
X = np.array(CASES[0]["x"])
ONES = np.ones(len(X))


def from_start(case, name, prior=False):
    x, start = np.array(case["x"]), np.array(case["start"])
    return Sample(x - np.median(x, axis=0), np.ones(len(x)), [name], prior).start(
        name, start, start.max() + 1, 5000, 1e-13
    )


def covariances_of(model):
    return model["covariances"] if "covariances" in model else [np.diag(row) for row in model["variances"]]


@pytest.mark.parametrize("case", CASES, ids=["4 features", "7 features"])
class TestAgainstMclust:
    @pytest.mark.parametrize("name", [name for name in MODELS if name != "VVE"])
    def test_likelihood_from_the_same_start(self, case, name):
        assert from_start(case, name).loglik == pytest.approx(case["loglik"][name], abs=1e-6)

    def test_vve_goes_on_to_a_stationary_orientation(self, case):
        """mclust's VVE stops a little short of the maximum, where turning the shared axes still gains."""
        run, rows = from_start(case, "VVE"), np.array(case["x"]) - np.median(case["x"], axis=0)
        assert 0 < run.loglik - case["loglik"]["VVE"] < 0.2
        means, covariances = run.blocks[0].means, run.blocks[0].covariances
        np.testing.assert_allclose(covariances[0] @ covariances[1], covariances[1] @ covariances[0], atol=1e-9)
        logs = np.array([multivariate_normal(*pair).logpdf(rows) for pair in zip(means, covariances, strict=True)])
        logs += np.log(run.sums[:, :1])
        torque = 0
        for shares, covariance in zip(np.exp(logs - logsumexp(logs, axis=0)), covariances, strict=True):
            product = np.linalg.solve(covariance, shares.sum() * np.cov(rows.T, aweights=shares, ddof=0))
            torque += product - product.T
        np.testing.assert_allclose(torque, 0, atol=1e-2)

    @pytest.mark.parametrize("name", GREVE_MODELS)
    def test_likelihood_under_the_prior(self, case, name):
        expected = case["loglik_with_prior"][name]
        assert from_start(case, name, prior=True).loglik == pytest.approx(expected, abs=3e-3)

    def test_parameter_counts(self, case):
        k, d = max(case["start"]) + 1, len(case["x"][0])
        assert {name: parameter_count(name, k, d) for name in MODELS} == case["parameters"]

    def test_default_search_is_no_worse(self, case):
        x = np.array(case["x"])
        fits = gmm.fit(x, range(1, len(case["best_bic"]) + 1), np.ones(len(x)), 0)
        for fit, theirs in zip(fits.values(), case["best_bic"], strict=True):
            assert fit.scores["bic"] >= theirs - 1e-6


def test_iris_has_its_known_scores():
    scores = gmm.fit(load_iris().data, [3], np.ones(150), 0, models=["VVV"])[3].scores
    found = [scores[name] for name in ("loglik", "parameters", "bic", "icl")]
    assert found == pytest.approx([-180.186, 44, -580.84, -584.05], abs=0.02)


@pytest.mark.parametrize("name", MODELS)
def test_reported_parameters_give_the_reported_likelihood_and_distances(name):
    weights = np.random.default_rng(0).uniform(0.2, 2, len(X))
    fit = gmm.fit(X, [3], weights, 0, models=[name], starts=1)[3]
    means, covariances = fit.model["means"], covariances_of(fit.model)
    densities = np.array([multivariate_normal(*pair).pdf(X) for pair in zip(means, covariances, strict=True)])
    assert fit.scores["loglik"] == pytest.approx(weights @ np.log(fit.model["proportions"] @ densities))
    distances, parts = gmm.deviations(fit.model, X, fit.labels)
    inverses = np.linalg.inv(covariances)
    expected = [mahalanobis(row, means[c], inverses[c]) for row, c in zip(X, fit.labels, strict=True)]
    np.testing.assert_allclose(distances, expected)
    np.testing.assert_array_equal(np.sign(parts), np.sign(X - means[fit.labels]))


@pytest.mark.parametrize("criterion", ["bic", "icl"])
def test_the_chosen_model_leads_its_table(criterion):
    for fit in gmm.fit(X, [1, 4], ONES, 0, criterion=criterion).values():
        table = fit.scores["table"]
        assert [row["model"] for row in table] == list(MODELS)
        best = max((row for row in table if row["status"] == "ok"), key=lambda row: row[criterion])
        assert (best["model"], best[criterion]) == (fit.scores["model"], fit.scores[criterion])


def test_a_spike_of_zeros_is_singular_unless_there_is_a_prior():
    x = np.random.default_rng(0).normal(20, 1, (200, 2))
    x[:80, 0] = 0
    table = gmm.fit(x, [2], ONES, 0, starts=1)[2].scores["table"]
    rows = {row["model"]: row for row in table}
    assert (rows["VVV"]["status"], rows["VVV"]["bic"], rows["EEE"]["status"]) == ("singular", None, "ok")
    assert list(gmm.fit(x, [1, 2], ONES, 0, models=["VVV"], starts=1)) == [1]
    with pytest.raises(InputError, match="singular"):
        gmm.fit(x, [2], ONES, 0, models=["VVV"], starts=1)
    assert sorted(np.bincount(gmm.fit(x, [2], ONES, 0, models=["VVV"], prior=True)[2].labels)) == [80, 120]


@pytest.mark.parametrize(("seed", "name"), [(1, "VVE"), (5, "VVE"), (15, "VEE"), (31, "VVE"), (20, "VEV"), (36, "VEV")])
def test_no_fit_to_a_few_repeated_values_has_a_vanishing_variance(seed, name):
    rng = np.random.default_rng(seed)
    x = rng.binomial(1 + seed % 3, rng.uniform(0.1, 0.6, 6), (200, 6))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    for fit in gmm.fit(x, [2, 3], ONES, 0, models=["EII", name], starts=3).values():
        assert np.linalg.eigvalsh(covariances_of(fit.model)).min() > 1e-6


def test_a_spike_blurred_by_rounding_is_singular():
    x = np.random.default_rng(0).normal(20, 1, (200, 2))
    x[:120, 0] *= 1e-6
    assert list(gmm.fit(x, [1, 2], ONES, 0, models=["VVI"], starts=1)) == [1]


def test_one_wild_value_does_not_make_the_other_rows_singular():
    x = np.random.default_rng(0).normal(size=(200, 2))
    x[0, 0] = 1e8
    assert sorted(np.bincount(gmm.fit(x, [2], ONES, 0, models=["EEE"])[2].labels)) == [1, 199]


def test_collinear_features_leave_only_diagonal_models():
    table = gmm.fit(np.column_stack([X, X.sum(axis=1)]), [2], ONES, 0)[2].scores["table"]
    assert [row["model"] for row in table if row["status"] == "ok"] == list(MODELS[:6])


def test_a_few_nearly_equal_rows_do_not_win_a_component():
    rng = np.random.default_rng(0)
    x = np.vstack([rng.normal(size=(196, 2)), 2.5 + rng.normal(0, 1e-4, (4, 2))])
    trap = Sample(x, ONES, ["VII"]).start("VII", np.arange(200) // 196, 2, 100, 1e-6)
    fit = gmm.fit(x, [2], ONES, 0)[2]
    assert trap.status == "collapsed"
    assert trap.loglik > fit.scores["loglik"] + 40
    assert np.linalg.eigvalsh(covariances_of(fit.model)).min() > 0.005


def test_a_large_table_is_searched_on_some_rows_and_scored_on_all():
    rng, truth = np.random.default_rng(0), np.arange(20_000) % 2
    x = np.column_stack([rng.normal(9 * truth), np.arange(20_000) == 7])
    for columns, models in ((x[:, :1], "VII"), (x, "EEE")):
        fit = gmm.fit(columns, [2], np.ones(len(x)), 0, models=models, starts=1)[2]
        pairs = zip(fit.model["means"], covariances_of(fit.model), strict=True)
        densities = np.array([multivariate_normal(*pair).logpdf(columns) for pair in pairs])
        expected = logsumexp(densities, axis=0, b=fit.model["proportions"][:, None]).sum()
        assert fit.scores["loglik"] == pytest.approx(expected)
        assert adjusted_rand_score(truth, fit.labels) > 0.999


def test_distant_tight_clusters_and_unlike_units_are_not_singular():
    truth = np.arange(200) % 2
    x = (np.random.default_rng(0).normal(size=(200, 3)) + 1e4 * truth[:, None]) * [1e-6, 1, 1e6]
    fit = gmm.fit(x, [2], ONES, 0, models=MODELS[2:])[2]
    assert adjusted_rand_score(truth, fit.labels) == 1
    assert {row["status"] for row in fit.scores["table"]} == {"ok"}


@pytest.mark.parametrize("options", [{"models": ["VVX"]}, {"models": []}, {"criterion": "aic"}])
def test_unknown_options_are_refused(options):
    with pytest.raises(InputError, match="Use"):
        gmm.fit(X, [2], ONES, 0, **options)
