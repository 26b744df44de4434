"""Each variable in each group, in its own units."""

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.evaluate.privacy import SMALLEST_COUNT, cells_to_hide
from epiclust.evaluate.survey import Design, estimate_means, estimate_shares
from epiclust.evaluate.variables import Described, Variable
from epiclust.names import fold

ALL = "all"
ESTIMATES = ["mean", "low", "high", "sd", "standardised_difference"]
_COARSE = 2 * SMALLEST_COUNT


def hidden_cells(variable: Variable, values: Floats, index: Ints) -> np.ndarray:
    """For people: which of a variable's levels × (groups and the total) must not be shown."""
    if variable.kind != "number":
        return cells_to_hide(variable.counts(values, index))
    present = np.bincount(index, ~np.isnan(values)).astype(np.int64)
    thin = present < SMALLEST_COUNT
    # With the overall mean, the other groups' means would give a hidden one away.
    return np.r_[thin, (present[thin] > 0).any()][None, :]


def profile(described: Described, names: list[str], design: Design, index: Ints, keys: list[str]) -> pd.DataFrame:
    """A row for each variable (or level) and group, and for all rows together. Shares are percentages.

    `hidden` marks what privacy forbids. `coarse` is then the standardised difference from the count rounded
    to ten, which shows a profile's shape and not the count.
    """
    everyone, parts = np.zeros_like(index), []
    for kind, estimate in (("number", estimate_means), ("share", estimate_shares)):
        chosen = [name for name in names if (described[name][0].kind == "number") == (kind == "number")]
        if not chosen:
            continue
        labels, columns = described.expanded(chosen)
        both = [estimate(design, columns, groups) for groups in (index, everyone)]
        mean, low, high, sd, count = (
            np.vstack([getattr(one, name) for one in both]) for name in ("mean", "low", "high", "sd", "count")
        )
        hidden = np.vstack([_hidden_rows(*described[name], index) for name in chosen]).T
        with np.errstate(divide="ignore", invalid="ignore"):
            difference = (mean - mean[-1]) / sd[-1]
            rounded = np.minimum(np.round(mean * count / _COARSE) * _COARSE / (np.round(count / _COARSE) * _COARSE), 1)
            overall = np.round(mean[-1], 2)
            coarse = (
                (rounded - overall) / np.sqrt(overall * (1 - overall))
                if kind == "share"
                else np.full(mean.shape, np.nan)
            )
        unit = 1 if kind == "number" else 100
        figures = {
            "mean": mean * unit,
            "low": low * unit,
            "high": high * unit,
            "sd": sd if kind == "number" else sd * np.nan,
        }
        figures |= {
            "standardised_difference": difference,
            "hidden": hidden,
            "coarse": np.where(np.isfinite(coarse) & ~hidden[-1], coarse, np.nan),
        }
        owners = [name for name in chosen for _ in described[name][0].row_labels]
        about = {
            "variable": np.repeat(owners, len(mean)),
            "label": np.repeat(labels, len(mean)),
            "measure": "mean" if kind == "number" else "percent",
        }
        parts.append(
            pd.DataFrame(
                about
                | {"cluster": [*keys, ALL] * len(labels)}
                | {name: array.T.ravel() for name, array in figures.items()}
            )
        )
    return pd.concat(parts).sort_values(
        "variable", key=lambda column: column.map(names.index), kind="stable", ignore_index=True
    )


def _hidden_rows(variable: Variable, values: Floats, index: Ints) -> np.ndarray:
    hidden = hidden_cells(variable, values, index)
    return (
        hidden[1:2]
        if variable.kind == "flag" and hidden[1].sum() >= hidden[0].sum()
        else hidden[: len(variable.row_labels)]
    )


def shareable(table: pd.DataFrame, private: bool, columns: list[str]) -> pd.DataFrame:
    """With the hidden rows' figures blanked for people, and `suppressed` saying which."""
    table = table.rename(columns={"hidden": "suppressed"})
    table["suppressed"] &= private
    table[columns] = table[columns].mask(table["suppressed"], axis=0)
    return table


def cross_table(variable: Variable, values: Floats, index: Ints, keys: list[str]) -> pd.DataFrame:
    """Unweighted counts of each level in each group, as shares of the group and of all rows."""
    counts = variable.counts(values, index)
    counts = np.column_stack([counts, counts.sum(axis=1)])
    levels = [name or ("no", "yes")[position] for position, (_, name) in enumerate(variable.levels)]
    levels.append("(no value)" if "missing" in map(fold, levels) else "missing")
    table = pd.DataFrame(
        {
            "level": np.repeat(levels, counts.shape[1]),
            "cluster": [*keys, ALL] * len(levels),
            "count": pd.array(counts.ravel(), dtype="Int64"),
            "percent_of_cluster": (100 * counts / counts.sum(axis=0)).ravel(),
            "percent_of_all": (100 * counts / len(values)).ravel(),
            "hidden": hidden_cells(variable, values, index).ravel(),
        }
    )
    return table if counts[-1].any() else table.iloc[: -counts.shape[1]]
