"""A mixture's profile plot: a line through the items for each class."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from epiclust.arrays import Floats
from epiclust.report.naming import Legend
from epiclust.report.plot.style import cluster_legend, new_figure, wrap

MOST_LINES = 40
_MARKERS = "os^Dv<>p"


class Panel(NamedTuple):
    """`values` is labels × classes."""

    title: str
    labels: list[str]
    values: Floats
    is_probability: bool


def item_profiles(panels: Sequence[Panel], legend: Legend) -> Figure:
    """Panels of the same items stand side by side, and others one above another."""
    is_shared = all(panel.labels == panels[0].labels for panel in panels)
    heights = [0.24 * len(panel.labels) + 0.7 for panel in panels]
    figure = new_figure((heights[0] if is_shared else sum(heights)) + 0.2 * min(len(legend.keys), 12))
    if is_shared:
        grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    else:
        grid = figure.subplots(len(panels), 1, height_ratios=heights, squeeze=False)
    for axes, panel in zip(grid.flat, panels, strict=True):
        places = range(len(panel.labels))
        for group, (values, colour) in enumerate(zip(panel.values.T, legend.colours, strict=True)):
            marker = _MARKERS[group % len(_MARKERS)]
            axes.plot(values, places, color=colour, marker=marker, markersize=4, linewidth=1.1, clip_on=False)
        axes.set_yticks(places, [wrap(label, 45, 1) for label in panel.labels])
        axes.set_ylim(len(places) - 0.5, -0.5)
        axes.set_title(wrap(panel.title, 90 // grid.shape[1]))
        axes.grid()
        if panel.is_probability:
            axes.set_xlim(0, 1)
            axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        axes.set_xlabel("Probability" if panel.is_probability else "Standard deviations from the overall mean")
    cluster_legend(figure, legend.titles, legend.colours)
    return figure
