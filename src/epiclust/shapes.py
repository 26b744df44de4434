"""Arrays of shapes as bytes."""

import numpy as np
import shapely


def pack_shapes(shapes: np.ndarray) -> np.ndarray:
    """The bytes of one WKB collection, which an `.npz` can hold without pickle."""
    filled = np.where(shapely.is_missing(shapes), shapely.Point(), shapes)
    return np.frombuffer(shapely.to_wkb(shapely.GeometryCollection(list(filled))), dtype=np.uint8)


def unpack_shapes(packed: np.ndarray) -> np.ndarray:
    shapes = shapely.get_parts(shapely.from_wkb(packed.tobytes()))
    shapes[shapely.is_empty(shapes)] = None
    return shapes
