"""A canonical form for weighted rows, so that results do not depend on the order of the input."""

import numpy as np

from epiclust.arrays import Floats, Ints


def canonical_order(x: Floats) -> Ints:
    """The permutation that sorts rows lexicographically. Rescaling a column does not change it."""
    order = np.argsort(x[:, 0])
    same = np.diff(x[order, 0]) == 0
    tied = np.r_[same, False] | np.r_[False, same]
    rows = np.sort(order[tied])
    order[tied] = rows[np.lexsort(x[rows].T[::-1])]
    return order


def distinct_rows(x: Floats, weights: Floats) -> tuple[Floats, Floats, Ints]:
    """The distinct rows in canonical order, their summed weights, and each input row's place among them."""
    order = canonical_order(x)
    ordered = x[order]
    first = np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)]
    place = np.empty(len(x), dtype=np.int64)
    place[order] = np.cumsum(first) - 1
    return ordered[first], np.bincount(place, weights), place
