"""What holds of a dataset before any clustering."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.estimate.association import ecological_association
from epiclust.estimate.profiles import ALL, profile
from epiclust.estimate.study import Attrition, Study
from epiclust.estimate.variables import Described, Variable
from epiclust.parameters.estimating import Associated

_MOST_RANKED_ROWS = 50_000
_BARS = 15


@dataclass(frozen=True)
class Correlations:
    names: list[str]
    labels: list[str]
    spearman: Floats


@dataclass(frozen=True)
class Histogram:
    """`percents` has the non-consumers first, and then a bar between each two `edges`."""

    label: str
    edges: Floats
    percents: Floats


def correlations(described: Described, features: list[str]) -> Correlations | None:
    ordered = [name for name in features if described.variable(name).kind != "category"]
    if len(ordered) < 2:
        return None
    labels, columns = described.expanded(ordered)
    step = len(columns) // _MOST_RANKED_ROWS + 1
    with np.errstate(invalid="ignore", divide="ignore"):
        ranks = pd.DataFrame(columns[::step]).rank()
        # By pairs, which is slower, only where some rows lack a feature.
        matrix = ranks.corr().to_numpy() if np.isnan(columns).any() else np.corrcoef(ranks.to_numpy(), rowvar=False)
    return Correlations(ordered, labels, matrix.round(10))


def before_and_after(described: Described, attrition: Attrition) -> pd.DataFrame | None:
    """Unweighted means and percentages, in the population and in the analysed rows."""
    parts = []
    for name, analysed in attrition.analysed.items():
        variable = described.variable(name)
        unit = 1 if variable.kind == "number" else 100
        everyone = variable.as_columns(np.r_[analysed, attrition.left_out[name]])
        before, after = unit * np.nanmean(everyone, axis=0), unit * np.nanmean(everyone[: len(analysed)], axis=0)
        figures = {
            "variable": name,
            "level": np.arange(len(before)) + (variable.kind == "flag"),
            "label": variable.row_labels,
            "measure": "mean" if variable.kind == "number" else "percent",
            "before": before,
            "after": after,
            "ratio": after / np.where(before == 0, np.nan, before),
            "se": unit * np.nanstd(everyone, axis=0) / np.sqrt(np.isfinite(everyone).sum(axis=0)),
            "suppressed": False,
        }
        parts.append(pd.DataFrame(figures))
    return pd.concat(parts, ignore_index=True) if parts else None


def non_consumption(study: Study) -> Described:
    """For each food group, a flag for eating none of it."""
    flags = [Variable.flag(f"no {name}", study.described.variable(name).label) for name in study.food_groups]
    return Described(flags, (study.described.expanded(study.food_groups)[1] == 0).astype(np.float64))


def non_consumers(study: Study) -> pd.DataFrame:
    flags = non_consumption(study)
    names, everyone = [flag.name for flag in flags.variables], np.zeros(len(flags.values), dtype=np.int64)
    table = profile(flags, names, study.design, everyone, ["everyone"])
    return table[table["cluster"] == ALL].reset_index(drop=True)


def histogram(label: str, amounts: Floats, upper: float) -> Histogram:
    counts, edges = np.histogram(amounts[amounts > 0], _BARS, (0, np.ceil(upper) or 1))
    return Histogram(label, edges, 100 * np.r_[(amounts == 0).sum(), counts] / len(amounts))


def associations(described: Described, asked: Associated, xy: Floats | None) -> pd.DataFrame:
    if xy is None:
        raise InputError("`associations` allow for spatial autocorrelation, and so need `geometry`. Add it.")
    rows = []
    for exposure in asked.exposures:
        models: dict[str, Floats | None] = {"alone": None}
        if covariates := [name for name in asked.adjust_for if name != exposure]:
            models["adjusted"] = described.expanded(covariates)[1]
        for outcome in asked.outcomes:
            labels, pair = described.expanded([outcome, exposure])
            for model, terms in models.items():
                found = ecological_association(pair[:, 0], pair[:, 1], terms, xy)
                rows.append({"exposure": labels[1], "outcome": labels[0], "model": model, **found._asdict()})
    return pd.DataFrame(rows)
