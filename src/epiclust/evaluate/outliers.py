"""Rows that lie far from their cluster, by Tukey's fence."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Model
from epiclust.cluster.procedure import Procedure

MOST_DRIVERS = 3
_SHARE_EXPLAINED = 0.7


@dataclass(frozen=True)
class Outliers:
    """`distances` is NaN for a residual row, and `fences` has one entry per cluster.

    `parts` has a row for each outlier, saying how far and which way each column puts it out.
    """

    distances: Floats
    fences: Floats
    flagged: np.ndarray
    parts: Floats


def find_outliers(procedure: Procedure, model: Model, x: Floats, labels: Ints, fence: float) -> Outliers:
    distances, parts = procedure.deviations(model, x, np.maximum(labels, 0))
    distances = np.where(labels >= 0, distances, np.nan)
    lower, upper = np.transpose(
        [np.percentile(distances[labels == label], [25, 75]) for label in range(labels.max() + 1)]
    )
    # The margin keeps rounding from making outliers of rows that are all equally far.
    fences = (upper + fence * (upper - lower)) * (1 + 1e-9) + 1e-12 * np.nanmax(distances)
    flagged = distances > fences[labels]
    return Outliers(distances, fences, flagged, parts[flagged])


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
