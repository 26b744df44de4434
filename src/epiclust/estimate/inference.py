"""From each row's influence to covariances, intervals and tests, and the result that every model of groups gives."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import chdtrc, fdtrc

from epiclust.arrays import Floats, Ints
from epiclust.estimate.regression import two_sided
from epiclust.estimate.survey import Design, critical_value

Mask = NDArray[np.bool_]
# A ratio of risks, odds or hazards beyond this comes from events that are all but perfectly separated.
WILDEST_RATIO = 1e4


def summing(codes: Ints, size: int) -> csc_array:
    """The matrix that adds up the rows with each code."""
    return csc_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape=(size, len(codes)))


def complete_rows(design: Design, groups: Ints, *columns: Floats | None) -> Mask:
    """The rows with a weight, a group and every value."""
    used = (design.row_weights > 0) & (groups >= 0)
    for values in columns:
        if values is not None:
            used &= np.isfinite(values) if values.ndim == 1 else np.isfinite(values).all(axis=1)
    return used


class Sample:
    """The `used` rows of a design. The other rows stay in it, with no influence."""

    def __init__(self, design: Design, used: Mask) -> None:
        units, self._strata = design.layout
        self.used = used
        self.units = units[used]
        weights = design.row_weights[used]
        self.weights = weights / weights.mean() if len(weights) else weights
        held = np.bincount(self.units, minlength=len(self._strata)) > 0
        self.freedom = float(held.sum() - np.count_nonzero(np.bincount(self._strata[held])))

    def covariance(self, influence: Floats) -> Floats:
        """Of the totals of the columns of `influence`, which has a row for each used row."""
        totals = summing(self.units, len(self._strata)) @ influence
        sizes = np.bincount(self._strata)[:, None]
        # A stratum's only unit is compared with the mean of the whole sample, which is zero.
        means = np.where(sizes > 1, summing(self._strata, len(sizes)) @ totals / sizes, 0)
        totals -= means[self._strata]
        totals *= np.sqrt(sizes / np.maximum(sizes - 1, 1))[self._strata]
        return totals.T @ totals

    def within_one_unit(self, groups: Ints, size: int) -> Mask:
        """Such a group has no variance of its own, and the sandwich would count it as exact."""
        some_unit = np.zeros(size, dtype=np.int64)
        some_unit[groups] = self.units
        return np.bincount(groups, self.units != some_unit[groups], size) == 0


@dataclass(frozen=True)
class JointTest:
    """That `terms` quantities are all zero. `freedom` is the design's, or infinite; NaN if there is no test.

    `p` refers `chi_square / terms` to F(terms, freedom). `adjusted_p` also allows for the noise in a
    covariance that comes from few primary units.
    """

    chi_square: float
    terms: int
    freedom: float
    p: float
    adjusted_p: float


def joint_test(estimates: Floats, covariance: Floats, freedom: float) -> JointTest:
    terms, spread = len(estimates), np.sqrt(np.maximum(np.diag(covariance), 0))
    untested = JointTest(np.nan, terms, freedom, np.nan, np.nan)
    if not 0 < terms <= freedom or not (spread > 0).all():
        return untested
    correlation, scores = covariance / np.outer(spread, spread), estimates / spread
    if np.linalg.eigvalsh(correlation)[0] < 1e-10:
        return untested
    chi_square = float(scores @ np.linalg.solve(correlation, scores))
    if np.isinf(freedom):
        p = float(chdtrc(terms, chi_square))
        return JointTest(chi_square, terms, freedom, p, p)
    ratio, left = chi_square / terms, freedom - terms + 1
    adjusted_p = float(fdtrc(terms, left, ratio * left / freedom))
    return JointTest(chi_square, terms, freedom, float(fdtrc(terms, freedom, ratio)), adjusted_p)


class Status(StrEnum):
    """What could be said of a group."""

    ESTIMATED = "estimated"
    REFERENCE = "reference"
    NO_ROWS = "no_rows"
    NO_EVENTS = "no_events"
    UNDETERMINED = "undetermined"
    """The estimate is infinite or nearly so, or the covariates determine the group."""
    NO_VARIANCE = "no_variance"
    """There is an estimate but no interval."""


@dataclass(frozen=True)
class Counts:
    """`used` marks the analysed rows that went in. `rows` and `events` are unweighted, by group."""

    used: Mask
    rows: Ints
    events: Ints | None

    @classmethod
    def of(cls, used: Mask, groups: Ints, outcome: Floats | None = None, size: int | None = None) -> Self:
        """Only an `outcome` of 0 and 1 has events."""
        size = size or max(int(groups.max()), 0) + 1
        events = None
        if outcome is not None and np.isin(outcome[used], (0, 1)).all():
            events = np.bincount(groups[used & (outcome == 1)], minlength=size)
        return cls(used, np.bincount(groups[used], minlength=size), events)


@dataclass(frozen=True)
class Contrasts:
    """Each group against the reference, by group; NaN where `status` says why. A ratio's `se` is of its log.

    `test` is that all the groups with an interval are the same as the reference.
    """

    estimate: Floats
    se: Floats
    low: Floats
    high: Floats
    p: Floats
    status: tuple[Status, ...]
    reference: int
    freedom: float
    test: JointTest
    counts: Counts


@dataclass(frozen=True)
class Coefficients:
    """Differences from the reference on a model's linear scale, with NaN for those that it cannot give."""

    values: Floats
    covariance: Floats
    freedom: float
    exact: Mask
    """Those whose variance the data cannot tell."""

    @classmethod
    def unknown(cls, size: int) -> Self:
        return cls(np.full(size, np.nan), np.zeros((size, size)), 0.0, np.ones(size, dtype=bool))

    @property
    def se(self) -> Floats:
        variance = np.diag(self.covariance)
        known = np.isfinite(self.values) & ~self.exact & (variance > 0) & (self.freedom > 0)
        return np.sqrt(np.where(known, variance, np.nan))

    def test(self) -> JointTest:
        tested = np.isfinite(self.se)
        return joint_test(self.values[tested], self.covariance[np.ix_(tested, tested)], self.freedom)

    def part(self, which: slice) -> "Coefficients":
        return Coefficients(self.values[which], self.covariance[which, which], self.freedom, self.exact[which])

    def without_wild_ratios(self) -> Self:
        return replace(self, values=np.where(np.abs(self.values) < np.log(WILDEST_RATIO), self.values, np.nan))

    def contrasts(self, reference: int, counts: Counts, *, ratios: bool) -> Contrasts:
        found = self
        if ratios and counts.events is not None:
            found = replace(self, values=np.where(counts.events > 0, self.values, np.nan)).without_wild_ratios()
        se = found.se
        margin = critical_value(self.freedom) * se
        bounds = np.array([found.values, found.values - margin, found.values + margin])
        with np.errstate(over="ignore"):
            estimate, low, high = np.exp(bounds) if ratios else bounds
        status = np.where(np.isnan(se), Status.NO_VARIANCE, Status.ESTIMATED).astype(object)
        status[np.isnan(estimate)] = Status.UNDETERMINED
        status[reference] = Status.REFERENCE
        if ratios and counts.events is not None:
            status[counts.events == 0] = Status.NO_EVENTS
        status[counts.rows == 0] = Status.NO_ROWS
        return Contrasts(
            estimate=estimate,
            se=se,
            low=low,
            high=high,
            p=two_sided(found.values / se, self.freedom),
            status=tuple(map(Status, status)),
            reference=reference,
            freedom=self.freedom,
            test=found.test(),
            counts=counts,
        )
