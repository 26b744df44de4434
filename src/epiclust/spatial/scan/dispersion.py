"""How much more counts vary than their model allows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from epiclust.arrays import Floats
from epiclust.spatial.scan.counts import Counts

# Lenient, since to overlook extra variation is the worse mistake.
EVIDENT_BELOW = 0.1


@dataclass(frozen=True)
class Dispersion:
    """`ratio` is the variance of the places' counts over the model's, and `p` tests it against 1, one-sided.

    `between_places` is the variance of the places' relative risks, and `between_periods` that of a place's risk from
    one period to another. Each is 0 unless it is evident.
    """

    ratio: float
    p: float
    between_places: float
    between_periods: float

    @property
    def is_evident(self) -> bool:
        return self.between_places > 0 or self.between_periods > 0


def measure_dispersion(counts: Counts) -> Dispersion:
    """Clusters count towards it, so a test that allows for it errs on the side of caution."""
    _, _, between_periods = _within_rows(counts.observed, counts.expected, counts.tested)
    cases, expected, tested = (values.sum(axis=1)[None] for values in (counts.observed, counts.expected, counts.tested))
    ratio, p, of_totals = _within_rows(cases, expected, tested)
    if between_periods:
        # What varies from period to period does not wholly average out of a place's total.
        squares = (counts.expected**2).sum(axis=1)
        of_totals -= between_periods * (squares / np.where(expected > 0, expected, 1)).sum() / expected.sum()
    return Dispersion(ratio, p, max(float(of_totals), 0.0), between_periods)


def _within_rows(cases: Floats, expected: Floats, tested: Floats) -> tuple[float, float, float]:
    """The variance ratio, its p and the variance of risk, given each row's total, after Potthoff and Whittinghill.

    Pearson's statistic would be thrown by one case where next to none is expected.
    """
    totals = cases.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = expected / expected.sum(axis=1, keepdims=True)
        mean = share * totals
        per_person = np.where(tested > 0, 1 / tested, 0)
        chance = mean * per_person
        variance = mean * (1 - chance)
        used = (variance > 1e-12) & (totals > 1) & (per_person < 1)
        surplus = ((cases - mean) ** 2 - (1 - 2 * chance) * (cases - mean)) / variance - 1 + share * (1 - per_person)
        per_variance = mean**2 / variance * (1 - per_person) * (1 - share) * (1 - 1 / totals)
    freedom = ((1 - per_person) * (1 - share))[used].sum()
    if freedom < 1e-9:
        return 1.0, 1.0, 0.0
    excess = surplus[used].sum()
    p = float(ndtr(-excess / np.sqrt(2 * freedom)))
    risk_variance = excess / per_variance[used].sum() if p < EVIDENT_BELOW else 0.0
    return max(float(1 + excess / freedom), 0.0), p, float(risk_variance)
