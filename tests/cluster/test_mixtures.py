"""The promises that all three mixtures make."""

import json

import numpy as np
import pandas as pd
import pytest
from planted_diets import simulate_diets
from scipy.special import logsumexp
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from epiclust import GaussianMixture, LatentClass, MixedMixture, TwoPartMixture
from epiclust.cluster.mixtures import em, gmm, latent_class, two_part
from epiclust.errors import InputError
from epiclust.parallel import use_threads

AMOUNTS, PATTERNS = simulate_diets(0, people=300, foods=9, choice_effect=2.5, amount_effect=1.2)
ONES = np.ones(len(AMOUNTS))
INPUTS = {gmm: np.random.default_rng(0).normal(4 * np.eye(3, 9)[PATTERNS])}
INPUTS |= {two_part: AMOUNTS, latent_class: np.digitize(AMOUNTS, [0.01, 7]).astype(float)}


@pytest.fixture(params=list(INPUTS), ids=lambda module: module.__name__)
def method(request):
    return request.param


def test_planted_patterns_are_found_and_bic_counts_them(method):
    x = INPUTS[method]
    fits = method.fit(x, [1, 2, 3, 4], ONES, 0)
    assert max(fits, key=lambda k: fits[k].scores["bic"]) == 3
    assert adjusted_rand_score(PATTERNS, fits[3].labels) > 0.9
    for k, fit in fits.items():
        assert set(fit.labels) == set(range(k))
        np.testing.assert_array_equal(method.assign(fit.model, x), fit.labels)
        np.testing.assert_allclose(fit.probabilities.sum(axis=1), 1)
        scores = json.loads(json.dumps(fit.scores, allow_nan=False))
        assert scores["bic"] == pytest.approx(2 * scores["loglik"] - scores["parameters"] * np.log(len(x)))
        assert scores["icl"] == pytest.approx(scores["bic"] + 2 * np.log(fit.probabilities.max(axis=1)).sum())
        assert all(array.dtype.kind in "bif" for array in fit.model.values())
        distances, parts = method.deviations(fit.model, x, fit.labels)
        np.testing.assert_allclose((parts**2).sum(axis=1), distances**2)
    again = method.fit(x, [3], ONES, 1, **fits[3].resample_options)[3]
    assert adjusted_rand_score(again.labels, fits[3].labels) > 0.98


def test_row_order_threads_and_other_ks_change_nothing(method):
    x, rng = INPUTS[method], np.random.default_rng(1)
    order, weights = rng.permutation(len(x)), rng.uniform(0.5, 1.5, len(x))
    with use_threads(1):
        alone = method.fit(x, [4], weights, 5)[4]
    shuffled = method.fit(x[order], [2, 4], weights[order], 5)[4]
    np.testing.assert_array_equal(alone.probabilities[order], shuffled.probabilities)
    assert alone.scores == shuffled.scores


def test_integer_weights_equal_repeated_rows(method):
    x, counts = INPUTS[method], np.random.default_rng(2).integers(0, 4, len(AMOUNTS))
    weighted = method.fit(x, [3], counts.astype(float), 0)[3]
    repeated = method.fit(x.repeat(counts, axis=0), [3], np.ones(counts.sum()), 0)[3]
    np.testing.assert_array_equal(weighted.probabilities.repeat(counts, axis=0), repeated.probabilities)
    assert weighted.scores == repeated.scores


def test_large_values_with_small_differences(method):
    x = np.round(INPUTS[method] * 8) + 1
    far = method.fit(x + 1e12, [3], ONES, 0)[3]
    near = method.fit(x + 1e5, [3], ONES, 0)[3]
    assert adjusted_rand_score(near.labels, far.labels) > 0.99


@pytest.mark.parametrize("shape", [(40, 1), (8, 30)])
def test_one_feature_and_more_features_than_rows(method, shape):
    x = np.random.default_rng(3).poisson(4, shape).astype(float)
    fits = method.fit(x, [1, 2], np.ones(len(x)), 0)
    assert 1 in fits
    assert all(np.isfinite(fit.scores["bic"]) and len(set(fit.labels)) == k for k, fit in fits.items())


@pytest.mark.parametrize(
    ("ks", "weight", "starts", "message"),
    [
        ([3], 1, None, "distinct"),
        ([0], 1, None, "at least 1"),
        ([1], 1, 0, "at least 1"),
        ([1], 0, 1, "zero"),
    ],
)
def test_impossible_requests_are_refused(method, ks, weight, starts, message):
    with pytest.raises(InputError, match=message):
        method.fit(np.tile([[0.0, 1], [2, 3]], (5, 1)), ks, np.full(10, float(weight)), 0, starts=starts)


@pytest.mark.parametrize(("k", "spread"), [(1, 1), (2, 0.01), (3, 3), (7, 300)])
def test_e_step_equals_numpy(k, spread):
    rng = np.random.default_rng(k)
    x, weights = rng.normal(size=(301, 3)), rng.random(301)
    design = em.make_design(x, weights, np.array([[0, 0], [2, 1], [1, 1], [2, 0]]))
    features = np.column_stack([np.ones(301), x, x[:, [0, 2, 1, 2]] * x[:, [0, 1, 1, 0]]])
    coefficients, sums = rng.normal(0, spread, (k, 8)), np.empty((k, 8))
    logs = features @ coefficients.T
    shares = np.exp(logs - logsumexp(logs, axis=1, keepdims=True))
    loglik = em.expect(design, coefficients, sums, np.empty((3, k, em.BLOCK)))
    assert loglik == pytest.approx(weights @ logsumexp(logs, axis=1), rel=1e-13)
    np.testing.assert_allclose(sums, (shares.T * weights) @ features, atol=1e-10)
    np.testing.assert_allclose(em.posterior(design, coefficients, 301), shares, rtol=1e-11, atol=1e-100)


def test_estimator_picks_among_several_sizes_and_keeps_names():
    frame = pd.DataFrame(INPUTS[gmm], columns=list("abcdefghi")).astype("float32")
    fitted = GaussianMixture(range(2, 5), models="greve", random_state=0).fit(frame)
    assert list(fitted.feature_names_in_) == list(frame)
    assert len(fitted.bic_table_) == 30
    best = fitted.bic_table_.loc[fitted.bic_table_["bic"].idxmax()]
    assert (fitted.model_, fitted.n_components_, fitted.bic_) == (best["model"], 3, best["bic"])
    assert fitted.covariances_.shape == (3, 9, 9)
    np.testing.assert_array_equal(fitted.predict(frame), fitted.labels_)


@parametrize_with_checks(
    [GaussianMixture(n_init=2), TwoPartMixture(n_init=2), LatentClass(n_init=2), MixedMixture(n_init=2)]
)
def test_estimators_follow_scikit_learn(estimator, check):
    check(estimator)
