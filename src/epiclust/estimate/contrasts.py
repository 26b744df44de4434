"""Groups against a reference by linear, quasi-Poisson or logistic regression, with a test across the groups."""

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.estimate.glm import fit_glm
from epiclust.estimate.inference import Coefficients, Contrasts, Counts, Mask, Sample, complete_rows
from epiclust.estimate.regression import check_outcome, standardised
from epiclust.estimate.survey import Design


def compare_groups(
    design: Design, y: Floats, groups: Ints, reference: int, *, measure: str, covariates: Floats | None = None
) -> Contrasts:
    """`measure` is "difference", "ratio" or "odds_ratio". NaN, or a negative group, leaves a row out."""
    check_outcome(y, measure)
    used = complete_rows(design, groups, y, covariates)
    counts = Counts.of(used, groups, y)
    size = len(counts.rows)
    found = Coefficients.unknown(size)
    if counts.rows[reference]:
        sample = Sample(design, used)
        terms = group_terms(groups[used], size, rows_of(covariates, used))
        values, influence = fit_glm(terms, y[used], sample.weights, against(reference, size, terms.shape[1]), measure)
        rounding = 1e-10 * (np.ptp(y[used]) if measure == "difference" else 1)
        found = linearised(sample, values, influence, alone(sample, groups, size, reference), rounding)
    return found.contrasts(reference, counts, ratios=measure != "difference")


def rows_of(covariates: Floats | None, used: Mask) -> Floats:
    """The used rows' covariates, standardised."""
    return np.empty((int(used.sum()), 0)) if covariates is None else standardised(covariates[used])


def group_terms(groups: Ints, size: int, covariates: Floats) -> Floats:
    return np.column_stack([groups[:, None] == np.arange(size), covariates])


def against(reference: int, size: int, width: int) -> Floats:
    """The contrasts of the first `size` coefficients with the reference's."""
    contrasts = np.eye(size, width)
    contrasts[:, reference] -= 1
    return contrasts


def alone(sample: Sample, groups: Ints, size: int, reference: int) -> Mask:
    """The contrasts in which either group lies within one primary unit."""
    within = sample.within_one_unit(groups[sample.used], size)
    return within | within[reference]


def linearised(sample: Sample, values: Floats, influence: Floats, exact: Mask, rounding: float = 1e-10) -> Coefficients:
    covariance = sample.covariance(influence)
    return Coefficients(values, covariance, sample.freedom, exact | (np.diag(covariance) <= rounding**2))
