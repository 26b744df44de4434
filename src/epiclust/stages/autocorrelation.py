"""Moran's I of the features and outcomes, with maps of smoothed rates and of local clusters."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError
from epiclust.plot.maps import MapMaker, Panel
from epiclust.report.exhibits import Exhibits
from epiclust.report.wording import only_first, p_value
from epiclust.spatial.autocorrelation import FALSE_DISCOVERY_RATE, Moran, moran, smooth_rates
from epiclust.spatial.neighbours import neighbour_pairs
from epiclust.spatial.shading import SHADES, fifths
from epiclust.stages.stored_places import load_analysed_places
from epiclust.stages.task import Task
from epiclust.stages.view import View, open_exhibits

FEWEST_PLACES, MOST_PLACES = 10, 20_000
_MOST_FEATURES_MAPPED = 3
_MAPS_IN_A_FIGURE = 6
_QUADRANTS = {
    "high-high": "#b2182b",
    "high-low": "#f4a582",
    "low-high": "#92c5de",
    "low-low": "#2166ac",
    "not significant": "#e4e4e4",
}


class Field(NamedTuple):
    name: str
    role: str
    label: str
    values: Floats

    @property
    def has_values(self) -> bool:
        return not np.isnan(self.values).all()


def run(task: Task) -> None:
    view, places, exhibits = View(task), load_analysed_places(task), open_exhibits(task)
    places, placed = places.take(np.flatnonzero(places.placed)), places.placed
    if not FEWEST_PLACES <= placed.sum() <= MOST_PLACES:
        exhibits.text(
            "spatial",
            f"Moran's I is computed for {FEWEST_PLACES} to {MOST_PLACES:,} places, and there are {placed.sum():,}.",
        )
        return exhibits.close()
    fields = _fields(view, placed)
    pairs, links = neighbour_pairs(places.geometries())
    results = [_moran(field, pairs, task.settings["seed"]) for field in fields]
    if not fields:
        return exhibits.close()
    table = pd.DataFrame(
        {
            "variable": [field.label for field in fields],
            "moran_i": [one.i if one else np.nan for one in results],
            "p": [one.p if one else np.nan for one in results],
            "name": [field.name for field in fields],
            "role": [field.role for field in fields],
            "note": [None if one else _why_untested(field) for field, one in zip(fields, results, strict=True)],
        }
    )
    caption = (
        "Above 0, neighbouring places resemble each other. Rates are smoothed first."
        + f" {links} links join islands to their nearest place." * bool(links)
    )
    shown = pd.DataFrame(
        {
            "Variable": table["variable"],
            "Role": table["role"],
            "Moran's I": table["moran_i"],
            "p": table["p"].map(p_value),
        }
    )
    if table["note"].notna().any():
        shown["Note"] = table["note"]
    exhibits.table("spatial", "moran", table, "Spatial autocorrelation", caption, shown)
    maker = MapMaker(places, task.settings["layers"])
    caption = (
        "Empirical Bayes rates, in fifths: the fewer people a place has, the nearer it is drawn to the overall rate."
    )
    rates = [_fifths(field.label, field.values) for field in fields if field.role == "rate" and field.has_values]
    _maps(exhibits, maker, rates, "map_smoothed_rates", "Smoothed rates", caption)
    ids = pd.read_parquet(task.inputs["clean"] / "ids.parquet")["id"].to_numpy()[
        task.load("clean", "features")["rows"][placed]
    ]
    tested = [(field, one) for field, one in zip(fields, results, strict=True) if one]
    asked_for = [(field, one) for field, one in tested if field.role != "feature"]
    panels, parts = [], []
    for field, one in asked_for or tested[:_MOST_FEATURES_MAPPED]:
        quadrants = np.where(one.significant, one.quadrant, "not significant")
        classes = np.where(np.isnan(one.local_i), -1, pd.Index(list(_QUADRANTS)).get_indexer(quadrants))
        panels.append(Panel(field.label, classes, list(_QUADRANTS.values()), key=list(_QUADRANTS)))
        parts.append(
            pd.DataFrame(
                {
                    "id": ids,
                    "variable": field.label,
                    "value": field.values,
                    "local_i": one.local_i,
                    "p": one.local_p,
                    "q": one.local_q,
                    "pattern": quadrants,
                    "name": field.name,
                    "role": field.role,
                }
            )
        )
    if panels:
        caption = (
            "High-high is a high value among high neighbours, and so on. "
            f"Only places that pass a false discovery rate of {FALSE_DISCOVERY_RATE:.0%} are coloured."
        )
        caption += "" if asked_for else only_first(len(panels), len(tested), "features")
        _maps(exhibits, maker, panels, "map_local_moran", "Hot and cold spots (local Moran's I)", caption)
        exhibits.table(None, "local_moran", pd.concat(parts))
    return exhibits.close()


def _fields(view: View, placed: np.ndarray) -> list[Field]:
    counts = view.task.load("describe", "variables")["rates"]
    fields = []
    for rate, one in zip(view.about["rates"], counts, strict=True):
        label = ", ".join(map(str, filter(None, [rate["label"], rate["year"]])))
        fields.append(Field(rate["name"], "rate", label, rate["per"] * smooth_rates(*one[0][:, placed])))
    for name in dict.fromkeys([*view.about["outcomes"], *view.about["features"]]):
        variable, values = view.described[name]
        if variable.kind != "category" and not variable.is_location:
            role = "outcome" if name in view.about["outcomes"] else "feature"
            fields.append(Field(name, role, variable.label, variable.as_columns(values)[placed, 0]))
    return fields


def _moran(field: Field, pairs: Ints, seed: int) -> Moran | None:
    try:
        return moran(field.values, pairs, seed)
    except InputError:
        return None


def _why_untested(field: Field) -> str:
    if not field.has_values or np.nanmin(field.values) < np.nanmax(field.values):
        return "Too few neighbouring places have different values"
    return "Varies no more than chance, so every smoothed rate is the same" if field.role == "rate" else "Does not vary"


def _maps(exhibits: Exhibits, maker: MapMaker, panels: list[Panel], name: str, title: str, caption: str) -> None:
    for number, start in enumerate(range(0, len(panels), _MAPS_IN_A_FIGURE), 1):
        figure = maker.figure(panels[start : start + _MAPS_IN_A_FIGURE])
        exhibits.figure("spatial", name if number == 1 else f"{name}_{number}", figure, title, caption)


def _fifths(label: str, values: Floats) -> Panel:
    classes, ranges = fifths(values)
    return Panel(label, classes, SHADES[: len(ranges)], key=ranges)
