"""Ward's method for weighted rows, in memory linear in their number.

Two clusters that are each other's nearest can be merged at once, whatever else is waiting, and a merge
never brings a cluster nearer to a third. So each round merges every such pair, and a neighbour once found
stays valid until it is itself merged. Searches are put off until needed, when fewer clusters are left.
"""

from functools import partial

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.kernels import lanes
from epiclust.cluster.kernels.lanes import WIDTH
from epiclust.cluster.kernels.tiles import FAR_AWAY, tiled
from epiclust.cluster.rows import plain
from epiclust.compiled import inner, kernel
from epiclust.parallel import spread

LEAST_PIECE = 32  # queries that share each tile while it is in the cache
PIECE_WORK = 5_000_000  # squared differences in one thread's piece of a search
LEAST_BATCH, BATCH_DIVISOR = 4, 32  # a round searches from this many clusters, and one more in this many
UNKNOWN, MERGED, CHOSEN = -1, -2, -3
# The facts kept of a cluster: 1 / weight, one of its rows, its neighbour's cost, and its own last merge's.
WEIGHT, INVERSE, ROW, COST, FLOOR = range(5)


@inner
def _copy_to_tile(x: Floats, tiles: Floats, row: int) -> None:
    for feature in range(x.shape[1]):
        tiles[row // WIDTH, feature, row % WIDTH] = x[row, feature]


@kernel(_nrt=False)
def _find_nearest(centres: Floats, tiles: Floats, inverse: Floats, nearest: Ints, costs: Floats, queries: Ints) -> None:
    """The cheapest partner of each query; of equals, the first. `inverse` is 1 / weight."""
    for query in queries:
        costs[query] = np.inf
    for start in range(0, len(centres), WIDTH):
        for query in queries:
            squares = lanes.tile_squares(tiles, start // WIDTH, centres, np.uint64(query))
            inverses = lanes.plus(lanes.load(inverse, start), inverse[query])
            # Most tiles hold nothing better, and this test of that needs no division.
            if not lanes.not_above(squares, lanes.times(inverses, costs[query] * (1 + 1e-15))):
                continue
            from_self = lanes.minus(lanes.lane_numbers(), query - start)
            offers = lanes.if_less(lanes.times(from_self, from_self), 1.0, np.inf, lanes.divided(squares, inverses))
            least = lanes.lowest(offers)
            if least < costs[query]:
                costs[query] = least
                nearest[query] = start + lanes.lowest_bit(lanes.not_above(offers, lanes.filled(least)))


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
            place[count], tiles[count // WIDTH, 0, count % WIDTH] = UNKNOWN, FAR_AWAY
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
    wanted = max(size, LEAST_BATCH + count // BATCH_DIVISOR)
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
    centres = plain(x - x[0])
    tiles = tiled(centres)
    facts = np.zeros((5, len(tiles) * WIDTH))
    facts[: ROW + 1, :count] = weights, 1 / weights, np.arange(count)
    nearest = np.full(count, UNKNOWN)
    queries = np.arange(count)
    merges = np.empty((count - 1, 3))
    while True:
        count, size = _run_rounds(centres, tiles, facts, nearest, count, merges, queries)
        if count == 1:
            break
        step = max(LEAST_PIECE, PIECE_WORK // centres[:count].size)
        search = partial(_find_nearest, centres[:count], tiles, facts[INVERSE], nearest, facts[COST])
        spread(search, (queries[start : min(start + step, size)] for start in range(0, size, step)))
    merges = merges[np.argsort(merges[:, 2], kind="stable")]
    merges[:, 2] = np.sqrt(2 * merges[:, 2])
    return merges
