"""Ward's method for weighted rows, in memory linear in their number.

Two clusters that are each other's nearest can be merged at once, whatever else is waiting, and a merge
never brings a cluster nearer to a third. So each round merges every such pair, and a neighbour once found
stays valid until it is itself merged. Searches are put off until needed, when fewer clusters are left.
"""

from functools import partial

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.compiled import kernel
from epiclust.parallel import spread

TILE = 128  # rows per transposed block; 20 features of them fit in the first-level cache
GROUP = 4  # queries, and features, that one pass over a block handles
PIECE_WORK = 5_000_000  # squared differences in one thread's piece of a search
BATCH_DIVISOR = 32  # a round searches from at least one cluster in this many
UNKNOWN, MERGED, CHOSEN = -1, -2, -3
# The facts kept of a cluster: 1 / weight, one of its rows, its neighbour's cost, and its own last merge's.
WEIGHT, INVERSE, ROW, COST, FLOOR = range(5)


def tiled(x: Floats) -> tuple[Floats, Floats]:
    """`x` with columns of zeros up to a multiple of GROUP, and the same as tiles.

    A tile holds TILE rows, feature by feature, so that distances to them vectorise.
    """
    n, p = x.shape
    wide = np.zeros((-(-n // TILE) * TILE, -(-p // GROUP) * GROUP))
    wide[:n, :p] = x
    tiles = wide.reshape(-1, TILE, wide.shape[1]).mT.copy()
    return wide[:n], tiles.reshape(len(tiles), -1)


@kernel
def _copy_to_tile(x: Floats, tiles: Floats, row: int) -> None:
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
def _find_nearest(centres: Floats, tiles: Floats, inverse: Floats, nearest: Ints, costs: Floats, queries: Ints) -> None:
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
def _merge_mutual(centres: Floats, tiles: Floats, facts: Floats, nearest: Ints, count: int, merges: Floats) -> int:
    """Merge mutual neighbours, fill their gaps from the end, and return the number of clusters left."""
    place, made = np.empty(count, dtype=np.int64), len(centres) - count
    for a in range(count):
        place[a] = a
    for a in range(count):
        b = nearest[a]
        if b > a and nearest[b] == a:
            facts[WEIGHT, a] += facts[WEIGHT, b]
            facts[INVERSE, a], share = 1 / facts[WEIGHT, a], facts[WEIGHT, b] / facts[WEIGHT, a]
            for feature in range(centres.shape[1]):
                centres[a, feature] += share * (centres[b, feature] - centres[a, feature])
            _copy_to_tile(centres, tiles, a)
            # Rounding must not sort a merge before those that made its parts.
            facts[FLOOR, a] = max(facts[COST, a], facts[FLOOR, a], facts[FLOOR, b])
            merges[made, 0], merges[made, 1], merges[made, 2] = facts[ROW, a], facts[ROW, b], facts[FLOOR, a]
            made += 1
            place[a] = place[b] = nearest[a] = UNKNOWN
            nearest[b] = MERGED
    for gap in range(count - 1, -1, -1):
        if nearest[gap] == MERGED:
            count -= 1
            nearest[gap] = nearest[count]
            for fact in range(len(facts)):
                facts[fact, gap] = facts[fact, count]
            for feature in range(centres.shape[1]):
                centres[gap, feature] = centres[count, feature]
            _copy_to_tile(centres, tiles, gap)
            place[count] = UNKNOWN
    for a in range(count):
        if nearest[a] != UNKNOWN:  # forget a neighbour that was merged or moved
            nearest[a] = place[nearest[a]]
    return count


@kernel
def _choose_queries(nearest: Ints, count: int, queries: Ints) -> int:
    """The clusters that others wait for, topped up with any that lack a neighbour; returns how many."""
    size = 0
    for a in range(count):
        b = nearest[a]
        if b >= 0 and nearest[b] == UNKNOWN:
            queries[size], nearest[b] = b, CHOSEN
            size += 1
    wanted = -(-max(size, 1 + count // BATCH_DIVISOR) // GROUP) * GROUP
    for a in range(count):
        if size == wanted:
            break
        if nearest[a] == UNKNOWN:
            queries[size] = a
            size += 1
    if size == 0:  # ties have left the remembered neighbours in a cycle
        for a in range(count):
            queries[a] = a
        return count
    return size


@kernel
def _run_rounds(
    centres: Floats, tiles: Floats, facts: Floats, nearest: Ints, count: int, merges: Floats, queries: Ints
) -> tuple[int, int]:
    """Merge and search until done, or until a search is worth threads: the clusters left, and its size."""
    while True:
        count = _merge_mutual(centres, tiles, facts, nearest, count, merges)
        if count == 1:
            return count, 0
        size = _choose_queries(nearest, count, queries)
        if size * count * centres.shape[1] > 2 * PIECE_WORK:
            return count, size
        _find_nearest(centres[:count], tiles, facts[INVERSE], nearest, facts[COST], queries[:size])


def ward_merges(x: Floats, weights: Floats) -> Floats:
    """(n − 1) × 3: a row of each of the two clusters merged, and the height, from the lowest up."""
    count = len(x)
    centres, tiles = tiled(x - x[0])
    facts = np.zeros((5, count))
    facts[WEIGHT], facts[INVERSE], facts[ROW] = weights, 1 / weights, np.arange(count)
    nearest, queries, merges = np.full(count, UNKNOWN), np.arange(count), np.empty((count - 1, 3))
    while True:
        count, size = _run_rounds(centres, tiles, facts, nearest, count, merges, queries)
        if count == 1:
            break
        step = GROUP * max(8, PIECE_WORK // (GROUP * centres[:count].size))
        search = partial(_find_nearest, centres[:count], tiles, facts[INVERSE], nearest, facts[COST])
        spread(search, (queries[start : min(start + step, size)] for start in range(0, size, step)))
    merges = merges[np.argsort(merges[:, 2], kind="stable")]
    merges[:, 2] = np.sqrt(2 * merges[:, 2])
    return merges
