"""Indices of a partition. Residual rows and rows of zero weight are left out; NaN means undefined."""

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.centres import cluster_means
from epiclust.cluster.rows import canonical_order

SILHOUETTE_ROWS = 2000


def davies_bouldin(x: Floats, labels: Ints, weights: Floats) -> float:
    """The mean, over clusters, of the worst ratio of scatter to separation. Smaller is better."""
    x, labels, weights = _clustered(x, labels, weights)
    if labels.max(initial=0) == 0:
        return np.nan
    centres = cluster_means(x, labels, weights)
    distances = np.linalg.norm(x - centres[labels], axis=1)
    scatter = np.bincount(labels, weights * distances) / np.bincount(labels, weights)
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(apart, np.inf)
    if not apart.all():
        return np.nan
    return float(((scatter[:, None] + scatter) / apart).max(axis=1).mean())


def calinski_harabasz(x: Floats, labels: Ints, weights: Floats) -> float:
    """The ratio of the mean squares between and within clusters. Larger is better."""
    x, labels, weights = _clustered(x, labels, weights)
    k = int(labels.max(initial=0)) + 1
    if k == 1:
        return np.nan
    centres = cluster_means(x, labels, weights)
    within = weights @ ((x - centres[labels]) ** 2).sum(axis=1)
    between = np.bincount(labels, weights) @ (centres**2).sum(axis=1)
    if within <= 1e-24 * between:
        return np.nan
    return float(between * (weights.sum() - k) / (within * (k - 1)))


def silhouettes(x: Floats, partitions: list[Ints], weights: Floats, seed: int = 0) -> list[float]:
    """Each partition's mean silhouette width, on one seeded sample of `SILHOUETTE_ROWS` rows. Larger is better."""
    rows = seeded_rows(x, weights, SILHOUETTE_ROWS, seed)
    points = x[rows] - x[rows].mean(axis=0)
    norms = np.einsum("ij,ij->i", points, points)
    distances = points @ (-2 * points.T)
    distances += norms
    distances += norms[:, None]
    np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
    np.fill_diagonal(distances, 0)
    return [_mean_width(distances, labels[rows], weights[rows]) for labels in partitions]


def seeded_rows(x: Floats, weights: Floats, most: int, seed: int) -> Ints:
    """At most `most` rows of positive weight, in canonical order: the same rows however `x` is ordered."""
    rows = canonical_order(np.column_stack([x, weights]))
    rows = rows[weights[rows] > 0]
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))]


def _mean_width(distances: Floats, labels: Ints, weights: Floats) -> float:
    kept = labels >= 0
    present, own = np.unique(labels[kept], return_inverse=True)
    if len(present) < 2:
        return np.nan
    members = (labels[:, None] == present) * weights[:, None]
    sums, totals, rows = (distances @ members)[kept], members.sum(axis=0), np.arange(len(own))
    # A row of weight 3 stands for three rows, two of which are its neighbours.
    others = totals[own] - np.minimum(weights[kept], 1)
    inside = sums[rows, own] / np.where(others > 0, others, 1)
    sums[rows, own] = np.inf
    outside = (sums / totals).min(axis=1)
    larger = np.maximum(inside, outside)
    widths = np.divide(outside - inside, larger, out=np.zeros(len(own)), where=(others > 0) & (larger > 0))
    return float(np.average(widths, weights=weights[kept]))


def _clustered(x: Floats, labels: Ints, weights: Floats) -> tuple[Floats, Ints, Floats]:
    """The rows that count, centred, with labels that have no gaps."""
    kept = (labels >= 0) & (weights > 0)
    x, labels, weights = x[kept], labels[kept], weights[kept]
    if kept.any():
        x = x - x[0]
        x -= weights @ x / weights.sum()
    return x, (np.cumsum(np.bincount(labels) > 0) - 1)[labels], weights
