"""Values so far beyond all the others that they would decide the scaling, and so the clusters."""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats

GAP_IN_RANGES = 3
# A short scale or a small table leaves wide gaps by chance.
_GAP_AMONG_FEW = 20
_FEWEST_ROWS = 8
_ROWS_PER_EXTREME = 20
_FEWEST_VALUES = 10


class Extreme(NamedTuple):
    """`distance` is from the mean of the other rows, in their standard deviations, and negative below it."""

    row: int
    feature: str
    distance: float


def extreme_distances(values: Floats) -> Floats:
    """Zero, but for the few values that an empty stretch of several times the others' range divides from them.

    A handful of rows at each end may be extreme, or one in a thousand. More than that are a group.
    """
    ordered = np.sort(values[np.isfinite(values)])
    distances, count = np.zeros(len(values)), len(ordered)
    if count < _FEWEST_ROWS:
        return distances
    most = max(1, min(4, count // _ROWS_PER_EXTREME), count // 1000)
    are_few = count < _ROWS_PER_EXTREME or len(np.unique(ordered)) < _FEWEST_VALUES
    gap = _GAP_AMONG_FEW if are_few else GAP_IN_RANGES
    low, high = most, count - 1 - most
    while (reach := gap * (ordered[high] - ordered[low])) > 0:
        if high < count - 1 and ordered[high + 1] - ordered[high] <= reach:
            high += 1
        elif low > 0 and ordered[low] - ordered[low - 1] <= reach:
            low -= 1
        else:
            rest = ordered[low : high + 1]
            beyond = np.isfinite(values) & ((values < rest[0]) | (values > rest[-1]))
            distances[beyond] = (values[beyond] - rest.mean()) / rest.std()
            break
    return distances
