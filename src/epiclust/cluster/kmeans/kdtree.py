"""A k-d tree of the rows, and Lloyd's steps by Kanungo's filtering of the centres down it."""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.centres import COUNT, WEIGHT, enrol
from epiclust.cluster.kernels.draws import copy_row
from epiclust.cluster.kernels.lanes import WIDTH, store
from epiclust.cluster.kernels.tiles import gather, scan
from epiclust.cluster.kmeans.lloyd import move_centres
from epiclust.compiled import inner, kernel
from epiclust.parallel import spread

_LEAF_ROWS = 3 * WIDTH
_ROWS_FOR_TWO_TREES = 100_000
_START, _STOP, _CHILD, _DEPTH = range(4)
_LOW, _HIGH, _SUM = range(3)


class Tree(NamedTuple):
    """`x` and `weights` are in the tree's order, and `order` gives their places in the input.

    A row of `cells` holds a range of rows, the first of two adjacent children (0 for a leaf) and the depth.
    `boxes` (cells × 3 × features) holds the low corner, the high corner and Σw(x − low corner).
    """

    x: Floats
    weights: Floats
    order: Ints
    cells: Ints
    boxes: Floats
    totals: Floats


def build_tree(x: Floats, weights: Floats) -> Tree:
    """Split each cell at the midpoint of its longest side. The tree takes `x` for its own, and reorders it."""
    # Room for the most lopsided tree. Pages that are never written take no memory.
    most = 2 * len(x)
    cells = np.empty((most, 4), np.int64)
    boxes = np.empty((most, 3, x.shape[1]))
    totals = np.empty(most)
    order = np.arange(len(x))
    count = _split(x, order, cells, boxes)
    tree = Tree(x, weights[order], order, cells[:count], boxes[:count], totals[:count])
    _add_up(tree)
    return tree


