"""Giving each row its place, and reading the layers around them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from epiclust.errors import InputError
from epiclust.names import find
from epiclust.parameters.placement import Placement
from epiclust.parameters.preparing import LayerChoice
from epiclust.prepare.columns import Columns
from epiclust.prepare.coordinates import read_sites
from epiclust.prepare.formulas import holds
from epiclust.prepare.ids import match_ids, require_unique
from epiclust.prepare.joins import alone, unmatched_ids
from epiclust.spatial.geography import Geography, points_in
from epiclust.table import SHAPES, Table

_FARTHEST_LAYER_METRES = 1_000_000


@dataclass(frozen=True)
class PlacedRows:
    """`unmatched` lists the rows without a place and the shapes without a row."""

    geography: Geography
    notes: list[str]
    unmatched: pd.DataFrame


def _repairs(count: int, source: str) -> list[str]:
    return [f"{source}: {count:,} invalid shapes were repaired."] if count else []


def locate_rows(columns: Columns, placement: Placement, table: Table | None, plane: str | None = None) -> PlacedRows:
    """From the geometry file `table`, or else from the rows themselves. `plane` is chosen unless given."""
    ids = columns.joined.ids
    source = columns if table is None else Columns(alone(table, placement.id), {})
    sites = read_sites(source, placement)
    file = _file_of(source, placement)
    rows = np.arange(source.size)
    if table is not None:
        require_unique(source.joined.ids, file)
        rows = match_ids(ids, source.joined.ids, file)
    matched = rows[rows >= 0]
    corners = sites.corners(matched)
    if np.isnan(corners).all():
        raise InputError(f"File '{file}' has no place for any of the rows. Export it again, with its geometry.")
    plane = plane or sites.frame.local_plane(corners)
    if sites.xy is not None:
        xy = sites.frame.to(plane, sites.xy[rows])
        xy[rows < 0] = np.nan
        geography, repaired = Geography(xy, None, plane), 0
    else:
        moved, repaired = sites.frame.shapes_to(plane, sites.geometries())
        geography = _of_shapes(moved, rows, plane)
    is_total = np.arange(len(ids)) >= len(ids) - len(columns.joined.totals)
    unmatched = [
        unmatched_ids(ids[(rows < 0) & ~is_total], file, "not in this file"),
        unmatched_ids(ids[(rows >= 0) & ~geography.placed], file, "without a place in this file"),
        unmatched_ids(source.joined.ids.iloc[np.delete(np.arange(source.size), matched)], file, "only in this file"),
    ]
    return PlacedRows(geography, _repairs(repaired, sites.frame.source), pd.concat(unmatched).astype("str"))


def _file_of(columns: Columns, placement: Placement) -> str:
    origin = columns.joined.origin
    column = find(placement.point or placement.longitude or placement.x or SHAPES, origin)
    return origin[column] if column else next(iter(origin.values()))


def _of_shapes(offered: np.ndarray, rows: np.ndarray, plane: str | None) -> Geography:
    shapes = offered[rows]
    shapes[rows < 0] = None
    if (shapely.get_type_id(shapes) <= shapely.GeometryType.POINT).all():
        return Geography(shapely.bounds(shapes)[:, :2], None, plane)
    spare = np.delete(offered, rows[rows >= 0])
    return Geography(points_in(shapes), shapes, plane, backdrop=spare[~shapely.is_missing(spare)])


def place_layer(table: Table, layer: LayerChoice, rows: Geography, scale: float | None) -> tuple[np.ndarray, list[str]]:
    columns = Columns(alone(table), {})
    columns.exempt(table.frame.columns)
    sites = read_sites(columns, layer.placement, scale)
    chosen = sites.geometries()[holds(layer.where, columns) == 1] if layer.where else sites.geometries()
    moved, repaired = sites.frame.shapes_to(rows.crs, chosen)
    shapes = moved[~shapely.is_missing(moved)]
    if not len(shapes):
        raise InputError(f"File '{table.file}': no shape meets `where: {layer.where}`. Check its values.")
    notes = _repairs(repaired, sites.frame.source)
    if len(shapes) < len(moved):
        notes.append(f"File '{table.file}': rows without a place, left out of the layer: {len(moved) - len(shapes):,}.")
    middle = shapely.points(np.nanmedian(rows.xy, axis=0))
    if shapely.distance(middle, shapely.box(*shapely.total_bounds(shapes))) > _FARTHEST_LAYER_METRES:
        raise InputError(
            f"File '{table.file}' lies over 1,000 km from the rows. "
            "Check each `crs`, and that longitude and latitude are not swapped."
        )
    if layer.is_boundary and (shapely.get_dimensions(shapes) == 2).all():
        # Closing gaps of a metre keeps slivers between the parts from counting as edges.
        outline = shapely.union_all(shapely.buffer(shapes, 1, join_style="mitre")).buffer(-1, join_style="mitre")
        shapes = shapely.get_parts(outline.boundary)
    return shapes, notes
