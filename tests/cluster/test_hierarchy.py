import json
from pathlib import Path

import numpy as np
import pytest
from scipy.cluster import hierarchy as scipy_tree
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from epiclust.cluster.fit import RESIDUAL
from epiclust.cluster.trees import hierarchy
from epiclust.errors import InputError
from epiclust.estimators.hierarchical import Hierarchical
from epiclust.parallel import use_threads

AGNES = json.loads((Path(__file__).parents[1] / "fixtures/agnes/agnes.json").read_text())
both_linkages = pytest.mark.parametrize("linkage", ["ward", "flexible"])


def cut(x, k, weights=None, min_size=1, **options):
    weights = np.ones(len(x)) if weights is None else weights
    return hierarchy.fit(x, [k], weights, 0, min_size=min_size, **options)[k]


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def flags():
    return (normal(500, 9) > 0.8).astype(float)


@pytest.mark.parametrize("tree", AGNES["trees"], ids=lambda tree: str(tree["beta"]))
def test_flexible_equals_agnes(tree):
    fit = cut(np.array(AGNES["x"]), 6, linkage="flexible", beta=tree["beta"])
    np.testing.assert_allclose(fit.tree[:, 2], tree["heights"], rtol=0, atol=1e-9)
    assert adjusted_rand_score(fit.labels, tree["labels"]) == 1


def test_flexible_merges_the_closest_pair_of_all():
    fit = cut(np.array([[13.0], [10], [1], [0]]), 1, linkage="flexible")
    assert fit.tree[:, 2].tolist() == [1, 3, 16.125]


def test_flexible_keeps_duplicates():
    assert cut(np.array([[0.0], [0], [4]]), 1, linkage="flexible").tree[:, 2].tolist() == [0, 5]


def test_flexible_without_beta_is_wpgma():
    x = normal(700, 9)
    ours = cut(x, 2, linkage="flexible", beta=0).tree
    np.testing.assert_allclose(ours, scipy_tree.linkage(x / 3, "weighted"), rtol=1e-12)


@pytest.mark.parametrize("shape", [(2, 1), (300, 1), (1000, 7), (129, 4), (40, 200)])
def test_ward_equals_scipy(shape):
    x = normal(*shape)
    np.testing.assert_allclose(cut(x, 2).tree, scipy_tree.ward(x), rtol=1e-9)


@pytest.mark.parametrize("x", [flags(), np.eye(40), np.arange(200.0)[:, None]])
def test_ward_merges_a_cheapest_pair_among_ties(x):
    centres, sizes, alive = list(x), [1] * len(x), set(range(len(x)))
    for a, b, height, size in cut(x, 1).tree:
        a, b = int(a), int(b)
        c, w = np.array(centres)[list(alive)], np.array(sizes)[list(alive)]
        squares = (c**2).sum(1)[:, None] + (c**2).sum(1) - 2 * c @ c.T
        costs = 2 * squares / (1 / w[:, None] + 1 / w)
        np.fill_diagonal(costs, np.inf)
        own = 2 * ((centres[a] - centres[b]) ** 2).sum() / (1 / sizes[a] + 1 / sizes[b])
        assert [costs.min(), own] == pytest.approx([height**2] * 2, abs=1e-8)
        alive = (alive - {a, b}) | {len(sizes)}
        centres.append((sizes[a] * centres[a] + sizes[b] * centres[b]) / size)
        sizes.append(size)


def test_ward_weights_equal_repeated_rows():
    x, times = normal(200, 3), np.random.default_rng(1).integers(1, 4, 200)
    theirs = scipy_tree.ward(x.repeat(times, axis=0))[-199:, 2]
    np.testing.assert_allclose(cut(x, 5, times.astype(float)).tree[:, 2], theirs, rtol=1e-10)


@both_linkages
def test_row_order_and_threads_change_nothing(linkage):
    x = np.random.default_rng(2).integers(0, 3, (1800, 12)).astype(float)
    order = np.random.default_rng(3).permutation(len(x))
    with use_threads(1):
        first = cut(x, 6, linkage=linkage)
    second = cut(x[order], 6, linkage=linkage)
    assert np.array_equal(first.labels[order], second.labels)
    assert np.array_equal(first.tree[:, 2:], second.tree[:, 2:])
    assert scipy_tree.is_valid_linkage(first.tree)
    assert scipy_tree.is_monotonic(first.tree)


