"""Who moved from which cluster to which."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from epiclust.report.naming import colours_of
from epiclust.report.plot.style import new_figure

_GAP = 0.03


def transitions(table: pd.DataFrame) -> Figure:
    """A band for each pair of an `earlier` and a later `cluster`, as wide as its `rows`."""
    figure = new_figure(4.0)
    axes = figure.subplots()
    gap = _GAP * table["rows"].sum()
    tops = {}
    for side, other, x, align in (("earlier", "cluster", -0.02, "right"), ("cluster", "earlier", 1.02, "left")):
        ordered = table.sort_values([side, other])
        tops[side] = ordered["rows"].cumsum() - ordered["rows"] + gap * ordered[side].rank(method="dense")
        for number, rows in ordered.groupby(side)["rows"]:
            middle = tops[side][rows.index[0]] + rows.sum() / 2
            axes.text(x, middle, f"Cluster {number}, n = {rows.sum():,}", ha=align, va="center")
    along = np.linspace(0, 1, 50)
    eased = (1 - np.cos(np.pi * along)) / 2
    for row, colour in zip(table.itertuples(), colours_of((table["earlier"] - 1).tolist()), strict=True):
        top = tops["earlier"][row.Index] * (1 - eased) + tops["cluster"][row.Index] * eased
        axes.fill_between(along, top, top + row.rows, color=colour, alpha=0.7, linewidth=0)
    axes.set(xlim=(-0.3, 1.3), yticks=[])
    axes.set_xticks([0, 1], ["Original", "Here"])
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    return figure
