"""Bringing coordinates in degrees, feet or any other unit onto a local plane in metres."""

from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError

from epiclust.arrays import Floats
from epiclust.errors import InputError

DEGREES = "EPSG:4326"
_UTM_WIDTH = 8
# Degrees by which data may lie beyond the area that their system is made for. One UTM zone often serves a country.
_NEAR_MARGIN = 1
_WIDE_MARGIN = 15
# No UTM zone is used within this many metres of its origin, which is where kilometres land.
_UTM_CORNER = 10_000
_SWAP_HINT = "Check that longitude and latitude are not swapped, and that `crs` is right."


@dataclass(frozen=True)
class Frame:
    """What a file's coordinates mean: a coordinate system, or else metres per unit."""

    source: str
    crs: str | None
    metres_per_unit: float | None = None

    @classmethod
    def of(cls, source: str, crs: str | None, scale: float | None) -> "Frame":
        """`scale` stands in where `crs` does not say where on the Earth the coordinates are."""
        if crs:
            try:
                known = CRS.from_user_input(crs)
            except CRSError:
                raise InputError(f"{source}: '{crs}' is not a coordinate system. Give one such as EPSG:4326.") from None
            if known.is_geographic or known.is_projected:
                return cls(source, crs)
        if scale is None:
            raise InputError(
                f"{source} has no coordinate system, so distances cannot be measured. "
                "Give its `crs` (EPSG:4326 for degrees) or its `metres_per_unit`."
            )
        return cls(source, None, scale)

    @property
    def is_in_degrees(self) -> bool:
        return self.crs is not None and CRS.from_user_input(self.crs).is_geographic

    def require_fit(self, xy: Floats, is_declared: bool) -> None:
        """Refuse coordinates that cannot be in a projected system. One typed into the config gets less leeway."""
        if self.crs is None or self.is_in_degrees:
            return
        system = CRS.from_user_input(self.crs)
        xy = xy[~np.isnan(xy).any(axis=1)]
        said = f"{self.source} is said to be in {system.name}, in units of one {system.axis_info[0].unit_name}, but"
        if (np.abs(xy).max(axis=1) <= 180).mean() > 0.5:
            raise InputError(f"{said} its coordinates look like degrees. If they are, give `crs: {DEGREES}`.")
        if system.utm_zone and (np.abs(xy) < _UTM_CORNER).all():
            raise InputError(f"{said} its coordinates look like kilometres. Multiply them by 1,000.")
        if (area := system.area_of_use) is None:
            return
        margin = _NEAR_MARGIN if is_declared and not system.utm_zone else _WIDE_MARGIN
        longitude, latitude = Transformer.from_crs(system, DEGREES, always_xy=True).transform(*xy.T)
        width = area.east - area.west + (360 if area.east < area.west else 0)
        with np.errstate(invalid="ignore"):
            is_abreast = (longitude - area.west + margin) % 360 <= width + 2 * margin
        if not (is_abreast & (latitude >= area.south - margin) & (latitude <= area.north + margin)).any():
            raise InputError(
                f"{said} none of its coordinates lie near the area that this system is made for. Give the right "
                "`crs`, minding feet and metres, and check that x and y are not swapped. "
                "A `crs` written as a PROJ string is taken on trust."
            )

    def to(self, plane: str | None, xy: Floats) -> Floats:
        if (self.crs is None) != (plane is None):
            raise InputError(f"{self.source} and the rows must both have a `crs`, or both have `metres_per_unit`.")
        if self.metres_per_unit:
            return xy * self.metres_per_unit
        if self.is_in_degrees and (np.abs(xy) > (360, 90)).any():
            raise InputError(f"{self.source} has coordinates that are not degrees on the Earth. {_SWAP_HINT}")
        moved = np.column_stack(Transformer.from_crs(self.crs, plane, always_xy=True).transform(*xy.T))
        moved[np.isnan(xy).any(axis=1)] = np.nan
        if np.isinf(moved).any():
            raise InputError(f"{self.source} has coordinates that cannot be projected with the rows. {_SWAP_HINT}")
        return moved

    def shapes_to(self, plane: str | None, shapes: np.ndarray) -> tuple[np.ndarray, int]:
        """The shapes on the plane, and how many of them were invalid and had to be repaired."""
        moved = shapely.transform(shapes, lambda xy: self.to(plane, xy))
        invalid = ~shapely.is_valid(moved) & ~shapely.is_missing(moved)
        moved[invalid] = shapely.make_valid(moved[invalid], method="structure", keep_collapsed=False)
        moved[shapely.is_empty(moved)] = None
        return moved, int(invalid.sum())

    def local_plane(self, xy: Floats) -> str | None:
        """The UTM zone for an area about one zone wide, and otherwise an equal-area plane centred on it."""
        if self.crs is None:
            return None
        longitude, latitude = self.to(DEGREES, xy[~np.isnan(xy).any(axis=1)]).T
        if np.median(latitude) < -60:
            raise InputError(f"{self.source} places the rows in Antarctica. {_SWAP_HINT}")
        turned = (longitude - longitude[0] + 180) % 360 - 180 + longitude[0]
        east = ((turned.min() + turned.max()) / 2 + 180) % 360 - 180
        north = (latitude.min() + latitude.max()) / 2
        if np.ptp(turned) <= _UTM_WIDTH and north < 84:
            return f"EPSG:{(32601 if north >= 0 else 32701) + int((east + 180) // 6)}"
        return f"+proj=laea +lat_0={north:.0f} +lon_0={east:.0f} +datum=WGS84 +units=m"
