"""Random draws of rows: starting centres, orders of presentation, and a sample that stands for large data.

Kernels take a `stream`, a one-element array that holds a generator's state. Each start has its own, so starts
can run in any order.
"""

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.centres import two_nearest
from epiclust.cluster.kernels.lanes import WIDTH, filled, lesser, load, multiply_add, store, tile_squares, total
from epiclust.cluster.kernels.tiles import tiled
from epiclust.compiled import inner, kernel

_SHORTEST_WEIGHTED_PASS = 1000


def streams(count: int, *seeds: int) -> np.ndarray:
    """`count` independent streams. Asking for more does not change the first ones."""
    return np.random.SeedSequence(seeds).generate_state(count, np.uint64)[:, None]


@inner
def uniform(stream: np.ndarray) -> float:
    """The next number in [0, 1), by SplitMix64."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inner
def _draw(cumulative: Floats, stream: np.ndarray) -> int:
    """An index, with the chances whose running sum is `cumulative`."""
    target, low, high = uniform(stream) * cumulative[-1], 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        if cumulative[middle] > target:
            high = middle
        else:
            low = middle + 1
    return low


@inner
def copy_row(source: Floats, row: int, target: Floats, place: int) -> None:
    for j in range(source.shape[1]):
        target[place, j] = source[row, j]


@kernel
def random_centres(x: Floats, cumulative: Floats, k: int, stream: np.ndarray) -> Floats:
    """k different rows, drawn by weight. `cumulative` is the running sum of the weights."""
    centres, taken = np.empty((k, x.shape[1])), np.zeros(len(x), np.bool_)
    for centre in range(k):
        row = _draw(cumulative, stream)
        # A few rows may hold nearly all the weight, so redrawing cannot be left to go on for ever.
        for _ in range(20):
            if taken[row]:
                row = _draw(cumulative, stream)
        while taken[row]:
            row = (row + 1) % len(x)
        taken[row] = True
        copy_row(x, row, centres, centre)
    return centres


@kernel
def spread_centres(x: Floats, tiles: Floats, weights: Floats, k: int, stream: np.ndarray) -> Floats:
    """Greedy k-means++: of a few rows drawn by weight × squared distance, keep the one that helps most."""
    centres, cumulative = np.empty((k, x.shape[1])), np.empty(len(x))
    padded, closest = np.zeros(len(tiles) * WIDTH), np.zeros(len(tiles) * WIDTH)
    for i in range(len(x)):
        padded[i], closest[i] = weights[i], np.inf
    for centre in range(k):
        running = 0.0
        for i in range(len(x)):
            running += weights[i] * closest[i] if centre else weights[i]
            cumulative[i] = running
        chosen, least = _draw(cumulative, stream), np.inf
        for _ in range(2 + int(np.log(k)) if centre else 0):
            row, errors = _draw(cumulative, stream), filled(0.0)
            for tile in range(len(tiles)):
                squares = lesser(tile_squares(tiles, tile, x, row), load(closest, tile * WIDTH))
                errors = multiply_add(squares, load(padded, tile * WIDTH), errors)
            if total(errors) < least:
                chosen, least = row, total(errors)
        for tile in range(len(tiles)):
            squares = lesser(tile_squares(tiles, tile, x, chosen), load(closest, tile * WIDTH))
            store(closest, tile * WIDTH, squares)
        copy_row(x, chosen, centres, centre)
    return centres


def pass_length(weights: Floats) -> int:
    """The rows presented in one pass: all of them, and enough to express unequal weights."""
    return len(weights) if weights.min() == weights.max() else max(len(weights), _SHORTEST_WEIGHTED_PASS)


@kernel
def shuffled_pass(weights: Floats, length: int, stream: np.ndarray) -> Ints:
    """`length` rows in random order, each as often as its share of the weight, rounded up or down."""
    spacing = 0.0
    for weight in weights:
        spacing += weight
    spacing /= length
    order, offset, row, reached = np.empty(length, np.int64), uniform(stream), 0, weights[0]
    for place in range(length):
        while reached <= (place + offset) * spacing and row < len(weights) - 1:
            row += 1
            reached += weights[row]
        other = int(uniform(stream) * (place + 1))
        order[place] = order[other]
        order[other] = row
    return order


def importance_sample(x: Floats, weights: Floats, k: int, size: int, seed: int) -> tuple[Floats, Floats]:
    """About `size` reweighted rows on which any k centres have about the inertia that they have on all.

    Rows that are far from a rough set of centres, or in a light cluster, are favoured: a uniform sample
    would miss a small distant cluster.
    """
    rng = np.random.default_rng([seed, k])
    pilot = np.sort(rng.choice(len(x), size, replace=False))
    rough = spread_centres(x[pilot], tiled(x[pilot]), weights[pilot], k, streams(1, seed)[0])
    labels, squares, _ = two_nearest(x, rough)
    errors = weights * squares
    shares = weights / (k * np.bincount(labels, weights)[labels]) + errors / (errors.sum() or 1) + 1 / len(x)
    chances = np.fmin(shares * size / 3, 1)
    kept = np.flatnonzero(rng.random(len(x)) < chances)
    return x[kept], weights[kept] / chances[kept]
