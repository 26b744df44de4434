"""The tables of one partition: its sizes, profiles, cross-tables, outcomes and rates."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.estimate.contrasts import compare_groups
from epiclust.estimate.groups import Groups
from epiclust.estimate.profiles import cross_table, profile, quartiles
from epiclust.estimate.rates import rates_by_group
from epiclust.estimate.study import Study
from epiclust.estimate.survey import estimate_shares
from epiclust.estimate.survival_tables import Hazards, hazards
from epiclust.estimate.variables import Described

_MOST_POINTS = 300


@dataclass(frozen=True)
class Members:
    """Row by row: its group, its distance from that, and whether it is an outlier."""

    index: Ints
    distances: Floats
    flagged: np.ndarray


@dataclass(frozen=True)
class Box:
    """The distances of one group. `points` are its outliers', thinned if they are many."""

    group: int
    whiskers: tuple[float, float]
    quartiles: tuple[float, float, float]
    points: Floats


@dataclass(frozen=True, kw_only=True)
class ByCluster:
    """`sizes` has a row for each group. An outcome that was clustered on differs by construction, and is `untested`."""

    groups: Groups
    reference: int
    sizes: pd.DataFrame
    outliers: int | None
    profile: pd.DataFrame
    quartiles: pd.DataFrame | None
    cross_tables: list[pd.DataFrame]
    boxes: list[Box]
    contrasts: pd.DataFrame | None
    survival: list[Hazards]
    untested: list[str]
    rates: pd.DataFrame | None


def tabulate(
    study: Study, groups: Groups, members: Members, *, features: list[str], reference: int, shown: Described
) -> ByCluster:
    """`shown` has the variables as the tables give them, which may be with fewer levels than the models use."""
    index, keys, roles = members.index, groups.keys, study.roles
    clustered_on = study.described.sources(features)
    untested = study.described.labels([name for name in study.outcomes if study.is_clustered_on(name, features)])
    untested += [one.label for one in study.endpoints if study.is_clustered_on(one.event, features)]
    tested = study.tested_outcomes(features) if len(groups) > 1 else []
    endpoints = study.tested_endpoints(features) if len(groups) > 1 else []
    compare = partial(compare_groups, study.design, groups=index, reference=reference)
    contrasts = [
        study.regressions.category_contrasts(variable, index, keys, reference)
        if variable.kind == "category"
        else study.regressions.contrasts(variable.name, keys, compare)
        for variable in map(shown.variable, tested)
        if len(variable.levels) != 1
    ]
    rates = [rates_by_group(rate, index, keys, reference, not clustered_on & set(rate.sources)) for rate in study.rates]
    return ByCluster(
        groups=groups,
        reference=reference,
        sizes=_sizes(study, groups, members),
        outliers=int(members.flagged.sum()),
        profile=profile(shown, study.profiled(features), study.design, index, keys),
        quartiles=quartiles(shown, study.profiled(features), study.design, index, keys),
        cross_tables=[cross_table(*shown[name], index, keys) for name in roles.cross_tables],
        boxes=[_box(group, members) for group in range(len(groups))],
        contrasts=pd.concat(contrasts, ignore_index=True) if contrasts else None,
        survival=[hazards(study, one, index, keys, reference) for one in endpoints],
        untested=untested,
        rates=pd.concat(rates, ignore_index=True) if rates else None,
    )


def _sizes(study: Study, groups: Groups, members: Members) -> pd.DataFrame:
    indicators = (members.index[:, None] == np.arange(len(groups))).astype(np.float32)
    shares = estimate_shares(study.design, indicators, np.zeros_like(members.index))
    table = pd.DataFrame({"cluster": groups.keys, "rows": np.bincount(members.index)})
    table[["percent", "se", "low", "high"]] = 100 * np.vstack([shares.mean, shares.se, shares.low, shares.high]).T
    table["outliers"] = np.bincount(members.index[members.flagged], minlength=len(groups))
    return table.astype({"rows": "Int64", "outliers": "Int64"})


def _box(group: int, members: Members) -> Box:
    mine = members.index == group
    distances, flagged = members.distances[mine], members.flagged[mine]
    lower, median, upper = np.percentile(distances, [25, 50, 75])
    far = np.sort(distances[flagged])[::-1]
    points = np.r_[far[:_MOST_POINTS], far[_MOST_POINTS :: len(far) // _MOST_POINTS + 1]]
    return Box(group, (distances.min(), distances[~flagged].max(initial=upper)), (lower, median, upper), points)
