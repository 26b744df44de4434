"""The maps of one analysis, and what lies round its outliers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from epiclust.evaluate.groups import Groups, name_groups
from epiclust.evaluate.privacy import SMALLEST_COUNT, is_small
from epiclust.evaluate.profiles import ESTIMATES, profile, shareable
from epiclust.plot.maps import MapMaker, Panel
from epiclust.plot.style import FAINT
from epiclust.report.exhibits import Exhibits
from epiclust.report.wording import HIDDEN, HIDDEN_NOTE, in_words, interval, number, p_value
from epiclust.spatial.bins import MIXED, bin_points
from epiclust.spatial.geography import Geography, distances
from epiclust.stages.stored_places import load_analysed_places
from epiclust.stages.task import Task
from epiclust.stages.view import Analysis, View, open_exhibits

_MOST_COMPARED = 20_000


def run(task: Task) -> None:
    view, places = View(task), load_analysed_places(task)
    analysis = view.analysis(task.settings["analysis"])
    exhibits, flagged = open_exhibits(task, analysis.name), analysis.arrays["outliers"] & places.placed
    if not places.placed.any():
        exhibits.text("maps", "None of the analysed rows has a place.")
        return exhibits.close()
    partitions = {"Clusters": analysis.groups}
    if "untrained" in analysis.arrays:
        untrained = name_groups(
            analysis.arrays["untrained"],
            view.described,
            analysis.about["features"],
            view.weights,
            {},
            analysis.groups,
        )
        partitions["Without the map"] = untrained
    _exact_maps(view, exhibits.versions()[-1], analysis, places, partitions)
    if view.private:
        _binned_maps(view, exhibits, analysis, places, {title: groups.pooled() for title, groups in partitions.items()})
    if flagged.any():
        for target in exhibits.versions():
            if not (target.private and flagged.sum() < SMALLEST_COUNT):
                _layer_distances(task, target, places, flagged)
                _buffer(view, target, analysis, places, flagged)
        _nearness(task, exhibits)
    return exhibits.close()


def _side_by_side(
    view: View, exhibits: Exhibits, maker: MapMaker, analysis: Analysis, panels: list[Panel], groups: Groups
) -> None:
    if len(panels) > 1:
        panels[0].title, panels[0].ringed, panels[1].title = (
            "Clusters of the SOM's units",
            None,
            "Clusters of the untrained rows",
        )
        caption = (
            "Matching clusters share a colour. The two agree at an adjusted Rand index of "
            f"{analysis.about['untrained_ari']:.2f}."
        )
        exhibits.figure(
            "maps",
            "map_som_and_untrained",
            maker.figure(panels, groups.titles, view.colours(groups)),
            "With and without the self-organising map",
            caption,
        )


def _exact_maps(
    view: View, exhibits: Exhibits, analysis: Analysis, places: Geography, partitions: dict[str, Groups]
) -> None:
    maker, groups, flagged = (
        MapMaker(places, view.task.settings["layers"]),
        analysis.groups,
        analysis.arrays["outliers"],
    )
    colours = view.colours(groups)
    by_construction = any(view.described[name][0].is_location for name in analysis.about["features"])
    caption = (
        "Each place in its cluster's colour."
        + " Location is a feature, so compact regions arise by construction and show no excess risk." * by_construction
    )
    exhibits.figure(
        "maps",
        "map_clusters",
        maker.figure([Panel("", groups.index, colours)], groups.titles, colours),
        "Where the clusters are",
        caption,
    )
    if flagged.any():
        figure = maker.figure([Panel("", groups.index, colours, flagged, faded=True)], groups.titles, colours)
        exhibits.figure(
            "maps",
            "map_outliers",
            figure,
            "Where the outliers are",
            "Outliers are outlined and in full colour. The eye finds lines and edges in any such map.",
        )
    _side_by_side(
        view,
        exhibits,
        maker,
        analysis,
        [Panel("", one.index, view.colours(one)) for one in partitions.values()],
        groups,
    )


def _binned_maps(
    view: View, exhibits: Exhibits, analysis: Analysis, places: Geography, partitions: dict[str, Groups]
) -> None:
    bins, groups = bin_points(places.xy), partitions["Clusters"]
    if not len(bins.squares):
        return exhibits.text(
            "maps",
            "The people live too far apart for a map that is safe to pass on. The exact map is in confidential/.",
        )
    cells = Geography(shapely.get_coordinates(shapely.centroid(bins.squares)), bins.squares, places.crs, places.layers)
    maker, panels = MapMaker(cells, view.task.settings["layers"]), []
    for one in partitions.values():
        commonest = bins.commonest(one.index)
        panels.append(Panel("", np.where(commonest == MIXED, len(one.keys), commonest), [*view.colours(one), FAINT]))
    panels[0].ringed = bins.holding(analysis.arrays["outliers"])
    mixed = int((panels[0].classes == len(groups.keys)).any())
    figure = maker.figure(
        panels[:1],
        groups.titles + ["Mixed"] * mixed,
        panels[0].colours[: len(groups.keys) + mixed],
        f"{SMALLEST_COUNT} or more outliers",
    )
    caption = (
        f"Each square is {bins.side:,.0f} m across and shows its commonest cluster. "
        f"Squares with fewer than {SMALLEST_COUNT} people are left out, "
        "and a mixed square has no cluster of that many. The exact maps are in confidential/."
    )
    exhibits.figure("maps", "map_clusters", figure, "Where the clusters are", caption)
    return _side_by_side(view, exhibits, maker, analysis, panels, groups)


def _layer_distances(task: Task, exhibits: Exhibits, places: Geography, flagged: np.ndarray) -> None:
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


def _buffer(view: View, exhibits: Exhibits, analysis: Analysis, places: Geography, flagged: np.ndarray) -> None:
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


def _nearness(task: Task, exhibits: Exhibits) -> None:
    if "nearness" not in task.inputs:
        return None
    result, layers = task.read("nearness", "nearness"), task.settings["layers"]
    if result["skipped"]:
        return exhibits.text("maps", f"Whether outliers lie near the layers was not tested: {result['skipped']}.")
    table = pd.DataFrame(result["tests"])
    untested = [layer["label"] for name, layer in layers.items() if name not in set(table["layer"])]
    shown = pd.DataFrame(
        {
            "Layer": [layers[name]["label"] for name in table["layer"]],
            "Outliers' mean distance (m)": table["observed"],
        }
    )
    shown["By chance (95% range)"] = [
        interval(row.null_mean, row.null_low, row.null_high) for row in table.itertuples()
    ]
    shown["p"] = table["p"].map(p_value)
    caption = (
        f"From the centre of each place. Chance is {table['draws'].max()} random maps (the less favourable of "
        "two kinds) with the same spatial "
        "autocorrelation, each clustered and searched "
        "for outliers in the same way. p is one-sided, and not adjusted for the number of layers."
    )
    caption += f" Not tested, as a feature measures the distance to it: {in_words(untested)}." * bool(untested)
    return exhibits.table(
        "maps",
        "outlier_nearness",
        table,
        "Do the outliers lie nearer than chance?",
        caption,
        shown,
        (table["p"] <= 0.05).tolist(),
    )
