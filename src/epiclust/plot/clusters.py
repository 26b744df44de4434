"""What the clusters are like: profiles, distances to the centre, the rows in a plane and the tree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from epiclust.arrays import Floats, Ints
from epiclust.plot.style import FAINT, INK, MUTED, cluster_legend, new_figure, wrap

_PANELS_ACROSS = 4
_LONGEST_BAR_SD = 3.0
MOST_PANELS, MOST_BARS = 12, 40
_MOST_POINTS = 6000
_MOST_FLIERS = 300
_LEAVES = 60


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
    labels: Sequence[str], panels: Sequence[Sequence[dict[str, Any] | None]], headings: Sequence[str] = ()
) -> Figure:
    """Rows of panels, each with a `title`, a `colour`, a standardised mean for each label and which are `rounded`."""
    across = max(map(len, panels))
    figure = new_figure(len(panels) * (0.165 * len(labels) + 0.95) + 0.35, width=max(8, 1.55 * across + 1.8))
    grid = figure.subplots(len(panels), across, squeeze=False)
    reach = 1.08 * max(0.5, *(np.abs(np.nan_to_num(panel["values"])).max() for row in panels for panel in row if panel))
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
            _bars(axes, panel["values"], panel["colour"], panel["rounded"])
            name = wrap(panel["title"], max(24, 88 // across), 4)
            axes.set_title(f"{name}\n{panel['subtitle']}", fontsize=7.5, y=1)
    figure.supxlabel("Cluster mean minus overall mean, in standard deviations", fontsize=8.5)
    return figure


def in_rows(panels: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    lines = -(-len(panels) // _PANELS_ACROSS)
    across = -(-len(panels) // lines)
    return [panels[start : start + across] for start in range(0, len(panels), across)]


def distance_boxes(
    distances: Floats,
    flagged: np.ndarray,
    index: Ints,
    titles: Sequence[str],
    colours: Sequence[str],
    notes: Sequence[str],
    dots: bool,
) -> Figure:
    """Without `dots` no single row shows, and the whiskers end at the 5th and 95th percentiles."""
    groups = [group for group in range(len(titles)) if np.isfinite(distances[index == group]).any()][:40]
    figure = new_figure(0.42 * len(groups) + 0.9)
    axes = figure.subplots()
    for place, group in enumerate(groups):
        mine = (index == group) & np.isfinite(distances)
        fifth, lower, median, upper, last = np.percentile(distances[mine], [5, 25, 50, 75, 95])
        ends = (distances[mine].min(), distances[mine & ~flagged].max(initial=upper)) if dots else (fifth, last)
        axes.plot(ends, [place] * 2, color=MUTED, linewidth=0.9, zorder=1)
        axes.barh(place, upper - lower, 0.55, lower, color=colours[group], zorder=2)
        axes.plot(
            [median] * 2,
            [place - 0.275, place + 0.275],
            color="white",
            linewidth=1.5,
            zorder=3,
            solid_capstyle="butt",
        )
        far = np.sort(distances[mine & flagged])[::-1] if dots else np.empty(0)
        far = np.r_[far[:_MOST_FLIERS], far[_MOST_FLIERS :: len(far) // _MOST_FLIERS + 1]]
        axes.scatter(
            far,
            place + 0.18 * np.sin(2.4 * np.arange(len(far))),
            s=11,
            facecolors="none",
            edgecolors=colours[group],
            linewidths=0.7,
        )
        axes.annotate(
            notes[group],
            (1, place),
            (6, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            va="center",
            color=MUTED,
        )
    axes.set_yticks(range(len(groups)), [wrap(titles[group], 44) for group in groups])
    axes.set(ylim=(len(groups) - 0.5, -0.5), xlim=(0, None), xlabel="Distance from the cluster's centre")
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    return figure


def plane(
    points: Floats,
    axis_labels: Sequence[str],
    index: Ints,
    flagged: np.ndarray,
    titles: Sequence[str],
    colours: Sequence[str],
) -> Figure:
    figure = new_figure(4.6 + 0.1 * min(len(titles), 12))
    axes = figure.subplots()
    rows = np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS]
    far = rows[flagged[rows]]
    size = np.clip(9000 / len(rows), 4, 26)
    axes.scatter(
        points[rows, 0],
        points[rows, 1],
        s=size,
        c=np.array(colours)[index[rows]],
        linewidths=0,
        alpha=0.85,
        rasterized=len(rows) > 1000,
    )
    rings = axes.scatter(
        points[far, 0],
        points[far, 1],
        s=2.2 * size,
        facecolors="none",
        edgecolors=INK,
        linewidths=0.5,
        label="Outlier",
    )
    axes.set(xlabel=axis_labels[0], ylabel=axis_labels[1])
    cluster_legend(figure, titles, colours, [rings])
    return figure


def dendrogram(
    tree: Floats, index: Ints, titles: Sequence[str], colours: Sequence[str], fewest: int, leaf: str
) -> Figure:
    """The top of the tree. No branch is opened if that would show a leaf of fewer than `fewest` rows."""
    count = len(tree) + 1
    children = tree[:, :2].astype(np.int64)

    def size(node: int) -> float:
        return 1 if node < count else tree[node - count, 3]

    opened, leaves = [], {2 * count - 2}
    for node in range(2 * count - 2, count - 1, -1):
        if len(leaves) >= max(_LEAVES, len(titles)):
            break
        if node in leaves and min(map(size, children[node - count])) >= fewest:
            opened.append(node)
            leaves = leaves - {node} | set(children[node - count].tolist())
    group = np.r_[index, np.empty(len(tree), dtype=np.int64)]
    for step, (left, right) in enumerate(children.tolist()):
        group[count + step] = group[left] if group[left] == group[right] else -1
    order, waiting = [], [2 * count - 2]
    while waiting:
        node = waiting.pop()
        if node in leaves:
            order.append(node)
        else:
            waiting += children[node - count].tolist()
    at = {node: (float(place), 0.0) for place, node in enumerate(order)}
    lines, inks = [], []
    for node in reversed(opened):
        height, pair = tree[node - count, 2], children[node - count].tolist()
        at[node] = ((at[pair[0]][0] + at[pair[1]][0]) / 2, height)
        lines += [[at[child], (at[child][0], height), at[node]] for child in pair]
        inks += [colours[group[child]] if group[child] >= 0 else MUTED for child in pair]
    figure = new_figure(3.9 + 0.1 * min(len(titles), 12))
    axes = figure.subplots()
    axes.add_collection(LineCollection(lines, colors=inks, linewidths=1.2))
    axes.set_xticks(range(len(order)), [f"{size(node):.0f}" for node in order], rotation=90, fontsize=6)
    axes.set(
        xlim=(-1, len(order)),
        ylim=(0, 1.04 * tree[:, 2].max() or 1),
        ylabel="Height of merge",
        xlabel=f"{leaf} in each branch",
    )
    axes.spines["bottom"].set_color(FAINT)
    axes.tick_params(axis="x", length=0)
    cluster_legend(figure, titles, colours)
    return figure
