"""What the centre-based methods share: a row belongs to the nearest centre."""

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Model


def cluster_means(x: Floats, labels: Ints, weights: Floats) -> Floats:
    """The weighted mean of each cluster; residual rows are left out."""
    kept = labels >= 0
    totals = np.bincount(labels[kept], weights[kept])
    sums = [np.bincount(labels[kept], column * weights[kept]) for column in x[kept].T]
    return np.column_stack(sums) / totals[:, None]


def assign(model: Model, x: Floats) -> Ints:
    return np.column_stack([((x - centre) ** 2).sum(axis=1) for centre in model["centres"]]).argmin(axis=1)


def deviations(model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
    offsets = x - model["centres"][labels]
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), offsets
