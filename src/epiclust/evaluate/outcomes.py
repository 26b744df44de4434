"""Outcomes by cluster. One that was clustered on differs by construction, and is described but never tested."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.evaluate.groups import Groups
from epiclust.evaluate.privacy import SMALLEST_COUNT
from epiclust.evaluate.profiles import hidden_cells
from epiclust.evaluate.rates import group_rates, odds_ratio
from epiclust.evaluate.regression import contrast_groups
from epiclust.evaluate.survey import Design
from epiclust.evaluate.variables import Described

FIGURES = ["estimate", "low", "high", "p"]
CELLS = ["exposed_cases", "unexposed_cases", "exposed_controls", "unexposed_controls"]


def _adjustments(described: Described, covariates: list[str]) -> dict[str, Floats | None]:
    return {"crude": None} | ({"adjusted": described.expanded(covariates)[1]} if covariates else {})


def contrasts(
    described: Described,
    outcomes: list[str],
    case: str | None,
    covariates: list[str],
    design: Design,
    groups: Groups,
    reference: int,
) -> pd.DataFrame:
    """Each group against the reference. A flag's difference is in percentage points; a case gets odds ratios."""
    rows = []
    for name in outcomes:
        variable, values = described[name]
        y, hidden = (
            variable.as_columns(values)[:, 0],
            np.any(hidden_cells(variable, values, groups.index), axis=0).tolist(),
        )
        measures = ["odds_ratio"] if name == case else ["difference"] + ["ratio"] * bool(np.nanmin(y) >= 0)
        for measure in measures:
            scaled = y * 100 if measure == "difference" and variable.kind == "flag" else y
            for model, terms in _adjustments(described, [other for other in covariates if other != name]).items():
                for row in contrast_groups(design, scaled, groups.index, reference, terms, measure):
                    if (group := row.pop("group")) != reference:
                        about = {
                            "outcome": variable.row_labels[0],
                            "cluster": groups.keys[group],
                            "measure": measure,
                            "model": model,
                        }
                        rows.append(about | row | {"hidden": bool(hidden[group] or hidden[reference])})
    return pd.DataFrame(rows)


def exposure_odds(
    described: Described,
    case: str,
    exposures: list[str],
    covariates: list[str],
    design: Design,
    weighted: bool,
) -> pd.DataFrame:
    rows, cases = [], described.expanded([case])[1][:, 0]
    for name in exposures:
        (label,), exposed = described.expanded([name])
        crude = odds_ratio(cases, exposed[:, 0])
        about = {"exposure": label} | {cell: crude[cell] for cell in CELLS}
        hidden = any(0 < crude[cell] < SMALLEST_COUNT for cell in CELLS)
        groups = np.nan_to_num(exposed[:, 0], nan=-1).astype(np.int64)
        for model, terms in _adjustments(described, [other for other in covariates if other != name]).items():
            fitted = (
                crude
                if terms is None and not weighted
                else contrast_groups(design, cases, groups, 0, terms, "odds_ratio")[1]
            )
            rows.append(about | {"model": model} | {figure: fitted[figure] for figure in FIGURES} | {"hidden": hidden})
    return pd.DataFrame(rows)


def rates_by_group(
    rate: Mapping[str, Any], counts: Floats, groups: Groups, reference: int, tested: bool
) -> pd.DataFrame:
    """`counts` is (middle, low, high) × (events, population) × rows."""
    middle, at_low, at_high = (
        pd.DataFrame(group_rates(events, people, groups.index, reference)) for events, people in counts
    )
    table = middle.drop(columns="group")
    table.insert(1, "areas_without_denominator", groups.sizes - table["areas"])
    table[["rate", "low", "high"]] *= rate["per"]
    if not np.array_equal(counts[1], counts[2], equal_nan=True):
        table["rate_at_lower_bounds"], table["rate_at_upper_bounds"] = (
            at_low["rate"] * rate["per"],
            at_high["rate"] * rate["per"],
        )
    if not tested:
        table[["ratio_low", "ratio_high", "p"]] = np.nan
    about = {
        "outcome": rate["label"],
        "year": pd.array([rate["year"]] * len(table), dtype="Int64"),
        "per": rate["per"],
        "cluster": groups.keys,
        "clustered_on": not tested,
    }
    return pd.concat([pd.DataFrame(about), table], axis=1)
