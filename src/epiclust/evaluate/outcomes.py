"""Outcomes by cluster. One that was clustered on differs by construction, and is described but never tested."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.evaluate.groups import Groups
from epiclust.evaluate.privacy import SMALLEST_COUNT, is_small
from epiclust.evaluate.profiles import hidden_cells
from epiclust.evaluate.rates import group_rates, odds_ratio
from epiclust.evaluate.regression import contrast_groups
from epiclust.evaluate.survey import Design
from epiclust.evaluate.variables import Described, idle_covariates

FIGURES = ["estimate", "low", "high", "p"]
# By the measure, and by whether the outcome is yes or no.
MEASURE_NAMES = {
    ("difference", True): "prevalence difference",
    ("difference", False): "difference of means",
    ("ratio", True): "prevalence ratio",
    ("ratio", False): "ratio of means",
    ("odds_ratio", True): "odds ratio",
}
CELLS = ["exposed_cases", "unexposed_cases", "exposed_controls", "unexposed_controls"]


@dataclass(frozen=True)
class Model:
    """The rows that a regression uses, and the covariates that vary among them."""

    name: str
    rows: np.ndarray
    covariates: list[str]


def _models(described: Described, present: np.ndarray, covariates: list[str]) -> list[Model]:
    """An outcome that only women were asked about cannot be adjusted for sex, and is not said to be."""
    complete = present & ~np.isnan(described.expanded(covariates)[1]).any(axis=1)
    idle = idle_covariates(described.only(complete), covariates) if complete.any() else covariates
    varying = [name for name in covariates if name not in idle]
    crude = Model("crude", present, [])
    return [crude, Model("adjusted", complete, varying)] if varying else [crude]


def _size(model: Model, described: Described, flag: Floats | None) -> dict[str, Any]:
    """`few_events` marks a count that is small, or that differs little from the count among all with the outcome."""
    about = {
        "rows": int(model.rows.sum()),
        "events": None,
        "adjusted_for": "; ".join(described[name][0].label for name in model.covariates),
        "few_events": False,
    }
    if flag is not None:
        used, unused = ([int((flag[rows] == value).sum()) for value in (0, 1)] for rows in (model.rows, ~model.rows))
        about |= {"events": used[1], "few_events": bool(is_small(np.array([*used, *unused, sum(unused)])).any())}
    return about


def _fitted(model: Model, described: Described, design: Design, y: Floats, **contrast: Any) -> list[dict[str, Any]]:
    terms = described.expanded(model.covariates)[1]
    return contrast_groups(design, np.where(model.rows, y, np.nan), covariates=terms, **contrast)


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
        y, is_flag = variable.as_columns(values)[:, 0], variable.kind == "flag"
        hidden = np.any(hidden_cells(variable, values, groups.index), axis=0).tolist()
        models = _models(described, ~np.isnan(y), [other for other in covariates if other != name])
        measures = ["odds_ratio"] if name == case else ["difference"] + ["ratio"] * bool(np.nanmin(y) >= 0)
        for measure in measures:
            scaled = y * 100 if measure == "difference" and is_flag else y
            for model in models:
                size = _size(model, described, y if is_flag else None)
                for row in _fitted(
                    model, described, design, scaled, groups=groups.index, reference=reference, measure=measure
                ):
                    if (group := row.pop("group")) != reference:
                        about = {
                            "outcome": variable.row_labels[0],
                            "cluster": groups.keys[group],
                            "measure": measure,
                            "model": model.name,
                        }
                        named = {"measure_name": MEASURE_NAMES[measure, is_flag]}
                        rows.append(about | row | named | size | {"hidden": bool(hidden[group] or hidden[reference])})
    return pd.DataFrame(rows).astype({"events": "Int64"})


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
        present = ~np.isnan(cases + exposed[:, 0])
        for model in _models(described, present, [other for other in covariates if other not in (name, case)]):
            fitted = crude
            if (model.covariates or weighted) and groups.max() == 1:
                fitted = _fitted(model, described, design, cases, groups=groups, reference=0, measure="odds_ratio")[1]
            figures = {figure: fitted[figure] for figure in FIGURES}
            rows.append(about | {"model": model.name} | figures | _size(model, described, cases) | {"hidden": hidden})
    return pd.DataFrame(rows).astype({"events": "Int64"})


def without_few_events(table: pd.DataFrame, private: bool) -> pd.DataFrame:
    return table.assign(events=table["events"].mask(table["few_events"] & private)).drop(columns="few_events")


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
