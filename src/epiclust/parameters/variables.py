"""The config's rules for variables, in the form in which saved models hold them too."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict


class Skip(TypedDict):
    when: str
    value: float | None


class Interval(TypedDict):
    code: str | None
    when: str | None
    between: list[float]


class VariableRules(TypedDict, total=False):
    """As in `settings.variables.Variable`. A suppressed count is no more than its `denominators`, and a `named`
    variable has named categories.
    """

    formula: str | None
    missing: list[str]
    valid: list[str]
    recode: dict[str, float | str | None]
    skips: list[Skip]
    suppressed: list[Interval]
    denominators: list[str]
    standardise_within: list[str]
    residual_on: list[str]
    unordered: bool
    ordered: bool
    named: bool


Variables = Mapping[str, VariableRules]


class FilterRule(TypedDict):
    keep: str | None
    drop: str | None
    reason: str


class Imputing(TypedDict):
    method: Literal["complete_cases", "mean", "nearest", "model"]
    neighbours: int
    max_missing: int | None


class Questions(TypedDict):
    scales: dict[str, dict[str, float]]
    per: Literal["week", "day"]
    missing: list[str]
    max_missing: int
    impute: Literal["nearest", "mean"]
    neighbours: int
    relative: bool
    reference: str | None


class Item(TypedDict):
    """A row of a questionnaire's table of items."""

    item: str
    group: str | None
    scale: str
    factor: float
    none_if: str | None
    follow_up: str | None
    follow_up_scale: str
    follow_up_group: str | None


class SurveyColumns(TypedDict):
    weight: str
    strata: str | None
    units: str | None


class Line(TypedDict):
    """One group's least-squares fit. A value becomes (its residual + `shift`) / `scale`."""

    mean: float
    centres: list[float]
    slopes: list[float]
    shift: float
    scale: float


class Prior(TypedDict):
    """Of the places' true rates, towards which smoothed() draws each one."""

    mean: float
    variance: float


class Adjustment(TypedDict):
    """`levels` has the categories of each covariate that is not a quantity, and `lines` the fit of each group."""

    levels: dict[str, list[str]]
    lines: dict[str, Line]
    prior: NotRequired[Prior]


class Recipe(TypedDict):
    """From joined tables to complete rows. The first `population_filters` of the `filters` define the population.

    `with_groups` adds the food groups to the `features`. `categorical` ones are imputed by the commonest value.
    `quantities` has the transforms under which an extreme value of each would count, with "" for the food groups.
    """

    variables: dict[str, VariableRules]
    filters: list[FilterRule]
    population_filters: int
    features: list[str]
    with_groups: bool
    categorical: list[str]
    quantities: dict[str, list[str]]
    questionnaire: Questions | None
    survey: SurveyColumns | None
    missing_data: Imputing
