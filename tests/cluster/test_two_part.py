import numpy as np
import pytest
from planted_diets import WEEKLY_ANSWERS, simulate_diets
from scipy.stats import lognorm
from sklearn.metrics import adjusted_rand_score

from epiclust.cluster.mixtures import two_part
from epiclust.errors import InputError

ONES = np.ones(600)


def test_fit_is_a_fixed_point_of_em_written_with_scipy():
    x, weights = simulate_diets(0).amounts, np.random.default_rng(0).uniform(0.5, 1.5, 600)
    fit = two_part.fit(x, [3], weights, 0)[3]
    chance, means, variances = (fit.model[name] for name in ("consuming", "log_means", "log_variances"))
    amounts = lognorm(np.sqrt(variances), scale=np.exp(means)).pdf(x[:, None])
    joint = fit.model["proportions"] * np.where(x[:, None] > 0, chance * amounts, 1 - chance).prod(axis=2)
    assert fit.scores["loglik"] == pytest.approx(weights @ np.log(joint.sum(axis=1)))
    assert fit.scores["parameters"] == 3 * 3 * 12 + 2
    shares, logs = joint.T / joint.sum(axis=1) * weights, np.log(np.where(x > 0, x, 1))
    consumers = shares @ (x > 0)
    np.testing.assert_allclose(chance, consumers / shares.sum(axis=1)[:, None], atol=1e-3)
    np.testing.assert_allclose(means, shares @ logs / consumers, atol=1e-3)
    np.testing.assert_allclose(variances, shares @ logs**2 / consumers - means**2, atol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_repeated_answers_do_not_become_clusters(seed):
    x = simulate_diets(seed, foods=5, choice_effect=0, amount_effect=0, questionnaire=True).amounts
    assert set(x.ravel()) <= {0, *WEEKLY_ANSWERS}
    fits = two_part.fit(x, [1, 2, 3, 4], ONES, 0)
    assert max(fits, key=lambda k: fits[k].scores["bic"]) == 1


def test_patterns_are_found_in_questionnaire_answers():
    x, truth = simulate_diets(0, amount_effect=0.8, questionnaire=True)
    fits = two_part.fit(x, [2, 3, 4], ONES, 0)
    assert max(fits, key=lambda k: fits[k].scores["bic"]) == 3
    assert adjusted_rand_score(truth, fits[3].labels) > 0.85


def test_foods_that_never_vary_cost_no_parameters():
    x = simulate_diets(0).amounts
    plain, padded = (two_part.fit(y, [3], ONES, 0)[3] for y in (x, np.column_stack([x, 0 * ONES, 7 * ONES])))
    assert padded.scores["parameters"] == plain.scores["parameters"]
    assert adjusted_rand_score(plain.labels, padded.labels) > 0.99


def test_parts_point_to_huge_tiny_and_missing_amounts():
    x = simulate_diets(0, zero_share=0.01).amounts
    model = two_part.fit(x, [1], ONES, 0)[1].model
    row = np.exp(model["log_means"]) * [100, 0.01, 0, *[1] * 9]
    parts = two_part.deviations(model, row, np.zeros(1, int))[1][0]
    assert parts[0] > 3 and parts[1] < -3 and parts[2] < -1.5
    assert np.abs(parts[3:]).max() < 0.5


def test_negative_amounts_are_refused():
    with pytest.raises(InputError, match="Negative"):
        two_part.fit(np.array([[1.0], [-1.0]]), [1], np.ones(2), 0)


def test_a_large_table_recovers_the_planted_chances():
    x, truth = simulate_diets(0, people=20_000, choice_effect=1.5)
    fit = two_part.fit(x, [3], np.ones(len(x)), 0, starts=4)[3]
    for c, chances in enumerate(fit.model["consuming"]):
        planted = np.bincount(truth[fit.labels == c]).argmax()
        np.testing.assert_allclose(chances, (x[truth == planted] > 0).mean(axis=0), atol=0.01)
