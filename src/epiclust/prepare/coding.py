"""Features to the numbers that a method clusters, fitted once and applied to any rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypedDict

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.kinds import as_categories
from epiclust.errors import InputError, listing
from epiclust.limits import MAX_CATEGORIES
from epiclust.names import code_key
from epiclust.parameters.preparing import Coding, FeatureCoding, ModelledAs
from epiclust.ranks import mid_ranks

_MOST_RANK_KNOTS = 20_000
_MODE_BINS = 10
_ORDINAL_LEVELS = 20
# For `mixed`, whole numbers are counts if they start at 0, take enough values and are small. If they are not, and take
# few values, they are categories.
_FEWEST_COUNTS = 6
_LARGEST_MEAN_COUNT = 20
_MOST_CODES = 10


class Code(TypedDict, total=False):
    """How one feature is coded, as a saved model holds it. Its `kind` says which of the other keys it has.

    A `number` has a `transform` (for ranks, from `knots` to `ranks`), a `centre` and a `scale`. `one_hot` has an
    indicator for each of `values`. A `flag` marks the `share` of rows that have some `values`, which are `named`, or
    that lie on one `side` of a `cut`. A categorical feature lists the values that were `seen`. For `mixed`, a
    feature is `modelled_as` one family, and is `rounded` if it is whole but for values that were filled in.
    """

    name: str
    domain: str | None
    weight: float
    kind: Literal["as_is", "number", "one_hot", "flag"]
    transform: str
    knots: list[float]
    ranks: list[float]
    centre: float
    scale: float
    values: list[float]
    named: list[str]
    side: str
    cut: float
    share: float
    seen: list[float]
    modelled_as: ModelledAs
    rounded: bool


@dataclass(frozen=True)
class Feature:
    """The values of a feature of text are positions among its `texts`. At most `filled` values are estimates."""

    name: str
    texts: list[str] | None = None
    own: FeatureCoding = field(default_factory=FeatureCoding)
    filled: int = 0

    @property
    def is_unordered(self) -> bool:
        return bool(self.texts or self.own.unordered)


@dataclass(frozen=True)
class Coder:
    """`needs` is the kind of columns that the method takes."""

    coding: Coding
    needs: str
    features: list[Feature]

    def fit(self, values: Floats, weights: Floats) -> list[Code]:
        codes = []
        for with_gaps, feature in zip(values.T, self.features, strict=True):
            known = ~np.isnan(with_gaps)
            column = with_gaps[known]
            try:
                code = self._fit_one(column, weights[known], feature)
            except InputError as error:
                raise InputError(f"Feature '{feature.name}' {error}") from None
            is_category = feature.is_unordered or feature.own.named or self.needs == "categories"
            is_flag = ((column == column.min()) | (column == column.max())).all()
            if is_flag or "values" in code or (is_category and "cut" not in code):
                code.setdefault("seen", np.unique(column).tolist())
            codes.append(code | {"name": feature.name, "domain": feature.own.domain, "weight": 1.0})
        if self.coding.equal_domains and self.needs == "scaled":
            sizes = Counter(code["domain"] or code["name"] for code in codes)
            for code in codes:
                code["weight"] = float(np.sqrt(len(codes) / len(sizes) / sizes[code["domain"] or code["name"]]))
        return codes

    def alternatives(self) -> dict[str, "Coder"]:
        """The other codings that the method could take, by name."""
        codings = {
            "z-scores": replace(self.coding, scale="zscore", transform="none"),
            "range scaling": replace(self.coding, scale="range", transform="none"),
            "ranks": replace(self.coding, scale="zscore", transform="rank"),
            "risk flags": replace(self.coding, scale="risk"),
        }
        others = {name: replace(self, coding=coding) for name, coding in codings.items() if coding != self.coding}
        return others if self.needs == "scaled" else {}

    def _fit_one(self, column: Floats, weights: Floats, feature: Feature) -> Code:
        self._require_usable(column, feature)
        if self.needs != "amounts" and self.coding.scale == "risk":
            flag = _fit_risk(column, weights, feature, self.coding.risk_share)
            return flag | {"modelled_as": "categories"} if self.needs == "mixed" else flag
        if self.needs == "mixed":
            return _fit_mixed(column, weights, feature, feature.own.transform or self.coding.transform)
        if self.needs != "scaled":
            return {"kind": "as_is"}
        if feature.is_unordered:
            return _fit_one_hot(column, weights, self.coding.scale)
        return _fit_number(column, weights, feature.own.transform or self.coding.transform, self.coding.scale)

    def _require_usable(self, column: Floats, feature: Feature) -> None:
        own, is_risk = feature.own, self.coding.scale == "risk"
        if not len(column) or column.min() == column.max():
            raise InputError(
                "has one value in all the rows kept, so it cannot tell them apart. Remove it from `features`."
            )
        if feature.texts and own.ordered:
            raise InputError("is text, which has no order. `recode` its categories to numbers in their order.")
        needs_order = own.risk == "high" if is_risk else self.needs not in ("categories", "mixed")
        if own.named and needs_order and not (feature.is_unordered or own.ordered) and len(np.unique(column)) > 2:
            raise InputError(
                "has named categories, and their codes may not be a quantity. Under `variables`, give it "
                "`ordered: true` if they are steps on a scale, or `unordered: true` if they are only names."
            )
        if self.needs == "amounts" and (feature.is_unordered or column.min() < 0):
            raise InputError(
                "is not an amount of zero or more, which this method needs. Give this analysis its own `features`."
            )
        is_taken_as_is = self.needs == "categories" and not (is_risk or feature.is_unordered)
        if is_taken_as_is and len(np.unique(column)) > _ORDINAL_LEVELS:
            raise InputError("is a measurement, and this method needs categories. Give this analysis `coding: risk`.")


def apply_coding(values: Floats, codes: Sequence[Code]) -> tuple[Floats, Ints]:
    """The matrix to cluster, and for each of its columns the feature that it came from."""
    parts = [
        _apply_one(column, code).reshape(len(column), -1) * code["weight"]
        for column, code in zip(values.T, codes, strict=True)
    ]
    return np.ascontiguousarray(np.hstack(parts)), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])


def _fit_mixed(column: Floats, weights: Floats, feature: Feature, transform: str) -> Code:
    fractions = int(np.count_nonzero(column != np.rint(column)))
    is_whole = fractions <= min(feature.filled, len(column) // 2)
    values = np.rint(column) if is_whole else column
    distinct = np.unique(values)
    family = feature.own.modelled_as or _family_of(feature, values, distinct, is_whole)
    if family != "categories" and feature.is_unordered:
        raise InputError(f"has categories with no order, so it cannot be a {family}. Remove its `modelled_as`.")
    if family == "count" and not (is_whole and distinct[0] >= 0):
        raise InputError("has fractions or negative values, so it cannot be a count. Remove its `modelled_as`.")
    if family == "measurement":
        return _fit_number(column, weights, transform, "zscore") | {"modelled_as": family}
    code: Code = {"kind": "as_is", "modelled_as": family, "rounded": is_whole}
    if family == "count":
        return code
    _require_few_categories(distinct)
    return code | {"seen": distinct.tolist()}


def _family_of(feature: Feature, values: Floats, distinct: Floats, is_whole: bool) -> ModelledAs:
    own = feature.own
    is_listed = (own.named or own.ordered) and len(distinct) <= _ORDINAL_LEVELS
    if feature.is_unordered or is_listed or len(distinct) == 2:
        return "categories"
    if not is_whole or own.transform not in (None, "none"):
        return "measurement"
    if distinct[0] == 0 and len(distinct) >= _FEWEST_COUNTS and values.mean() <= _LARGEST_MEAN_COUNT:
        return "count"
    return "categories" if len(distinct) <= _MOST_CODES else "measurement"


def _require_few_categories(distinct: Floats) -> None:
    if len(distinct) > MAX_CATEGORIES:
        raise InputError(f"has {len(distinct):,} categories; the limit is {MAX_CATEGORIES}. `recode` it into fewer.")


def _fit_number(column: Floats, weights: Floats, transform: str, scaling: str) -> Code:
    code: Code = {"kind": "number", "transform": transform}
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
    centre, scale = {"zscore": (mean, deviation), "range": (lowest, changed.max() - lowest), "none": (0, 1)}[scaling]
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


def _fit_risk(column: Floats, weights: Floats, feature: Feature, target: float) -> Code:
    texts, risk = feature.texts, feature.own.risk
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
    if feature.is_unordered:
        raise InputError("has no high or low end. Name its risky categories, as in `risk: [2, 3]`.")
    if risk == "high":
        distinct, shares = distinct[::-1], shares[::-1]
    reached = np.cumsum(shares)[:-1]
    cut = np.abs(reached - target).round(12).argmin()
    return {"kind": "flag", "side": risk, "cut": float(distinct[cut]), "share": float(reached[cut])}


def _fit_one_hot(column: Floats, weights: Floats, scale: str) -> Code:
    """The indicators together weigh as one variable: a variance of 1, or a distance of 1 between categories."""
    distinct, place = np.unique(column, return_inverse=True)
    _require_few_categories(distinct)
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


def is_risky(column: Floats, code: Code) -> np.ndarray:
    if "values" in code:
        return np.isin(column, code["values"])
    return column >= code["cut"] if code["side"] == "high" else column <= code["cut"]


def _apply_one(column: Floats, code: Code) -> Floats:
    match code["kind"]:
        case "number":
            return (_transformed(column, code) - code["centre"]) / code["scale"]
        case "one_hot":
            return (column[:, None] == np.array(code["values"])) / code["scale"]
        case "flag":
            flags = np.where(np.isnan(column), np.nan, is_risky(column, code))
            return as_categories(flags, np.array([0.0, 1.0])) if "modelled_as" in code else flags
    if "modelled_as" not in code:
        return column
    values = np.rint(column) if code["rounded"] else column
    if code["modelled_as"] == "count":
        return np.where(values < 0, np.nan, values)
    return as_categories(values, np.array(code["seen"]))
