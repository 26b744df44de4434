"""Lloyd's algorithm, in two forms that give the same labels.

`settle` measures every row at every step, from a sketch made once. That is quickest for the many short runs on
few rows that restarts and the search make. `converge` measures only the rows that may have changed cluster.

A row's `slack` is its lead (the distance to the second centre less that to the first) plus its cluster's
`drift` at that time. Drift adds up how far the cluster's centre and its fastest rival have moved, so the row
cannot have changed cluster while slack > drift. These are Hamerly's two bounds, kept as one number.
"""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints, Singles
from epiclust.cluster.centres import COUNT, ERROR, WEIGHT, cluster_tallies, enrol, tally
from epiclust.cluster.kernels import lanes
from epiclust.cluster.kernels.lanes import WIDTH
from epiclust.cluster.kernels.sketch import Sketch, room_for, screen
from epiclust.cluster.kernels.tiles import fetch_row, gather, scan
from epiclust.cluster.rows import row_blocks
from epiclust.compiled import inner, kernel
from epiclust.parallel import spread

_ROWS_AT_ONCE = 4096
_VALUES_IN_CACHE = 250_000
# Bounds are narrowed by more than their rounding error, so the labels are those of brute force.
_SAFE = 1 - 1e-12


class Partition(NamedTuple):
    centres: Floats
    labels: Ints
    counts: Floats
    inertia: float
    iterations: int


@inner
def _rehome(x: Floats, weights: Floats, row: int, centres: Floats, label: int, labels: Ints, tallies: Floats) -> None:
    if labels[row] >= 0:
        enrol(x, row, weights[row], -1.0, centres, labels[row], tallies)
    enrol(x, row, weights[row], 1.0, centres, label, tallies)
    labels[row] = label


@kernel
def _reassign(
    x: Floats, weights: Floats, centres: Floats, drift: Floats, labels: Ints, slack: Floats, tallies: Floats
) -> int:
    """Give each row its nearest centre, add the changes to `tallies`, and count the rows that moved."""
    tile, found = np.empty((x.shape[1], WIDTH)), np.empty((2, WIDTH))
    doubtful = np.empty(_ROWS_AT_ONCE, np.int64)
    moved = 0
    for begin in range(0, len(x), _ROWS_AT_ONCE):
        # Unsigned indices spare a test for negative ones.
        count = 0
        for i in range(np.uint64(begin), np.uint64(min(begin + _ROWS_AT_ONCE, len(x)))):
            doubtful[np.uint64(count)] = i
            count += not slack[i] > drift[np.uint64(max(labels[i], 0))]
        for start in range(0, count, WIDTH):
            gather(x, doubtful, start, count, tile)
            if x.size > _VALUES_IN_CACHE:
                for ahead in range(start + WIDTH, min(start + 2 * WIDTH, count)):
                    fetch_row(x, doubtful[ahead])
            nearest, first, second = scan(tile, centres, len(centres))
            lanes.store(found, 0, nearest)
            lanes.store(found, WIDTH, lanes.minus(lanes.times(lanes.root(second), _SAFE), lanes.root(first)))
            for lane in range(min(WIDTH, count - start)):
                row, label = np.uint64(doubtful[np.uint64(start + lane)]), int(found[0, lane])
                slack[row] = found[1, lane] + drift[np.uint64(label)] * _SAFE
                if label != labels[row]:
                    _rehome(x, weights, row, centres, label, labels, tallies)
                    moved += 1
    return moved


@kernel(_nrt=False)
def move_centres(centres: Floats, drift: Floats, tallies: Floats) -> float:
    """Move each centre to its cluster's mean, and return the fall in inertia."""
    fastest, longest, runner_up, gain = 0, 0.0, 0.0, 0.0
    for label in range(len(centres)):
        weight, travel = tallies[label, WEIGHT], 0.0
        if tallies[label, COUNT] == 0 or weight <= 0:
            continue
        for j in range(centres.shape[1]):
            mean = centres[label, j] + tallies[label, j] / weight
            step = mean - centres[label, j]
            centres[label, j] = mean
            tallies[label, j] -= weight * step
            travel += step * step
        gain += weight * travel
        travel = np.sqrt(travel)
        drift[label] += travel
        if travel > longest:
            fastest, longest, runner_up = label, travel, longest
        elif travel > runner_up:
            runner_up = travel
    for label in range(len(centres)):
        drift[label] += runner_up if label == fastest else longest
    return gain


