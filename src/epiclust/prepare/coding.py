"""Features to the numbers that a method clusters, fitted once and applied to any rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError, listing
from epiclust.limits import MAX_CATEGORIES
from epiclust.names import code_key, find
from epiclust.ranks import mid_ranks

Code = dict[str, Any]
_MOST_RANK_KNOTS = 20_000
_MODE_BINS = 10
_ORDINAL_LEVELS = 20


def fit_coding(
    values: Floats, weights: Floats, levels: Mapping[str, list[str] | None], coding: Mapping[str, Any]
) -> list[Code]:
    """One JSON-able code for each column of `values`, whose names and text categories are `levels`.

    `coding` has the coding settings, what the method `needs`, and the `variables`' own settings.
    """
    codes = []
    for column, (name, texts) in zip(values.T, levels.items(), strict=True):
        variable = coding["variables"].get(find(name, coding["variables"]), {})
        try:
            code = _fit_one(np.ascontiguousarray(column), weights, texts, variable, coding)
        except InputError as error:
            raise InputError(f"Feature '{name}' {error}") from None
        is_category = texts or coding["needs"] == "categories" or any(map(variable.get, ("unordered", "named")))
        is_flag = ((column == column.min()) | (column == column.max())).all()
        if is_flag or "values" in code or (is_category and "cut" not in code):
            code["seen"] = np.unique(column).tolist()
        codes.append({"name": name, "domain": variable.get("domain"), "weight": 1.0, **code})
    if coding["equal_domains"] and coding["needs"] == "scaled":
        sizes = Counter(code["domain"] or code["name"] for code in codes)
        for code in codes:
            code["weight"] = float(np.sqrt(len(codes) / len(sizes) / sizes[code["domain"] or code["name"]]))
    return codes


def apply_coding(values: Floats, codes: Sequence[Code]) -> tuple[Floats, Ints]:
    """The matrix to cluster, and for each of its columns the feature that it came from."""
    parts = [
        _apply_one(column, code).reshape(len(column), -1) * code["weight"]
        for column, code in zip(values.T, codes, strict=True)
    ]
    return np.ascontiguousarray(np.hstack(parts)), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])


def _needs_order(variable: Mapping[str, Any], coding: Mapping[str, Any]) -> bool:
    if coding["scale"] == "risk":
        return variable.get("risk", "high") == "high"
    return coding["needs"] != "categories"


def _fit_one(
    column: Floats,
    weights: Floats,
    texts: list[str] | None,
    variable: Mapping[str, Any],
    coding: Mapping[str, Any],
) -> Code:
    if column.min() == column.max():
        raise InputError("has one value in all the rows kept, so it cannot tell them apart. Remove it from `features`.")
    if texts and variable.get("ordered"):
        raise InputError("is text, which has no order. `recode` its categories to numbers in their order.")
    unordered = bool(texts or variable.get("unordered"))
    is_named = variable.get("named") and not (unordered or variable.get("ordered"))
    if is_named and _needs_order(variable, coding) and len(np.unique(column)) > 2:
        raise InputError(
            "has named categories, and their codes may not be a quantity. Under `variables`, give it `ordered: true` "
            "if they are steps on a scale, or `unordered: true` if they are only names."
        )
    if coding["needs"] == "amounts":
        if unordered or column.min() < 0:
            raise InputError(
                "is not an amount of zero or more, which two_part needs. Give this analysis its own `features`."
            )
        return {"kind": "as_is"}
    if coding["scale"] == "risk":
        return _fit_risk(column, weights, texts, unordered, variable.get("risk", "high"), coding["risk_share"])
    if coding["needs"] == "categories":
        if not unordered and len(np.unique(column)) > _ORDINAL_LEVELS:
            raise InputError("is a measurement, and latent_class needs categories. Give this analysis `coding: risk`.")
        return {"kind": "as_is"}
    if unordered:
        return _fit_one_hot(column, weights, coding["scale"])
    code: Code = {"kind": "number", "transform": variable.get("transform") or coding["transform"]}
    if code["transform"] == "sqrt_if_skewed":
        code["transform"] = "sqrt" if root_helps(column) else "none"
    if code["transform"] == "rank":
        distinct, first = np.unique(column, return_index=True)
        knots = np.unique(np.linspace(0, len(distinct) - 1, _MOST_RANK_KNOTS).round().astype(int))
        code |= {"knots": distinct[knots].tolist(), "ranks": mid_ranks(column, weights)[first[knots]].tolist()}
    changed = _transformed(column, code)
    if not np.isfinite(changed).all():
        remedy = "`sqrt` or `log1p`" if column.min() == 0 else "`rank` or `none`"
        raise InputError(
            f"goes down to {column.min():g}, where {code['transform']} is not defined. "
            f"Give it the `transform` {remedy}."
        )
    lowest = changed.min()
    mean = lowest + np.average(changed - lowest, weights=weights)
    deviation = np.sqrt(np.average((changed - mean) ** 2, weights=weights))
    centre, scale = {"zscore": (mean, deviation), "range": (lowest, changed.max() - lowest), "none": (0, 1)}[
        coding["scale"]
    ]
    if not 0 < scale < np.inf:
        raise InputError("is too large or too small to be scaled. Change its unit with a `formula`.")
    return code | {"centre": float(centre), "scale": float(scale)}


def root_helps(column: Floats) -> bool:
    """The mode is the lowest or highest class, and the root correlates better with the ranks."""
    if column.min() < 0:
        return False
    ranks, counts = mid_ranks(column), np.unique(column, return_counts=True)[1]
    if len(counts) > _MODE_BINS:
        counts = np.histogram(column, _MODE_BINS)[0]
    plain, rooted = (np.corrcoef(version, ranks)[0, 1] for version in (column, np.sqrt(column)))
    return counts.argmax() in (0, len(counts) - 1) and bool(rooted > plain + 1e-12)


def _fit_risk(
    column: Floats,
    weights: Floats,
    texts: list[str] | None,
    unordered: bool,
    risk: str | list[str],
    target: float,
) -> Code:
    distinct, place = np.unique(column, return_inverse=True)
    shares = np.bincount(place, weights) / weights.sum()
    if isinstance(risk, list):
        names = [texts[int(value)] if texts else code_key(value) for value in distinct]
        risky = np.isin([code_key(name) for name in names], risk)
        if risky.all() or not risky.any():
            raise InputError(f"has the values {listing(names)}, and its `risk` must name some but not all of them.")
        named = [name for name, flagged in zip(names, risky, strict=True) if flagged]
        return {
            "kind": "flag",
            "values": distinct[risky].tolist(),
            "named": named,
            "share": float(shares[risky].sum()),
        }
    if unordered:
        raise InputError("has no high or low end. Name its risky categories, as in `risk: [2, 3]`.")
    if risk == "high":
        distinct, shares = distinct[::-1], shares[::-1]
    reached = np.cumsum(shares)[:-1]
    cut = np.abs(reached - target).round(12).argmin()
    return {"kind": "flag", "side": risk, "cut": float(distinct[cut]), "share": float(reached[cut])}


def _fit_one_hot(column: Floats, weights: Floats, scale: str) -> Code:
    """The indicators together weigh as one variable: a variance of 1, or a distance of 1 between categories."""
    distinct, place = np.unique(column, return_inverse=True)
    if len(distinct) > MAX_CATEGORIES:
        raise InputError(f"has {len(distinct):,} categories; the limit is {MAX_CATEGORIES}. `recode` it into fewer.")
    shares = np.bincount(place, weights) / weights.sum()
    if len(distinct) == 2:
        distinct, shares = distinct[1:], shares[1:]
    spread = np.sqrt((shares * (1 - shares)).sum() if scale == "zscore" else min(len(distinct), 2))
    return {"kind": "one_hot", "values": distinct.tolist(), "scale": float(spread)}


def _transformed(column: Floats, code: Code) -> Floats:
    if code["transform"] == "rank":
        return np.interp(column, code["knots"], code["ranks"])
    return transformed(column, code["transform"])


def transformed(column: Floats, transform: str) -> Floats:
    with np.errstate(all="ignore"):
        return column if transform == "none" else getattr(np, transform)(column)


def _apply_one(column: Floats, code: Code) -> Floats:
    match code:
        case {"kind": "number"}:
            return (_transformed(column, code) - code["centre"]) / code["scale"]
        case {"kind": "one_hot"}:
            return (column[:, None] == np.array(code["values"])) / code["scale"]
        case {"kind": "flag", "values": risky}:
            return np.isin(column, risky).astype(np.float64)
        case {"kind": "flag", "side": side, "cut": cut}:
            return (column >= cut if side == "high" else column <= cut).astype(np.float64)
    return column
