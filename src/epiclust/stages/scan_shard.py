"""One share of the random maps of every scan of a dataset."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from epiclust.arrays import Ints
from epiclust.artifacts.disease import ScanKind, Simulated, Tallies, Tally
from epiclust.artifacts.located import Located
from epiclust.parameters.disease import MOST_LOCATIONS_UNASKED, ScanParameters
from epiclust.spatial.neighbours import neighbour_pairs
from epiclust.spatial.scan.clusters import Scan, Shard
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.search import Search

# Past this, the largest circle shrinks so that the work stays level, down to the least share.
_MOST_PLACES_IN_FULL = 10_000
_LEAST_SHARE = 0.01


@dataclass(frozen=True, kw_only=True)
class Planned:
    """`bound` is the position among the tally's counts. `rows` are the tallies' rows that have a place."""

    tally: Tally
    kind: ScanKind
    bound: int
    rows: Ints
    counts: Counts
    search: Search
    scan: Scan

    def simulate(self, parameters: ScanParameters) -> Shard:
        return self.scan.simulate(range(parameters.shard, parameters.simulations, parameters.shards), parameters.seed)


def run(parameters: ScanParameters, *, tallies: Tallies, located: Located) -> Simulated:
    return Simulated([one.simulate(parameters) for one in planned_scans(parameters, tallies, located)])


def counts_in(counts: Counts, rows: Ints) -> Counts:
    return replace(counts, cases=counts.cases[rows], at_risk=counts.at_risk[rows])


def planned_scans(parameters: ScanParameters, tallies: Tallies, located: Located) -> Iterator[Planned]:
    """One at a time, since each keeps its lists of neighbours. A scan at the bounds follows that at the middle."""
    assert tallies.centres is not None
    rows = np.flatnonzero(~np.isnan(tallies.centres[:, 0]))
    xy = tallies.centres[rows]
    locations = len(np.unique(xy, axis=0))
    if locations < 2 or (locations > MOST_LOCATIONS_UNASKED and parameters.max_share is None):
        return
    share = parameters.max_share or round(max(0.5 * min(1, _MOST_PLACES_IN_FULL / locations) ** 2, _LEAST_SHARE), 2)
    circles = Search(direction=parameters.direction, max_share=share, max_duration=parameters.max_duration)
    pairs = cache(lambda: neighbour_pairs(located.places.geometries()[tallies.rows[rows]])[0])
    for tally in tallies.tallies:
        kinds: list[ScanKind] = ["space_time"] if len(tally.years) > 1 else []
        if tally.kind != "series":
            kinds.append("space")
        if tally.kind == "rate" and parameters.connected:
            kinds.append("connected")
        for kind in kinds:
            search = replace(circles, shape="connected") if kind == "connected" else circles
            for bound, everywhere in enumerate(tally.counts):
                counts = counts_in(everywhere if kind == "space_time" else everywhere.over_space(), rows)
                scan = Scan(xy, counts, search, pairs() if kind == "connected" else None)
                yield Planned(tally=tally, kind=kind, bound=bound, rows=rows, counts=counts, search=search, scan=scan)
