"""What one analysis's clusters are like: their sizes, profiles and cross-tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from epiclust.artifacts.estimated import Findings, Overview
from epiclust.estimate.clusters import ByCluster
from epiclust.estimate.models import Plane
from epiclust.estimate.profiles import QUARTILE_FIGURES
from epiclust.report.naming import Legend, differences
from epiclust.report.plot import clusters as plots
from epiclust.report.plot.clusters import Bars
from epiclust.report.sheet import Sheet
from epiclust.report.wording import HIDDEN, cell, estimate_cell, interval, only_first, sentences, signed, stacked


def add(sheet: Sheet, findings: Findings, overview: Overview, legend: Legend) -> None:
    clusters, features = findings.clusters, findings.fitting.features
    _sizes(sheet, findings, legend, overview.is_weighted)
    labels, panels = profile_panels(clusters, features, legend, overview.headline_outcome)
    if labels:
        kept, drawn = strongest(labels, panels[: plots.MOST_PANELS])
        caption = sentences(
            profile_caption(drawn, clusters, overview.headline_outcome),
            only_first(len(drawn), len(panels), "clusters"),
            only_first(len(kept), len(labels), "features", "strongest"),
        )
        figure = plots.profile_bars(kept, plots.in_rows(drawn))
        sheet.figure("clusters", "profiles", figure, title="Cluster profiles", caption=caption)
    if len(clusters.profile):
        _table_one(sheet, findings, overview)
    if clusters.quartiles is not None:
        _quartiles(sheet, clusters.quartiles, legend.keys, overview.is_weighted)
    for number, table in enumerate(clusters.cross_tables, 1):
        _cross_table(sheet, f"cross_table_{number}", table, legend.keys)
    if findings.plane:
        _plane(sheet, findings.plane, legend)


def _sizes_of(clusters: ByCluster) -> list[str]:
    return [f"n = {cell(size)}" for size in clusters.sizes["rows"].astype(object).fillna(HIDDEN)]


def _sizes(sheet: Sheet, findings: Findings, legend: Legend, is_weighted: bool) -> None:
    jaccard, groups = findings.fitting.jaccard, findings.clusters.groups
    stability = [jaccard[first - 1] if first and not others else None for first, *others in groups.numbers]
    table = findings.clusters.sizes.assign(name=legend.names, jaccard=np.array(stability, dtype=float))
    table = table[["cluster", "name", "rows", "percent", "low", "high", "jaccard", "outliers"]]
    shown = pd.DataFrame(
        {
            "Cluster": table["cluster"],
            "Name": table["name"],
            "Rows": table["rows"].astype(object).fillna(HIDDEN),
            f"{'Weighted share' if is_weighted else 'Share'} (95% interval)": [
                HIDDEN if pd.isna(row.rows) else interval(row.percent, row.low, row.high, unit="%")
                for row in table.itertuples()
            ],
            "Stability": [None if value is None else f"{value:.2f}" for value in stability],
            "Outliers": table["outliers"].astype(object).fillna(HIDDEN),
        }
    )
    is_pooled = any(len(numbers) > 1 for numbers in groups.numbers)
    caption = sentences(
        "Stability is the mean Jaccard match over bootstrap samples: "
        "below 0.6 a cluster is not to be trusted, and from 0.75 it is stable.",
        "A cluster of fewer than five people is shown together with the next smallest." if is_pooled else None,
        "A cluster whose size is hidden is all but the same as one shown elsewhere." if table["rows"].hasnans else None,
    )
    sheet.table("clusters", "clusters", table, title="The clusters", caption=caption, shown=shown)


def _table_one(sheet: Sheet, findings: Findings, overview: Overview) -> None:
    clusters, keys = findings.clusters, findings.clusters.groups.keys
    table = clusters.profile.assign(clustered_on=clusters.profile["variable"].isin(findings.fitting.features))
    cells = [stacked(estimate_cell(row, "mean", "%" if row.measure == "percent" else "")) for row in table.itertuples()]
    headings = [f"Cluster {key}\n{size}" for key, size in zip(keys, _sizes_of(clusters), strict=True)]
    headings.append(f"All\nn = {overview.flow[-1].remaining:,}")
    shown = pd.DataFrame(np.reshape(cells, (-1, len(headings))), columns=headings)
    firsts = table.iloc[:: len(headings)]
    shown.insert(0, "Variable", (firsts["label"] + np.where(firsts["clustered_on"], "", " *")).to_numpy())
    by_line = table[["standardised_difference", "suppressed"]].to_numpy(float).reshape(-1, len(headings), 2)
    shown["Largest standardised difference"] = [_largest(line[:-1, 0], line[:-1, 1], keys) for line in by_line]
    means, intervals = ("Weighted means", "design-based 95%") if overview.is_weighted else ("Means", "95%")
    caption = sentences(
        f"{means} or percentages in the original units, with {intervals} intervals. "
        "The standardised difference is a cluster's mean minus the overall mean, in standard deviations. "
        "Features differ between clusters by construction, so they are not tested.",
        "For a transformed feature, the standardised difference is on the scale that was clustered."
        if findings.transformed
        else None,
        "Figures are rounded to the precision that their standard errors warrant." if sheet.is_shared else None,
        None if table["clustered_on"].all() else "* Not clustered on.",
    )
    columns = ["variable", "label", "measure", "clustered_on", "cluster", "mean", "low", "high", "sd"]
    table = table[[*columns, "standardised_difference", "suppressed"]]
    sheet.table("clusters", "profiles", table, title="Characteristics by cluster", caption=caption, shown=shown)


def _quartiles(sheet: Sheet, table: pd.DataFrame, keys: list[str], is_weighted: bool) -> None:
    headings = [*(f"Cluster {key}" for key in keys), "All"]
    cells = [
        HIDDEN if row.suppressed else stacked(interval(row.median, row.lower_quartile, row.upper_quartile))
        for row in table.itertuples()
    ]
    shown = pd.DataFrame(np.reshape(cells, (-1, len(headings))), columns=headings)
    shown.insert(0, "Variable", table["label"].to_numpy()[:: len(headings)])
    caption = sentences(
        f"{'Weighted medians' if is_weighted else 'Medians'}, with the lower and upper quartiles, of the variables "
        "whose skewness is beyond 1. The file also has each median's 95% interval.",
        "For privacy, each is a rounded mean of five neighbouring values." if sheet.is_shared else None,
    )
    saved = table[["variable", "label", "cluster", *QUARTILE_FIGURES, "suppressed"]]
    sheet.table("clusters", "medians", saved, title="Skewed variables by cluster", caption=caption, shown=shown)


def _largest(differences: np.ndarray, hidden: np.ndarray, keys: list[str]) -> str | None:
    """A hidden cell could be the largest."""
    if hidden.any():
        return HIDDEN
    group = int(np.abs(np.nan_to_num(differences)).argmax())
    return None if np.isnan(differences[group]) else signed(f"{differences[group]:+.2f}") + f" in {keys[group]}"


def profile_panels(
    clusters: ByCluster, features: list[str], legend: Legend, outcome: str | None
) -> tuple[list[str], list[Bars]]:
    """The bars' labels, and a panel for each group, with its share of `outcome` above it."""
    count, profile = len(clusters.groups), clusters.profile
    subtitles = [f"{size} in the cluster" for size in _sizes_of(clusters)]
    lines, values = differences(profile, features, count)
    sketched = np.isnan(differences(profile.assign(sketch=np.nan), features, count)[1]) & ~np.isnan(values)
    for row in profile[(profile["variable"] == outcome) & (profile["group"] < count)].itertuples():
        subtitles[row.group] += (
            "" if row.suppressed else f"\n{row.label}: {interval(row.mean, np.nan, np.nan, unit='%')}"
        )
    panels = [
        Bars(legend.titles[group], subtitles[group], legend.colours[group], values[:, group], sketched[:, group])
        for group in range(count)
    ]
    return lines["label"].tolist(), panels


