"""Where a table says that its rows are: two columns, one column of points, or its own shapes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.names import find
from epiclust.parameters.placement import Placement
from epiclust.prepare.columns import Columns
from epiclust.spatial.geography import points_at
from epiclust.spatial.projection import DEGREES, Frame
from epiclust.table import SHAPES

_NUMBER = r"[-+]?\d+(?:\.\d*)?"
# Socrata writes an address before the pair.
_PAIR = rf"(?s)^(?:.*\(|\s*)\s*(?P<first>{_NUMBER})\s*,\s*(?P<second>{_NUMBER})\s*\)?\s*$"


def _frame(placement: Placement, source: str, own_crs: str | None, scale: float | None) -> Frame:
    """The config's word counts over the file's, and that over `scale`."""
    if placement.metres_per_unit:
        return Frame(source, None, placement.metres_per_unit)
    return Frame.of(source, placement.crs or own_crs, scale)


@dataclass(frozen=True)
class Sites:
    """Each row's place in its file's own coordinates: `xy` where all are points from columns, or else `shapes`."""

    frame: Frame
    xy: Floats | None = None
    shapes: np.ndarray | None = None

    def geometries(self) -> np.ndarray:
        return self.shapes if self.shapes is not None else points_at(np.asarray(self.xy))

    def corners(self, rows: np.ndarray | slice = slice(None)) -> Floats:
        """Points that span these rows' places."""
        return self.xy[rows] if self.xy is not None else shapely.bounds(self.geometries()[rows]).reshape(-1, 2)


def read_sites(columns: Columns, placement: Placement, scale: float | None = None) -> Sites:
    """`scale` is the rows' metres per unit, which a layer without a coordinate system shares."""
    if placement.point:
        sites = _from_one_column(columns, placement.point, placement, scale)
    elif placement.longitude and placement.latitude:
        frame = _frame(placement, columns.where(placement.longitude), DEGREES, scale)
        sites = Sites(frame, _from_two_columns(columns, placement.longitude, placement.latitude))
    elif placement.x and placement.y:
        frame = _frame(placement, columns.where(placement.x), None, scale)
        sites = Sites(frame, _from_two_columns(columns, placement.x, placement.y))
    else:
        sites = _from_shapes(columns, placement, scale)
    corners = sites.corners()
    if np.isnan(corners).all():
        raise InputError(f"{sites.frame.source}: no row has a place. Check the columns that are named for it.")
    sites.frame.require_fit(corners, is_declared=bool(placement.crs))
    return sites


def _from_two_columns(columns: Columns, east: str, north: str) -> Floats:
    columns.exempt([east, north])
    xy = np.column_stack([columns.numbers(east), columns.numbers(north)])
    xy[np.isnan(xy).any(axis=1)] = np.nan
    return xy


def _from_one_column(columns: Columns, name: str, placement: Placement, scale: float | None) -> Sites:
    columns.exempt([name])
    frame = _frame(placement, columns.where(name), None if scale else DEGREES, scale)
    # `values` settles the spelling of each category, which is slow where every row has its own.
    is_plain = not find(name, [*columns.variables, *columns.joined.problems])
    column = columns.joined.frame[columns.require(name)] if is_plain else columns.values(name)
    rows, distinct = pd.factorize(column.astype("str"))
    cells = pd.Series(distinct)
    pairs = (
        cells.astype(pd.ArrowDtype(pa.string()))
        .str.extract(_PAIR)
        .astype("float64[pyarrow]")
        .to_numpy(float, na_value=np.nan)
    )
    shapes = points_at(pairs[:, ::-1] if frame.is_in_degrees else pairs)
    unpaired = shapely.is_missing(shapes)
    shapes[unpaired] = shapely.from_wkt(cells[unpaired].to_numpy(object), on_invalid="ignore")
    # A cell without decimals is an address that was not found, and so a gap.
    unread = cells[shapely.is_missing(shapes) & cells.str.contains(r"\d\.\d")]
    if len(unread):
        raise InputError(
            f"{columns.where(name)}: '{unread.iloc[0][:60]}' is not a point. "
            "Write it as POINT (longitude latitude) or (latitude, longitude), or declare it as `missing`."
        )
    return Sites(frame, shapes=np.append(shapes, np.array([None]))[rows])


def _from_shapes(columns: Columns, placement: Placement, scale: float | None) -> Sites:
    joined = columns.joined
    file = joined.origin.get(SHAPES) or next(iter(joined.origin.values()))
    if SHAPES not in joined.frame and ".json" in file.lower():
        raise InputError(
            f"File '{file}' is a JSON list of rows, without shapes. Name its columns of coordinates under `geometry`. "
            "If it has none, put it in `data_dir`, unpacked, and give its `path`."
        )
    if SHAPES not in joined.frame:
        raise InputError(
            f"File '{file}' has no shapes. Give a GeoJSON, GeoPackage or shapefile, or name its columns: "
            "`longitude` and `latitude`, `x` and `y`, or `point`."
        )
    shapes = shapely.from_wkb(joined.frame[SHAPES].to_numpy(object, na_value=None), on_invalid="fix")
    if (shapely.is_missing(shapes) | shapely.is_empty(shapes)).all():
        raise InputError(f"File '{file}': every shape is empty. Export it again, with its geometry.")
    return Sites(_frame(placement, f"File '{file}'", joined.crs, scale), shapes=shapes)
