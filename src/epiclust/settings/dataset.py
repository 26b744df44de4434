"""Settings for a dataset: the entry that an epidemiologist writes."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from epiclust.errors import nearest
from epiclust.formulas import formulas_of, geography_in
from epiclust.limits import MAX_FEATURES
from epiclust.methods import METHODS
from epiclust.settings.analyses import Analysis, Evidence, SelfOrganisingMap
from epiclust.settings.base import Columns, Name, Settings, shorthand
from epiclust.settings.places import Geometry, Layer
from epiclust.settings.rates import Rate, Scan, ScanEntry
from epiclust.settings.tables import Cycle, Table, Tables
from epiclust.settings.variables import (
    Coding,
    CodingEntry,
    Filter,
    FilterEntry,
    MissingData,
    Questionnaire,
    Survey,
    VariableEntry,
)


class Credit(Settings):
    """Where data came from; shown in the report."""

    name: str
    """What the data are."""
    publisher: str
    """Who publishes them."""
    address: str | None = None
    """Where."""
    terms: str | None = None
    """On what terms."""


class Survival(Settings):
    """A time to an event, which gets curves, rates and hazard ratios."""

    time: str
    """When follow-up ended, by the event or otherwise."""
    event: str
    """A yes-or-no variable: whether it ended with the event."""
    entry: str | None = None
    """When follow-up began, on the same scale. With age as the time scale, the age at baseline."""
    cause: str | None = None
    """A yes-or-no variable: whether the event was of the cause of interest. Other events are censored."""
    unit: Literal["years", "months", "weeks", "days"] | None = None
    """The unit of `time`, for rates per person-year. Not needed if the variable's name or label has that word."""
    label: str | None = None
    """Its name in figures and tables."""


class CaseControl(Settings):
    """A case-control study, which gets odds ratios."""

    case: str
    """A variable that is 1 for cases and 0 for controls."""
    exposures: Columns = Field(default=[])
    """Flags to give an odds ratio for."""


class Association(Settings):
    """A test of association between places, with intervals that allow for spatial autocorrelation."""

    outcomes: Columns
    """The outcomes. One that names a rate gets a count regression."""
    exposures: Columns
    """The exposures. Each is tested against each outcome."""
    adjust_for: Columns = Field(default=[])
    """Covariates for the adjusted estimate."""
    note: str | None = None
    """A caveat to print with the result."""


class Rows(Settings):
    """Where rows come from."""

    path: str | None = None
    """The one file. Use `tables` for several, or to say how a file is read."""
    tables: Tables = Field(default=[])
    """Tables to join on the id. The first defines the rows."""
    cycles: list[Cycle] = Field(default=[])
    """Survey cycles to stack, in place of `tables`."""
    id: str | None = None
    """The column that identifies a row. Without it, rows are numbered from 1."""
    geometry: Annotated[Geometry, shorthand(lambda path: {"path": path}, Geometry | str)] | None = None
    """Where the rows are. A first table that has shapes needs none."""

    @model_validator(mode="after")
    def _can_be_joined(self) -> Self:
        if sum(map(bool, (self.path, self.tables, self.cycles))) != 1:
            raise ValueError("Give one of `path`, `tables` or `cycles`.")
        for tables in self.table_lists:
            if len(tables) > 1 and not all(table.id or self.id for table in tables):
                raise ValueError("Tables are joined on an id. Name its column with `id`.")
            if any(table.summarise and not (table.id or self.id) for table in tables):
                raise ValueError("`summarise` makes one row for each id. Name its column with `id`.")
            if tables[0].points:
                raise ValueError("A table of `points` cannot come first. Put the polygons' own table before it.")
        first = self.table_lists[0][0]
        if self.geometry and (self.geometry.path or self.geometry.url) and not (self.id or first.id):
            raise ValueError("A geometry file is joined on an id. Name its column with `id`.")
        return self

    @property
    def table_lists(self) -> list[list[Table]]:
        """The tables of each cycle."""
        return [cycle.tables for cycle in self.cycles] or [self.tables or [Table(path=self.path)]]


