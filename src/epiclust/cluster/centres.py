"""What the centre-based methods share: a row belongs to the nearest centre."""

from functools import reduce

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Model
from epiclust.cluster.kernels.tiles import find_nearest
from epiclust.cluster.rows import plain, row_blocks
from epiclust.compiled import kernel
from epiclust.parallel import spread

# A cluster's tally is Σw(x − centre), one column for each feature, and then these three sums. Offsets from
# the cluster's own centre keep their precision wherever the cluster lies.
WEIGHT, COUNT, ERROR = -3, -2, -1


@kernel(fastmath={"contract", "reassoc"})
def tally(x: Floats, weights: Floats, centres: Floats, labels: Ints, tallies: Floats) -> float:
    """Fill in `tallies` (clusters × features + 3) and return the inertia. Residual rows are left out."""
    for label in range(len(tallies)):
        for j in range(tallies.shape[1]):
            tallies[label, j] = 0.0
    inertia = 0.0
    for i in range(len(x)):
        label, weight, error = labels[i], weights[i], 0.0
        if label < 0:
            continue
        for j in range(x.shape[1]):
            offset = x[i, j] - centres[label, j]
            tallies[label, j] += weight * offset
            error += offset * offset
        tallies[label, WEIGHT] += weight
        tallies[label, COUNT] += 1.0
        tallies[label, ERROR] += weight * error
        inertia += weight * error
    return inertia


def cluster_tallies(x: Floats, weights: Floats, centres: Floats, labels: Ints) -> Floats:
    """`tally`, on threads."""

    def tally_block(rows: slice) -> Floats:
        tallies = np.empty((len(centres), x.shape[1] + 3))
        tally(x[rows], weights[rows], centres, labels[rows], tallies)
        return tallies

    return reduce(np.add, spread(tally_block, row_blocks(x, 1)))


def cluster_means(x: Floats, labels: Ints, weights: Floats) -> Floats:
    """The weighted mean of each cluster (NaN if it has no weight); residual rows are left out."""
    x, weights, labels = plain(x), plain(weights), np.require(labels, np.int64, ["C", "W"])
    members = np.flatnonzero((labels >= 0) & (weights > 0))
    anchors = np.zeros(labels.max() + 1, np.int64)
    anchors[labels[members]] = members
    tallies = cluster_tallies(x, weights, x[anchors], labels)
    totals = tallies[:, [WEIGHT]]
    return x[anchors] + tallies[:, :WEIGHT] / np.where(totals > 0, totals, np.nan)


def two_nearest(x: Floats, centres: Floats) -> tuple[Ints, Floats, Floats]:
    """Each row's nearest centre, and its squared distances to the nearest and the next."""
    x, centres = plain(x), plain(centres)
    if x.shape[1] != centres.shape[1]:
        raise ValueError(f"The rows have {x.shape[1]} features and the centres {centres.shape[1]}.")
    labels, first, second = np.empty(len(x), np.int64), np.empty(len(x)), np.empty(len(x))
    spread(
        lambda rows: find_nearest(x[rows], centres, labels[rows], first[rows], second[rows]),
        row_blocks(x, len(centres)),
    )
    return labels, first, second


def assign(model: Model, x: Floats) -> Ints:
    return two_nearest(x, model["centres"])[0]


def deviations(model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
    offsets = x - model["centres"][labels]
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), offsets
