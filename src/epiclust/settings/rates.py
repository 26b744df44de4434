"""Settings for rates, and for the scan that looks for disease clusters in them."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from epiclust.settings.base import Code, Columns, Formula, Settings, shorthand
from epiclust.settings.files import NeededFile
from epiclust.settings.variables import VariableEntry


class CountTable(NeededFile):
    """A table with many rows for a place. Rows of one place, year and stratum are summed. Takes every file setting."""

    id: str | None = None
    """Its column of places, if that is not the dataset's `id`."""
    where: Formula | None = None
    """Use only the rows for which this is true."""
    variables: dict[str, VariableEntry] = Field(default={})
    """What this table's columns mean, such as which counts are suppressed, and variables derived from them."""


CountTableEntry = Annotated[CountTable, shorthand(lambda path: {"path": path}, CountTable | str)]


class Rate(Settings):
    """An outcome given as events in a population, for places."""

    events: str
    """The count of events."""
    population: str
    """Its denominator. Places without one are left out of the rate, and counted."""
    per: PositiveFloat = 100
    """The rate is shown per this many."""
    label: str | None = None
    """Its name in figures and tables."""
    year: int | None = None
    """Rates with one label and different years are drawn as a trend, and scanned together over space and time."""
    table: CountTableEntry | None = None
    """A long table that holds the events, in place of the dataset's own rows."""
    population_table: CountTableEntry | None = None
    """A long table that holds the population. Years between its censuses are interpolated."""
    time: str | None = None
    """The long tables' column of years."""
    strata: Columns = Field(default=[])
    """The long tables' columns to standardise by, such as age group and sex."""
    standard: Literal["us_2000"] | dict[Code, NonNegativeFloat] | None = None
    """For directly standardised rates: `us_2000`, or the standard's people in each group of the first of `strata`."""
    adjust_for: Columns = Field(default=[])
    """Variables of the places that the expected counts, and so the scan and the ranks, allow for."""

    @model_validator(mode="after")
    def _has_what_it_builds_on(self) -> Self:
        if not self.table and (self.population_table or self.time or self.strata):
            raise ValueError("`population_table`, `time` and `strata` are for events in a long `table`. Name it.")
        if self.standard and not self.strata:
            raise ValueError("A `standard` weights age groups. Give their column first under `strata`.")
        if self.time and self.year is not None:
            raise ValueError("Give `time` for a column of years, or `year` for a single one, not both.")
        return self


class Scan(Settings):
    """The search for disease clusters, in every rate and among cases and controls. `false` turns it off."""

    simulations: int = Field(999, ge=0, le=99_999)
    """The random maps behind each p-value: 19 or more, or 0 for no scan."""
    direction: Literal["high", "low", "both"] = "high"
    """Look for high rates, low ones or both."""
    model: Literal["auto", "poisson", "bernoulli"] = "auto"
    """`auto` takes Bernoulli's model where the events are a tenth or more of a whole number of people."""
    max_share: float | None = Field(None, gt=0, le=0.5)
    """The largest cluster's share of the population. By default a half, and less on maps of over 10,000 places."""
    max_duration: float = Field(0.5, gt=0, le=1)
    """The longest cluster's share of the years."""
    adjust_for_time: bool | None = None
    """Give each year its own overall rate. By default, only if the years differ beyond doubt (p < 0.001)."""
    connected: bool = True
    """Also search zones of up to 15 neighbouring places, which can follow a river or a road."""
    centres: tuple[str, str] | None = None
    """Columns of x and y on a plane, such as centres of population, to use in place of the shapes' centres."""
    shards: int = Field(1, ge=1, le=1000)
    """The number of jobs that share the simulations. It changes no result."""

    @model_validator(mode="after")
    def _could_find_a_cluster(self) -> Self:
        if 0 < self.simulations < 19:
            raise ValueError("With fewer than 19 `simulations`, no p can reach 0.05. Give more, or 0 for no scan.")
        return self


def _scan_from(wanted: object) -> object:
    return {True: {}, False: {"simulations": 0}}[wanted] if isinstance(wanted, bool) else wanted


ScanEntry = Annotated[Scan, shorthand(_scan_from, Scan | bool)]
