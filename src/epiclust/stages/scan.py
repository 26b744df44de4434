"""The disease clusters of every rate, and the tests of risk near sources."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.artifacts.disease import (
    BORDERLINE,
    SIGNIFICANCE,
    Alarm,
    Leading,
    Scanned,
    Scans,
    Simulated,
    SourceTest,
    Tallies,
    Verdict,
)
from epiclust.artifacts.located import Located
from epiclust.parameters.disease import ScanParameters
from epiclust.spatial.geography import distances, points_at
from epiclust.spatial.scan.clusters import Cluster, ScanResult
from epiclust.spatial.scan.focused import focused_test
from epiclust.stages.scan_shard import Planned, counts_in, planned_scans

_NAMES_GIVEN = 3
_AT_BOUNDS = ("p_at_lower_bounds", "p_at_upper_bounds")


def run(
    parameters: ScanParameters, *, tallies: Tallies, located: Located, shards: Mapping[str, Simulated] | None = None
) -> Scans:
    xy = located.places.xy[tallies.rows]
    scans: list[Scanned] = []
    for number, one in enumerate(planned_scans(parameters, tallies, located)):
        result = one.scan.combine(
            [one.simulate(parameters), *(other.shards[number] for other in (shards or {}).values())]
        )
        if one.bound == 0:
            scans.append(_scanned(one, result, tallies, xy))
        else:
            scans[-1] = _with_bound(scans[-1], one, result)
    sources = list(_source_tests(parameters, tallies, located)) if scans else []
    return Scans(scans=scans, alarms=[one.alarm for one in scans], sources=sources)


def _verdict(p: float, p_overdispersed: float) -> Verdict:
    if p > SIGNIFICANCE:
        return "none"
    if p_overdispersed <= SIGNIFICANCE:
        return "found"
    return "borderline" if p_overdispersed <= BORDERLINE else "uneven"


def _scanned(planned: Planned, result: ScanResult, tallies: Tallies, xy: Floats) -> Scanned:
    clusters = result.clusters
    rows = planned.rows
    tally = planned.tally
    ranks = np.zeros(len(tallies.rows), dtype=np.int64)
    for cluster in clusters:
        ranks[rows[cluster.places]] = cluster.rank
    names = [_names_by_excess(cluster, planned, tallies.names) for cluster in clusters]
    table = pd.DataFrame({"rank": [one.rank for one in clusters], "places": [len(one.places) for one in clusters]})
    for field in ("observed", "expected", "log_likelihood_ratio", "p", "p_overdispersed", "relative_risk"):
        table[field] = [getattr(one, field) for one in clusters]
    table["verdict"] = [_verdict(one.p, one.p_overdispersed) for one in clusters]
    if planned.kind == "space_time":
        table["first_year"] = [tally.years[one.first_period] for one in clusters]
        table["last_year"] = [tally.years[one.last_period] for one in clusters]
    if planned.kind != "connected":
        table["centre"] = [tallies.ids[rows[one.centre]] for one in clusters]
        reaches = [np.linalg.norm(xy[rows[one.places]] - xy[rows[one.centre]], axis=1) for one in clusters]
        table["radius_metres"] = [round(metres.max()) for metres in reaches]
    table["names"] = ["; ".join(listed[:_NAMES_GIVEN]) for listed in names]
    table["ids"] = ["; ".join(tallies.ids[row] for row in rows[one.places]) for one in clusters]
    leading = None
    p = p_overdispersed = 1.0
    if clusters:
        first = clusters[0]
        p = first.p
        p_overdispersed = first.p_overdispersed
        is_dated = planned.kind == "space_time"
        leading = Leading(
            places=len(first.places),
            names=[] if tally.kind == "cases" else names[0][:_NAMES_GIVEN],
            years=(tally.years[first.first_period], tally.years[first.last_period]) if is_dated else None,
            observed=first.observed,
            expected=first.expected,
            p_at_bounds=[],
        )
    alarm = Alarm(
        name=tally.name,
        title=tally.title,
        kind=planned.kind,
        model=planned.counts.model,
        direction=planned.search.direction,
        max_share=planned.search.max_share,
        simulations=result.simulations,
        verdict=_verdict(p, p_overdispersed),
        p=p,
        p_overdispersed=p_overdispersed,
        clusters=sum(one.p_overdispersed <= SIGNIFICANCE for one in clusters),
        leading=leading,
    )
    return Scanned(alarm=alarm, table=table, ranks=ranks, dispersion=result.dispersion.ratio)


def _names_by_excess(cluster: Cluster, planned: Planned, names: Sequence[str]) -> list[str]:
    """Each name once. In a cluster of low rates, the greatest deficit comes first."""
    periods = slice(cluster.first_period, cluster.last_period + 1)
    counts = planned.counts
    excess = (counts.observed[cluster.places, periods] - counts.expected[cluster.places, periods]).sum(axis=1)
    by_name = pd.Series(excess).groupby([names[row] for row in planned.rows[cluster.places]]).sum()
    return by_name.sort_values(ascending=cluster.observed < cluster.expected, kind="stable").index.tolist()


def _with_bound(scanned: Scanned, planned: Planned, result: ScanResult) -> Scanned:
    """A cluster's p at a bound is that of the likeliest cluster there which overlaps it and leans the same way."""
    is_high = (scanned.table["observed"] > scanned.table["expected"]).to_numpy()
    p = np.ones(len(scanned.table))
    for other in result.clusters:
        ranks = np.unique(scanned.ranks[planned.rows[other.places]])
        touched = ranks[ranks > 0] - 1
        touched = touched[is_high[touched] == (other.observed > other.expected)]
        p[touched] = np.minimum(p[touched], other.p_overdispersed)
    alarm = scanned.alarm
    if alarm.leading:
        alarm = replace(alarm, leading=replace(alarm.leading, p_at_bounds=[*alarm.leading.p_at_bounds, float(p[0])]))
    return replace(scanned, alarm=alarm, table=scanned.table.assign(**{_AT_BOUNDS[planned.bound - 1]: p}))


def _source_tests(parameters: ScanParameters, tallies: Tallies, located: Located) -> Iterator[SourceTest]:
    """Distances are from each place's centre, since a large area that touches a source mostly lies far from it."""
    for layer, half_distance in parameters.sources.items():
        metres = distances(points_at(located.places.xy[tallies.rows]), located.places.layers[layer])
        rows = np.flatnonzero(~np.isnan(metres))
        for tally in tallies.tallies:
            counts = counts_in(tally.counts[0], rows)
            if tally.kind != "series" and counts.observed.any():
                test = focused_test(metres[rows], counts, half_distance, parameters.simulations, parameters.seed)
                yield SourceTest(name=tally.name, layer=layer, half_distance=half_distance, test=test)
