"""Walks outwards from each centre: for the data, and for 32 simulated maps at once.

The walks over simulated maps only add and compare, in lanes. A lane that passes the bound gets its exact ratio in
double precision, so each map's maximum is exact, whatever was walked before it or beside it.
"""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.kernels.lanes import (
    WIDTH,
    greater,
    inner,
    load,
    lowest_bit,
    minus,
    multiply_add,
    not_above,
    store,
)
from epiclust.compiled import kernel
from epiclust.spatial.scan.likelihood import Totals, ratio_above, reach

# A key is a squared distance whose last bits are replaced by a place's position, so that a plain sort orders both.
POSITION_BITS = 24
_POSITION = (1 << POSITION_BITS) - 1
_LEAST_CEILING = 9.0


class Chains(NamedTuple):
    """Each centre's places by distance, end to end. A step `closes` a circle unless the next place is equally far."""

    places: np.ndarray
    closes: np.ndarray
    starts: Ints


class Baseline(NamedTuple):
    """Places × (periods + 1), summed over time from 0, and the most periods that a zone may last."""

    expected: Floats
    tested: Floats
    longest: int


@kernel
def distance_keys(centres: Floats, axes: Floats) -> Ints:
    """Centres × candidates. `axes` has a row for each coordinate of the candidates."""
    squares = np.zeros((len(centres), axes.shape[1]))
    keys = squares.view(np.int64)
    for centre in range(len(centres)):
        for axis in range(len(axes)):
            origin = centres[centre, axis]
            for other in range(axes.shape[1]):
                squares[centre, other] += (axes[axis, other] - origin) ** 2
        for other in range(axes.shape[1]):
            keys[centre, other] = (keys[centre, other] & ~_POSITION) | other
    return keys


@kernel
def chains_from(keys: Ints, candidates: Ints, sizes: Floats) -> Chains:
    """Cut each row of sorted keys where its places' sizes pass 1."""
    places = np.empty(keys.size, np.uint32)
    closes = np.empty(keys.size, np.bool_)
    starts = np.zeros(len(keys) + 1, np.int64)
    step = 0
    for centre in range(len(keys)):
        size = 0.0
        for rank in range(keys.shape[1]):
            place = candidates[keys[centre, rank] & _POSITION]
            size += sizes[place]
            if size > 1:
                break
            places[step] = place
            is_last = rank + 1 == keys.shape[1]
            # Distances that differ only in their last bit are equal but for rounding.
            closes[step] = is_last or keys[centre, rank + 1] - keys[centre, rank] >= 2 * _POSITION
            step += 1
        starts[centre + 1] = step
    return Chains(places[:step].copy(), closes[:step].copy(), starts)


@kernel
def _along(chains: Chains, values: Floats) -> Floats:
    """Steps × columns: the running sums of `values` along each chain."""
    sums = np.empty((len(chains.places), values.shape[1]))
    for chain in range(len(chains.starts) - 1):
        for column in range(values.shape[1]):
            running = 0.0
            for step in range(chains.starts[chain], chains.starts[chain + 1]):
                running += values[chains.places[step], column]
                sums[step, column] = running
    return sums


@kernel
def _baseline_along(chains: Chains, baseline: Baseline, totals: Totals) -> Baseline:
    expected = _along(chains, baseline.expected)
    # The Poisson model never looks at `tested`.
    return Baseline(expected, _along(chains, baseline.tested) if totals.tested else expected, baseline.longest)


@inner
def _best_window(cases: np.ndarray, zones: Baseline, step: int, totals: Totals, floor: float) -> tuple[float, int, int]:
    """The highest ratio of one circle, or else `floor`, and its range of periods. `cases` is summed over time."""
    best = (floor, 0, 0)
    for start in range(len(cases) - 1):
        for stop in range(start + 1, min(start + zones.longest + 1, len(cases))):
            expected = zones.expected[step, stop] - zones.expected[step, start]
            tested = zones.tested[step, stop] - zones.tested[step, start]
            ratio = ratio_above(best[0], np.float64(abs(cases[stop] - cases[start])), expected, tested, totals)
            if ratio > best[0]:
                best = (ratio, start, stop)
    return best


@kernel
def best_circle(
    chains: Chains, cases: Floats, baseline: Baseline, totals: Totals, taken: np.ndarray
) -> tuple[float, int, int, int, int]:
    """The highest ratio, the range of steps that gives it, and the range of periods."""
    zones = _baseline_along(chains, baseline, totals)
    observed = _along(chains, cases)
    best = (0.0, 0, 0, 0, 0)
    for chain in range(len(chains.starts) - 1):
        for step in range(chains.starts[chain], chains.starts[chain + 1]):
            if taken[chains.places[step]]:
                break
            if chains.closes[step]:
                ratio, start, stop = _best_window(observed[step], zones, step, totals, best[0])
                if ratio > best[0] * (1 + 1e-12):
                    best = (ratio, chains.starts[chain], step + 1, start, stop)
    return best


@kernel
def aligned(spare: np.ndarray) -> np.ndarray:
    """All but WIDTH of `spare`, from the start of a cache line. Lanes that straddled two would take twice the loads."""
    first = (64 - np.int64(spare.ctypes.data) % 64) // spare.itemsize
    return spare[first : first + len(spare) - WIDTH]


@inner
def _rounding(tiles: np.ndarray, totals: Totals) -> float:
    """More than the lanes' arithmetic can be off by."""
    return 8 * np.finfo(tiles.dtype).eps * totals.cases


