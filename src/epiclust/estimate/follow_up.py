"""Times to an event, and who is at risk when."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csc_array

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError
from epiclust.estimate.inference import Mask, summing

# Ages made by adding months to years differ in their last digits, and are still ties.
SAME_TIME = 1.5e-8


@dataclass(frozen=True)
class FollowUp:
    """Each row is at risk after `entry` and up to `time`, when `event` is 1, or 0 if censored. NaN is a gap."""

    time: Floats
    event: Floats
    entry: Floats | None = None

    def __post_init__(self) -> None:
        if len(wrong := self.event[~np.isin(self.event, (0, 1)) & ~np.isnan(self.event)]):
            raise InputError(f"An event must be 0 or 1, not {wrong[0]:g}. Recode it.")
        if self.entry is None and (self.time < 0).any():
            raise InputError("A follow-up time is negative. Declare such codes as missing.")
        if self.entry is not None and (self.duration < -self.rounding).any():
            raise InputError("Follow-up ends before it begins. Give the entry and the time on the same scale.")

    @property
    def duration(self) -> Floats:
        return self.time if self.entry is None else self.time - self.entry

    @property
    def rounding(self) -> float:
        known = np.abs(self.time[np.isfinite(self.time)])
        return SAME_TIME * float(known.mean()) if len(known) else 0.0

    @property
    def observed(self) -> Mask:
        """Rows without a gap. One that leaves as it enters is never at risk."""
        known = np.isfinite(self.duration) & np.isfinite(self.event)
        return known if self.entry is None else known & (self.duration > self.rounding)

    def take(self, rows: Mask | Ints) -> "FollowUp":
        return FollowUp(self.time[rows], self.event[rows], None if self.entry is None else self.entry[rows])

    def ranked(self) -> "Ranks":
        both = self.time if self.entry is None else np.concatenate([self.time, self.entry])
        distinct, index = np.unique(both, return_inverse=True)
        is_new = np.diff(distinct, prepend=-np.inf) > self.rounding
        ranks, n = np.cumsum(is_new, dtype=np.int64)[index], len(self.time)
        entry = np.zeros(n, dtype=np.int64) if self.entry is None else ranks[n:]
        return Ranks(entry, ranks[:n], self.event == 1, distinct[is_new])


@dataclass(frozen=True)
class Ranks:
    """Follow-up with each time replaced by its place among `times`, from 1. An entry of 0 is before them all."""

    entry: Ints
    exit: Ints
    event: Mask
    times: Floats

    def take(self, rows: Mask | Ints) -> Self:
        return type(self)(self.entry[rows], self.exit[rows], self.event[rows], self.times)


class RiskSets:
    """One set for each time with an event, in each stratum; in order of stratum, then of time."""

    def __init__(self, ranks: Ranks, strata: Ints | None = None) -> None:
        n, span = len(ranks.exit), len(ranks.times) + 1
        offset = np.zeros(n, dtype=np.int64) if strata is None else strata * span
        self.events = np.flatnonzero(ranks.event)
        keys, self.set_of_event = np.unique((offset + ranks.exit)[self.events], return_inverse=True)
        self.stratum, self.rank = np.divmod(keys, span)
        self.size = len(keys)
        # A row belongs to the sets from `first` up to, but not including, `last`.
        self.first = np.searchsorted(keys, offset + ranks.entry, side="right")
        self.last = np.searchsorted(keys, offset + ranks.exit, side="right")
        self.ever_at_risk = self.first < self.last
        self.sum_events = summing(self.set_of_event, self.size)
        signs = (self.ever_at_risk[:, None] * [-1.0, 1.0]).ravel()
        ends = np.column_stack([self.first, self.last]).ravel()
        self._changes = csc_array((signs, ends, 2 * np.arange(n + 1)), shape=(self.size + 1, n))[1:]
        self._changes.eliminate_zeros()

    def totals(self, values: np.ndarray) -> Floats:
        """For each set, the sum of its rows' values."""
        return np.cumsum((self._changes @ values)[::-1], axis=0)[::-1]

    def accumulated(self, values: Floats) -> Floats:
        """For each row, the sum of its sets' values."""
        return self._changes.T @ np.cumsum(values, axis=0)
