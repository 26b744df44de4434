"""Classes for a map of one variable."""

from itertools import pairwise

import numpy as np

from epiclust.arrays import Floats, Ints

SHADES = ["#fde9c9", "#fbbf7d", "#ef8548", "#c94730", "#7f1919"]


def fifths(values: Floats) -> tuple[Ints, list[str]]:
    """Each value's class (−1 for a gap), and the classes' ranges. A few distinct values are each a class."""
    distinct = np.unique(values[~np.isnan(values)])
    edges = np.unique(np.nanpercentile(values, np.linspace(0, 100, len(SHADES) + 1)))

    def short(value: float) -> str:
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"

    if len(distinct) <= len(SHADES):
        classes, labels = np.searchsorted(distinct, values), list(map(short, distinct))
    else:
        classes, labels = (
            np.searchsorted(edges[1:-1], values),
            [f"{short(low)} to {short(high)}" for low, high in pairwise(edges)],
        )
    return np.where(np.isnan(values), -1, classes), labels
