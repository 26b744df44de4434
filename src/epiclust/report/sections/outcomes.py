"""Outcomes and rates by cluster."""

import numpy as np
import pandas as pd

from epiclust.artifacts.estimated import Overview
from epiclust.estimate.clusters import ByCluster
from epiclust.report.naming import Legend
from epiclust.report.plot import variables as plots
from epiclust.report.sheet import Sheet
from epiclust.report.wording import (
    HIDDEN,
    estimate_cell,
    in_words,
    interval,
    number,
    only_first,
    p_stated,
    p_value,
    sentences,
    stacked,
)

_COLUMNS = ["outcome", "cluster", "measure", "model", "estimate", "low", "high", "p"]
_REGRESSIONS = {"difference": "linear", "ratio": "quasi-Poisson", "odds_ratio": "logistic"}
_MOST_IN_FOREST = 40
_LEVEL = 0.05


def add(sheet: Sheet, clusters: ByCluster, overview: Overview, legend: Legend) -> None:
    if clusters.untested:
        names = in_words(clusters.untested)
        sheet.text("outcomes", f"Clustered on, and so described under the characteristics but not tested: {names}.")
    reference = legend.keys[clusters.reference]
    if clusters.contrasts is not None and len(clusters.contrasts):
        _contrasts(sheet, clusters.contrasts, overview, reference)
        _ratios(sheet, clusters.contrasts, legend, reference)
        add_findings(sheet, clusters.contrasts, overview.labels)
    if clusters.rates is not None:
        _rates(sheet, clusters.rates, legend, reference)


def adjustment_note(table: pd.DataFrame, subject: str, covariates: list[str]) -> str | None:
    """What the models were adjusted for, and for which `subject` that is not the whole list."""
    notes = [f"Adjusted for {in_words(covariates)}."]
    for name, used in table.groupby(subject, sort=False)["adjusted_for"].last().items():
        if used != "; ".join(covariates):
            notes.append(
                f"{name} is {f'adjusted only for {used}' if used else 'not adjusted'}: the rest add nothing there."
            )
    return sentences(*notes) if covariates else None


def joint_p_cell(rows: pd.DataFrame, column: str) -> str:
    """A test across the clusters, which every row of one model repeats."""
    p = rows[column].iloc[0]
    return HIDDEN if pd.isna(p) and rows["suppressed"].any() else p_value(p)


def _contrasts(sheet: Sheet, table: pd.DataFrame, overview: Overview, reference: str) -> None:
    lines = []
    for (outcome, measure, model), rows in table.groupby(["outcome", "measure_name", "model"], sort=False):
        is_counted = "means" not in measure and (rows["level"] == rows["base"]).all()
        events = rows["events"].astype(object).fillna(HIDDEN if is_counted else None).iloc[0]
        line = {"Outcome": outcome, "Measure": f"{measure.capitalize()}, {model}", "Rows": rows["rows"].iloc[0]}
        cells = {f"Cluster {row.cluster}": stacked(estimate_cell(row)) for row in rows.itertuples()}
        of_model = table[(table["variable"] == rows["variable"].iloc[0]) & (table["measure_name"] == measure)]
        test = joint_p_cell(of_model[of_model["model"] == model], "global_p")
        lines.append(line | {"Events": events} | cells | {"p, any difference": test})
    is_multinomial = table["level"] != table["base"]
    caption = sentences(
        f"Each cluster against cluster {reference}, with {'design-based' if overview.is_weighted else 'robust'} 95% "
        "intervals. A prevalence difference is in percentage points.",
        "For an outcome with several categories, one p covers them all." if is_multinomial.any() else None,
        adjustment_note(table, "outcome", overview.covariates),
        f"A model leaves out the rows, of {overview.flow[-1].remaining:,}, that lack its outcome or a covariate. "
        "The intervals take the clusters as given.",
    )
    saved = table[[*_COLUMNS, "measure_name", "rows", "events", "adjusted_for", "suppressed", "global_p"]]
    sheet.table("outcomes", "outcomes", saved, title="Outcomes by cluster", caption=caption, shown=pd.DataFrame(lines))
    kinds = in_words(table["measure"].map(_REGRESSIONS).mask(is_multinomial, "multinomial logistic").unique().tolist())
    names = in_words([overview.labels[name] for name in table["variable"].unique()])
    adjusted = f", crude and adjusted for {in_words(overview.covariates)}" if overview.covariates else ""
    sheet.method(f"Outcomes ({names}) were compared between the clusters{adjusted}.")
    sheet.method(
        f"Each cluster was compared with a reference cluster by {kinds} regression with a sandwich variance, "
        "and all clusters together by an adjusted Wald test."
    )


def _fullest_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """Of each outcome, its last measure in its last model, where that is a ratio with an interval."""
    last = table.groupby("outcome")[["measure", "model"]].transform("last")
    is_fullest = (table[["measure", "model"]] == last).all(axis=1)
    return table[(table["measure"] != "difference") & is_fullest & (table["low"] > 0) & np.isfinite(table["high"])]