@inner
def _extent(x: Floats, start: int, stop: int, feature: int) -> tuple[float, float]:
    """From both ends at once, since each comparison has to wait for the one before."""
    low, high, j = np.inf, -np.inf, np.uint64(feature)
    for step in range((stop - start + 1) // 2):
        a, b = x[np.uint64(start + step), j], x[np.uint64(stop - 1 - step), j]
        low, high = min(low, min(a, b)), max(high, max(a, b))
    return low, high


@inner
def _partition(x: Floats, order: Ints, start: int, stop: int, axis: int, middle: float) -> np.int64:
    """Put the rows below `middle` first, and return where the others begin."""
    # Swapping every row costs less than a branch that cannot be predicted.
    border = np.uint64(start)
    for i in range(np.uint64(start), np.uint64(stop)):
        below = x[i, np.uint64(axis)] < middle
        for j in range(np.uint64(x.shape[1])):
            x[i, j], x[border, j] = x[border, j], x[i, j]
        order[i], order[border] = order[border], order[i]
        border += np.uint64(below)
    return np.int64(border)


@kernel(_nrt=False)
def _split(x: Floats, order: Ints, cells: Ints, boxes: Floats) -> int:
    cells[0, _START], cells[0, _STOP], cells[0, _DEPTH] = 0, len(x), 0
    cell, count = -1, 1
    while cell + 1 < count:
        cell += 1
        start, stop = cells[cell, _START], cells[cell, _STOP]
        axis, longest = 0, 0.0
        for j in range(x.shape[1]):
            low, high = _extent(x, start, stop, j)
            boxes[cell, _LOW, j], boxes[cell, _HIGH, j] = low, high
            if high - low > longest:
                axis, longest = j, high - low
        cells[cell, _CHILD] = 0
        if stop - start <= _LEAF_ROWS or longest == 0:
            continue
        low, high = boxes[cell, _LOW, axis], boxes[cell, _HIGH, axis]
        middle = low / 2 + high / 2
        if middle <= low:
            middle = high
        border = _partition(x, order, start, stop, axis, middle)
        cells[cell, _CHILD] = count
        for begin, end in ((start, border), (border, stop)):
            cells[count, _START], cells[count, _STOP] = begin, end
            cells[count, _DEPTH] = cells[cell, _DEPTH] + 1
            count += 1
    return count


@kernel(_nrt=False)
def _add_up(tree: Tree) -> None:
    x, weights, _, cells, boxes, totals = tree
    for cell in range(len(cells) - 1, -1, -1):
        child = cells[cell, _CHILD]
        start, stop = (child, child + 2) if child else (cells[cell, _START], cells[cell, _STOP])
        for j in range(x.shape[1]):
            low, moment, weight = boxes[cell, _LOW, j], 0.0, 0.0
            for i in range(start, stop):
                if child:
                    moment += boxes[i, _SUM, j] + totals[i] * (boxes[i, _LOW, j] - low)
                    weight += totals[i]
                else:
                    moment += weights[i] * (x[i, j] - low)
                    weight += weights[i]
            boxes[cell, _SUM, j], totals[cell] = moment, weight


@inner
def _prune(boxes: Floats, cell: int, centres: Floats, candidates: Ints, depth: int, count: int) -> int:
    """Copy to the next depth the candidates that may be nearest to some point of the cell, and count them."""
    best, least, diagonal = 0, np.inf, 0.0
    for place in range(count):
        centre, distance, diagonal = candidates[depth, place], 0.0, 0.0
        for j in range(centres.shape[1]):
            side = boxes[cell, _HIGH, j] - boxes[cell, _LOW, j]
            offset = centres[centre, j] - boxes[cell, _LOW, j] - side / 2
            distance += offset * offset
            diagonal += side * side
        if distance < least or place == 0:
            best, least = centre, distance
    kept = 0
    for place in range(count):
        centre, own, rival = candidates[depth, place], 0.0, 0.0
        for j in range(centres.shape[1]):
            corner = boxes[cell, _HIGH if centres[centre, j] > centres[best, j] else _LOW, j]
            own += (centres[centre, j] - corner) * (centres[centre, j] - corner)
            rival += (centres[best, j] - corner) * (centres[best, j] - corner)
        # A candidate that ties, or might after rounding, stays for the rows themselves to decide.
        candidates[depth + 1, kept] = centre
        kept += not own - rival > 1e-12 * (own + diagonal)
    return kept


@kernel
def filter_rows(tree: Tree, centres: Floats, labels: Ints, tallies: Floats) -> int:
    """Label the rows (in the tree's order), add them to `tallies`, and count those that changed label."""
    x, weights, _, cells, boxes, totals = tree
    levels = cells[-1, _DEPTH] + 2
    candidates, counts = np.empty((levels, len(centres)), np.int64), np.empty(levels, np.int64)
    pending, rows = np.empty(levels, np.int64), np.empty(WIDTH, np.int64)
    tile, found, survivors = np.empty((x.shape[1], WIDTH)), np.empty(WIDTH), np.empty(centres.shape)
    for centre in range(len(centres)):
        candidates[0, centre] = centre
    counts[0], pending[0], waiting, moved = len(centres), 0, 1, 0
    while waiting:
        waiting -= 1
        cell = pending[waiting]
        start, stop, child = cells[cell, _START], cells[cell, _STOP], cells[cell, _CHILD]
        below = cells[cell, _DEPTH] + 1
        counts[below] = _prune(boxes, cell, centres, candidates, below - 1, counts[below - 1])
        if counts[below] == 1:
            label = candidates[below, 0]
            for j in range(x.shape[1]):
                tallies[label, j] += boxes[cell, _SUM, j] + totals[cell] * (boxes[cell, _LOW, j] - centres[label, j])
            tallies[label, WEIGHT] += totals[cell]
            tallies[label, COUNT] += stop - start
            for i in range(np.uint64(start), np.uint64(stop)):
                moved += labels[i] != label
                labels[i] = label
        elif child:
            pending[waiting], pending[waiting + 1] = child + 1, child
            waiting += 2
        else:
            for place in range(counts[below]):
                copy_row(centres, candidates[below, place], survivors, place)
            for begin in range(start, stop, WIDTH):
                count = min(WIDTH, stop - begin)
                for lane in range(count):
                    rows[lane] = begin + lane
                gather(x, rows, np.int64(0), count, tile)
                store(found, 0, scan(tile, survivors, counts[below])[0])
                for i in range(begin, begin + count):
                    label = candidates[below, int(found[i - begin])]
                    enrol(x, np.uint64(i), weights[i], 1.0, centres, label, tallies)
                    moved += labels[i] != label
                    labels[i] = label
    return moved


def build_forest(x: Floats, weights: Floats) -> list[Tree]:
    """One tree or, for many rows, one for each side of the first feature's middle, to share between threads."""
    left = x[:, 0] < np.median(x[:: len(x) // 1000 + 1, 0])
    if len(x) < _ROWS_FOR_TWO_TREES or not left.any():
        return [build_tree(x.copy(), weights)]
    return spread(lambda side: build_tree(x.compress(side, axis=0), weights.compress(side)), [left, ~left])


def filtered_steps(forest: list[Tree], start: Floats, max_iter: int) -> tuple[Floats, int]:
    """Lloyd's steps until no row moves or a cluster is empty: the centres and the step count."""
    centres = np.array(start, dtype=np.float64, order="C")
    labels = [np.full(len(tree.x), -1) for tree in forest]
    for step in range(max_iter):
        parts = np.zeros((len(forest), len(centres), centres.shape[1] + 3))
        moved = spread(lambda work: filter_rows(work[0], centres, *work[1:]), zip(forest, labels, parts, strict=True))
        tallies = parts.sum(axis=0)
        if not (any(moved) and tallies[:, COUNT].all()):
            return centres, step
        move_centres(centres, np.zeros(len(centres)), tallies)
    return centres, max_iter
