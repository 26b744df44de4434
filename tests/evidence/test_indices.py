import numpy as np
import pytest
from sklearn import metrics

from epiclust.evidence import indices


def silhouette(x, labels, weights):
    return indices.silhouettes(x, [labels], weights)[0]


ORACLES = [
    (indices.davies_bouldin, metrics.davies_bouldin_score),
    (indices.calinski_harabasz, metrics.calinski_harabasz_score),
    (silhouette, metrics.silhouette_score),
]


def labelled(n=150):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=n)
    return rng.normal(size=(n, 3)) + labels[:, None], labels


@pytest.mark.parametrize(("index", "oracle"), ORACLES)
def test_weights_equal_repeated_rows_in_scikit_learn(index, oracle):
    x, labels = labelled()
    counts = np.random.default_rng(1).integers(4, size=len(x))
    expected = oracle(np.repeat(x, counts, axis=0), np.repeat(labels, counts))
    assert index(x, labels, counts.astype(float)) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("index", "oracle"), ORACLES)
def test_residual_rows_missing_labels_and_a_large_offset_do_not_matter(index, oracle):
    x, labels = labelled()
    kept = labels != 1
    found = index(x + 1e12, np.where(kept, labels, -1), np.ones(len(x)))
    assert found == pytest.approx(oracle(x[kept], labels[kept]), rel=1e-3)


@pytest.mark.parametrize("label", [0, -1])
@pytest.mark.parametrize("index", [index for index, _ in ORACLES])
def test_undefined_without_two_clusters(index, label):
    x, _ = labelled()
    assert np.isnan(index(x, np.full(len(x), label), np.ones(len(x))))


def test_sampled_silhouette_is_close_and_ignores_row_order():
    x, labels = labelled(3000)
    found = silhouette(x, labels, np.ones(3000))
    assert found == pytest.approx(metrics.silhouette_score(x, labels), abs=0.02)
    assert found == silhouette(x[::-1], labels[::-1], np.ones(3000))
