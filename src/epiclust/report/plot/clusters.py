"""What the clusters are like: profiles, distances to the centre, the rows in a plane and the tree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from epiclust.arrays import Floats
from epiclust.estimate.clusters import Box
from epiclust.estimate.models import MIXED, Plane, TreeTop
from epiclust.report.naming import Legend
from epiclust.report.plot.style import FAINT, INK, MUTED, cluster_legend, new_figure, wrap

_PANELS_ACROSS = 4
_LONGEST_BAR_SD = 3.0
MOST_PANELS, MOST_BARS, MOST_BOXES = 12, 40, 40


class Bars(NamedTuple):
    """One cluster's standardised means. Those that are only `sketched` are drawn hollow."""

    title: str
    subtitle: str
    colour: str
    values: Floats
    sketched: np.ndarray


def _bars(axes: Any, values: Floats, colour: str, pale: np.ndarray) -> None:
    rows = np.flatnonzero(~np.isnan(values))
    corners = [[(0, row - 0.36), (values[row], row - 0.36), (values[row], row + 0.36), (0, row + 0.36)] for row in rows]
    axes.add_collection(
        PolyCollection(corners, facecolors=np.where(pale[rows], "white", colour), edgecolors=colour, linewidths=0.8)
    )
    edge = axes.get_xlim()[1]
    for row in rows[np.abs(values[rows]) > edge]:
        side = "right" if values[row] > 0 else "left"
        axes.text(np.sign(values[row]) * edge * 0.97, row, f"{abs(values[row]):.1f}", ha=side, va="center", fontsize=6)
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)


