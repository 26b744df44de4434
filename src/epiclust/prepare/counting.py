"""Which polygon holds each point, so that cases can be counted by area."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely

from epiclust.errors import InputError
from epiclust.names import find
from epiclust.parameters.placement import Counting, Placement
from epiclust.prepare.columns import Columns
from epiclust.prepare.coordinates import read_sites
from epiclust.prepare.joins import alone
from epiclust.spatial.geography import points_at, points_in
from epiclust.table import SHAPES, Table


@dataclass(frozen=True)
class Holders:
    """For each point, its polygon's id. That is a gap where the point is `outside` them all, or `unplaced`."""

    ids: pd.Series
    outside: np.ndarray
    unplaced: np.ndarray


def in_polygons(points: Table, polygons: Table, counting: Counting, key: str | None) -> Table:
    """The points that lie in a polygon, with its id in the column `key`."""
    assert key is not None
    holders = polygon_ids(points, counting.points, polygons, counting.polygons)
    own = [name for name in (find(key, points.frame.columns), SHAPES) if name]
    table = points.mapped(lambda frame: frame.drop(columns=own, errors="ignore")[holders.ids.notna()])
    left_out = {f"lie in no polygon of {polygons.file}": holders.outside, "have no place": holders.unplaced}
    notes = [
        f"{rows.sum():,} of the {len(rows):,} points {reason}, and are not counted."
        for reason, rows in left_out.items()
        if rows.any()
    ]
    return replace(table, frame=table.frame.assign(**{key: holders.ids}), notes=[*table.notes, *notes], crs=None)


def polygon_ids(points: Table, point_placement: Placement, polygons: Table, polygon_placement: Placement) -> Holders:
    """`polygon_placement.id` names the polygons' ids, which may repeat for an area in several parts.

    A point on a shared edge or in an overlap goes to the id that sorts first, whatever the order of the file.
    """
    areas = Columns(alone(polygons, polygon_placement.id), {})
    outlines = read_sites(areas, polygon_placement)
    # The polygons stay as they are: projected, a long straight edge would cut across other points.
    plane = outlines.frame.crs
    shapes, _ = outlines.frame.shapes_to(plane, outlines.geometries())
    is_usable = (shapely.get_dimensions(shapes) == 2) & areas.joined.ids.notna().to_numpy()
    if not is_usable.any():
        raise InputError(f"File '{polygons.file}' has no polygons with an id, so points cannot be counted in it.")
    names = areas.joined.ids.reset_index(drop=True)[is_usable].sort_values()

    sites = read_sites(Columns(alone(points), {}), point_placement, polygon_placement.metres_per_unit)
    xy = sites.xy if sites.xy is not None else points_in(sites.geometries())
    if sites.frame.is_in_degrees:
        # Geocoders write this for an address that they could not find.
        xy = np.where((xy == 0).all(axis=1, keepdims=True), np.nan, xy)
    xy = sites.frame.to(plane, xy)
    holder, held = shapely.STRtree(points_at(xy)).query(shapes[names.index], predicate="intersects")
    if not len(held):
        raise InputError(
            f"No point of '{points.file}' lies in a polygon of '{polygons.file}'. "
            "Check each `crs`, and that longitude and latitude are not swapped."
        )
    first = np.full(len(xy), len(names))
    np.minimum.at(first, held, holder)
    ids = names.reset_index(drop=True).reindex(first).set_axis(points.frame.index)
    unplaced = np.isnan(xy[:, 0])
    return Holders(ids, (first == len(names)) & ~unplaced, unplaced)
