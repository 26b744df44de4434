import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from epiclust.simulate.greve import pairwise_wins, score_replicate, score_summary
from epiclust.simulate.qiu_joe import generate

FIXTURES = Path(__file__).parents[1] / "fixtures/separation"


def test_separation_agrees_with_r():
    theirs = np.array(json.loads((FIXTURES / "indices.json").read_text()))
    data = generate("ellipsoids", np.random.default_rng(0))
    for a, b in zip(*np.triu_indices(4, 1), strict=True):
        gap, pair = data.centres[b] - data.centres[a], data.covariances[[a, b]]
        spreads = np.ones(2)
        for _ in range(50):
            direction = np.linalg.solve(pair[0] / spreads[0] + pair[1] / spreads[1], gap)
            spreads = np.sqrt(pair @ direction @ direction)
        ratio = gap @ direction / (1.959964 * spreads.sum())
        assert (ratio - 1) / (ratio + 1) == pytest.approx(theirs[a, b], abs=1e-6)
    assert theirs.min(axis=1) == pytest.approx([-0.1] * 4, abs=1e-6)


@pytest.mark.parametrize(("orientation", "alike"), [("reflected", True), ("uniform", False)])
def test_reflected_ellipsoids_are_as_correlated_as_those_of_r(orientation, alike):
    ours = []
    for seed in range(100):
        data = generate("ellipsoids", np.random.default_rng(seed), sizes=(2000, 2000), orientation=orientation)
        ours.append(np.abs(np.corrcoef(data.x[data.labels == 0].T)[np.triu_indices(20, 1)]).mean())
    assert (stats.ks_2samp(ours, json.loads((FIXTURES / "correlations.json").read_text())).pvalue > 0.01) == alike


@pytest.mark.parametrize("orientation", ["uniform", "reflected"])
@pytest.mark.parametrize("geometry", ["spheres", "cubes"])
def test_equal_clusters_have_unit_variance_and_the_known_gap(geometry, orientation):
    data = generate(geometry, np.random.default_rng(1), sizes=(2000, 2000), orientation=orientation)
    assert pdist(data.centres) == pytest.approx([3.207] * 6, abs=1e-3)
    assert np.cov((data.x - data.centres[data.labels]).T) == pytest.approx(np.eye(20), abs=0.06)


def test_a_score_does_not_depend_on_the_other_methods():
    scores = score_replicate("spheres", 3, 0, starts=10)
    assert min(scores.values()) > 0.2
    assert score_replicate("spheres", 3, 0, methods=["ward"]) == {"ward": scores["ward"]}


def test_tables():
    scores = np.array([[0.9, 0.5], [0.5, 0.5], [0.7, 0.6], [0.1, 0.4], [np.nan, 0.5]])
    (row,) = pairwise_wins(scores, "ab")
    assert (row["wins"], row["ties"], row["losses"]) == (0.5, 0.25, 0.25)
    assert (row["wins_low"], row["wins_high"]) == pytest.approx(stats.binomtest(2, 4).proportion_ci())
    first = score_summary(scores, "ab")[0]
    assert (first["replicates"], first["mean"], first["p50"]) == pytest.approx((4, 0.55, 0.6))
