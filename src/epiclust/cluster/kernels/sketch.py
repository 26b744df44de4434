"""Nearest centres from a single-precision copy of the rows, for methods that search the same rows many times.

The copy scores each centre by ‖c‖²/2 − x·c, at a third of the cost of a distance. A row whose best score leads by
more than the worst rounding error is settled. The few others are measured in full, so the labels are those
of brute force in double precision, wherever that can hold the squared distances.
"""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints, Singles
from epiclust.cluster.kernels import lanes
from epiclust.cluster.kernels.lanes import WIDTH
from epiclust.cluster.kernels.tiles import admit, gather, scan
from epiclust.compiled import inner, kernel

_EPSILON = float(np.finfo(np.float32).eps)
# Squares smaller than this may have lost digits to underflow.
_LEAST_SQUARE = 1e-30
_ROWS_FOR_ORIGIN = 64


class Sketch(NamedTuple):
    """The rows' offsets from `origin` times `scale`, as tiles × features × `WIDTH`, and their squared lengths."""

    origin: Floats
    scale: float
    tiles: Singles
    squares: Singles


class Room(NamedTuple):
    """What `screen` finds, padded to whole tiles, and the arrays that it works in.

    `leads` are roughly in proportion to each row's squared distance to its second centre less that to its first.
    """

    labels: Singles
    leads: Singles
    terms: Singles
    doubtful: Ints
    tile: Floats


@kernel
def sketched(x: Floats) -> Sketch:
    """Any origin and scale give the same labels. Those of a few typical rows leave the fewest in doubt."""
    features, step, origin = x.shape[1], len(x) // _ROWS_FOR_ORIGIN + 1, np.zeros(x.shape[1])
    # Not from the first row, which in sorted rows is an extreme one.
    typical = range(step // 2, len(x), step)
    for i in typical:
        for j in range(features):
            origin[j] += x[i, j] / len(typical)
    reach = 0.0
    for i in typical:
        for j in range(features):
            reach = max(reach, abs(x[i, j] - origin[j]))
    scale = 1 / reach if reach else 1.0
    tiles = np.zeros(((len(x) + WIDTH - 1) // WIDTH, features, WIDTH), np.float32)
    squares = np.empty(len(tiles) * WIDTH, np.float32)
    for tile in range(len(tiles)):
        lengths = lanes.filled(np.float32(0))
        for j in range(features):
            for lane in range(np.uint64(min(WIDTH, len(x) - tile * WIDTH))):
                tiles[tile, j, lane] = (x[np.uint64(tile * WIDTH) + lane, j] - origin[j]) * scale
            offsets = lanes.load(tiles, (tile * features + j) * WIDTH)
            lengths = lanes.multiply_add(offsets, offsets, lengths)
        lanes.store(squares, tile * WIDTH, lengths)
    return Sketch(origin, scale, tiles, squares)


@kernel
def room_for(sketch: Sketch, centres: Floats) -> Room:
    (k, features), padded = centres.shape, len(sketch.squares)
    # Centres are scored in pairs. A spare one scores infinity.
    terms = np.zeros((k + k % 2, features + 1), np.float32)
    terms[-1, features] = np.inf
    labels, leads = np.empty(padded, np.float32), np.empty(padded, np.float32)
    return Room(labels, leads, terms, np.empty(padded, np.int64), np.empty((features + 2, WIDTH)))


@inner
def _write_terms(centres: Floats, origin: Floats, scale: float, terms: Singles) -> float:
    """Each centre's −c and then ‖c‖²/2. Returns the largest ‖c‖²."""
    largest = _LEAST_SQUARE
    for centre in range(len(centres)):
        square = 0.0
        for j in range(len(origin)):
            offset = (origin[j] - centres[centre, j]) * scale
            terms[centre, j] = offset
            square += offset * offset
        terms[centre, len(origin)], largest = square / 2, max(largest, square)
    return largest


@kernel(_nrt=False)
def screen(x: Floats, sketch: Sketch, centres: Floats, room: Room) -> None:
    """Fill `room.labels` with each row's nearest centre; of equals, the first."""
    labels, leads, terms, doubtful, tile = room
    features, count = x.shape[1], 0
    largest = _write_terms(centres, sketch.origin, sketch.scale, terms)
    for start in range(0, len(x), WIDTH):
        standings = lanes.filled(np.float32(0)), lanes.filled(np.float32(np.inf)), lanes.filled(np.float32(np.inf))
        for centre in range(0, len(terms), 2):
            one, other = lanes.filled(terms[centre, features]), lanes.filled(terms[centre + 1, features])
            for j in range(features):
                offsets = lanes.load(sketch.tiles, start * features + j * WIDTH)
                one = lanes.multiply_add(offsets, terms[np.uint64(centre), j], one)
                other = lanes.multiply_add(offsets, terms[np.uint64(centre + 1), j], other)
            standings = admit(admit(standings, one, centre), other, centre + 1)
        label, first, second = standings
        lanes.store(labels, start, label)
        lanes.store(leads, start, lanes.minus(second, first))
        # Rounding moves a score by under (features + 3)·ε/2·(‖x‖²/2 + ‖c‖²). Overflow makes the margin infinite.
        margin = lanes.times(lanes.plus(lanes.load(sketch.squares, start), largest), (features + 4) * _EPSILON)
        close = lanes.not_above(lanes.load(leads, start), margin)
        while close:
            doubtful[count] = start + lanes.lowest_bit(close)
            count += doubtful[count] < len(x)
            close &= close - 1
    for start in range(0, count, WIDTH):
        gather(x, doubtful, start, count, tile)
        nearest, least, next_least = scan(tile, centres, len(centres))
        lanes.store(tile, features * WIDTH, nearest)
        scaled = lanes.times(lanes.minus(next_least, least), sketch.scale)
        lanes.store(tile, (features + 1) * WIDTH, lanes.times(scaled, sketch.scale / 2))
        for lane in range(min(WIDTH, count - start)):
            row = doubtful[start + lane]
            labels[row], leads[row] = tile[features, lane], tile[features + 1, lane]
