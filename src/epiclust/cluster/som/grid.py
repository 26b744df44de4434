"""The lattice of a self-organising map: its size, where its units lie, and its linear start."""

from math import ceil, sqrt

import numpy as np

from epiclust.arrays import Floats, Ints

ROW_SPACING = {"hexagonal": sqrt(0.75), "rectangular": 1.0}
HEXAGONAL_SHIFT = 0.5
MOST_DEFAULT_UNITS = 1000


def principal_axes(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The principal variances of centred rows, largest first, and their axes (axes × features)."""
    scaled = x * np.sqrt(weights / weights.sum())[:, None]
    if x.shape[1] <= len(x):
        variances, vectors = np.linalg.eigh(scaled.T @ scaled)
        variances = np.maximum(variances[::-1], 0)
        axes = vectors.T[::-1]
    else:
        _, spreads, axes = np.linalg.svd(scaled, full_matrices=False)
        variances = spreads**2
    # An eigenvector's sign is arbitrary. Unequal coefficients fix it even for an axis such as (1, −1).
    signs = np.where(axes @ np.sqrt(np.arange(2, x.shape[1] + 2)) < 0, -1.0, 1.0)
    return variances, np.ascontiguousarray(axes * signs[:, None])


def default_shape(count: int, variances: Floats, grid: str) -> tuple[int, int]:
    """The SOM Toolbox's size for `count` rows: about 5√count units, in the proportions of the data."""
    units = min(ceil(5 * sqrt(count)), MOST_DEFAULT_UNITS)
    if len(variances) == 1:
        return units, 1
    flat = variances[1] == 0 or variances[0] > units * variances[1]
    ratio = 1.0 if flat else sqrt(variances[0] / variances[1])
    columns = max(1, round(sqrt(units * ROW_SPACING[grid] / ratio)))
    return round(units / columns), columns


def unit_positions(shape: tuple[int, int], grid: str) -> Floats:
    """Plane coordinates (units × 2: across, down), row by row. Neighbours are 1 apart."""
    row, column = np.divmod(np.arange(shape[0] * shape[1]), shape[1])
    shift = HEXAGONAL_SHIFT * (row % 2) if grid == "hexagonal" else 0.0
    return np.column_stack([column + shift, row * ROW_SPACING[grid]])


def linear_start(shape: tuple[int, int], variances: Floats, axes: Floats) -> Floats:
    """A sheet that spans one standard deviation each way, with its longer side along the first axis."""
    places = np.divmod(np.arange(shape[0] * shape[1]), shape[1])
    sides = (0, 1) if shape[0] >= shape[1] else (1, 0)
    codebook = np.zeros((len(places[0]), axes.shape[1]))
    for side, variance, axis in zip(sides, variances, axes, strict=False):
        if shape[side] > 1:
            codebook += np.outer(2 * places[side] / (shape[side] - 1) - 1, sqrt(variance) * axis)
    return codebook


def unit_neighbours(shape: tuple[int, int], grid: str) -> Ints:
    """The units adjacent to each (units × 6, or × 4 on a rectangular grid), with −1 beyond the edge."""
    row, column = np.divmod(np.arange(shape[0] * shape[1])[:, None], shape[1])
    if grid == "hexagonal":
        down = np.array([0, 0, -1, -1, 1, 1])
        across = np.array([-1, 1, -1, 0, -1, 0]) + (row % 2) * np.abs(down)
    else:
        down = np.array([0, 0, -1, 1])
        across = np.array([-1, 1, 0, 0])
    row = row + down
    column = column + across
    inside = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
    return np.where(inside, row * shape[1] + column, -1)
