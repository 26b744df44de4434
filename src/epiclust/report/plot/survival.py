"""Kaplan-Meier curves, with the numbers at risk beneath."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from epiclust.estimate.survival_tables import SurvivalCurves
from epiclust.report.naming import Legend
from epiclust.report.plot.style import cluster_legend, new_figure, wrap
from epiclust.report.wording import HIDDEN

_MOST_WITH_BANDS = 4


def survival_curves(curves: SurvivalCurves, legend: Legend, clock: str, *, is_coarse: bool) -> Figure:
    """Coarse curves are known only at their points, which are joined by straight lines."""
    count = len(legend.keys)
    figure = new_figure(4.0 + 0.3 * count)
    axes, below = figure.subplots(2, sharex=True, height_ratios=[3.0, 0.17 * count + 0.05])
    for group, colour in enumerate(legend.colours):
        own = curves.points[curves.points["group"] == group]
        known = own.dropna(subset="survival")
        style = "default" if is_coarse else "steps-post"
        axes.plot(known["time"], known["survival"], color=colour, drawstyle=style, marker="." if is_coarse else "")
        if count <= _MOST_WITH_BANDS:
            low, high = (known[bound].fillna(known["survival"]) for bound in ("low", "high"))
            axes.fill_between(
                known["time"], low, high, color=colour, alpha=0.13, lw=0, step=None if is_coarse else "post"
            )
        for row in own[own["time"].isin(curves.ticks)].itertuples():
            text = HIDDEN if pd.isna(row.at_risk) else "<5" if is_coarse and not row.at_risk else f"{row.at_risk:,}"
            below.text(row.time, group, text, ha="center", va="center", fontsize=8)
    axes.set(ylabel="Without the event", xlabel=wrap(clock, 100, 1), xticks=curves.ticks)
    axes.set_ylim(max(axes.get_ylim()[0], 0), 1 + 0.02 * (1 - axes.get_ylim()[0]))
    first, last = curves.points["time"].min(), curves.points["time"].max()
    margin = 0.04 * (last - first) or 1
    axes.set_xlim(first - margin, last + margin)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(labelbottom=True)
    axes.grid(axis="y")
    below.set(title="Number at risk", ylim=(count - 0.5, -0.5))
    below.set_yticks(range(count), [f"Cluster {key}" for key in legend.keys])
    below.tick_params(length=0, labelbottom=False)
    below.spines[:].set_visible(False)
    cluster_legend(figure, legend.titles, legend.colours)
    return figure
