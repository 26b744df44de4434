"""Figures of the variables and outcomes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from epiclust.arrays import Floats
from epiclust.estimate.overview import Histogram
from epiclust.prepare.ledger import Step
from epiclust.report.naming import Legend
from epiclust.report.plot.style import FAINT, INK, MUTED, cluster_legend, new_figure, wrap

_MOST_ANNOTATED = 12
_MOST_LABELLED = 60


def flow_diagram(flow: Sequence[Step]) -> Figure:
    """Steps that removed nobody are left out."""
    steps = [step for step in flow if step.removed]
    reasons = [f"{step.removed:,} excluded: {wrap(step.step, 48, 8)}" for step in steps]
    # In inches from the top, so that each step has room for its lines.
    levels = np.cumsum([0.25, *(0.5 + 0.15 * reason.count("\n") for reason in reasons)])
    height = levels[-1] + 0.4
    figure = new_figure(height, width=6.5)
    axes = figure.subplots()
    axes.set(xlim=(0, 6.5), ylim=(height - 0.15, 0))
    axes.set_axis_off()
    kept = [f"{flow[0].remaining:,} rows read", *(f"{step.remaining:,} remain" for step in steps)]
    kept[-1] = f"{flow[-1].remaining:,} {'analysed' if steps else 'read and analysed'}"
    axes.vlines(0.9, levels[0], levels[-1], color=INK, linewidth=0.9)
    for level, text in zip(levels, kept, strict=True):
        box = {"boxstyle": "round,pad=0.45", "facecolor": "white", "edgecolor": INK}
        axes.text(0.9, level, text, ha="center", va="center", fontweight="bold", bbox=box)
    for level, reason in zip((levels[:-1] + levels[1:]) / 2, reasons, strict=True):
        axes.hlines(level, 0.9, 2, color=MUTED, linewidth=0.9)
        axes.text(
            2, level, reason, va="center", bbox={"boxstyle": "round,pad=0.45", "facecolor": "white", "edgecolor": FAINT}
        )
    return figure


def correlation_heat_map(matrix: Floats, labels: Sequence[str], threshold: float) -> Figure:
    size = len(labels)
    figure = new_figure(min(1.7 + 0.3 * size, 6.6))
    axes = figure.subplots()
    image = axes.pcolormesh(
        np.where(np.tri(size, k=-1), matrix, np.nan)[1:, :-1],
        cmap="RdBu_r",
        vmin=-1,
        vmax=1,
        rasterized=size > 30,
    )
    for row, column in zip(*np.tril_indices(size, -1), strict=True) if size <= _MOST_LABELLED else ():
        value = matrix[row, column]
        if abs(value) > threshold:
            axes.add_patch(Rectangle((float(column), row - 1.0), 1, 1, fill=False, edgecolor=INK, linewidth=1.3))
        if size <= _MOST_ANNOTATED and not np.isnan(value):
            axes.text(
                column + 0.5,
                row - 0.5,
                f"{value:.2f}".replace("-", "−"),
                ha="center",
                va="center",
                fontsize=7,
                color="white" if abs(value) > 0.6 else INK,
            )
    short = [wrap(label, 34, 1) for label in labels] if size <= _MOST_LABELLED else []
    places, points = np.arange(len(short[1:])) + 0.5, 8 if size <= 25 else 5.5
    axes.set_xticks(places, short[:-1], rotation=40, ha="right", rotation_mode="anchor", fontsize=points)
    axes.set_yticks(places, short[1:], fontsize=points)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(image, ax=axes, shrink=0.7, label="Spearman correlation")
    return figure


def histograms(groups: Sequence[Histogram]) -> Figure:
    """Non-consumers get a bar of their own."""
    across = 4
    lines = -(-len(groups) // across)
    figure = new_figure(1.3 * lines + 0.3)
    for place, group in enumerate(groups, 1):
        axes = figure.add_subplot(lines, across, place)
        axes.stairs(group.percents[1:], group.edges, fill=True, color="#aab2bc")
        axes.bar(-group.edges[1], group.percents[0], group.edges[1], color=INK)
        axes.set_title(wrap(group.label, 26, 1), fontsize=8, y=1)
        axes.locator_params(nbins=3)
    figure.supylabel("Percent of people", fontsize=8.5)
    return figure


def forest(table: pd.DataFrame, colours: Mapping[str, str], axis_label: str) -> Figure:
    """Ratios with intervals: a row for each `label`, coloured by `cluster` if there is one."""
    figure = new_figure(0.22 * len(table) + 0.85)
    axes = figure.subplots()
    inks = [colours.get(key, INK) for key in table.get("cluster", table["label"])]
    axes.hlines(range(len(table)), table["low"], table["high"], colors=inks, linewidth=1.4)
    axes.scatter(table["estimate"], range(len(table)), c=inks, s=24, zorder=2)
    axes.axvline(1, color=MUTED, linewidth=0.7)
    axes.set_yticks(range(len(table)), [wrap(label, 60, 1) for label in table["label"]])
    axes.set(xscale="log", xlabel=axis_label, ylim=(len(table) - 0.4, -0.6))
    span = np.divide(*axes.get_xlim()[::-1])
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1, 1.5, 2, 3, 5, 7) if span < 12 else (1, 2, 5) if span < 500 else (1,))
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    return figure


def rates(table: pd.DataFrame, legend: Legend) -> Figure:
    """A panel for each outcome: by year where there are several, and otherwise by cluster."""
    keys, titles, colours = legend.keys, legend.titles, legend.colours
    outcomes = list(table.groupby("outcome", sort=False))
    across = min(len(outcomes), 3)
    lines = -(-len(outcomes) // across)
    figure = new_figure(3.0 * lines + 0.12 * min(len(titles), 12))
    for number, (outcome, rows) in enumerate(outcomes, 1):
        axes = figure.add_subplot(lines, across, number)
        years = sorted(rows["year"].dropna().unique())
        for place, (key, colour) in enumerate(zip(keys, colours, strict=True)):
            mine = rows[rows["cluster"] == key].sort_values("year")
            at = mine["year"].astype(float) + 0.06 * (place - len(keys) / 2) if len(years) > 1 else [place] * len(mine)
            axes.plot(at, mine["rate"], "o-", color=colour, markersize=4.5, linewidth=1.2)
            axes.vlines(at, mine["low"], mine["high"], color=colour, linewidth=1.2)
        axes.set_xticks(*((years, list(map(str, years))) if len(years) > 1 else (range(len(keys)), keys)))
        axes.set(
            title=wrap(str(outcome), 110 // across),
            ylabel=f"Per {rows['per'].iloc[0]:,g}",
            ylim=(0, None),
            xlabel="" if len(years) > 1 else "Cluster",
        )
        axes.margins(x=0.12)
        axes.grid(axis="y")
    cluster_legend(figure, titles, colours)
    return figure
