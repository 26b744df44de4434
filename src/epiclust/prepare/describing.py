"""Resolving the variables that a report describes, with their labels and categories."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.evaluate.variables import Variable
from epiclust.limits import MAX_CATEGORIES
from epiclust.names import code_key, find, fold
from epiclust.prepare.columns import Columns
from epiclust.settings.formulas import geography_behind, reach


def declared(name: str, variables: Mapping[str, Any]) -> Mapping[str, Any]:
    return variables.get(find(name, variables) or "", {})


def roles_of(settings: Mapping[str, Any]) -> dict[str, list[str]]:
    """The variables that the config names besides the features, by what they are for."""
    study = settings["case_control"] or {"case": None, "exposures": []}
    associated = [
        name
        for entry in settings["associations"]
        for key in ("outcomes", "exposures", "adjust_for")
        for name in entry[key]
    ]
    return {key: settings[key] for key in ("outcomes", "cross_tables", "describe", "adjust_for")} | {
        "flags": [name for name in (study["case"], *study["exposures"]) if name],
        "associated": associated,
    }


def describe_variable(
    columns: Columns, name: str, values: Floats, texts: list[str] | None, settings: Mapping[str, Any]
) -> Variable:
    """`values` span the analysed rows."""
    entry, roles = declared(name, columns.variables), roles_of(settings)
    named, distinct = entry.get("categories", {}), np.unique(values[~np.isnan(values)])
    if not len(distinct):
        raise InputError(f"{columns.where(name)} is empty in all the rows kept. Remove it from the config.")
    crossed = name in roles["cross_tables"]
    is_whole = bool((distinct % 1 == 0).all())
    kind: Any = "category" if texts or crossed or entry.get("unordered") or (named and is_whole) else "number"
    if len(distinct) == 2 or (len(distinct) == 1 and distinct[0] in (0, 1) and not texts):
        kind, distinct = "flag", distinct if len(distinct) == 2 else np.array([0.0, 1.0])
    if kind == "category" and (len(distinct) > MAX_CATEGORIES or name in roles["outcomes"] + roles["associated"]):
        raise InputError(
            f"{columns.where(name)} has {len(distinct):,} categories, too many for its use. "
            "Derive a flag with a `formula`."
        )
    if name in roles["flags"] and (texts or distinct.tolist() != [0, 1]):
        raise InputError(
            f'{columns.where(name)} must be 0 or 1 for an odds ratio. Derive it, as in `case: status == "case"`.'
        )
    codes = [texts[int(code)] if texts else code_key(code) for code in distinct] if kind != "number" else []
    levels = [named.get(code_key(code), "" if codes == ["0", "1"] else code) for code in codes]
    coordinates, layers = geography_behind([name], columns.variables)
    sources = {*map(fold, reach([name], columns.variables)), *(f"layer {layer}" for layer in layers)}
    is_location = coordinates or bool(
        sources & {fold(column) for column in (*settings["axes"], columns.joined.ids.name)}
    )
    return Variable(
        name,
        entry.get("label") or name,
        kind,
        list(zip(distinct.tolist(), levels, strict=False)),
        sorted(sources),
        is_location,
        crossed,
    )
