"""The maps of one analysis."""

import numpy as np
import shapely

from epiclust.evaluate.groups import Groups, name_groups
from epiclust.evaluate.privacy import SMALLEST_COUNT
from epiclust.plot.maps import MapMaker, Panel
from epiclust.plot.style import FAINT
from epiclust.report.exhibits import Exhibits
from epiclust.spatial.bins import MIXED, bin_points
from epiclust.spatial.geography import Geography
from epiclust.stages import surroundings
from epiclust.stages.stored_places import load_analysed_places
from epiclust.stages.task import Task
from epiclust.stages.view import Analysis, View, open_exhibits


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
                surroundings.layer_distances(task, target, places, flagged)
                surroundings.buffer(view, target, analysis, places, flagged)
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
