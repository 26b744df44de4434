"""The rule for each kind of table. Each is given the table and the rows behind it."""

import hashlib

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.artifacts.estimated import Count
from epiclust.disclose.audit import FEWEST
from epiclust.disclose.cells import Cells, Grouping
from epiclust.disclose.pooling import is_few
from epiclust.disclose.rounding import blurred_quantile, rounded, significant, unit_above, unit_for
from epiclust.estimate.outcomes import Regressions
from epiclust.estimate.profiles import FIGURES, QUARTILE_FIGURES
from epiclust.estimate.regression import Effect
from epiclust.estimate.variables import Described

_FEWEST_FOR_A_SKETCH = 40
_NOISE_IN_PEOPLE = 3
_GIANT_IN_SDS = 4
FEWEST_FOR_QUARTILES = 4 * FEWEST
_TESTS = ["global_p", "proportional_p", "all_proportional_p"]


def count(exact: Count, total: int | None = None) -> Count:
    """For a count that no table breaks down."""
    assert isinstance(exact, int)
    if is_few(exact):
        return "few"
    return "nearly all" if total is not None and is_few(total - exact) else exact


def hide(table: pd.DataFrame, shown: np.ndarray, columns: list[str]) -> pd.DataFrame:
    table = table.assign(suppressed=~shown)
    table[columns] = table[columns].mask(table["suppressed"], axis=0)
    return table


def means(table: pd.DataFrame, described: Described, grouping: Grouping, cells: Cells) -> pd.DataFrame:
    """Rows of a profile. A mean location is left out, as that of people who share an address is the address."""
    parts = [
        _means_of(rows, described, grouping, cells)
        for name, rows in table.groupby("variable", sort=False)
        if not described.variable(str(name)).is_location
    ]
    return pd.concat(parts, ignore_index=True) if parts else table.iloc[:0]


def _means_of(exact: pd.DataFrame, described: Described, grouping: Grouping, cells: Cells) -> pd.DataFrame:
    variable, values = described[exact["variable"].iloc[0]]
    level, group = (exact[column].to_numpy(np.int64) for column in ("level", "group"))
    shown = cells.shown(variable, values, grouping)
    unit = unit_for(exact["se"], exact["mean"])
    if variable.kind == "number":
        # Where one person makes most of the spread, a precise spread would be her value.
        unit = np.where(_is_dominated(values, grouping)[group], np.fmax(unit, unit_above(exact["se"])), unit)
        shown = shown & ~has_a_giant(values, grouping)
    elif np.isnan(values).any():
        # Nor may a share tell exactly how many rows have a value.
        unit = np.maximum(unit, unit_above((FEWEST - 1) * 100 / exact["count"].clip(lower=1)))
    table = exact.assign(count=np.nan, **{name: rounded(exact[name], unit) for name in ("mean", "low", "high")})
    table["se"] = significant(exact["se"], 1)
    table["sd"] = rounded(exact["sd"], np.maximum(unit, unit_above(unit * np.sqrt(exact["count"]) / 3)))
    table["standardised_difference"] = _differences(exact, table["mean"].to_numpy())
    table = hide(table, shown[level, group], FIGURES)
    table["standardised_difference"] = table["standardised_difference"].where(shown[level, -1])
    if variable.kind != "number":
        table["sketch"] = _sketch(exact, values).where(table["suppressed"] & shown[level, -1])
    return table


def has_a_giant(values: Floats, grouping: Grouping) -> np.ndarray:
    """Where the mean is mostly one person's, so that a reader who takes the rest for ordinary would have her value."""
    return _is_dominated(values, grouping, _GIANT_IN_SDS * float(np.nanstd(values)))


def _is_dominated(values: Floats, grouping: Grouping, least_distance: float = 0) -> np.ndarray:
    """For each group and then for all rows, whether one of them holds half of the sum of squares."""
    squares = []
    for rows in (*(grouping.index == group for group in range(len(grouping.shown))), slice(None)):
        present = values[rows][~np.isnan(values[rows])]
        squares.append((present - present.mean()) ** 2 if len(present) else np.zeros(1))
    return np.array([own.max() > max(own.sum() / 2, least_distance**2) for own in squares])


def _differences(exact: pd.DataFrame, means: Floats) -> Floats:
    """Standardised differences of the rounded means, so that they add no digit to those."""
    moved = exact["standardised_difference"].to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        return rounded(moved + (means - exact["mean"].to_numpy()) / _overall_sd(exact), 0.01)


def _overall_sd(exact: pd.DataFrame) -> Floats:
    """That which the standardised differences are in, for each row of one variable's profile."""
    overall = exact.groupby("level")[["mean", "sd"]].transform("last", skipna=False)
    return overall["sd"].fillna(np.sqrt(overall["mean"].clip(0, 100) * (100 - overall["mean"].clip(0, 100)))).to_numpy()


