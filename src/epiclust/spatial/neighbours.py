"""Which places are neighbours, as one connected graph."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError

GAP_METRES = 1.0
NEAREST_POINTS = 6


def neighbour_pairs(geometries: np.ndarray) -> tuple[Ints, int]:
    """The pairs of neighbours (m × 2, each once, sorted), and how many were added to connect the graph.

    Areas are neighbours if they touch or lie within GAP_METRES. A point's neighbours are the nearest
    NEAREST_POINTS other locations. Each separate piece is then linked to the place nearest to it.
    """
    geometries = np.asarray(geometries)
    if absent := np.count_nonzero(shapely.is_missing(geometries) | shapely.is_empty(geometries)):
        raise InputError(f"{absent:,} rows have no geometry, and so no neighbours. Exclude them first.")
    if (shapely.get_type_id(geometries) == shapely.GeometryType.POINT).all():
        pairs = _each_once(_nearest_points(shapely.get_coordinates(geometries)))
    else:
        pairs = _each_once(_touching(geometries))
    found, n = len(pairs), len(geometries)
    while True:
        count, piece = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (n, n)), directed=False)
        if count <= 1:
            return pairs, len(pairs) - found
        pairs = _each_once(np.vstack([pairs, _bridges(geometries, piece)]))


def _each_once(pairs: Ints) -> Ints:
    low, high = np.sort(pairs, axis=1).astype(np.int64).T
    width = high.max(initial=0) + 1
    return np.column_stack(np.divmod(np.unique((low * width + high)[low != high]), width))


def _touching(areas: np.ndarray) -> Ints:
    boxes = shapely.box(*(shapely.bounds(areas) + GAP_METRES * np.array([-1, -1, 1, 1])).T)
    pairs = shapely.STRtree(areas).query(boxes).T
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    shapely.prepare(areas)
    near = shapely.intersects(*areas[pairs.T])
    near[~near] = shapely.dwithin(*areas[pairs[~near].T], GAP_METRES)
    shapely.destroy_prepared(areas)
    return pairs[near]


def _nearest_points(xy: Floats) -> Ints:
    """Rows at one location form a chain, whose first row carries the links to other locations."""
    order = np.lexsort(xy.T)
    repeated = (np.diff(xy[order], axis=0) == 0).all(axis=1)
    first = order[np.r_[True, ~repeated]]
    count = min(NEAREST_POINTS + 1, len(first))
    nearest = first[KDTree(xy[first]).query(xy[first], count)[1].ravel()]
    chains = np.column_stack([order[:-1], order[1:]])[repeated]
    return np.vstack([np.column_stack([first.repeat(count), nearest]), chains])


def _bridges(geometries: np.ndarray, piece: Ints) -> Ints:
    """The shortest link out of every piece but the largest."""
    seeking = piece != np.bincount(piece).argmax()
    distance, partner = np.full(len(piece), np.inf), np.zeros(len(piece), dtype=np.int64)
    # Two pieces differ in some bit of their numbers, so a few searches cover every pair of pieces.
    for bit in range(int(piece.max()).bit_length()):
        ones = (piece >> bit) & 1 == 1
        for side in (ones, ~ones):
            rows, others = np.flatnonzero(seeking & side), np.flatnonzero(~side)
            (_, found), lengths = shapely.STRtree(geometries[others]).query_nearest(
                geometries[rows], return_distance=True, all_matches=False
            )
            better = lengths < distance[rows]
            distance[rows[better]], partner[rows[better]] = lengths[better], others[found[better]]
    rows = np.flatnonzero(seeking)[np.argsort(distance[seeking], kind="stable")]
    rows = rows[np.unique(piece[rows], return_index=True)[1]]
    return np.column_stack([rows, partner[rows]])
