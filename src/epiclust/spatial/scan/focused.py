"""Whether risk is raised near a source that was named in advance, and whether the data could show it."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.dispersion import Dispersion, measure_dispersion
from epiclust.spatial.scan.null_maps import NullMaps, monte_carlo_p

SIGNIFICANCE = 0.05
RISKS_TRIED = (1.1, 1.25, 1.5, 2.0, 3.0, 5.0, 10.0)
ENOUGH_POWER = 0.8
NEXT_TO_NO_POWER = 0.2
_MAPS_FOR_POWER = 200


@dataclass(frozen=True)
class FocusedTest:
    """`observed` and `expected` are within the half distance. `z` is the score in standard errors, and p is one-sided.

    `powers` holds, for each relative risk at the source in RISKS_TRIED, the chance that `p_overdispersed` would be at
    most 0.05.
    """

    observed: float
    expected: float
    z: float
    p: float
    p_overdispersed: float
    dispersion: Dispersion
    powers: tuple[float, ...]

    @property
    def power_at_double(self) -> float:
        return self.powers[RISKS_TRIED.index(2.0)]

    @property
    def has_next_to_no_power(self) -> bool:
        return self.power_at_double < NEXT_TO_NO_POWER

    @property
    def detectable_risk(self) -> float | None:
        """The least risk tried that would be found four times in five."""
        return next((risk for risk, power in zip(RISKS_TRIED, self.powers, strict=True) if power >= ENOUGH_POWER), None)


def focused_test(distances: Floats, counts: Counts, half_distance: float, simulations: int, seed: int) -> FocusedTest:
    """The score test of Waller and of Lawson, against an excess risk that halves with every `half_distance`."""
    if distances.shape != (len(counts.cases),) or not (distances >= 0).all():
        raise InputError("Every place needs a distance from the source. Exclude those without a location first.")
    if not 0 < half_distance < np.inf:
        raise InputError(f"The distance over which exposure halves is {half_distance}. Give a distance above 0.")
    order = counts.order_by(distances)
    counts = counts.over_space().summed(order, np.arange(len(order)))
    exposure = 0.5 ** (distances[order] / half_distance)
    is_near = distances[order] <= half_distance
    dispersion = measure_dispersion(counts)
    maps = NullMaps(counts, seed)

    def score(cases: Floats, expected: Floats = maps.expected) -> float:
        """Rounded, so that maps which differ only in the order of a sum are tied."""
        return round(float(exposure @ (cases - expected)[:, 0]), 9)

    def power_at(risk: float, null: Floats) -> float:
        risks = 1 + (risk - 1) * exposure
        numbers = range(simulations, simulations + _MAPS_FOR_POWER)
        scores = [score(maps.uneven(number, dispersion, risks)) for number in numbers]
        return float(np.mean([monte_carlo_p(one, null) <= SIGNIFICANCE for one in scores]))

    even = uneven = np.array([score(maps.even(number)) for number in range(simulations)])
    if dispersion.is_evident:
        uneven = np.array([score(maps.uneven(number, dispersion)) for number in range(simulations)])
    found = score(counts.observed, counts.expected)
    p = monte_carlo_p(found, even)
    return FocusedTest(
        observed=float(counts.observed[is_near].sum()),
        expected=float(counts.expected[is_near].sum()),
        z=float(found / even.std()) if even.std() > 0 else 0.0,
        p=p,
        p_overdispersed=max(p, monte_carlo_p(found, uneven)),
        dispersion=dispersion,
        powers=tuple(power_at(risk, uneven) for risk in RISKS_TRIED),
    )
