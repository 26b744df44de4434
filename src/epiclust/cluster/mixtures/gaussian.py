"""The M step of the 14 Gaussian models, Σ = volume · orientation · shape · orientationᵀ.

The three letters of a model say whether volume, shape and orientation are Equal across components, Variable,
or the Identity. Each model is one rule for variances (`_apply_rule`), used along axes that are the features,
shared, or each component's own; or the same rule used on whole matrices, where the axes need not be found.
"""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.mixtures import matrices
from epiclust.cluster.mixtures.em import LOG_2PI, Place
from epiclust.cluster.mixtures.matrices import add_scaled, dot
from epiclust.compiled import allocating, helper, kernel

IDENTITY, EQUAL, VARIABLE = range(3)
# Variances come from second moments about the median, so a smaller share of those is rounding error.
_RESOLUTION = 1e-12
_INNER_TOLERANCE = 1e-10
_INNER_STEPS = 100


class Structure(NamedTuple):
    """A model's three letters, and its prior.

    The prior pulls each mean to `prior_mean` with the weight of `shrinkage` rows, and adds `prior_scatter`
    (d × d, or 1 × d for diagonal models) and `prior_count` to each component's scatter and count. A feature's
    variance, given the others, is singular below `least_variances`.
    """

    volume: int
    shape: int
    orientation: int
    shrinkage: float
    prior_count: float
    prior_mean: Floats
    prior_scatter: Floats
    least_variances: Floats


class GaussianBlock(NamedTuple):
    """`means` is k × d; `covariances` is k × d × d, or k × 1 × d for diagonal models.

    The rows of `axes` (1 or k, × d × d) are the orientations, kept to start the next M step; zero at first.
    """

    place: Place
    structure: Structure
    means: Floats
    covariances: Floats
    axes: Floats


def product_pairs(d: int, diagonal: bool) -> Ints:
    """The products of columns that a model needs, in the order in which the M step reads them."""
    return np.column_stack([np.arange(d)] * 2 if diagonal else np.tril_indices(d))


@allocating
def _apply_rule(volume: int, shape: int, scatter: Floats, counts: Floats, out: Floats) -> None:
    """The likeliest covariances for `scatter`, which is k × d × d, or k × 1 × d for diagonals."""
    k, height, d = scatter.shape
    source, target = scatter.reshape(k, height * d), out.reshape(k, height * d)
    factors, pooled = np.empty(k), np.zeros(height * d)
    lower, inverse = np.empty((height, d)), np.empty((height, d))
    common, precision = pooled.reshape(height, d), inverse.reshape(height * d)
    total = volumes = 0.0
    for c in range(k):
        total += counts[c]
    if shape == VARIABLE:
        for c in range(k):
            factors[c] = counts[c] if volume == VARIABLE else matrices.root_determinant(scatter[c], lower)
            volumes += factors[c]
        out.fill(0.0)
        for c in range(k):
            add_scaled(target[c], volumes / total / factors[c], source[c])
        return
    factors.fill(1.0)
    for _ in range(_INNER_STEPS):
        pooled.fill(0.0)
        for c in range(k):
            add_scaled(pooled, 1 / (total * factors[c]), source[c])
        if shape == IDENTITY:
            mean = 0.0
            for j in range(d):
                mean += pooled[j] / d
            pooled.fill(mean)
        if volume == EQUAL:
            break
        if height > 1:
            matrices.cholesky(common, lower)
            matrices.invert(lower, inverse)
        else:
            for j in range(d):
                inverse[0, j] = 1 / pooled[j]
        change = 0.0
        for c in range(k):
            factor = dot(source[c], precision, height * d) / (d * counts[c])
            change += (factor / factors[c] - 1) ** 2
            factors[c] = factor
        if not change > _INNER_TOLERANCE:
            break
    out.fill(0.0)
    for c in range(k):
        add_scaled(target[c], factors[c], pooled)


