"""Cox's partial likelihood, with weights, delayed entry and Efron's rule for ties."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.estimate.follow_up import Ranks, RiskSets
from epiclust.estimate.inference import summing
from epiclust.estimate.likelihood import DRIFTING, SAME_DRIFT, Point


@dataclass(frozen=True)
class CoxPoint(Point):
    """`risk` is each row's weight times its relative hazard. The others have a row for each factor."""

    risk: Floats
    hazard: Floats
    means: Floats


class PartialLikelihood:
    """A time with d events gives d factors. From the j-th, j/d of the risk of those d rows has been taken away.

    With `copies`, each person has that many rows, which do not count as tied with one another.
    """

    def __init__(
        self, terms: Floats, ranks: Ranks, weights: Floats, *, strata: Ints | None = None, copies: int = 1
    ) -> None:
        self.terms = terms
        self.ranks = ranks
        self.weights = weights
        self.strata = strata
        self.copies = copies
        self.sets = sets = RiskSets(ranks, strata)
        self.width = terms.shape[1]
        self._event_weights = weights[sets.events]
        self._event_terms = terms[sets.events]
        self.mass = float(np.abs(self._event_weights).sum())
        self._ties = -(-np.bincount(sets.set_of_event) // copies)
        self._set = np.repeat(np.arange(sets.size), self._ties)
        self._sum_factors = summing(self._set, sets.size)
        place = np.arange(len(self._set)) - (np.cumsum(self._ties) - self._ties)[self._set]
        self._taken = place / self._ties[self._set]
        self._factor_weights = (sets.sum_events @ self._event_weights / self._ties)[self._set]

    def at(self, coefficients: Floats) -> CoxPoint:
        predictor = self.terms @ coefficients
        risk = self.weights * np.exp(np.where(self.sets.ever_at_risk, predictor, 0))
        total = self._at_risk(risk[:, None])[:, 0]
        means = self._at_risk(risk[:, None] * self.terms) / total[:, None]
        hazard = self._factor_weights / total
        expected = risk * self._exposure(hazard[:, None])[:, 0]
        return CoxPoint(
            coefficients=coefficients,
            value=float(self._event_weights @ predictor[self.sets.events] - self._factor_weights @ np.log(total)),
            gradient=self._event_weights @ self._event_terms - self._factor_weights @ means,
            information=(self.terms.T * expected) @ self.terms - (means.T * self._factor_weights) @ means,
            risk=risk,
            hazard=hazard,
            means=means,
        )

    def information(self, point: CoxPoint, by_set: Floats) -> Floats:
        """The information, with each risk set's part multiplied by its value in `by_set`."""
        scale = by_set[self._set]
        expected = point.risk * self._exposure((scale * point.hazard)[:, None])[:, 0]
        return (self.terms.T * expected) @ self.terms - (point.means.T * (scale * self._factor_weights)) @ point.means

    def scores(self, point: CoxPoint, directions: Floats, by_set: Floats | None = None) -> Floats:
        """Each row's weighted score residual along each column of `directions`; `by_set` as for `information`."""
        sets = self.sets
        by_set = np.ones(sets.size) if by_set is None else by_set
        terms, means = self.terms @ directions, point.means @ directions
        hazard = (by_set[self._set] * point.hazard)[:, None]
        scores = self._exposure(hazard * means)
        scores -= terms * self._exposure(hazard)
        scores *= point.risk[:, None]
        centres = (self._sum_factors @ means / self._ties[:, None])[sets.set_of_event]
        scale = self._event_weights * by_set[sets.set_of_event]
        scores[sets.events] += scale[:, None] * (terms[sets.events] - centres)
        return scores

    def limit(self, step: Floats) -> "PartialLikelihood | None":
        """In the limit, rows are compared only with those that drift as fast: that is, they are strata."""
        drift = np.where(self.sets.ever_at_risk, self.terms @ step, 0)
        if np.ptp(drift) < DRIFTING:
            return None
        old = np.zeros(len(drift), dtype=np.int64) if self.strata is None else self.strata
        order = np.lexsort([drift, old])
        breaks = (np.diff(drift[order]) > SAME_DRIFT) | (np.diff(old[order]) != 0)
        strata = np.zeros_like(old)
        strata[order[1:]] = np.cumsum(breaks)
        if strata.max() == old.max():
            return None
        return PartialLikelihood(self.terms, self.ranks, self.weights, strata=strata, copies=self.copies)

    def _at_risk(self, values: Floats) -> Floats:
        """For each factor, the sum of the values of the rows in it."""
        of_events = self.sets.sum_events @ values[self.sets.events]
        return self.sets.totals(values)[self._set] - self._taken[:, None] * of_events[self._set]

    def _exposure(self, values: Floats) -> Floats:
        """For each row, the sum of the values of the factors that it is in."""
        exposure = self.sets.accumulated(self._sum_factors @ values)
        exposure[self.sets.events] -= (self._sum_factors @ (self._taken[:, None] * values))[self.sets.set_of_event]
        return exposure