@kernel(_nrt=False)
def _refill(x: Floats, centres: Floats, labels: Ints, tallies: Floats) -> bool:
    """Put the centre of an empty cluster on the row farthest from its own. False if there is none to move."""
    for label in range(len(centres)):
        if tallies[label, COUNT] > 0:
            continue
        farthest, longest = 0, 0.0
        for i in range(len(x)):
            length = lanes.square(x, i, centres, labels[i])
            if length > longest:
                farthest, longest = i, length
        if not 0 < longest < np.inf:
            return False
        for j in range(x.shape[1]):
            centres[label, j], tallies[label, j] = x[farthest, j], 0.0
        tallies[label, WEIGHT] = 0.0
        return True
    return False


@kernel
def settle(
    x: Floats,
    sketch: Sketch,
    weights: Floats,
    centres: Floats,
    labels: Ints,
    tallies: Floats,
    max_iter: int,
    tolerance: float,
) -> tuple[Singles, int]:
    """Go on from `labels` and their `tallies`, in place, until a step gains at most `tolerance`.

    A row labelled −1 is in no tally yet. Returns the rows' leads, as `Room` has them, and the steps.
    """
    room, drift = room_for(sketch, centres), np.zeros(len(centres))
    # The labels again, as lanes.
    held = np.zeros(len(sketch.squares), np.float32)
    for i in range(len(x)):
        held[i] = labels[i]
    steps, gain, moved = 0, np.inf, 1
    while True:
        screen(x, sketch, centres, room)
        for tile in range(len(sketch.tiles)):
            nearest = lanes.load(room.labels, tile * WIDTH)
            changed = lanes.differing(nearest, lanes.load(held, tile * WIDTH))
            lanes.store(held, tile * WIDTH, nearest)
            while changed:
                row = np.uint64(tile * WIDTH + lanes.lowest_bit(changed))
                changed &= changed - 1
                if row < np.uint64(len(x)):
                    _rehome(x, weights, row, centres, int(held[row]), labels, tallies)
                    moved += 1
        if _refill(x, centres, labels, tallies):
            continue
        if not moved or gain <= tolerance or steps == max_iter:
            return room.leads, steps
        steps, gain, moved = steps + 1, move_centres(centres, drift, tallies), 0


@kernel
def descend(
    x: Floats, sketch: Sketch, weights: Floats, centres: Floats, labels: Ints, max_iter: int
) -> tuple[float, int]:
    """One run on one thread, in place: the inertia and the steps."""
    tallies = np.zeros((len(centres), x.shape[1] + 3))
    labels.fill(-1)
    _, steps = settle(x, sketch, weights, centres, labels, tallies, max_iter, 0.0)
    return tally(x, weights, centres, labels, tallies), steps


def converge(x: Floats, weights: Floats, start: Floats, max_iter: int, steps: int = 0) -> Partition:
    """One run with the rows shared among threads, until no row moves even after the sums are made afresh.

    `steps` of `max_iter` are already used. A cluster is left empty only if distinct rows are fewer than centres.
    """
    centres = np.array(start, dtype=np.float64, order="C")
    blocks = row_blocks(x, len(start))
    labels = np.full(len(x), -1)
    slack = np.zeros(len(x))
    drift = np.zeros(len(centres))
    tallies = np.zeros((len(centres), x.shape[1] + 3))

    def reassign_block(rows: slice) -> tuple[int, Floats]:
        changes = np.zeros(tallies.shape)
        return _reassign(x[rows], weights[rows], centres, drift, labels[rows], slack[rows], changes), changes

    def reassign() -> int:
        if len(blocks) == 1:
            return _reassign(x, weights, centres, drift, labels, slack, tallies)
        counts, changes = zip(*spread(reassign_block, blocks), strict=True)
        tallies[:] += sum(changes)
        return sum(counts)

    def rows_move() -> bool:
        moved = reassign()
        while _refill(x, centres, labels, tallies):
            slack[:] = 0
            moved += reassign()
        return moved > 0

    rows_move()
    while steps < max_iter:
        steps += 1
        move_centres(centres, drift, tallies)
        if not rows_move():
            tallies[:] = cluster_tallies(x, weights, centres, labels)
            move_centres(centres, drift, tallies)
            if not rows_move():
                break
    final = cluster_tallies(x, weights, centres, labels)
    return Partition(centres, labels, final[:, COUNT], float(final[:, ERROR].sum()), steps)
