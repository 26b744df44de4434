"""From joined tables to the rows of features that every analysis of a dataset shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.cluster.rows import canonical_order
from epiclust.errors import InputError, nearest
from epiclust.formulas import reach
from epiclust.names import code_key, find, fold
from epiclust.parameters.variables import Imputing, Item, Recipe
from epiclust.prepare.adjusting import Adjustment
from epiclust.prepare.coding import transformed
from epiclust.prepare.columns import Columns
from epiclust.prepare.design import SurveyDesign, survey_design, survey_weights
from epiclust.prepare.extremes import Extreme, extreme_distances
from epiclust.prepare.formulas import holds
from epiclust.prepare.imputation import Imputer, fit_imputer, impute
from epiclust.prepare.ledger import Ledger
from epiclust.prepare.questionnaire import food_groups
from epiclust.prepare.weights import refuse_full_sample_weight


@dataclass
class Fitted:
    """What cleaning learns from the training rows, and applies to new ones.

    `seen` has the values that each categorical feature of a saved model took.
    """

    levels: dict[str, list[str] | None] = field(default_factory=dict)
    imputers: dict[str, Imputer] = field(default_factory=dict)
    adjustments: dict[str, Adjustment] = field(default_factory=dict)
    seen: dict[str, list[float]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Cleaning:
    """`values` has a row for each of `rows`, the input positions in canonical order. The masks span the input."""

    names: list[str]
    values: Floats
    rows: Ints
    ledger: Ledger
    fitted: Fitted
    eligible: np.ndarray
    gaps: list[int]
    imputed: int
    groups: pd.DataFrame
    group_features: list[str]
    design: SurveyDesign | None
    extremes: list[Extreme]


def clean(columns: Columns, recipe: Recipe, items: list[Item], fitted: Fitted | None = None) -> Cleaning:
    is_training = fitted is None
    fitted = fitted or Fitted()
    columns.adjustments = fitted.adjustments
    ledger = Ledger(columns.size)
    totals = columns.joined.totals
    ledger.exclude("A total of other rows", np.arange(columns.size) >= columns.size - len(totals), totals)
    ledger.exclude("No id", columns.joined.ids.isna().to_numpy())
    weights = survey_weights(columns, recipe["survey"]) if recipe["survey"] else np.ones(columns.size)
    eligible = _apply_filters(columns, recipe, weights, ledger)
    design = None
    if survey := recipe["survey"]:
        measured = reach(recipe["features"], columns.variables, adjusters=False)
        refuse_full_sample_weight(columns.joined, weights, reach([survey["weight"]], columns.variables), measured)
        design = survey_design(columns, survey, weights, ledger)
    groups, group_features, imputed = pd.DataFrame(), [], 0
    if questionnaire := recipe["questionnaire"]:
        groups, fitted.imputers["items"], imputed = food_groups(
            columns, items, questionnaire, ledger, fitted.imputers.get("items")
        )
        for name, amounts in groups.items():
            columns.add(str(name), amounts.to_numpy())
        group_features = _without_reference(list(groups), questionnaire["reference"])
    names = list(dict.fromkeys([*recipe["features"], *(group_features if recipe["with_groups"] else ())]))
    columns.weights = weights * ledger.kept
    coded = [columns.coded(name, fitted.levels.get(name)) for name in names]
    fitted.levels = {name: levels for name, (_, levels) in zip(names, coded, strict=True)}
    values = np.column_stack([np.empty((columns.size, 0)), *(numbers for numbers, _ in coded)])
    gaps = np.isnan(values[ledger.kept]).sum(axis=0)
    empty = [name for name, count in zip(names, gaps, strict=True) if count == ledger.kept.sum()]
    # New rows may lack a feature altogether, if the model has a way round gaps.
    if empty and (is_training or recipe["missing_data"]["method"] == "complete_cases"):
        raise InputError(f"{columns.where(empty[0])} is empty in all the rows kept. Remove it from `features`.")
    if not is_training:
        _exclude_unseen(columns, names, values, fitted, ledger)
    if names:
        _exclude_gaps(columns, names, np.isnan(values), recipe["missing_data"], ledger)
    extremes = _exclude_extremes(columns, names, values, recipe["quantities"], ledger) if is_training else []
    rows = np.flatnonzero(ledger.kept)
    values = values[rows]
    if (method := recipe["missing_data"]["method"]) in ("mean", "nearest"):
        imputed += int(np.isnan(values).sum())
        if "features" not in fitted.imputers:
            categorical = [
                bool(fitted.levels[name] or columns.is_unordered(name) or find(name, recipe["categorical"]))
                for name in names
            ]
            fitted.imputers["features"] = fit_imputer(values, np.array(categorical), method)
        values = impute(values, fitted.imputers["features"], recipe["missing_data"]["neighbours"])
    # Everything downstream sees the rows in this order, so no result depends on the order in the file.
    keys = np.column_stack([values, *(part[rows] for part in design or () if part is not None)])
    order = canonical_order(keys) if keys.shape[1] else np.argsort(columns.joined.ids.to_numpy(str)[rows])
    return Cleaning(
        names=names,
        values=values[order],
        rows=rows[order],
        ledger=ledger,
        fitted=fitted,
        eligible=eligible,
        gaps=gaps.tolist(),
        imputed=imputed,
        groups=groups,
        group_features=group_features,
        design=design,
        extremes=extremes,
    )


def _apply_filters(columns: Columns, recipe: Recipe, weights: Floats, ledger: Ledger) -> np.ndarray:
    """Returns the rows in the study's population: those that pass the filters that define it."""
    eligible = ledger.kept.copy()
    for position, rule in enumerate(recipe["filters"]):
        columns.weights = weights * ledger.kept
        formula = rule["keep"] or rule["drop"] or ""
        test = holds(formula, columns)
        ledger.exclude(rule["reason"], test != 1 if rule["keep"] else test == 1, always_listed=True)
        if formula in rule["reason"]:
            ledger.flow[-1] = replace(ledger.flow[-1], formula=formula)
        if position < recipe["population_filters"]:
            eligible = ledger.kept.copy()
    return eligible


