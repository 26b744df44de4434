"""Rates from counts in areas, and odds ratios from cases and controls."""

from typing import Any

import numpy as np
from scipy.special import gammaincinv, ndtri

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError
from epiclust.evaluate.regression import two_sided
from epiclust.evaluate.survey import critical_value


def usable_counts(events: Floats, population: Floats) -> np.ndarray:
    """Which areas have both a count and someone at risk."""
    if (events < 0).any() or (population < 0).any():
        raise InputError("A count of events or people is negative. Declare such codes as missing.")
    return np.isfinite(events) & np.isfinite(population) & (population > 0)


def group_rates(events: Floats, population: Floats, groups: Ints, reference: int) -> list[dict[str, Any]]:
    """For every group, its rate with an exact Poisson interval, and its ratio to the reference's.

    The keys are `group`, `areas`, `events`, `population`, `rate`, `low`, `high`, `ratio`, `ratio_low`,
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
    return [{"group": g} | {name: values[g].item() for name, values in columns.items()} for g in range(size)]


def odds_ratio(case: Floats, exposed: Floats) -> dict[str, Any]:
    """The four counts, and `estimate`, `low`, `high` and `p` by Woolf's method; NaN if a cell is empty."""
    pairs = np.column_stack([case, exposed]).astype(np.float64)
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    if not np.isin(pairs, (0, 1)).all():
        raise InputError("An odds ratio needs a case status and an exposure of 0 or 1. Recode them.")
    cells = np.bincount((pairs @ [2, 1]).astype(np.int64), minlength=4)
    names = ("unexposed_controls", "exposed_controls", "unexposed_cases", "exposed_cases")
    filled = np.where(cells > 0, cells, np.nan)
    log_odds, se = np.log(filled) @ [1, -1, -1, 1], np.sqrt((1 / filled).sum())
    estimate, low, high = np.exp(log_odds + se * ndtri([0.5, 0.025, 0.975])).tolist()
    interval = {"estimate": estimate, "low": low, "high": high, "p": float(two_sided(log_odds / se, np.inf))}
    return dict(zip(names, cells.tolist(), strict=True)) | interval
