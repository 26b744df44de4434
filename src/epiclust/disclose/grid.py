"""A grid coarse enough that no cell shows where fewer than five people live."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import shapely

from epiclust.arrays import Floats, Ints
from epiclust.artifacts.estimated import Painted
from epiclust.artifacts.released import Grid
from epiclust.disclose.audit import FEWEST
from epiclust.spatial.geography import Geography

FINEST_METRES = 250
_MOST_ACROSS = 70
_WELL_FILLED, _COVERAGE = 2 * FEWEST, 0.8


@dataclass(frozen=True)
class Bins:
    """`cells` holds each row's cell among `squares`, or −1 if its cell is too thinly peopled to show."""

    side: float
    squares: np.ndarray
    cells: Ints

    def commonest(self, index: Ints) -> Ints:
        """Each cell's commonest group, or one past the last where that group has too few people in it."""
        shown, width = self.cells >= 0, index.max() + 1
        counts = np.bincount(self.cells[shown] * width + index[shown], minlength=len(self.squares) * width).reshape(
            -1, width
        )
        return np.where(counts.max(axis=1) >= FEWEST, counts.argmax(axis=1), width)

    def holding(self, flagged: np.ndarray) -> np.ndarray:
        """Which cells hold enough flagged rows to say so."""
        return np.bincount(self.cells[flagged & (self.cells >= 0)], minlength=len(self.squares)) >= FEWEST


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
    shown = counts >= FEWEST
    cells = np.full(len(xy), -1)
    cells[placed] = np.where(shown, np.cumsum(shown) - 1, -1)[cell][: placed.sum()]
    west, south = corners[shown].real * side, corners[shown].imag * side
    return Bins(side, shapely.box(west, south, west + side, south + side), cells)


def grid_of(places: Geography, by_row: Mapping[str, Painted]) -> Grid:
    bins = bin_points(places.xy)
    painted = {
        name: Painted(
            index=bins.commonest(rows.index),
            flagged=bins.holding(rows.flagged),
            untrained=rows.untrained and (rows.untrained[0], bins.commonest(rows.untrained[1])),
        )
        for name, rows in by_row.items()
    }
    centres = shapely.get_coordinates(shapely.centroid(bins.squares))
    return Grid(side=bins.side, squares=Geography(centres, bins.squares, places.crs, places.layers), painted=painted)
