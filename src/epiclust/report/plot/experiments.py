"""Figures of the simulation study and of the timed comparison."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from epiclust.arrays import Floats, Ints
from epiclust.methods import METHODS
from epiclust.report.naming import PALETTE, colours_of
from epiclust.report.plot.style import INK, new_figure


def labelled_planes(panels: Mapping[str, tuple[Floats, Ints]]) -> Figure:
    figure = new_figure(8 / max(len(panels), 3) + 0.35)
    for axes, (title, (points, labels)) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        axes.scatter(*points.T, c=colours_of(labels.tolist()), s=6, linewidths=0)
        axes.set(title=title, xticks=[], yticks=[])
        axes.set_aspect("equal", adjustable="datalim")
    return figure


def score_boxes(scores: pd.DataFrame, methods: Sequence[str]) -> Figure:
    geometries = list(scores.groupby("geometry", sort=False))
    figure = new_figure(2.9)
    for axes, (geometry, rows) in zip(
        figure.subplots(1, len(geometries), sharey=True, squeeze=False)[0], geometries, strict=True
    ):
        parts = axes.boxplot(
            [rows[method].dropna() for method in methods],
            tick_labels=[METHODS[method].title.replace(" ", "\n") for method in methods],
            whis=(5, 95),
            showfliers=False,
            patch_artist=True,
            widths=0.55,
            medianprops={"color": INK},
        )
        for box, colour in zip(parts["boxes"], PALETTE, strict=False):
            box.set(facecolor=colour, linewidth=0)
        axes.set(title=str(geometry).capitalize(), ylim=(min(0, np.nanmin(scores[list(methods)])), 1.02))
        axes.tick_params(axis="x", labelrotation=90 * (len(methods) * len(geometries) > 12))
        axes.grid(axis="y")
    figure.supylabel("Adjusted Rand index with the truth", fontsize=8.5)
    return figure


def curves(panels: Sequence[tuple[str, pd.DataFrame, str, str]], by: str, axis_labels: Mapping[str, str]) -> Figure:
    """Each panel is a title, a table and its x and y columns, with a line for each value of `by`."""
    figure = new_figure(3.1)
    for axes, (title, table, x, y) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        for number, (name, rows) in enumerate(table.groupby(by, sort=False)):
            # Each line is thinner than the one beneath, so that all show where they coincide.
            axes.plot(
                rows[x],
                rows[y],
                marker="os^"[number],
                markersize=(8, 4.5, 3)[number],
                linewidth=(2.4, 1.4, 0.7)[number],
                color=PALETTE[number],
                label=name,
            )
        axes.set(
            title=title,
            xlabel=axis_labels[x],
            ylabel=axis_labels[y],
            ylim=(0, None) if y == "seconds" else None,
        )
        if y == "mse_db" and table[y].notna().any():
            # Differences of a hundredth of a decibel would otherwise fill the panel.
            axes.set_ylim(table[y].min() - 0.5, table[y].max() + 0.5)
        axes.grid(axis="y")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
