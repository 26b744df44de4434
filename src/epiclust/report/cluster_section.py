"""The report's account of one analysis's clusters: sizes, profiles and outliers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.evaluate.embedding import principal_plane
from epiclust.evaluate.groups import Groups
from epiclust.evaluate.privacy import SMALLEST_COUNT, cells_to_hide
from epiclust.evaluate.profiles import ALL, ESTIMATES, cross_table, shareable
from epiclust.evaluate.survey import Design, estimate_shares
from epiclust.evaluate.variables import Described
from epiclust.plot import clusters as plots
from epiclust.report.exhibits import Exhibits
from epiclust.report.wording import HIDDEN, HIDDEN_NOTE, interval


def outlier_counts(groups: Groups, flagged: np.ndarray, private: bool) -> list[int | None]:
    """For each group and then for all; None where hidden."""
    counts = np.bincount(groups.index[flagged], minlength=len(groups.names))
    hidden: Any = cells_to_hide(np.array([groups.sizes - counts, counts])).any(axis=0) & private
    return [None if hide else int(count) for count, hide in zip([*counts, counts.sum()], hidden, strict=True)]


def sizes_table(
    exhibits: Exhibits,
    groups: Groups,
    design: Design,
    weighted: bool,
    jaccard: Sequence[float | None] | None,
    flagged: np.ndarray,
) -> pd.DataFrame:
    members = (groups.index[:, None] == np.arange(len(groups.names))).astype(np.float32)
    shares = estimate_shares(design, members, np.zeros_like(groups.index))
    stability = [
        jaccard[numbers[0] - 1] if jaccard and len(numbers) == 1 and numbers[0] else None for numbers in groups.numbers
    ]
    table = pd.DataFrame({"cluster": groups.keys, "name": groups.names, "rows": groups.sizes})
    table[["percent", "low", "high"]] = 100 * np.vstack([shares.mean, shares.low, shares.high]).T
    table["jaccard"] = np.array(stability, dtype=float)
    table["outliers"] = pd.array(outlier_counts(groups, flagged, exhibits.private)[:-1], dtype="Int64")
    shown = table[["cluster", "name", "rows"]].rename(columns=str.capitalize)
    shown[f"{'Weighted share' if weighted else 'Share'} (95% interval)"] = [
        interval(row.percent, row.low, row.high, unit="%") for row in table.itertuples()
    ]
    shown["Stability"] = [None if np.isnan(value) else f"{value:.2f}" for value in table["jaccard"]]
    shown["Outliers"] = table["outliers"].astype(object).fillna(HIDDEN)
    caption = (
        "Stability is the mean Jaccard match over bootstrap samples: "
        "below 0.6 a cluster is not to be trusted, and from 0.75 it is stable."
    )
    exhibits.table(
        "clusters",
        "clusters",
        table,
        "The clusters",
        caption + HIDDEN_NOTE * bool(table["outliers"].isna().any()),
        shown,
    )
    return table


def table_one(exhibits: Exhibits, estimates: pd.DataFrame, groups: Groups, features: list[str], weighted: bool) -> None:
    table = shareable(estimates, exhibits.private, ESTIMATES).drop(columns="coarse")
    table.insert(3, "clustered_on", table["variable"].isin(features))
    cells = [
        HIDDEN
        if row.suppressed
        else interval(row.mean, row.low, row.high, unit="%" if row.measure == "percent" else "").replace(" (", "\n(")
        for row in table.itertuples()
    ]
    width = len(groups.keys) + 1
    headings = [f"Cluster {key}\nn = {size:,}" for key, size in zip(groups.keys, groups.sizes, strict=True)] + [
        f"All\nn = {len(groups.index):,}"
    ]
    shown = pd.DataFrame(np.reshape(cells, (-1, width)), columns=headings)
    firsts = table.iloc[::width]
    shown.insert(0, "Variable", (firsts["label"] + np.where(firsts["clustered_on"], "", " *")).to_numpy())
    differences = table["standardised_difference"].to_numpy().reshape(-1, width)[:, :-1]
    largest = np.abs(np.nan_to_num(differences)).argmax(axis=1)
    shown["Largest standardised difference"] = [
        None if np.isnan(row[group]) else f"{row[group]:+.2f} in {groups.keys[group]}".replace("-", "−")
        for row, group in zip(differences, largest, strict=True)
    ]
    caption = (
        f"{'Weighted means' if weighted else 'Means'} or percentages in the original units, with "
        f"{'design-based ' * weighted}95% intervals. "
        "The standardised difference is a cluster's mean minus the overall mean, in standard deviations. "
        "Features differ between clusters by construction, so they are not tested."
    )
    caption += " * Not clustered on." * (not table["clustered_on"].all()) + HIDDEN_NOTE * bool(
        table["suppressed"].any()
    )
    exhibits.table("clusters", "profiles", table, "Characteristics by cluster", caption, shown)


def profile_panels(
    estimates: pd.DataFrame, groups: Groups, colours: Sequence[str], private: bool, note: pd.DataFrame | None
) -> tuple[list[str], list[dict[str, Any]]]:
    """The bars' labels, and a panel for each group. `note` holds the estimates of a flag to print above each."""
    rows = estimates[estimates["cluster"] != ALL]
    rounded = (rows["hidden"] & private).to_numpy().reshape(-1, len(groups.keys))
    values = np.where(rounded.ravel(), rows["coarse"], rows["standardised_difference"]).reshape(rounded.shape)
    subtitles = [f"n = {size:,}" for size in groups.sizes]
    for group, row in enumerate(note[note["cluster"] != ALL].itertuples() if note is not None else ()):
        subtitles[group] += "" if row.hidden and private else f"; {row.mean:.1f}% ‡"
    panels = [
        {
            "title": title,
            "subtitle": subtitles[group],
            "colour": colours[group],
            "values": values[:, group],
            "rounded": rounded[:, group],
        }
        for group, title in enumerate(groups.titles)
    ]
    return rows["label"].tolist()[:: len(groups.keys)], panels


