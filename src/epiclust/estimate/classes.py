"""What a mixture's classes are like in the model, where each row counts in each class by its probability."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.estimate.variables import Described, Level, Variable
from epiclust.evidence.class_fits import ClassTable
from epiclust.names import code_key
from epiclust.prepare.coding import Code, is_risky, transformed

_SCALES = {"log": "log", "log1p": "log1p", "sqrt": "root"}


@dataclass(frozen=True, kw_only=True)
class Classes:
    """`items` has a row for each item, level and group. `posteriors` is likeliest group × group, and NaN if hidden."""

    table: ClassTable
    items: pd.DataFrame
    posteriors: Floats


@dataclass(frozen=True, kw_only=True)
class Responses:
    """By row: the features as the model sees them, the weight, and the probability of each group."""

    items: Described
    weights: Floats
    probabilities: Floats

    def estimates(self, variable: Variable, values: Floats) -> pd.DataFrame:
        """An item's mean, or its levels' probabilities, in each group. At convergence these are EM's estimates.

        `sway` is the most that one row moves an estimate, `spread` the standard deviation in the group and
        `effective_rows` Kish's. `standardised` is from the mean of all the rows, in their `overall_spread`.
        """
        known = ~np.isnan(values)
        columns = variable.as_columns(values[known]).astype(np.float64)
        shares = np.column_stack([self.probabilities[known], np.ones(known.sum())]) * self.weights[known, None]
        shares /= np.maximum(shares.sum(axis=0), 1e-300)
        parts = []
        for level, (label, column) in enumerate(zip(variable.row_labels, columns.T, strict=True)):
            means = column @ shares
            offsets = column[:, None] - means
            spreads = np.sqrt((shares * offsets**2).sum(axis=0))
            figures = {
                "item": variable.label,
                "level": 1 if variable.kind == "flag" else level,
                "answer": "" if variable.kind == "number" else variable.shown_levels[level].name,
                "label": label,
                "measure": "mean" if variable.kind == "number" else "probability",
                "group": np.arange(len(means) - 1),
                "estimate": means[:-1],
                "standardised": (means[:-1] - means[-1]) / (spreads[-1] or 1),
                "overall_spread": spreads[-1],
                "spread": spreads[:-1],
                "sway": np.abs(shares * offsets).max(axis=0)[:-1],
                "effective_rows": 1 / np.maximum((shares**2).sum(axis=0)[:-1], 1e-300),
                "suppressed": False,
            }
            parts.append(pd.DataFrame(figures))
        return pd.concat(parts, ignore_index=True)

    def posteriors(self, index: Ints) -> Floats:
        groups = range(self.probabilities.shape[1])
        return np.array([np.average(self.probabilities[index == one], 0, self.weights[index == one]) for one in groups])


def classes_of(table: ClassTable, responses: Responses, index: Ints) -> Classes:
    items = responses.items
    estimates = [responses.estimates(*items[variable.name]) for variable in items.variables]
    return Classes(table=table, items=pd.concat(estimates, ignore_index=True), posteriors=responses.posteriors(index))


def items_of(codes: list[Code], described: Described, needs: str) -> Described:
    """An item that is not a described variable as it stands gets a name of its own."""
    items = [item for code in codes for item in _as_modelled(*described[code["name"]], code, needs)]
    return Described([variable for variable, _ in items], np.column_stack([values for _, values in items]))


def _as_modelled(variable: Variable, values: Floats, code: Code, needs: str) -> list[tuple[Variable, Floats]]:
    def flag(word: str, marked: np.ndarray) -> tuple[Variable, Floats]:
        # The audit knows a variable by its name, and two analyses may cut a feature at different shares.
        made = Variable.flag(f"{variable.name} ({word}, {code.get('share')})", f"{variable.label}: {word}")
        made = replace(made, sources=variable.sources, is_location=variable.is_location)
        return made, np.where(np.isnan(values), np.nan, marked)

    def number(scale: str, numbers: Floats) -> tuple[Variable, Floats]:
        name, label = f"{variable.name} ({scale})", f"{variable.label} ({scale})"
        return replace(variable, name=name, label=label, kind="number", levels=[]), numbers

    if code["kind"] == "flag":
        return [flag("at risk", is_risky(values, code))]
    if needs == "amounts":
        return [flag("any", values > 0), number("log, if any", np.log(np.where(values > 0, values, np.nan)))]
    if (needs == "categories" or code.get("modelled_as") == "categories") and variable.kind == "number":
        levels = [Level([value], code_key(value)) for value in code["seen"]]
        made = replace(variable, name=f"{variable.name} (categories)", kind="category", levels=levels)
        return [(made, np.rint(values) if code.get("rounded") else values)]
    if variable.kind == "number" and code.get("transform") in _SCALES:
        return [number(_SCALES[code["transform"]], transformed(values, code["transform"]))]
    return [(variable, values)]
