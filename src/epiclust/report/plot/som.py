"""A self-organising map: its U-matrix, hits, clusters and component planes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from epiclust.arrays import Floats
from epiclust.estimate.models import UnitMap
from epiclust.report.naming import Legend
from epiclust.report.plot.style import FAINT, cluster_legend, new_figure, wrap

MOST_PLANES = 24
_EMPTY = "#f1f2f4"


def unit_outlines(positions: Floats, grid: str) -> Floats:
    """Units × corners × 2, with the map's longer side across."""
    corners = 6 if grid == "hexagonal" else 4
    angles = (2 * np.arange(corners) + 1) * np.pi / corners
    outlines = positions[:, None, :] + np.column_stack([np.cos(angles), np.sin(angles)]) * 0.5 / np.cos(np.pi / corners)
    across, down = np.ptp(positions, axis=0)
    outlines = outlines[..., ::-1] if down > across else outlines
    return outlines - outlines.min(axis=(0, 1))


def _frame(axes: Any, width: float, height: float) -> None:
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
    axes.set_axis_off()


def som_overview(outlines: Floats, units: UnitMap, legend: Legend) -> Figure:
    """A unit without a group is left blank."""
    titles, colours = legend.titles, legend.colours
    width, height = outlines.max(axis=(0, 1))
    figure = new_figure(2.6 * height / width + 1.15 + 0.17 * min(len(titles), 12))
    left, middle, right = figure.subplots(1, 3)
    panels = (
        (left, units.u_matrix, "U-matrix: distance to neighbours", "Greys"),
        (middle, units.hits, "Hits: rows in each unit", "Purples"),
    )
    for axes, values, title, shades in panels:
        cells = PolyCollection(list(outlines), array=values, cmap=shades, edgecolors="face", linewidths=0.2)
        figure.colorbar(axes.add_collection(cells), ax=axes, orientation="horizontal", shrink=0.8, aspect=25)
        axes.set_title(title)
    right.add_collection(
        PolyCollection(
            list(outlines), facecolors=np.array([*colours, _EMPTY])[units.groups], edgecolors="white", linewidths=0.2
        )
    )
    right.set_title("Clusters")
    for axes in (left, middle, right):
        _frame(axes, width, height)
        axes.set_anchor("S")
    cluster_legend(figure, titles, colours)
    return figure


def component_planes(outlines: Floats, planes: Mapping[str, Floats]) -> Figure:
    width, height = outlines.max(axis=(0, 1))
    across = min(4, len(planes))
    lines, step = -(-len(planes) // across), np.array([1.08 * width, height + 0.06 * across * width])
    figure = new_figure(min(7.2 * lines * step[1] / (across * step[0]), 4.5 * lines) + 0.15)
    axes, shades = figure.subplots(), colormaps["RdBu_r"].with_extremes(bad=FAINT)
    for number, (label, values) in enumerate(planes.items()):
        corner = step * (number % across, number // across) + (0, step[1] - height)
        scaled = (values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values) or 1)
        axes.add_collection(
            PolyCollection(
                outlines + corner,
                facecolors=shades(scaled),
                edgecolors="face",
                linewidths=0.2,
                rasterized=True,
            )
        )
        axes.annotate(wrap(label, 116 // across), corner, (0, 2), textcoords="offset points", va="bottom", fontsize=7.5)
    _frame(axes, across * step[0], lines * step[1])
    bar = figure.colorbar(ScalarMappable(Normalize(0, 1), shades), ax=axes, shrink=0.5, aspect=18, pad=0.01)
    bar.set_ticks([0, 1], labels=["lowest", "highest"])
    return figure
