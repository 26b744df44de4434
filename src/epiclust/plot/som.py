"""A self-organising map: its U-matrix, hits, clusters and component planes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from epiclust.arrays import Floats, Ints
from epiclust.plot.style import cluster_legend, new_figure, wrap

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


def som_overview(
    outlines: Floats,
    u_matrix: Floats,
    hits: Ints,
    unit_groups: Ints,
    titles: Sequence[str],
    colours: Sequence[str],
    floor: int,
) -> Figure:
    """Hit counts below `floor` all look alike. A unit of group −1 is left blank."""
    width, height = outlines.max(axis=(0, 1))
    figure = new_figure(2.6 * height / width + 1.15 + 0.17 * min(len(titles), 12))
    left, middle, right = figure.subplots(1, 3)
    panels = (
        (left, u_matrix, "U-matrix: distance to neighbours", "Greys", None),
        (middle, np.maximum(hits, floor), "Hits: rows in each unit", "Purples", floor),
    )
    for axes, values, title, shades, least in panels:
        cells = axes.add_collection(
            PolyCollection(list(outlines), array=values, cmap=shades, edgecolors="face", linewidths=0.2)
        )
        cells.set_clim(least, max(values.max(), (least or 0) + bool(least)))
        figure.colorbar(
            cells,
            ax=axes,
            orientation="horizontal",
            shrink=0.8,
            aspect=25,
            extend="min" if least else "neither",
        )
        axes.set_title(title)
    right.add_collection(
        PolyCollection(
            list(outlines), facecolors=np.array([*colours, _EMPTY])[unit_groups], edgecolors="white", linewidths=0.2
        )
    )
    right.set_title("Clusters")
    for axes in (left, middle, right):
        _frame(axes, width, height)
        axes.set_anchor("S")
    cluster_legend(figure, titles, colours)
    return figure


def component_planes(outlines: Floats, codebook: Floats, labels: Sequence[str]) -> Figure:
    width, height = outlines.max(axis=(0, 1))
    across = min(4, len(labels))
    lines, step = -(-len(labels) // across), np.array([1.08 * width, height + 0.06 * across * width])
    figure = new_figure(min(7.2 * lines * step[1] / (across * step[0]), 4.5 * lines) + 0.15)
    axes, shades = figure.subplots(), colormaps["RdBu_r"]
    for number, (label, values) in enumerate(zip(labels, codebook.T, strict=True)):
        corner = step * (number % across, number // across) + (0, step[1] - height)
        scaled = (values - values.min()) / (np.ptp(values) or 1)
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
