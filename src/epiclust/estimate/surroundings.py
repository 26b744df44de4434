"""What lies round an analysis's outliers."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.estimate.profiles import ALL, profile
from epiclust.estimate.study import Study

if TYPE_CHECKING:
    from epiclust.spatial.geography import Geography

SIDES = ["inside", "outside"]
_MOST_COMPARED = 20_000


@dataclass(frozen=True)
class Buffer:
    """The rows within `metres` of an outlier, and the rest. `means` is None if either side is all but empty."""

    metres: float
    sizes: list[int]
    means: pd.DataFrame | None


def metres_to(layer: np.ndarray, places: "Geography", flagged: np.ndarray) -> Floats:
    """For the outliers and the other rows, or for an even sample of either where they are many; NaN for the rest."""
    metres = np.full(len(flagged), np.nan)
    for side in (flagged & places.placed, ~flagged & places.placed):
        rows = np.flatnonzero(side)[:: side.sum() // _MOST_COMPARED + 1]
        metres[rows] = places.take(rows).distances_to(layer)
    return metres


def layer_distances(metres: dict[str, Floats], near: dict[str, float], flagged: np.ndarray) -> pd.DataFrame:
    rows = []
    for name, to_layer in metres.items():
        outliers, others = (to_layer[side & ~np.isnan(to_layer)] for side in (flagged, ~flagged))
        rows.append(
            {
                "layer": name,
                "outliers_median_m": np.round(np.median(outliers)),
                "others_median_m": np.round(np.median(others)),
                "near_m": near[name],
                "outliers_near_percent": 100 * (outliers <= near[name]).mean(),
                "others_near_percent": 100 * (others <= near[name]).mean(),
            }
        )
    return pd.DataFrame(rows)


def sides_of_buffer(places: "Geography", flagged: np.ndarray, metres: float) -> Ints:
    """Each row's position among `SIDES`, or −1 without a place."""
    return np.where(places.placed, places.distances_to(places.geometries()[flagged & places.placed]) > metres, -1)


def buffer(study: Study, sides: Ints, metres: float) -> Buffer:
    placed, roles = sides >= 0, study.roles
    sizes = np.bincount(sides[placed], minlength=2).tolist()
    if not all(sizes):
        return Buffer(metres, sizes, None)
    names = list(dict.fromkeys([*roles.outcomes, *roles.flags, *study.features, *roles.describe, *roles.adjust_for]))
    design = replace(study.design, rows=study.design.rows[placed])
    parts = [profile(study.described.only(placed), names, design, sides[placed], SIDES).query(f"cluster != '{ALL}'")]
    for rate in study.rates:
        events, population = rate.counts[0]
        known = [(sides == side) & ~np.isnan(events + population) for side in range(len(SIDES))]
        with np.errstate(invalid="ignore"):
            pooled = [rate.per * events[rows].sum() / population[rows].sum() for rows in known]
        label = f"{rate.title}, pooled, per {rate.per:,g}"
        parts.append(
            pd.DataFrame({"label": label, "measure": "rate", "cluster": SIDES, "mean": pooled, "suppressed": False})
        )
    return Buffer(metres, sizes, pd.concat(parts, ignore_index=True))
