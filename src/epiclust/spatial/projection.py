"""Bringing coordinates in degrees, feet or any other unit onto a local plane in metres."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError

from epiclust.arrays import Floats
from epiclust.errors import InputError

DEGREES = "EPSG:4326"
_UTM_WIDTH = 8
_SWAP_HINT = "Check that longitude and latitude are not swapped, and that `crs` is right."


@dataclass(frozen=True)
class Frame:
    """What a file's coordinates mean: a coordinate system, or else metres per unit."""

    source: str
    crs: str | None
    metres_per_unit: float | None = None

    @classmethod
    def of(cls, source: str, own_crs: str | None, settings: Mapping[str, Any], scale: float | None = None) -> "Frame":
        """The config's word counts over the file's. `scale` is the rows', which a layer without one shares."""
        if settings.get("metres_per_unit"):
            return cls(source, None, settings["metres_per_unit"])
        if crs := settings.get("crs") or own_crs:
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

    def to(self, plane: str | None, xy: Floats) -> Floats:
        if (self.crs is None) != (plane is None):
            raise InputError(f"{self.source} and the rows must both have a `crs`, or both have `metres_per_unit`.")
        if self.metres_per_unit:
            return xy * self.metres_per_unit
        if CRS.from_user_input(self.crs).is_geographic and (np.abs(xy) > (360, 90)).any():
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
        east, north = (
            ((turned.min() + turned.max()) / 2 + 180) % 360 - 180,
            (latitude.min() + latitude.max()) / 2,
        )
        if np.ptp(turned) <= _UTM_WIDTH and north < 84:
            return f"EPSG:{(32601 if north >= 0 else 32701) + int((east + 180) // 6)}"
        return f"+proj=laea +lat_0={north:.0f} +lon_0={east:.0f} +datum=WGS84 +units=m"
