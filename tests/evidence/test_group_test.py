import numpy as np
import pytest
from scipy import stats

from epiclust.cluster.mixtures import gmm
from epiclust.evidence import views
from epiclust.evidence.agreement import adjusted_rand
from epiclust.evidence.continuum import describe_continuum
from epiclust.evidence.groups import look_for_groups
from epiclust.evidence.mixtures import mixture_density
from epiclust.evidence.refit import Sample
from epiclust.evidence.shapes import log_densities
from epiclust.parallel import use_threads

ROWS = 600


def scaled(x, weights=None, **design):
    weights = np.ones(len(x)) if weights is None else weights
    return Sample(views.standardised(x, weights), weights, **design)


def overlapping(rng):
    """Four groups, each 3.5 SD from the others."""
    truth = np.arange(ROWS) % 4
    return np.eye(4)[truth] * 3.5 / np.sqrt(2) + rng.standard_normal((ROWS, 4)), truth


def traits(rng, columns):
    return rng.standard_normal((ROWS, 1)) + rng.standard_normal((ROWS, columns))


def arc(rng):
    angle = rng.uniform(-2, 2, ROWS)
    return np.column_stack([np.sin(angle), np.cos(angle)]) + rng.normal(0, 0.1, (ROWS, 2))


def funnel(rng):
    x = rng.standard_normal((ROWS, 4))
    x[:, 1:] *= np.exp(0.6 * x[:, :1])
    return x


def shares_with_zeros(rng):
    amounts = np.maximum(np.exp(traits(rng, 6) / 2) - [0, 0, 0, 0, 0.5, 0.8], 0)
    return amounts / amounts.sum(axis=1, keepdims=True)


CONTINUA = {
    "turned box": lambda rng: rng.random((ROWS, 3)) @ rng.standard_normal((3, 3)),
    "arc": arc,
    "funnel": funnel,
    "heavy tails": lambda rng: traits(rng, 4) / np.sqrt(rng.chisquare(3, (ROWS, 1))),
    "log-normal": lambda rng: np.exp(traits(rng, 4)),
    "one column": lambda rng: rng.exponential(size=(ROWS, 1)),
    "Likert": lambda rng: np.clip(np.rint(traits(rng, 8)), -1, 3),
    "flags": lambda rng: (traits(rng, 10) > 0.8).astype(float),
    "zeros": lambda rng: np.maximum(np.exp(traits(rng, 5)) - 1, 0),
    "shares": lambda rng: rng.dirichlet(np.full(6, 0.7), ROWS),
    "shares with zeros": shares_with_zeros,
    "copies": lambda rng: np.repeat(rng.standard_normal((60, 4)), 10, axis=0),
    "a repeated and a constant column": lambda rng: np.column_stack([traits(rng, 3)[:, [0, 1, 2, 2]], np.ones(ROWS)]),
}


@pytest.mark.parametrize("name", CONTINUA)
def test_a_continuum_has_no_groups(name):
    test = look_for_groups(scaled(CONTINUA[name](np.random.default_rng(0))))
    assert not test.found
    assert test.p > 0.05
    assert test.shares == name.startswith("shares")


def test_overlapping_groups_are_found_and_counted():
    x, truth = overlapping(np.random.default_rng(0))
    test = look_for_groups(scaled(x))
    assert test.found
    assert test.groups == 4
    assert adjusted_rand(truth[test.rows], test.labels) > 0.65


def test_groups_among_shares_are_found():
    rng = np.random.default_rng(0)
    x = np.vstack([rng.dirichlet(2 + 10 * np.eye(5)[group], 200) for group in range(3)])
    test = look_for_groups(scaled(x))
    assert test.shares
    assert test.found


def test_a_category_of_its_own_makes_no_groups():
    rng = np.random.default_rng(0)
    x = np.column_stack([traits(rng, 3), np.eye(4)[rng.integers(4, size=ROWS)]])
    assert not look_for_groups(scaled(x, blocks=np.array([0, 1, 2, 3, 3, 3, 3]))).found


def test_weights_undo_groups_that_the_sampling_made():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2500, 2))
    chances = np.where(np.abs(x[:, 0]) < 0.6, 0.15, 1)
    taken = rng.random(len(x)) < chances
    assert look_for_groups(scaled(x[taken])).found
    assert not look_for_groups(scaled(x[taken], 1 / chances[taken])).found


def test_row_order_and_threads_change_nothing():
    rng = np.random.default_rng(0)
    sample = scaled(overlapping(rng)[0].round(1), rng.uniform(0.5, 1.5, ROWS))
    order = rng.permutation(ROWS)
    with use_threads(1):
        first = look_for_groups(sample)
    second = look_for_groups(Sample(sample.x[order], sample.weights[order]))
    assert first.lead == second.lead
    assert np.array_equal(first.rows, order[second.rows])
    assert np.array_equal(first.labels, second.labels)


def test_few_rows_are_not_tested():
    assert look_for_groups(scaled(np.random.default_rng(0).standard_normal((30, 3)))) is None


@pytest.mark.parametrize("shape", [stats.norm(3, 2), stats.uniform(1, 5), stats.t(4), stats.gamma(3)])
def test_the_fitted_shape_is_close_to_the_true_one(shape):
    values = shape.rvs(20_000, random_state=0)
    shortfall = shape.logpdf(values).mean() - log_densities(values, np.ones(len(values))).mean()
    assert -0.002 < shortfall < 0.04


def test_mixture_densities_match_the_fit_and_integrate_to_one():
    x = overlapping(np.random.default_rng(0))[0][:, :2]
    fit = gmm.fit(x, [3], np.ones(ROWS), 0, models=["EEE"], starts=1)[3]
    assert mixture_density(fit, x, 1).logs.sum() == pytest.approx(fit.scores["loglik"], rel=1e-4)
    grid = np.mgrid[-8:10:0.1, -8:10:0.1].reshape(2, -1).T
    assert np.exp(mixture_density(fit, grid, 1.7).logs).sum() * 0.01 == pytest.approx(1, abs=1e-3)


def test_weighted_components_are_those_of_repeated_rows():
    from sklearn.decomposition import PCA

    rng = np.random.default_rng(0)
    x = np.hstack([traits(rng, 4), traits(rng, 3)])
    times = rng.integers(1, 4, ROWS)
    repeated = np.repeat(x, times, axis=0)
    continuum = describe_continuum(x, times.astype(float))
    peer = PCA(2).fit(repeated)
    scores = continuum.scores(repeated)
    assert continuum.beyond_noise == 2
    assert continuum.explained == pytest.approx(peer.explained_variance_ratio_)
    assert np.abs(scores) == pytest.approx(np.abs(stats.zscore(peer.transform(repeated))))
    assert continuum.loadings == pytest.approx(np.corrcoef(repeated.T, scores.T)[:7, 7:])