def _ratios(sheet: Sheet, table: pd.DataFrame, legend: Legend, reference: str) -> None:
    ratios = _fullest_ratios(table)
    if ratios.empty:
        return
    kinds = " or ".join((ratios["model"] + " " + ratios["measure_name"]).unique())
    drawn = ratios.assign(label=ratios["outcome"] + ": cluster " + ratios["cluster"]).head(_MOST_IN_FOREST)
    colours = dict(zip(legend.keys, legend.colours, strict=True))
    figure = plots.forest(drawn, colours, f"{kinds.capitalize()}, against cluster {reference}")
    caption = sentences(
        "An interval that crosses 1 is compatible with no difference.", only_first(len(drawn), len(ratios), "ratios")
    )
    sheet.figure("outcomes", "outcomes", figure, title="Outcomes against the reference cluster", caption=caption)


def add_findings(sheet: Sheet, table: pd.DataFrame, labels: dict[str, str]) -> None:
    """For each outcome, the test across all clusters, and only if that is clear the cluster that differs most."""
    for variable, all_rows in table.groupby("variable", sort=False):
        last = all_rows.iloc[-1]
        rows = all_rows[(all_rows["measure"] == last["measure"]) & (all_rows["model"] == last["model"])]
        subject = last["outcome"] if rows["outcome"].nunique() == 1 else labels[str(variable)]
        if pd.isna(last["global_p"]):
            why = "is hidden, with a cluster's figures" if rows["suppressed"].any() else "could not be made"
            sheet.finding(f"{subject}: the test across the clusters {why}.")
            continue
        test = f"{last['model']} model of {last['rows']:,} rows, {p_stated(last['global_p'])}"
        if last["global_p"] >= _LEVEL:
            sheet.finding(f"{subject}: no clear difference between the clusters ({test}).")
        else:
            sheet.finding(sentences(f"{subject} differs between the clusters ({test}).", _largest_ratio(rows)))


def _largest_ratio(rows: pd.DataFrame) -> str | None:
    ratios = _fullest_ratios(rows)
    clear = ratios[(ratios["low"] > 1) | (ratios["high"] < 1)]
    if clear.empty or rows["outcome"].nunique() > 1:
        return None
    row = clear.iloc[np.abs(np.log(clear["estimate"].to_numpy(float))).argmax()]
    return (
        f"Of the clusters shown to differ from cluster {row.reference}, cluster {row.cluster} differs most "
        f"({row.measure_name} {estimate_cell(row).replace(' (', ', 95% interval ')}."
    )


def _rates(sheet: Sheet, table: pd.DataFrame, legend: Legend, reference: str) -> None:
    columns = {"Outcome": table["outcome"], "Year": table["year"].astype("str"), "Cluster": table["cluster"]}
    shown = pd.DataFrame(columns | {"Places": table["areas"]}).dropna(axis=1, how="all")
    if table["areas_without_denominator"].any():
        shown["Without a denominator"] = table["areas_without_denominator"]
    shown["Rate (95% interval)"] = [interval(row.rate, row.low, row.high) for row in table.itertuples()]
    if "rate_at_lower_bounds" in table:
        bounds = table[["rate_at_lower_bounds", "rate_at_upper_bounds"]].to_numpy()
        shown["Range from suppression"] = [
            None if np.isnan(low) else f"{number(low)} to {number(high)}" for low, high in bounds
        ]
    shown[f"Ratio to cluster {reference}"] = [
        interval(row.ratio, row.ratio_low, row.ratio_high) for row in table.itertuples()
    ]
    if table["p"].notna().any():
        shown["p"] = table["p"].map(p_value)
    by_construction = (
        "A rate that was clustered on differs between clusters by construction, so its ratios have no interval or test."
    )
    caption = sentences(
        f"Events per {in_words([f'{per:,g}' for per in table['per'].unique()])}, pooled over each cluster's "
        "places, with exact Poisson intervals.",
        by_construction if table["clustered_on"].any() else None,
    )
    figure = plots.rates(table, legend)
    sheet.figure("outcomes", "rates", figure, title="Rates by cluster", caption="Bars are 95% intervals.")
    sheet.table("outcomes", "rates", table, title="Rates by cluster, in figures", caption=caption, shown=shown)
    sheet.method(
        "Rates were pooled within clusters, with exact Poisson intervals; "
        "their ratios allow for overdispersion between places."
    )
    for _, rows in table.groupby("outcome", sort=False):
        _range_of_rates(sheet, rows.sort_values("year", kind="stable").tail(len(legend.keys)))


def _range_of_rates(sheet: Sheet, latest: pd.DataFrame) -> None:
    ordered = latest.dropna(subset="rate").sort_values("rate")
    if len(ordered) > 1:
        low, high = ordered.iloc[0], ordered.iloc[-1]
        when = "" if pd.isna(low["year"]) else f", {low['year']}"
        extremes = (
            f"{low['outcome']}{when}: from {number(low['rate'])} per {low['per']:,g} in cluster {low['cluster']} "
            f"to {number(high['rate'])} in cluster {high['cluster']}."
        )
        sheet.finding(sentences(extremes, "It was clustered on." if low["clustered_on"] else None))
