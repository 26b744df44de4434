"""The scales on which a continuum could look simple: the columns as they are, and with their skew taken out."""

import numpy as np
from scipy.special import ndtr, ndtri

from epiclust.arrays import Floats
from epiclust.evaluate.marginals import Levels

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
    """Centred log-ratios of shares, standardised."""
    logs = np.column_stack([_log_part(column, rng) for column in x.T])
    return standardised(logs - logs.mean(axis=1, keepdims=True), weights)


def _log_part(column: Floats, rng: np.random.Generator) -> Floats:
    """Scaling has lost the part's zero, so it is put just below the least value.

    Rows tied at that value get the lower tail of a log-normal (regression on order statistics).
    """
    levels = Levels.of(column)
    spread = levels.low[levels.place] + (levels.high - levels.low)[levels.place] * rng.random(len(column))
    above, absent = spread - column.min(), levels.place == 0
    logs = np.log(np.maximum(above, 0) + np.quantile(above[~absent], 0.01))
    if 1 < absent.sum() < len(column) - 2:
        normal = ndtri((np.arange(len(column)) + 0.5) / len(column))
        line = np.polyfit(normal[absent.sum() :], np.sort(logs[~absent]), 1)
        logs[absent] = np.polyval(line, rng.permutation(normal[: absent.sum()]))
    return logs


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
        low, high = levels.low[levels.place], levels.high[levels.place]
        if levels.spikes.any():
            edges = np.r_[0, np.cumsum(np.bincount(levels.place, weights))] / weights.sum()
            edges = ndtri(np.clip(edges, 0.25 / len(x), 1 - 0.25 / len(x)))
            cells[j] = low, high = edges[levels.place], edges[levels.place + 1]
            x[:, j] = _truncated_normal(low, high, rng)
        else:
            x[:, j] = low + (high - low) * rng.random(len(x))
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


def _truncated_normal(low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
    below, above = ndtr(low), ndtr(high)
    return ndtri(np.clip(below + (above - below) * rng.random(len(low)), 1e-12, 1 - 1e-12))
