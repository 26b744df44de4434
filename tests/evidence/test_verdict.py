from dataclasses import replace

import numpy as np
import pytest

from epiclust.evidence.contrasts import Comparison, Contrast, compare
from epiclust.evidence.stability import Stability
from epiclust.evidence.verdict import AtK

FLAT = Contrast(observed=0, null_mean=0, null_low=-1, null_high=1, p=1, ratio=1, null_ratio=1)
DEEP = FLAT._replace(observed=6, p=0.025, ratio=0.3)


def at_k(gap, least_stable=0.9, widest=FLAT, nulls=39):
    return AtK(Stability([least_stable], [0]), Comparison(gap, widest, nulls))


@pytest.mark.parametrize(
    ("found", "separate", "distinct"),
    [
        (at_k(DEEP), True, True),
        (at_k(DEEP, least_stable=0.7), True, False),
        (at_k(DEEP._replace(ratio=0.02), least_stable=0.7), True, True),
        (at_k(DEEP._replace(ratio=0.02), least_stable=0.55), True, False),
        (at_k(DEEP, least_stable=None), True, False),
        (at_k(DEEP._replace(ratio=0.8)), True, False),
        (at_k(DEEP._replace(null_ratio=0.35)), True, False),
        (at_k(FLAT, widest=DEEP), False, False),
        (at_k(DEEP._replace(p=0.075)), False, False),
        (at_k(DEEP._replace(observed=1)), False, False),
        (at_k(DEEP, nulls=18), False, False),
        (AtK(Stability([0.9], [0]), None), False, False),
    ],
)
def test_the_standards_for_gaps(found, separate, distinct):
    assert (found.is_separate, found.is_supported) == (separate, distinct)


def test_a_gap_divides_the_rows_if_it_is_nearly_empty_or_if_deep_is_enough():
    assert at_k(FLAT, widest=DEEP._replace(ratio=0.2)).dividing_gap
    assert not at_k(DEEP, widest=DEEP).dividing_gap
    assert replace(at_k(DEEP), deep_is_enough=True).dividing_gap == DEEP


def test_nulls_that_could_not_be_fitted_are_not_counted_as_beaten():
    found = compare({2: [[5, 0.1]] * 2}, [{2: [[0, 1]] * 2}] + [{}] * 38)[2]
    assert (found.narrowest.p, found.nulls) == (0.5, 1)


def test_p_holds_its_level_whichever_k_is_picked():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(20, 5)) * [1, 2, 1, 0.5, 1] + [0, 3, 1, 1, -1]
    sets = [{k: [[value, 1]] * 2 for k, value in enumerate(row)} for row in z]
    smallest = [
        min(found.narrowest.p for found in compare(sets[i], sets[:i] + sets[i + 1 :]).values()) for i in range(20)
    ]
    assert sum(p <= 0.05 for p in smallest) == 1
    assert sum(p <= 0.25 for p in smallest) == 5
