from dataclasses import replace

import numpy as np
import pytest

from epiclust.errors import InputError
from epiclust.evidence.contrasts import Comparison, Contrast, compare
from epiclust.evidence.stability import Stability
from epiclust.evidence.verdict import VERDICT_ON, AtK, choose_k, judge

FLAT = Contrast(observed=0, null_mean=0, null_low=-1, null_high=1, p=1, ratio=1, null_ratio=1)
DEEP = FLAT._replace(observed=6, p=0.025, ratio=0.3)


def findings(gaps, least_stable=0.9, widest=FLAT, nulls=39):
    return {k: AtK(Stability([least_stable], [0]), Comparison(gap, widest, nulls)) for k, gap in gaps.items()}


def scored(by_k, index, scores):
    return {k: replace(at_k, **{index: scores[k]}) for k, at_k in by_k.items()}


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        (findings({3: DEEP}), "supported"),
        (findings({3: DEEP}, least_stable=0.7), "weak"),
        (findings({3: DEEP._replace(ratio=0.02)}, least_stable=0.7), "supported"),
        (findings({3: DEEP._replace(ratio=0.02)}, least_stable=0.55), "weak"),
        (findings({3: DEEP}, least_stable=None), "weak"),
        (findings({3: DEEP._replace(ratio=0.8)}), "weak"),
        (findings({3: DEEP._replace(null_ratio=0.35)}), "weak"),
        (findings({3: FLAT}, widest=DEEP), "weak"),
        (findings({2: DEEP, 3: FLAT}), "weak"),
        (findings({3: DEEP._replace(p=0.075)}), "none"),
        (findings({3: DEEP._replace(observed=1)}), "none"),
        (findings({3: FLAT}, nulls=18), "untested"),
        (findings({3: DEEP}, nulls=2), "untested"),
        ({3: AtK(Stability([0.9], [0]), None)}, "untested"),
    ],
)
def test_verdict(found, verdict):
    assert VERDICT_ON[judge(found, 3)] == verdict


def test_the_largest_separated_k_overrules_the_index_unless_it_was_asked_for():
    scores = {2: 1.2, 3: 1.1, 4: 0.9}
    found = scored(findings({2: DEEP, 3: DEEP, 4: FLAT}), "davies_bouldin", scores)
    choice = choose_k(found, "davies_bouldin", may_overrule=True)
    assert (choice.k, choice.preferred) == (3, 4)
    assert choose_k(found, "davies_bouldin", may_overrule=False).k == 4
    assert choose_k(scored(findings(dict.fromkeys(scores, FLAT)), "bic", scores), "bic", may_overrule=True).k == 2


def test_nulls_that_could_not_be_fitted_are_not_counted_as_beaten():
    found = compare({2: [[5, 0.1]] * 2}, [{2: [[0, 1]] * 2}] + [{}] * 38)[2]
    assert (found.narrowest.p, found.nulls) == (0.5, 1)


def test_bic_is_refused_where_there_is_none():
    with pytest.raises(InputError, match="no BIC"):
        choose_k(findings({2: FLAT, 3: FLAT}), "bic", may_overrule=False)


def test_p_holds_its_level_whichever_k_is_picked():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(20, 5)) * [1, 2, 1, 0.5, 1] + [0, 3, 1, 1, -1]
    sets = [{k: [[value, 1]] * 2 for k, value in enumerate(row)} for row in z]
    smallest = [
        min(found.narrowest.p for found in compare(sets[i], sets[:i] + sets[i + 1 :]).values()) for i in range(20)
    ]
    assert sum(p <= 0.05 for p in smallest) == 1
    assert sum(p <= 0.25 for p in smallest) == 5
