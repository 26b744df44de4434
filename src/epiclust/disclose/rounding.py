"""Figures with no more digits than they are worth."""

import numpy as np
from numpy.typing import ArrayLike

from epiclust.arrays import Floats, Ints
from epiclust.disclose.audit import FEWEST


def unit_for(se: ArrayLike, values: ArrayLike) -> Floats:
    """The largest power of ten within a third of the standard error. Without one, that of the value's second digit."""
    se, sizes = np.asarray(se, dtype=np.float64), np.abs(np.asarray(values, dtype=np.float64))
    worth = np.where(se > 1e-9 * sizes, se / 3, sizes / 10)
    return 10 ** np.floor(np.log10(np.where(worth > 0, worth, 1)))


def unit_above(least: ArrayLike) -> Floats:
    """The smallest of … 0.5, 1, 2, 5, 10 … that is no less."""
    least = np.maximum(np.asarray(least, dtype=np.float64), 1e-300)
    power = 10 ** np.floor(np.log10(least))
    return power * np.select([least <= power, least <= 2 * power, least <= 5 * power], [1, 2, 5], 10)


def rounded(values: ArrayLike, unit: ArrayLike) -> Floats:
    step = np.asarray(unit, dtype=np.float64)
    return np.round(np.asarray(values, dtype=np.float64) / step) * step + 0.0


def significant(values: ArrayLike, digits: int) -> Floats:
    return rounded(values, unit_for(0, values) * 10.0 ** (2 - digits))


def floored(counts: ArrayLike) -> Ints:
    return np.asarray(counts, dtype=np.int64) // FEWEST * FEWEST


def blurred_quantile(values: Floats, share: float) -> float:
    """The mean of the five values round the quantile, which alone would be one person's."""
    first = int(np.clip(round(share * (len(values) - 1)) - FEWEST // 2, 0, len(values) - FEWEST))
    return float(np.partition(values, [first, first + FEWEST - 1])[first : first + FEWEST].mean())
