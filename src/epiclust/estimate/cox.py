"""Hazard ratios between groups by Cox regression, and a check that hazards are proportional."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.estimate.contrasts import against, alone, group_terms, linearised, rows_of
from epiclust.estimate.follow_up import FollowUp, Ranks, RiskSets
from epiclust.estimate.inference import Coefficients, Contrasts, Counts, JointTest, Sample, complete_rows, joint_test
from epiclust.estimate.likelihood import Maximum, maximise
from epiclust.estimate.partial_likelihood import CoxPoint, PartialLikelihood
from epiclust.estimate.survey import Design


@dataclass(frozen=True)
class CoxModel:
    """The two tests are that hazard ratios stay the same over time: the groups', and those of all the terms."""

    hazard_ratios: Contrasts
    proportional_groups: JointTest
    proportional_overall: JointTest


def fit_cox(
    design: Design | None, follow_up: FollowUp, groups: Ints, reference: int, *, covariates: Floats | None = None
) -> CoxModel:
    """Without a design, the variance is the model's own. NaN, or a negative group, leaves a row out.

    Nothing can be compared with a reference that has no events, so the group with the most then takes its place.
    """
    sampled = design or Design.simple(len(groups))
    used = complete_rows(sampled, groups, covariates) & follow_up.observed
    counts = Counts.of(used, groups, follow_up.event)
    events, size = cast(Ints, counts.events), len(counts.rows)
    maximum = None
    if events.any():
        reference = reference if events[reference] else int(events.argmax())
        sample = Sample(sampled, used)
        terms = group_terms(groups[used], size, rows_of(covariates, used))
        maximum = maximise(PartialLikelihood(terms, follow_up.take(used).ranked(), sample.weights))
    if maximum is None:
        nothing = Coefficients.unknown(size).contrasts(reference, counts, ratios=True)
        return CoxModel(nothing, nothing.test, nothing.test)
    values, bread = maximum.contrasts(against(reference, size, maximum.likelihood.width))
    if design is None:
        found = Coefficients(values, bread.T @ maximum.point.information @ bread, np.inf, np.zeros(size, dtype=bool))
    else:
        influence = maximum.likelihood.scores(cast(CoxPoint, maximum.point), bread)
        found = linearised(sample, values, influence, alone(sample, groups, size, reference))
    trends, covariance = _trends(maximum, None if design is None else sample)
    of_groups = maximum.free < size
    return CoxModel(
        found.contrasts(reference, counts, ratios=True),
        joint_test(trends[of_groups], covariance[np.ix_(of_groups, of_groups)], found.freedom),
        joint_test(trends, covariance, found.freedom),
    )


def _trends(maximum: Maximum[PartialLikelihood], sample: Sample | None) -> tuple[Floats, Floats]:
    """The scores for adding each term times a function of time, and their covariance given the fitted terms."""
    likelihood, point = maximum.likelihood, cast(CoxPoint, maximum.point)
    clock = _share_failed(likelihood.ranks)[likelihood.sets.rank]
    clock -= clock[likelihood.sets.set_of_event].mean()
    free, directions = np.ix_(maximum.free, maximum.free), np.eye(likelihood.width)[:, maximum.free]
    crossed = likelihood.information(point, clock)[free]
    explained = np.linalg.solve(point.information[free], crossed)
    scores = likelihood.scores(point, directions, clock)
    trends = scores.sum(axis=0)
    if sample is None:
        covariance = likelihood.information(point, clock**2)[free] - crossed @ explained
    else:
        scores -= likelihood.scores(point, directions @ explained)
        covariance = sample.covariance(scores)
    # A term that is compared at one time only has no trend, and what is left of its variance is rounding.
    covariance[np.diag(np.diag(covariance) < 1e-12 * np.diag(point.information[free]))] = 0
    return trends, covariance


def _share_failed(ranks: Ranks) -> Floats:
    """By rank, one less the unweighted Kaplan-Meier curve just before that time."""
    sets = RiskSets(ranks)
    surviving = np.cumprod(1 - np.bincount(sets.set_of_event) / sets.totals(np.ones(len(ranks.exit))))
    failed = np.zeros(len(ranks.times) + 1)
    failed[sets.rank[1:]] = 1 - surviving[:-1]
    return failed
