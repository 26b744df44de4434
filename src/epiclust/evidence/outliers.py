"""Rows that lie far from their cluster, by Tukey's fence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Model
from epiclust.cluster.procedure import Procedure

MOST_DRIVERS = 3
_SHARE_EXPLAINED = 0.7


@dataclass(frozen=True)
class Outliers:
    """`distances` is from the row's cluster, or for a residual row from the nearest. `fences` has one per cluster.

    `parts` has a row for each outlier, saying how far and which way each column puts it out.
    """

    distances: Floats
    fences: Floats
    flagged: np.ndarray
    parts: Floats


def tukey_fence(distances: Floats, fence: float) -> float:
    lower, upper = np.percentile(distances, [25, 75])
    # The margin keeps rounding from making outliers of rows that are all equally far.
    return float(upper + fence * (upper - lower)) * (1 + 1e-9)


def find_outliers(procedure: Procedure, model: Model, x: Floats, labels: Ints, fence: float) -> Outliers:
    nearest = _own_or_nearest(procedure, model, x, labels)
    distances, parts = procedure.deviations(model, x, nearest)
    fences = np.array([tukey_fence(distances[labels == label], fence) for label in range(labels.max() + 1)])
    fences += 1e-12 * distances[labels >= 0].max()
    flagged = distances > fences[nearest]
    return Outliers(distances, fences, flagged, parts[flagged])


def _own_or_nearest(procedure: Procedure, model: Model, x: Floats, labels: Ints) -> Ints:
    nearest, residual = labels.copy(), labels < 0
    if residual.any():
        each = [
            procedure.deviations(model, x[residual], np.full(residual.sum(), label))[0]
            for label in range(labels.max() + 1)
        ]
        nearest[residual] = np.argmin(each, axis=0)
    return nearest


def throughout(outliers: Outliers, procedure: Procedure, model: Model, versions: Sequence[Floats]) -> Outliers:
    """Those that are outliers in each version of their own rows too, in whichever cluster then takes them.

    Their `parts` become those of the version that lies least far out, so that no reason rests on a guess.
    """
    rows = np.flatnonzero(outliers.flagged)
    certain, least, parts = np.ones(len(rows), dtype=bool), outliers.distances[rows], outliers.parts.copy()
    for x in versions:
        labels = _own_or_nearest(procedure, model, x, procedure.assign(model, x))
        distances, shares = procedure.deviations(model, x, labels)
        # A row without a suppressed value is the same in every version, and stays as it was found.
        moved = (((x != versions[0]) | (x != versions[-1])) & ~np.isnan(x)).any(axis=1)
        certain &= ~moved | (distances > outliers.fences[labels])
        nearer = moved & (distances < least)
        least[nearer], parts[nearer] = distances[nearer], shares[nearer]
    flagged = np.zeros_like(outliers.flagged)
    flagged[rows[certain]] = True
    return replace(outliers, flagged=flagged, parts=parts[certain])


def drivers(parts: Floats, blocks: Ints) -> Ints:
    """For each outlier, the few features that make up most of its distance (outliers × MOST_DRIVERS).

    Entries are a feature's position plus one, negative if the row is low on it, and 0 when there are fewer.
    """
    starts = np.flatnonzero(np.diff(blocks, prepend=-1))
    squares, signs = np.add.reduceat(parts**2, starts, axis=1), np.where(parts[:, starts] < 0, -1, 1)
    order = np.argsort(-squares, axis=1, kind="stable")[:, :MOST_DRIVERS]
    largest = np.take_along_axis(squares, order, axis=1)
    needed = np.cumsum(largest, axis=1) - largest < _SHARE_EXPLAINED * squares.sum(axis=1, keepdims=True)
    return (order + 1) * np.take_along_axis(signs, order, axis=1) * needed


def numbers_by_size(labels: Ints) -> Ints:
    """The number of each label, 1 for the largest cluster. Indexing with RESIDUAL gives the last entry, 0."""
    present, first, sizes = np.unique(labels[labels >= 0], return_index=True, return_counts=True)
    numbers = np.zeros(labels.max() + 2, dtype=np.int64)
    numbers[present[np.lexsort((first, -sizes))]] = np.arange(1, len(present) + 1)
    return numbers
