"""Each variable in each group, in its own units."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.estimate.quantiles import estimate_quantiles
from epiclust.estimate.survey import Design, estimate_means, estimate_shares
from epiclust.estimate.variables import Described, Variable
from epiclust.names import fold

ALL = "all"
FIGURES = ["mean", "se", "low", "high", "sd", "standardised_difference"]
QUARTILE_FIGURES = ["median", "low", "high", "lower_quartile", "upper_quartile"]
_SKEWED = 1
_TRANSFORMED = " (as clustered)"


def profile(described: Described, names: list[str], design: Design, index: Ints, keys: Sequence[str]) -> pd.DataFrame:
    """A row for each variable (or level) and group, and one more for all rows together. Shares are percentages.

    `level` and `group` are positions, and `count` is the number of rows with a value.
    """
    parts = []
    numbers = [name for name in names if described.variable(name).kind == "number"]
    shares = [name for name in names if name not in numbers]
    for chosen, estimate, unit in ((numbers, estimate_means, 1), (shares, estimate_shares, 100)):
        if not chosen:
            continue
        columns = described.expanded(chosen)[1]
        both = [estimate(design, columns, groups) for groups in (index, np.zeros_like(index))]
        mean, se, low, high, sd, count = (
            np.vstack([getattr(one, name) for one in both]) for name in ("mean", "se", "low", "high", "sd", "count")
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            difference = (mean - mean[-1]) / sd[-1]
        figures = {
            "count": count,
            "mean": mean * unit,
            "se": se * unit,
            "low": low * unit,
            "high": high * unit,
            "sd": sd if chosen is numbers else sd * np.nan,
            "standardised_difference": difference,
        }
        cells = _lines([described.variable(name) for name in chosen]).merge(_groups(keys), how="cross")
        parts.append(cells.assign(**{name: array.T.ravel() for name, array in figures.items()}, suppressed=False))
    table = pd.concat(parts)
    return table.sort_values("variable", key=lambda column: column.map(names.index), kind="stable", ignore_index=True)


def as_clustered(described: Described, transformed: Mapping[str, Floats]) -> Described:
    """The transformed features, as variables of their own."""
    variables = [replace(described.variable(name), name=name + _TRANSFORMED) for name in transformed]
    return Described(variables, np.column_stack(list(transformed.values())))


def with_differences_of(table: pd.DataFrame, clustered: pd.DataFrame) -> pd.DataFrame:
    """A profile, with the standardised differences of `clustered`, which is a profile of `as_clustered` variables."""
    table = table.copy()
    for name, rows in clustered.groupby("variable", sort=False):
        own = table["variable"] == str(name).removesuffix(_TRANSFORMED)
        differences = np.where(table.loc[own, "suppressed"], np.nan, rows["standardised_difference"])
        table.loc[own, "standardised_difference"] = differences
    return table


def quartiles(
    described: Described, names: list[str], design: Design, index: Ints, keys: Sequence[str]
) -> pd.DataFrame | None:
    """For the skewed ones among these variables, by group and for all rows. The interval is the median's."""
    parts = []
    for name in names:
        variable, values = described[name]
        if variable.kind == "number" and abs(pd.Series(values).skew()) > _SKEWED:
            both = [estimate_quantiles(design, values, groups) for groups in (index, np.zeros_like(index))]
            value, low, high, se = (
                np.vstack([getattr(one, part) for one in both]) for part in ("value", "low", "high", "se")
            )
            table = _groups(keys).assign(variable=name, label=variable.label, se=se[:, 1], suppressed=False)
            table[QUARTILE_FIGURES] = np.column_stack([value[:, 1], low[:, 1], high[:, 1], value[:, 0], value[:, 2]])
            parts.append(table)
    return pd.concat(parts, ignore_index=True) if parts else None


def _lines(variables: list[Variable]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "variable": variable.name,
            "kind": variable.kind,
            "level": 1 if variable.kind == "flag" else level,
            "label": label,
            "measure": "mean" if variable.kind == "number" else "percent",
        }
        for variable in variables
        for level, label in enumerate(variable.row_labels)
    )


def _groups(keys: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({"group": range(len(keys) + 1), "cluster": [*keys, ALL]})


def counts_by_level(variable: Variable, values: Floats, index: Ints) -> Ints:
    """Levels × groups, with a last row for the gaps. A negative group leaves a row out."""
    shape, inside = (len(variable.levels) + 1, int(index.max()) + 1), index >= 0
    cells = variable.positions(values[inside]) * shape[1] + index[inside]
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def cross_table(variable: Variable, values: Floats, index: Ints, keys: Sequence[str]) -> pd.DataFrame:
    """Unweighted counts of each level in each group, as shares of the group and of all rows."""
    counts = counts_by_level(variable, values, index)
    counts = np.column_stack([counts, counts.sum(axis=1)])
    names = [level.name or ("no", "yes")[position] for position, level in enumerate(variable.levels)]
    names.append("(no value)" if "missing" in map(fold, names) else "missing")
    lines = pd.DataFrame(
        {"variable": variable.name, "label": variable.label, "level": range(len(names)), "name": names}
    )
    table = lines.merge(_groups(keys), how="cross").assign(
        count=pd.array(counts.ravel(), dtype="Int64"),
        percent_of_cluster=(100 * counts / counts.sum(axis=0)).ravel(),
        percent_of_all=(100 * counts / len(values)).ravel(),
        suppressed=False,
    )
    return table if counts[-1].any() else table.iloc[: -counts.shape[1]]