def _without_reference(groups: list[str], reference: str | None) -> list[str]:
    if reference and not find(reference, groups):
        raise InputError(
            f"The questionnaire's `reference`, '{reference}', is not a food group. {nearest(reference, groups)}"
        )
    return [name for name in groups if fold(name) != fold(reference)]


def _exclude_unseen(columns: Columns, names: list[str], values: Floats, fitted: Fitted, ledger: Ledger) -> None:
    """No cluster says anything of a category that it never saw, and filling it in would hide that."""
    for name, column in zip(names, values.T, strict=True):
        written = columns.values(name)
        is_known = np.isin(column, fitted.seen[name]) if name in fitted.seen else ~np.isnan(column)
        unseen = written.notna().to_numpy() & ~is_known & ledger.kept
        if unseen.any():
            shown = written[unseen].map(code_key) if written.dtype == np.float64 else written[unseen]
            reasons = [f"{name} is '{value}', a category that the model never saw" for value in shown]
            ledger.exclude(f"A category of {name} that the model never saw", unseen, reasons)


def _exclude_extremes(
    columns: Columns, names: list[str], values: Floats, quantities: Mapping[str, list[str]], ledger: Ledger
) -> list[Extreme]:
    """`quantities` gives the transforms under which each feature is clustered; "" stands for the food groups."""
    found: dict[int, Extreme] = {}
    for name, column in zip(names, values.T, strict=True):
        valid = columns.declared(name).get("valid", ())
        transforms = () if columns.is_unordered(name) else quantities.get(name, quantities.get("", ()))
        # The middle of a suppressed value's interval was never measured, so it cannot be an error.
        is_guessed = columns.suppressed & _may_be_suppressed(columns, name)
        for transform in transforms:
            distances = extreme_distances(transformed(np.where(ledger.kept & ~is_guessed, column, np.nan), transform))
            for row in np.flatnonzero(distances).tolist():
                is_farthest = row not in found or abs(distances[row]) > abs(found[row].distance)
                if is_farthest and code_key(column[row]) not in valid:
                    found[row] = Extreme(row, name, float(distances[row]))
    reasons = [
        f"Extreme value of {found[row].feature}, far beyond all others: a probable error" for row in sorted(found)
    ]
    ledger.exclude("An extreme value, far beyond all others", np.isin(np.arange(columns.size), list(found)), reasons)
    return sorted(found.values(), key=lambda extreme: -abs(extreme.distance))


def _may_be_suppressed(columns: Columns, name: str) -> bool:
    summed = columns.joined.versions.get("low", ())
    return any(columns.declared(one).get("suppressed") or find(one, summed) for one in reach([name], columns.variables))


def _exclude_gaps(columns: Columns, names: list[str], gaps: np.ndarray, settings: Imputing, ledger: Ledger) -> None:
    most = len(names) // 2 if settings["max_missing"] is None else settings["max_missing"]
    most = 0 if settings["method"] == "complete_cases" else min(most, len(names) - 1)
    leaving = gaps.sum(axis=1) > most
    files = {columns.joined.origin.get(find(name, columns.joined.origin) or "") for name in names}
    derived = None in files
    absent = {file: rows for file, rows in columns.joined.absent.items() if derived or file in files}
    labels = np.array(names)
    reasons = []
    for row in np.flatnonzero(leaving & ledger.kept):
        lacking = ", ".join(file for file, rows in absent.items() if rows[row])
        reasons.append(f"Missing {', '.join(labels[gaps[row]])}" + (f" (not in {lacking})" if lacking else ""))
    ledger.exclude(
        f"More than {most} features missing" if most else "Missing a feature",
        leaving,
        reasons,
        always_listed=True,
    )
