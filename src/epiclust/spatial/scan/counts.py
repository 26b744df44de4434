"""Cases and people at risk, and the counts that are expected of them if place makes no difference."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError

Model = Literal["poisson", "bernoulli"]
MOST_TESTED = 10**9  # the limit of NumPy's hypergeometric draws


@dataclass(frozen=True)
class Counts:
    """Both arrays are places × periods × strata. Make one with `Counts.of`.

    Each stratum has a rate of its own, and with `adjust_for_time` one in each period.
    """

    cases: Floats
    at_risk: Floats
    model: Model
    adjust_for_time: bool
    cases_left_out: float

    @classmethod
    def of(cls, cases: Floats, at_risk: Floats, model: Model = "poisson", *, adjust_for_time: bool = False) -> Self:
        """From arrays by place, and then optionally by period and by stratum.

        `at_risk` is people, person-time or expected counts (Poisson), or cases plus controls (Bernoulli).
        A cell with NaN is left out, as is a place in a period in which nobody is at risk there.
        """
        try:
            cases = np.asarray(cases, dtype=np.float64)
            at_risk = np.asarray(at_risk, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"A count is not a number ({error}). Give NaN for one that is unknown.") from None
        _check(cases, at_risk, model)
        shape = (*cases.shape, 1, 1)[:3]
        given = np.nansum(cases)
        known = ~np.isnan(cases + at_risk)
        at_risk = np.where(known, at_risk, 0).reshape(shape)
        cases = np.where(known, cases, 0).reshape(shape)
        pooled = (0,) if adjust_for_time else (0, 1)
        # An estimated population can be 0 in a stratum that has a case. A number of people tested cannot.
        cases *= at_risk.any(axis=pooled, keepdims=True) if model == "poisson" else at_risk > 0
        has_rate = cases.any(axis=pooled, keepdims=True)
        cases *= (at_risk * has_rate).any(axis=2, keepdims=True)
        return cls(cases, at_risk, model, adjust_for_time, round(float(given - cases.sum()), 6))

    @property
    def periods(self) -> int:
        return self.cases.shape[1]

    @cached_property
    def observed(self) -> Floats:
        """Places × periods."""
        return self.cases.sum(axis=2)

    @cached_property
    def expected(self) -> Floats:
        """Places × periods, by indirect standardisation."""
        pooled = (0,) if self.adjust_for_time else (0, 1)
        people = self.at_risk.sum(axis=pooled, keepdims=True)
        rates = self.cases.sum(axis=pooled, keepdims=True) / np.where(people > 0, people, 1)
        return (self.at_risk * rates).sum(axis=2)

    @cached_property
    def tested(self) -> Floats:
        """Places × periods. Zeros in the Poisson model, which has no controls."""
        return self.at_risk.sum(axis=2) if self.model == "bernoulli" else np.zeros_like(self.observed)

    def over_space(self) -> Self:
        """The same counts as one period, with the same adjustments."""
        if self.adjust_for_time:
            shape = (len(self.cases), 1, -1)
            return replace(self, cases=self.cases.reshape(shape), at_risk=self.at_risk.reshape(shape))
        return replace(
            self, cases=self.cases.sum(axis=1, keepdims=True), at_risk=self.at_risk.sum(axis=1, keepdims=True)
        )

    def order_by(self, keys: Floats) -> Ints:
        """An order of the places that does not depend on the order of rows: by `keys`, and then by the counts."""
        return np.lexsort(np.column_stack([keys, self.observed, self.at_risk.sum(axis=2)]).T[::-1])

    def summed(self, order: Ints, starts: Ints) -> Self:
        """The places in `order`, with the run that begins at each of `starts` made one place."""
        return replace(
            self, cases=np.add.reduceat(self.cases[order], starts), at_risk=np.add.reduceat(self.at_risk[order], starts)
        )


def _check(cases: Floats, at_risk: Floats, model: Model) -> None:
    if model not in ("poisson", "bernoulli"):
        raise InputError(f"There is no model '{model}'. Use 'poisson' or 'bernoulli'.")
    if cases.shape != at_risk.shape or not 1 <= cases.ndim <= 3:
        raise InputError(
            f"The cases have the shape {cases.shape} and the population {at_risk.shape}. "
            "Give both by place, and then optionally by period and by stratum."
        )
    if any(((values < 0) | np.isinf(values)).any() for values in (cases, at_risk)):
        raise InputError("A count of cases or people is negative or infinite. Declare such codes as missing.")
    if model == "bernoulli" and ((cases > at_risk) & (at_risk > 0)).any():
        raise InputError("A place has more cases than people tested. Count the cases among those tested.")
    if model == "bernoulli" and np.nansum(at_risk) >= MOST_TESTED:
        raise InputError(f"The Bernoulli model takes fewer than {MOST_TESTED:,} people. Use the Poisson model.")
    if model == "bernoulli" and (np.abs(at_risk - np.rint(at_risk)) > 1e-6).any():
        raise InputError("The Bernoulli model needs whole numbers of people. Round them, or use the Poisson model.")
