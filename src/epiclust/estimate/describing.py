"""Resolving the variables that a report describes, with their labels and categories."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from epiclust.arrays import Floats
from epiclust.errors import InputError, listing
from epiclust.estimate.variables import Described, Level, Variable, idle_covariates
from epiclust.formulas import geography_behind, reach
from epiclust.limits import MAX_CATEGORIES
from epiclust.names import code_key, find, fold
from epiclust.parameters.estimating import DescribeParameters, Meaning
from epiclust.prepare.columns import Columns

_NO_AND_YES = {
    ("no", "yes"),
    ("n", "y"),
    ("control", "case"),
    ("negative", "positive"),
    ("absent", "present"),
    ("alive", "dead"),
    ("alive", "deceased"),
    ("survived", "died"),
    ("unexposed", "exposed"),
}


def describe_variable(
    columns: Columns, name: str, values: Floats, texts: list[str] | None, parameters: DescribeParameters
) -> Variable:
    """`values` span the analysed rows."""
    entry = parameters.meanings.get(find(name, parameters.meanings) or "", Meaning())
    roles, in_file = parameters.roles, columns.in_file(name)
    distinct = np.unique(values[~np.isnan(values)])
    if not len(distinct):
        raise InputError(f"{columns.where(name)} is empty in all the rows kept. Remove it from the config.")
    crossed = name in roles.cross_tables
    is_named = (entry.categories or columns.has_named_codes(name)) and (distinct % 1 == 0).all()
    is_category = texts or crossed or is_named or columns.is_unordered(name) or entry.event
    if len(distinct) == 1 and distinct[0] in (0, 1) and not (texts or is_named or entry.event):
        distinct = np.array([0.0, 1.0])
    if is_category and len(distinct) > MAX_CATEGORIES:
        raise InputError(f"{columns.where(name)} has {len(distinct):,} categories, too many. `recode` it into fewer.")
    kind: Literal["number", "flag", "category"] = "number"
    levels: list[Level] = []
    if is_category or len(distinct) == 2:
        written = {code: texts[int(code)] if texts else code_key(code) for code in distinct.tolist()}
        names = in_file.categories | entry.categories
        levels = _levels(written, names)
        try:
            flag = _as_flag(levels, written, entry.event)
        except InputError as error:
            raise InputError(f"{columns.where(name)} {error}") from None
        needs_event = name in roles.flags + roles.associated + roles.events
        if flag is None and (needs_event or (name in roles.outcomes and len(levels) < 3)):
            raise InputError(
                f"{columns.where(name)} has the values {listing(written.values())}, and which of them is the event is "
                f"not plain. Say so under `variables`, as in `{name}: {{event: {json.dumps(written[distinct[0]])}}}`."
            )
        kind, levels = "flag" if flag or len(levels) == 2 else "category", flag or levels
    if name in roles.flags and kind != "flag":
        raise InputError(
            f'{columns.where(name)} must be yes or no for an odds ratio. Derive it, as in `case: status == "case"`.'
        )
    if name in roles.events and kind != "flag":
        raise InputError(
            f"{columns.where(name)} must be yes or no under `survival`, and has the values "
            f"{listing([code_key(code) for code in distinct.tolist()])}. "
            f"Say which are the event under `variables`, as in `{name}: {{event: 1}}`."
        )
    coordinates, layers = geography_behind([name], columns.variables)
    sources = {*map(fold, reach([name], columns.variables, adjusters=False)), *(f"layer {layer}" for layer in layers)}
    is_location = coordinates or bool(
        sources & {fold(column) for column in (*parameters.axes, columns.joined.ids.name)}
    )
    label = entry.label or in_file.label or name
    return Variable(name, label, kind, levels, sorted(sources), is_location)


def _levels(written: Mapping[float, str], names: Mapping[str, str]) -> list[Level]:
    """Codes that have one name are one level. 0 and 1 need no names."""
    if list(written.values()) == ["0", "1"] and not {"0", "1"} & set(names):
        return [Level([code], "") for code in written]
    codes: dict[str, list[float]] = {}
    for code, text in written.items():
        codes.setdefault(names.get(code_key(text), text), []).append(code)
    return [Level(listed, name) for name, listed in codes.items()]


def _as_flag(levels: list[Level], written: Mapping[float, str], event: list[str]) -> list[Level] | None:
    """The levels as no and yes, where the config declares the event or the levels leave no doubt of it."""
    if event:
        names = {code: name for codes, name in levels for code in codes}
        yes = [code for code, text in written.items() if code_key(text) in event or code_key(names[code]) in event]
        no = [code for code in written if code not in yes]
        if not yes and len(levels) > 1:
            raise InputError(f"has the values {listing(written.values())}, and none of them is its `event`.")
        return [Level(codes, " or ".join(dict.fromkeys(filter(None, map(names.get, codes))))) for codes in (no, yes)]
    if len(levels) != 2:
        return None
    words = tuple(re.sub(r"^\d+\W+", "", code_key(name)) for _, name in levels)
    if words[::-1] in _NO_AND_YES:
        return levels[::-1]
    return levels if words in _NO_AND_YES or list(written.values()) == ["0", "1"] else None


def with_distinct_labels(variables: list[Variable]) -> list[Variable]:
    """Variables that share a label are told apart by their names, in every table and figure."""
    counts = Counter(variable.label for variable in variables)
    return [
        replace(variable, label=f"{variable.label} [{variable.name}]") if counts[variable.label] > 1 else variable
        for variable in variables
    ]


def check_covariates(described: Described, covariates: list[str]) -> None:
    """Refuse one that could adjust for nothing, since its model would pass as adjusted for it."""
    columns = described.expanded(covariates)[1]
    complete = described.only(np.isnan(columns).sum(axis=1) == 0)
    if covariates and not len(complete.values):
        raise InputError(f"No row has all of the covariates {listing(covariates)}. Shorten `adjust_for`.")
    if idle := idle_covariates(complete, covariates):
        name = idle[0]
        others = covariates[: covariates.index(name)]
        cause = "has one value" if idle_covariates(complete, [name]) else f"follows exactly from {listing(others)}"
        raise InputError(
            f"The covariate '{name}' {cause} in the rows analysed, so it adjusts for nothing. "
            "Correct it, or remove it from `adjust_for`."
        )
