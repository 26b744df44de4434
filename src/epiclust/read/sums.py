"""Finding the rows that are the sum of other rows: of those just above, just below, or in the same group."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from epiclust.arrays import Floats, Ints

Side = Literal["above", "below", "group"]
_ANCHORS = 3


@dataclass(frozen=True)
class Sums:
    """Rows that add up others, all in the same way, in at least one column.

    `spans` counts the rows that each adds up, and `parts` those of them that are above zero. `bits` has a row for
    each, and says for each column how unlikely its match is by chance: 0 where there is none. `exact` is false where
    the match is only to within rounding. `side` says where the rows lie that they add up.
    """

    rows: Ints
    spans: Ints
    parts: Ints
    bits: Floats
    exact: np.ndarray
    side: Side

    def without_overlaps(self, chosen: np.ndarray) -> np.ndarray:
        """Those of the chosen that are not among the rows which another of them adds up."""
        if self.side == "group":
            return chosen
        # From the far end of the runs, so that each total is met before its parts.
        places = self.rows if self.side == "below" else -self.rows
        kept = np.zeros(len(chosen), dtype=bool)
        reached = -np.inf
        for at in np.flatnonzero(chosen)[np.argsort(places[chosen])].tolist():
            if places[at] > reached:
                kept[at], reached = True, places[at] + self.spans[at]
        return kept


@dataclass(frozen=True)
class _Guess:
    """`add` sums a column over the rows that each of `rows` may be the total of."""

    rows: Ints
    add: Callable[[Floats], Floats]
    side: Side


def find_sums(amounts: Floats, groupings: Sequence[Ints]) -> Iterator[Sums]:
    """`amounts` has a row for each column of the table, with 0 for a gap. `groupings` number the rows' groups."""
    is_whole = (amounts % 1 == 0).all(axis=1)
    # Amounts in fifties match as easily as amounts in ones.
    units = np.where(is_whole, np.gcd.reduce(np.clip(amounts, -1e18, 1e18).astype(np.int64), axis=1).clip(1), 0.1)
    for anchor in _anchors(amounts, is_whole):
        values = amounts[anchor]
        for guess in (_above(values), _below(values), *(_largest(values, groups) for groups in groupings)):
            if len(guess.rows):
                yield _tested(guess, amounts, units, values)


def _anchors(amounts: Floats, is_whole: np.ndarray) -> Iterable[int]:
    """The columns to search by: any that holds its own total, and those in which a sum is least often met by chance."""
    usable = np.flatnonzero(amounts.min(axis=1) >= 0)
    peaks = amounts[usable].max(axis=1)
    sums = amounts[usable].sum(axis=1)
    halves = usable[np.abs(2 * peaks - sums) <= 1e-3 * peaks]
    largest = usable[np.lexsort((-peaks, ~is_whole[usable]))]
    return dict.fromkeys([*halves[:_ANCHORS], *largest[:_ANCHORS]])


def _running(values: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(values)])


def _above(values: Floats) -> _Guess:
    running = _running(values)
    slack = 1e-12 * running[-1]
    wanted = running[:-1] - values
    starts = np.searchsorted(running, wanted - slack)
    rows = np.flatnonzero((values > 2 * slack) & (running[starts] <= wanted + slack))

    def add(column: Floats) -> Floats:
        sums = _running(column)
        return sums[rows] - sums[starts[rows]]

    return _Guess(rows, add, "above")


def _below(values: Floats) -> _Guess:
    mirrored = _above(values[::-1])
    return _Guess(len(values) - 1 - mirrored.rows, lambda column: mirrored.add(column[::-1]), "below")


def _largest(values: Floats, groups: Ints) -> _Guess:
    rest = np.bincount(groups, values)[groups] - values
    rows = np.flatnonzero((values > 0) & (np.abs(rest - values) <= 1e-3 * values))
    members = np.flatnonzero(np.isin(groups, groups[rows], kind="table"))

    def add(column: Floats) -> Floats:
        return np.bincount(groups[members], column[members])[groups[rows]] - column[rows]

    return _Guess(rows, add, "group")


def _tested(guess: _Guess, amounts: Floats, units: Floats, anchor: Floats) -> Sums:
    totals = amounts[:, guess.rows].T
    errors = np.abs(np.column_stack([guess.add(column) for column in amounts]) - totals)
    parts = np.column_stack([guess.add((column != 0).astype(np.float64)) for column in amounts])
    exact = errors <= 1e-6 + 1e-9 * np.abs(totals)
    # Published estimates are rounded one by one, so their total may be off by about the root of their number.
    rounding = np.minimum(np.sqrt(parts), 1e-3 * np.abs(totals)) if guess.side == "group" else 0.0
    resolution = np.where(exact, units, 2 * rounding + units)
    # A run may have any length, and each is a chance of a match. One row as large as a whole group is itself rare.
    chances = 1 / np.maximum(parts, 1) if guess.side == "group" else np.maximum(parts, 1)
    bits = np.log2(np.maximum(np.abs(totals) / resolution / chances, 1.1))
    return Sums(
        guess.rows,
        guess.add(np.ones(len(anchor))).astype(np.int64),
        guess.add((anchor > 0).astype(np.float64)).astype(np.int64),
        np.where((exact | (errors <= rounding)) & (totals != 0), bits, 0.0),
        exact,
        guess.side,
    )
