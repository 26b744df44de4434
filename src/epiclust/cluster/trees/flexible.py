"""Lance and Williams' flexible-beta linkage on the average Euclidean distance.

The distances depend on the order of the merges, so the closest pair of all is merged each time. A cluster's
row of the matrix holds its distances to the clusters older than itself. A merge therefore writes one row
and no column, and a row's minimum can only rise: it is looked for again only when it might be the least.
"""

from functools import partial

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.kernels.lanes import WIDTH, root, store, tile_squares, times
from epiclust.cluster.kernels.tiles import tiled
from epiclust.cluster.rows import plain
from epiclust.compiled import kernel
from epiclust.parallel import spread

PIECE_ROWS = 256
# Rows a power of two apart would make a column's entries evict each other from the cache.
_STAGGER = 8


@kernel(_nrt=False)
def _fill_distances(x: Floats, tiles: Floats, distances: Floats, first: int) -> None:
    """One piece of the rows of `distances`, which are padded to whole tiles."""
    scale = 1 / x.shape[1]
    for row in range(first, min(first + PIECE_ROWS, len(x))):
        for tile in range(len(tiles)):
            squares = tile_squares(tiles, tile, x, row)
            store(distances, row * distances.shape[1] + tile * WIDTH, root(times(squares, scale)))


@kernel
def _first_least(values: Floats, among: Ints, count: int) -> int:
    least, place = np.inf, 0
    for position in range(count):
        value = values[np.uint64(among[position])]
        if value < least:
            least, place = value, position
    return place


@kernel
def _merge_closest(distances: Floats, alpha: float, alive: Ints, born: Ints, merges: Floats) -> None:
    """`alive` lists the clusters' rows from the oldest on; `born` is the step that last changed each."""
    n = len(distances)
    nearest, bound = np.empty(n, dtype=np.int64), np.empty(n)
    for row in range(n):
        nearest[row] = _first_least(distances[row], alive, row)
        bound[row] = distances[row, nearest[row]] if row else np.inf
    for step in range(1, n):
        count = n - step + 1
        while True:
            position = _first_least(bound, alive, count)
            a = alive[position]
            b = nearest[a]
            if born[b] < born[a] or born[b] == 0:
                break
            nearest[a] = alive[_first_least(distances[a], alive, position)]
            bound[a] = distances[a, nearest[a]] if position else np.inf
        height, left, least = bound[a], 0, np.inf
        merges[step - 1, 0], merges[step - 1, 1], merges[step - 1, 2] = a, b, height
        born_a, born_b = born[a], born[b]
        for position in range(count):
            other = alive[position]
            if other != a and other != b:
                to_a = distances[other, a] if born[other] > born_a else distances[a, other]
                to_b = distances[other, b] if born[other] > born_b else distances[b, other]
                # α·to_a + α·to_b + β·height, in a form that rounding cannot take below the height.
                distance = height + alpha * ((to_a - height) + (to_b - height))
                distances[a, other] = distance
                if distance < least:
                    least, nearest[a] = distance, other
                alive[left] = other
                left += 1
        alive[left], bound[a] = a, least
        born[a], born[b] = step, n


def flexible_merges(x: Floats, beta: float) -> Floats:
    """(n − 1) × 3: a row of each of the two clusters merged, and the height, from the lowest up."""
    n = len(x)
    x = plain(x)
    tiles = tiled(x)
    distances = np.empty((n, len(tiles) * WIDTH + _STAGGER))
    merges = np.empty((n - 1, 3))
    spread(partial(_fill_distances, x, tiles, distances), range(0, n, PIECE_ROWS))
    _merge_closest(distances, (1 - beta) / 2, np.arange(n), np.zeros(n, dtype=np.int64), merges)
    return merges
