"""Standardised rates, ranks and count regression, against R and against planted truth."""

import json
from dataclasses import astuple

import geopandas as gpd
import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from support import ROOT

from epiclust.errors import InputError
from epiclust.estimate.count_regression import adjusted_expected, regress_counts
from epiclust.estimate.populations import first_age, person_years, us_2000_standard
from epiclust.estimate.ranking import rank_places
from epiclust.estimate.standardised import direct_rates, exact_ratios
from epiclust.spatial.neighbours import neighbour_pairs
from epiclust.spatial.scan.counts import Counts

R = {
    name: np.array(values, dtype=float)
    for name, values in json.loads((ROOT / "tests/fixtures/epitools/answers.json").read_text()).items()
}


def scattered(count, rng):
    xy = rng.uniform(size=(count, 2))
    return xy, neighbour_pairs(shapely.points(xy))[0]


def test_direct_rates_are_epitools():
    rates = direct_rates(R["events"], R["population"], R["standard"])
    assert np.transpose(astuple(rates)) == pytest.approx(R["direct"], rel=1e-8)


def test_expected_counts_and_ratios_are_epitools():
    expected = Counts.of(R["events"][:, None], R["population"][:, None]).expected[:, 0]
    assert expected == pytest.approx(R["expected"], rel=1e-10)
    ratios = exact_ratios(R["events"].sum(axis=1), expected)
    # R finds these limits by a search with a loose tolerance.
    assert np.transpose(astuple(ratios)) == pytest.approx(R["exact"], abs=1e-5)


def test_no_events_and_no_people():
    rates = direct_rates(np.array([[0, 0], [0, 0], [1, np.nan]]), np.array([[50, 0], [0, 0], [9, 9]]), [1, 1])
    assert np.transpose(astuple(rates))[0] == pytest.approx([0, 0, 0, -np.log(0.025) / 100])
    assert np.isnan(np.transpose(astuple(rates))[1:]).all()
    ratios = np.transpose(astuple(exact_ratios(np.array([0, 0]), np.array([2, 0]))))
    assert ratios[0] == pytest.approx([0, 0, -np.log(0.025) / 2])
    assert np.isnan(ratios[1]).all()


def test_populations_run_straight_between_the_censuses_that_a_place_has():
    censuses = np.array([[200, 100, 400], [np.nan, 100, 500], [np.nan] * 3])
    found = person_years([2000, 1990, 2010], censuses, [1985, 1995, 2005, 2020])
    np.testing.assert_allclose(found, [[100, 150, 300, 400], [100, 200, 400, 500], [np.nan] * 4], rtol=0.003)
    lived = person_years([2000, 1990, 2010], censuses[:1], [1985, 1995, 2020])
    assert lived[0] * 365.25 == pytest.approx([100 * 365, 150 * 365, 400 * 366], rel=2e-4)


def test_age_groups_are_matched_to_the_us_standard():
    labels = ["85+", "Under 1 year", "1-4", "5–14", "15 to 24", 25, "35-44", "45-54", "55-64", "65-74", "75-84 years"]
    # The eleven groups of the National Center for Health Statistics, which were rounded apart.
    published = [15508, 13818, 55317, 145565, 138646, 135573, 162613, 134834, 87247, 66037, 44842]
    assert us_2000_standard([first_age(label) for label in labels]) == pytest.approx(published, abs=1)
    assert us_2000_standard([0, 1], end=5).tolist() == [13818, 55317]
    assert [first_age(label) for label in ("<5", ">64", ">=65", "65 and over", "over 85")] == [0, 65, 65, 65, 85]
    with pytest.raises(InputError, match="starts at '18'"):
        us_2000_standard([0, 18, 65])
    with pytest.raises(InputError, match="names no age"):
        first_age("unknown")


