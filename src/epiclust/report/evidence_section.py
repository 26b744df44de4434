"""The report's account of how one analysis was fitted, and of the evidence for it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.evaluate.groups import Groups
from epiclust.evaluate.privacy import SMALLEST_COUNT, count_text, is_small
from epiclust.evaluate.variables import Described
from epiclust.names import code_key
from epiclust.plot import evidence as plots
from epiclust.plot import som as som_plots
from epiclust.report.exhibits import Exhibits
from epiclust.report.wording import HIDDEN, number, only_first, p_value

_BY_K = [
    "k",
    "davies_bouldin",
    "silhouette",
    "calinski_harabasz",
    "bic",
    "stability",
    "least_stable",
    "observed",
    "null_mean",
    "null_low",
    "null_high",
    "p",
]
_HEADINGS = {
    "k": "k",
    "davies_bouldin": "Davies–Bouldin",
    "silhouette": "Silhouette",
    "calinski_harabasz": "Calinski–Harabasz",
    "bic": "BIC",
    "stability": "Stability",
    "least_stable": "Least stable",
    "observed": "Gap",
    "null_mean": "Gap without clusters",
    "p": "p",
}
_CONFIDENT = 0.8


def by_k(exhibits: Exhibits, evidence: Mapping[str, Any]) -> None:
    table = pd.DataFrame(evidence["by_k"]).reindex(columns=_BY_K).astype(dict.fromkeys(_BY_K[1:], float))
    shown = table[list(_HEADINGS)].dropna(axis=1, how="all").rename(columns=_HEADINGS)
    if "p" in shown:
        shown["p"] = table["p"].map(p_value)
    exhibits.text("evidence", evidence["reason"])
    several = len(table) > 1
    if plots.indices_to_draw(table):
        caption = (
            "The gap says how far, in standard errors, the rows thin out between the closest two clusters. "
            f"Grey bars show its range in {evidence['nulls']} data sets with the same spread, skew and "
            "correlation but no clusters."
        )
        caption += " The other indices always favour some k, even in noise. The shaded k is the chosen one." * several
        exhibits.figure(
            "evidence",
            "evidence",
            plots.indices_by_k(table, evidence["k"]),
            "The evidence" + " at each k" * several,
            caption,
        )
    exhibits.table(
        "evidence",
        "evidence",
        table,
        "The evidence, in figures",
        "The highlighted row is the chosen k." * several,
        shown,
        (table["k"] == evidence["k"]).tolist() if several else (),
    )


def sensitivity(exhibits: Exhibits, changes: list[dict[str, Any]], described: Described, features: list[str]) -> None:
    if not changes:
        return
    named = [
        change | {"name": described[change["name"]][0].label}
        if change["kind"] == "variable" and change["name"] in features
        else change
        for change in changes
    ]
    if ties := [change["ari"] for change in changes if change["kind"] == "ties"]:
        outcome = (
            "leaves the clusters as they are"
            if min(ties) > 0.999
            else f"gives clusters that agree with these at an adjusted Rand index of {min(ties):.2f} to {max(ties):.2f}"
        )
        exhibits.text(
            "evidence",
            (
                f"Breaking ties between equal distances in another order {outcome}. "
                "The order of the rows in the file never matters."
            ),
        )
    caption = (
        "Each row repeats the analysis at the chosen k with one change. At 1 the clusters are the same; "
        "near 0 they are unrelated. What stands at the top decides the result."
    )
    exhibits.figure("evidence", "sensitivity", plots.sensitivity_dots(named), "What moves the result", caption)
    exhibits.table(None, "sensitivity", pd.DataFrame(changes))


def suppression(exhibits: Exhibits, bounds: list[dict[str, Any]], rows: int) -> None:
    if bounds:
        table = pd.DataFrame(bounds)
        counts = list(table.columns[2:])
        if exhibits.private:
            table[counts] = table[counts].map(lambda count: count // SMALLEST_COUNT * SMALLEST_COUNT)
        shown = table.set_axis(
            [
                "Bound",
                "Agreement (ARI)",
                "Rows that change cluster",
                "Of which suppressed",
                "Outliers",
                "Of which outliers before",
            ],
            axis=1,
        )
        caption = (
            "The analysis puts each suppressed value in the middle of its interval. "
            f"Here it is repeated with all of them at the low, and then the high, end ({rows:,} rows)."
        )
        exhibits.table(
            "evidence", "suppressed_bounds", table, "What the suppressed values could change", caption, shown
        )


def mixture(exhibits: Exhibits, fits: Mapping[str, Any], about: Mapping[str, Any], probabilities: Floats) -> None:
    unsure = count_text(int((probabilities.max(axis=1) < _CONFIDENT).sum()), len(probabilities), exhibits.private)
    exhibits.text(
        "evidence",
        (
            f"Of {len(probabilities):,} rows, {unsure} have a probability below {_CONFIDENT} of belonging to "
            "their cluster. memberships.csv has each row's probabilities."
        ),
    )
    rows = [row for fit in fits["fits"].values() for row in fit["scores"].get("table", ())]
    if rows:
        table, criterion = (
            pd.DataFrame(rows).astype({"bic": float, "icl": float}),
            fits["procedure"]["options"].get("criterion", "bic"),
        )
        failed = int((table["status"] != "ok").sum())
        caption = (
            "The letters say whether volume, shape and orientation are equal, variable or (I) along the axes. "
            f"{about['scores']['model']} was chosen."
        )
        caption += f" {failed} of {len(table)} fits were singular or collapsed, and are left out." * bool(failed)
        figure = plots.bic_lines(table, criterion, (about["scores"]["model"], about["evidence"]["k"]))
        exhibits.figure("evidence", "bic", figure, "The covariance models compared", caption)
        exhibits.table(None, "bic", table)


def coding(exhibits: Exhibits, codes: list[dict[str, Any]], described: Described) -> None:
    rows = []
    for code in codes:
        variable, values = described[code["name"]]
        row: dict[str, Any] = {
            "feature": variable.label,
            "coded_as": {"as_is": "as it is", "one_hot": "one-hot", "flag": "risk flag"}.get(code["kind"], "number"),
        }
        if code["kind"] == "flag":
            names = {code_key(level): name for levels, name in variable.levels for level in levels if name}
            risky = (
                np.isin(values, code["values"])
                if "values" in code
                else values >= code["cut"]
                if code["side"] == "high"
                else values <= code["cut"]
            )
            rule = (
                ", ".join(
                    names.get(code_key(value), named)
                    for value, named in zip(code["values"], code["named"], strict=True)
                )
                if "values" in code
                else (
                    f"{'≥' if code['side'] == 'high' else '≤'} "
                    f"{names.get(code_key(code['cut'])) or number(code['cut'], 4)}"
                )
            )
            hidden = exhibits.private and (variable.is_location or is_small(np.bincount(risky)).any())
            row |= {
                "risky": HIDDEN if hidden else rule,
                "percent_flagged": None if hidden else round(100 * code["share"], 1),
            }
        rows.append(row | {"transform": code.get("transform"), "weight": code["weight"]})
    table = pd.DataFrame(rows)
    table = table.drop(
        columns=[
            name
            for name, plain in (("transform", [None, "none"]), ("weight", [1.0]))
            if (table[name].isin(plain) | table[name].isna()).all()
        ]
    )
    caption = (
        "Equal values are never split, so the share flagged can miss its target."
        if "risky" in table
        else "What was done to each feature before it was scaled."
    )
    exhibits.table("model" if len(table.columns) > 2 else None, "coding", table, "How the features were coded", caption)


def som(
    exhibits: Exhibits,
    about: Mapping[str, Any],
    arrays: Mapping[str, Any],
    groups: Groups,
    colours: Sequence[str],
    planes: Mapping[int, str],
    untrained: float | None,
) -> None:
    """`planes` gives the label of each column of the codebook that may be shown."""
    outlines, hits = som_plots.unit_outlines(arrays["positions"], about["grid"]), arrays["hits"]
    unit_groups = np.full(len(hits), -1)
    unit_groups[arrays["units"]] = groups.index
    rule = {
        "mil": "MIL-SOM (a reconstruction)",
        "kohonen": "Kohonen's online rule",
        "batch": "the batch rule",
    }[about["rule"]]
    text = (
        f"A {about['shape'][0]} × {about['shape'][1]} {about['grid']} map was trained by {rule}, with a "
        f"quantisation error of {number(about['quantisation_error'])} "
        f"and a topographic error of {about['topographic_error']:.0%}. "
        f"Its U-matrix suggests k = {about['suggested_k']}."
    )
    agreement = (
        (
            " Clustering the untrained rows gives a partition that agrees with this one at an adjusted Rand "
            f"index of {untrained:.2f}."
        )
        if untrained is not None
        else ""
    )
    exhibits.text("model", text + agreement)
    figure = som_plots.som_overview(
        outlines,
        arrays["u_matrix"],
        hits,
        unit_groups,
        groups.titles,
        colours,
        SMALLEST_COUNT if exhibits.private else 0,
    )
    caption = (
        "Each cell is a unit, and neighbouring units hold similar rows. "
        "Real clusters show as pale basins divided by dark ridges with few hits."
    )
    exhibits.figure(
        "model",
        "som",
        figure,
        "The self-organising map",
        caption + f" Hit counts up to {SMALLEST_COUNT} share one colour." * exhibits.private,
    )
    if columns := list(planes)[: som_plots.MOST_PLANES]:
        figure = som_plots.component_planes(
            outlines, arrays["codebook"][:, columns], [planes[column] for column in columns]
        )
        exhibits.figure(
            "model",
            "som_planes",
            figure,
            "Component planes",
            "Each feature across the same map. Planes that look alike belong to features that go together."
            + only_first(len(columns), len(planes), "features"),
        )
