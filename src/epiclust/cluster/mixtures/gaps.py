"""Gaps in a family's columns. A gap adds nothing to its row's likelihood, nor to its column's estimates.

A column with gaps has one more feature, which flags the rows that have a value. For any other column the constant
feature serves.
"""

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.compiled import helper


class Presence:
    """`known` marks the values that are there, and `flags` is its columns that have gaps."""

    def __init__(self, rows: Floats) -> None:
        self.known = ~np.isnan(rows)
        self._has_gaps = ~self.known.all(axis=0)
        self.flags = self.known[:, self._has_gaps]

    def features(self, first: int) -> Ints:
        """For each column, the feature that counts its values, if the flags begin at `first`."""
        return np.where(self._has_gaps, first + np.cumsum(self._has_gaps) - 1, 0)


@helper
def weight_present(sums: Floats, feature: int) -> float:
    """A component's weight among the rows that have a value; never quite zero."""
    return max(sums[feature], 1e-12 * sums[0])


@helper
def add_constant(coefficients: Floats, feature: int, value: float) -> None:
    """Add a term to the log density of the rows that have a value. Only the constant feature is shared."""
    coefficients[feature] = value + (coefficients[0] if feature == 0 else 0.0)
