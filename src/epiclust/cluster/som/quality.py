"""What a trained map shows: its U-matrix, hits and errors, and how many clusters it suggests."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.centres import two_nearest
from epiclust.cluster.kernels.lanes import square
from epiclust.cluster.kernels.union_find import find_root
from epiclust.cluster.rows import plain
from epiclust.cluster.som.grid import unit_neighbours
from epiclust.cluster.som.training import Som
from epiclust.compiled import kernel

# A basin counts if the lowest pass out of it is this many times as high as its floor, and it is not tiny.
# On a chain of units any one chance gap is a pass, so it must be higher.
_RIDGE, _RIDGE_ON_CHAIN = 1.3, 2.5
_LEAST_SHARE, _LEAST_UNITS = 0.01, 3


@dataclass(frozen=True)
class SomQuality:
    """`units` is each row's nearest unit, `u_matrix` each unit's median distance to its neighbours, and
    `hits` its count of rows.

    The quantisation error is the weighted mean distance from a row to its unit. The topographic error is the
    weighted share of rows whose two nearest units are not neighbours.
    """

    units: Ints
    u_matrix: Floats
    hits: Ints
    quantisation_error: float
    topographic_error: float
    suggested_k: int


@kernel(_nrt=False)
def _mark_folds(x: Floats, codebook: Floats, neighbours: Ints, units: Ints, second: Floats, folded: Floats) -> None:
    for i in range(len(x)):
        folded[i] = 1.0
        for side in range(neighbours.shape[1]):
            neighbour = neighbours[units[i], side]
            if neighbour >= 0 and square(x, i, codebook, neighbour) <= second[i]:
                folded[i] = 0.0
                break


def describe_som(som: Som, x: Floats, weights: Floats) -> SomQuality:
    x = plain(x)
    codebook = plain(som.codebook)
    units, first, second = two_nearest(x, codebook)
    hits = np.bincount(units, minlength=len(codebook))
    error = float(np.average(np.sqrt(first), weights=weights))
    if len(codebook) == 1:
        return SomQuality(units, np.zeros(1), hits, error, 0.0, 1)
    neighbours = unit_neighbours(som.shape, som.grid)
    folded = np.empty(len(x))
    _mark_folds(x, codebook, neighbours, units, second, folded)
    gaps = np.where(neighbours >= 0, np.linalg.norm(codebook[neighbours] - codebook[:, None], axis=2), np.nan)
    u_matrix = np.nanmedian(gaps, axis=1)
    shares = np.bincount(units, weights, len(codebook)) / weights.sum()
    basins = _count_basins(u_matrix, gaps, neighbours, shares, _RIDGE if min(som.shape) > 1 else _RIDGE_ON_CHAIN)
    return SomQuality(units, u_matrix, hits, error, float(np.average(folded, weights=weights)), basins)


def _count_basins(u_matrix: Floats, gaps: Floats, neighbours: Ints, shares: Floats, ridge: float) -> int:
    """Flood the U-matrix, and count the meetings of two basins that both lie well below the pass."""
    unit, side = np.nonzero(neighbours > np.arange(len(neighbours))[:, None])
    other = neighbours[unit, side]
    passes = np.maximum(gaps[unit, side], np.maximum(u_matrix[unit], u_matrix[other]))
    edges = np.argsort(passes, kind="stable")
    # A basin's share of the weight, its units that have any, and its heights summed by share.
    holdings = np.column_stack([shares, shares > 0, shares * u_matrix])
    return int(_flood(np.column_stack([unit, other])[edges], passes[edges] / ridge, holdings, np.arange(len(shares))))


@kernel(_nrt=False)
def _flood(edges: Ints, floors: Floats, holdings: Floats, parent: Ints) -> int:
    count = 1
    for edge in range(len(edges)):
        a, b = find_root(parent, edges[edge, 0]), find_root(parent, edges[edge, 1])
        if a == b:
            continue
        distinct = True
        for basin in (a, b):
            share, units, heights = holdings[basin, 0], holdings[basin, 1], holdings[basin, 2]
            distinct &= share >= _LEAST_SHARE and units >= _LEAST_UNITS and heights < floors[edge] * share
        count += distinct
        parent[b] = a
        for column in range(3):
            holdings[a, column] += holdings[b, column]
    return count
