"""Rates from counts in areas."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError
from epiclust.estimate.regression import two_sided
from epiclust.estimate.survey import critical_value


@dataclass(frozen=True, kw_only=True)
class RateCounts:
    """`counts` is (middle, low, high) × (events, population) × rows, by where suppressed values are put."""

    name: str
    label: str
    year: int | None
    per: float
    sources: list[str]
    counts: Floats

    @property
    def title(self) -> str:
        return self.label if self.year is None else f"{self.label}, {self.year}"


def usable_counts(events: Floats, population: Floats) -> np.ndarray:
    """Which areas have both a count and someone at risk."""
    if (events < 0).any() or (population < 0).any():
        raise InputError("A count of events or people is negative. Declare such codes as missing.")
    return np.isfinite(events) & np.isfinite(population) & (population > 0)


def group_rates(events: Floats, population: Floats, groups: Ints, reference: int) -> pd.DataFrame:
    """For every group, its rate with an exact Poisson interval, and its ratio to the reference's.

    The columns are `areas`, `events`, `population`, `rate`, `low`, `high`, `ratio`, `ratio_low`,
    `ratio_high` and `p`. The ratio's interval comes from the scatter between each group's areas, and is
    never narrower than Poisson counts allow. It needs two areas and an event in both groups.
    """
    size = int(groups.max()) + 1
    kept = usable_counts(events, population) & (groups >= 0)
    events, population, groups = events[kept], population[kept], groups[kept]
    areas = np.bincount(groups, minlength=size)
    total, at_risk = np.bincount(groups, events, size), np.bincount(groups, population, size)
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = total / at_risk
        low = np.where(total > 0, gammaincinv(total, 0.025), 0) / at_risk
        high = np.where(areas > 0, gammaincinv(total + 1, 0.975) / at_risk, np.nan)
        # An area pulls the rate towards itself by its share of the people, which shrinks its residual.
        squares = (events - rate[groups] * population) ** 2 / (1 - population / at_risk[groups])
        variance = np.maximum(np.bincount(groups, squares, size), total) / total**2
        variance[areas < 2] = np.nan
        both = variance + variance[reference]
        both[reference] = np.nan
        # Welch and Satterthwaite's degrees of freedom, from the effective number of areas.
        parts = variance**2 / np.maximum(at_risk**2 / np.bincount(groups, population**2, size) - 1, 1)
        freedom = both**2 / (parts + parts[reference])
        ratio = rate / (rate[reference] or np.nan)
        factor = np.exp(critical_value(freedom) * np.sqrt(both))
        columns = {
            "areas": areas,
            "events": total,
            "population": at_risk,
            "rate": rate,
            "low": low,
            "high": high,
            "ratio": ratio,
            "ratio_low": ratio / factor,
            "ratio_high": ratio * factor,
            "p": two_sided(np.log(ratio) / np.sqrt(both), freedom),
        }
    return pd.DataFrame(columns)


def rates_by_group(rate: RateCounts, index: Ints, keys: list[str], reference: int, tested: bool) -> pd.DataFrame:
    table, at_low, at_high = (group_rates(events, people, index, reference) for events, people in rate.counts)
    table.insert(1, "areas_without_denominator", np.bincount(index) - table["areas"])
    table[["rate", "low", "high"]] *= rate.per
    if not np.array_equal(rate.counts[1], rate.counts[2], equal_nan=True):
        table["rate_at_lower_bounds"] = at_low["rate"] * rate.per
        table["rate_at_upper_bounds"] = at_high["rate"] * rate.per
    if not tested:
        table[["ratio_low", "ratio_high", "p"]] = np.nan
    about = {
        "outcome": rate.label,
        "year": pd.array([rate.year] * len(table), dtype="Int64"),
        "per": rate.per,
        "cluster": keys,
        "clustered_on": not tested,
    }
    return pd.concat([pd.DataFrame(about), table], axis=1)
