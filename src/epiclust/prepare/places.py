"""Giving each row its place, and reading the layers around them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely

from epiclust.errors import InputError
from epiclust.prepare.columns import Columns
from epiclust.prepare.formulas import holds
from epiclust.prepare.ids import match_ids, require_unique
from epiclust.prepare.joins import alone
from epiclust.spatial.geography import Geography
from epiclust.spatial.projection import DEGREES, Frame
from epiclust.table import SHAPES, Table

_FARTHEST_LAYER_METRES = 1_000_000


def _shapes(frame: Any, file: str) -> np.ndarray:
    if SHAPES not in frame:
        raise InputError(
            f"File '{file}' has no shapes. Give a GeoJSON, GeoPackage or shapefile, or name coordinate columns."
        )
    shapes = shapely.from_wkb(frame[SHAPES].to_numpy(object, na_value=None), on_invalid="fix")
    if (shapely.is_missing(shapes) | shapely.is_empty(shapes)).all():
        raise InputError(f"File '{file}': every shape is empty. Export it again, with its geometry.")
    return shapes


def _points_in(shapes: np.ndarray) -> np.ndarray:
    """Each shape's centroid, or a point inside it where the centroid is not."""
    points = shapely.centroid(shapes)
    outside = ~shapely.intersects(shapes, points) & (shapely.get_dimensions(shapes) > 0)
    points[outside] = shapely.point_on_surface(shapes[outside])
    return shapely.bounds(points)[:, :2]


def _repairs(count: int, source: str) -> list[str]:
    return [f"{source}: {count:,} invalid shapes were repaired."] if count else []


def place_rows(
    columns: Columns, settings: Mapping[str, Any], table: Table | None, plane: str | None = None
) -> tuple[Geography, list[str]]:
    """From coordinate columns, the geometry file `table`, or the rows' own shapes. `plane` is chosen unless given."""
    joined = columns.joined
    if axes := [settings[key] for key in ("longitude", "latitude", "x", "y") if settings.get(key)]:
        columns.exempt(axes)
        frame = Frame.of(columns.where(axes[0]), DEGREES if settings.get("longitude") else None, settings)
        xy = np.column_stack([columns.numbers(name) for name in axes])
        xy[np.isnan(xy).any(axis=1)] = np.nan
        if np.isnan(xy).all():
            raise InputError(f"{columns.where(axes[0])}: no row has both coordinates. Remove `geometry`.")
        plane = plane or frame.local_plane(xy)
        return Geography(frame.to(plane, xy), None, plane), []
    source = joined if table is None else alone(table, settings["id"])
    file = next(iter(source.origin.values()))
    offered = _shapes(source.frame, file)
    rows = np.arange(len(offered))
    if table is not None:
        require_unique(source.ids, file)
        rows = match_ids(joined.ids, source.ids, file)
    frame = Frame.of(f"File '{file}'", source.crs, settings)
    plane = plane or frame.local_plane(shapely.bounds(offered[rows[rows >= 0]]).reshape(-1, 2))
    moved, repaired = frame.shapes_to(plane, offered)
    shapes = moved[rows]
    shapes[rows < 0] = None
    geography = Geography(_points_in(shapes), shapes, plane)
    if (shapely.get_type_id(shapes) <= shapely.GeometryType.POINT).all():
        geography.shapes = None
    else:
        spare = np.delete(moved, rows[rows >= 0])
        geography.backdrop = spare[~shapely.is_missing(spare)]
    return geography, _repairs(repaired, frame.source)


def place_layer(
    table: Table, settings: Mapping[str, Any], rows: Geography, scale: float | None
) -> tuple[np.ndarray, list[str]]:
    shapes = _shapes(table.frame, table.file)
    if settings["where"]:
        columns = Columns(alone(table), {})
        columns.exempt(table.frame.columns)
        shapes = shapes[holds(settings["where"], columns) == 1]
    frame = Frame.of(f"File '{table.file}'", table.crs, settings, scale)
    shapes, repaired = frame.shapes_to(rows.crs, shapes)
    shapes = shapes[~shapely.is_missing(shapes)]
    if not len(shapes):
        raise InputError(f"File '{table.file}': no shape meets `where: {settings['where']}`. Check its values.")
    if (
        shapely.distance(shapely.points(np.nanmedian(rows.xy, axis=0)), shapely.box(*shapely.total_bounds(shapes)))
        > _FARTHEST_LAYER_METRES
    ):
        raise InputError(
            f"File '{table.file}' lies over 1,000 km from the rows. "
            "Check each `crs`, and that longitude and latitude are not swapped."
        )
    if settings["is_boundary"] and (shapely.get_dimensions(shapes) == 2).all():
        # Closing gaps of a metre keeps slivers between the parts from counting as edges.
        outline = shapely.union_all(shapely.buffer(shapes, 1, join_style="mitre")).buffer(-1, join_style="mitre")
        shapes = shapely.get_parts(outline.boundary)
    return shapes, _repairs(repaired, frame.source)
