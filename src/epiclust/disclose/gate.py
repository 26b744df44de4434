"""From all of a dataset's estimates to one release.

Every part of a release is built here from scratch, field by field, and those types have no defaults. So a new
estimate cannot reach what is passed on until a rule is written for it.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from epiclust.artifacts.disease import Alarm
from epiclust.artifacts.estimated import Agreement, Description, Estimates, Painted
from epiclust.artifacts.released import Grid, Release
from epiclust.disclose import tables
from epiclust.disclose.alarms import release_alarm
from epiclust.disclose.cells import Cells
from epiclust.disclose.findings import Analysis
from epiclust.disclose.overview import release_overview
from epiclust.disclose.pooling import pool_groups, pool_levels

if TYPE_CHECKING:
    from epiclust.spatial.geography import Geography

# One row that changes cluster lowers the adjusted Rand index by about 3/n, and more among many clusters.
_NEARLY_ALIKE_ROWS = 40


def release(
    description: Description,
    estimates: dict[str, Estimates],
    agreement: Agreement | None,
    places: "Geography | None",
    alarms: Sequence[Alarm] = (),
) -> Release:
    """The leading analysis comes first in `estimates`, and so keeps the most cells."""
    study = description.study
    shown = pool_levels(study.described)
    cells = Cells(shown, study.roles.cross_tables, study.roles.flags)
    pooled = {
        name: pool_groups(one.findings.clusters.groups, one.rows.members.index) for name, one in estimates.items()
    }
    groupings = {name: cells.grouping(f"analysis {name}", index) for name, (_, index) in pooled.items()}
    analyses = {
        name: Analysis(
            estimates=one,
            study=study,
            shown=shown,
            cells=cells,
            groups=pooled[name][0],
            grouping=groupings[name],
            sides=None if one.rows.sides is None else cells.grouping(f"buffer of {name}", one.rows.sides),
        )
        for name, one in estimates.items()
    }
    clusters = {name: analysis.release_clusters() for name, analysis in analyses.items()}
    overview = release_overview(description, shown, cells)
    return Release(
        overview=overview,
        findings={name: analysis.release(clusters[name]) for name, analysis in analyses.items()},
        agreement=agreement and _agreement(agreement, cells.size),
        grid=_grid(places, analyses) if places and places.placed.any() else None,
        alarms=[release_alarm(alarm) for alarm in alarms],
    )


def _agreement(exact: Agreement, size: int) -> Agreement:
    def coarse(values: pd.Series | float) -> np.ndarray:
        """Near 1, two decimals would count the rows that differ."""
        is_near = (1 - _NEARLY_ALIKE_ROWS / size < values) & (values < 1)
        return np.where(is_near, np.floor(10 * np.asarray(values)) / 10, np.round(values, 2))

    return Agreement(
        pairs=exact.pairs.assign(ari=coarse(exact.pairs["ari"])),
        by_k=exact.by_k.assign(ari=coarse(exact.by_k["ari"])),
        clusters=exact.clusters,
        unanimous=tables.count(exact.unanimous, size),
        confidence=float(coarse(exact.confidence)),
    )


def _grid(places: "Geography", analyses: dict[str, Analysis]) -> Grid:
    from epiclust.disclose.grid import grid_of

    painted = {}
    for name, analysis in analyses.items():
        untrained = analysis.estimates.rows.untrained and pool_groups(*analysis.estimates.rows.untrained)
        painted[name] = Painted(index=analysis.grouping.index, flagged=analysis.members.flagged, untrained=untrained)
    return grid_of(places, painted)
