"""From a rate's events and people to the counts that are scanned, and to each place's figures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from epiclust.arrays import Floats
from epiclust.estimate.count_regression import adjusted_expected
from epiclust.estimate.long_rates import Cube
from epiclust.estimate.ranking import rank_places
from epiclust.estimate.standardised import direct_rates, exact_ratios
from epiclust.spatial.scan.counts import MOST_TESTED, Counts, Model

LARGE_SHARE = 0.1
YEARS_DIFFER_BELOW = 0.001


def model_for(cubes: Sequence[Cube]) -> Model:
    """Bernoulli's where the events are a large share of a number of people that they never exceed.

    `cubes` are the years of one rate, which get one model.
    """
    events = np.concatenate([cube.events.ravel() for cube in cubes])
    people = np.concatenate([cube.population.ravel() for cube in cubes])
    known = np.isfinite(events + people) & (people > 0)
    events = events[known]
    people = people[known]
    are_people = (people % 1 == 0).all() and (events <= people).all() and people.sum() < MOST_TESTED
    return "bernoulli" if are_people and events.sum() >= LARGE_SHARE * people.sum() > 0 else "poisson"


def years_differ(cube: Cube) -> bool:
    """By Pearson's test of the whole map's yearly totals."""
    counts = Counts.of(cube.events[0], cube.population[0])
    observed, expected = counts.observed.sum(axis=0), counts.expected.sum(axis=0)
    used = expected > 0
    statistic = ((observed - expected)[used] ** 2 / expected[used]).sum()
    return bool(used.sum() > 1 and chdtrc(used.sum() - 1, statistic) < YEARS_DIFFER_BELOW)


def counts_at_bounds(cube: Cube, model: Model, adjust_for_time: bool, covariates: Mapping[str, Floats]) -> list[Counts]:
    """Only the middle, unless a value is suppressed."""
    bounds = range(len(cube.events) if _suppressed(cube).any() else 1)
    counts = [Counts.of(cube.events[at], cube.population[at], model, adjust_for_time=adjust_for_time) for at in bounds]
    return [_adjusted(one, covariates) for one in counts] if covariates else counts


def _adjusted(counts: Counts, covariates: Mapping[str, Floats]) -> Counts:
    expected = counts.expected.sum(axis=1)
    factors = adjusted_expected(counts.observed.sum(axis=1), expected, covariates) / np.where(expected > 0, expected, 1)
    adjusted = Counts.of(counts.observed, counts.expected * factors[:, None], adjust_for_time=counts.adjust_for_time)
    return replace(adjusted, cases_left_out=adjusted.cases_left_out + counts.cases_left_out)


def _suppressed(cube: Cube) -> np.ndarray:
    return ((cube.events[1] < cube.events[2]) | (cube.population[1] < cube.population[2])).any(axis=(1, 2))


def place_table(cube: Cube, counts: Counts, per: float, seed: int) -> pd.DataFrame:
    """The smoothed rate is the smoothed ratio times the whole map's rate, and so is adjusted as the ratio is."""
    is_known = counts.at_risk.any(axis=(1, 2))
    people = np.where(np.isnan(cube.events[0]), 0, np.nan_to_num(cube.population[0])).sum(axis=(1, 2))
    events, expected, people = (
        np.where(is_known, values, np.nan)
        for values in (counts.observed.sum(axis=1), counts.expected.sum(axis=1), people)
    )
    ratios = exact_ratios(events, expected)
    table = pd.DataFrame({"events": events, "population": people, "crude_rate": per * events / people})
    table = table.assign(expected=expected, **vars(ratios), suppressed=_suppressed(cube))
    ranking = rank_places(events, expected, seed)
    overall = per * np.nansum(events) / (np.nansum(people) or 1)
    ranked = {"smoothed_ratio": "risk", "smoothed_low": "low", "smoothed_high": "high", "excess": "excess"}
    ranked |= {"rank": "rank", "rank_low": "rank_low", "rank_high": "rank_high", "chance_in_top_tenth": "top_chance"}
    table = table.assign(**{column: getattr(ranking, field) if ranking else np.nan for column, field in ranked.items()})
    return table.assign(smoothed_rate=table["smoothed_ratio"] * overall)


def standardised_columns(cube: Cube, groups: list[str], standard: Floats, per: float) -> dict[str, Floats]:
    """Directly standardised over the age `groups`, with the years and the other strata pooled."""
    of_group = np.array(cube.ages)[:, None] == np.array(groups)
    events, people = (values[0].sum(axis=1) @ of_group for values in (cube.events, cube.population))
    found = direct_rates(events, people, standard)
    return {
        "standardised_rate": per * found.rate,
        "standardised_low": per * found.low,
        "standardised_high": per * found.high,
    }
