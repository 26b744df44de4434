"""Settings for variables: what their values mean, how gaps are filled and how they are coded."""

from typing import Annotated, Any, Literal, Self, cast

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from epiclust.parameters.variables import VariableRules
from epiclust.settings.base import Code, Codes, Columns, Formula, Settings, shorthand
from epiclust.settings.files import NeededFile

Transform = Literal["none", "log", "log1p", "sqrt", "sqrt_if_skewed", "rank"]


class Skip(Settings):
    """A skip pattern: the answer that an earlier one implies."""

    when: Formula
    """The rows that skipped the question."""
    value: float | None
    """Their value; `null` for missing."""


class Suppressed(Settings):
    """Values that are known only to lie in a range. The analysis takes the middle, and is repeated at both ends."""

    code: Code | None = None
    """The text that marks them, such as `*1-4`."""
    when: Formula | None = None
    """Or the rows that hold them."""
    between: tuple[float, float]
    """The lowest and highest value that they can have."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.code is None) == (self.when is None) or self.between[0] > self.between[1]:
            raise ValueError("Give either `code` or `when`, and `between: [lowest, highest]`.")
        return self


class Variable(Settings):
    """A column, or with `formula` a derived variable. Text alone is taken as the formula."""

    formula: Formula | None = None
    """How to compute it."""
    missing: Codes = Field(default=[])
    """Codes that mean refused, don't know or otherwise missing."""
    valid: Codes = Field(default=[])
    """Values that look like such codes, or like errors, but are measurements."""
    recode: dict[Code, float | str | None] = Field(default={})
    """Replacements, as `old: new`. Other values stay."""
    skips: list[Skip] = Field(default=[])
    """Skip patterns, applied in order."""
    suppressed: list[Suppressed] = Field(default=[])
    """Suppressed values to keep as intervals."""
    unordered: bool = False
    """Its numbers are names of categories, to be coded one-hot. Text is always unordered."""
    ordered: bool = False
    """Its `categories` are steps on a scale, so that their codes may be clustered as a quantity."""
    event: Codes = Field(default=[])
    """For a yes-or-no variable: the code, or codes, that mean yes. Not needed for 0 and 1, or Yes and No."""
    standardise_within: Columns = Field(default=[])
    """Replace it by its z-score within each group of these variables, such as `sex`."""
    residual_on: Columns = Field(default=[])
    """Replace it by its residual on these variables plus its mean, as in adjusting for energy."""
    transform: Transform | None = None
    """Overrides the coding's `transform` for this variable."""
    modelled_as: Literal["measurement", "categories", "count"] | None = None
    """For `method: mixed`: its family. By default its values decide."""
    risk: Literal["high", "low"] | list[Code] = "high"
    """For risk coding: the risky end, or the risky categories."""
    domain: str | None = None
    """The group of variables that it belongs to, such as `diet`."""
    label: str | None = None
    """Its name in figures and tables."""
    categories: dict[Code, str] = Field(default={})
    """Names for its codes. Tables then show the share in each, not the mean."""
    reason: str | None = None
    """Why it was included or left out; shown in the report."""

    @property
    def rules(self) -> VariableRules:
        return cast(VariableRules, self.only(*VariableRules.__annotations__))

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.ordered and self.unordered:
            raise ValueError("Give `ordered` or `unordered`, not both.")
        if (self.standardise_within or self.residual_on) and (self.categories or self.unordered or self.event):
            raise ValueError("Categories cannot be standardised or adjusted. Derive a second variable for that.")
        return self


VariableEntry = Annotated[Variable, shorthand(lambda text: {"formula": text}, Variable | str | None)]


class Filter(Settings):
    """A rule that excludes rows. Text alone is taken as `keep`."""

    keep: Formula | None = None
    """Keep the rows for which this is true. A row for which it cannot be told is excluded."""
    drop: Formula | None = None
    """Or exclude the rows for which this is true."""
    reason: str | None = None
    """What to call the excluded rows."""

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if (self.keep is None) == (self.drop is None):
            raise ValueError("Give either `keep` or `drop`.")
        return self


FilterEntry = Annotated[Filter, shorthand(lambda text: {"keep": text}, Filter | str)]


class MissingData(Settings):
    """What to do about gaps in the features. The method alone will do."""

    method: Literal["complete_cases", "mean", "nearest", "model"] = "complete_cases"
    """Exclude the row, or fill in the mean of all rows or of the nearest. Categories take the commonest value.
    With `model`, `mixed` and `latent_class` fit each row by the values that it has."""
    neighbours: PositiveInt = Field(10, le=1000)
    """How many nearest rows to average."""
    max_missing: NonNegativeInt | None = None
    """Unless `complete_cases`, exclude rows with more gaps than this. The default is half of the features."""


class Coding(Settings):
    """How features become the numbers that are clustered. One `scale` or `transform` alone will do."""

    transform: Transform = "none"
    """Applied before scaling. `sqrt_if_skewed` takes the root where the mode is at one end and it helps."""
    scale: Literal["zscore", "range", "risk", "none"] = "zscore"
    """Unit variance, 0 to 1, a flag for the risky end, or the values as they are."""
    risk_share: float = Field(0.2, gt=0, lt=1)
    """The share of rows that a risk flag aims to mark."""
    equal_domains: bool = False
    """Give each domain the same weight, however many variables it has."""


def _coding_from(word: Any) -> dict[str, object]:
    return {"transform": word} if word in Transform.__args__[1:] else {"scale": word}  # type: ignore[attr-defined]


CodingEntry = Annotated[Coding, shorthand(_coding_from, Coding | str)]


class Questionnaire(Settings):
    """Turns food-frequency answers into food groups, which become the features."""

    items: Annotated[NeededFile, shorthand(lambda path: {"path": path}, NeededFile | str)]
    """The table of items, with the columns `item`, `group` and `scale`."""
    scales: dict[str, dict[Code, float]]
    """For each scale's name, the frequency that each answer stands for."""
    per: Literal["week", "day"] = "week"
    """The period of the scales' frequencies. Results are per week."""
    missing: Codes = Field(default=[])
    """Answers that are gaps."""
    max_missing: NonNegativeInt = 5
    """Exclude respondents who miss more main questions than this."""
    impute: Literal["nearest", "mean"] = "nearest"
    """How to fill the other gaps."""
    neighbours: PositiveInt = Field(10, le=1000)
    """How many nearest respondents to average."""
    relative: bool = True
    """Divide each group by the person's total, as a percentage."""
    reference: str | None = None
    """The group left out of the features, since shares of all the groups are redundant."""


class Survey(Settings):
    """The survey design."""

    weight: str
    """The column of sampling weights."""
    strata: str | None = None
    """The column of strata."""
    units: str | None = None
    """The column of primary sampling units."""
