"""A method's input as points between which Euclidean distance makes sense."""

import numpy as np

from epiclust.arrays import Floats


def embed(x: Floats, needs: str) -> Floats:
    """Scaled numbers as they are, amounts logged and standardised, and categories one-hot."""
    if needs == "amounts":
        logged = np.log1p(x / typical_amounts(x))
        spread = logged.std(axis=0)
        return logged / np.where(spread > 0, spread, 1)
    if needs == "categories":
        return np.column_stack([_indicators(column) for column in x.T])
    return x


def typical_amounts(x: Floats) -> Floats:
    """Each column's median among its consumers."""
    return np.array([np.median(column[column > 0]) if column.any() else 1.0 for column in x.T])


def _indicators(column: Floats) -> Floats:
    """Scaled so that any two categories are 1 apart."""
    values, place = np.unique(column, return_inverse=True)
    if len(values) <= 2:
        return place[:, None].astype(np.float64)
    return (place[:, None] == np.arange(len(values))) * np.sqrt(0.5)
