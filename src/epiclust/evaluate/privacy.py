"""What may be shown of people: no count of 1 to 4, and none that subtraction from a total gives away."""

import numpy as np

from epiclust.arrays import Ints

SMALLEST_COUNT = 5


def is_small(counts: np.ndarray | int) -> np.ndarray:
    return (np.asarray(counts) > 0) & (np.asarray(counts) < SMALLEST_COUNT)


def count_text(count: int, total: int | None, private: bool) -> str:
    """A count for a sentence, in words where it or the rest of the total is small."""
    if private and is_small(count):
        return f"fewer than {SMALLEST_COUNT}"
    return "nearly all" if private and total is not None and is_small(total - count) else f"{count:,}"


def groups_to_pool(sizes: Ints) -> np.ndarray:
    """The small groups, and as many of the next smallest as make their sum large enough to show."""
    pooled = is_small(sizes)
    for group in np.argsort(sizes, kind="stable"):
        if is_small(sizes[pooled].sum()):
            pooled[group] = True
    return pooled


def cells_to_hide(counts: Ints) -> np.ndarray:
    """Which cells of a table (levels × groups) to hide, with one more column for the levels' totals.

    The hidden cells form a block of at least two levels and two groups whose row and column sums are not
    small. Any count in it can then be traded against three others without changing a total.
    """
    small = is_small(counts)
    levels, groups, totals = small.sum(axis=1) > 0, small.sum(axis=0) > 0, False
    while small.any():
        block = counts * np.outer(levels, groups)
        thin_groups = groups & ((block.sum(axis=0) < SMALLEST_COUNT) | (levels.sum() < 2))
        thin_levels = levels & ((block.sum(axis=1) < SMALLEST_COUNT) | (groups.sum() < 2))
        if _widen(levels, counts[:, thin_groups].sum(axis=1)) or _widen(groups, counts[thin_levels].sum(axis=0)):
            continue
        if not (thin_levels.any() or thin_groups.any()) or (totals and levels.all()):
            break
        # Nothing in reach can cover it: a level is rare in all, or stands alone in its group.
        if totals and levels.sum() > 1 and not thin_groups.any():
            break
        levels |= totals
        groups[:], totals = True, True
    return np.outer(levels, np.r_[groups, totals])


def _widen(chosen: np.ndarray, offers: Ints) -> bool:
    """Add the line that is not yet hidden and brings the fewest people, if any brings some."""
    candidates = np.flatnonzero(~chosen & (offers > 0))
    if len(candidates):
        chosen[candidates[offers[candidates].argmin()]] = True
    return bool(len(candidates))
