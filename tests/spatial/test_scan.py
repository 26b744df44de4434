"""The scan against SaTScan, against a search of every circle, and on the published data."""

import json
from dataclasses import replace
from itertools import product

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy
from support import ROOT

from epiclust import SpatialScan
from epiclust.errors import InputError
from epiclust.estimate.populations import person_years
from epiclust.parallel import use_threads
from epiclust.spatial.projection import DEGREES, Frame
from epiclust.spatial.scan import circles
from epiclust.spatial.scan.clusters import Scan
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.dispersion import Dispersion, measure_dispersion
from epiclust.spatial.scan.focused import focused_test
from epiclust.spatial.scan.null_maps import NullMaps
from epiclust.spatial.scan.search import Search

SATSCAN = json.loads((ROOT / "tests/fixtures/satscan/answers.json").read_text())
GRID = np.array(list(product(range(12), range(12))), dtype=float)
ROOK = np.argwhere(np.triu(np.abs(GRID[:, None] - GRID).sum(axis=2) == 1))


def highest_by_brute_force(xy, cases, counts, search):
    """Kulldorff's formulas on every cylinder, without a bound."""
    total, people, periods = cases.sum(), counts.at_risk[:, :, 0], cases.shape[1]
    apart = np.linalg.norm(xy[:, None] - xy, axis=2).round(9)
    inside = (apart[:, None, :] <= apart[:, :, None]).reshape(-1, len(xy))
    inside = inside[inside @ people.sum(axis=1) <= search.max_share * people.sum()].astype(float)
    best = 0
    for start, length in product(range(periods), range(1, max(1, periods // 2) + 1)):
        c, n = (inside @ values[:, start : start + length].sum(axis=1) for values in (cases, people))
        e = n * total / people.sum()
        ratio = xlogy(c, c / e) + xlogy(total - c, (total - c) / (total - e))
        if counts.model == "bernoulli":
            rest = people.sum() - n
            ratio += xlogy(n - c, (n - c) / (n - e)) + xlogy(rest - total + c, (rest - total + c) / (rest - total + e))
        high, low = (c > e) & (c >= 2), c < e
        best = max(best, ratio[{"high": high, "low": low, "both": high | low}[search.direction]].max(initial=0))
    return best


@pytest.mark.parametrize(("model", "direction", "periods", "places", "ratio", "p"), SATSCAN["answers"])
def test_the_most_likely_cluster_is_satscans(model, direction, periods, places, ratio, p):
    cases, population = (np.array(SATSCAN[name])[:, -periods:] for name in ("cases", "population"))
    scan = SpatialScan(model=model, direction=direction).fit(SATSCAN["xy"], cases, population=population)
    first = scan.result_.clusters[0]
    assert first.places.tolist() == places
    assert first.log_likelihood_ratio == pytest.approx(ratio, abs=1e-5)
    assert first.p == pytest.approx(p, abs=4 * np.sqrt(2 * p * (1 - p) / 999))


@pytest.mark.parametrize("periods", [1, 4])
@pytest.mark.parametrize("direction", ["high", "low"])
@pytest.mark.parametrize(
    ("model", "people", "rate"),
    [
        ("poisson", 30, 0.005),
        ("poisson", 30, 0.5),
        ("poisson", 10**6, 0.1),
        ("bernoulli", 3, 0.2),
        ("bernoulli", 9, 0.9),
    ],
)
def test_no_simulated_maximum_is_lost_to_the_bound(model, people, rate, direction, periods):
    rng = np.random.default_rng(0)
    xy = GRID[np.sort(rng.choice(len(GRID), 45, replace=False))] / 10  # many equal distances
    at_risk = rng.integers(1, people, (45, periods))
    counts, search = Counts.of(rng.binomial(at_risk, rate), at_risk, model), Search(direction=direction)
    maps = NullMaps(counts, 5)
    expected = [highest_by_brute_force(xy, maps.even(number), counts, search) for number in range(35)]
    assert Scan(xy, counts, search).simulate(range(35), 5).maxima == pytest.approx(expected, abs=1e-6)


def test_small_circles_on_a_large_map_miss_no_place():
    rng = np.random.default_rng(1)
    xy = np.unique(rng.normal(size=(150, 2)) ** 3, axis=0)
    people = rng.integers(1, 100, 150)
    counts, search = Counts.of(rng.poisson(people / 10), people), Search(max_share=0.04)
    maps = NullMaps(counts, 0)
    expected = [highest_by_brute_force(xy, maps.even(number), counts, search) for number in range(10)]
    assert Scan(xy, counts, search).simulate(range(10), 0).maxima == pytest.approx(expected)


@pytest.mark.parametrize(("shape", "model"), list(product(["circles", "connected"], ["poisson", "bernoulli"])))
def test_threads_shards_memory_and_row_order_change_nothing(shape, model, monkeypatch):
    rng = np.random.default_rng(2)
    people = rng.integers(20, 200, (144, 3))
    cases = rng.binomial(people, rng.beta(8, 72, (144, 1)))
    search = Search(shape=shape)
    with use_threads(1):
        whole = Scan(GRID, Counts.of(cases, people, model), search, ROOK).run(59, 7)
    monkeypatch.setattr(circles, "_BYTES_OF_MAPS", 1)
    monkeypatch.setattr(circles, "_MOST_STEPS_KEPT", 0)
    order = rng.permutation(144)
    scan = Scan(GRID[order], Counts.of(cases[order], people[order], model), search, np.argsort(order)[ROOK])
    shards = [scan.simulate(numbers, 7) for numbers in (range(1, 59, 3), range(0), range(2, 59, 3), range(0, 59, 3))]
    assert whole.dispersion.is_evident
    assert len(whole.clusters) > 1
    for one, other in zip(whole.clusters, scan.combine(shards).clusters, strict=True):
        assert one.places.tolist() == sorted(order[other.places])
        assert replace(one, places=None) == replace(other, places=None, centre=order[other.centre])
    members = np.concatenate([cluster.places for cluster in whole.clusters])
    assert len(set(members)) == len(members)
    with pytest.raises(ValueError, match="each simulation once"):
        scan.combine(shards[:3])


def test_a_connected_zone_follows_a_river_that_circles_cannot():
    river = (GRID[:, 0] == 4) & (GRID[:, 1] < 7) | (GRID[:, 1] == 6) & (GRID[:, 0] > 4)
    counts = Counts.of(np.random.default_rng(3).poisson(np.where(river, 60, 20)), np.ones(144))
    connected = Scan(GRID, counts, Search(shape="connected"), ROOK).run(99, 0).clusters[0]
    assert connected.places.tolist() == np.flatnonzero(river).tolist()
    assert connected.p == 0.01
    assert Scan(GRID, counts, Search()).run(9, 0).clusters[0].log_likelihood_ratio < connected.log_likelihood_ratio / 2


@pytest.mark.parametrize("model", ["poisson", "bernoulli"])
def test_age_and_a_trend_make_no_cluster_once_adjusted_for(model):
    old = np.where(GRID[:, 0] < 4, 300, 100)
    people = np.tile(np.column_stack([400 - old, old])[:, None], (1, 4, 1))
    cases = np.random.default_rng(4).binomial(people, np.outer([1, 1, 2, 3], [0.02, 0.1]))

    def least_p(counts):
        return Scan(GRID, counts, Search()).run(99, 0).clusters[0].p

    assert least_p(Counts.of(cases, people, model)) == 0.01
    assert least_p(Counts.of(cases.sum(axis=2), people.sum(axis=2), model, adjust_for_time=True)) == 0.01
    adjusted = Counts.of(cases, people, model, adjust_for_time=True)
    assert least_p(adjusted) > 0.05
    assert least_p(adjusted.over_space()) > 0.05
    assert adjusted.over_space().expected[:, 0] == pytest.approx(adjusted.expected.sum(axis=1))


@pytest.mark.parametrize(("model", "rate"), [("poisson", 0.05), ("poisson", 0.8), ("bernoulli", 0.3)])
def test_null_maps_keep_each_periods_total_and_have_the_expected_mean(model, rate):
    rng = np.random.default_rng(5)
    people = rng.integers(0, 150, (30, 2, 2)) * (np.arange(30) > 0)[:, None, None]
    counts = Counts.of(rng.binomial(people, rate), people, model, adjust_for_time=True)
    maps = NullMaps(counts, 0)
    for draw in (maps.even, lambda number: maps.uneven(number, Dispersion(1, 1, 0, 0))):
        drawn = np.array([draw(number) for number in range(500)])
        assert (drawn.sum(axis=1) == counts.observed.sum(axis=0)).all()
        assert (np.abs(drawn.mean(axis=0) - counts.expected) <= 4 * np.sqrt(counts.expected / 500)).all()


@pytest.mark.parametrize("model", ["poisson", "bernoulli"])
def test_dispersion_is_recovered(model):
    rng = np.random.default_rng(6)
    people = rng.integers(20, 200, (3000, 5))
    risks = rng.gamma(10, 1 / 10, (3000, 1)) * rng.gamma(25, 1 / 25, people.shape)
    draw = rng.binomial if model == "bernoulli" else lambda n, p: rng.poisson(n * p)
    found = measure_dispersion(Counts.of(draw(people, 0.15 * risks), people, model))
    assert (found.between_places, found.between_periods) == pytest.approx((0.1, 0.04), rel=0.15)
    assert measure_dispersion(Counts.of(draw(people, 0.15), people, model)).ratio == pytest.approx(1, abs=0.08)


def test_only_a_real_cluster_survives_overdispersion():
    rng = np.random.default_rng(7)
    means = 50 * rng.gamma(20, 1 / 20, 144)
    near = np.linalg.norm(GRID - 5, axis=1) < 2.5
    by_chance, planted = (
        Scan(GRID, Counts.of(rng.poisson(means * risk), np.ones(144)), Search()).run(99, 0).clusters[0]
        for risk in (1, 1 + near)
    )
    assert planted.p == planted.p_overdispersed == 0.01
    assert by_chance.p < 0.05 < by_chance.p_overdispersed


def test_rows_without_a_population_are_people():
    people = np.repeat(GRID, 3, axis=0)
    is_case = np.random.default_rng(9).random(len(people)) < np.where(people[:, 0] < 3, 0.6, 0.1)
    by_person = SpatialScan(99).fit(people, is_case)
    by_home = SpatialScan(99, model="bernoulli").fit(GRID, is_case.reshape(-1, 3).sum(axis=1), np.full(144, 3))
    pd.testing.assert_frame_equal(by_person.clusters_, by_home.clusters_.assign(places=3 * by_home.clusters_.places))
    assert by_person.labels_.tolist() == by_home.labels_.repeat(3).tolist()
    assert by_person.clusters_.p[0] == 0.01


def test_unknown_and_empty_places_are_left_out():
    cases, people = np.full(144, 5.0), np.full(144, 100.0)
    near = np.flatnonzero(np.linalg.norm(GRID - 5, axis=1) < 1.5)
    cases[near] = 30
    cases[near[0]] = np.nan
    people[near[1]] = 0
    scan = SpatialScan(99).fit(GRID, cases, population=people)
    assert np.flatnonzero(scan.labels_ == 0).tolist() == near[2:].tolist()
    assert scan.result_.cases_left_out == 30
    assert scan.clusters_.loc[0, "expected"] == pytest.approx(7 * (7 * 30 + 135 * 5) / 142)


@pytest.mark.parametrize("shape", ["circles", "connected"])
@pytest.mark.parametrize("cases", [0, 3, np.nan])
def test_a_flat_map_has_no_cluster(cases, shape):
    scan = SpatialScan(9, shape=shape).fit(GRID, np.full(144, cases), population=np.ones(144))
    assert scan.clusters_.empty
    assert list(scan.clusters_) == ["rank", "places", "observed", "expected", "log_likelihood_ratio", "p"]


@pytest.mark.parametrize(
    ("options", "cases", "population", "message"),
    [
        ({}, [1, -9, 2], [5, 5, 5], "negative"),
        ({}, [1, 2], [5, 5], "x and y for 2 places"),
        ({}, [1, 2, 3], [5, 5], "shape"),
        ({}, [1, 2, 3], None, "need a `population`"),
        ({}, ["1", "<5", "3"], [5, 5, 5], "not a number"),
        ({"model": "bernoulli"}, [1, 9, 2], [5, 5, 5], "more cases than people"),
        ({"direction": "up"}, [1, 2, 3], [5, 5, 5], "no direction"),
        ({"max_share": 50}, [1, 2, 3], [5, 5, 5], "max_share"),
        ({"shape": "connected"}, [1, 2, 3], [5, 5, 5], "pairs of row numbers"),
    ],
)
def test_bad_input_is_named(options, cases, population, message):
    with pytest.raises(InputError, match=message):
        SpatialScan(9, **options).fit(GRID[:3], cases, population=population, neighbours=[[1, 3]])


def test_the_focused_test_finds_a_source_and_knows_its_power():
    distances = np.linalg.norm(GRID - 3, axis=1)
    exposure = 0.5**distances
    rng = np.random.default_rng(8)
    cases = rng.poisson(20 * (1 + exposure))
    found = focused_test(distances, Counts.of(cases, np.ones(144)), 1, 499, 0)
    centred = exposure - exposure.mean()
    assert found.z == pytest.approx(centred @ cases / np.sqrt(cases.mean() * centred @ centred), rel=0.1)
    assert found.p == 0.002
    assert found.observed == cases[distances <= 1].sum()
    assert found.detectable_risk in (1.5, 2)
    assert found == focused_test(distances[::-1], Counts.of(cases[::-1], np.ones(144)), 1, 499, 0)
    assert not found.has_next_to_no_power
    sparse = focused_test(distances, Counts.of(rng.poisson(0.1, 144), np.ones(144)), 0.5, 499, 0)
    assert sparse.has_next_to_no_power


def test_new_yorks_leukaemia(data_dir):
    tracts = gpd.read_file(f"zip://{data_dir}/new_york/NY_data.zip!NY8_utm18.shp")
    scan = SpatialScan(n_simulations=999, random_state=0).fit(tracts[["X", "Y"]], tracts.Cases, population=tracts.POP8)
    first, second = scan.clusters_.to_numpy()[:2]
    assert first[:4] == pytest.approx([1, 24, 95.33, 55.75], abs=0.005)
    assert second[:4] == pytest.approx([2, 11, 49.72, 27.15], abs=0.005)
    assert (first[4], second[4]) == pytest.approx((13.0581, 7.9718), abs=1e-4)
    assert first[5] <= 0.003
    assert 0.025 < second[5] < 0.08
    assert tracts.AREANAME[scan.labels_ == 0].mode()[0] == "Binghamton city"


def test_new_mexicos_brain_cancer(data_dir):
    def read(ending, names):
        return pd.read_csv(data_dir / f"new_mexico/nm.{ending}", sep=r"\s+", names=names.split())

    counties = read("geo", "county latitude longitude")
    years = range(1973, 1992)

    def cube(table, times):
        cells = pd.MultiIndex.from_product([counties.county, times, range(1, 19), [1, 2]])
        counts = table.groupby(["county", "year", "age", "sex"]).n.sum()
        return counts.reindex(cells, fill_value=0).to_numpy().reshape(32, -1, 36)

    people = person_years([1973, 1982, 1991], cube(read("pop", "county year n age sex"), [73, 82, 91]), years)
    degrees, frame = counties[["longitude", "latitude"]].to_numpy(), Frame("counties", DEGREES)
    counts = Counts.of(cube(read("cas", "county n year age sex"), years), people)
    first = Scan(frame.to(frame.local_plane(degrees), degrees), counts, Search()).run(999, 0).clusters[0]
    names = "Torrance Bernalillo Valencia SantaFe Guadelupe Socorro Sandoval SanMiguel LosAlamos"
    assert set(counties.county[first.places]) == set(names.split())
    assert (years[first.first_period], years[first.last_period], first.observed) == (1985, 1989, 236)
    assert first.expected == pytest.approx(176.22, rel=0.01)
    assert first.log_likelihood_ratio == pytest.approx(10.9798, abs=1e-4)
    assert 0.003 < first.p < 0.03


def test_humbersides_cases_and_controls(data_dir):
    cases, controls, homes = (
        pd.read_csv(data_dir / f"humberside/NHumberside.{ending}", sep=r"\s+", header=None, index_col=0)
        for ending in ("cas", "ctl", "geo")
    )
    tied = SpatialScan(model="bernoulli").fit(homes, cases[1], population=cases[1] + controls[1]).result_.clusters[:2]
    assert sorted(sorted(homes.index[one.places]) for one in tied) == [[14, 18, 19, 26], [169, 170, 172, 173]]
    for one in tied:
        assert (one.observed, one.expected) == pytest.approx((4, 1.22), abs=0.005)
        assert one.log_likelihood_ratio == pytest.approx(4.8365, abs=1e-4)
        assert one.p == pytest.approx(0.67, abs=0.06)
