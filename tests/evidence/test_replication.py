import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from epiclust.cluster.procedure import Procedure
from epiclust.evidence.agreement import weighted_rand
from epiclust.evidence.refit import Sample
from epiclust.evidence.replication import Split, fit_halves, halve, summarise_halves

ROWS = 300


def replicate(procedure, sample):
    fits = procedure.fit(sample.x, sample.weights)
    return summarise_halves(fit_halves(procedure, sample, fits), fits)


def two_groups():
    x = np.random.default_rng(0).standard_normal((ROWS, 4))
    x[: ROWS // 2, 0] += 8
    return Sample(x, np.ones(ROWS))


@pytest.mark.parametrize(
    "procedure",
    [
        Procedure("kmeans", (2, 5)),
        Procedure("kmeans", (2, 5), som={}),
        Procedure("flexible", (2, 5)),
        Procedure("ward", (2, 5), {"neighbours": np.column_stack([np.arange(ROWS - 1), np.arange(1, ROWS)])}),
    ],
)
def test_real_groups_replicate_and_their_pieces_do_not(procedure):
    found = replicate(procedure, two_groups())
    assert found[2].score > 0.95
    assert not found[5].reproducible


def test_a_cut_reproduces_across_a_long_cloud_but_not_a_round_one():
    x = np.random.default_rng(0).standard_normal((ROWS, 6))
    procedure = Procedure("kmeans", (2,))
    assert not replicate(procedure, Sample(x, np.ones(ROWS)))[2].reproducible
    assert replicate(procedure, Sample(x * [4, 1, 1, 1, 1, 1], np.ones(ROWS)))[2].reproducible


def test_a_group_seen_in_one_primary_unit_does_not_reproduce():
    x, units = np.random.default_rng(0).standard_normal((ROWS, 4)), np.arange(ROWS) % 6
    x[units == 0, 0] += 10
    procedure = Procedure("kmeans", (2,))
    assert replicate(procedure, Sample(x, np.ones(ROWS)))[2].reproducible
    assert not replicate(procedure, Sample(x, np.ones(ROWS), units=units))[2].reproducible


def test_each_half_gets_one_of_a_stratums_two_units():
    units = np.repeat(np.arange(20), 3)
    first = halve(units, units // 2, np.random.default_rng(0))
    assert np.array_equal(np.bincount(units // 2, first), np.full(10, 3))
    assert set(np.bincount(units, first)) == {0, 3}


def test_shards_and_row_order_change_nothing():
    sample, procedure = two_groups(), Procedure("kmeans", (3, 4))
    backwards = Sample(sample.x[::-1], sample.weights)
    fits = procedure.fit(backwards.x, backwards.weights)
    splits = [split for shard in (1, 0) for split in fit_halves(procedure, backwards, fits, range(shard, 10, 2))]
    assert summarise_halves(splits, fits) == replicate(procedure, sample)


def test_a_half_that_cannot_be_fitted_counts_against_replication():
    assert summarise_halves([Split(0, {2: 1.0}), Split(1, {})], [1, 2])[2].score == 0.5


def test_weighted_agreement_is_that_of_a_large_population():
    rng = np.random.default_rng(0)
    a, times = rng.integers(3, size=100), rng.integers(500, 2000, 100)
    b = np.where(rng.random(100) < 0.7, a, 0)
    expected = adjusted_rand_score(np.repeat(a, times), np.repeat(b, times))
    assert weighted_rand(a, b, times.astype(float)) == pytest.approx(expected, abs=1e-4)
