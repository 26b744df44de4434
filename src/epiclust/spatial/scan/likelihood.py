"""Kulldorff's log likelihood ratio, and a bound that spares most of its logarithms.

A zone splits the cases into those inside and outside it, and in the Bernoulli model the controls too. The ratio is
the sum over these two or four cells of observed × log(observed / expected).
"""

from typing import NamedTuple

import numpy as np

from epiclust.cluster.kernels.lanes import inner

# One case is no cluster, however few were expected.
LEAST_CASES = 2
_OUT_OF_REACH = 1e30


class Totals(NamedTuple):
    """Over the whole map. `tested` is 0 in the Poisson model. `sign` is 1 for high rates and −1 for low ones."""

    cases: float
    tested: float
    sign: float


@inner
def _cell(observed: float, expected: float) -> float:
    return observed * np.log(observed / expected) if observed > 1e-9 and expected > 0 else 0.0


@inner
def ratio_above(floor: float, cases: float, expected: float, tested: float, totals: Totals) -> float:
    """A zone's log likelihood ratio if that is above `floor`, and otherwise 0 or the ratio."""
    excess = totals.sign * (cases - expected)
    if excess <= 1e-9 * expected or (totals.sign > 0 and cases < LEAST_CASES):
        return 0.0
    outside = totals.cases - expected
    if totals.tested == 0:
        # Pearson's chi-square is never below the ratio.
        if excess * excess * totals.cases < floor * expected * outside:
            return 0.0
        return _cell(cases, expected) + _cell(totals.cases - cases, outside)
    others = totals.tested - tested
    if excess * excess * (1 / expected + 1 / outside + 1 / abs(tested - expected) + 1 / abs(others - outside)) < floor:
        return 0.0
    of_cases = _cell(cases, expected) + _cell(totals.cases - cases, outside)
    return of_cases + _cell(tested - cases, tested - expected) + _cell(others - totals.cases + cases, others - outside)


@inner
def _curvature(expected: float, direction: float, ceiling: float) -> float:
    """A cell that moves by d adds at most d² / 2 times this to a ratio that is below `ceiling`."""
    inverse = 1 / expected
    return inverse if direction > 0 else inverse * (1 + min(1.0, np.sqrt(2 * ceiling * inverse)))


@inner
def reach(expected: float, tested: float, totals: Totals, ceiling: float) -> float:
    """For any b up to `ceiling`, a zone whose excess is under √b times this has a ratio under b."""
    outside = totals.cases - expected
    if expected <= 0 or outside <= 0:
        return _OUT_OF_REACH
    curvature = _curvature(expected, totals.sign, ceiling) + _curvature(outside, -totals.sign, ceiling)
    if totals.tested > 0:
        controls = tested - expected
        other_controls = totals.tested - tested - outside
        if controls <= 0 or other_controls <= 0:
            return _OUT_OF_REACH
        curvature += _curvature(controls, -totals.sign, ceiling) + _curvature(other_controls, totals.sign, ceiling)
    return np.sqrt(2 / curvature)
