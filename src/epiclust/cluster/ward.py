"""Ward's method for weighted rows, in memory linear in their number.

Two clusters that are each other's nearest can be merged at once, whatever else is waiting, and a merge
never brings a cluster nearer to a third. So each round merges every such pair, and a neighbour once found
stays valid until it is itself merged.
"""

from functools import partial

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.compiled import kernel
from epiclust.parallel import spread

TILE = 128  # rows per transposed block; 20 features of them fit in the first-level cache
GROUP = 4  # queries, and features, that one pass over a block handles
PIECE_WORK = 20_000_000  # squared differences in one thread's piece of a search
UNKNOWN, MERGED = -1, -2


def padded(x: Floats) -> Floats:
    """A copy of `x` with columns of zeros up to a multiple of GROUP."""
    wide = np.zeros((len(x), -(-x.shape[1] // GROUP) * GROUP))
    wide[:, : x.shape[1]] = x
    return wide


def empty_tiles(x: Floats) -> Floats:
    return np.zeros((-(-len(x) // TILE), x.shape[1] * TILE))


@kernel
def fill_tiles(x: Floats, tiles: Floats) -> None:
    """Each tile holds TILE rows, feature by feature, so that distances to them vectorise."""
    for row in range(len(x)):
        for feature in range(x.shape[1]):
            tiles[row // TILE, feature * TILE + row % TILE] = x[row, feature]


@kernel(inline="always")
def _four(x: Floats, row: int, start: int) -> tuple[float, ...]:
    return x[row, start], x[row, start + 1], x[row, start + 2], x[row, start + 3]


@kernel(fastmath={"contract"})
def _add_squares(total: float, a: tuple[float, ...], b: tuple[float, ...]) -> float:
    d0, d1, d2, d3 = a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]
    return total + d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3


@kernel
def tile_squares(x: Floats, queries: Ints, first: int, tile: Floats, out: Floats) -> None:
    """Squared distances from the GROUP rows `queries[first:]` to a tile's rows, one run of TILE each."""
    last = len(queries) - 1
    for j in range(GROUP * TILE):
        out[j] = 0.0
    for start in range(0, x.shape[1], GROUP):
        a = _four(x, queries[first], start)
        b = _four(x, queries[min(first + 1, last)], start)
        c = _four(x, queries[min(first + 2, last)], start)
        d = _four(x, queries[min(first + 3, last)], start)
        block = tile[start * TILE :]
        for j in range(TILE):
            other = block[j], block[j + TILE], block[j + 2 * TILE], block[j + 3 * TILE]
            out[j] = _add_squares(out[j], other, a)
            out[j + TILE] = _add_squares(out[j + TILE], other, b)
            out[j + 2 * TILE] = _add_squares(out[j + 2 * TILE], other, c)
            out[j + 3 * TILE] = _add_squares(out[j + 3 * TILE], other, d)


@kernel
def _find_nearest(
    centres: Floats, tiles: Floats, inverse: Floats, nearest: Ints, costs: Floats, queries: Ints
) -> None:
    """The cheapest partner of each query; of equals, the first. `inverse` is 1 / weight."""
    squares = np.empty(GROUP * TILE)
    for query in queries:
        costs[query] = np.inf
    for start in range(0, len(centres), TILE):
        tile, others = tiles[start // TILE], inverse[start:]
        width = min(TILE, len(centres) - start)
        for first in range(0, len(queries), GROUP):
            tile_squares(centres, queries, first, tile, squares)
            for member in range(min(GROUP, len(queries) - first)):
                query, run = queries[first + member], squares[member * TILE :]
                own, best = inverse[query], costs[query]
                # Most tiles hold nothing better, and this test of that needs no division.
                limit, hopeful = best * (1 + 1e-15), 0
                for j in range(width):
                    hopeful += run[j] < limit * (own + others[j])
                if hopeful:
                    for j in range(width):
                        cost = run[j] / (own + others[j])
                        if cost < best and start + j != query:
                            best = cost
                            nearest[query] = start + j
                    costs[query] = best


@kernel
def _merge_mutual(
    centres: Floats, weights: Floats, rows: Ints, nearest: Ints, costs: Floats, floors: Floats, merges: Floats
) -> int:
    """Merge mutual neighbours into `merges`, close the gaps, and return the number of clusters left."""
    count, made = len(centres), 0
    place = np.empty(count, dtype=np.int64)
    left = 0
    for a in range(count):
        b = nearest[a]
        if b == MERGED:
            continue
        place[a] = left
        if b > a and nearest[b] == a:
            weights[a] += weights[b]
            share = weights[b] / weights[a]
            for feature in range(centres.shape[1]):
                centres[a, feature] += share * (centres[b, feature] - centres[a, feature])
            # Rounding must not sort a merge before those that made its parts.
            floors[a] = max(costs[a], floors[a], floors[b])
            merges[made, 0], merges[made, 1], merges[made, 2] = rows[a], rows[b], floors[a]
            made += 1
            place[a] = place[b] = UNKNOWN
            nearest[b] = MERGED
        left += 1
    left = 0
    for a in range(count):
        if nearest[a] != MERGED:
            nearest[left] = UNKNOWN if nearest[a] == UNKNOWN else place[nearest[a]]
            # A negative cost marks a new cluster.
            costs[left] = -1.0 if place[a] == UNKNOWN else costs[a]
            weights[left], rows[left], floors[left] = weights[a], rows[a], floors[a]
            for feature in range(centres.shape[1]):
                centres[left, feature] = centres[a, feature]
            left += 1
    return left


def _worth_searching(nearest: Ints, costs: Floats) -> Ints:
    """New clusters, and those that lost their neighbour while another waits for them."""
    wanted = costs < 0
    wanted[nearest[nearest >= 0]] = True
    return np.flatnonzero(wanted & (nearest == UNKNOWN))


def ward_merges(x: Floats, weights: Floats) -> Floats:
    """(n − 1) × 3: a row of each of the two clusters merged, and the height, from the lowest up."""
    count = len(x)
    centres, weights = padded(x - x[0]), weights.copy()
    tiles, rows, floors = empty_tiles(centres), np.arange(count), np.zeros(count)
    nearest, costs = np.full(count, UNKNOWN), np.full(count, -1.0)
    merges = np.empty((count - 1, 3))
    while count > 1:
        live = centres[:count]
        queries = _worth_searching(nearest[:count], costs[:count])
        if not len(queries):  # ties have left the remembered neighbours in a cycle
            queries = np.arange(count)
        fill_tiles(live, tiles)
        step = GROUP * max(32, PIECE_WORK // (GROUP * live.size))
        search = partial(_find_nearest, live, tiles, 1 / weights[:count], nearest, costs)
        spread(search, (queries[start : start + step] for start in range(0, len(queries), step)))
        count = _merge_mutual(live, weights, rows, nearest, costs, floors, merges[len(x) - count :])
    merges = merges[np.argsort(merges[:, 2], kind="stable")]
    merges[:, 2] = np.sqrt(2 * merges[:, 2])
    return merges