@kernel
def raise_over_space(tiles: np.ndarray, chains: Chains, baseline: Baseline, totals: Totals, best: Floats) -> None:
    """Raise `best` (tiles × WIDTH) to each map's highest ratio. `tiles` is tiles × places × 1 × WIDTH."""
    zones = _baseline_along(chains, baseline, totals)
    ceiling = max(best.max(), _LEAST_CEILING)
    bounds = np.empty((len(chains.places), 2), tiles.dtype)
    for zone in range(len(bounds)):
        bounds[zone, 0] = reach(zones.expected[zone, 1], zones.tested[zone, 1], totals, ceiling)
        bounds[zone, 1] = totals.sign * zones.expected[zone, 1] - _rounding(tiles, totals)
    roots = aligned(np.zeros(2 * WIDTH, tiles.dtype))
    counts = aligned(np.zeros(2 * WIDTH, tiles.dtype))
    places = chains.places
    for tile in range(len(tiles)):
        maps = tiles[tile]
        for lane in range(WIDTH):
            roots[lane] = np.sqrt(min(best[tile, lane], ceiling))
        for chain in range(len(chains.starts) - 1):
            counts[:] = 0
            step = np.uint64(chains.starts[chain])
            end = np.uint64(chains.starts[chain + 1])
            while step < end:
                # No call is made in the innermost loop, so its lanes stay in registers.
                running = load(counts, 0)
                root = load(roots, 0)
                passing = 0
                while not passing and step < end:
                    running = multiply_add(totals.sign, load(maps, places[step] * WIDTH), running)
                    passing = not_above(multiply_add(root, bounds[step, 0], bounds[step, 1]), running)
                    step += np.uint64(1)
                store(counts, 0, running)
                last = step - np.uint64(1)
                while passing and chains.closes[last]:
                    lane = lowest_bit(passing)
                    passing &= passing - 1
                    cases = np.float64(abs(counts[lane]))
                    ratio = ratio_above(0.0, cases, zones.expected[last, 1], zones.tested[last, 1], totals)
                    if ratio > best[tile, lane]:
                        best[tile, lane] = ratio
                        roots[lane] = np.sqrt(min(ratio, ceiling))


@kernel
def _window_reaches(zones: Baseline, totals: Totals, ceiling: float, reaches: np.ndarray) -> None:
    """Fill `reaches`, which is steps × first periods × lengths."""
    periods = reaches.shape[1]
    for step in range(len(reaches)):
        for start in range(periods):
            for extra in range(min(zones.longest, periods - start)):
                expected = zones.expected[step, start + extra + 1] - zones.expected[step, start]
                tested = zones.tested[step, start + extra + 1] - zones.tested[step, start]
                reaches[step, start, extra] = reach(expected, tested, totals, ceiling)


@inner
def _passing_windows(
    excess: np.ndarray, reaches: np.ndarray, step: int, minus_roots: np.ndarray, rounding: float
) -> int:
    """A bit for each lane in which some run of periods passes its bound."""
    _, periods, longest = reaches.shape
    minus_root = load(minus_roots, 0)
    passing = 0
    for start in range(periods):
        highest = multiply_add(minus_root, reaches[step, start, 0], load(excess, (start + 1) * WIDTH))
        for extra in range(1, min(longest, periods - start)):
            at_stop = load(excess, (start + extra + 1) * WIDTH)
            highest = greater(highest, multiply_add(minus_root, reaches[step, start, np.uint64(extra)], at_stop))
        passing |= not_above(minus(load(excess, start * WIDTH), rounding), highest)
    return passing


@kernel
def raise_over_time(tiles: np.ndarray, chains: Chains, baseline: Baseline, totals: Totals, best: Floats) -> None:
    """As `raise_over_space`, for tiles × places × periods × WIDTH, summed over time."""
    zones = _baseline_along(chains, baseline, totals)
    ceiling = max(best.max(), _LEAST_CEILING)
    periods = tiles.shape[2]
    reaches = np.empty((len(chains.places), periods, zones.longest), tiles.dtype)
    _window_reaches(zones, totals, ceiling, reaches)
    signed = (totals.sign * zones.expected).astype(tiles.dtype)
    rounding = _rounding(tiles, totals)
    minus_roots = aligned(np.zeros(2 * WIDTH, tiles.dtype))
    counts = aligned(np.zeros((periods + 2) * WIDTH, tiles.dtype))
    excess = aligned(np.zeros((periods + 2) * WIDTH, tiles.dtype))
    for tile in range(len(tiles)):
        maps = tiles[tile]
        for lane in range(WIDTH):
            minus_roots[lane] = -np.sqrt(min(best[tile, lane], ceiling))
        for chain in range(len(chains.starts) - 1):
            counts[:] = 0
            for step in range(chains.starts[chain], chains.starts[chain + 1]):
                row = chains.places[step] * periods
                for period in range(periods):
                    added = load(maps, (row + period) * WIDTH)
                    running = multiply_add(totals.sign, added, load(counts, (period + 1) * WIDTH))
                    store(counts, (period + 1) * WIDTH, running)
                    store(excess, (period + 1) * WIDTH, minus(running, signed[step, np.uint64(period + 1)]))
                passing = _passing_windows(excess, reaches, step, minus_roots, rounding) if chains.closes[step] else 0
                while passing:
                    lane = lowest_bit(passing)
                    passing &= passing - 1
                    best[tile, lane] = _best_window(counts[lane::WIDTH], zones, step, totals, best[tile, lane])[0]
                    minus_roots[lane] = -np.sqrt(min(best[tile, lane], ceiling))
