"""What the centre-based methods share: a row belongs to the nearest centre."""

from functools import reduce

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Model
from epiclust.cluster.kernels.lanes import STRIP, load_strip, minus, multiply_add, store
from epiclust.cluster.kernels.tiles import find_nearest
from epiclust.cluster.rows import plain, row_blocks
from epiclust.compiled import inner, kernel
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


@inner
def enrol(x: Floats, row: int, weight: float, sign: float, centres: Floats, label: int, tallies: Floats) -> None:
    # Left to itself, the compiler vectorises only rows far longer than most data have.
    features = x.shape[1]
    source, centre, target = np.int64(row) * features, label * features, label * (features + 3)
    for j in range(0, features - STRIP + 1, STRIP):
        offsets = minus(load_strip(x, source + j), load_strip(centres, centre + j))
        store(tallies, target + j, multiply_add(sign * weight, offsets, load_strip(tallies, target + j)))
    for j in range(np.uint64(features - features % STRIP), np.uint64(features)):
        tallies[np.uint64(label), j] += sign * weight * (x[row, j] - centres[np.uint64(label), j])
    tallies[label, WEIGHT] += sign * weight
    tallies[label, COUNT] += sign


def cluster_tallies(x: Floats, weights: Floats, centres: Floats, labels: Ints) -> Floats:
    """`tally`, on threads."""

    def tally_block(rows: slice) -> Floats:
        tallies = np.empty((len(centres), x.shape[1] + 3))
        tally(x[rows], weights[rows], centres, labels[rows], tallies)
        return tallies

    return reduce(np.add, spread(tally_block, row_blocks(x, 1)))


def cluster_means(x: Floats, labels: Ints, weights: Floats) -> Floats:
    """The weighted mean of each cluster (NaN if it has no weight); residual rows are left out."""
    x = plain(x)
    weights = plain(weights)
    labels = np.require(labels, np.int64, ["C", "W"])
    members = np.flatnonzero((labels >= 0) & (weights > 0))
    anchors = np.zeros(labels.max() + 1, np.int64)
    anchors[labels[members]] = members
    tallies = cluster_tallies(x, weights, x[anchors], labels)
    totals = tallies[:, [WEIGHT]]
    return x[anchors] + tallies[:, :WEIGHT] / np.where(totals > 0, totals, np.nan)


def two_nearest(x: Floats, centres: Floats) -> tuple[Ints, Floats, Floats]:
    """Each row's nearest centre, and its squared distances to the nearest and the next."""
    x = plain(x)
    centres = plain(centres)
    if x.shape[1] != centres.shape[1]:
        raise ValueError(f"The rows have {x.shape[1]} features and the centres {centres.shape[1]}.")
    labels = np.empty(len(x), np.int64)
    first = np.empty(len(x))
    second = np.empty(len(x))
    blocks = row_blocks(x, len(centres))
    spread(lambda rows: find_nearest(x[rows], centres, labels[rows], first[rows], second[rows]), blocks)
    return labels, first, second


def assign(model: Model, x: Floats) -> Ints:
    return two_nearest(x, model["centres"])[0]


def deviations(model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
    offsets = x - model["centres"][labels]
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), offsets