@both_linkages
def test_tie_seed_matters_only_among_ties(linkage):
    def agreement(x):
        return adjusted_rand_score(*(cut(x, 6, linkage=linkage, tie_seed=seed).labels for seed in (None, 1)))

    assert agreement(normal(300, 4)) == 1
    assert agreement(flags()) < 0.95


@both_linkages
def test_weightless_rows_have_no_influence(linkage):
    x, weights = normal(120, 3), np.r_[np.ones(100), np.zeros(20)]
    x[100:] *= 9
    labels = cut(x, 4, weights, linkage=linkage).labels
    assert np.array_equal(labels[:100], cut(x[:100], 4, linkage=linkage).labels)
    assert labels.min() == 0


@both_linkages
def test_a_large_offset_changes_nothing(linkage):
    x = np.round(normal(200, 3) * 1024) / 1024
    assert np.array_equal(cut(x + 1e12, 3, linkage=linkage).tree, cut(x, 3, linkage=linkage).tree)


def test_threshold_cuts_as_scipy_does():
    x = normal(200, 3)
    ((k, fit),) = hierarchy.fit(x, [], np.ones(200), 0, threshold=6.0, min_size=1).items()
    theirs = scipy_tree.fcluster(scipy_tree.ward(x), 6.0, "distance")
    assert k == theirs.max()
    assert adjusted_rand_score(fit.labels, theirs) == 1


def test_small_clusters_become_the_residual_group():
    x = np.r_[0, 1, 2, 3, 50, 51, 100, 101, 102, 103.0][:, None]
    fit = cut(x, 3, min_size=4)
    assert fit.labels.tolist() == [0] * 4 + [RESIDUAL] * 2 + [1] * 4
    assert fit.model["centres"].ravel().tolist() == [1.5, 101.5]
    assert cut(x, 3, np.full(10, 2.0), min_size=4).labels.min() == 0
    with pytest.raises(InputError, match="min_size"):
        cut(x, 3, min_size=5)


def test_regions_equal_scikit_learn():
    x, graph = normal(180, 3), grid_to_graph(12, 15)
    children, *_, heights = ward_tree(x, connectivity=graph, return_distance=True)
    tree = cut(x, 5, neighbours=np.column_stack([graph.row, graph.col])).tree
    assert np.array_equal(tree[:, :2], np.sort(children, axis=1))
    np.testing.assert_allclose(tree[:, 2], heights)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.ones((9, 2)), {}, "distinct rows"),
        (normal(100_001, 1), {}, "via_som"),
        (normal(1_000_000, 1), {"linkage": "flexible"}, "via_som"),
        (normal(4, 1), {"neighbours": np.array([[0, 1], [2, 3]])}, "2 separate pieces"),
        (normal(4, 1), {"neighbours": np.array([[0, 4]])}, "outside"),
        (normal(4, 1), {"linkage": "flexible", "beta": 1}, "beta"),
    ],
)
def test_refusals(x, options, message):
    with pytest.raises(InputError, match=message):
        cut(x, 2, **options)


def unweighted(estimator):
    reason = "flexible linkage ignores weights"
    return {"check_sample_weight_equivalence_on_dense_data": reason} if estimator.linkage == "flexible" else {}


@parametrize_with_checks([Hierarchical(), Hierarchical(linkage="flexible")], expected_failed_checks=unweighted)
def test_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("linkage", ["ward", "flexible"])
def test_distances_that_overflow_are_refused(linkage):
    x = np.random.default_rng(0).normal(size=(50, 2))
    x[3, 0] = 1e160
    with pytest.raises(InputError, match="Scale the features"):
        Hierarchical(linkage=linkage).fit(x)


@pytest.mark.parametrize(("name", "value"), [("n_clusters", 0), ("min_size", 1.5), ("beta", None), ("n_jobs", 1.5)])
def test_the_estimator_names_a_bad_argument(name, value):
    with pytest.raises(InputError, match=name):
        Hierarchical(**{name: value}).fit(np.eye(5))
