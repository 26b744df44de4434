import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from epiclust.evidence.agreement import adjusted_rand, consensus, match_clusters, overlap


@pytest.mark.parametrize("seed", range(30))
def test_matching_has_the_overlap_of_scipys(seed):
    rng = np.random.default_rng(seed)
    reference, labels = (rng.integers(-1, rng.integers(1, 12), size=80) for _ in range(2))
    matches, table = match_clusters(reference, labels), overlap(reference, labels)[1:, 1:]
    assert len(set(matches)) == len(matches) == labels.max() + 1
    shared = np.sum((matches[labels] == reference) & (labels >= 0))
    assert shared == table[linear_sum_assignment(-table)].sum()


def test_a_cluster_left_over_gets_a_fresh_number():
    assert match_clusters(np.array([0, 0, 0, 1, 1]), np.array([2, 2, 1, 0, 0])).tolist() == [1, 2, 0]


def test_consensus_is_better_than_its_parts_and_knows_where_it_is_unsure():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 3000, p=[0.5, 0.3, 0.2])
    noisy = [np.where(rng.random(3000) < 0.2, rng.integers(3, size=3000), truth) for _ in range(5)]
    labels, confidence = consensus([rng.permutation(3)[one] for one in noisy], 3)
    assert (labels == truth).mean() > 0.98
    assert confidence == pytest.approx(np.mean([one == labels for one in noisy], axis=0))


def test_finer_and_coarser_partitions_do_not_count_against_a_row():
    truth = np.arange(120) // 40
    labels, confidence = consensus([np.arange(120) // 20, truth, truth // 2, 2 - truth], 3)
    assert adjusted_rand(labels, truth) == 1
    assert (confidence == 1).all()


def test_residual_rows():
    labels, confidence = consensus([np.array([0, 0, 0, 1, 1, -1]), np.array([1, 1, -1, 0, 0, -1])], 2)
    assert labels.tolist() == [0, 0, 0, 1, 1, -1]
    assert confidence.tolist() == [1, 1, 0.5, 1, 1, 0]
    assert consensus([np.full(3, -1)] * 2, 2)[0].tolist() == [-1] * 3


@pytest.mark.parametrize(("n", "k"), [(1, 1), (5, 1), (6, 5), (200, 3), (200_000, 2)])
def test_adjusted_rand_agrees_with_scikit_learn(n, k):
    rng = np.random.default_rng(n)
    a = rng.integers(k, size=n) - 1
    b = np.where(rng.random(n) < 0.6, a, rng.integers(k, size=n))
    assert adjusted_rand(a, b) == pytest.approx(adjusted_rand_score(a, b))
