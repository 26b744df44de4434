"""Settings for a dataset's tables, and for how they become one."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from epiclust.parameters.tables import split_summary
from epiclust.settings.base import Formula, Settings, shorthand
from epiclust.settings.files import NeededFile
from epiclust.settings.places import Coordinates


class Crosswalk(NeededFile):
    """A file that places each small area in a larger one. Takes every file setting as well."""

    small: str
    """The column with the small areas' ids."""
    large: str
    """The column with the larger areas' ids."""


class Lookup(NeededFile):
    """A file that says more about each code, such as a food's group. Takes every file setting as well."""

    id: str
    """Its column of codes."""
    match: str | None = None
    """The table's column of the same codes, if that has another name."""


def _checked_summary(text: str) -> str:
    split_summary(text)
    return text


class Summary(Settings):
    """One value from all the rows of an id. Text alone is taken as `of`."""

    of: Annotated[str, AfterValidator(_checked_summary)]
    """`sum`, `mean`, `count`, `min`, `max`, `first` or `last` of a formula, such as `sum(grams * price)`."""
    by: Formula | None = None
    """A column or formula. Each of its values gets a column of its own, named `<name>_<value>`."""
    if_none: float | Literal["gap"] | None = None
    """The value where there are no rows. By default a gap, but 0 for a sum or count if the id has other rows."""


class Table(NeededFile):
    """One table of a dataset. Takes every file setting as well."""

    id: str | None = None
    """This table's id column, if it is not the dataset's `id`."""
    rename: dict[str, str] = Field(default={})
    """New names for columns, as `old: new`."""
    points: Coordinates | None = None
    """The rows are points, and each takes the id of the polygon that holds it. Use `{}` for a file of shapes."""
    lookup: Lookup | None = None
    """A file whose columns are added to this table's rows, before `where` and `summarise`."""
    where: Formula | None = None
    """Use only the rows for which this is true. Ids need be unique only among them."""
    summarise: dict[str, Annotated[Summary, shorthand(lambda text: {"of": text}, Summary | str)]] = Field(default={})
    """Make one row of all the rows of an id, with these columns, as in `energy: sum(kcal)`."""
    order_by: Formula | None = None
    """What puts an id's rows in order for `first` and `last`, such as a date. By default, the file's order."""
    sum_through: Crosswalk | None = None
    """Sum this table's small areas to the dataset's larger ones."""

    @model_validator(mode="after")
    def _has_its_summary(self) -> Self:
        if self.points and not self.summarise:
            raise ValueError("Say what to count of the `points`, as in `summarise: {cases: count()}`.")
        if self.order_by and not self.summarise:
            raise ValueError("`order_by` is for `first` and `last` under `summarise`. Add those, or remove it.")
        return self


Tables = list[Annotated[Table, shorthand(lambda path: {"path": path}, Table | str)]]


class Cycle(Settings):
    """One survey cycle, to be stacked on the others."""

    name: str
    """The value of the column `cycle` for these rows."""
    tables: Tables = Field(min_length=1)
    """The cycle's tables, joined on the id."""
    rename: dict[str, str] = Field(default={})
    """New names that make this cycle's columns match the others', as `old: new`."""
    years: PositiveFloat = 2
    """The years it covers. Each cycle's survey weights are multiplied by its share of all the years."""
