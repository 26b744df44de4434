"""Circles around every place, which over time are cylinders."""

from collections.abc import Callable, Sequence
from threading import Lock

import numpy as np
from scipy.spatial import KDTree

from epiclust.arrays import Floats
from epiclust.cluster.kernels.lanes import WIDTH
from epiclust.parallel import spread
from epiclust.spatial.scan.circle_kernels import (
    POSITION_BITS,
    Baseline,
    Chains,
    aligned,
    best_circle,
    chains_from,
    distance_keys,
    raise_over_space,
    raise_over_time,
)
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.search import Search, Zone

_MOST_CENTRES_IN_A_BLOCK = 128
_ZONES_IN_A_BLOCK = 4_000_000
_MOST_STEPS_KEPT = 70_000_000  # at 5 bytes each
_BYTES_OF_MAPS = 400 * 2**20
# Single precision counts exactly up to 2²⁴, but its rounding would loosen the bound long before that.
_MOST_CASES_IN_SINGLES = 2**21


class Circles:
    """The `Zones` that hold every place within some distance of a place. A block's centres lie close together."""

    def __init__(self, xy: Floats, counts: Counts, search: Search) -> None:
        self._xy = xy
        self._axes = np.ascontiguousarray(xy.T)
        self._counts = counts
        self._search = search
        self._sizes = search.sizes(counts)
        self._cases = _summed_over_time(counts.observed)
        self._baseline = Baseline(
            _summed_over_time(counts.expected), _summed_over_time(counts.tested), search.longest(counts.periods)
        )
        self._totals = search.totals(counts.observed.sum(), counts)
        zones_of_a_centre = len(xy) * search.max_share * counts.periods * self._baseline.longest
        width = int(np.clip(_ZONES_IN_A_BLOCK / zones_of_a_centre, 1, _MOST_CENTRES_IN_A_BLOCK))
        self._centres = np.split(KDTree(xy).indices, range(width, len(xy), width))
        self.blocks = len(self._centres)
        self._kept: dict[int, Chains] = {}

    def best_in(self, block: int, taken: np.ndarray) -> Zone:
        chains = self._chains(block)
        ratio, first, last, start, stop = max(
            best_circle(chains, self._cases, self._baseline, totals, taken) for totals in self._totals
        )
        return Zone(ratio, chains.places[first:last].astype(np.int64), start, stop)

    def maxima(self, draw: Callable[[int], Floats], numbers: Sequence[int], expected: Floats) -> Floats:
        at_once = WIDTH * max(1, _BYTES_OF_MAPS // (WIDTH * expected.size * _precision(expected).itemsize))
        maxima = np.empty(len(numbers))
        for first in range(0, len(numbers), at_once):
            batch = numbers[first : first + at_once]
            maxima[first : first + at_once] = self._tile_maxima(_tiles(draw, batch, expected), expected)[: len(batch)]
        return maxima

    def _tile_maxima(self, tiles: np.ndarray, expected: Floats) -> Floats:
        baseline = self._baseline._replace(expected=_summed_over_time(expected))
        directions = self._search.totals(np.rint(expected.sum()), self._counts)
        walk = raise_over_space if self._counts.periods == 1 else raise_over_time
        best = np.zeros((len(tiles), WIDTH))
        lock = Lock()

        def walk_block(block: int) -> None:
            # Starting from what other blocks have found only saves logarithms.
            with lock:
                raised = best.copy()
            chains = self._chains(block)
            for totals in directions:
                walk(tiles, chains, baseline, totals, raised)
            with lock:
                np.maximum(best, raised, out=best)

        spread(walk_block, range(self.blocks), progress="Scanning")
        return best.ravel()

    def _chains(self, block: int) -> Chains:
        if block in self._kept:
            return self._kept[block]
        centres = self._centres[block]
        candidates = self._within_reach(centres)
        keys = distance_keys(self._xy[centres], self._axes.take(candidates, axis=1))
        keys.sort(axis=1)
        chains = chains_from(keys, candidates, self._sizes)
        if len(chains.places) * self.blocks <= _MOST_STEPS_KEPT:
            self._kept[block] = chains
        return chains

    def _within_reach(self, centres: np.ndarray) -> np.ndarray:
        """No circle around a centre d away from the middle one is more than d wider than the middle one's widest."""
        keys = distance_keys(self._xy[centres[[len(centres) // 2]]], self._axes)[0]
        distances = np.sqrt(keys.view(np.float64))
        keys.sort()
        order = keys & ((1 << POSITION_BITS) - 1)
        too_far = order[min(np.searchsorted(np.cumsum(self._sizes[order]), 1 + 1e-9), len(order) - 1)]
        return np.flatnonzero(distances <= (distances[too_far] + 2 * distances[centres].max()) * (1 + 1e-6))


def _summed_over_time(values: Floats) -> Floats:
    return np.cumulative_sum(values, axis=1, include_initial=True)


def _precision(expected: Floats) -> np.dtype:
    return np.dtype(np.float32 if expected.sum() <= _MOST_CASES_IN_SINGLES else np.float64)


def _tiles(draw: Callable[[int], Floats], numbers: Sequence[int], expected: Floats) -> np.ndarray:
    """Tiles × places × periods × WIDTH, summed over time. The last tile is filled up with repeats."""
    shape = (-(-len(numbers) // WIDTH), *expected.shape, WIDTH)
    tiles = aligned(np.empty(np.prod(shape) + WIDTH, _precision(expected))).reshape(shape)

    def fill(tile: int) -> None:
        maps = np.array([draw(number) for number in numbers[tile * WIDTH : (tile + 1) * WIDTH]], tiles.dtype)
        tiles[tile, :, :, : len(maps)] = maps.transpose(1, 2, 0)
        tiles[tile, :, :, len(maps) :] = maps[0, :, :, None]
        for period in range(1, expected.shape[1]):
            tiles[tile, :, period] += tiles[tile, :, period - 1]

    spread(fill, range(len(tiles)))
    return tiles
