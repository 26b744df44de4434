"""Moran's I of the features and outcomes, with maps of smoothed rates and of local clusters."""

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.plot.maps import MapMaker, Panel
from epiclust.report.wording import p_value
from epiclust.spatial.autocorrelation import FALSE_DISCOVERY_RATE, moran, smooth_rates
from epiclust.spatial.neighbours import neighbour_pairs
from epiclust.spatial.shading import SHADES, fifths
from epiclust.stages.stored_places import load_analysed_places
from epiclust.stages.task import Task
from epiclust.stages.view import View, open_exhibits

FEWEST_PLACES, MOST_PLACES = 10, 20_000
_MOST_MAPPED = 3
_QUADRANTS = {
    "high-high": "#b2182b",
    "high-low": "#f4a582",
    "low-high": "#92c5de",
    "low-low": "#2166ac",
    "not significant": "#e4e4e4",
}


def run(task: Task) -> None:
    view, places, exhibits = View(task), load_analysed_places(task), open_exhibits(task)
    places, placed = places.take(np.flatnonzero(places.placed)), places.placed
    if not FEWEST_PLACES <= placed.sum() <= MOST_PLACES:
        exhibits.text(
            "spatial",
            f"Moran's I is computed for {FEWEST_PLACES} to {MOST_PLACES:,} places, and there are {placed.sum():,}.",
        )
        return exhibits.close()
    counts = task.load("describe", "variables")["rates"]
    smoothed = {
        ", ".join(map(str, filter(None, [rate["label"], rate["year"]]))): rate["per"] * smooth_rates(*one[0][:, placed])
        for rate, one in zip(view.about["rates"], counts, strict=True)
    }
    outcomes, features = (
        {
            view.described[name][0].label: view.described[name][1][placed]
            for name in view.about[role]
            if view.described[name][0].kind != "category" and not view.described[name][0].is_location
        }
        for role in ("outcomes", "features")
    )
    mapped = dict(list((smoothed | outcomes or features).items())[:_MOST_MAPPED])
    pairs, links = neighbour_pairs(places.geometries())
    results = {
        label: moran(values, pairs, task.settings["seed"])
        for label, values in (smoothed | outcomes | features).items()
        if np.nanstd(values) > 0
    }
    if not results:
        return exhibits.close()
    table = pd.DataFrame(
        {
            "variable": list(results),
            "moran_i": [one.i for one in results.values()],
            "p": [one.p for one in results.values()],
        }
    )
    caption = (
        "Above 0, neighbouring places resemble each other. Rates are smoothed first."
        + f" {links} links join islands to their nearest place." * bool(links)
    )
    exhibits.table(
        "spatial",
        "moran",
        table,
        "Spatial autocorrelation",
        caption,
        table.assign(p=table["p"].map(p_value)).set_axis(["Variable", "Moran's I", "p"], axis=1),
    )
    maker, local = (
        MapMaker(places, task.settings["layers"]),
        {label: results[label] for label in mapped if label in results},
    )
    if smoothed:
        caption = (
            "Empirical Bayes rates, in fifths: the fewer people a place has, the nearer it is drawn to the "
            "overall rate."
        )
        exhibits.figure(
            "spatial",
            "map_smoothed_rates",
            maker.figure([_fifths(*entry) for entry in list(smoothed.items())[:_MOST_MAPPED]]),
            "Smoothed rates",
            caption,
        )
    ids = pd.read_parquet(task.inputs["clean"] / "ids.parquet")["id"].to_numpy()[
        task.load("clean", "features")["rows"][placed]
    ]
    panels, parts = [], []
    for label, one in local.items():
        quadrants = np.where(one.significant, one.quadrant, "not significant")
        classes = np.where(np.isnan(one.local_i), -1, pd.Index(list(_QUADRANTS)).get_indexer(quadrants))
        panels.append(Panel(label, classes, list(_QUADRANTS.values()), key=list(_QUADRANTS)))
        parts.append(
            pd.DataFrame(
                {
                    "id": ids,
                    "variable": label,
                    "value": mapped[label],
                    "local_i": one.local_i,
                    "p": one.local_p,
                    "q": one.local_q,
                    "pattern": quadrants,
                }
            )
        )
    if panels:
        caption = (
            "High-high is a high value among high neighbours, and so on. "
            f"Only places that pass a false discovery rate of {FALSE_DISCOVERY_RATE:.0%} are coloured."
        )
        exhibits.figure(
            "spatial",
            "map_local_moran",
            maker.figure(panels),
            "Hot and cold spots (local Moran's I)",
            caption,
        )
        exhibits.table(None, "local_moran", pd.concat(parts))
    return exhibits.close()


def _fifths(label: str, values: Floats) -> Panel:
    classes, ranges = fifths(values)
    return Panel(label, classes, SHADES[: len(ranges)], key=ranges)
