"""How a table with several rows for an id probably becomes one row for each."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from epiclust.commands.init.columns import COORDINATES, Column, columns_of
from epiclust.commands.init.coordinates import degree_columns
from epiclust.commands.init.counts import Fraction, fractions_in
from epiclust.commands.init.keys import names_an_area
from epiclust.commands.init.rows import personal_column
from epiclust.commands.init.vocabulary import TIME, is_called, mentions, slug
from epiclust.commands.init.writing import Setting, in_formula
from epiclust.prepare.joins import alone
from epiclust.prepare.weights import weight_columns
from epiclust.table import Table

_VALUE = r"(data |obs )?value|estimate|result|val"
_MEASURE = r"measure|indicator|variable|question|item|analyte|test|parameter"
_ALL_LEVELS = r"all( .*)?|total|persons|overall|both( sexes)?"
_AMOUNT = r"kcal|energy|grams?|gm|mg|mcg|amount|cost|dose|quantity|dr \d i(grms|kcal|prot|carb|sugr|fibe|\wfat|chol)"
_ITEM_CODE = r"(var|food|item|drug|line)$"
_MOST_LEVELS = 60
_MOST_SUMMARIES = 20
_LEAST_DENSE = 0.3


@dataclass(frozen=True)
class Reshaping:
    """`summaries` maps each new column to its setting, and `used` are the columns that they read.

    The `fractions` are of the table's own columns, which `summed` maps to their sums.
    """

    guess: str
    where: list[str] = field(default_factory=list)
    summaries: dict[str, Setting] = field(default_factory=dict)
    used: list[Column] = field(default_factory=list)
    fractions: list[Fraction] = field(default_factory=list)
    summed: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Setting]:
        settings: dict[str, Setting] = {"where": " and ".join(self.where), "summarise": self.summaries}
        return {key: value for key, value in settings.items() if value}


def reshaping_of(table: Table, key: str) -> Reshaping | None:
    """None where the rows of an area may be its people."""
    frame, columns = table.frame, columns_of(alone(table))
    del columns[key]
    dimensions = _dimensions(frame, key, columns)
    fractions = [one for one in fractions_in(columns) if one.is_event] if names_an_area(key) else []
    if names_an_area(key) and not _is_table_of_areas(frame, key, dimensions, bool(fractions)):
        return None
    times = [name for name in dimensions if is_called(name, TIME)]
    if spread := _spread(frame, key, columns, dimensions):
        reshaping = spread
    elif fractions:
        reshaping = _summed(frame, key, fractions, dimensions)
    elif names_an_area(key) or (times and not frame.duplicated([key, times[0]]).any()):
        where = _narrowed(frame, [key], dimensions if names_an_area(key) else times)
        return Reshaping(f"each {key} has several rows, of which this picks one", where)
    else:
        reshaping = _averaged(frame, key, columns)
    carried = [*degree_columns(frame).values(), *weight_columns(alone(table))]
    used = [key, *carried, *(column.name for column in reshaping.used)]
    published = [column.name for fraction in reshaping.fractions for column in fraction.published]
    left_out = {name: one.reason or "Not summarised" for name, one in columns.items() if name not in used}
    left_out |= dict.fromkeys(published, "Rates that are computed again from their counts")
    firsts = {name: f"first({in_formula(name)})" for name in carried}
    return replace(reshaping, summaries=reshaping.summaries | firsts, left_out=left_out) if reshaping.used else None


def _dimensions(frame: pd.DataFrame, key: str, columns: Mapping[str, Column]) -> list[str]:
    """The columns that may tell an id's rows apart, periods first."""

    def could_be(name: str) -> bool:
        if is_called(name, TIME) or names_an_area(name):
            return True
        if columns[name].reason == COORDINATES:
            return False
        is_text = frame[name].dtype != np.float64 and columns[name].values.dtype != np.float64
        return (is_text or columns[name].kind == "category") and frame[name].nunique() <= _MOST_LEVELS

    varying = [name for name in columns if could_be(name) and frame.groupby(key)[name].nunique().max() > 1]
    return sorted(varying, key=lambda name: not is_called(name, TIME))


