"""The report's account of outcomes by cluster."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.evaluate.groups import Groups
from epiclust.evaluate.outcomes import FIGURES, rates_by_group, without_few_events
from epiclust.evaluate.profiles import shareable
from epiclust.plot import variables as plots
from epiclust.report.exhibits import Exhibits
from epiclust.report.wording import HIDDEN, HIDDEN_NOTE, in_words, interval, number, only_first, p_value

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
    table = shareable(without_few_events(estimates, exhibits.private), exhibits.private, FIGURES)
    cells = table.assign(
        text=[
            HIDDEN if row.suppressed else interval(row.estimate, row.low, row.high).replace(" (", "\n(")
            for row in table.itertuples()
        ]
    )
    lines = []
    for (outcome, measure, model), rows in cells.groupby(["outcome", "measure_name", "model"], sort=False):
        first = rows.iloc[0]
        events = "–" if "means" in measure else HIDDEN if pd.isna(first["events"]) else f"{first['events']:,}"
        lines.append(
            {"Outcome": outcome, "Measure": f"{measure.capitalize()}, {model}", "Rows": first["rows"], "Events": events}
            | dict(zip("Cluster " + rows["cluster"], rows["text"], strict=True))
        )
    shown = pd.DataFrame(lines)
    caption = (
        f"Each cluster against cluster {groups.keys[reference]}, with "
        f"{'design-based' if weighted else 'robust'} 95% intervals. A prevalence difference is in percentage points."
        f"{adjustment_note(table, 'outcome', covariates)} A model leaves out the rows, of {len(groups.index):,}, that "
        "lack its outcome or a covariate. The intervals take the clusters as given."
    )
    exhibits.table(
        "outcomes",
        "outcomes",
        table,
        "Outcomes by cluster",
        caption + HIDDEN_NOTE * bool((shown == HIDDEN).any(axis=None)),
        shown,
    )
    is_fullest = table["model"] == table.groupby("outcome")["model"].transform("last")
    ratios = table[(table["measure"] != "difference") & is_fullest & (table["low"] > 0) & np.isfinite(table["high"])]
    if ratios.empty or exhibits.confidential:
        return []
    kinds = (ratios["model"] + " " + ratios["measure_name"]).unique()
    drawn = ratios.assign(label=ratios["outcome"] + ": cluster " + ratios["cluster"]).head(_MOST_IN_FOREST)
    figure = plots.forest(
        drawn,
        dict(zip(groups.keys, colours, strict=True)),
        f"{' or '.join(kinds).capitalize()}, against cluster {groups.keys[reference]}",
    )
    exhibits.figure(
        "outcomes",
        "outcomes",
        figure,
        "Outcomes against the reference cluster",
        "An interval that crosses 1 is compatible with no difference." + only_first(len(drawn), len(ratios), "ratios"),
    )
    clear = (
        ratios[(ratios["low"] > 1) | (ratios["high"] < 1)]
        .sort_values("estimate", key=lambda ratio: -np.abs(np.log(ratio)), kind="stable")
        .groupby("outcome", sort=False)
        .head(1)
    )
    return [
        (
            f"{row.outcome}: of the clusters that differ from cluster {groups.keys[reference]}, cluster {row.cluster} "
            f"differs most, at {'an' if row.model == 'adjusted' else 'a'} {row.model} {row.measure_name} of "
            f"{interval(row.estimate, row.low, row.high)} in a model of {row.rows:,} rows."
        )
        for row in clear.itertuples()
    ]


def adjustment_note(table: pd.DataFrame, subject: str, covariates: list[str]) -> str:
    """What the models were adjusted for, and for which `subject` that is not the whole list."""
    if not covariates:
        return ""
    note = f" Adjusted for {in_words(covariates)}."
    for name, used in table.groupby(subject, sort=False)["adjusted_for"].last().items():
        if used != "; ".join(covariates):
            note += (
                f" {name} is {f'adjusted only for {used}' if used else 'not adjusted'}, as the rest add nothing there."
            )
    return note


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
