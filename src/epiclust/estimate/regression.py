"""What the regressions share: their measures, and an effect with its interval."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError, listing

RANGES = {"difference": (-np.inf, np.inf), "ratio": (0, np.inf), "odds_ratio": (0, 1)}


class Effect(NamedTuple):
    """NaN for what the data cannot tell. For a ratio, `se` is that of its logarithm."""

    estimate: float
    low: float
    high: float
    p: float
    se: float


def odds_ratio(cells: Ints) -> Effect:
    """By Woolf's method, from controls and cases × unexposed and exposed. NaN if a cell is empty."""
    filled = np.where(cells > 0, cells, np.nan).ravel()
    log_odds, se = np.log(filled) @ [1, -1, -1, 1], np.sqrt((1 / filled).sum())
    estimate, low, high = np.exp(log_odds + se * ndtri([0.5, 0.025, 0.975])).tolist()
    return Effect(estimate, low, high, float(two_sided(log_odds / se, np.inf)), float(se))


def two_sided(t: Floats | float, freedom: Floats | float) -> Floats:
    return 2 * stdtr(freedom, -np.abs(t))


def standardised(columns: Floats) -> Floats:
    """Columns with mean 0 and variance 1; a constant one becomes zeros."""
    shifted = columns - columns[0]
    spread = shifted.std(axis=0)
    return (shifted - shifted.mean(axis=0)) / np.where(spread > 0, spread, 1)


def check_outcome(y: Floats, measure: str) -> None:
    if measure not in RANGES:
        raise InputError(f"There is no measure '{measure}'. Use one of {listing(RANGES)}.")
    low, high = RANGES[measure]
    if len(outside := y[(y < low) | (y > high)]):
        raise InputError(
            f"The measure '{measure}' needs an outcome from {low} to {high}, not {outside[0]:g}. "
            "Recode the outcome, or use 'difference'."
        )
