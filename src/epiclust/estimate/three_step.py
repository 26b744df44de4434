"""Outcomes by latent class, corrected for rows put in the wrong class (Bolck, Croon and Hagenaars's weights).

Each row enters once for every class, with a weight that may be negative. Its copies' influences are added up.
"""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.estimate.contrasts import against, alone, group_terms, linearised, rows_of
from epiclust.estimate.follow_up import FollowUp, Ranks, RiskSets
from epiclust.estimate.glm import fit_glm
from epiclust.estimate.inference import Coefficients, Contrasts, Counts, Mask, Sample, complete_rows
from epiclust.estimate.likelihood import maximise
from epiclust.estimate.partial_likelihood import CoxPoint, PartialLikelihood
from epiclust.estimate.regression import RANGES, check_outcome
from epiclust.estimate.survey import Design, critical_value

# Beyond this, the assigned classes say next to nothing of the true ones.
WORST_CONDITION = 1e3
# The share of a risk set's weight by which its classes' totals may fall below zero.
MOST_NEGATIVE = 0.05


@dataclass(frozen=True)
class Membership:
    """`errors[t, s]` is the chance that a member of class t is `assigned` to s.

    `weights[s, t]` is how much a row assigned to s counts towards t. It is None if the errors cannot be undone.
    """

    assigned: Ints
    errors: Floats
    weights: Floats | None

    @classmethod
    def of(cls, design: Design, posteriors: Floats) -> Self:
        """`posteriors` is analysed rows × classes, with NaN for a row that has no class."""
        known = np.isfinite(posteriors).all(axis=1)
        assigned = np.where(known, posteriors.argmax(axis=1), -1)
        joint = (posteriors[known].T * design.row_weights[known]) @ np.eye(posteriors.shape[1])[assigned[known]]
        errors = joint / np.maximum(joint.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        return cls(assigned, errors, np.linalg.inv(errors) if np.linalg.cond(errors) < WORST_CONDITION else None)

    def counts(self, used: Mask, outcome: Floats) -> Counts:
        return Counts.of(used, self.assigned, outcome, len(self.errors))

    def weights_in(self, sample: Sample) -> Floats:
        """Used rows × classes, with the survey's weights; all zero if there is no correction."""
        weights = np.zeros_like(self.errors) if self.weights is None else self.weights
        return sample.weights[:, None] * weights[self.assigned[sample.used]]


@dataclass(frozen=True)
class ClassMeans:
    """By class. The share with a yes-or-no outcome is NaN if the correction takes it outside 0 to 1."""

    mean: Floats
    se: Floats
    low: Floats
    high: Floats
    freedom: float
    counts: Counts


def corrected_means(design: Design, y: Floats, membership: Membership) -> ClassMeans:
    used = complete_rows(design, membership.assigned, y)
    sample, counts = Sample(design, used), membership.counts(used, y)
    weights = membership.weights_in(sample)
    totals = _positive(weights.sum(axis=0))
    mean = y[used] @ weights / totals
    se = np.sqrt(np.diag(sample.covariance(weights * (y[used, None] - mean) / totals)))
    se[sample.within_one_unit(membership.assigned[used], len(mean))] = np.nan
    least, most = (-np.inf, np.inf) if counts.events is None else (0, 1)
    outside = (mean < least) | (mean > most)
    mean[outside] = se[outside] = np.nan
    margin = critical_value(sample.freedom) * se
    low, high = np.clip([mean - margin, mean + margin], least, most)
    return ClassMeans(mean, se, low, high, sample.freedom, counts)


def corrected_contrasts(
    design: Design, y: Floats, membership: Membership, reference: int, *, measure: str, covariates: Floats | None = None
) -> Contrasts:
    """As `compare_groups`, for the true classes. The counts are those of the assigned classes."""
    check_outcome(y, measure)
    used = complete_rows(design, membership.assigned, y, covariates)
    sample, counts = Sample(design, used), membership.counts(used, y)
    weights, size = membership.weights_in(sample), len(counts.rows)
    means = y[used] @ weights / _positive(weights.sum(axis=0))
    least, most = RANGES[measure]
    possible = (means > least) & (means < most)
    if measure != "difference" and counts.events is not None:
        possible &= counts.events > 0
    found = Coefficients.unknown(size)
    if possible[reference]:
        rows, terms = _copies(possible, rows_of(covariates, used))
        contrasts = against(reference, size, terms.shape[1])
        values, influence = fit_glm(terms, y[used][rows], weights[:, possible].ravel(), contrasts, measure)
        influence = influence.reshape(len(weights), -1, size).sum(axis=1)
        rounding = 1e-10 * (np.ptp(y[used]) if measure == "difference" else 1)
        found = linearised(sample, values, influence, alone(sample, membership.assigned, size, reference), rounding)
    return found.contrasts(reference, counts, ratios=measure != "difference")


def corrected_hazard_ratios(
    design: Design, follow_up: FollowUp, membership: Membership, reference: int, *, covariates: Floats | None = None
) -> Contrasts:
    """As `fit_cox`, for the true classes. The counts are of the assigned classes, and of the events that were used."""
    used = complete_rows(design, membership.assigned, covariates) & follow_up.observed
    sample = Sample(design, used)
    weights = membership.weights_in(sample)
    ranks = _without_thin_risk_sets(follow_up.take(used).ranked(), weights)
    event = np.zeros(len(used))
    event[used] = ranks.event
    counts = membership.counts(used, event)
    events, size = cast(Ints, counts.events), len(counts.rows)
    if events.any() and not events[reference]:
        reference = int(events.argmax())
    possible = (events > 0) & (ranks.event @ weights > 0) & (weights.sum(axis=0) > 0)
    found = Coefficients.unknown(size)
    if possible[reference]:
        rows, terms = _copies(possible, rows_of(covariates, used))
        copies = int(possible.sum())
        likelihood = PartialLikelihood(terms, ranks.take(rows), weights[:, possible].ravel(), copies=copies)
        with np.errstate(all="ignore"):
            maximum = maximise(likelihood)
        if maximum:
            values, bread = maximum.contrasts(against(reference, size, terms.shape[1]))
            influence = maximum.likelihood.scores(cast(CoxPoint, maximum.point), bread)
            influence = influence.reshape(-1, copies, size).sum(axis=1)
            found = linearised(sample, values, influence, alone(sample, membership.assigned, size, reference))
    return found.contrasts(reference, counts, ratios=True)


def _positive(totals: Floats) -> Floats:
    return np.where(totals > 0, totals, np.nan)


def _copies(classes: Mask, covariates: Floats) -> tuple[Ints, Floats]:
    """Each row once for each of `classes`: the row that a copy is of, and its terms."""
    rows = np.repeat(np.arange(len(covariates)), classes.sum())
    return rows, group_terms(np.tile(np.flatnonzero(classes), len(covariates)), len(classes), covariates[rows])


def _without_thin_risk_sets(ranks: Ranks, weights: Floats) -> Ranks:
    """Censors the events at times when negative weights could outweigh the rest of the risk set.

    The rule looks only at who is at risk, never at who fails, so it biases nothing.
    """
    sets = RiskSets(ranks)
    totals = sets.totals(weights)
    sound = np.maximum(-totals, 0).sum(axis=1) <= MOST_NEGATIVE * totals.sum(axis=1)
    event = ranks.event.copy()
    event[sets.events] = sound[sets.set_of_event]
    return replace(ranks, event=event)
