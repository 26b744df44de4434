"""The report's account of outcomes by cluster."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.evaluate.groups import Groups
from epiclust.evaluate.outcomes import FIGURES, rates_by_group
from epiclust.evaluate.profiles import shareable
from epiclust.plot import variables as plots
from epiclust.report.exhibits import Exhibits
from epiclust.report.wording import HIDDEN, HIDDEN_NOTE, in_words, interval, number, p_value

_MEASURES = {"difference": "Difference", "ratio": "Ratio", "odds_ratio": "Odds ratio"}
_MOST_IN_FOREST = 40


def contrasts(
    exhibits: Exhibits,
    estimates: pd.DataFrame,
    groups: Groups,
    colours: Sequence[str],
    reference: int,
    covariates: list[str],
    weighted: bool,
) -> list[str]:
    """Returns a sentence on the strongest ratio of each outcome, for the key findings."""
    table = shareable(estimates, exhibits.private, FIGURES)
    cells = table.assign(
        text=[
            HIDDEN if row.suppressed else interval(row.estimate, row.low, row.high).replace(" (", "\n(")
            for row in table.itertuples()
        ],
        heading=table["measure"].map(_MEASURES) + ", " + table["model"],
    )
    shown = (
        cells.pivot_table("text", ["outcome", "cluster"], "heading", aggfunc="first", sort=False)
        .reset_index()
        .rename(columns=str.capitalize)
    )
    adjusted = f" Adjusted for {in_words(covariates)}." if covariates else ""
    caption = (
        f"Each cluster against cluster {groups.keys[reference]}, with "
        f"{'design-based' if weighted else 'robust'} 95% intervals. "
        f"A difference in a yes-or-no outcome is in percentage points.{adjusted} The intervals take the "
        "clusters as given."
    )
    exhibits.table(
        "outcomes",
        "outcomes",
        table,
        "Outcomes by cluster",
        caption + HIDDEN_NOTE * bool(table["suppressed"].any()),
        shown,
    )
    ratios = table[
        (table["measure"] != "difference")
        & (table["model"] == ("adjusted" if covariates else "crude"))
        & (table["low"] > 0)
        & np.isfinite(table["high"])
    ]
    if ratios.empty or exhibits.confidential:
        return []
    kind = "Odds ratio" if (ratios["measure"] == "odds_ratio").all() else "Ratio"
    drawn = ratios.assign(label=ratios["outcome"] + ": cluster " + ratios["cluster"]).head(_MOST_IN_FOREST)
    figure = plots.forest(
        drawn,
        dict(zip(groups.keys, colours, strict=True)),
        f"{kind} to cluster {groups.keys[reference]}{', adjusted' * bool(covariates)}",
    )
    exhibits.figure(
        "outcomes",
        "outcomes",
        figure,
        "Outcomes against the reference cluster",
        "An interval that crosses 1 is compatible with no difference.",
    )
    clear = (
        ratios[(ratios["low"] > 1) | (ratios["high"] < 1)]
        .sort_values("estimate", key=lambda ratio: -np.abs(np.log(ratio)), kind="stable")
        .groupby("outcome", sort=False)
        .head(1)
    )
    return [
        (
            f"{row.outcome}: the {'adjusted ' * bool(covariates)}{_MEASURES[row.measure].lower()} of cluster "
            f"{row.cluster} to cluster {groups.keys[reference]} is {interval(row.estimate, row.low, row.high)}."
        )
        for row in clear.head(3).itertuples()
    ]


def rates(
    exhibits: Exhibits,
    asked: Sequence[Mapping[str, Any]],
    counts: Floats,
    groups: Groups,
    colours: Sequence[str],
    reference: int,
    clustered_on: set[str],
) -> list[str]:
    table = pd.concat(
        [
            rates_by_group(rate, one, groups, reference, not clustered_on & set(rate["sources"]))
            for rate, one in zip(asked, counts, strict=True)
        ],
        ignore_index=True,
    )
    shown = pd.DataFrame(
        {
            "Outcome": table["outcome"],
            "Year": table["year"].astype("str"),
            "Cluster": table["cluster"],
            "Places": table["areas"],
        }
    ).dropna(axis=1, how="all")
    if table["areas_without_denominator"].any():
        shown["Without a denominator"] = table["areas_without_denominator"]
    shown["Rate (95% interval)"] = [interval(row.rate, row.low, row.high) for row in table.itertuples()]
    if "rate_at_lower_bounds" in table:
        shown["Range from suppression"] = [
            None
            if np.isnan(row.rate_at_lower_bounds)
            else f"{number(row.rate_at_lower_bounds)} to {number(row.rate_at_upper_bounds)}"
            for row in table.itertuples()
        ]
    shown[f"Ratio to cluster {groups.keys[reference]}"] = [
        interval(row.ratio, row.ratio_low, row.ratio_high) for row in table.itertuples()
    ]
    if table["p"].notna().any():
        shown["p"] = table["p"].map(p_value)
    caption = (
        f"Events per {in_words([f'{per:,g}' for per in table['per'].unique()])}, pooled over each cluster's "
        "places, with exact Poisson intervals."
    )
    caption += (
        " A rate that was clustered on differs between clusters by construction, so its ratios have no "
        "interval or test."
    ) * bool(table["clustered_on"].any())
    exhibits.figure(
        "outcomes",
        "rates",
        plots.rates(table, groups.keys, groups.titles, colours),
        "Rates by cluster",
        "Bars are 95% intervals.",
    )
    exhibits.table("outcomes", "rates", table, "Rates by cluster, in figures", caption, shown)
    last = table.iloc[-len(groups.keys) :].dropna(subset="rate").sort_values("rate")
    if len(last) < 2:
        return []
    low, high = last.iloc[0], last.iloc[-1]
    when = "" if pd.isna(low["year"]) else f", {low['year']}"
    note = " It was clustered on." * bool(low["clustered_on"])
    return [
        (
            f"{low['outcome']}{when}: from {number(low['rate'])} per {low['per']:,g} in cluster {low['cluster']} "
            f"to {number(high['rate'])} in cluster {high['cluster']}.{note}"
        )
    ]
