"""The family of independent measurements: in each component, a normal distribution for each column."""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.mixtures.em import LOG_2PI, NO_PAIRS, Place
from epiclust.cluster.mixtures.gaps import Presence, add_constant, weight_present
from epiclust.compiled import helper

_LEAST_VARIANCE = 1e-4


class MeasurementsBlock(NamedTuple):
    """`means` and `variances` (k × columns) are those of the standardised values, which begin at feature `first`."""

    first: int
    present: Ints
    variance_floors: Floats
    means: Floats
    variances: Floats


class Measurements:
    """Values are standardised by `centre` and `scale`, which takes `offset` out of the log-likelihood."""

    pairs = NO_PAIRS

    def __init__(self, rows: Floats, weights: Floats) -> None:
        self._presence = Presence(rows)
        known = self._presence.known
        totals = weights @ known
        self.centre = weights @ np.where(known, rows, 0) / totals
        offsets = np.where(known, rows - self.centre, 0)
        spread = np.sqrt(weights @ offsets**2 / totals)
        self.scale = np.where(spread > 0, spread, 1)
        self.offset = -float(totals @ np.log(self.scale))
        values = offsets / self.scale
        self.columns = np.hstack([values, values**2, self._presence.flags])
        floors = [_variance_floor(column[has], weights[has]) for column, has in zip(values.T, known.T, strict=True)]
        self._floors = np.array(floors, dtype=np.float64)

    def block(self, place: Place, k: int) -> MeasurementsBlock:
        d = len(self.centre)
        present = self._presence.features(place.column + 2 * d)
        return MeasurementsBlock(place.column, present, self._floors, np.empty((k, d)), np.empty((k, d)))


def _variance_floor(values: Floats, weights: Floats) -> float:
    """A component on one repeated value would have unbounded density, so commoner repeats get a higher floor."""
    place = np.unique(values, return_inverse=True)[1]
    commonest = np.bincount(place, weights).max() / weights.sum()
    return max(_LEAST_VARIANCE, commonest**2)


@helper
def maximise_measurements(block: MeasurementsBlock, sums: Floats, out: Floats) -> bool:
    first, present, floors, means, variances = block
    d = len(floors)
    for c in range(len(sums)):
        for j in range(d):
            count = weight_present(sums[c], present[j])
            mean = sums[c, first + j] / count
            variance = max(sums[c, first + d + j] / count - mean * mean, floors[j])
            means[c, j] = mean
            variances[c, j] = variance
            out[c, first + j] = mean / variance
            out[c, first + d + j] = -0.5 / variance
            add_constant(out[c], present[j], -(mean * mean / variance + np.log(variance) + LOG_2PI) / 2)
    return True
