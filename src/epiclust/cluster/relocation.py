"""Two ways out of the local optima of Lloyd's algorithm: moving whole centres, and moving single rows."""

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.draws import copy_row, uniform
from epiclust.cluster.lanes import inner, square
from epiclust.cluster.lloyd import descend
from epiclust.cluster.nearest import find_nearest
from epiclust.cluster.sketch import Sketch
from epiclust.compiled import kernel

_MOST_MOVED = 5
# As shares of the inertia: the gain at which a trial run stops, and the gain that makes a trial a success.
_ROUGH, _WORTHWHILE = 2e-4, 2e-4
# Rows within this many times the margin at which a transfer pays are swept again and again.
_WATCHED_MARGINS = 3.0


@inner
def _least(values: Floats) -> int:
    least = 0
    for i in range(len(values)):
        if values[i] < values[least]:
            least = i
    return least


@kernel
def _with_more(x: Floats, weights: Floats, centres: Floats, labels: Ints, extra: int, stream: np.ndarray) -> Floats:
    """The centres, and one more in each of the worst clusters, on a row drawn by its part in the error."""
    k = len(centres)
    grown, fit, errors = np.empty((k + extra, x.shape[1])), np.zeros(k), np.empty(len(x))
    for i in range(len(x)):
        errors[i] = weights[i] * square(x, i, centres, labels[i])
        fit[labels[i]] -= errors[i]
    for centre in range(k):
        copy_row(centres, centre, grown, centre)
    for added in range(k, k + extra):
        worst, row = _least(fit), 0
        remaining = -fit[worst] * uniform(stream)
        for i in range(len(x)):
            if labels[i] == worst and remaining >= 0:
                row, remaining = i, remaining - errors[i]
        copy_row(x, row, grown, added)
        fit[worst] = np.inf
    return grown


@kernel
def _with_fewer(x: Floats, weights: Floats, centres: Floats, labels: Ints, k: int) -> Floats:
    """The k centres left when those that would be missed least are dropped."""
    first, second, use = np.empty(len(x)), np.empty(len(x)), np.zeros(len(centres))
    find_nearest(x, centres, labels, first, second)
    for i in range(len(x)):
        use[labels[i]] += weights[i] * (second[i] - first[i])
    left, gaps = centres.copy(), np.empty(len(centres))
    for last in range(len(centres) - 1, k - 1, -1):
        dropped = _least(use[: last + 1])
        for centre in range(last + 1):
            gaps[centre] = square(left, centre, left, dropped) if centre != dropped else np.inf
        # Two centres that share a cluster each look useless, but one of them must stay.
        use[_least(gaps[: last + 1])] = np.inf
        use[dropped] = use[last]
        copy_row(left, last, left, dropped)
    return left[:k]


@kernel
def relocate(x: Floats, sketch: Sketch, weights: Floats, centres: Floats, max_iter: int, stream: np.ndarray) -> Floats:
    """Better centres, by the idea of breathing k-means.

    Add centres where the error is greatest, settle, drop as many where they are least use, and settle again.
    Each trial that fails to improve on the best moves one centre fewer.
    """
    k, labels = len(centres), np.empty(len(x), np.int64)
    least, _ = descend(x, sketch, weights, centres, labels, np.int64(1), 0.0)
    least, _ = descend(x, sketch, weights, centres, labels, max_iter, least * _ROUGH)
    best, moving = centres, min(_MOST_MOVED, k, len(x) - k)
    while moving > 0:
        grown = _with_more(x, weights, centres, labels, moving, stream)
        descend(x, sketch, weights, grown, labels, max_iter, least * _ROUGH)
        centres = _with_fewer(x, weights, grown, labels, k)
        inertia, _ = descend(x, sketch, weights, centres, labels, max_iter, least * _ROUGH)
        if not inertia < least * (1 - _WORTHWHILE):
            moving -= 1
        if inertia < least:
            best, least = centres, inertia
    return best


@kernel(fastmath={"contract", "reassoc"}, _nrt=False)
def _sweep(x: Floats, weights: Floats, rows: Ints, centres: Floats, totals: Floats, labels: Ints) -> int:
    """Hartigan's rule: move a row if the inertia falls once both means have followed. Counts the moves."""
    moved = 0
    for row in rows:
        weight, old = weights[row], labels[row]
        if totals[old] - weight <= 1e-9 * totals[old]:
            continue
        new, least = old, np.inf
        for label in range(len(centres)):
            cost = 0.0
            for j in range(x.shape[1]):
                offset = x[row, j] - centres[label, j]
                cost += offset * offset
            # Staying is favoured by more than the rounding error, or a tied row would go to and fro.
            cost *= totals[label] / (totals[label] + (-weight if label == old else weight))
            cost *= 1 - 1e-10 if label == old else 1.0
            if cost < least:
                new, least = label, cost
        if new == old:
            continue
        totals[old] -= weight
        totals[new] += weight
        for j in range(x.shape[1]):
            centres[old, j] -= weight / totals[old] * (x[row, j] - centres[old, j])
            centres[new, j] += weight / totals[new] * (x[row, j] - centres[new, j])
        labels[row] = new
        moved += 1
    return moved


def transfer_rows(x: Floats, sketch: Sketch, weights: Floats, centres: Floats, max_iter: int) -> float:
    """Improve `centres` in place until no single row gains by moving, and return the inertia."""
    labels, nearest = np.empty(len(x), np.int64), np.empty(len(x), np.int64)
    first, second = np.empty(len(x)), np.empty(len(x))
    descend(x, sketch, weights, centres, labels, max_iter, 0.0)
    totals = np.bincount(labels, weights, len(centres))
    inertia = np.inf
    for _ in range(max_iter):
        find_nearest(x, centres, nearest, first, second)
        # Where the centres are coarsely rounded, rows can move for ever without gain.
        previous, inertia = inertia, float(np.sum(weights * first))
        if not inertia < previous:
            break
        if not _transfer_doubtful(x, weights, centres, totals, labels, nearest, first, second, max_iter):
            break
    return inertia


@kernel
def _transfer_doubtful(
    x: Floats,
    weights: Floats,
    centres: Floats,
    totals: Floats,
    labels: Ints,
    nearest: Ints,
    first: Floats,
    second: Floats,
    max_iter: int,
) -> bool:
    """Sweep the rows near a boundary until they settle. False if none moved."""
    lightest, doubtful, count = totals[_least(totals)], np.empty(len(x), np.int64), 0
    for i in range(len(x)):
        reach = _WATCHED_MARGINS * weights[i]
        clear = second[i] * lightest / (lightest + reach) * (1 - reach / totals[labels[i]]) > first[i]
        doubtful[count] = i
        count += nearest[i] != labels[i] or not clear
    sweeps = 0
    while sweeps < max_iter and _sweep(x, weights, doubtful[:count], centres, totals, labels):
        sweeps += 1
    return sweeps > 0
