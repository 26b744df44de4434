"""Marshall's empirical Bayes rates: the fewer its people, the nearer a place moves to the overall rate."""

import numpy as np

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.parameters.variables import Prior


def fit_prior(events: Floats, population: Floats) -> Prior:
    """esda's version lets the variance between places go negative, which moves rates past the overall one."""
    if (events < 0).any() or (population < 0).any():
        raise InputError("smoothed() is given a negative count of events or people. Declare such codes as missing.")
    known = np.isfinite(events) & (population > 0)
    if not known.any():
        raise InputError("smoothed() has no row with both events and a population. Check its two arguments.")
    # In a fixed order, so that rounding does not depend on the order of the file.
    order = np.lexsort([events[known], population[known]])
    cases = events[known][order]
    people = population[known][order]
    overall = cases.sum() / people.sum()
    between = np.average((cases / people - overall) ** 2, weights=people) - overall / people.mean()
    return {"mean": float(overall), "variance": max(float(between), 0.0)}


def smooth_rates(events: Floats, population: Floats, prior: Prior) -> Floats:
    people = np.where(population > 0, population, np.nan)
    trust = prior["variance"] / (prior["variance"] + prior["mean"] / people) if prior["variance"] else 0
    return prior["mean"] + trust * (events / people - prior["mean"])
