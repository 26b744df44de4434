"""The scan: the most likely clusters that do not overlap, and how often chance gives one as likely."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError
from epiclust.parallel import spread
from epiclust.spatial.scan.circles import Circles
from epiclust.spatial.scan.connected import Connected
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.dispersion import Dispersion, measure_dispersion
from epiclust.spatial.scan.null_maps import NullMaps, monte_carlo_p
from epiclust.spatial.scan.search import Search, Zone, Zones

MOST_PLACES = 1_000_000
MOST_PERIODS = 400
# Enough to say whether a cluster survives at the 5% level, which is all that these maps are for.
MOST_OVERDISPERSED_MAPS = 499


@dataclass(frozen=True)
class Cluster:
    """`places` and `centre` are row numbers, and the periods are column numbers, both ends included.

    `relative_risk` is the risk inside over that outside. `radius` reaches the farthest place, in the units of the
    coordinates. `p_overdispersed` allows for the measured dispersion, and is never below `p`.
    """

    rank: int
    places: Ints
    centre: int
    radius: float
    first_period: int
    last_period: int
    observed: float
    expected: float
    relative_risk: float
    log_likelihood_ratio: float
    p: float
    p_overdispersed: float


@dataclass(frozen=True)
class ScanResult:
    """The most likely cluster, if any zone departs from what is expected, and the others whose p is below 1."""

    clusters: tuple[Cluster, ...]
    dispersion: Dispersion
    simulations: int
    cases_left_out: float


@dataclass(frozen=True)
class Shard:
    """The highest ratio on each of the numbered maps, and on the first few again with extra variation, if evident."""

    numbers: Ints
    maxima: Floats
    overdispersed_maxima: Floats


class Scan:
    """One search of one map. Call `run`, or `simulate` for each shard and then `combine`.

    `xy` is places × 2, on a plane. Places at one location are always in a zone together. Connected zones need `pairs`
    (m × 2), the rows that are neighbours.
    """

    def __init__(self, xy: Floats, counts: Counts, search: Search, pairs: Ints | None = None) -> None:
        xy = np.asarray(xy, dtype=np.float64)
        _check(xy, counts)
        order = counts.order_by(xy)
        is_new = np.r_[True, np.diff(xy[order], axis=0).any(axis=1)]
        self._rows = order[is_new]
        self._location = np.empty(len(xy), dtype=np.int64)
        self._location[order] = np.cumsum(is_new) - 1
        self._has_people = counts.at_risk.any(axis=(1, 2))
        self._xy = xy[self._rows]
        self._counts = counts.summed(order, np.flatnonzero(is_new))
        self._dispersion = measure_dispersion(self._counts)
        self._zones: Zones
        if search.shape == "circles":
            self._zones = Circles(self._xy, self._counts, search)
        elif pairs is None or np.shape(pairs)[1:] != (2,) or not np.isin(pairs, np.arange(len(xy))).all():
            raise InputError("Connected zones need the neighbours. Give them as pairs of row numbers, from 0.")
        else:
            self._zones = Connected(self._location[np.asarray(pairs, dtype=np.int64)], self._counts, search)

    def run(self, simulations: int, seed: int) -> ScanResult:
        return self.combine([self.simulate(range(simulations), seed)])

    def simulate(self, numbers: range, seed: int) -> Shard:
        maps = NullMaps(self._counts, seed)
        again = [number for number in numbers if self._dispersion.is_evident and number < MOST_OVERDISPERSED_MAPS]
        return Shard(
            np.array(numbers, dtype=np.int64),
            self._zones.maxima(maps.even, numbers, maps.expected),
            self._zones.maxima(partial(maps.uneven, dispersion=self._dispersion), again, maps.expected),
        )

    def combine(self, shards: Sequence[Shard]) -> ScanResult:
        """From shards, in any order, that between them hold each simulation from 0 once."""
        numbers = np.concatenate([shard.numbers for shard in shards])
        if not len(numbers) or not np.array_equal(np.sort(numbers), np.arange(len(numbers))):
            raise ValueError("The shards do not hold each simulation once.")
        null = Shard(
            numbers,
            np.concatenate([shard.maxima for shard in shards]),
            np.concatenate([shard.overdispersed_maxima for shard in shards]),
        )
        zones = self._separate_zones(floor=null.maxima.min() * (1 + 1e-9))
        clusters = tuple(self._cluster(rank, zone, null) for rank, zone in enumerate(zones, start=1))
        return ScanResult(clusters, self._dispersion, len(numbers), self._counts.cases_left_out)

    def _separate_zones(self, floor: float) -> list[Zone]:
        """Each is the most likely zone with no place of an earlier one. A block is searched again when it leads."""
        taken = np.zeros(len(self._xy), dtype=bool)
        leaders = spread(lambda block: self._zones.best_in(block, taken), range(self._zones.blocks))
        queue = sorted((-zone.ratio, block) for block, zone in enumerate(leaders))
        found: list[Zone] = []
        while -queue[0][0] > (floor if found else 0):
            block = queue[0][1]
            if not taken[leaders[block].places].any():
                found.append(leaders[block])
                taken[leaders[block].places] = True
            leaders[block] = self._zones.best_in(block, taken)
            heapq.heapreplace(queue, (-leaders[block].ratio, block))
        return found

    def _cluster(self, rank: int, zone: Zone, null: Shard) -> Cluster:
        observed = self._counts.observed[zone.places, zone.start : zone.stop].sum()
        expected = self._counts.expected[zone.places, zone.start : zone.stop].sum()
        total = self._counts.observed.sum()
        with np.errstate(divide="ignore"):
            relative_risk = observed / expected * (total - expected) / max(total - observed, np.float64(0))
        p = monte_carlo_p(zone.ratio, null.maxima)
        overdispersed = monte_carlo_p(zone.ratio, null.overdispersed_maxima) if self._dispersion.is_evident else p
        return Cluster(
            rank=rank,
            places=np.flatnonzero(np.isin(self._location, zone.places) & self._has_people),
            centre=int(self._rows[zone.places[0]]),
            radius=float(np.linalg.norm(self._xy[zone.places] - self._xy[zone.places[0]], axis=1).max()),
            first_period=zone.start,
            last_period=zone.stop - 1,
            observed=float(observed),
            expected=float(expected),
            relative_risk=float(relative_risk),
            log_likelihood_ratio=zone.ratio,
            p=p,
            p_overdispersed=max(p, overdispersed),
        )


def _check(xy: Floats, counts: Counts) -> None:
    if xy.shape != (len(counts.cases), 2):
        raise InputError(f"The coordinates have the shape {xy.shape}. Give x and y for {len(counts.cases):,} places.")
    if unplaced := np.count_nonzero(~np.isfinite(xy).all(axis=1)):
        raise InputError(f"{unplaced:,} places have no coordinates, and cannot be scanned. Exclude them first.")
    if not 2 <= len(xy) <= MOST_PLACES:
        raise InputError(f"A scan takes 2 to {MOST_PLACES:,} places, not {len(xy):,}.")
    if counts.periods > MOST_PERIODS:
        raise InputError(f"A scan takes up to {MOST_PERIODS} periods, not {counts.periods:,}. Use longer periods.")
