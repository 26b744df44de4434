"""Filling gaps, fitted once and applied to any rows."""

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.rows import canonical_order

Imputer = dict[str, np.ndarray]


def fit_imputer(values: Floats, categorical: np.ndarray, method: str, standardise: bool = True) -> Imputer:
    """`categorical` marks the columns that take the commonest value; so do those with two values only."""
    # In a fixed order, neither rounding nor ties between donors depend on the order of the input.
    ordered = values[canonical_order(np.nan_to_num(values, nan=np.finfo(float).max))]
    tallies = [np.unique(column[~np.isnan(column)], return_counts=True) for column in ordered.T]
    by_mode = categorical | np.array([len(distinct) <= 2 for distinct, _ in tallies])
    modes = [distinct[counts.argmax()] for distinct, counts in tallies]
    imputer = {"fill": np.where(by_mode, modes, np.nanmean(ordered, axis=0)), "by_mode": by_mode}
    if method == "nearest":
        spread = np.nanstd(ordered, axis=0)
        imputer |= {"donors": ordered, "scales": np.where(standardise & (spread > 0), spread, 1.0)}
    return imputer


def impute(values: Floats, imputer: Imputer, neighbours: int) -> Floats:
    filled, gaps = values.copy(), np.isnan(values)
    features = np.nonzero(gaps)[1]
    filled[gaps] = imputer["fill"][features]
    if "donors" in imputer and gaps.any():
        from epiclust.prepare.nearest import donor_values

        near = donor_values(values[gaps.any(axis=1)], imputer["donors"], imputer["scales"], neighbours)
        found = (~np.isnan(near)).sum(axis=1)
        estimates = np.nansum(near, axis=1) / np.maximum(found, 1)
        by_mode = near[imputer["by_mode"][features]]
        votes = np.column_stack([(by_mode == by_mode[:, [place]]).sum(axis=1) for place in range(neighbours)])
        estimates[imputer["by_mode"][features]] = by_mode[np.arange(len(by_mode)), votes.argmax(axis=1)]
        filled[gaps] = np.where(found > 0, estimates, filled[gaps])
    return filled
