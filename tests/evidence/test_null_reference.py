import numpy as np
import planted
import pytest
from scipy import stats

from epiclust.evidence.gaps import GapMeter
from epiclust.evidence.null_reference import NullReference


def nulls(x, count=5, weights=None, **options):
    reference = NullReference(x, np.ones(len(x)) if weights is None else weights, **options)
    return np.vstack([reference.draw(np.random.default_rng(seed)) for seed in range(count)])


@pytest.mark.parametrize(
    ("generate", "needs"),
    [
        (planted.correlated_normal, "scaled"),
        (planted.uniform, "scaled"),
        (planted.correlated_flags, "scaled"),
        (planted.correlated_flags, "categories"),
        (planted.zero_inflated_diets, "scaled"),
        (planted.zero_inflated_diets, "amounts"),
    ],
)
def test_keeps_spread_skew_zeros_and_correlation(generate, needs):
    x, _ = generate(3, n=3000)
    drawn = nulls(x, needs=needs)
    assert (drawn.mean(axis=0) - x.mean(axis=0)) / x.std(axis=0) == pytest.approx(0, abs=0.04)
    assert drawn.std(axis=0) == pytest.approx(x.std(axis=0), rel=0.07)
    assert stats.skew(drawn) == pytest.approx(stats.skew(x), rel=0.3, abs=0.1)
    assert (drawn == 0).mean(axis=0) == pytest.approx((x == 0).mean(axis=0), abs=0.015)
    assert np.corrcoef(drawn.T) == pytest.approx(np.corrcoef(x.T), abs=0.05)


@pytest.mark.parametrize("decimals", [0, 1, 12])
def test_fills_the_gap_between_two_modes(decimals):
    x = planted.one_feature(0, n=2000, separation=12)[0].round(decimals) + 1e6
    drawn = nulls(x)[:, 0]
    counts = np.histogram(drawn, 1e6 + np.array([0.5, 3.5, 6.5, 9.5]))[0]
    assert counts[1] > 0.8 * min(counts[0], counts[2]) > 500
    assert drawn.std() == pytest.approx(x[:, 0].std(), rel=0.03)


def test_keeps_grids_and_top_coding():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.log1p(rng.poisson(9, 2000)), np.minimum(rng.normal(size=2000), 1)])
    drawn = nulls(x)
    assert np.isin(drawn[:, 0], x[:, 0]).mean() > 0.99
    assert (drawn[:, 1] == 1).mean() == pytest.approx((x[:, 1] == 1).mean(), abs=0.02)


def test_keeps_one_hot_blocks_and_their_association():
    rng = np.random.default_rng(0)
    trait = rng.normal(size=3000)
    category = np.array([2, 0, 3, 1])[np.digitize(trait + rng.normal(size=3000), [-1, 0, 1.5])]
    x = np.column_stack([np.eye(4)[category], trait])
    drawn = nulls(x, blocks=np.array([0, 0, 0, 0, 1]))
    assert (drawn[:, :4].sum(axis=1) == 1).all()
    assert np.corrcoef(drawn.T) == pytest.approx(np.corrcoef(x.T), abs=0.04)


def test_follows_the_weights():
    x = np.random.default_rng(0).normal(size=(3000, 1))
    weights = np.exp(x[:, 0] / 2)
    assert nulls(x, weights=weights).mean() == pytest.approx(weights @ x[:, 0] / weights.sum(), abs=0.02)


def test_wide_data_with_a_constant_and_a_repeated_column():
    x = np.random.default_rng(0).normal(size=(12, 30))
    x[:, 0], x[:, 1] = 7, x[:, 2]
    drawn = nulls(x)
    assert np.isfinite(drawn).all()
    assert (drawn[:, 0] == 7).all()
    assert np.corrcoef(drawn[:, 1], drawn[:, 2])[0, 1] > 0.99


def narrowest_gap(x, labels):
    return GapMeter(x, np.ones(len(x)), np.random.default_rng(0)).measure(labels).narrowest


def test_gap_ratio_is_that_of_the_density():
    x, labels = planted.one_feature(0, n=200_000, d=2, separation=4)
    share, centres = labels.mean(), np.linspace(-1, 5, 601)
    mass = sum(
        part * (stats.norm.cdf(centres + 2 / 3, mean) - stats.norm.cdf(centres - 2 / 3, mean))
        for part, mean in [(1 - share, 0), (share, 4)]
    )
    expected = mass[200:400].min() / min(mass[:200].max(), mass[400:].max())
    assert narrowest_gap(x, labels).ratio == pytest.approx(expected, abs=0.02)


def test_no_gap_from_one_flag_or_from_a_wide_sample():
    x = np.random.default_rng(0).normal(size=(60, 50))
    assert narrowest_gap(x, np.arange(60) % 2).z < 1.5
    x = np.column_stack([np.arange(2000) % 2, np.random.default_rng(0).normal(size=2000)])
    assert narrowest_gap(x, np.arange(2000) % 2).ratio > 0.8
