from itertools import combinations

import numpy as np
import pytest
import shapely
from scipy import stats
from scipy.spatial.distance import cdist

from epiclust.errors import InputError
from epiclust.estimate.association import ecological_association
from epiclust.prepare.smoothing import fit_prior, smooth_rates
from epiclust.spatial.autocorrelation import moran
from epiclust.spatial.nearness import compare_nearness, spatial_patterns, surrogate_maps
from epiclust.spatial.neighbours import neighbour_pairs

XY = np.random.default_rng(0).random((200, 2))
ROOT = np.linalg.cholesky(0.9 * np.exp(-cdist(XY, XY) / 0.3) + 0.1 * np.eye(200))


def squares(side):
    x, y = np.indices((side, side)).reshape(2, -1) * 100
    return shapely.box(x, y, x + 99.5, y + 99.5)


def test_slivers_are_bridged_and_islands_linked():
    pairs, added = neighbour_pairs(np.r_[squares(3), [shapely.box(900, 240, 910, 250)]])
    assert (len(pairs), added, pairs[-1].tolist()) == (21, 1, [8, 9])


def test_separate_and_coincident_points_are_connected():
    pairs, added = neighbour_pairs(shapely.points(np.vstack([XY[:7], XY[:7] + 50, XY[:1]])))
    assert (len(pairs), added) == (21 + 21 + 1 + 1, 1)


def test_moran_against_enumeration():
    values, pairs = np.random.default_rng(1).integers(0, 9, 16) * 1.0, neighbour_pairs(squares(4))[0]
    result, z = moran(np.r_[values, np.nan], np.vstack([pairs, [0, 16]]), 0), stats.zscore(values)
    around = [np.r_[pairs[pairs[:, 0] == i, 1], pairs[pairs[:, 1] == i, 0]] for i in range(16)]
    assert result.i == pytest.approx(np.mean([z[i] * z[near].mean() for i, near in enumerate(around)]))
    for i, near in enumerate(around):
        excess = np.sum(list(combinations(np.delete(values, i), len(near))), axis=1) - values[near].sum()
        exact = min(2 * (excess >= 0).mean(), 2 * (excess <= 0).mean(), 1)
        assert result.local_p[i] == pytest.approx(exact, abs=0.015)
    assert np.isnan(result.local_p[16])


def test_moran_finds_a_hot_spot():
    values = np.random.default_rng(2).normal(size=(15, 15))
    values[4:7, 4:7] += 4
    result = moran(values.ravel(), neighbour_pairs(squares(15))[0], 0)
    assert result.significant[80]
    assert result.quadrant[80] == "high-high"
    assert result.significant.sum() < 25


def test_smoothing_equals_esda_but_never_overshoots():
    from esda.smoothing import Empirical_Bayes

    events, people = np.array([1.0, 40, 3, 0]), np.array([10.0, 100, 200, 5])
    assert smooth_rates(events, people, fit_prior(events, people)) == pytest.approx(
        Empirical_Bayes(events, people).r.ravel()
    )
    events, people = np.array([5.0, 6]), np.array([50.0, 50])
    assert smooth_rates(events, people, fit_prior(events, people)) == pytest.approx([0.11, 0.11])


def test_association_of_unrelated_smooth_fields():
    maps = ROOT @ np.random.default_rng(3).normal(size=(100, 200, 3))
    results = [ecological_association(m[:, 0], m[:, 1], m[:, 2:], XY) for m in maps]
    assert np.mean([result.p < 0.05 for result in results]) < 0.12
    z = stats.zscore(maps[0])
    assert results[0].slope == pytest.approx(np.linalg.lstsq(z[:, 1:], z[:, 0])[0][0])
    assert results[0].spearman == pytest.approx(stats.spearmanr(z[:, :2]).statistic)


def test_surrogates_keep_values_and_both_correlations():
    x = ROOT @ np.random.default_rng(4).normal(size=(200, 2)) @ [[1, 0.7], [0, 0.7]]
    nearest = cdist(XY, XY).argsort(axis=1)[:, 1]
    maps = list(map(surrogate_maps(x, XY, spatial_patterns(XY)[0], 0), range(30)))

    def correlations(features):
        return np.corrcoef(features.T, features[nearest].T)[0]

    assert np.array_equal(np.sort(maps[0], axis=0), np.sort(x, axis=0))
    assert np.mean([correlations(one) for one in maps], axis=0) == pytest.approx(correlations(x), abs=0.12)


def test_planted_outliers_are_near_their_layer_only():
    x, xy = np.random.default_rng(5).normal(size=(220, 2)), np.vstack([XY, XY[:20]])
    layers = {"road": np.abs(xy[:, 0] - 0.5), "edge": xy[:, 0]}
    x[layers["road"].argsort()[::3][:10], 0] += 8
    road, edge = compare_nearness(
        x,
        xy,
        spatial_patterns(xy),
        layers,
        outliers=x[:, 0] > 4,
        find_outliers=lambda features: features[:, 0] > 4,
        seed=0,
        draws=99,
    )
    assert road.p <= 0.05 < edge.p
    with pytest.raises(InputError, match="other than location"):
        compare_nearness(
            x, xy, spatial_patterns(xy), layers, outliers=x[:, 0] > 4, find_outliers=None, seed=0, fixed=[True, True]
        )
