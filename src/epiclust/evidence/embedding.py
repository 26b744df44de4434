"""A method's input as points between which Euclidean distance makes sense."""

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.kinds import CATEGORIES, COUNT, kinds_of


def embed(x: Floats, needs: str) -> Floats:
    """Scaled numbers as they are, amounts logged and standardised, and categories one-hot."""
    x = without_gaps(x)
    if needs == "amounts":
        logged = np.log1p(x / typical_amounts(x))
        spread = logged.std(axis=0)
        return logged / np.where(spread > 0, spread, 1)
    if needs == "categories":
        return np.column_stack([_indicators(column) for column in x.T])
    if needs == "mixed":
        return np.column_stack([_by_kind(column, kind) for column, kind in zip(x.T, kinds_of(x), strict=True)])
    return x


def without_gaps(x: Floats) -> Floats:
    """Each gap takes the value of a random row. Unlike the mean, that makes no spike and no cluster."""
    gaps = np.isnan(x)
    if not gaps.any():
        return x
    filled, rng = x.copy(), np.random.default_rng(0)
    for column, lacking in zip(filled.T, gaps.T, strict=True):
        column[lacking] = 0 if lacking.all() else rng.choice(column[~lacking], lacking.sum())
    return filled


def _by_kind(column: Floats, kind: int) -> Floats:
    if kind == CATEGORIES:
        return _indicators(column)
    # The root gives Poisson counts the same spread whatever their mean.
    values = np.sqrt(column) if kind == COUNT else column
    return values / (values.std() or 1)


def typical_amounts(x: Floats) -> Floats:
    """Each column's median among its consumers."""
    return np.array([np.median(column[column > 0]) if column.any() else 1.0 for column in x.T])


def _indicators(column: Floats) -> Floats:
    """Scaled so that any two categories are 1 apart."""
    values, place = np.unique(column, return_inverse=True)
    if len(values) <= 2:
        return place[:, None].astype(np.float64)
    return (place[:, None] == np.arange(len(values))) * np.sqrt(0.5)


def principal_plane(x: Floats) -> tuple[Floats, Floats]:
    """The rows on their first two principal components, and each one's share of the variance."""
    centred = x - x.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    axes = axes[:, :-3:-1]
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])), variances[:-3:-1] / variances.sum()
