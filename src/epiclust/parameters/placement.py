"""Where in a table its places are."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Placement:
    """The settings of `settings.places.Coordinates`, and the `id` of a file of shapes."""

    crs: str | None = None
    metres_per_unit: float | None = None
    longitude: str | None = None
    latitude: str | None = None
    x: str | None = None
    y: str | None = None
    point: str | None = None
    id: str | None = None


@dataclass(frozen=True)
class Counting:
    """Points, and the polygons that they are counted into."""

    points: Placement
    polygons: Placement
