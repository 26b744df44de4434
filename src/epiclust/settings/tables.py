"""Settings for a dataset's tables, and for how they become one."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from epiclust.settings.base import Settings, shorthand
from epiclust.settings.files import NeededFile


class Crosswalk(NeededFile):
    """A file that places each small area in a larger one. Takes every file setting as well."""

    small: str
    """The column with the small areas' ids."""
    large: str
    """The column with the larger areas' ids."""


class Table(NeededFile):
    """One table of a dataset. Takes every file setting as well."""

    id: str | None = None
    """This table's id column, if it is not the dataset's `id`."""
    rename: dict[str, str] = Field(default={})
    """New names for columns, as `old: new`."""
    sum_through: Crosswalk | None = None
    """Sum this table's small areas to the dataset's larger ones."""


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
