"""The parts of k-means, each against a naive version or scikit-learn."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from epiclust.cluster import centres, rows
from epiclust.cluster.kernels import draws
from epiclust.cluster.kernels.sketch import room_for, screen, sketched
from epiclust.cluster.kmeans import fes_kmeans, kdtree, kmeans, lloyd, macqueen
from epiclust.parallel import use_threads


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("count", "features", "values"), [(1, 1, 2), (500, 1, 5), (500, 4, 3), (300, 6, 999)])
def test_canonical_rows_match_numpy(rng, count, features, values):
    x = rng.integers(values, size=(count, features)).astype(float)
    assert np.array_equal(rows.canonical_order(x), np.lexsort(x.T[::-1]))
    distinct, totals, place = rows.distinct_rows(x, np.ones(count))
    expected, counts = np.unique(x, axis=0, return_counts=True)
    assert np.array_equal(distinct, expected)
    assert np.array_equal(totals, counts)
    assert np.array_equal(distinct[place], x)


def test_missing_values_sort_last_and_tie_with_each_other(rng):
    x = rng.choice([0.0, 1.0, np.inf, np.nan], size=(400, 4))
    assert np.array_equal(rows.canonical_order(x), np.lexsort(x.T[::-1]))


def test_summed_weights_do_not_depend_on_row_order(rng):
    x, weights = rng.integers(2, size=(500, 2)).astype(float), rng.random(500)
    assert np.array_equal(rows.distinct_rows(x, weights)[1], rows.distinct_rows(x[::-1], weights[::-1])[1])


@pytest.mark.parametrize(("count", "features", "k"), [(1, 1, 1), (33, 3, 2), (100, 40, 70), (30_000, 8, 100)])
def test_assign_gives_ties_to_the_lowest_centre(rng, count, features, k):
    x, points = (rng.integers(4, size=(size, features)).astype(float) for size in (count, k))
    assert np.array_equal(centres.assign({"centres": points}, x), cdist(x, points, "sqeuclidean").argmin(axis=1))


@pytest.mark.parametrize(("features", "k"), [(1, 1), (2, 7), (16, 40), (300, 4)])
@pytest.mark.parametrize(
    "kind", ["normal", "ties", "near ties", "skewed", "offset", "huge", "tiny", "overflowing", "underflowing"]
)
def test_the_single_precision_screen_gives_the_labels_of_double_precision(rng, features, k, kind):
    x = rng.normal(size=(2001, features))
    x = {
        "normal": x,
        "ties": np.rint(x),
        "near ties": np.rint(x) + 1e-8 * x,
        "skewed": np.exp(10 * x),
        "offset": x + 1e4 * (x[:, :1] > 0),
        "huge": x * 1e150,
        "tiny": x * 1e-150,
        "overflowing": x * np.where(np.arange(2001) % 32 == 3, 1e19, 1)[:, None],
        "underflowing": x * np.where(np.arange(2001) > 1900, 1, 1e-22)[:, None],
    }[kind]
    sketch, points = sketched(x), x[:k].copy()
    room = room_for(sketch, points)
    screen(x, sketch, points, room)
    assert np.array_equal(room.labels[: len(x)], centres.two_nearest(x, points)[0])


def test_cluster_means_are_weighted_and_skip_residual_rows(rng):
    x, labels, weights = rng.normal(size=(200, 3)), rng.integers(-1, 3, 200), rng.random(200)
    expected = [np.average(x[labels == label], axis=0, weights=weights[labels == label]) for label in range(3)]
    assert np.allclose(centres.cluster_means(x, labels, weights), expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize(("count", "features", "k"), [(500, 1, 3), (2000, 14, 6), (999, 3, 40), (70_000, 16, 15)])
@pytest.mark.parametrize("max_iter", [1, 12])
def test_a_given_start_follows_scikit_learn(rng, count, features, k, max_iter):
    x, weights = rng.normal(size=(count, features)), rng.random(count)
    expected = KMeans(k, init=x[:k], max_iter=max_iter, tol=0).fit(x, sample_weight=weights)
    fit = kmeans.fit_from(x, x[:k], weights, max_iter)
    assert np.array_equal(fit.labels, expected.labels_)
    assert np.allclose(fit.model["centres"], expected.cluster_centers_, rtol=0, atol=1e-11)
    assert fit.scores["inertia"] == pytest.approx(expected.inertia_, rel=1e-11)


def test_tiles_bounds_and_filtering_reach_the_same_centres(rng):
    x, weights = rng.normal(size=(3001, 3)), rng.random(3001)
    bounded = lloyd.converge(x, weights, x[:9], 300)
    dense, labels = x[:9].copy(), np.empty(len(x), np.int64)
    lloyd.descend(x, sketched(x), weights, dense, labels, 300)
    filtered, _ = kdtree.filtered_steps(kdtree.build_forest(x, weights), x[:9], 300)
    assert np.array_equal(labels, bounded.labels)
    assert np.allclose([dense, filtered], bounded.centres, rtol=0, atol=1e-12)


@pytest.mark.parametrize("features", [1, 2, 5])
@pytest.mark.parametrize("kind", ["normal", "lattice", "skewed", "offset"])
def test_filtering_gives_the_labels_of_brute_force(rng, features, kind):
    x = rng.normal(size=(3000, features))
    x = {"normal": x, "lattice": np.rint(2 * x), "skewed": np.exp(20 * x), "offset": x + 1e12}[kind]
    tree, points, labels = kdtree.build_tree(x.copy(), np.ones(len(x))), x[:25].copy(), np.full(len(x), -1)
    kdtree.filter_rows(tree, points, labels, np.zeros((25, features + 3)))
    assert np.array_equal(labels, centres.assign({"centres": points}, x)[tree.order])


def test_the_tree_splits_the_longest_side_at_its_midpoint(rng):
    x = rng.exponential(size=(200, 2)) * [1, 10]
    tree = kdtree.build_tree(x.copy(), np.ones(200))
    start, stop = tree.cells[1, :2]
    assert set(tree.order[start:stop]) == set(np.flatnonzero(x[:, 1] < (x[:, 1].min() + x[:, 1].max()) / 2))


def test_empty_clusters_are_refilled(rng):
    x = rng.normal(size=(100, 2))
    start = np.array([[0.0, 0.0], [0.0, 0.0], [50.0, 50.0], [90.0, 90.0]])
    assert set(kmeans.fit_from(x, start, np.ones(100), max_iter=1).labels) == {0, 1, 2, 3}
    labels = np.empty(100, np.int64)
    lloyd.descend(x, sketched(x), np.ones(100), start, labels, 1)
    assert set(labels) == {0, 1, 2, 3}


def test_blocks_of_rows_give_one_answer_for_any_thread_count(rng):
    x, weights = rng.normal(size=(70_000, 16)), rng.random(70_000)
    assert len(rows.row_blocks(x, 15)) > 1
    threaded = kmeans.fit_from(x, x[:15], weights, 5)
    with use_threads(1):
        assert np.array_equal(kmeans.fit_from(x, x[:15], weights, 5).model["centres"], threaded.model["centres"])


def test_a_pass_presents_rows_in_proportion_to_their_weight(rng):
    stream, weights = draws.streams(1, 0)[0], rng.random(50)
    order = draws.shuffled_pass(np.ones(50), 50, stream)
    assert sorted(order) == list(range(50)) != list(order)
    counts = np.bincount(draws.shuffled_pass(weights, 1000, stream), minlength=50)
    assert np.abs(counts - 1000 * weights / weights.sum()).max() < 1


def test_mashor_rates_match_the_recurrence_worked_by_hand():
    shares = fes_kmeans.mashor_rates(10, 100) / fes_kmeans.FIRST_RATE
    assert shares[[0, 9, 19, 49, 99]] == pytest.approx([0.74, 0.076, 0.010, 1.1e-4, 4.8e-7], rel=0.05)


def test_macqueens_pass_keeps_running_means(rng):
    x, weights = rng.normal(size=(300, 3)), np.ones(300)
    members = [[row] for row in x[:40]]
    for row in x[draws.shuffled_pass(weights, 300, draws.streams(1, 5)[0])]:
        members[cdist([row], [np.mean(group, axis=0) for group in members]).argmin()].append(row)
    result = macqueen.running_means(x, weights, x[:40], draws.streams(1, 5)[0])
    assert np.allclose(result, [np.mean(group, axis=0) for group in members])


@pytest.mark.parametrize("decay", ["pass", "record"])
def test_the_online_phase_of_fes_matches_a_naive_loop(rng, decay):
    x, weights, stream = rng.normal(size=(60, 2)), np.ones(60), draws.streams(1, 5)[0]
    expected = centres.cluster_means(x, cdist(x, x[:4]).argmin(axis=1), weights)
    rate, count = 0.5, 0
    for _ in range(20):
        for turn, row in enumerate(x[draws.shuffled_pass(weights, 60, stream)]):
            if decay == "record" or turn == 0:
                count += 1
                rate /= np.exp(1 / np.sqrt(4 + count))
            nearest = cdist([row], expected).argmin()
            expected[nearest] += rate * (row - expected[nearest])
    assert np.allclose(fes_kmeans.adapted(x, weights, x[:4], draws.streams(1, 5)[0], decay), expected, atol=1e-7)
