"""Shapes reduced to what a map can show."""

from typing import NamedTuple

import numpy as np
import shapely

from epiclust.arrays import Floats, Ints


class LayerStyle(NamedTuple):
    colour: str
    width: float


LAYER_STYLES = {
    "water": LayerStyle("#cfe3f0", 0.9),
    "road": LayerStyle("#22262b", 0.9),
    "boundary": LayerStyle("#8a8f96", 0.8),
    "source": LayerStyle("#22262b", 1.0),
}


def window(shapes: np.ndarray, margin: float = 0.05) -> Floats:
    """West, south, east and north of a view round the shapes that is never a sliver."""
    corners = shapely.total_bounds(shapes).reshape(2, 2)
    spans = np.diff(corners, axis=0)[0]
    spans = np.maximum(spans, max(0.3 * spans.max(), 100))
    return (corners.mean(axis=0) + np.outer([-1, 1], spans * (0.5 + margin))).ravel()


def crowded_window(xy: Floats, view: Floats) -> Floats | None:
    """A small part of the view, of the same shape, that holds a third of the places or more, if there is one."""
    points = xy[~np.isnan(xy[:, 0])]
    half, centre = (view[2:] - view[:2]) / 16, np.median(points, axis=0)
    for _ in range(5):
        inside = (np.abs(points - centre) <= half).all(axis=1)
        centre = points[inside].mean(axis=0) if inside.any() else centre
    return np.r_[centre - half, centre + half] if inside.sum() >= max(len(points) / 3, 100) else None


def in_view(shapes: np.ndarray, view: Floats, spare: float = 0.2) -> np.ndarray:
    """Clipped a little outside the view, so that a lake or a country does not cost more than it shows."""
    clipped = shapely.clip_by_rect(shapes, *(view + spare * (view[2] - view[0]) * np.array([-1, -1, 1, 1])))
    return clipped[~shapely.is_empty(clipped) & ~shapely.is_missing(clipped)]


def strokes(shapes: np.ndarray, tolerance: float) -> tuple[Floats, np.ndarray, Ints]:
    """The vertices of simplified lines and rings, whether each starts a stroke, and the shape that it is of.

    Holes wind against their shells, so that a non-zero fill leaves them open.
    """
    simple = shapely.simplify(shapes, tolerance, preserve_topology=False)
    simple = shapely.orient_polygons(np.where(shapely.is_empty(simple), shapely.convex_hull(shapes), simple))
    parts, owners = shapely.get_parts(simple, return_index=True)
    rings, of_part = shapely.get_rings(parts, return_index=True)
    is_line = shapely.get_dimensions(parts) == 1
    vertices, of_stroke = shapely.get_coordinates(np.r_[rings, parts[is_line]], return_index=True)
    return vertices, np.diff(of_stroke, prepend=-1) != 0, np.r_[owners[of_part], owners[is_line]][of_stroke]
