"""Training a self-organising map: a linear start, a rough phase to order it, and a fine phase to fit it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.kernels.draws import pass_length, shuffled_pass, streams
from epiclust.cluster.kernels.tiles import aligned, tiled, untiled
from epiclust.cluster.rows import weighted_rows
from epiclust.cluster.som.grid import ROW_SPACING, default_shape, linear_start, principal_axes, unit_positions
from epiclust.cluster.som.rules import STEPS_IN_STAGE, Lattice, present_rows, train_in_batches
from epiclust.errors import InputError, listing
from epiclust.machine import available_memory

RULES = ("mil", "kohonen", "batch")
GAINS = (0.05, 0.02)
FINAL_RADIUS = 0.4

# The start, the end of the rough phase and the end of training, as shares of the training; the rate at each.
_PHASES = (0.0, 0.2, 1.0)
_RATES = (0.5, 0.2, 0.002)
_STEPS_FOR_UNIT = 100
_BATCH_EPOCHS = 10
# The codebook, its tiles, MIL-SOM's two memories and the batch rule's sums.
_COPIES_OF_CODEBOOK = 8


@dataclass(frozen=True)
class Som:
    """`codebook` is units × features, row by row of the map; `shape` is (rows, columns)."""

    codebook: Floats
    shape: tuple[int, int]
    grid: str

    @property
    def positions(self) -> Floats:
        """Plane coordinates (units × 2). Neighbours are 1 apart."""
        return unit_positions(self.shape, self.grid)


def train_som(
    x: Floats,
    weights: Floats,
    seed: int,
    *,
    shape: Sequence[int] | None = None,
    grid: str = "hexagonal",
    rule: str = "mil",
    epochs: int | None = None,
    gains: Sequence[float] | None = None,
    final_radius: float = FINAL_RADIUS,
) -> Som:
    """`epochs` covers both phases. `gains` are MIL-SOM's derivative and integral gains.

    A larger `final_radius` gives a smoother map that lies farther from the rows.
    """
    gains = GAINS if gains is None else gains
    _check_options(grid, rule, epochs, gains, final_radius)
    x, weights = weighted_rows(x, weights)
    origin = x[0].copy()
    x -= origin
    mean = np.einsum("i,ij->j", weights / weights.sum(), x)
    x -= mean
    variances, axes = principal_axes(x, weights)
    size = default_shape(len(x), variances, grid) if shape is None else _checked_shape(shape, x.shape[1])
    codebook = linear_start(size, variances, axes)
    lattice = Lattice.of(size, grid)
    if rule == "batch":
        count = epochs or _BATCH_EPOCHS
        radii = _radii(size, final_radius, np.arange(1, count + 1) / count)
        return Som(train_in_batches(x, weights, codebook, lattice, radii) + mean + origin, size, grid)

    pid = np.array(gains if rule == "mil" else (), dtype=np.float64)
    length = pass_length(weights)
    stream = streams(1, seed)[0]
    steps = (epochs or ceil(_STEPS_FOR_UNIT * len(codebook) / length)) * length
    tiles = aligned(tiled(codebook))
    memory = aligned(np.zeros((2, *tiles.shape)))
    for done in range(0, steps, length):
        progress = (done + np.arange(0, length, STEPS_IN_STAGE)) / steps
        radii = _radii(size, final_radius, progress)
        rates = np.interp(progress, _PHASES, _RATES)
        present_rows(x, shuffled_pass(weights, length, stream), tiles, memory, lattice, radii, rates, pid)
    codebook = untiled(tiles, len(codebook))
    if not np.abs(codebook).max() <= 10 * max(x.max(), -x.min()):
        raise InputError(f"The map is unstable with gains of {listing(pid)}. Lower them.")
    return Som(codebook + mean + origin, size, grid)


def _radii(shape: tuple[int, int], final: float, progress: Floats) -> Floats:
    first = max(1, ceil(max(shape) / 8))
    return np.interp(progress, _PHASES, np.maximum([first, max(1, first / 4), 0], final))


def _check_options(grid: str, rule: str, epochs: int | None, gains: Sequence[float], final_radius: float) -> None:
    if grid not in ROW_SPACING:
        raise InputError(f"'{grid}' is not a grid. Use one of {listing(ROW_SPACING)}.")
    if rule not in RULES:
        raise InputError(f"'{rule}' is not a rule for training a map. Use one of {listing(RULES)}.")
    if epochs is not None and epochs < 1:
        raise InputError("A map needs at least one epoch. Raise `epochs`, or leave it out.")
    if len(gains) != 2 or not all(0 <= gain < np.inf for gain in gains):
        raise InputError("`gains` must be two numbers, zero or more: the derivative and the integral gain.")
    if not 0 < final_radius < np.inf:
        raise InputError(f"`final_radius` must be above zero. The default is {FINAL_RADIUS}.")


def _checked_shape(shape: Sequence[int], features: int) -> tuple[int, int]:
    if np.shape(shape) != (2,) or any(side < 1 or side != int(side) for side in shape):
        raise InputError("A map's `shape` must be two whole numbers above zero: its rows and its columns.")
    rows = int(shape[0])
    columns = int(shape[1])
    if rows * columns * features * 8 * _COPIES_OF_CODEBOOK > available_memory():
        raise InputError(f"A map of {rows:,} × {columns:,} units does not fit in memory. Use a smaller shape.")
    return rows, columns
