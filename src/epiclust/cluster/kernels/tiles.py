"""Nearest-centre searches by brute force, a tile of points at a time. Ties go to the lowest index.

Distances are sums of squared differences. The usual ‖x‖² − 2x·c + ‖c‖² loses small distances between
large values.
"""

from typing import Any

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.kernels import lanes
from epiclust.cluster.kernels.lanes import WIDTH
from epiclust.compiled import inner, kernel

# Finite, so that arithmetic on unused lanes is harmless, but with an infinite square.
FAR_AWAY = 1e200
_DOUBLES_IN_CACHE_LINE = 8
_TURNS_AHEAD = 4


@kernel
def tiled(points: Floats) -> Floats:
    """The points as tiles × features × `WIDTH`."""
    tiles = np.empty(((len(points) + WIDTH - 1) // WIDTH, points.shape[1], WIDTH))
    for i in range(len(tiles) * WIDTH):
        for j in range(points.shape[1]):
            tiles[i // WIDTH, j, i % WIDTH] = points[i, j] if i < len(points) else FAR_AWAY
    return tiles


def aligned(values: Floats) -> Floats:
    """A copy that starts on a cache line, so that no strip of lanes lies across two."""
    spare = np.empty(values.size + _DOUBLES_IN_CACHE_LINE)
    start = -spare.ctypes.data // spare.itemsize % _DOUBLES_IN_CACHE_LINE
    spare[start : start + values.size] = values.ravel()
    return spare[start : start + values.size].reshape(values.shape)


def untiled(tiles: Floats, count: int) -> Floats:
    return tiles.transpose(0, 2, 1).reshape(-1, tiles.shape[1])[:count].copy()


@inner
def gather(x: Floats, rows: Ints, start: int, stop: int, tile: Floats) -> None:
    """Transpose the next `WIDTH` of x[rows[start:stop]] into `tile`. Spare lanes repeat the last row."""
    last = stop - 1
    for lane in range(0, WIDTH, 4):
        at = start + lane
        a, b = rows[min(at, last)], rows[min(at + 1, last)]
        c, d = rows[min(at + 2, last)], rows[min(at + 3, last)]
        for j in range(x.shape[1]):
            lanes.store_together(tile, j * WIDTH + lane, (x[a, j], x[b, j], x[c, j], x[d, j]))


@inner
def fetch_row(x: Floats, row: int) -> None:
    """Start to load a row that will soon be needed."""
    for j in range(0, x.shape[1], _DOUBLES_IN_CACHE_LINE):
        lanes.prefetch(x, row * x.shape[1] + j)
    lanes.prefetch(x, (row + 1) * x.shape[1] - 1)


@inner
def admit(standings: Any, squares: Any, centre: int) -> Any:
    """For each lane, the nearest centre so far and the two smallest squares, after one more centre."""
    label, first, second = standings
    second = lanes.lesser(lanes.greater(squares, first), second)
    return lanes.if_less(squares, first, centre, label), lanes.lesser(squares, first), second


@inner
def scan(tile: Floats, centres: Floats, count: int) -> Any:
    """For each lane: the nearest of the first `count` centres, and the two smallest squared distances."""
    standings = lanes.filled(0.0), lanes.filled(np.inf), lanes.filled(np.inf)
    for centre in range(count):
        standings = admit(standings, lanes.tile_squares(tile, 0, centres, centre), centre)
    return standings


@kernel
def find_nearest(x: Floats, centres: Floats, labels: Ints, first: Floats, second: Floats) -> None:
    """Fill in each row's nearest centre, and its squared distances to the nearest two."""
    tile, found = np.empty((x.shape[1], WIDTH)), np.empty((3, WIDTH))
    rows = np.empty(WIDTH, np.int64)
    for start in range(0, len(x), WIDTH):
        count = min(WIDTH, len(x) - start)
        for lane in range(count):
            rows[lane] = start + lane
        gather(x, rows, np.int64(0), count, tile)
        label, nearest, next_nearest = scan(tile, centres, len(centres))
        lanes.store(found, 0, label)
        lanes.store(found, WIDTH, nearest)
        lanes.store(found, 2 * WIDTH, next_nearest)
        for lane in range(count):
            labels[start + lane] = int(found[0, lane])
            first[start + lane] = found[1, lane]
            second[start + lane] = found[2, lane]


@inner
def nearest_in_turn(tiles: Floats, x: Floats, order: Ints, turn: int) -> int:
    """The tiled point nearest to x[order[turn]], for methods whose centres move after every row."""
    fetch_row(x, order[min(turn + _TURNS_AHEAD, len(order) - 1)])
    best, best_tile = lanes.filled(np.inf), lanes.filled(0.0)
    for tile in range(len(tiles)):
        squares = lanes.tile_squares(tiles, tile, x, order[turn])
        best_tile = lanes.if_less(squares, best, tile, best_tile)
        best = lanes.lesser(squares, best)
    points = lanes.multiply_add(best_tile, WIDTH, lanes.lane_numbers())
    return int(lanes.lowest(lanes.if_less(lanes.lowest(best), best, np.inf, points)))


@inner
def pull_towards(tiles: Floats, point: int, x: Floats, row: int, rate: float) -> None:
    """Move a tiled point the share `rate` of the way to a row."""
    tile, lane = point // WIDTH, point % WIDTH
    for j in range(x.shape[1]):
        tiles[tile, j, lane] += rate * (x[row, j] - tiles[tile, j, lane])
