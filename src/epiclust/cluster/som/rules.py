"""The three rules that move a map's units: Kohonen's, MIL-SOM and batch.

Units are held in tiles, row by row of the map, so a neighbourhood is a run of adjacent tiles.
"""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.centres import WEIGHT, enrol
from epiclust.cluster.kernels import lanes
from epiclust.cluster.kernels.lanes import STRIP, WIDTH
from epiclust.cluster.kernels.sketch import Sketch, room_for, screen, sketched
from epiclust.cluster.kernels.tiles import nearest_in_turn, tiled, untiled
from epiclust.cluster.rows import row_blocks
from epiclust.cluster.som.grid import HEXAGONAL_SHIFT, ROW_SPACING
from epiclust.compiled import inner, kernel
from epiclust.parallel import spread

# A unit whose weight h would be below this, at about three radii from the winner, does not move.
LEAST_WEIGHT = 0.01
# The share of MIL-SOM's summed error that a winner forgets at each step, without which the sum winds up.
LEAK = 0.1
# The radius and the rate are held for this many steps.
STEPS_IN_STAGE = 64


class Lattice(NamedTuple):
    rows: int
    columns: int
    spacing: float
    shift: float

    @classmethod
    def of(cls, shape: tuple[int, int], grid: str) -> "Lattice":
        return cls(*shape, ROW_SPACING[grid], HEXAGONAL_SHIFT if grid == "hexagonal" else 0.0)


@inner
def _tabulate(lattice: Lattice, radius: float, down: Floats, across: Floats) -> int:
    """Fill in the two factors of h = exp(−d²/2σ²), and return how many rows it reaches each way.

    `across` is indexed by the difference in the parity of the rows and in the column, each made positive.
    """
    reach, scale = 0, -0.5 / (radius * radius)
    for step in range(lattice.rows):
        down[step] = np.exp(scale * (step * lattice.spacing) * (step * lattice.spacing))
        if down[step] < LEAST_WEIGHT:
            break
        reach = step
    for parity in range(3):
        for place in range(2 * lattice.columns):
            offset = place - lattice.columns + (parity - 1) * lattice.shift
            exponent = scale * offset * offset
            across[parity, place] = np.exp(exponent) if exponent > np.log(LEAST_WEIGHT) else 0.0
    return reach


@inner
def _weigh(lattice: Lattice, winner: int, reach: int, down: Floats, across: Floats, h: Floats) -> tuple[int, int]:
    """Write the neighbourhood of `winner` into `h`, and return the range of tiles that it covers."""
    columns = lattice.columns
    row, column = winner // columns, winner % columns
    top, bottom = max(row - reach, 0), min(row + reach + 1, lattice.rows)
    first, last = top * columns // WIDTH, (bottom * columns - 1) // WIDTH
    lanes.store(h, first * WIDTH, lanes.filled(0.0))
    lanes.store(h, last * WIDTH, lanes.filled(0.0))
    for other in range(top, bottom):
        factor, parity = down[abs(other - row)], other % 2 - row % 2 + 1
        source, target = np.uint64(columns - column), np.uint64(other * columns)
        for place in range(np.uint64(columns)):
            weight = factor * across[parity, source + place]
            h[target + place] = weight if weight >= LEAST_WEIGHT else 0.0
    return first, last + 1


