"""Zones of any shape, grown from neighbour to neighbour."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from epiclust.arrays import Floats, Ints
from epiclust.compiled import kernel
from epiclust.parallel import spread
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.likelihood import Totals, ratio_above
from epiclust.spatial.scan.search import Search, Zone

_SEEDS_IN_A_BLOCK = 512


class Graph(NamedTuple):
    starts: Ints
    neighbours: Ints
    sizes: Floats
    most_places: int


class Window(NamedTuple):
    """Each place's counts over a run of periods."""

    cases: Floats
    expected: Floats
    tested: Floats


class Connected:
    """The `Zones` met by starting at a place with an excess, and always adding the neighbour with the clearest one."""

    def __init__(self, pairs: Ints, counts: Counts, search: Search) -> None:
        count = len(counts.cases)
        ends = np.vstack([pairs, pairs[:, ::-1]])
        links = coo_array((np.ones(len(ends)), ends.T), (count, count)).tocsr()
        self._graph = Graph(
            links.indptr.astype(np.int64),
            links.indices.astype(np.int64),
            search.sizes(counts),
            min(search.max_places, count),
        )
        self._counts = counts
        self._search = search
        self._spans = [
            (start, stop)
            for start in range(counts.periods)
            for stop in range(start + 1, min(start + search.longest(counts.periods), counts.periods) + 1)
        ]
        self._seeds = np.split(np.arange(count), range(_SEEDS_IN_A_BLOCK, count, _SEEDS_IN_A_BLOCK))
        self.blocks = len(self._seeds)

    def best_in(self, block: int, taken: np.ndarray) -> Zone:
        return self._best(self._counts.observed, self._counts.expected, self._seeds[block], taken)

    def maxima(self, draw: Callable[[int], Floats], numbers: Sequence[int], expected: Floats) -> Floats:
        seeds = np.arange(len(expected))
        taken = np.zeros(len(expected), dtype=bool)

        def maximum(number: int) -> float:
            return self._best(draw(number), expected, seeds, taken).ratio

        return np.array(spread(maximum, numbers, progress="Scanning"))

    def _best(self, cases: Floats, expected: Floats, seeds: Ints, taken: np.ndarray) -> Zone:
        directions = self._search.totals(cases.sum(), self._counts)
        zones = []
        for start, stop in self._spans:
            window = Window(*(values[:, start:stop].sum(axis=1) for values in (cases, expected, self._counts.tested)))
            for totals in directions:
                ratio, places = _best_grown(self._graph, window, totals, seeds, taken)
                zones.append(Zone(ratio, places, start, stop))
        return max(zones, key=lambda zone: zone.ratio)


@kernel
def _best_grown(graph: Graph, window: Window, totals: Totals, seeds: Ints, taken: np.ndarray) -> tuple[float, Ints]:
    count = len(graph.sizes)
    scores = np.zeros(count)
    for place in range(count):
        if window.expected[place] > 0:
            scores[place] = totals.sign * (window.cases[place] - window.expected[place])
            scores[place] /= np.sqrt(window.expected[place])
    met_from = np.full(count, -1)
    frontier = np.empty(count, np.int64)
    zone = np.empty(graph.most_places, np.int64)
    best = 0.0
    best_zone = zone[:0].copy()
    for seed in seeds:
        if scores[seed] <= 0:
            continue
        frontier[0] = met_from[seed] = seed
        waiting = 1
        cases = expected = tested = size = 0.0
        for length in range(graph.most_places):
            chosen = 0
            for position in range(1, waiting):
                if scores[frontier[position]] > scores[frontier[chosen]]:
                    chosen = position
            place = frontier[chosen]
            size += graph.sizes[place]
            # Going round a taken place would make zones that the simulations never tried.
            if waiting == 0 or size > 1 or taken[place]:
                break
            waiting -= 1
            frontier[chosen] = frontier[waiting]
            zone[length] = place
            cases += window.cases[place]
            expected += window.expected[place]
            tested += window.tested[place]
            ratio = ratio_above(best, cases, expected, tested, totals)
            if ratio > best * (1 + 1e-12):
                best = ratio
                best_zone = zone[: length + 1].copy()
            for link in range(graph.starts[place], graph.starts[place + 1]):
                neighbour = graph.neighbours[link]
                if met_from[neighbour] != seed:
                    met_from[neighbour] = seed
                    frontier[waiting] = neighbour
                    waiting += 1
    return best, best_zone
