"""A mixed matrix, whose values say what kind each column is.

Counts are whole numbers from 0 up, categories are whole numbers from −1 down, and measurements are centred, so that
they have both signs. Any choice of its rows or columns is then a mixed matrix too. A gap is NaN.
"""

import numpy as np

from epiclust.arrays import Floats, Ints

MEASUREMENT, CATEGORIES, COUNT = range(3)
KIND_NAMES = ("measurement", "categories", "count")


def kinds_of(x: Floats) -> Ints:
    is_whole = ~(np.abs(x - np.rint(x)) > 0).any(axis=0)
    kinds = np.full(x.shape[1], MEASUREMENT)
    kinds[is_whole & ~(x < 0).any(axis=0)] = COUNT
    kinds[is_whole & ~(x >= 0).any(axis=0)] = CATEGORIES
    return kinds


def as_categories(column: Floats, categories: Floats) -> Floats:
    """The codes of some sorted `categories`, in the same order. Any other value becomes a gap."""
    place = np.searchsorted(categories[:-1], column)
    return np.where(categories[place] == column, place - len(categories), np.nan)
