"""Families listed together make one mixture."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm
from sklearn.metrics import adjusted_rand_score

from epiclust.cluster.mixtures.amounts import Amounts
from epiclust.cluster.mixtures.categorical import Categorical
from epiclust.cluster.mixtures.gmm_models import Gaussian
from epiclust.cluster.mixtures.random_starts import search


def test_listed_families_multiply_their_densities():
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    weights = rng.uniform(0.5, 1.5, 400)
    codes = rng.binomial(2, 0.25 + 0.5 * truth[:, None], (400, 2))
    first, second = rng.normal(2 * truth[:, None] - 1, 1, (2, 400, 2))
    foods = rng.lognormal(truth[:, None], 0.5, (400, 2)) * (rng.random((400, 2)) < 0.7)
    amounts = Amounts(foods, weights)
    families = [Gaussian(first, weights, "VVV"), Categorical(codes), amounts, Gaussian(second, weights, "EEI")]
    run = search(families, weights, [2], 0, None)[2]

    full, categorical, two_part, diagonal = run.blocks
    standardised_logs = amounts.columns[:, 2:4]
    likelihood = 0
    for c, proportion in enumerate(run.proportions):
        consuming = two_part.consuming.probabilities[c, 1::2]
        of_amount = norm(two_part.means[c], np.sqrt(two_part.variances[c])).pdf(standardised_logs)
        likelihood += (
            proportion
            * multivariate_normal(full.means[c], full.covariances[c]).pdf(first)
            * categorical.probabilities[c][codes + np.array([0, 3])].prod(axis=1)
            * np.where(foods > 0, consuming * of_amount, 1 - consuming).prod(axis=1)
            * multivariate_normal(diagonal.means[c], diagonal.covariances[c, 0]).pdf(second)
        )
    assert run.loglik == pytest.approx(weights @ np.log(likelihood))
    assert adjusted_rand_score(truth, run.labels) > 0.9
    for block, columns in ((full, first), (diagonal, second)):
        means = [np.average(columns, axis=0, weights=weights * (run.labels == c)) for c in range(2)]
        np.testing.assert_allclose(block.means, means, atol=0.03)
