"""Two ways out of the local optima of Lloyd's algorithm: moving whole centres, and moving single rows."""

import numpy as np

from epiclust.arrays import Floats, Ints, Singles
from epiclust.cluster.centres import ERROR, tally
from epiclust.cluster.kernels.draws import copy_row, uniform
from epiclust.cluster.kernels.sketch import Sketch
from epiclust.cluster.kernels.tiles import find_nearest
from epiclust.cluster.kmeans.lloyd import descend, settle
from epiclust.compiled import inner, kernel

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


@inner(fastmath={"contract", "reassoc"})
def _square(a: Floats, i: int, b: Floats, j: int) -> float:
    """A squared distance, summed in whatever order is quickest."""
    result = 0.0
    for feature in range(a.shape[1]):
        offset = a[i, feature] - b[j, feature]
        result += offset * offset
    return result


@kernel
def _add_centres(
    x: Floats, weights: Floats, centres: Floats, labels: Ints, tallies: Floats, k: int, stream: np.ndarray
) -> None:
    """Put each centre after the first k in one of the worst clusters, on a row drawn by its part in the error."""
    fit, remaining, added_to = np.empty(k), np.full(k, -1.0), np.empty(k, np.int64)
    for label in range(k):
        fit[label] = -tallies[label, ERROR]
    for added in range(k, len(centres)):
        worst = _least(fit)
        remaining[worst], added_to[worst], fit[worst] = -fit[worst] * uniform(stream), added, np.inf
        copy_row(centres, worst, centres, added)
    drawn = np.full(k, -1)
    for i in range(len(x)):
        if remaining[labels[i]] >= 0:
            remaining[labels[i]] -= weights[i] * _square(x, i, centres, labels[i])
            drawn[labels[i]] = i
    for label in range(k):
        if drawn[label] >= 0:
            copy_row(x, drawn[label], centres, added_to[label])


@kernel
def _drop_centres(weights: Floats, leads: Singles, centres: Floats, labels: Ints, tallies: Floats, k: int) -> None:
    """Leave in the first k places the centres that would be missed most. The others' rows get the label −1."""
    use, gaps, origin = np.zeros(len(centres)), np.empty(len(centres)), np.arange(len(centres))
    for i in range(len(labels)):
        use[labels[i]] += weights[i] * leads[i]
    for last in range(len(centres) - 1, k - 1, -1):
        dropped = _least(use[: last + 1])
        for centre in range(last + 1):
            gaps[centre] = _square(centres, centre, centres, dropped) if centre != dropped else np.inf
        # Two centres that share a cluster each look useless, but one of them must stay.
        use[_least(gaps[: last + 1])] = np.inf
        use[dropped], origin[dropped] = use[last], origin[last]
        copy_row(centres, last, centres, dropped)
        copy_row(tallies, last, tallies, dropped)
    renumbered = np.full(len(centres), -1)
    for centre in range(k):
        renumbered[origin[centre]] = centre
    for i in range(len(labels)):
        labels[i] = renumbered[labels[i]]


@kernel
def relocate(x: Floats, sketch: Sketch, weights: Floats, start: Floats, max_iter: int, stream: np.ndarray) -> Floats:
    """Better centres, by the idea of breathing k-means.

    Add centres where the error is greatest, settle, drop as many where they are least use, and settle again.
    Each trial that fails to improve on the best moves one centre fewer.
    """
    k, labels = len(start), np.full(len(x), -1)
    moving = min(_MOST_MOVED, k, len(x) - k)
    centres, tallies = np.empty((k + moving, x.shape[1])), np.zeros((k + moving, x.shape[1] + 3))
    for centre in range(k):
        copy_row(start, centre, centres, centre)
    least = 0.0
    for steps in (1, max_iter):
        settle(x, sketch, weights, centres[:k], labels, tallies, steps, least * _ROUGH)
        least = tally(x, weights, centres, labels, tallies)
    best = centres[:k].copy()
    while moving > 0:
        grown = centres[: k + moving]
        _add_centres(x, weights, grown, labels, tallies, k, stream)
        leads, _ = settle(x, sketch, weights, grown, labels, tallies, max_iter, least * _ROUGH)
        _drop_centres(weights, leads, grown, labels, tallies, k)
        settle(x, sketch, weights, centres[:k], labels, tallies, max_iter, least * _ROUGH)
        # This also clears the spare tallies for the next trial.
        inertia = tally(x, weights, centres, labels, tallies)
        if not inertia < least * (1 - _WORTHWHILE):
            moving -= 1
        if inertia < least:
            best, least = centres[:k].copy(), inertia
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
            cost = _square(x, row, centres, label)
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
    labels = np.empty(len(x), np.int64)
    nearest = np.empty(len(x), np.int64)
    first = np.empty(len(x))
    second = np.empty(len(x))
    descend(x, sketch, weights, centres, labels, max_iter)
    totals = np.bincount(labels, weights, len(centres))
    inertia = np.inf
    for _ in range(max_iter):
        find_nearest(x, centres, nearest, first, second)
        # Where the centres are coarsely rounded, rows can move for ever without gain.
        previous = inertia
        inertia = float(np.sum(weights * first))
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
