"""Rows and layers on one plane, in metres."""

from dataclasses import dataclass, field

import numpy as np
import shapely

from epiclust.arrays import Floats


@dataclass
class Geography:
    """`xy` has a point in each row's shape (NaN if it has none); `shapes` is None when the rows are points.

    `crs` is None for a plane known only by its scale. `backdrop` holds the shapes that match no row.
    """

    xy: Floats
    shapes: np.ndarray | None
    crs: str | None
    layers: dict[str, np.ndarray] = field(default_factory=dict)
    backdrop: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=object))

    @property
    def placed(self) -> np.ndarray:
        return ~np.isnan(self.xy[:, 0])

    def geometries(self) -> np.ndarray:
        return points_at(self.xy) if self.shapes is None else self.shapes

    def take(self, rows: np.ndarray) -> "Geography":
        """These rows only. The other rows' shapes join the backdrop."""
        if self.shapes is None:
            return Geography(self.xy[rows], None, self.crs, self.layers, self.backdrop)
        others = np.delete(self.shapes, rows)
        backdrop = np.concatenate([self.backdrop, others[~shapely.is_missing(others)]])
        return Geography(self.xy[rows], self.shapes[rows], self.crs, self.layers, backdrop)

    def distances_to(self, targets: np.ndarray) -> Floats:
        return distances(self.geometries(), targets)

    def measure(self, function: str, layer: str = "") -> Floats:
        """The value of easting(), northing() or distance_to(layer) for each row."""
        if function == "distance_to":
            return self.distances_to(self.layers[layer])
        return self.xy[:, ("easting", "northing").index(function)]


def points_at(xy: Floats) -> np.ndarray:
    return np.where(np.isnan(xy[:, 0]), np.array(None), shapely.points(xy))


def points_in(shapes: np.ndarray) -> Floats:
    """Each shape's centroid, or a point inside it where the centroid is not."""
    points = shapes.copy()
    extended = shapely.get_type_id(shapes) > shapely.GeometryType.POINT
    points[extended] = shapely.centroid(shapes[extended])
    outside = shapely.get_dimensions(shapes) > 0
    outside[outside] = ~shapely.intersects(shapes[outside], points[outside])
    points[outside] = shapely.point_on_surface(shapes[outside])
    return shapely.bounds(points)[:, :2]


def distances(shapes: np.ndarray, targets: np.ndarray) -> Floats:
    """Metres from the nearest part of each shape to the nearest target: 0 if they touch, NaN without a shape."""
    tree = shapely.STRtree(shapely.get_parts(targets))
    (rows, _), metres = tree.query_nearest(shapes, return_distance=True, all_matches=False)
    result = np.full(len(shapes), np.nan)
    result[rows] = metres
    return result
