"""The scales on which a continuum could look simple: the columns as they are, and with their skew taken out."""

import numpy as np
from scipy.special import ndtr, ndtri

from epiclust.arrays import Floats
from epiclust.evidence.marginals import Levels

_SWEEPS = 12
_WORTH_TRANSFORMING = 4
_CLOSED = 2e-3
_SHIFTS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


def standardised(x: Floats, weights: Floats) -> Floats:
    centred = x - np.average(x, axis=0, weights=weights)
    spread = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    return centred / np.where(spread > 0, spread, 1)


def principal_axes(centred: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The variances, largest first, and their axes as columns, each with its largest loading positive."""
    root = np.sqrt(weights / weights.sum())
    _, sizes, axes = np.linalg.svd(centred * root[:, None], full_matrices=False)
    leading = axes[np.arange(len(axes)), np.abs(axes).round(9).argmax(axis=1)]
    return sizes**2, axes.T * np.sign(leading)


def are_shares(x: Floats, weights: Floats) -> bool:
    """Whether three or more columns, however each was scaled, add up to a constant."""
    if not 3 <= x.shape[1] < len(x):
        return False
    variances, axes = principal_axes(standardised(x, weights), weights)
    return bool(variances[-1] < _CLOSED and variances[-2] > 5 * variances[-1] and (axes[:, -1] > 0).all())


def log_ratios(x: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """Shares as log-ratios to the geometric mean of the parts that are never absent, without ties.

    Scaling has lost each part's zero, so it is put just below the least value.
    """
    above = x - x.min(axis=0)
    logs = np.zeros(x.shape)
    has_zeros = np.zeros(x.shape[1], dtype=bool)
    for j, part in enumerate(above.T):
        levels = Levels.of(part)
        has_zeros[j] = levels.spikes[0]
        spread = part if has_zeros[j] else np.abs(_within_cells(levels, rng))
        logs[:, j] = np.log(spread + np.quantile(part[part > 0], 0.01))
    if not has_zeros.all():
        logs -= logs[:, ~has_zeros].mean(axis=1, keepdims=True)
    # Zeros stay tied, below every other value, and so become a trait's lower tail.
    logs = np.where(has_zeros & (above == 0), logs.min() - 1, logs)
    return untied(logs[:, np.ptp(logs, axis=0) > 0], weights, rng)


def unskewed(x: Floats, weights: Floats) -> Floats:
    """Each column under the shifted log or arcsinh that makes it most normal. Neither can close a gap."""
    return standardised(np.column_stack([_unskewed(column, weights) for column in standardised(x, weights).T]), weights)


def _unskewed(column: Floats, weights: Floats) -> Floats:
    shifts = np.array(_SHIFTS)[:, None]
    up, down = column - column.min() + shifts, column.max() - column + shifts
    scaled = (column - np.median(column)) / shifts[3:]
    options = np.vstack([column, np.log(up), -np.log(down), np.arcsinh(scaled) * shifts[3:]])
    log_slopes = np.vstack([np.zeros(len(column)), -np.log(up), -np.log(down), -np.log1p(scaled**2) / 2])
    centred = options - np.average(options, axis=1, weights=weights)[:, None]
    scores = log_slopes @ weights - weights.sum() * np.log(np.average(centred**2, axis=1, weights=weights)) / 2
    scores[0] += _WORTH_TRANSFORMING
    return options[scores.argmax()]


def untied(x: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """The columns without ties, on which a mixture would otherwise sit.

    Rounded values are spread over their cells. A coarse column becomes the normal trait of which it could
    be a cut, drawn given the other columns by Gibbs sampling, so that flags on a continuum give a continuum.
    """
    x = x.copy()
    cells = {}
    for j, column in enumerate(x.T):
        levels = Levels.of(column)
        if levels.spikes.any():
            edges = np.r_[0, np.cumsum(np.bincount(levels.place, weights))] / weights.sum()
            edges = ndtri(np.clip(edges, 0.25 / len(x), 1 - 0.25 / len(x)))
            cells[j] = low, high = edges[levels.place], edges[levels.place + 1]
            x[:, j] = _truncated_normal(low, high, rng)
        else:
            x[:, j] = _within_cells(levels, rng)
    if not cells:
        return standardised(x, weights)
    traits = unskewed(x, weights)
    for _ in range(_SWEEPS):
        covariance = (traits.T * weights) @ traits / weights.sum()
        precision = np.linalg.inv(covariance + np.eye(len(covariance)) * len(covariance) / len(x))
        for j, (low, high) in cells.items():
            mean, spread = traits[:, j] - traits @ precision[j] / precision[j, j], precision[j, j] ** -0.5
            traits[:, j] = mean + spread * _truncated_normal((low - mean) / spread, (high - mean) / spread, rng)
            x[:, j] = traits[:, j] = np.clip(traits[:, j], low, high)
    return standardised(x, weights)


def _within_cells(levels: Levels, rng: np.random.Generator) -> Floats:
    return rng.uniform(levels.low[levels.place], levels.high[levels.place])


def _truncated_normal(low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
    below, above = ndtr(low), ndtr(high)
    return ndtri(np.clip(below + (above - below) * rng.random(len(low)), 1e-12, 1 - 1e-12))
