"""With the same seed, more starts never fit worse: not even by rounding."""

import numpy as np
import pytest

from epiclust import FESKMeans, GaussianMixture, KMeans, LatentClass, TwoPartMixture
from epiclust.cluster.procedure import Procedure


def skewed(rows, features, seed):
    """Overlapping and correlated, so that every method meets many optima."""
    rng = np.random.default_rng(seed)
    x = rng.normal(0, 0.6, (3, features))[rng.integers(3, size=rows)] + rng.normal(size=(rows, features))
    return np.exp(0.35 * x @ (np.eye(features) + rng.normal(0, 0.15, (features, features))))


def suited_to(method, x):
    if method == "latent_class":
        return np.digitize(x, [0.8, 1, 1.3]).astype(float)
    return np.where(x < 0.8, 0, x) if method == "two_part" else x


def assert_never_worse(method, options, x, seed, counts):
    weights = np.random.default_rng(seed).uniform(0.5, 1.5, len(x))
    merits = []
    for starts in counts:
        fit = Procedure(method, (5,), options | {"starts": starts}, seed=seed).fit(suited_to(method, x), weights)[5]
        merits.append(
            -fit.scores["inertia"] if "inertia" in fit.scores else fit.scores[options.get("criterion", "bic")]
        )
    assert merits == sorted(merits)


METHODS = [
    ("kmeans", {}),
    ("kmeans", {"search": False}),
    ("kmeans", {"max_iter": 3}),
    ("macqueen", {}),
    ("fes_kmeans", {}),
    ("fes_kmeans", {"search": False}),
    ("gmm", {"models": ["EII", "VVI", "EEE", "VVV"]}),
    ("gmm", {"models": ["VEI", "VEE"], "criterion": "icl"}),
    ("gmm", {"models": ["VII", "EEV"], "prior": True}),
    ("two_part", {}),
    ("latent_class", {}),
]


@pytest.mark.parametrize(("method", "options"), METHODS, ids=str)
def test_on_few_rows(method, options):
    for seed in range(4):
        assert_never_worse(method, options, skewed(300, 5, seed), seed, [1, 2, 3, 4, 6, 7, 12, 13])


@pytest.mark.parametrize(
    ("method", "options"), [*METHODS[:6], ("gmm", {"models": ["EII", "VVI"]}), *METHODS[9:]], ids=str
)
def test_where_starts_are_tried_on_a_sample_of_the_rows(method, options):
    features = 10 if method == "latent_class" else 4
    assert_never_worse(method, options, skewed(21_000, features, 0), 1, [1, 2, 4, 7])


@pytest.mark.parametrize("estimator", [KMeans, FESKMeans, GaussianMixture, TwoPartMixture, LatentClass])
def test_an_estimators_default_is_no_worse_than_one_start(estimator):
    for seed in range(3):
        x = skewed(300, 5, seed).round(0 if estimator is LatentClass else 3)
        one, default = estimator(5, n_init=1, random_state=seed).fit(x), estimator(5, random_state=seed).fit(x)
        assert default.inertia_ <= one.inertia_ if hasattr(one, "inertia_") else default.bic_ >= one.bic_
