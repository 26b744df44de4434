"""The one-peaked shape that best fits a column: flat, bounded, skewed or heavy-tailed.

The shapes are tabulated once, so fitting one is a histogram and a product of matrices.
"""

from functools import cache
from itertools import product

import numpy as np

from epiclust.arrays import Floats

# Two tails and the ratio of the two widths.
SHAPE_PARAMETERS = 3
_BINS = 256
# Bins are even in arcsinh, so that they are fine in the body and still reach far into the tails.
_REACH = 4.0
_EDGES = np.sinh(np.linspace(-_REACH, _REACH, _BINS + 1))


def log_densities(values: Floats, weights: Floats) -> Floats:
    """Each value's log density under the likeliest shape."""
    centred = values - np.average(values, weights=weights)
    spread = np.average(np.abs(centred), weights=weights) + 1e-12
    bins = np.clip((np.arcsinh(centred / spread) / _REACH + 1) * _BINS / 2, 0, _BINS - 1).astype(np.int64)
    table = _table()
    return table[np.argmax(table @ np.bincount(bins, weights, _BINS)), bins] - np.log(spread)


@cache
def _table() -> Floats:
    """Shapes × bins. Each has two sides of their own width and tail, mean 0 and a mean deviation near 1."""
    grid = np.sinh(np.linspace(-6, 6, 1201))
    step = np.gradient(grid)
    centres = (_EDGES[1:] + _EDGES[:-1]) / 2
    sizes = np.abs(grid)
    tails = [-(freedom + 1) / 2 * np.log1p(sizes**2 / freedom) for freedom in (2.5, 5, 12)]
    tails += [-((sizes / 1.4) ** power) for power in (1.2, 2, 3, 5, 10, 40)]
    rows = []
    for left, right, stretch in product(range(len(tails)), range(len(tails)), (1, 1.3, 1.8, 3, 6, 30)):
        widths = np.where(grid > 0, stretch, 1)
        density, places = np.exp(np.where(grid > 0, tails[right], tails[left])), grid * widths
        mass = density * step * widths
        places = places - np.average(places, weights=mass)
        places /= np.average(np.abs(places), weights=mass)
        rows += [np.interp(centres, places * scale, density) for scale in (0.96, 1, 1.04)]
    table = np.array(rows) + 1e-5 / (1 + centres**2)
    table = np.log(table / (table @ np.diff(_EDGES))[:, None])
    return np.vstack([table, table[:, ::-1]])