def strongest(labels: list[str], panels: Sequence[Bars]) -> tuple[list[str], list[Bars]]:
    """Cut down to the bars that fit on a page."""
    reach = np.abs(np.nan_to_num([panel.values for panel in panels])).max(axis=0)
    kept = np.sort(np.argsort(-reach, kind="stable")[: plots.MOST_BARS])
    shorter = [panel._replace(values=panel.values[kept], sketched=panel.sketched[kept]) for panel in panels]
    return [labels[row] for row in kept], shorter


def profile_caption(panels: Sequence[Bars], clusters: ByCluster, outcome: str | None) -> str:
    labels = clusters.profile.loc[clusters.profile["variable"] == outcome, "label"]
    return sentences(
        "A bar to the right means that the cluster has more of this than the average row, and to the left less.",
        "Hollow bars are approximate, for privacy." if any(panel.sketched.any() for panel in panels) else None,
        "A missing bar is hidden." if clusters.profile["suppressed"].any() and _has_gaps(panels) else None,
        f"Above each panel are the cluster's unweighted rows and its share of “{labels.iloc[0]}”, which is weighted "
        "if the study has weights."
        if len(labels)
        else None,
    )


def _has_gaps(panels: Sequence[Bars]) -> bool:
    return any(np.isnan(panel.values).any() for panel in panels)


def _cross_table(sheet: Sheet, name: str, table: pd.DataFrame, keys: list[str]) -> None:
    label, headings = table["label"].iloc[0], [*(f"Cluster {key}" for key in keys), "All"]
    cells = [
        HIDDEN if row.suppressed else f"{row.count:,} ({row.percent_of_cluster:.1f}%)" for row in table.itertuples()
    ]
    shown = pd.DataFrame(np.reshape(cells, (-1, len(headings))), columns=headings)
    shown.insert(0, label, table["name"].to_numpy()[:: len(headings)], allow_duplicates=True)
    table = table[["name", "cluster", "count", "percent_of_cluster", "percent_of_all", "suppressed"]]
    caption = "Unweighted counts, with each one's share of its cluster."
    table = table.rename(columns={"name": "level"})
    sheet.table("clusters", name, table, title=f"{label}, by cluster", caption=caption, shown=shown)


def _plane(sheet: Sheet, plane: Plane, legend: Legend) -> None:
    components = [
        f"Principal component {number} ({share:.0%} of the variance)" for number, share in enumerate(plane.shares, 1)
    ]
    caption = sentences(
        "Each dot is a row, in its cluster's colour.",
        "Clusters that overlap here may still be apart in directions that this view leaves out."
        if components
        else None,
    )
    figure = plots.plane(plane, components or plane.labels, legend)
    sheet.figure("clusters", "rows", figure, title="The rows in a plane", caption=caption)