def _sketch(exact: pd.DataFrame, values: Floats) -> pd.Series:
    """A hidden share's standardised difference, give or take a few people, so that a profile keeps its shape.

    The noise has no bound, so it rules out no count. Its seed is made of the rows, which a reader does not have.
    """
    seed = hashlib.sha256(values.tobytes() + exact["mean"].to_numpy().tobytes()).digest()
    noise = np.random.default_rng(list(seed)).normal(0, _NOISE_IN_PEOPLE, len(exact))
    shares = (exact["mean"] + 100 * noise / exact["count"].clip(lower=1)).clip(0, 100)
    overall = exact.groupby("level")["mean"].transform("last", skipna=False)
    with np.errstate(divide="ignore", invalid="ignore"):
        differences = rounded((shares - overall) / _overall_sd(exact), 0.1)
    return pd.Series(differences, exact.index).where(exact["count"] >= _FEWEST_FOR_A_SKETCH)


def counts(table: pd.DataFrame, described: Described, grouping: Grouping, cells: Cells) -> pd.DataFrame:
    """A cross-table."""
    shown = cells.shown(*described[table["variable"].iloc[0]], grouping)[table["level"], table["group"]]
    percents = ["percent_of_cluster", "percent_of_all"]
    return hide(table.round(dict.fromkeys(percents, 1)), shown, ["count", *percents])


def effects(table: pd.DataFrame, shown: np.ndarray) -> pd.DataFrame:
    """Rows of one outcome's regressions, of which those are `shown` whose crude figures could be.

    A test across the groups is shown only if they all are, since it would tell of the one that is not.
    """
    is_ratio = table["measure"].str.endswith("ratio") if "measure" in table else True
    table = table.copy()
    for column in ("estimate", "low", "high"):
        table[column] = rounded(
            table[column], unit_for(table["se"] * np.where(is_ratio, table[column], 1), table[column])
        )
    for column in table.columns.intersection(_TESTS):
        table[column] = significant(table[column], 2) if np.all(shown) else np.nan
    table = table.assign(p=significant(table["p"], 2), se=significant(table["se"], 1))
    return hide(table, shown, [*Effect._fields, *table.columns.intersection(["status"])])


def intervals(table: pd.DataFrame, estimate: str, shown: np.ndarray) -> pd.DataFrame:
    """Estimates that are not ratios, with their bounds."""
    columns = [estimate, "low", "high"]
    figures = {column: rounded(table[column], unit_for(table["se"], table[column])) for column in columns}
    return hide(table.assign(se=np.nan, **figures), shown, columns)


def quartiles(table: pd.DataFrame, described: Described, grouping: Grouping, cells: Cells) -> pd.DataFrame | None:
    """A quantile that fewer than five people share gives way to the mean of the five values round it."""
    parts = []
    for name, exact in table.groupby("variable", sort=False):
        variable, values = described[str(name)]
        if variable.is_location:
            continue
        members = [values[grouping.index == group] for group in range(len(grouping.shown))] + [values]
        members = [own[~np.isnan(own)] for own in members]
        shown = cells.shown(variable, values, grouping)[0] & [len(own) >= FEWEST_FOR_QUARTILES for own in members]
        figures = exact[QUARTILE_FIGURES].to_numpy(copy=True)
        for group in np.flatnonzero(shown):
            figures[group] = [_blurred(members[group], value) for value in figures[group]]
        unit = np.maximum(unit_for(exact[["se"]], figures), unit_for(0, figures) / 10)
        released = exact.assign(se=np.nan, **dict(zip(QUARTILE_FIGURES, rounded(figures, unit).T, strict=True)))
        parts.append(hide(released, shown, QUARTILE_FIGURES))
    return pd.concat(parts, ignore_index=True) if parts else None


def _blurred(values: Floats, quantile: float) -> float:
    if np.isnan(quantile) or (values == quantile).sum() >= FEWEST:
        return quantile
    # Nor may the highest or the lowest value be among the five, as it could make most of their mean.
    if min((values < quantile).sum(), (values > quantile).sum()) < FEWEST - 1:
        return np.nan
    return blurred_quantile(values, (values < quantile).sum() / (len(values) - 1))


def events(table: pd.DataFrame, regressions: Regressions, outcome: str, cells: Cells, *others: str) -> pd.DataFrame:
    """Each model's count of events is one more cell, of the rows that the model uses."""
    variable, values = regressions.described[outcome]
    table = table.copy()
    for model in regressions.models(*others, outcome) if variable.kind == "flag" else ():
        used = Grouping(f"{model.name} model of {others}", np.where(model.rows, 0, -1), np.ones(1, dtype=bool))
        if not cells.shown(variable, values, used)[1, 0]:
            table.loc[table["model"] == model.name, "events"] = pd.NA
    return table
