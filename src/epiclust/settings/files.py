"""Settings that say where a file is and how to read it."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from epiclust.settings.base import Codes, Formula, Settings, shorthand


class File(Settings):
    path: str | None = None
    """A path or a URL. A relative path is looked for in `data_dir`, the working folder and the config's folder."""
    url: str | None = None
    """Where to download the file from if it is not at `path`."""
    sha256: str | None = Field(None, pattern="^[0-9a-fA-F]{64}$")
    """The checksum that a download must have."""
    get_from: str | None = None
    """For a file that cannot be downloaded directly: where a person can get it."""
    member: str | None = None
    """The file to read inside a zip that holds several."""
    sheet: str | None = None
    """The sheet of a workbook or the layer of a GeoPackage, if the columns do not tell."""
    encoding: str | None = None
    """The text encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a file whose numbers (1,234) do not tell."""
    missing: Codes = Field(default=[])
    """Codes that mean missing in every column of this file."""


class NeededFile(File):
    """A file. Wherever one is expected, its path alone will do."""

    @model_validator(mode="after")
    def _has_location(self) -> Self:
        if not (self.path or self.url):
            raise ValueError("Give the file's `path`.")
        return self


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


class Placed(File):
    crs: str | None = None
    """The coordinate system, such as `EPSG:3435`, for coordinates that come without one."""
    metres_per_unit: PositiveFloat | None = None
    """The scale, for coordinates on a plane with no known coordinate system."""


class Geometry(Placed):
    """Where the rows are: a file of shapes, two columns, or the first table's own shapes. Takes every file setting."""

    id: str | None = None
    """The file's id column, if it is not the dataset's `id`."""
    longitude: str | None = None
    """A column of degrees east."""
    latitude: str | None = None
    """A column of degrees north."""
    x: str | None = None
    """A column of eastings; needs `crs` or `metres_per_unit`."""
    y: str | None = None
    """A column of northings."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.x) != bool(self.y) or bool(self.longitude) != bool(self.latitude):
            raise ValueError("Give both `x` and `y`, or both `longitude` and `latitude`.")
        if sum(map(bool, (self.path or self.url, self.x, self.longitude))) > 1:
            raise ValueError("Give one of `path`, `x` and `y`, or `longitude` and `latitude`.")
        return self


class Layer(Placed, NeededFile):
    """Context to draw on maps and measure distances to. Takes every file setting as well."""

    where: Formula | None = None
    """Keep the shapes for which this holds, such as `CLASS == 1`."""
    kind: Literal["road", "water", "source", "boundary"] = "road"
    """How it is drawn. Distance to a `boundary` is distance to its edge."""
    label: str | None = None
    """Its name in legends and tables."""
    near: PositiveFloat = 2414
    """Metres within which a row counts as near it in the outlier table (1.5 miles)."""