class Dataset(Rows):
    """One entry under `datasets`."""

    like: str | None = None
    """Another dataset or a bundled study to start from. Mappings are merged, and `null` removes an entry."""
    replicates: str | None = None
    """Another dataset and analysis of this config, as `wave1.main`, whose clusters are to be sought in these rows."""
    title: str | None = None
    """The report's title."""
    description: str | None = None
    """A paragraph to open the report."""
    synthetic: bool = False
    """Label every page and figure as showing synthetic data."""
    credits: list[Credit] = Field(default=[])
    """The publishers of the data."""
    rows: Literal["people", "places"] = "people"
    """What a row is. `people` turns on the privacy rules."""
    name: str | None = None
    """The column that names a place in the report and in places.csv."""
    variables: dict[str, VariableEntry] = Field(default={})
    """What columns mean, and variables derived from them."""
    population: FilterEntry | None = None
    """Who the study is about. Later exclusions are compared with these rows."""
    subgroup: FilterEntry | None = None
    """Narrows the population, for a variant made with `like`."""
    filters: list[FilterEntry] = Field(default=[])
    """Exclusions, applied in order."""
    questionnaire: Questionnaire | None = None
    """Food-frequency items to turn into food groups."""
    features: Columns = Field(default=[], max_length=MAX_FEATURES)
    """The variables to cluster on. With a questionnaire, its food groups by default."""
    missing_data: Annotated[MissingData, shorthand(lambda word: {"method": word}, MissingData | str)] = Field(
        default_factory=MissingData
    )
    """What to do about gaps in the features."""
    survey: Survey | None = None
    """Weights, strata and primary units."""
    coding: CodingEntry = Field(default_factory=Coding)
    """How features are transformed and scaled."""
    correlation_threshold: float = Field(0.7, gt=0, le=1)
    """Pairs of features correlated more strongly than this are flagged."""
    som: SelfOrganisingMap = Field(default_factory=SelfOrganisingMap)
    """The map for analyses with `via_som`."""
    evidence: Evidence = Field(default_factory=Evidence)
    """Resamples, nulls and sensitivity."""
    analyses: dict[Name, Analysis] = Field(default_factory=lambda: {"main": Analysis()}, min_length=1)
    """The clusterings, by name. `main` leads the report, and the others take its colours. By default, k-means."""
    describe: Columns = Field(default=[])
    """Further variables to summarise by cluster."""
    cross_tables: Columns = Field(default=[])
    """Variables to count by cluster."""
    outcomes: Columns = Field(default=[])
    """Variables to compare between clusters. One that was clustered on is described, never tested."""
    odds_ratios: bool = False
    """Give odds ratios for yes-or-no outcomes, besides prevalence ratios and differences."""
    survival: dict[Name, Survival] = Field(default={})
    """Times to events, to compare between clusters."""
    adjust_for: Columns = Field(default=[])
    """Covariates for adjusted comparisons."""
    rates: dict[Name, Rate] = Field(default={})
    """Outcomes with denominators. With these, `features` are optional."""
    scan: ScanEntry = Field(default_factory=Scan)
    """The search for disease clusters."""
    case_control: CaseControl | None = None
    """Cases and exposures, for odds ratios."""
    associations: list[Association] = Field(default=[])
    """Ecological associations to test."""
    layers: dict[Name, Annotated[Layer, shorthand(lambda path: {"path": path}, Layer | str)]] = Field(default={})
    """Roads, water, sources and boundaries."""
    buffer: PositiveFloat = 3219
    """Metres around the outliers to compare with the rest (2 miles)."""
    colours: list[Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]] = Field(default=[])
    """Colours for clusters 1, 2 …, such as `"#0072b2"`, in place of the colour-blind-safe defaults."""
    tiles: str | None = Field(None, pattern=r"^https?://[\w.:-]+/")
    """A tile address with `{z}`, `{x}` and `{y}` for the report's map. The report then makes requests."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.features or self.questionnaire or all(entry.features for entry in self.analyses.values())):
            if "analyses" in self.model_fields_set or not (self.rates or self.case_control):
                raise ValueError("List the variables to cluster on under `features`.")
            self.analyses = {}
        if any(rate.table for rate in self.rates.values()) and not (self.id or self.table_lists[0][0].id):
            raise ValueError("A rate's `table` is joined on an id. Name its column with `id`.")
        formulas = [text for variable in self.variables.values() for text in formulas_of(variable.rules)]
        for layer in geography_in(formulas + self.filter_formulas)[1] - set(self.layers):
            raise ValueError(
                f"distance_to() names '{layer}', which is not under `layers`. {nearest(layer, self.layers)}"
            )
        needing = [name for name, entry in self.analyses.items() if not METHODS[entry.first_method].takes_gaps]
        if self.missing_data.method == "model" and needing:
            raise ValueError(
                f"`missing_data: model` is for `mixed` and `latent_class`, and the analysis '{needing[0]}' is neither. "
                "Change its method, or use `missing_data: nearest`."
            )
        if self.rows == "people" and (self.rates or self.associations):
            raise ValueError("`rates` and `associations` are for `rows: places`. For people, use `outcomes`.")
        if {name.casefold() for name in self.analyses} & {
            "id",
            "geometry",
            "fid",
            "geom",
            (self.id or "").casefold(),
        }:
            raise ValueError("An analysis has the name of the id or geometry column of the results. Rename it.")
        return self

    @property
    def plain_rates(self) -> dict[str, Rate]:
        """Those whose counts are columns of the rows."""
        return {name: rate for name, rate in self.rates.items() if not rate.table}

    @property
    def all_filters(self) -> list[Filter]:
        return [*filter(None, (self.population, self.subgroup)), *self.filters]

    @property
    def filter_formulas(self) -> list[str]:
        return [rule.keep or rule.drop or "" for rule in self.all_filters]

    @property
    def analysis_names(self) -> list[str]:
        """`main`, then the others alphabetically, so that the order of keys in the config changes nothing."""
        return sorted(self.analyses, key=lambda name: (name != "main", name))


class NewRows(Rows):
    """One entry under `new_rows`: a later wave or another cohort. Takes `path`, `tables`, `id` and `geometry`."""

    model: str
    """A dataset and analysis of this config, as `wave1.main`, or the path of a saved model."""
