"""For the stages that count events in places, scan them and show where disease is high."""

from dataclasses import dataclass
from typing import Literal

from epiclust.parameters.estimating import Associated, DescribeParameters
from epiclust.parameters.presenting import LayerLook, Look
from epiclust.parameters.tables import Joining
from epiclust.parameters.variables import Recipe, Variables

# A larger map takes long enough to scan that the user must ask for it, with `max_share`.
MOST_LOCATIONS_UNASKED = 100_000


@dataclass(frozen=True, kw_only=True)
class LongSource:
    """`input` is the role of the job that read the table."""

    input: str
    id: str
    where: str | None
    variables: Variables


@dataclass(frozen=True, kw_only=True)
class RatePlan:
    events: str
    population: str
    per: float
    label: str
    year: int | None
    table: LongSource | None
    population_table: LongSource | None
    time: str | None
    strata: list[str]
    standard: Literal["us_2000"] | dict[str, float] | None
    adjust_for: list[str]


@dataclass(frozen=True, kw_only=True)
class RatesParameters:
    """`recipe` has the filters and no features, whose gaps and extremes must not hide a place from the scan.

    `case` describes the one variable that tells cases from controls.
    """

    joining: Joining
    recipe: Recipe
    rates: dict[str, RatePlan]
    case: DescribeParameters | None
    name: str | None
    labels: dict[str, str]
    centres: list[str]
    model: Literal["auto", "poisson", "bernoulli"]
    adjust_for_time: bool | None
    regressions: list[Associated]
    seed: int


@dataclass(frozen=True, kw_only=True)
class ScanParameters:
    """`sources` has, for each layer to test, the metres over which exposure halves."""

    simulations: int
    direction: Literal["high", "low", "both"]
    max_share: float | None
    max_duration: float
    connected: bool
    shards: int
    shard: int
    sources: dict[str, float]
    seed: int


@dataclass(frozen=True, kw_only=True)
class DrawDiseaseParameters:
    """`notes` has the caveat of each regression."""

    look: Look
    layers: dict[str, LayerLook]
    notes: list[str | None]
