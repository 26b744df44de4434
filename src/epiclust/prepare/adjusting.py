"""Z-scores within groups and residuals on other variables, fitted once and applied to any rows."""

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.parameters.variables import Adjustment, Line


def fit_adjustment(values: Floats, covariates: pd.DataFrame, groups: pd.Series | None, weights: Floats) -> Adjustment:
    """With `groups`, each has its own line and a variance of one. Rows of zero weight do not count."""
    usable = (weights > 0) & ~np.isnan(values) & covariates.notna().all(axis=1).to_numpy()
    levels = {
        str(name): sorted(column[usable].unique()) for name, column in covariates.items() if column.dtype != np.float64
    }
    terms, lines = _terms(covariates, levels), {}
    for group, rows in _members(groups, usable).items():
        # In a fixed order, so that rounding does not depend on the order of the file.
        rows = rows[np.lexsort([weights[rows], values[rows], *terms[rows].T])]
        line = _fit_line(values[rows], terms[rows], weights[rows], standardise=groups is not None)
        if line is None:
            where = "" if groups is None else f" in the group '{group}'"
            raise InputError(
                f"has too few different values{where} to be standardised or adjusted. "
                "Merge small groups, or adjust for fewer variables."
            )
        lines[group] = line
    return {"levels": levels, "lines": lines}


def apply_adjustment(
    values: Floats, covariates: pd.DataFrame, groups: pd.Series | None, adjustment: Adjustment
) -> Floats:
    """A gap for a row whose group or category the fit never saw."""
    terms, adjusted = _terms(covariates, adjustment["levels"]), np.full(len(values), np.nan)
    for group, rows in _members(groups, ~np.isnan(values)).items():
        if line := adjustment["lines"].get(group):
            expected = line["mean"] + ((terms[rows] - line["centres"]) * line["slopes"]).sum(axis=1)
            adjusted[rows] = (values[rows] - expected + line["shift"]) / line["scale"]
    return adjusted


def _members(groups: pd.Series | None, usable: np.ndarray) -> dict[str, np.ndarray]:
    rows = np.flatnonzero(usable)
    if groups is None:
        return {"": rows}
    chosen = groups.iloc[rows]
    return {str(group): rows[positions] for group, positions in chosen.groupby(chosen).indices.items()}


def _terms(covariates: pd.DataFrame, levels: dict[str, list[str]]) -> Floats:
    columns = [np.empty((len(covariates), 0))]
    for name, column in covariates.items():
        if name in levels:
            known = column.isin(levels[str(name)])
            columns += [np.where(known, column == level, np.nan) for level in levels[str(name)]]
        else:
            columns.append(column.to_numpy(np.float64))
    return np.column_stack(columns)


def _fit_line(values: Floats, terms: Floats, weights: Floats, standardise: bool) -> Line | None:
    """None where nothing of the values is left to vary."""
    if len(values) < 2:
        return None
    shares = weights / weights.sum()
    mean, centres = shares @ values, shares @ terms
    centred, root = terms - centres, np.sqrt(shares)
    spread = np.sqrt(shares @ centred**2)
    spread[spread <= 1e-12 * np.abs(centres)] = np.inf
    slopes = np.linalg.lstsq(centred / spread * root[:, None], (values - mean) * root, rcond=1e-10)[0] / spread
    residuals = values - mean - centred @ slopes
    deviation = np.sqrt(shares @ residuals**2 * len(values) / (len(values) - 1))
    if deviation <= 1e-12 * np.abs(values).max():
        return None
    return {
        "mean": float(mean),
        "centres": centres.tolist(),
        "slopes": slopes.tolist(),
        "shift": 0.0 if standardise else float(mean),
        "scale": float(deviation) if standardise else 1.0,
    }