@kernel
def present_rows(
    x: Floats, order: Ints, tiles: Floats, memory: Floats, lattice: Lattice, radii: Floats, rates: Floats, gains: Floats
) -> None:
    """Move the units towards each row of `order` in turn, with a radius and a rate for each stage.

    With no `gains` this is Kohonen's rule. With two it is MIL-SOM, and `memory` (2 × the shape of `tiles`)
    holds each unit's last error and its summed error, which change in proportion to h.
    """
    down, across = np.empty(lattice.rows), np.empty((3, 2 * lattice.columns))
    neighbourhood, features, reach = np.empty(len(tiles) * WIDTH), x.shape[1], 0
    derivative, integral = (gains[0], gains[1]) if len(gains) else (0.0, 0.0)
    for turn in range(len(order)):
        row, stage = order[turn], turn // STEPS_IN_STAGE
        if turn % STEPS_IN_STAGE == 0:
            reach = _tabulate(lattice, radii[stage], down, across)
        first, stop = _weigh(lattice, nearest_in_turn(tiles, x, order, turn), reach, down, across, neighbourhood)
        for unit in range(first * WIDTH, stop * WIDTH, STRIP):
            h = lanes.load_strip(neighbourhood, unit)
            if lanes.total(h) == 0:
                continue
            step, start = lanes.times(h, rates[stage]), unit // WIDTH * features * WIDTH + unit % WIDTH
            if not len(gains):
                for j in range(features):
                    units = lanes.load_strip(tiles, start + j * WIDTH)
                    error = lanes.minus(x[row, j], units)
                    lanes.store(tiles, start + j * WIDTH, lanes.multiply_add(step, error, units))
                continue
            for j in range(features):
                at = start + j * WIDTH
                units, last = lanes.load_strip(tiles, at), lanes.load_strip(memory, at)
                summed = lanes.load_strip(memory, tiles.size + at)
                error = lanes.minus(x[row, j], units)
                change = lanes.minus(error, last)
                summed = lanes.multiply_add(h, lanes.multiply_add(-LEAK, summed, error), summed)
                push = lanes.multiply_add(integral, summed, lanes.multiply_add(derivative, change, error))
                lanes.store(tiles, at, lanes.multiply_add(step, push, units))
                lanes.store(memory, at, lanes.multiply_add(h, change, last))
                lanes.store(memory, tiles.size + at, summed)


@kernel
def _smooth(sums: Floats, lattice: Lattice, radius: float, tiles: Floats) -> None:
    """Add each unit's row of `sums` to the tiled units around it, weighted by h."""
    down, across = np.empty(lattice.rows), np.empty((3, 2 * lattice.columns))
    neighbourhood, columns = np.empty(len(tiles) * WIDTH), sums.shape[1]
    reach = _tabulate(lattice, radius, down, across)
    for unit in range(len(sums)):
        first, stop = _weigh(lattice, unit, reach, down, across, neighbourhood)
        for tile in range(first, stop):
            h = lanes.load(neighbourhood, tile * WIDTH)
            for j in range(columns):
                at = (tile * columns + j) * WIDTH
                lanes.store(tiles, at, lanes.multiply_add(h, sums[unit, j], lanes.load(tiles, at)))


def train_in_batches(x: Floats, weights: Floats, codebook: Floats, lattice: Lattice, radii: Floats) -> Floats:
    """At each radius, move each unit to the mean of the rows, weighted by h from their winners."""
    blocks = spread(lambda rows: (x[rows], sketched(x[rows]), weights[rows]), row_blocks(x, len(codebook)))
    for radius in radii:
        tallies = reduce(np.add, spread(partial(_tally_winners, codebook), blocks))
        codebook = _smoothed_means(tallies, codebook, lattice, radius)
    return codebook


@kernel
def _tally_winners(codebook: Floats, block: tuple[Floats, Sketch, Floats]) -> Floats:
    x, sketch, weights = block
    room, tallies = room_for(sketch, codebook), np.zeros((len(codebook), x.shape[1] + 3))
    screen(x, sketch, codebook, room)
    for row in range(len(x)):
        enrol(x, np.uint64(row), weights[row], 1.0, codebook, int(room.labels[row]), tallies)
    return tallies


def _smoothed_means(tallies: Floats, codebook: Floats, lattice: Lattice, radius: float) -> Floats:
    """A unit with no rows in reach stays where it is."""
    totals = tallies[:, [WEIGHT]]
    sums = np.hstack([tallies[:, :WEIGHT] + totals * codebook, totals])
    tiles = tiled(np.zeros(sums.shape))
    _smooth(sums, lattice, radius, tiles)
    smoothed = untiled(tiles, len(codebook))
    return np.divide(smoothed[:, :-1], smoothed[:, -1:], out=codebook.copy(), where=smoothed[:, -1:] > 0)
