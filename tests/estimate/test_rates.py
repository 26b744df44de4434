import numpy as np
import pytest
from scipy import stats

from epiclust.estimate.rates import group_rates
from epiclust.estimate.regression import odds_ratio


def test_rate_intervals_are_exact():
    events, population = np.array([4, 6, np.nan, 0, 0, 3]), np.array([40.0, 60, 9, 20, 30, 10])
    first, second, third = group_rates(events, population, np.array([0, 0, 0, 1, 1, 2]), 0).to_dict("records")
    assert (first["areas"], first["rate"], first["ratio"]) == (2, 0.1, 1)
    assert stats.poisson.sf(9, first["low"] * 100) == pytest.approx(0.025)
    assert stats.poisson.cdf(10, first["high"] * 100) == pytest.approx(0.025)
    assert (second["low"], second["high"]) == pytest.approx((0, -np.log(0.025) / 50))
    assert third["ratio"] == pytest.approx(3)
    assert np.isnan([row["ratio_low"] for row in (first, second, third)]).all()


@pytest.mark.parametrize("spread", [0.1, 0.5])
def test_ratio_intervals_cover_overdispersed_counts(spread):
    rng, groups, covered = np.random.default_rng(0), np.repeat([0, 1], [30, 10]), []
    for _ in range(600):
        population = rng.lognormal(7, 0.7, 40)
        events = rng.poisson(population * 0.05 * (1 + groups) * rng.gamma(spread**-2, spread**2, 40))
        row = group_rates(events, population, groups, 0).iloc[1]
        covered.append(row["ratio_low"] < 2 < row["ratio_high"])
    assert 0.92 < np.mean(covered) < 0.99


def test_odds_ratio_by_hand():
    result, se = odds_ratio(np.array([[60, 30], [10, 20]])), np.sqrt(1 / 20 + 1 / 10 + 1 / 30 + 1 / 60)
    assert [result.estimate, result.low] == pytest.approx([4, 4 / np.exp(1.959964 * se)])
    assert result.p == pytest.approx(2 * stats.norm.sf(np.log(4) / se))
    assert np.isnan(odds_ratio(np.array([[60, 0], [0, 20]])).estimate)