def profile_bars(
    labels: Sequence[str], panels: Sequence[Sequence[Bars | None]], headings: Sequence[str] = ()
) -> Figure:
    """Rows of panels, each with a bar for each label."""
    across = max(map(len, panels))
    figure = new_figure(len(panels) * (0.165 * len(labels) + 1.15) + 0.35, width=max(8, 1.55 * across + 1.8))
    grid = figure.subplots(len(panels), across, squeeze=False)
    reach = 1.08 * max(0.5, *(np.abs(np.nan_to_num(panel.values)).max() for row in panels for panel in row if panel))
    # One extreme little cluster would flatten all the other bars. A bar that is cut off states its length.
    reach = min(reach, _LONGEST_BAR_SD)
    for number, row in enumerate(panels):
        first = True
        for axes, panel in zip(grid[number], [*row, *[None] * across], strict=False):
            axes.set(xlim=(-reach, reach), ylim=(len(labels) - 0.4, -0.6), yticks=[])
            if first:
                axes.set_yticks(range(len(labels)), [wrap(label, 38, 1) for label in labels])
                axes.set_ylabel(headings[number] if headings else "", fontweight="bold")
                first = False
            if panel is None:
                axes.set_xticks([])
                axes.spines[:].set_visible(False)
                axes.tick_params(length=0)
                continue
            _bars(axes, panel.values, panel.colour, panel.sketched)
            heading = [wrap(line, max(24, 88 // across), 4) for line in (panel.title, *panel.subtitle.splitlines())]
            axes.set_title("\n".join(heading), fontsize=7.5, y=1)
    figure.supxlabel("Cluster mean minus overall mean, in standard deviations", fontsize=8.5)
    drawn = [panel for row in panels for panel in row if panel and not np.isnan(panel.values).all()]
    figure.set_label(" ".join(["Bar charts.", *(_longest_bar(panel, labels) for panel in drawn)]))
    return figure


def _longest_bar(panel: Bars, labels: Sequence[str]) -> str:
    row = int(np.nanargmax(np.abs(panel.values)))
    return f"Cluster {panel.title}: its longest bar is {labels[row]}, at {panel.values[row]:+.1f} standard deviations."


def in_rows(panels: list[Bars]) -> list[list[Bars]]:
    lines = -(-len(panels) // _PANELS_ACROSS)
    across = -(-len(panels) // lines)
    return [panels[start : start + across] for start in range(0, len(panels), across)]


def distance_boxes(boxes: Sequence[Box], legend: Legend, notes: Sequence[str]) -> Figure:
    """`notes` are by group."""
    figure = new_figure(0.42 * len(boxes) + 0.9)
    axes = figure.subplots()
    for place, box in enumerate(boxes):
        (lower, median, upper), colour = box.quartiles, legend.colours[box.group]
        axes.plot(box.whiskers, [place] * 2, color=MUTED, linewidth=0.9, zorder=1)
        axes.barh(place, upper - lower, 0.55, lower, color=colour, zorder=2)
        axes.vlines(median, place - 0.275, place + 0.275, color="white", linewidth=1.5, zorder=3)
        heights = place + 0.18 * np.sin(2.4 * np.arange(len(box.points)))
        axes.scatter(box.points, heights, s=11, facecolors="none", edgecolors=colour, linewidths=0.7)
        axes.annotate(
            notes[box.group],
            (1, place),
            (6, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            va="center",
            color=MUTED,
        )
    axes.set_yticks(range(len(boxes)), [wrap(legend.titles[box.group], 44) for box in boxes])
    axes.set(ylim=(len(boxes) - 0.5, -0.5), xlim=(0, None), xlabel="Distance from the cluster's centre")
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    return figure


def plane(rows: Plane, axis_labels: Sequence[str], legend: Legend) -> Figure:
    figure = new_figure(4.6 + 0.1 * min(len(legend.keys), 12))
    axes = figure.subplots()
    size, colours = np.clip(9000 / len(rows.points), 4, 26), np.array(legend.colours)[rows.index]
    across, up = rows.points.T
    axes.scatter(across, up, s=size, c=colours, linewidths=0, alpha=0.85, rasterized=len(colours) > 1000)
    far = rows.flagged
    rings = axes.scatter(
        across[far], up[far], s=2.2 * size, facecolors="none", edgecolors=INK, linewidths=0.5, label="Outlier"
    )
    axes.set(xlabel=axis_labels[0], ylabel=axis_labels[1])
    cluster_legend(figure, legend.titles, legend.colours, [rings])
    return figure


def cut_stems(top: TreeTop) -> Floats:
    """For each branch that is a whole cluster: its place across, and the heights of its foot and of its head."""
    pairs = np.reshape(top.groups, (-1, 2))
    joins_clusters = np.repeat(pairs[:, 0] != pairs[:, 1], 2)
    stems = top.lines[joins_clusters & (pairs.ravel() != MIXED)]
    return np.column_stack([stems[:, 0, 0], stems[:, 0, 1], stems[:, 1, 1]])


def _draw_cut(axes: Any, top: TreeTop) -> None:
    """One line if a single height parts the clusters, and otherwise a mark on each cluster's stem."""
    if not len(stems := cut_stems(top)):
        return
    across, feet, heads = stems.T
    style = {"color": INK, "linewidth": 0.9, "linestyle": "--"}
    if feet.max() < heads.min():
        heights = np.full(len(stems), (feet.max() + heads.min()) / 2)
        axes.axhline(heights[0], **style)
    else:
        heights = (feet + heads) / 2
        axes.hlines(heights, across - 0.8, across + 0.8, **style)
    axes.annotate("Cut", (across[0], heights[0]), (4, 3), textcoords="offset points")


def dendrogram(top: TreeTop, legend: Legend, axis_label: str) -> Figure:
    figure = new_figure(3.9 + 0.1 * min(len(legend.keys), 12))
    axes = figure.subplots()
    inks = [legend.colours[group] if group >= 0 else MUTED for group in top.groups]
    axes.add_collection(LineCollection(list(top.lines), colors=inks, linewidths=1.2))
    _draw_cut(axes, top)
    axes.set_xticks(range(len(top.sizes)), list(map(str, top.sizes)), rotation=90, fontsize=6)
    axes.set(xlim=(-1, len(top.sizes)), ylim=(0, 1.04 * top.height or 1), ylabel="Height of merge", xlabel=axis_label)
    axes.spines["bottom"].set_color(FAINT)
    axes.tick_params(axis="x", length=0)
    cluster_legend(figure, legend.titles, legend.colours)
    return figure
