"""Tables of what lies round an analysis's outliers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epiclust.evaluate.privacy import SMALLEST_COUNT, is_small
from epiclust.evaluate.profiles import ESTIMATES, profile, shareable
from epiclust.report.exhibits import Exhibits
from epiclust.report.wording import HIDDEN, HIDDEN_NOTE, number
from epiclust.spatial.geography import Geography, distances
from epiclust.stages.task import Task
from epiclust.stages.view import Analysis, View

_MOST_COMPARED = 20_000


def layer_distances(task: Task, exhibits: Exhibits, places: Geography, flagged: np.ndarray) -> None:
    rows = []
    sides = [np.flatnonzero(side) for side in (flagged, ~flagged & places.placed)]
    outliers, others = (places.take(side[:: len(side) // _MOST_COMPARED + 1]).geometries() for side in sides)
    for name, layer in sorted(task.settings["layers"].items()):
        metres = [distances(shapes, places.layers[name]) for shapes in (outliers, others)]
        near = [side <= layer["near"] for side in metres]
        hidden = exhibits.private and any(is_small(np.bincount(side)).any() for side in near)
        # A median is one person's own distance, and three of those would place them.
        medians = [np.round(np.median(side), -2 if exhibits.private else 0) for side in metres]
        rows.append(
            [
                layer["label"],
                *medians,
                layer["near"],
                *(np.nan if hidden else 100 * side.mean() for side in near),
            ]
        )
    if rows:
        table = pd.DataFrame(
            rows,
            columns=[
                "layer",
                "outliers_median_m",
                "others_median_m",
                "near_m",
                "outliers_near_percent",
                "others_near_percent",
            ],
        )
        shown = table.set_axis(
            [
                "Layer",
                "Outliers: median (m)",
                "Others: median (m)",
                "Near is within (m)",
                "Outliers near (%)",
                "Others near (%)",
            ],
            axis=1,
        )
        exhibits.table(
            "maps",
            "outlier_distances",
            table,
            "How far the outliers lie from each layer",
            "From the nearest edge of each place. A description, not a test.",
            shown,
        )


def buffer(view: View, exhibits: Exhibits, analysis: Analysis, places: Geography, flagged: np.ndarray) -> None:
    radius, shapes, roles = view.task.settings["buffer"], places.geometries(), view.about
    inside = distances(shapes, shapes[flagged]) <= radius
    sizes = np.bincount(~inside[places.placed], minlength=2)
    if sizes.min() < (SMALLEST_COUNT if exhibits.private else 1):
        return exhibits.text(
            "maps",
            (
                f"Almost every row lies within {radius:,.0f} m of an outlier, so there is no rest to compare "
                "with. Set a smaller `buffer`."
            ),
        )
    names = view.tellable(
        [name for role in ("outcomes", "flags", "features", "describe", "adjust_for") for name in roles[role]],
        exhibits.private,
    )
    if not names:
        return None
    estimates = profile(
        view.described.only(places.placed),
        names,
        replace(view.design, rows=view.design.rows[places.placed]),
        (~inside[places.placed]).astype(np.int64),
        ["inside", "outside"],
    )
    table = (
        shareable(estimates, exhibits.private, ESTIMATES)
        .query("cluster != 'all'")[["label", "measure", "cluster", "mean", "suppressed"]]
        .rename(columns={"cluster": "buffer"})
    )
    for rate, (events, population) in zip(
        roles["rates"],
        view.task.load("describe", "variables")["rates"][:, 0] if roles["rates"] else (),
        strict=True,
    ):
        known = places.placed & ~np.isnan(events + population)
        with np.errstate(invalid="ignore"):
            pooled = [
                rate["per"] * events[known & side].sum() / population[known & side].sum() for side in (inside, ~inside)
            ]
        label = ", ".join(map(str, filter(None, [rate["label"], rate["year"]]))) + f", pooled, per {rate['per']:,g}"
        table = pd.concat(
            [
                table,
                pd.DataFrame(
                    {
                        "label": label,
                        "measure": "rate",
                        "buffer": ["inside", "outside"],
                        "mean": pooled,
                        "suppressed": False,
                    }
                ),
            ]
        )
    cells = np.reshape(
        [
            HIDDEN if row.suppressed else number(row.mean) + "%" * (row.measure == "percent")
            for row in table.itertuples()
        ],
        (-1, 2),
    )
    shown = pd.DataFrame(
        {
            "Variable": table["label"].to_numpy()[::2],
            f"Inside\nn = {sizes[0]:,}": cells[:, 0],
            f"The rest\nn = {sizes[1]:,}": cells[:, 1],
        }
    )
    caption = (
        "Means, with the outliers counted inside. Neighbouring rows resemble each other and the outliers were "
        "picked for their values, so no test is made."
    )
    return exhibits.table(
        "maps",
        "outlier_buffer",
        table,
        f"Within {radius:,.0f} m of an outlier, against the rest",
        caption + HIDDEN_NOTE * bool(table["suppressed"].any()),
        shown,
    )
