"""Ranks in which equal values share the middle one."""

import numpy as np

from epiclust.arrays import Floats


def mid_ranks(values: Floats, weights: Floats | None = None) -> Floats:
    """For each value, the share of the weight below it plus half of that equal to it."""
    place = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(place, weights) / (len(values) if weights is None else weights.sum())
    return (np.cumsum(shares) - shares / 2)[place]
