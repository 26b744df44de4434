"""Rates made comparable between places whose people differ in age or sex. All intervals are 95%."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from epiclust.arrays import Floats
from epiclust.errors import InputError


@dataclass(frozen=True)
class Ratios:
    """Observed over expected, with Garwood's exact interval. NaN where nothing is expected or known."""

    ratio: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class DirectRates:
    """For each person, with Fay and Feuer's gamma interval. NaN for a place with an unknown count, or nobody."""

    crude: Floats
    rate: Floats
    low: Floats
    high: Floats


def exact_ratios(observed: Floats, expected: Floats) -> Ratios:
    """With the population as `expected`, these are crude rates."""
    divisor = np.where(expected > 0, expected, np.nan)
    low = np.where(observed == 0, 0, gammaincinv(observed, 0.025))
    return Ratios(observed / divisor, low / divisor, gammaincinv(observed + 1, 0.975) / divisor)


def direct_rates(events: Floats, population: Floats, standard: Floats) -> DirectRates:
    """From places × strata, and the standard's people in each stratum. A stratum with nobody in it adds nothing."""
    standard = np.asarray(standard, dtype=np.float64)
    if standard.shape != events.shape[1:] or not (standard >= 0).all() or not 0 < standard.sum() < np.inf:
        raise InputError(f"The standard population needs a number, 0 or more, for each of {events.shape[1]} strata.")
    if (events < 0).any() or (population < 0).any():
        raise InputError("A count of events or people is negative. Declare such codes as missing.")
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = np.where(population == 0, 0, standard / standard.sum() / population)
        weights[~weights.any(axis=1)] = np.nan
        rate = (weights * events).sum(axis=1)
        variance = (weights**2 * events).sum(axis=1)
        heaviest = weights.max(axis=1)
        return DirectRates(
            crude=np.where(np.isnan(rate), np.nan, events.sum(axis=1) / population.sum(axis=1)),
            rate=rate,
            low=np.where(rate == 0, 0, gamma_quantile(rate, variance, 0.025)),
            high=gamma_quantile(rate + heaviest, variance + heaviest**2, 0.975),
        )


def gamma_quantile(mean: Floats, variance: Floats, probability: float) -> Floats:
    return gammaincinv(mean**2 / variance, probability) * variance / mean
