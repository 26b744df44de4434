"""For the stages that describe the data and the clusters in numbers."""

from dataclasses import dataclass, field

from epiclust.parameters.tables import Joining
from epiclust.parameters.variables import Variables


@dataclass(frozen=True, kw_only=True)
class Associated:
    outcomes: list[str]
    exposures: list[str]
    adjust_for: list[str]


@dataclass(frozen=True, kw_only=True)
class SurvivalAsked:
    time: str
    event: str
    entry: str | None
    cause: str | None
    unit: str | None
    label: str | None


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The variables that the config names besides the features, by what they are for."""

    outcomes: list[str]
    odds_ratios: bool = False
    survival: dict[str, SurvivalAsked] = field(default_factory=dict)
    cross_tables: list[str]
    describe: list[str]
    adjust_for: list[str]
    case: str | None
    exposures: list[str]
    associations: list[Associated]

    @property
    def flags(self) -> list[str]:
        return [self.case, *self.exposures] if self.case else []

    @property
    def associated(self) -> list[str]:
        return [name for one in self.associations for name in (*one.outcomes, *one.exposures, *one.adjust_for)]

    @property
    def events(self) -> list[str]:
        return [name for one in self.survival.values() for name in (one.event, one.cause) if name]

    @property
    def names(self) -> list[str]:
        times = [name for one in self.survival.values() for name in (one.entry, one.time) if name]
        compared = [*self.outcomes, *self.cross_tables, *self.describe, *self.adjust_for]
        return [*compared, *self.flags, *self.associated, *times, *self.events]


@dataclass(frozen=True, kw_only=True)
class Meaning:
    """What the config says of a variable that only its description needs."""

    label: str | None = None
    categories: dict[str, str] = field(default_factory=dict)
    event: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class RateAsked:
    events: str
    population: str
    per: float
    label: str | None
    year: int | None


@dataclass(frozen=True, kw_only=True)
class DescribeParameters:
    """`axes` are the columns that hold coordinates."""

    joining: Joining
    variables: Variables
    meanings: dict[str, Meaning]
    features: list[str]
    roles: Roles
    rates: dict[str, RateAsked]
    axes: list[str]


@dataclass(frozen=True, kw_only=True)
class EstimateParameters:
    """`near` has the metres within which a row is near each layer."""

    reference: int
    near: dict[str, float]
    buffer: float
    seed: int
    replicates: str | None


@dataclass(frozen=True)
class CompareParameters:
    """The analyses, the leading one first."""

    analyses: list[str]


@dataclass(frozen=True)
class AutocorrelationParameters:
    seed: int


@dataclass(frozen=True)
class DiscloseParameters:
    """The analyses, the leading one first. Where only one of two numbers can be shown, the earlier is."""

    analyses: list[str]
