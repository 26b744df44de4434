"""The observed gaps against those of the nulls, with p-values that allow for trying several k."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats

Measured = dict[int, Sequence[Sequence[float]]]


class Contrast(NamedTuple):
    """A gap's z in the data and in the nulls (mean, central 95%), and its ratio in the data and the nulls."""

    observed: float
    null_mean: float
    null_low: float
    null_high: float
    p: float
    ratio: float
    null_ratio: float


class Comparison(NamedTuple):
    """`nulls` counts those that could be fitted at this k."""

    narrowest: Contrast
    widest: Contrast
    nulls: int


def compare(observed: Measured, nulls: list[Measured]) -> dict[int, Comparison]:
    """Each argument maps k to its `Gaps`. A k that the data or every null lacks is left out."""
    ks = [k for k in sorted(observed) if any(k in null for null in nulls)]
    if not ks:
        return {}
    # A null that could not be fitted at all is not one that the data have beaten.
    nulls = [null for null in nulls if any(k in null for k in ks)]
    absent = np.full((2, 2), np.nan)
    table = np.array([[gaps.get(k, absent) for k in ks] for gaps in (observed, *nulls)])
    narrowest, widest = (_contrasts(table[:, :, gap, 0], table[:, :, gap, 1]) for gap in range(2))
    return {k: Comparison(narrowest[j], widest[j], sum(k in null for null in nulls)) for j, k in enumerate(ks)}


def _contrasts(z: Floats, ratio: Floats) -> list[Contrast]:
    """Both are (1 + nulls) × ks, the data first. Each null competes with the best of all its k."""
    # Centred on the data and the nulls together, which keeps them exchangeable. Below zero there is no gap.
    excess = np.maximum(z, 0) - np.maximum(np.nanmedian(z, axis=0), 0)
    best = np.where(np.isnan(excess), -np.inf, excess).max(axis=1)[1:]
    contrasts = []
    for j in range(z.shape[1]):
        fitted = ~np.isnan(z[1:, j])
        null = z[1:, j][fitted]
        p = (1 + np.sum(best >= excess[0, j])) / len(z)
        low, high = np.quantile(null, [0.025, 0.975])
        values = z[0, j], null.mean(), low, high, p, ratio[0, j], np.median(ratio[1:, j][fitted])
        contrasts.append(Contrast(*map(float, values)))
    return contrasts
