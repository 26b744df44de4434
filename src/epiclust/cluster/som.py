"""Self-organising maps."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.centres import assign
from epiclust.cluster.rows import distinct_rows
from epiclust.cluster.som_grid import default_shape, linear_start, principal_axes, unit_positions


@dataclass(frozen=True)
class Som:
    codebook: Floats
    shape: tuple[int, int]
    grid: str

    @property
    def positions(self) -> Floats:
        return unit_positions(self.shape, self.grid)


def train_som(x, weights, seed, shape=None, grid="hexagonal", rule="mil", epochs=None, gains=None) -> Som:
    x, weights, _ = distinct_rows(x, weights)
    mean = np.average(x, axis=0, weights=weights)
    x = x - mean
    variances, axes = principal_axes(x, weights)
    shape = tuple(shape or default_shape(len(x), variances, grid))
    codebook, positions = linear_start(shape, variances, axes), unit_positions(shape, grid)
    squares = ((positions[:, None] - positions) ** 2).sum(axis=2)
    for sigma in np.linspace(max(1, max(shape) / 8), 1, epochs or 4):
        unit = assign({"centres": codebook}, x)
        h = np.exp(-squares / (2 * sigma**2))
        sums = np.column_stack([np.bincount(unit, column * weights, len(h)) for column in x.T])
        codebook = h @ sums / (h @ np.bincount(unit, weights, len(h)))[:, None]
    return Som(codebook + mean, shape, grid)
