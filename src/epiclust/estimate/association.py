"""The association of two variables across areas, with an interval that allows for spatial dependence."""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.estimate.regression import standardised, two_sided
from epiclust.estimate.survey import critical_value
from epiclust.ranks import mid_ranks

BANDWIDTH_RADII = 2.0  # in root mean square distances from the centre
CELLS_PER_BANDWIDTH = 20
WORKING_REACH = 0.25  # in bandwidths


class Association(NamedTuple):
    """`spearman` is unadjusted. `slope` is in standard deviations of the outcome per one of the exposure."""

    areas: int
    spearman: float
    slope: float
    low: float
    high: float
    p: float
    freedom: float
    bandwidth: float


def ecological_association(y: Floats, exposure: Floats, covariates: Floats | None, xy: Floats) -> Association:
    """From the complete rows, with Conley's variance. `bandwidth` is in the units of `xy` (n × 2)."""
    from scipy.linalg import orth

    table = np.column_stack([xy, y, exposure, *([] if covariates is None else [covariates])])
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < table.shape[1] + 2 or not np.ptp(table[:, :2], axis=0).any():
        raise InputError(f"{len(table)} complete areas are too few places for an association. Use fewer covariates.")
    xy, scores = table[:, :2], standardised(table[:, 2:])
    others = orth(np.column_stack([np.ones(len(table)), scores[:, 2:]]), rcond=1e-9)
    outcome, cause = (scores[:, :2] - others @ (others.T @ scores[:, :2])).T
    if min(outcome.std(), cause.std()) < 1e-7:
        raise InputError("The outcome or the exposure is constant, or follows from the covariates. Remove one of them.")
    lever = cause / (cause @ cause)
    slope = lever @ outcome
    bandwidth = BANDWIDTH_RADII * np.sqrt(xy.var(axis=0).sum())
    basis = np.column_stack([others, cause / np.linalg.norm(cause)])
    variance, freedom = _conley(lever, outcome - slope * cause, basis, xy / bandwidth)
    margin = critical_value(freedom) * np.sqrt(variance)
    return Association(
        areas=len(table),
        spearman=float(np.corrcoef(mid_ranks(table[:, 2]), mid_ranks(table[:, 3]))[0, 1]),
        slope=float(slope),
        low=float(slope - margin),
        high=float(slope + margin),
        p=float(two_sided(slope / np.sqrt(variance), freedom)),
        freedom=freedom,
        bandwidth=float(bandwidth),
    )


def _conley(lever: Floats, residuals: Floats, basis: Floats, xy: Floats) -> tuple[float, float]:
    """The variance of `lever @ y` and its degrees of freedom; `xy` is in bandwidths.

    A wide kernel makes the plain estimate too small and unsteady. As in Bell and McCaffrey's correction, it
    is scaled to be unbiased under a working model, with Satterthwaite's degrees of freedom. Of independent
    and of smooth errors, the model that gives the wider interval is used. Areas are pooled in small cells,
    so the cost does not grow with the square of their number.
    """
    from scipy.spatial.distance import cdist

    grid = np.round((xy - xy.mean(axis=0)) * CELLS_PER_BANDWIDTH)
    cells, cell = np.unique(grid, axis=0, return_inverse=True)
    apart = cdist(cells, cells) / CELLS_PER_BANDWIDTH
    kernel, smooth = np.maximum(1 - apart, 0) ** 2, np.exp(-apart / WORKING_REACH)

    def by_cell(columns: Floats) -> Floats:
        return np.column_stack([np.bincount(cell, column) for column in columns.T])

    totals, levers, squares = by_cell(np.column_stack([lever * residuals, lever, lever**2])).T
    fitted = by_cell(lever[:, None] * basis)
    response = np.diag(levers) - fitted @ by_cell(basis).T
    # Each model gives the slope's true variance, and the covariance of the cells' totals.
    independent = squares.sum(), np.diag(squares) - fitted @ fitted.T
    dependent = independent[0] + levers @ smooth @ levers, independent[1] + response @ smooth @ response.T
    options = []
    for true, covariance in (independent, dependent):
        expected = kernel @ covariance
        trace = np.trace(expected)
        variance, freedom = totals @ kernel @ totals * true / trace, trace**2 / (expected * expected.T).sum()
        options.append((float(variance), float(freedom)))
    return max(options, key=lambda option: option[0] * float(critical_value(option[1])) ** 2)