def _is_table_of_areas(frame: pd.DataFrame, key: str, dimensions: list[str], has_counts: bool) -> bool:
    """Such a table has each combination once, and most of them."""
    if not dimensions or frame.dropna(subset=key).duplicated([key, *dimensions]).any():
        return False
    strata = [name for name in dimensions if not names_an_area(name)]
    combinations = len(frame[strata].drop_duplicates()) if strata else 1
    is_dense = len(frame) >= _LEAST_DENSE * frame[key].nunique() * combinations
    return is_dense and not personal_column(frame.drop(columns=dimensions) if has_counts else frame)


def _spread(frame: pd.DataFrame, key: str, columns: Mapping[str, Column], dimensions: list[str]) -> Reshaping | None:
    """For one column of values, and another that says what each is of."""
    values = [one for one in columns.values() if is_called(one.name, _VALUE) and one.kind in ("measurement", "scale")]
    measures = [name for name in dimensions if mentions(name, _MEASURE)]
    if not (values and measures):
        return None
    by = min(measures, key=lambda name: (-frame[name].nunique(), frame[name].astype("str").str.len().max()))
    summary = {"of": f"mean({in_formula(values[0].name)})", "by": in_formula(by)}
    where = _narrowed(frame, [key, by], dimensions)
    return Reshaping(f"each {by} becomes a column", where, {"value": summary}, values[:1])


def _summed(frame: pd.DataFrame, key: str, fractions: list[Fraction], dimensions: list[str]) -> Reshaping:
    used = {one.name: one for fraction in fractions for one in (fraction.count, fraction.population)}
    summed = {name: f"{slug(name)}_sum" for name in used}
    # A row for everyone would be counted twice.
    where = [
        f"{in_formula(name)} != {_literal(level)}"
        for name in dimensions
        if (level := _everyone(frame[name])) is not None
    ]
    summaries: dict[str, Setting] = {total: f"sum({in_formula(name)})" for name, total in summed.items()}
    guess = f"counts are added up over {', '.join(dimensions)}, for each {key}; `where` can pick some of the rows"
    return Reshaping(guess, where, summaries, list(used.values()), fractions, summed)


def _averaged(frame: pd.DataFrame, key: str, columns: Mapping[str, Column]) -> Reshaping:
    """Rows with amounts are items, such as foods, whose other numbers are mostly codes. Other rows are readings."""

    def is_amount(column: Column) -> bool:
        is_concentration = "/" in column.title or mentions(column.title, "dl|l|ml|per")
        is_varying = frame.groupby(key)[column.name].nunique().max() > 1
        return mentions(column.title, _AMOUNT) and is_varying and not is_concentration

    measured = [one for one in columns.values() if one.kind == "measurement" and not mentions(one.name, _ITEM_CODE)]
    amounts = list(filter(is_amount, measured))
    used, statistic = (amounts or measured)[:_MOST_SUMMARIES], "sum" if amounts else "mean"
    summaries: dict[str, Setting] = {
        f"{slug(column.name)}_{statistic}": f"{statistic}({in_formula(column.name)})" for column in used
    }
    return Reshaping(f"each {key} has several rows, of which this takes the {statistic}", [], summaries, used)


def _narrowed(frame: pd.DataFrame, keys: list[str], dimensions: list[str]) -> list[str]:
    """Tests that leave one row for each of the keys."""
    tests = []
    for name in dimensions:
        if name in keys or frame.groupby(keys)[name].nunique().max() < 2:
            continue
        level = _everyone(frame[name]) or _usual_level(frame[name])
        tests.append(f"{in_formula(name)} == {_literal(level)}")
        frame = frame[frame[name] == level]
    return tests


def _usual_level(column: pd.Series) -> str | float:
    """Of the levels that most ids have: the latest year, or else the first, such as the first visit."""
    counts = column.value_counts(sort=False)
    full = counts.index[counts >= 0.9 * counts.max()]
    if not is_called(str(column.name), TIME):
        return full[0]
    return full.max() if mentions(str(column.name), "year|yr|period") else full.min()


def _everyone(column: pd.Series) -> str | None:
    levels = [] if column.dtype == np.float64 else column.dropna().unique()
    return next((level for level in levels if re.fullmatch(_ALL_LEVELS, level, re.IGNORECASE)), None)


def _literal(level: str | float) -> str:
    return json.dumps(level, ensure_ascii=False) if isinstance(level, str) else f"{level:.15g}"