@kernel(inline="always")
def _orient(structure: Structure, scatter: Floats, counts: Floats, axes: Floats, out: Floats) -> None:
    """The covariances of EEV and VEV (a set of axes for each component), and of EVE and VVE (one set)."""
    k, d = len(scatter), scatter.shape[1]
    turned, spreads, variances = np.zeros((k, d, d)), np.empty((k, 1, d)), np.empty((k, 1, d))
    precisions, shared, total = np.empty((k, d)), structure.orientation == EQUAL, 0.0
    if dot(axes[0, 0], axes[0, 0], d) == 0:
        for c in range(len(axes)):
            for j in range(d):
                axes[c, j, j] = 1.0
        if shared:
            for c in range(k):
                for j in range(d):
                    add_scaled(turned[0, j], 1.0, scatter[c, j])
            matrices.diagonalise(turned[:1], axes[0])
    for c in range(k):
        total += counts[c]
        matrices.turn(scatter[c], axes[0 if shared else c], turned[c])
        if not shared:
            matrices.diagonalise(turned[c : c + 1], axes[c])
    settled = not shared
    for step in range(_INNER_STEPS + 1):
        for c in range(k):
            for j in range(d):
                spreads[c, 0, j] = turned[c, j, j]
        _apply_rule(structure.volume, structure.shape, spreads, counts, variances)
        if settled or step == _INNER_STEPS:
            break
        for c in range(k):
            for j in range(d):
                precisions[c, j] = 1 / variances[c, 0, j]
        # The next M step carries on from these axes, so they need not be exact.
        settled = not matrices.sweep(turned, precisions, axes[0]) > 1e-4 * d * total
    out.fill(0.0)
    for c in range(k):
        own = axes[0 if shared else c]
        for j in range(d):
            for i in range(d):
                add_scaled(out[c, i], variances[c, 0, j] * own[j, i], own[j])


@helper
def _gather(structure: Structure, sums: Floats, place: Place, means: Floats, scatter: Floats) -> None:
    """One component's mean and scatter from its sums."""
    column, first = place
    d, count, centre = len(means), sums[0], structure.prior_mean
    pull = structure.shrinkage * count / (structure.shrinkage + count)
    for i in range(d):
        for j in range(i if len(scatter) == 1 else 0, i + 1):
            a, b, row = sums[column + i] / count, sums[column + j] / count, min(j, len(scatter) - 1)
            value = sums[first] - count * a * b + pull * (a - centre[i]) * (b - centre[j])
            scatter[row, i] = value + structure.prior_scatter[row, i]
            if len(scatter) > 1:
                scatter[i, j] = scatter[j, i]
            first += 1
        means[i] = (sums[column + i] + structure.shrinkage * centre[i]) / (count + structure.shrinkage)


@allocating
def _express(mean: Floats, covariance: Floats, least: Floats, place: Place, coefficients: Floats) -> bool:
    """Add one Gaussian's log density to `coefficients`. False if its covariance is singular."""
    (height, d), (column, first) = covariance.shape, place
    lower, inverse = np.empty((height, d)), np.empty((height, d))
    if height > 1:
        matrices.cholesky(covariance, lower)
        matrices.invert(lower, inverse)
    for i in range(d):
        variance = covariance[min(i, height - 1), i]
        # What is left of the variance once the other features are known.
        unexplained = 1 / inverse[i, i] if height > 1 else variance
        if not unexplained > _RESOLUTION * (variance + mean[i] ** 2) + least[i]:
            return False
        slope = dot(inverse[i], mean, d) if height > 1 else mean[i] / variance
        pivot = lower[i, i] ** 2 if height > 1 else variance
        coefficients[0] -= (slope * mean[i] + np.log(pivot) + LOG_2PI) / 2
        coefficients[column + i] = slope
        for j in range(i if height > 1 else 0):
            coefficients[first] = -inverse[i, j]
            first += 1
        coefficients[first] = -0.5 / unexplained
        first += 1
    return True


@allocating
def maximise_gaussians(block: GaussianBlock, sums: Floats, out: Floats) -> bool:
    place, structure, means, covariances, axes = block
    scatter, counts = np.empty(covariances.shape), np.empty(len(sums))
    for c in range(len(sums)):
        counts[c] = sums[c, 0] + structure.prior_count
        _gather(structure, sums[c], place, means[c], scatter[c])
    if len(axes):
        _orient(structure, scatter, counts, axes, covariances)
    else:
        _apply_rule(structure.volume, structure.shape, scatter, counts, covariances)
    for c in range(len(sums)):  # noqa: SIM110
        if not _express(means[c], covariances[c], structure.least_variances, place, out[c]):
            return False
    return True
