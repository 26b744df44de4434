"""What the three k-means methods promise, and their estimators."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster as peer
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from epiclust.cluster import centres
from epiclust.cluster.kmeans import fes_kmeans, kmeans, macqueen
from epiclust.errors import InputError
from epiclust.estimators.kmeans import FESKMeans, KMeans
from epiclust.parallel import use_threads

FITS = {
    "search": kmeans.fit,
    "plain": partial(kmeans.fit, search=False),
    "macqueen": macqueen.fit,
    "fes": fes_kmeans.fit,
    "fes_plain": partial(fes_kmeans.fit, search=False, starts=3),
    "fes_record": partial(fes_kmeans.fit, search=False, starts=1, decay="record"),
}


@pytest.fixture(params=FITS)
def fit(request):
    def fit_one(x, k, weights=None):
        return FITS[request.param](x, [k], np.ones(len(x)) if weights is None else weights, 0)[k]

    return fit_one


def noise(count, features, seed=0):
    return np.random.default_rng(seed).normal(size=(count, features))


def missed_clusters(found, truth):
    """The centroid index: true centres that are the nearest to no found one, or the reverse."""
    distances = cdist(found, truth)
    return len(truth) - min(len(set(distances.argmin(axis=axis))) for axis in (0, 1))


@pytest.mark.parametrize(("count", "features", "k"), [(400, 1, 4), (900, 8, 5), (12, 40, 3), (9, 2, 9), (50, 2, 1)])
def test_the_result_is_a_fixed_point_of_lloyds_step(fit, count, features, k):
    x, weights = noise(count, features), np.exp(noise(count, 1, seed=1)[:, 0])
    result = fit(x, k, weights)
    squares = cdist(x, result.model["centres"], "sqeuclidean")
    assert set(result.labels) == set(range(k))
    assert np.array_equal(result.labels, squares.argmin(axis=1))
    assert np.allclose(result.model["centres"], centres.cluster_means(x, result.labels, weights), atol=1e-12)
    assert result.scores["inertia"] == pytest.approx(weights @ squares.min(axis=1))


def test_row_order_and_thread_count_change_nothing(fit):
    x = noise(3000, 4).round(1)
    order = np.argsort(x[:, 2])
    shuffled = fit(x, 7)
    with use_threads(1):
        ordered = fit(x[order], 7)
    assert np.array_equal(ordered.model["centres"], shuffled.model["centres"])
    assert np.array_equal(ordered.labels, shuffled.labels[order])


def test_whole_weights_are_repeats_and_zero_is_absence(fit):
    x, counts = noise(200, 3), np.random.default_rng(1).integers(4, size=200)
    weighted, repeated = fit(x, 4, counts.astype(float)), fit(np.repeat(x, counts, axis=0), 4)
    assert np.array_equal(weighted.model["centres"], repeated.model["centres"])
    assert np.array_equal(weighted.labels, kmeans.assign(weighted.model, x))


def test_small_differences_between_large_values_survive(fit):
    x, truth = make_blobs(300, centers=[[0, 0], [1, 1]], cluster_std=0.05, random_state=0)
    assert adjusted_rand_score(fit(x + 1e12, 2).labels, truth) == 1


def test_the_search_separates_clusters_on_scales_far_apart():
    x, truth = make_blobs(400, centers=[[0, 0], [1, 0], [1e12, 0], [1e12, 1]], cluster_std=0.05, random_state=0)
    assert adjusted_rand_score(KMeans(4, random_state=0).fit_predict(x), truth) == 1


def test_impossible_requests_are_refused(fit):
    flags = (noise(500, 2) > 0).astype(float)
    assert fit(flags, 4).scores["inertia"] == 0
    with pytest.raises(InputError, match="4 distinct rows"):
        fit(flags, 5)
    with pytest.raises(InputError, match="weight of zero"):
        fit(flags, 2, np.zeros(500))
    with pytest.raises(InputError, match="Scale the features"):
        fit(noise(50, 2) * 1e200, 2)


def test_a_fit_does_not_depend_on_the_other_ks():
    x, weights = noise(300, 3), np.ones(300)
    assert np.array_equal(kmeans.fit(x, [2, 5], weights, 3)[5].labels, kmeans.fit(x, [5], weights, 3)[5].labels)


def test_many_starts_reach_the_known_optimum_of_iris_and_are_not_resampled():
    result = kmeans.fit(load_iris().data, [3], np.ones(150), 0, starts=1000, search=False)[3]
    assert result.scores["inertia"] == pytest.approx(78.85144)
    assert result.resample_options == {"starts": 10}


def test_no_single_row_gains_by_moving_after_the_search():
    x = noise(150, 10)
    model = KMeans(6, random_state=0).fit(x)
    squares, sizes = cdist(x, model.cluster_centers_, "sqeuclidean"), np.bincount(model.labels_)
    own = np.eye(6, dtype=bool)[model.labels_]
    costs = squares * sizes / np.where(own, sizes - 1, sizes + 1)
    assert np.array_equal(costs.argmin(axis=1), model.labels_)


@pytest.mark.parametrize("estimator", [KMeans, FESKMeans])
def test_defaults_match_ten_starts_of_scikit_learn_on_noise(estimator):
    sets = [noise(1000, 10, seed) for seed in range(3)]
    ours = sum(estimator(6, random_state=0).fit(x).inertia_ for x in sets)
    assert ours <= sum(peer.KMeans(6, n_init=10, random_state=0).fit(x).inertia_ for x in sets)


@pytest.mark.parametrize("estimator", [KMeans, FESKMeans])
def test_the_sample_of_large_data_keeps_a_tiny_distant_cluster(estimator):
    truth = np.array([[0, 0], [8, 0], [0, 8], [900, 900]])
    x, _ = make_blobs([30_000, 30_000, 30_000, 2], centers=truth, random_state=0)
    assert all(missed_clusters(estimator(4, random_state=s).fit(x).cluster_centers_, truth) == 0 for s in range(3))


@pytest.mark.parametrize("name", ["s1", "s2", "s3", "s4", "a3", "unbalance", "birch1"])
def test_defaults_find_every_cluster_of_the_public_sets(data_dir, name):
    x = np.loadtxt(data_dir / "benchmarks" / f"{name}.data.gz")
    truth = pd.DataFrame(x).groupby(np.loadtxt(data_dir / "benchmarks" / f"{name}.labels0.gz")).mean()
    for estimator in KMeans, FESKMeans:
        for seed in range(20):
            assert missed_clusters(estimator(len(truth), random_state=seed).fit(x).cluster_centers_, truth) == 0


@pytest.mark.parametrize(
    "estimator",
    [
        KMeans(0),
        KMeans(2, n_init=0),
        KMeans(2, max_iter=1.5),
        KMeans(2, init="best"),
        KMeans(2, init=np.zeros((3, 2))),
        KMeans(5, init=np.zeros((5, 2))),
        FESKMeans(2, decay="never"),
    ],
)
def test_estimators_refuse_bad_arguments(estimator):
    with pytest.raises(InputError):
        estimator.fit(noise(100, 2) > 0)


def test_estimators_take_frames_and_keep_their_names():
    frame = pd.DataFrame(noise(80, 2).astype(np.float32), columns=["lead", "age"])
    model = FESKMeans(3, random_state=0).fit(frame)
    assert list(model.feature_names_in_) == ["lead", "age"]
    assert np.array_equal(model.predict(frame), model.labels_)
    assert model.score(frame) == pytest.approx(-model.inertia_)


@parametrize_with_checks([KMeans(3), KMeans(3, init="random"), FESKMeans(3)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
