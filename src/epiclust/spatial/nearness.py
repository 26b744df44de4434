"""Whether outliers lie nearer to a layer than they would on maps with the same spatial structure.

Smooth maps put their extremes side by side, and often at the edge, so shuffling places is no fair null.
Here the features are redrawn as Gaussian fields fitted to them, and the outliers are found again.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from epiclust.arrays import Floats, Ints
from epiclust.cluster.rows import canonical_order
from epiclust.errors import InputError
from epiclust.parallel import spread

FEWEST_PLACES, MOST_PLACES = 20, 5_000
CONDITIONED_ON = 15
LIKELIHOOD_ROWS = 600
LEAST_NUGGET = 0.001
GAUSSIAN = -1


class Matern(NamedTuple):
    """A correlation function of smoothness `order` + ½, or Gaussian. `reach` is in units of the map's diagonal."""

    order: int
    reach: float
    nugget: float

    def between(self, distances: Floats) -> Floats:
        if self.order == GAUSSIAN:
            return (1 - self.nugget) * np.exp(-((distances / self.reach) ** 2) / 2)
        r = distances * (np.sqrt(2 * self.order + 1) / self.reach)
        return (1 - self.nugget) * (1 + r * ((self.order > 0) + r * (self.order > 1) / 3)) * np.exp(-r)


CANDIDATES = [Matern(0, 1.0, 1.0)] + [
    Matern(*values)
    for values in product(
        (0, 1, 2, GAUSSIAN), 2.0 ** np.arange(-8, 1), (LEAST_NUGGET, 0.01, 0.04, 0.12, 0.3, 0.55, 0.8)
    )
]


def compare_nearness(
    x: Floats,
    xy: Floats,
    layer_distances: dict[str, Floats],
    find_outliers: Callable[[Floats], np.ndarray],
    seed: int,
    draws: int = 199,
    fixed: np.ndarray | None = None,
) -> list[dict[str, Any]]:
    """For each layer, the outliers' mean distance to it, against that on `draws` surrogate maps.

    The keys are `layer`, `outliers`, `observed`, `null_mean`, `null_low` and `null_high` (the central 95%),
    `draws` (those that had outliers) and the one-sided `p`. `find_outliers` turns features (n × p) into a
    mask of rows, and is called from several threads. Features marked in `fixed` keep their values.
    """
    free = np.ptp(x, axis=0) > 0
    if fixed is not None:
        free &= ~np.asarray(fixed, dtype=bool)
    if not FEWEST_PLACES <= len(x) <= MOST_PLACES:
        raise InputError(
            f"The nearness test takes {FEWEST_PLACES} to {MOST_PLACES:,} places, not {len(x):,}. "
            "Use areas of another size, or leave the test out."
        )
    if not free.any() or not np.isfinite(xy).all() or not np.ptp(xy, axis=0).any():
        raise InputError(
            "The nearness test needs a location for every row, and a feature other than location."
        )
    distances = np.array(list(layer_distances.values())).reshape(-1, len(x))

    def mean_distances(outliers: np.ndarray) -> Floats:
        return distances[:, outliers].mean(axis=1) if outliers.any() else np.full(len(distances), np.nan)

    outliers, null = find_outliers(x), np.empty((0, len(distances)))
    if outliers.any():
        surrogate = surrogate_maps(x[:, free], xy, seed, draws)

        def redrawn(draw: int) -> Floats:
            features = x.copy()
            features[:, free] = surrogate(draw)
            return mean_distances(find_outliers(features))

        null = np.array(spread(redrawn, range(draws)))
    return [
        {"layer": name, "outliers": int(outliers.sum())} | _against(observed, values[~np.isnan(values)])
        for name, observed, values in zip(layer_distances, mean_distances(outliers), null.T, strict=True)
    ]


def _against(observed: float, null: Floats) -> dict[str, Any]:
    summary = [np.nan] * 4
    if len(null):
        nearer = np.count_nonzero(null <= observed * (1 + 1e-12))
        summary = [null.mean(), *np.percentile(null, [2.5, 97.5]), (nearer + 1) / (len(null) + 1)]
    named = zip(("null_mean", "null_low", "null_high", "p"), map(float, summary), strict=True)
    return {"observed": float(observed), "draws": len(null), **dict(named)}


