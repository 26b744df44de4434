"""Populations between censuses, and the standard population for age."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError, listing

# The 2000 US standard million in 19 groups, by each group's first age: the Census Bureau's projection for 2000
# (report P25-1130), as the National Cancer Institute's SEER programme tabulates it.
_US_2000_AGES = (0, 1, *range(5, 90, 5))
_US_2000_MILLION = (
    *(13_818, 55_317, 72_533, 73_032, 72_169, 66_478, 64_529, 71_044, 80_762, 81_851),
    *(72_118, 62_716, 48_454, 38_793, 34_264, 31_773, 26_999, 17_842, 15_508),
)


def person_years(census_years: Ints, populations: Floats, years: Ints) -> Floats:
    """From places × censuses (× strata) to the time lived in each of the `years`, day by day.

    Counts are of 1 July. The population runs straight between them, and stays level before the first and after the
    last. NaN is a census that a cell lacks.
    """

    def day(years: np.ndarray, month: int) -> Ints:
        months = (np.asarray(years, dtype=np.int64) - 1970) * 12 + month - 1
        return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)

    noons = [np.arange(first, end) + 0.5 for first, end in zip(day(years, 1), day(years, 13), strict=True)]

    def lived(known: Floats, values: Floats) -> Floats:
        return np.array([np.interp(days, day(known, 7), values).sum() for days in noons]) / 365.25

    return _from_censuses(census_years, populations, lived)


def _from_censuses(
    census_years: np.ndarray, populations: Floats, series_of: Callable[[Floats, Floats], Floats]
) -> Floats:
    """`series_of` is linear in the census counts, so it is called once for each census and not for each cell."""
    census_years = np.asarray(census_years, dtype=np.float64)
    if len(np.unique(census_years)) < len(census_years):
        raise InputError("A census year is given twice. Give one population for each place, year and stratum.")
    order = np.argsort(census_years)
    by_cell = np.moveaxis(np.asarray(populations, dtype=np.float64)[:, order], 1, -1)
    series = by_cell.reshape(-1, len(order))
    result = np.tile(series_of(census_years[order], np.full(len(order), np.nan)), (len(series), 1))
    patterns, pattern_of = np.unique(np.packbits(~np.isnan(series), axis=1), axis=0, return_inverse=True)
    for pattern, bits in enumerate(patterns):
        known = np.flatnonzero(np.unpackbits(bits))
        if len(known):
            weights = [series_of(census_years[order][known], unit) for unit in np.eye(len(known))]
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
