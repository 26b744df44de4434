"""The variance of regression coefficients when the errors of places near each other are alike."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import softmax

from epiclust.arrays import Floats, Ints

MOST_GROUPS = 512
_REACHES = np.geomspace(0.01, 0.5, 7)  # as shares of the map's diagonal
_SHARES = np.linspace(0.025, 0.975, 20)  # of the variance that is correlated


def correlated_variances(residuals: Floats, design: Floats, levers: Floats, xy: Floats) -> tuple[Floats, Floats]:
    """The variance of each row of `levers` times the errors, and its degrees of freedom.

    The first column of `design` holds the roots of the weights. The errors are noise plus a field, scaled by those
    roots, whose correlation decays exponentially. The field's reach and share are weighted by their restricted
    likelihood, and what remains uncertain about them costs degrees of freedom. Large maps are pooled in compact groups.
    """
    order = np.lexsort([residuals, *xy.T])
    group = np.empty(len(xy), dtype=np.int64)
    for number, rows in enumerate(_compact_groups(xy, order, MOST_GROUPS)):
        group[rows] = number
    members = csr_array((design[:, 0] ** 2, (group, np.arange(len(xy)))))
    weights = members.sum(axis=1)
    centres = members @ xy / weights[:, None]
    # Orthonormal rows, so that noise stays noise when it is pooled.
    pool = csr_array((design[:, 0] / np.sqrt(weights[group]), (group, np.arange(len(xy)))))
    pooled_levers = pool @ levers.T
    within = (levers**2).sum(axis=1) - (pooled_levers**2).sum(axis=0)
    within_variance = (residuals @ residuals - ((pool @ residuals) ** 2).sum()) / max(len(xy) - len(weights), 1)
    apart = cdist(centres, centres) / (np.linalg.norm(np.ptp(centres, axis=0)) or 1)
    scale = np.sqrt(np.outer(weights, weights)) / weights.mean()
    freedom = max(len(weights) - design.shape[1], 1)
    fits, variances = [], []
    for reach in _REACHES:
        strengths, patterns = np.linalg.eigh(scale * np.exp(-apart / reach))
        y, x, pulls = (patterns.T @ values for values in (pool @ residuals, pool @ design, pooled_levers))
        for share in _SHARES:
            spread = 1 - share + share * np.maximum(strengths, 0)
            basis, triangle = np.linalg.qr(x / np.sqrt(spread)[:, None])
            whitened = y / np.sqrt(spread)
            size = ((whitened - basis @ (basis.T @ whitened)) ** 2).sum() / freedom
            fits.append(-(freedom * np.log(size) + np.log(spread).sum()) / 2 - np.linalg.slogdet(triangle)[1])
            variances.append(size * spread @ pulls**2 + within_variance * within)
    posterior = softmax(fits)
    variance = posterior @ variances
    doubt = posterior @ (variances - variance) ** 2 / variance**2
    return variance, 2 / (2 / freedom + doubt)


def _compact_groups(xy: Floats, rows: Ints, most: int) -> list[Ints]:
    """Halve `rows` across their longer side until there are `most` groups, or single rows."""
    if most == 1 or len(rows) == 1:
        return [rows]
    along = np.argsort(xy[rows, np.ptp(xy[rows], axis=0).argmax()], kind="stable")
    return [group for half in np.array_split(rows[along], 2) for group in _compact_groups(xy, half, most // 2)]
