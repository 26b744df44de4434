"""Whether rows thin out between two clusters.

The rows of a pair are projected on the line that best tells them apart, and counted in three windows of equal
width. Under any unimodal density, however skewed, the middle one holds no fewer than the emptier outer one.
"""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.evidence.marginals import blur

MOST_DIMENSIONS = 60
NEIGHBOURS = 7
# The two cluster means are BINS bins apart, and a window is WINDOW bins wide.
BINS = 12
WINDOW = 4
MARGIN = 6


class Gap(NamedTuple):
    """`z` is the shortfall of rows in the middle window, in standard errors; `ratio` is middle over outer."""

    z: float
    ratio: float


class Gaps(NamedTuple):
    """`narrowest` is between the closest two clusters; `widest` best divides the clusters into two sets."""

    narrowest: Gap
    widest: Gap


NO_GAP = Gap(0.0, 1.0)


class GapMeter:
    """Measures any number of partitions of the same points. All weights are positive."""

    def __init__(self, points: Floats, weights: Floats, rng: np.random.Generator) -> None:
        points = points - points.mean(axis=0)
        offsets = blur(points, rng)
        if points.shape[1] > MOST_DIMENSIONS:
            left, sizes, _ = np.linalg.svd(points, full_matrices=False)
            points = left[:, :MOST_DIMENSIONS] * sizes[:MOST_DIMENSIONS]
            offsets = np.zeros(points.shape)
        self._points, self._offsets = points, offsets
        self._blur_variance = (offsets**2).mean(axis=0)
        self._least_variance = 1e-9 * points.var(axis=0) + 1e-18 * points.var() + 1e-300
        # Scaled to Kish's effective sample size, so that a weighted count has a Poisson error.
        self._weights = weights * weights.sum() / (weights @ weights)

    def measure(self, labels: Ints) -> Gaps:
        members = [np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])]
        if len(members) < 2:
            return Gaps(NO_GAP, NO_GAP)
        pairs = sorted((self._gap(members[a], members[b]), a, b) for a, b in self._close_pairs(members))
        # Joining the closest pairs first, the last join crosses the widest division.
        group, widest = np.arange(len(members)), pairs[0][0]
        for gap, a, b in pairs:
            if group[a] != group[b]:
                group[group == group[a]], widest = group[b], gap
        return Gaps(pairs[0][0], widest)

    def _close_pairs(self, members: list[Ints]) -> set[tuple[int, int]]:
        """Each cluster with its `NEIGHBOURS` nearest, and with the nearest before it, to link them all."""
        centres = np.array([self._points[rows].mean(axis=0) for rows in members])
        pairs = set()
        for a, centre in enumerate(centres):
            order = np.argsort(((centres - centre) ** 2).sum(axis=1)).tolist()
            close = order[: NEIGHBOURS + 1] + [b for b in order if b < a][:1]
            pairs |= {(min(a, b), max(a, b)) for b in close if b != a}
        return pairs

    def _gap(self, first: Ints, second: Ints) -> Gap:
        rows = np.concatenate([first, second])
        weights, side = self._weights[rows], np.repeat([0, 1], [len(first), len(second)])
        positions = self._positions(rows, side, weights)
        start, end = np.bincount(side, weights * positions) / np.bincount(side, weights)
        if not end > start:
            return NO_GAP
        bins = np.floor((positions - start) / (end - start) * BINS) + MARGIN
        inside = (bins >= 0) & (bins < BINS + 2 * MARGIN)
        counts = np.bincount(bins[inside].astype(np.int64), weights[inside], BINS + 2 * MARGIN)
        windows = np.convolve(counts, np.ones(WINDOW), mode="valid")
        middle = MARGIN - WINDOW // 2 + np.arange(BINS // 4, 3 * BINS // 4 + 1)
        outer = np.minimum(
            np.maximum.accumulate(windows)[middle - WINDOW],
            np.maximum.accumulate(windows[::-1])[::-1][middle + WINDOW],
        )
        z = np.sqrt(2 * outer + 0.75) - np.sqrt(2 * windows[middle] + 0.75)
        best = z.argmax()
        return Gap(float(z[best]), float((windows[middle[best]] + 0.5) / (outer[best] + 0.5)))

    def _positions(self, rows: Ints, side: Ints, weights: Floats) -> Floats:
        """Each row's place on Fisher's discriminant fitted without it, by ridge regression of `side`.

        Fitted to all rows, the line would open a gap in any small or wide sample.
        """
        total, points = weights.sum(), self._points[rows]
        points -= weights @ points / total
        share = weights @ side / total
        weighted = points.T * weights
        scatter, between = weighted @ points, weighted @ (side - share)
        within = np.maximum(scatter.diagonal() - between**2 / (total * share * (1 - share)), 0) / total
        ridge = len(within) * within + total * (self._blur_variance + self._least_variance)
        inverse = np.linalg.inv(scatter + np.diag(ridge))
        direction = inverse @ between
        leverage = weights * (1 / total + np.einsum("ij,ij->i", points @ inverse, points))
        positions = side - (side - share - points @ direction) / np.maximum(1 - leverage, 1e-9)
        # Blurring the coarsest column fills the steps of all; blurring every one would hide real classes.
        coarsest = np.argmax(direction**2 * self._blur_variance)
        return positions + direction[coarsest] * self._offsets[rows, coarsest]
