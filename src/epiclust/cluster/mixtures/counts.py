"""The family of counts: in each component, a Poisson mean for each column."""

from math import lgamma
from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.mixtures.em import NO_PAIRS, Place
from epiclust.cluster.mixtures.gaps import Presence, add_constant, weight_present
from epiclust.compiled import helper

_LEAST_MEAN = 1e-10


class CountsBlock(NamedTuple):
    """The counts begin at feature `first`. `means` is k × columns."""

    first: int
    present: Ints
    means: Floats


class Counts:
    """`offset` is the part of the log-likelihood that no parameter changes."""

    pairs = NO_PAIRS

    def __init__(self, rows: Floats, weights: Floats) -> None:
        self._presence = Presence(rows)
        counts = np.where(self._presence.known, rows, 0)
        self.columns = np.hstack([counts, self._presence.flags])
        distinct, place = np.unique(counts.ravel(), return_inverse=True)
        log_factorials = np.array([lgamma(count + 1) for count in distinct])
        self.offset = -float(weights @ log_factorials[place].reshape(counts.shape).sum(axis=1))

    def block(self, place: Place, k: int) -> CountsBlock:
        d = self._presence.known.shape[1]
        return CountsBlock(place.column, self._presence.features(place.column + d), np.empty((k, d)))


@helper
def maximise_counts(block: CountsBlock, sums: Floats, out: Floats) -> bool:
    first, present, means = block
    for c in range(len(sums)):
        for j in range(len(present)):
            mean = max(sums[c, first + j] / weight_present(sums[c], present[j]), _LEAST_MEAN)
            means[c, j] = mean
            out[c, first + j] = np.log(mean)
            add_constant(out[c], present[j], -mean)
    return True
