"""Quasi-Poisson regression of counts in places, with a variance that allows for dependence between neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit, xlogy

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError, listing
from epiclust.spatial.autocorrelation import moran
from epiclust.spatial.correlated_errors import correlated_variances

# Lenient, since to overlook dependence is the worse mistake.
DEPENDENT_BELOW = 0.1
_MOST_STEPS = 100


@dataclass(frozen=True)
class Term:
    """`ratio` is the rate ratio for one unit more, with its 95% interval.

    `se` and all that follows from it allow for dependence if the fit found any. `independent_se` never does.
    """

    name: str
    coefficient: float
    se: float
    independent_se: float
    freedom: float
    ratio: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class CountFit:
    """`dispersion` is Pearson's. `moran_i` is of the Pearson residuals, and `moran_p` is one-sided."""

    terms: tuple[Term, ...]
    places: int
    dispersion: float
    moran_i: float
    moran_p: float
    allows_for_dependence: bool


@dataclass(frozen=True)
class _Poisson:
    """`rows` marks the complete ones. `design` has a constant, then each term in units of its entry in `scales`."""

    rows: np.ndarray
    design: Floats
    scales: Floats
    coefficients: Floats
    fitted: Floats


def adjusted_expected(events: Floats, expected: Floats, covariates: Mapping[str, Floats]) -> Floats:
    """Expected counts that also follow the covariates, for a scan or a ranking. NaN where a row is incomplete."""
    fit = _fit_poisson(events, expected, covariates)
    adjusted = np.full(len(events), np.nan)
    adjusted[fit.rows] = fit.fitted
    return adjusted


def regress_counts(events: Floats, at_risk: Floats, terms: Mapping[str, Floats], xy: Floats, pairs: Ints) -> CountFit:
    """The offset is log(`at_risk`), which may be expected counts. `pairs` (m × 2) are the rows that are neighbours."""
    fit = _fit_poisson(events, at_risk, terms)
    roots = np.sqrt(fit.fitted)
    residuals = (events[fit.rows] - fit.fitted) / roots
    weighted = fit.design * roots[:, None]
    residual_freedom = len(residuals) - weighted.shape[1]
    dispersion = residuals @ residuals / residual_freedom
    # A coefficient's error is its lever times the Pearson errors.
    levers = np.linalg.pinv(weighted)[1:] / fit.scales[:, None]
    independent = dispersion * (levers**2).sum(axis=1)
    variances, freedoms = independent, np.full(len(levers), float(residual_freedom))

    on_map = np.full(len(events), np.nan)
    on_map[fit.rows] = residuals
    check = moran(on_map, pairs, seed=0)
    moran_p = check.p / 2 if check.i > -1 / (len(residuals) - 1) else 1 - check.p / 2
    is_dependent = moran_p < DEPENDENT_BELOW
    if is_dependent:
        correlated, freedoms = correlated_variances(residuals, weighted, levers, xy[fit.rows])
        variances = np.maximum(correlated, independent)

    estimates = fit.coefficients[1:] / fit.scales
    errors = np.sqrt(variances)
    margins = stdtrit(freedoms, 0.975) * errors
    with np.errstate(over="ignore"):
        found = tuple(
            Term(
                name=name,
                coefficient=float(estimates[j]),
                se=float(errors[j]),
                independent_se=float(np.sqrt(independent[j])),
                freedom=float(freedoms[j]),
                ratio=float(np.exp(estimates[j])),
                low=float(np.exp(estimates[j] - margins[j])),
                high=float(np.exp(estimates[j] + margins[j])),
                p=float(2 * stdtr(freedoms[j], -abs(estimates[j]) / errors[j])),
            )
            for j, name in enumerate(terms)
        )
    return CountFit(found, len(residuals), float(dispersion), check.i, moran_p, is_dependent)


def _fit_poisson(events: Floats, at_risk: Floats, terms: Mapping[str, Floats]) -> _Poisson:
    table = np.column_stack([events, at_risk, *terms.values()]).astype(np.float64)
    if (table[:, :2] < 0).any():
        raise InputError("A count of events or people is negative. Declare such codes as missing.")
    rows = np.isfinite(table).all(axis=1) & (table[:, 1] > 0)
    cases, people, values = table[rows, 0], table[rows, 1], table[rows, 2:]
    if len(cases) < len(terms) + 3 or not cases.any():
        raise InputError(
            f"{len(cases):,} complete places with {cases.sum():g} events are too few for a regression on "
            f"{listing(terms)}. Use fewer covariates, or fill in their missing values."
        )
    scales = np.ptp(values, axis=0)
    design = np.column_stack([np.ones(len(cases)), (values - values.mean(axis=0)) / np.where(scales > 0, scales, 1)])
    if redundant := [name for name, own in zip(terms, _own_parts(design)[1:], strict=True) if own < 1e-8]:
        raise InputError(f"{listing(redundant)} is constant, or follows from the other covariates. Remove it.")

    def deviance(coefficients: Floats) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            means = people * np.exp(design @ coefficients)
            return float((means - xlogy(cases, means)).sum())

    coefficients = np.r_[np.log(cases.sum() / people.sum()), np.zeros(len(terms))]
    for _ in range(_MOST_STEPS):
        fitted = people * np.exp(design @ coefficients)
        step = np.linalg.lstsq((design.T * fitted) @ design, design.T @ (cases - fitted), rcond=1e-15)[0]
        if np.abs(step).max() < 1e-9:
            if (fitted / people).min() < 1e-12 * cases.sum() / people.sum():
                break
            return _Poisson(rows, design, scales, coefficients, fitted)
        before = deviance(coefficients)
        while not deviance(coefficients + step) <= before + 1e-10 * abs(before):
            step /= 2
        coefficients = coefficients + step
    raise InputError(
        f"One of {listing(terms)} marks out places with no events at all, so its effect has no finite estimate. "
        "Remove it, or join its categories."
    )


def _own_parts(design: Floats) -> Floats:
    """The length of each column once the earlier ones are taken out of it."""
    return np.abs(np.diag(np.linalg.qr(design, mode="r")))