def surrogate_maps(x: Floats, xy: Floats, seed: int, draws: int) -> Callable[[int], Floats]:
    """A function from a draw's number to new features (n × p).

    Each keeps its values, and approximately its spatial autocorrelation and its correlation with the others.
    """
    rng, n = np.random.default_rng(seed), len(x)
    order = canonical_order(np.column_stack([xy, x]))[rng.permutation(n)]
    earlier, distances = _earlier_neighbours(xy[order] / np.linalg.norm(np.ptp(xy, axis=0)))
    factors, mixing, retained = _spatial_factors(x[order], earlier[:, 0])
    fields = rng.standard_normal((len(mixing), n, draws))
    for field, model, share in zip(fields, _best_models(factors, earlier, distances), retained, strict=True):
        # Ties act as noise in the scores, and mapping back to the values adds that noise again.
        nugget = max(1 - (1 - model.nugget) / share, LEAST_NUGGET) if model.nugget < 1 else 1
        weights, spreads = _conditionals(model._replace(nugget=nugget), distances)
        for row in range(1, n):
            field[row] = spreads[row] * field[row] + weights[row] @ field[earlier[row]]
    values = np.sort(x, axis=0)

    def surrogate(draw: int) -> Floats:
        # Smooth fields correlate by chance; take that out, so that the mixing alone sets the correlation.
        centred = fields[:, :, draw].T - fields[:, :, draw].mean(axis=1)
        left, _, right = np.linalg.svd(centred / centred.std(axis=0), full_matrices=False)
        features = np.empty_like(values)
        np.put_along_axis(features, order[np.argsort(left @ right @ mixing, axis=0)], values, axis=0)
        return features

    return surrogate


def _earlier_neighbours(xy: Floats) -> tuple[Ints, Floats]:
    """Each place's nearest among those before it, and the distances within that set and the place (last)."""
    n, z = len(xy), xy @ [1, 1j]
    earlier = np.zeros((n, CONDITIONED_ON), dtype=np.int64)
    # Places that the first rows lack are put too far away to matter.
    sets = np.tile(z[0] + 1e4 * np.arange(1, CONDITIONED_ON + 2), (n, 1))
    for row in range(1, n):
        apart, count = np.abs(z[:row] - z[row]), min(row, CONDITIONED_ON)
        nearest = np.argpartition(apart, count - 1)[:count]
        earlier[row, :count] = nearest[np.argsort(apart[nearest])]
        sets[row, :count], sets[row, -1] = z[earlier[row, :count]], z[row]
    return earlier, np.abs(sets[:, :, None] - sets[:, None, :])


def _spatial_factors(x: Floats, nearest: Ints) -> tuple[Floats, Floats, Floats]:
    """Factors of the normal scores that are uncorrelated both in one place and between neighbours.

    Returns the factors (n × f), the mixing (f × p) that makes features of them, and the share of each
    factor's variance that survives the features' ties.
    """
    n = len(x)
    untied = ndtri((np.arange(n) + 0.5) / n)
    scores = np.empty_like(x, dtype=np.float64)
    for column, values in enumerate(x.T):
        _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
        scores[:, column] = (np.add.reduceat(untied, np.cumsum(counts) - counts) / counts)[level]
    retained = scores.var(axis=0) / untied.var()
    scores /= scores.std(axis=0)
    white, singular, axes = np.linalg.svd(scores, full_matrices=False)
    white, axes = white[:, singular > 1e-8], axes[singular > 1e-8]
    steps = white - white[nearest]
    rotation = np.linalg.eigh(steps.T @ steps)[1]
    loadings = rotation.T @ axes
    # Ties weaken a correlation by about the root of both retained shares.
    latent = np.clip(scores.T @ scores / n / np.sqrt(np.outer(retained, retained)), -1, 1)
    variances, directions = np.linalg.eigh(latent)
    root = (directions * np.sqrt(np.maximum(variances, 0))) @ directions.T
    return white @ rotation, loadings @ root, loadings**2 @ retained


def _conditionals(model: Matern, distances: Floats) -> tuple[Floats, Floats]:
    """The regression of each place on its earlier neighbours, and the deviation left (Vecchia's method)."""
    covariance = model.between(distances) + model.nugget * np.eye(CONDITIONED_ON + 1)
    weights = np.linalg.solve(covariance[:, :-1, :-1], covariance[:, :-1, -1:])[:, :, 0].astype(np.float64)
    return weights, np.sqrt(1 - (weights * covariance[:, -1, :-1]).sum(axis=1))


def _best_models(factors: Floats, earlier: Ints, distances: Floats) -> list[Matern]:
    """For each factor, the candidate of highest restricted likelihood, given an unknown mean and variance."""
    n = len(factors)
    # Early rows are far apart and tell of the long range, late ones of the short.
    rows = np.unique(np.r_[: min(n, LIKELIHOOD_ROWS // 3), np.linspace(0, n - 1, 2 * LIKELIHOOD_ROWS // 3)])
    rows = rows.astype(np.int64)
    columns = np.column_stack([np.ones(n), factors])
    own, around, distances = columns[rows], columns[earlier[rows]], distances[rows]

    def deviance(model: Matern) -> Floats:
        weights, spreads = _conditionals(model, distances)
        errors = (own - np.einsum("ij,ijk->ik", weights, around)) / spreads[:, None]
        level, errors = errors[:, 0], errors[:, 1:]
        squares = (errors**2).sum(axis=0) - (level @ errors) ** 2 / (level @ level)
        return (len(rows) - 1) * np.log(squares) + 2 * np.log(spreads).sum() + np.log(level @ level)

    return [CANDIDATES[best] for best in np.argmin(spread(deviance, CANDIDATES), axis=0)]
