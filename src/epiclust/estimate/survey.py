"""Means and shares by group, with intervals from the survey's design (Taylor linearisation)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, stdtrit

from epiclust.arrays import Floats, Ints


@dataclass(frozen=True)
class Design:
    """`weights`, `strata` and `units` cover every sampled row; `rows` picks out the analysed ones.

    Rows that are not analysed still count towards the number of primary units in their stratum. Units are
    nested in strata, so their codes may repeat. Without units, each row is one.
    """

    weights: Floats
    strata: Ints | None
    units: Ints | None
    rows: Ints

    @classmethod
    def simple(cls, n: int) -> Self:
        return cls(np.ones(n), None, None, np.arange(n))

    @cached_property
    def row_weights(self) -> Floats:
        return np.nan_to_num(np.asarray(self.weights, dtype=np.float64)[self.rows])

    @cached_property
    def layout(self) -> tuple[Ints, Ints]:
        """The unit of each analysed row, and the stratum of each unit, both numbered from 0."""
        n = len(self.weights)
        strata = np.zeros(n, dtype=np.int64) if self.strata is None else _renumbered(self.strata)
        if self.units is None:
            return self.rows, strata
        stratum_of_unit, _, units = _crossed(strata, _renumbered(self.units))
        return units[self.rows], stratum_of_unit


class Domains:
    """The variance of totals over subpopulations. `groups` gives each analysed row's, from 0."""

    def __init__(self, design: Design, groups: Ints) -> None:
        units, stratum_of_unit = design.layout
        self.size = int(groups.max()) + 1
        # A cell is a group within a unit; a block is a group within a stratum.
        cell_unit, cell_group, self._cell = _crossed(units, groups)
        stratum, self._block_group, self._block = _crossed(stratum_of_unit[cell_unit], cell_group)
        self._units = np.bincount(stratum_of_unit)[stratum]
        self._empty_units = self._units - np.bincount(self._block)

    def _by_group(self, blocks: np.ndarray) -> Floats:
        return np.bincount(self._block_group, blocks, self.size).astype(np.float64)

    def variance(self, scores: np.ndarray) -> Floats:
        """For each group, the variance of the total of `scores`, which sum to zero within it."""
        totals = np.bincount(self._cell, scores)
        # A stratum's only unit is compared with the mean of the whole sample, which is zero.
        lone = self._units == 1
        means = np.where(lone, 0, np.bincount(self._block, totals) / self._units)
        squares = np.bincount(self._block, (totals - means[self._block]) ** 2) + self._empty_units * means**2
        return self._by_group(squares * self._units / np.maximum(self._units - 1, 1))

    def coverage(self, present: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """For each group, the units that hold its `present` rows, and those less their strata."""
        units = np.bincount(self._block, np.bincount(self._cell, present) > 0)
        return self._by_group(units), self._by_group(np.maximum(units - 1, 0))


@dataclass(frozen=True)
class Means:
    """Arrays of groups × variables. `count` is the unweighted number of rows with a value."""

    mean: Floats
    se: Floats
    low: Floats
    high: Floats
    sd: Floats
    count: Ints


def critical_value(freedom: Floats | float) -> Floats:
    """Student's t for a 95% interval; NaN without a degree of freedom."""
    return stdtrit(np.where(np.greater(freedom, 0), freedom, np.nan), 0.975)


def estimate_means(design: Design, y: Floats, groups: Ints) -> Means:
    """The mean of each column of `y` (n × p) in each group. NaN, or a negative group, leaves a row out."""
    mean, se, critical, sd, count = _linearise(design, y, groups)
    return Means(mean, se, mean - critical * se, mean + critical * se, sd, count.astype(np.int64))


def estimate_shares(design: Design, indicators: Floats, groups: Ints) -> Means:
    """As `estimate_means` for columns of 0 and 1, with logit intervals. A share of 0 or 1 has none."""
    share, se, critical, sd, count = _linearise(design, indicators, groups)
    with np.errstate(divide="ignore", invalid="ignore"):
        margin = critical * se / (share * (1 - share))
        low, high = expit(logit(share) - margin), expit(logit(share) + margin)
    return Means(share, se, low, high, sd, count.astype(np.int64))


def _linearise(design: Design, y: Floats, groups: Ints) -> Floats:
    """5 × groups × variables: mean, standard error, critical value, standard deviation and count."""
    counted = (design.row_weights > 0) & (groups >= 0)
    groups = np.maximum(groups, 0)
    domains = Domains(design, groups)
    results = np.empty((5, domains.size, y.shape[1]))
    for column in range(y.shape[1]):
        values = y[:, column].astype(np.float64)
        present = counted & ~np.isnan(values)
        values[~present] = 0
        weights = design.row_weights * present
        total, count = np.bincount(groups, weights), np.bincount(groups, present)
        units, freedom = domains.coverage(present)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = np.bincount(groups, weights * values) / total
            residuals = values - mean[groups]
            scores = weights * residuals
            se = np.sqrt(domains.variance(scores)) / total
            sd = np.sqrt(np.bincount(groups, scores * residuals) / total * count / (count - 1))
        se[units < 2] = np.nan
        results[:, :, column] = mean, se, critical_value(freedom), np.where(count > 1, sd, np.nan), count
    return results


def _renumbered(codes: Ints) -> Ints:
    return np.unique(codes, return_inverse=True)[1]


def _crossed(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The two codes of each combination that occurs, and each element's combination."""
    width = int(second.max()) + 1
    combinations, index = np.unique(first.astype(np.int64) * width + second, return_inverse=True)
    return combinations // width, combinations % width, index
