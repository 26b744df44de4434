"""Populations between censuses, and the standard population for age."""

import re
from collections.abc import Sequence

import numpy as np

from epiclust.arrays import Floats
from epiclust.errors import InputError, listing

# The 2000 US standard million in 19 groups, by each group's first age: the Census Bureau's projection for 2000
# (Day 1996, Current Population Reports P25-1130), as the National Cancer Institute's SEER programme tabulates it.
_US_2000_AGES = (0, 1, *range(5, 90, 5))
_US_2000_MILLION = (
    *(13_818, 55_317, 72_533, 73_032, 72_169, 66_478, 64_529, 71_044, 80_762, 81_851),
    *(72_118, 62_716, 48_454, 38_793, 34_264, 31_773, 26_999, 17_842, 15_508),
)


def interpolate_populations(census_years: Floats, populations: Floats, years: Floats) -> Floats:
    """From places × censuses (× strata) to places × `years` (× strata), along straight lines.

    Before the first census and after the last, the population stays level. NaN is a census that a cell lacks.
    """
    census_years = np.asarray(census_years, dtype=np.float64)
    if len(np.unique(census_years)) < len(census_years):
        raise InputError("A census year is given twice. Give one population for each place, year and stratum.")
    order = np.argsort(census_years)
    by_cell = np.moveaxis(np.asarray(populations, dtype=np.float64)[:, order], 1, -1)
    series = by_cell.reshape(-1, len(order))
    result = np.full((len(series), len(years)), np.nan)
    patterns, pattern_of = np.unique(np.packbits(~np.isnan(series), axis=1), axis=0, return_inverse=True)
    for pattern, bits in enumerate(patterns):
        known = np.flatnonzero(np.unpackbits(bits))
        if len(known):
            weights = [np.interp(years, census_years[order][known], unit) for unit in np.eye(len(known))]
            result[pattern_of == pattern] = series[pattern_of == pattern][:, known] @ weights
    return np.moveaxis(result.reshape(*by_cell.shape[:-1], -1), -1, 1)


def first_age(label: str | float) -> float:
    """Where an age group starts: 0 for "<1" or "under 5", 5 for "5-9" or 5, 85 for "85+", 65 for ">64"."""
    text = str(label).strip().casefold()
    number = re.search(r"\d+(\.\d+)?", text)
    if number is None:
        raise InputError(f"The age group '{label}' names no age. Write groups like '0-4', '5-9' and '85+'.")
    if re.search(r"<|≤|under|less|younger", text):
        return 0.0
    is_exclusive = re.search(r">(?!=)|over|than", text[: number.start()]) and float(number[0]) % 5 == 4
    return float(number[0]) + 1 if is_exclusive else float(number[0])


def us_2000_standard(first_ages: Sequence[float], end: float = np.inf) -> Floats:
    """The standard's people in the age groups that start at `first_ages`, in the order given.

    Each group runs up to the next, and the oldest up to but not including `end`.
    """
    starts = np.asarray(first_ages, dtype=np.float64)
    if len(np.unique(starts)) < len(starts) or starts.max() >= end:
        raise InputError("Two age groups start at the same age, or one starts after the end. Give groups that do not.")
    edges = np.r_[np.sort(starts), end]
    if len(unmatched := edges[~np.isin(edges, (*_US_2000_AGES, np.inf))]):
        raise InputError(
            f"The US 2000 standard has no age group that starts at {listing(f'{age:g}' for age in unmatched)}. "
            "Join groups so that they start at 0, 1, 5, 10 and so on to 85, or give a standard of your own."
        )
    younger = np.cumulative_sum(np.array(_US_2000_MILLION, dtype=np.float64), include_initial=True)
    return np.diff(younger[np.searchsorted(_US_2000_AGES, edges)])[np.searchsorted(edges, starts)]
