"""An outcome in each group against a reference group, by regression with a design-based variance."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri, stdtr

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError, listing
from epiclust.estimate.survey import Design, Domains, critical_value

RANGES = {"difference": (-np.inf, np.inf), "ratio": (0, np.inf), "odds_ratio": (0, 1)}
MOST_STEPS = 200


class Effect(NamedTuple):
    """NaN for what the data cannot tell. For a ratio, `se` is that of its logarithm."""

    estimate: float
    low: float
    high: float
    p: float
    se: float


def contrast_groups(
    design: Design, y: Floats, groups: Ints, *, reference: int, covariates: Floats | None, measure: str
) -> list[Effect]:
    """Every group against the reference, whose own estimate is 0 or 1, without an interval.

    `measure` is "difference" (linear), "ratio" (quasi-Poisson) or "odds_ratio" (logistic).
    NaN in `y` or `covariates` (n × c) leaves a row out.
    """
    y = np.asarray(y, dtype=np.float64)
    _check_outcome(y, measure)
    size = int(groups.max()) + 1
    covariates = np.empty((len(y), 0)) if covariates is None else covariates
    present = (design.row_weights > 0) & (groups >= 0) & np.isfinite(y) & np.isfinite(covariates).all(axis=1)
    estimate, se = np.full((2, size), np.nan)
    sample = Domains(design, np.zeros_like(groups))
    freedom = sample.coverage(present)[1][0]
    if (present & (groups == reference)).any():
        rows = np.flatnonzero(present)
        terms = np.column_stack([groups[rows, None] == np.arange(size), standardised(covariates[rows])])
        contrasts = np.eye(size, terms.shape[1])
        contrasts[:, reference] -= 1
        estimate, influence = _fit(terms, y[rows], design.row_weights[rows], contrasts, measure)
        se = np.sqrt([sample.variance(np.bincount(rows, one, len(y)))[0] for one in influence])
        # A group inside one unit has no variance of its own, and the sandwich would count it as exact.
        alone = Domains(design, np.maximum(groups, 0)).coverage(present)[0] < 2
        rounding = 1e-10 * (np.abs(y[rows] - y[rows[0]]).max() if measure == "difference" else 1)
        se[alone | alone[reference] | (se <= rounding)] = np.nan
    margin = critical_value(freedom) * se
    bounds = np.array([estimate, estimate - margin, estimate + margin])
    with np.errstate(over="ignore"):
        bounds = bounds if measure == "difference" else np.exp(bounds)
    return [Effect(*figures) for figures in np.column_stack([*bounds, two_sided(estimate / se, freedom), se]).tolist()]


def odds_ratio(cells: Ints) -> Effect:
    """By Woolf's method, from controls and cases × unexposed and exposed. NaN if a cell is empty."""
    filled = np.where(cells > 0, cells, np.nan).ravel()
    log_odds, se = np.log(filled) @ [1, -1, -1, 1], np.sqrt((1 / filled).sum())
    estimate, low, high = np.exp(log_odds + se * ndtri([0.5, 0.025, 0.975])).tolist()
    return Effect(estimate, low, high, float(two_sided(log_odds / se, np.inf)), float(se))


def two_sided(t: Floats | float, freedom: Floats | float) -> Floats:
    return 2 * stdtr(freedom, -np.abs(t))


def standardised(columns: Floats) -> Floats:
    """Columns with mean 0 and variance 1; a constant one becomes zeros."""
    shifted = columns - columns[0]
    spread = shifted.std(axis=0)
    return (shifted - shifted.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _check_outcome(y: Floats, measure: str) -> None:
    if measure not in RANGES:
        raise InputError(f"There is no measure '{measure}'. Use one of {listing(RANGES)}.")
    low, high = RANGES[measure]
    if len(outside := y[(y < low) | (y > high)]):
        raise InputError(
            f"The measure '{measure}' needs an outcome from {low} to {high}, not {outside[0]:g}. "
            "Recode the outcome, or use 'difference'."
        )


def _fit(terms: Floats, y: Floats, weights: Floats, contrasts: Floats, measure: str) -> tuple[Floats, Floats]:
    """The contrasts of the coefficients, and each row's influence on each (contrasts × rows).

    Rows that the terms predict perfectly send a coefficient to infinity and say nothing of the others, so
    they are set aside. A contrast has a value only if the remaining rows determine it.
    """
    scale = 1.0
    if measure == "difference":
        y = y - y[0]
        scale = np.abs(y).max() or 1.0
    elif measure == "ratio":
        y = y / (y.mean() or 1.0)
    y, weights = y / scale, weights / weights.mean()
    estimate, influence = np.full(len(contrasts), np.nan), np.zeros((len(contrasts), len(y)))
    kept = np.arange(len(y))
    while len(kept):
        basis, singular, directions = np.linalg.svd(terms[kept], full_matrices=False)
        rank = np.count_nonzero(singular > 1e-9 * singular[0])
        basis, singular, directions = basis[:, :rank], singular[:rank], directions[:rank]
        coefficients, drift = _newton(basis, y[kept], weights[kept], measure)
        if (drift < 0.1).all():
            mean, variance, _ = _family(basis @ coefficients, measure)
            along = contrasts @ directions.T
            determined = np.abs(along @ directions - contrasts).max(axis=1) < 1e-6
            estimate = np.where(determined, along / singular @ coefficients, np.nan)
            bread = np.linalg.solve((basis.T * (weights[kept] * variance)) @ basis, (along / singular).T)
            influence[:, kept] = (basis @ bread).T * (weights[kept] * (y[kept] - mean))
            break
        kept = kept[drift < 0.1]
    return estimate * scale, influence * scale


def _family(predictor: Floats, measure: str) -> tuple[Floats, Floats, Floats]:
    """The mean, the variance and the cumulant function under the canonical link."""
    if measure == "difference":
        return predictor, np.ones_like(predictor), predictor**2 / 2
    if measure == "ratio":
        with np.errstate(over="ignore"):
            mean = np.exp(predictor)
        return mean, mean, mean
    mean = expit(predictor)
    return mean, mean * expit(-predictor), np.logaddexp(0, predictor)


def _newton(basis: Floats, y: Floats, weights: Floats, measure: str) -> tuple[Floats, Floats]:
    """The coefficients, and how far each row's predictor still moved once the likelihood had stopped."""

    def loss(coefficients: Floats) -> float:
        predictor = basis @ coefficients
        return float(weights @ (_family(predictor, measure)[2] - y * predictor))

    coefficients, tolerance = np.zeros(basis.shape[1]), 1e-12 * len(y)
    for _ in range(MOST_STEPS):
        mean, variance, _ = _family(basis @ coefficients, measure)
        gradient = basis.T @ (weights * (y - mean))
        step = np.linalg.lstsq((basis.T * (weights * variance)) @ basis, gradient, rcond=1e-15)[0]
        if gradient @ step < tolerance:
            return coefficients + step, np.abs(basis @ step)
        before = loss(coefficients)
        while loss(coefficients + step) > before + tolerance:
            step /= 2
        coefficients = coefficients + step
    return coefficients, np.full(len(y), np.inf)
