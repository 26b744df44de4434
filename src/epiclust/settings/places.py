"""Settings that put rows and layers on the map."""

from typing import Literal, Self

from pydantic import PositiveFloat, model_validator

from epiclust.settings.base import Formula, Settings
from epiclust.settings.files import File, NeededFile

AXES = ("longitude", "latitude", "x", "y", "point")
PLACEMENT = ("crs", "metres_per_unit", *AXES)


class Coordinates(Settings):
    """The columns that place a table's rows."""

    crs: str | None = None
    """The coordinate system, such as `EPSG:3435`, for coordinates that come without one."""
    metres_per_unit: PositiveFloat | None = None
    """The scale, for coordinates on a plane with no known coordinate system."""
    longitude: str | None = None
    """A column of degrees east."""
    latitude: str | None = None
    """A column of degrees north."""
    x: str | None = None
    """A column of eastings; needs `crs` or `metres_per_unit`."""
    y: str | None = None
    """A column of northings."""
    point: str | None = None
    """One column that holds both: `POINT (longitude latitude)` or other WKT, or `(latitude, longitude)`."""

    @model_validator(mode="after")
    def _has_one_kind_of_column(self) -> Self:
        if bool(self.x) != bool(self.y) or bool(self.longitude) != bool(self.latitude):
            raise ValueError("Give both `x` and `y`, or both `longitude` and `latitude`.")
        if sum(map(bool, (self.point, self.x, self.longitude))) > 1:
            raise ValueError("Give one of `point`, `x` and `y`, or `longitude` and `latitude`.")
        if (east := self.x or self.longitude) and east == (self.y or self.latitude):
            self.point = east
            self.x = self.y = self.longitude = self.latitude = None
        return self

    @property
    def coordinate_columns(self) -> list[str]:
        return [column for column in self.only(*AXES).values() if column]


class Geometry(Coordinates, File):
    """Where the rows are: in a file, in their own columns, or in the first table's shapes. Takes every file setting."""

    id: str | None = None
    """The file's id column, if it is not the dataset's `id`."""


class Layer(Coordinates, NeededFile):
    """Context to draw on maps and measure distances to. Takes every file setting as well."""

    where: Formula | None = None
    """Keep the shapes for which this holds, such as `CLASS == 1`."""
    kind: Literal["road", "water", "source", "boundary"] = "road"
    """How it is drawn. Distance to a `boundary` is distance to its edge."""
    label: str | None = None
    """Its name in legends and tables."""
    near: PositiveFloat = 2414
    """Metres within which a row counts as near it in the outlier table (1.5 miles)."""
