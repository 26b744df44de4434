import numpy as np
import pytest
from fixtures.survey.sample import ANALYSED, ANSWERS, GROUPS, design
from scipy import stats

from epiclust.estimate.survey import Design, estimate_means, estimate_shares


@pytest.mark.parametrize("name", ANSWERS)
def test_means_equal_r(name):
    e = estimate_means(design(name), ANALYSED["amount"][:, None], GROUPS)
    np.testing.assert_allclose(np.hstack([e.mean, e.se, e.low, e.high, e.sd]), ANSWERS[name]["means"], atol=1e-8)


@pytest.mark.parametrize("name", ANSWERS)
def test_shares_equal_r(name):
    e = estimate_shares(design(name), ANALYSED["ill"][:, None], GROUPS)
    np.testing.assert_allclose(np.hstack([e.mean, e.se, e.low, e.high]), ANSWERS[name]["shares"], atol=1e-8)


def test_no_design_gives_the_usual_interval():
    y = np.random.default_rng(0).normal(size=(30, 2))
    e = estimate_means(Design.simple(30), y, np.zeros(30, dtype=int))
    np.testing.assert_allclose(np.vstack([e.low, e.high]), stats.ttest_1samp(y, 0).confidence_interval())


def test_what_cannot_be_estimated_is_nan():
    y, groups = np.array([[1.0], [1], [np.nan], [0], [1]]), np.array([0, 0, 1, 3, -1])
    e = estimate_shares(Design.simple(5), y, groups)
    assert e.count.ravel().tolist() == [2, 0, 0, 1]
    np.testing.assert_array_equal(e.mean.ravel(), [1, np.nan, np.nan, 0])
    np.testing.assert_array_equal(e.se.ravel(), [0, np.nan, np.nan, np.nan])
    assert np.isnan([e.low, e.high]).all()
