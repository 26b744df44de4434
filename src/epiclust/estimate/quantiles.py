"""Weighted quantiles by group, with Woodruff's intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.estimate.inference import Counts, complete_rows
from epiclust.estimate.survey import Design, Domains, critical_value, estimate_means

QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Quantiles:
    """Arrays of groups × `shares`; `freedom` is by group. Each value and bound is some row's own value."""

    shares: tuple[float, ...]
    value: Floats
    se: Floats
    low: Floats
    high: Floats
    freedom: Floats
    counts: Counts


def estimate_quantiles(design: Design, y: Floats, groups: Ints, shares: Sequence[float] = QUARTILES) -> Quantiles:
    """The least value with at least each share of the weight at or below it. NaN leaves a row out."""
    used = complete_rows(design, groups, y)
    counts = Counts.of(used, groups)
    order = np.flatnonzero(used)[np.argsort(y[used])]
    members = [order[groups[order] == group] for group in range(len(counts.rows))]

    def inverted(wanted: Floats) -> Floats:
        return np.array(
            [_inverse(y[rows], design.row_weights[rows], own) for rows, own in zip(members, wanted, strict=True)]
        )

    value = inverted(np.tile(shares, (len(members), 1)))
    below = estimate_means(design, np.where(used[:, None], y[:, None] <= value[groups], np.nan), groups)
    low, high = inverted(below.low), inverted(below.high)
    freedom = Domains(design, np.maximum(groups, 0)).coverage(used)[1]
    se = (high - low) / (2 * critical_value(freedom)[:, None])
    return Quantiles(tuple(shares), value, se, low, high, freedom, counts)


def _inverse(ascending: Floats, weights: Floats, shares: Floats) -> Floats:
    found = np.full(len(shares), np.nan)
    if len(ascending):
        reached, inside = np.cumsum(weights), (shares >= 0) & (shares <= 1)
        # Equal weights reach a share exactly, and rounding must not carry them to the next value.
        found[inside] = ascending[np.searchsorted(reached / reached[-1], shares[inside] - 1e-12)]
    return found