def test_intervals_of_risks_and_ranks_cover_the_truth():
    rng = np.random.default_rng(0)
    expected, risks = rng.lognormal(2, 1, 1500), rng.gamma(9, 1 / 9, 1500)
    observed = rng.poisson(expected * risks)
    found = rank_places(observed, expected, 0)
    ranks = rankdata(-risks)
    assert found.spread == pytest.approx(1 / 3, rel=0.08)
    assert np.mean((found.low <= risks) & (risks <= found.high)) == pytest.approx(0.95, abs=0.02)
    assert np.mean((found.rank_low <= ranks) & (ranks <= found.rank_high)) == pytest.approx(0.95, abs=0.02)
    assert found.risk == pytest.approx((observed + 9) / (expected + 9), rel=0.1)
    assert found.top_chance.sum() == pytest.approx(150)
    assert found.excess.sum() == pytest.approx(observed.sum() - expected.sum(), abs=1)
    np.testing.assert_array_equal(rank_places(observed[::-1], expected[::-1], 0).rank_low[::-1], found.rank_low)


def test_one_case_among_few_people_does_not_come_first():
    found = rank_places(np.array([1, 150, np.nan, *[100] * 30]), np.array([0.05, 100, 100, *[100] * 30]), 0)
    assert found.rank[1] == 1
    assert found.rank_high[0] - found.rank_low[0] > 25
    assert np.isnan(found.rank[2])
    assert len(set(found.rank[3:])) == len(set(found.rank_high[3:])) == 1
    assert rank_places(np.zeros(5), np.ones(5), 0) is None


def test_the_regression_is_rs():
    events, population = R["events"].T.ravel(), R["population"].T.ravel()
    fit = regress_counts(events, population, {"x": R["x"]}, *scattered(30, np.random.default_rng(1)))
    assert not fit.allows_for_dependence
    (term,) = fit.terms
    assert (term.coefficient, term.se, term.p) == pytest.approx(R["slope"][[0, 1, 3]], rel=1e-6)
    assert adjusted_expected(events, population, {"x": R["x"]}) == pytest.approx(R["fitted"])


@pytest.mark.parametrize("count", [150, 700])
def test_dependent_residuals_widen_the_interval_to_the_true_spread(count):
    rng = np.random.default_rng(2)
    xy, pairs = scattered(count, rng)
    field = 0.3 * np.linalg.cholesky(np.exp(-cdist(xy, xy) / 0.15))
    exposure = np.exp(-np.linalg.norm(xy - 0.4, axis=1) / 0.2)
    maps = rng.poisson(30 * np.exp(rng.normal(size=(300, count)) @ field.T))
    slopes = [np.polyfit(exposure, np.log(adjusted_expected(y, np.ones(count), {"x": exposure})), 1)[0] for y in maps]
    terms = [regress_counts(y, np.ones(count), {"x": exposure}, xy, pairs).terms[0] for y in maps[:3]]
    assert np.mean([term.se for term in terms]) == pytest.approx(np.std(slopes), rel=0.3)
    assert np.mean([term.independent_se for term in terms]) < np.std(slopes) / 2


@pytest.mark.parametrize(
    ("terms", "message"),
    [({"a": np.arange(8), "b": 2 * np.arange(8)}, "'b' is constant"), ({"a": np.arange(8) < 2}, "no finite estimate")],
)
def test_covariates_that_cannot_be_estimated_are_named(terms, message):
    with pytest.raises(InputError, match=message):
        adjusted_expected(np.array([0, 0, 3, 1, 4, 1, 5, 9]), np.ones(8), terms)


def test_exposure_to_new_yorks_waste_sites(data_dir):
    tracts = gpd.read_file(f"zip://{data_dir}/new_york/NY_data.zip!NY8_utm18.shp")
    terms = {name: tracts[name].to_numpy() for name in ("PEXPOSURE", "PCTAGE65P", "PCTOWNHOME")}
    pairs, _ = neighbour_pairs(shapely.make_valid(tracts.geometry.to_numpy()))
    fit = regress_counts(tracts.Cases.to_numpy(), tracts.POP8.to_numpy(), terms, tracts[["X", "Y"]].to_numpy(), pairs)
    exposure = fit.terms[0]
    assert not fit.allows_for_dependence
    assert (exposure.coefficient, exposure.se) == pytest.approx((0.1489302, 0.0352352), abs=1e-6)
    assert (exposure.ratio, exposure.low, exposure.high) == pytest.approx((1.16, 1.08, 1.24), abs=0.005)
