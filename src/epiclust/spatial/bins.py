"""A grid coarse enough that no cell shows where fewer than five people live."""

from dataclasses import dataclass

import numpy as np
import shapely

from epiclust.arrays import Floats, Ints
from epiclust.evaluate.privacy import SMALLEST_COUNT

FINEST_METRES = 250
MIXED = -1
_MOST_ACROSS = 70
_WELL_FILLED, _COVERAGE = 2 * SMALLEST_COUNT, 0.8


@dataclass(frozen=True)
class Bins:
    """`cells` holds each row's cell among `squares`, or −1 if its cell is too thinly peopled to show."""

    side: float
    squares: np.ndarray
    cells: Ints

    def commonest(self, index: Ints) -> Ints:
        """Each cell's commonest group, or MIXED where that group has too few people in it."""
        shown, width = self.cells >= 0, index.max() + 1
        counts = np.bincount(self.cells[shown] * width + index[shown], minlength=len(self.squares) * width).reshape(
            -1, width
        )
        return np.where(counts.max(axis=1) >= SMALLEST_COUNT, counts.argmax(axis=1), MIXED)

    def holding(self, flagged: np.ndarray) -> np.ndarray:
        """Which cells hold enough flagged rows to say so."""
        return np.bincount(self.cells[flagged & (self.cells >= 0)], minlength=len(self.squares)) >= SMALLEST_COUNT


def bin_points(xy: Floats) -> Bins:
    """The grid starts at the plane's origin and its side is 250 m times a power of two: neither tells of a row."""
    placed = ~np.isnan(xy[:, 0])
    points = xy[placed] if placed.any() else np.zeros((1, 2))
    extent = np.ptp(np.percentile(points, [1, 99], axis=0), axis=0).max()
    side = FINEST_METRES * 2.0 ** max(0, np.ceil(np.log2(max(extent, 1) / _MOST_ACROSS / FINEST_METRES)))
    while True:
        corners, cell, counts = np.unique(np.floor(points / side) @ [1, 1j], return_inverse=True, return_counts=True)
        if counts[counts >= _WELL_FILLED].sum() >= _COVERAGE * len(points) or side >= extent:
            break
        side *= 2
    shown = counts >= SMALLEST_COUNT
    cells = np.full(len(xy), -1)
    cells[placed] = np.where(shown, np.cumsum(shown) - 1, -1)[cell][: placed.sum()]
    west, south = corners[shown].real * side, corners[shown].imag * side
    return Bins(side, shapely.box(west, south, west + side, south + side), cells)