def strongest(labels: list[str], panels: Sequence[dict[str, Any]]) -> list[str]:
    """Cut the panels down to the bars that fit on a page, and return their labels."""
    reach = np.abs(np.nan_to_num([panel["values"] for panel in panels])).max(axis=0)
    kept = np.sort(np.argsort(-reach, kind="stable")[: plots.MOST_BARS])
    for panel in panels:
        panel["values"], panel["rounded"] = panel["values"][kept], panel["rounded"][kept]
    return [labels[row] for row in kept]


def profile_caption(panels: Sequence[dict[str, Any]], note: pd.DataFrame | None) -> str:
    caption = "A bar to the right means that the cluster has more of this than the average row, and to the left less."
    caption += " Hollow bars come from rounded counts, for privacy." * any(panel["rounded"].any() for panel in panels)
    return caption + (f" ‡ {note['label'].iloc[0]}." if note is not None else "")


def cross_tables(exhibits: Exhibits, described: Described, names: list[str], groups: Groups) -> None:
    for number, name in enumerate(names, 1):
        variable, values = described[name]
        table = shareable(
            cross_table(variable, values, groups.index, groups.keys),
            exhibits.private,
            ["count", "percent_of_cluster", "percent_of_all"],
        )
        cells = [
            HIDDEN if row.suppressed else f"{row.count:,} ({row.percent_of_cluster:.1f}%)" for row in table.itertuples()
        ]
        shown = pd.DataFrame(
            np.reshape(cells, (-1, len(groups.keys) + 1)),
            columns=[f"Cluster {key}" for key in groups.keys] + ["All"],
        )
        shown.insert(0, variable.label, table["level"].to_numpy()[:: len(groups.keys) + 1], allow_duplicates=True)
        caption = "Unweighted counts, with each one's share of its cluster." + HIDDEN_NOTE * bool(
            table["suppressed"].any()
        )
        exhibits.table("clusters", f"cross_table_{number}", table, f"{variable.label}, by cluster", caption, shown)


def outlier_boxes(
    exhibits: Exhibits, groups: Groups, colours: Sequence[str], arrays: Mapping[str, Any], fence: float
) -> None:
    counts = outlier_counts(groups, arrays["outliers"], exhibits.private)
    notes = [HIDDEN if count is None else f"{count:,} outlier{'s' * (count != 1)}" for count in counts]
    figure = plots.distance_boxes(
        arrays["distances"],
        arrays["outliers"],
        groups.index,
        groups.titles,
        colours,
        notes,
        dots=not exhibits.private,
    )
    marks = (
        "Whiskers run from the 5th to the 95th percentile, and single people are not drawn."
        if exhibits.private
        else "Circles are the outliers."
    )
    caption = (
        "Each box spans the middle half of a cluster's rows. "
        f"An outlier lies more than {fence:g} box-lengths beyond its box "
        f"(Tukey's fence), which some rows do by chance. {marks}"
    )
    exhibits.figure(
        "outliers",
        "outliers",
        figure,
        "How far rows lie from their cluster's centre",
        caption + HIDDEN_NOTE * (None in counts),
    )


def driver_names(drivers: Ints, described: Described, features: list[str], labelled: bool) -> np.ndarray:
    """Phrases such as "high lead" in place of the signed positions that `outliers.drivers` gives."""
    variables = [described[name][0] for name in features]
    names = [variable.label if labelled else variable.name for variable in variables]
    high, low = (
        [
            f"{word if variable.kind != 'category' else 'unusual'} {name}"
            for variable, name in zip(variables, names, strict=True)
        ]
        for word in ("high", "low")
    )
    return np.array(["", *high, *low[::-1]], dtype=object)[drivers]


def outlier_features(exhibits: Exhibits, phrases: np.ndarray) -> None:
    """Rounded to five for people, since the counts of a few features could add up to a known total."""
    counts = pd.Series(phrases[:, 0]).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    counts = (
        (counts // SMALLEST_COUNT * SMALLEST_COUNT).loc[lambda rounded: rounded > 0] if exhibits.private else counts
    )
    if len(counts):
        table = pd.DataFrame({"main_feature": counts.index, "outliers": counts.to_numpy()})
        caption = (
            "The feature that adds most to each outlier's distance."
            + f" Counts are rounded down to a multiple of {SMALLEST_COUNT}." * exhibits.private
        )
        exhibits.table(
            "outliers",
            "outlier_features",
            table,
            "What makes the outliers",
            caption,
            table.head(10).set_axis(["Main feature", "Outliers"], axis=1),
        )


def rows_in_a_plane(
    exhibits: Exhibits,
    x: Floats,
    originals: tuple[list[str], Floats],
    groups: Groups,
    colours: Sequence[str],
    flagged: np.ndarray,
) -> None:
    labels, points = originals
    caption = "Each dot is a row, in its cluster's colour."
    if len(labels) != 2:
        points, shares = principal_plane(x)
        labels = [
            f"Principal component {number} ({share:.0%} of the variance)" for number, share in enumerate(shares, 1)
        ]
        caption += " Clusters that overlap here may still be apart in directions that this view leaves out."
    exhibits.figure(
        "clusters",
        "rows",
        plots.plane(points, labels, groups.index, flagged, groups.titles, colours),
        "The rows in a plane",
        caption,
    )
