"""Why this k, and how far to trust it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from epiclust.evidence.changes import Change
from epiclust.evidence.verdict import REPRODUCIBLE
from epiclust.report.naming import PALETTE
from epiclust.report.plot.style import FAINT, INK, MUTED, new_figure, wrap

_INDICES = {
    "observed": "Gap between the closest clusters\n(standard errors)",
    "replication": "Agreement of independent halves\n(dotted: reproducible)",
    "davies_bouldin": "Davies–Bouldin\n(lower is better)",
    "silhouette": "Silhouette\n(higher is better)",
    "calinski_harabasz": "Calinski–Harabasz\n(higher is better)",
    "bic": "BIC\n(higher is better)",
}
_KINDS = {
    "variable": ("Without", "o"),
    "coding": ("Coded as", "s"),
    "seed": ("With", "D"),
    "ties": ("With", "D"),
}
MOST_CHANGES = 36


def indices_to_draw(by_k: pd.DataFrame) -> list[str]:
    """The gap and replication have standards of their own. The others only compare one k with another."""
    return [name for name in (_INDICES if len(by_k) > 1 else ("observed", "replication")) if by_k[name].notna().any()]


def indices_by_k(by_k: pd.DataFrame, chosen: int) -> Figure:
    shown = indices_to_draw(by_k)
    lines = 2 if len(shown) > 3 else 1
    figure = new_figure(2.1 * lines)
    ks = by_k["k"]
    for place, name in enumerate(shown, 1):
        axes = figure.add_subplot(lines, min(max(len(shown), 2), 3), place)
        if len(ks) > 1:
            axes.axvspan(chosen - 0.25, chosen + 0.25, color="#f6e7bd", linewidth=0)
        if name == "observed":
            axes.vlines(ks, by_k["null_low"], by_k["null_high"], color="#b4bbc4", linewidth=7)
        if name == "replication":
            axes.axhline(REPRODUCIBLE, color=MUTED, linewidth=0.6, linestyle=":")
            axes.set_ylim(0, 1.05)
        axes.plot(ks, by_k[name], "o-", color=INK, markersize=3.5, linewidth=1)
        axes.set(xlim=(ks.min() - 0.6, ks.max() + 0.6), xlabel="k")
        axes.set_title(_INDICES[name], fontsize=8.5, y=1)
        axes.set_xticks(ks[:: len(ks) // 10 + 1])
        axes.yaxis.set_major_locator(MaxNLocator(4))
    return figure


def bic_lines(table: pd.DataFrame, criterion: str, chosen: tuple[str, int]) -> Figure:
    figure = new_figure(3.6)
    axes = figure.subplots()
    for number, (model, fits) in enumerate(table.groupby("model", sort=False)):
        colour, marker, line = PALETTE[number % 7], "os"[number // 7], ("-", "--")[number // 7]
        axes.plot(fits["k"], fits[criterion], marker + line, color=colour, markersize=3.5, linewidth=1, label=model)
    best = table[(table["model"] == chosen[0]) & (table["k"] == chosen[1])]
    axes.scatter(best["k"], best[criterion], s=150, facecolors="none", edgecolors=INK, label="Chosen")
    axes.set(xlabel="k", ylabel=f"{criterion.upper()} (higher is better)", xticks=table["k"].unique())
    axes.grid(axis="y")
    figure.legend(loc="outside right center", fontsize=8)
    return figure


def sensitivity_dots(changes: Sequence[Change]) -> Figure:
    ordered = sorted(changes, key=lambda change: change.ari)[:MOST_CHANGES]
    figure = new_figure(0.165 * len(ordered) + 0.8)
    axes = figure.subplots()
    values = np.array([change.ari for change in ordered])
    axes.hlines(range(len(ordered)), values, 1, color=FAINT, linewidth=2)
    for kind, (_, marker) in _KINDS.items():
        rows = [row for row, change in enumerate(ordered) if change.kind == kind]
        axes.scatter(values[rows], rows, marker=marker, s=18, color=INK if kind == "variable" else MUTED, zorder=2)
    axes.set_yticks(
        range(len(ordered)),
        [wrap(f"{_KINDS[change.kind][0]} {change.name}", 52, 1) for change in ordered],
    )
    axes.set(
        xlim=(min(0, values.min()) - 0.02, 1.02),
        ylim=(len(ordered) - 0.4, -0.6),
        xlabel="Agreement with the reported clusters (adjusted Rand index)",
    )
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    return figure
