"""A canonical form for weighted rows, so that results do not depend on the order of the input."""

from itertools import pairwise

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.compiled import kernel
from epiclust.errors import InputError

TOO_FAR_APART = "Squared distances between the rows are too large to hold. Scale the features."
_WORK_IN_BLOCK = 15_000_000
_MOST_BLOCKS = 64


def plain(values: np.ndarray) -> Floats:
    """The values in the one layout that kernels are compiled for, copied only if need be."""
    return np.require(values, np.float64, ["C", "W", "E"])


def pass_work(x: Floats, centres: int) -> int:
    """Roughly the operations in comparing every row with every centre."""
    return len(x) * (x.shape[1] + 4) * (centres + 8)


def row_blocks(x: Floats, centres: int) -> list[slice]:
    """Blocks of rows that are each worth a thread. A power of two shares out evenly."""
    worthwhile = min(max(pass_work(x, centres) // _WORK_IN_BLOCK, 1), _MOST_BLOCKS)
    count = 1 << (worthwhile.bit_length() - 1)
    return [slice(*ends) for ends in pairwise(len(x) * block // count for block in range(count + 1))]


@kernel
def _precedes(a: float, b: float) -> bool:
    return a < b or (np.isnan(b) and not np.isnan(a))


@kernel
def _sort_ties(x: Floats, order: Ints, first: np.ndarray) -> None:
    """Sort each run of `order` by the columns after the first, and mark where the runs now begin.

    A three-way quicksort, which passes to the next column within the rows that equal the pivot.
    """
    pending = np.empty((len(order) // 2 + 1, 3), np.int64)
    count, start = 0, 0
    for stop in range(1, len(order) + 1):
        if stop == len(order) or first[stop]:
            if stop - start > 1:
                pending[count, 0], pending[count, 1], pending[count, 2] = start, stop, 1
                count += 1
            start = stop
    scramble = 1
    while count:
        count -= 1
        start, stop, column = pending[count, 0], pending[count, 1], pending[count, 2]
        if column == x.shape[1]:
            continue
        scramble = scramble * 48271 % 2147483647
        pivot = x[order[start + scramble % (stop - start)], column]
        low, at, high = start, start, stop
        while at < high:
            row = order[at]
            if _precedes(pivot, x[row, column]):
                high -= 1
                order[at], order[high] = order[high], row
                continue
            if _precedes(x[row, column], pivot):
                order[at], order[low] = order[low], row
                low += 1
            at += 1
        for begin, end, key in ((start, low, column), (low, high, column + 1), (high, stop, column)):
            if end > begin:
                first[begin] = True
            if end > begin + 1:
                pending[count, 0], pending[count, 1], pending[count, 2] = begin, end, key
                count += 1


def _sorted_runs(x: Floats) -> tuple[Ints, np.ndarray]:
    """A lexicographic order of the rows, and which places in it begin a run of identical rows."""
    leading = np.ascontiguousarray(x[:, 0])
    order = np.argsort(leading)
    leading = leading[order]
    first = np.ones(len(x), dtype=bool)
    first[1:] = (leading[1:] != leading[:-1]) & ~np.isnan(leading[:-1])
    if not first.all():
        _sort_ties(plain(x), order, first)
    return order, first


def canonical_order(x: Floats) -> Ints:
    """The stable permutation that sorts rows lexicographically, NaN last. Rescaling does not change it."""
    order, first = _sorted_runs(x)
    return order if first.all() else np.sort(np.cumsum(first) * len(x) + order) % len(x)


def distinct_rows(x: Floats, weights: Floats) -> tuple[Floats, Floats, Ints]:
    """The distinct rows in canonical order, their summed weights, and each input row's place among them."""
    order, first = _sorted_runs(x)
    place = np.empty(len(x), dtype=np.int64)
    place[order] = np.cumsum(first) - 1
    rows = x.take(order[first], axis=0)
    if len(rows) == len(x) or (weights == np.rint(weights)).all():
        return rows, plain(np.bincount(place, weights)), place
    # The rounding of a sum depends on the order of its terms.
    by_weight = np.argsort(weights)
    return rows, plain(np.bincount(place[by_weight], weights[by_weight])), place


def weighted_rows(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct rows that have weight, in canonical order, and their summed weights."""
    rows, totals, _ = distinct_rows(plain(x), weights)
    return with_weight(rows, totals)


def with_weight(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The rows whose weight is above zero, and their weights."""
    kept = weights > 0
    if not kept.any():
        raise InputError("Every row has a weight of zero. Give some rows a positive weight.")
    return (plain(x), plain(weights)) if kept.all() else (plain(x[kept]), plain(weights[kept]))
