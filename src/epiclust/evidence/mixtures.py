"""The groups' side of the contest with the continua: a few mixtures, as densities."""

from contextlib import suppress

import numpy as np
from scipy.special import gamma, logsumexp

from epiclust.arrays import Floats
from epiclust.cluster.fit import Fit
from epiclust.cluster.mixtures import gmm
from epiclust.errors import InputError
from epiclust.evidence.contest import MOST_GROUPS
from epiclust.evidence.rivals import Density

# No continuum fits exactly, so with enough rows a mixture always wins a little. It has to win by more than this
# a row. One whose groups each have their own covariance can imitate more shapes, and has to win by more.
MARGINS = {"EEE": 0.005, "EEV": 0.06, "VVV": 0.06}
# 1 is the normal. Groups with larger powers have flatter tops and shorter tails.
_POWERS = {"EEE": (1, 1.3, 1.7), "EEV": (1,), "VVV": (1,)}


def fit_mixtures(x: Floats, weights: Floats, seed: int, starts: int) -> list[Fit]:
    """The best mixture at each k that can be fitted, the smallest k first."""
    ks = range(2, MOST_GROUPS + 1)
    with suppress(InputError):
        return list(gmm.fit(x, ks, weights, seed, models=list(MARGINS), starts=starts).values())
    return []


def mixture_score(fit: Fit, x: Floats, weights: Floats) -> float:
    """As `Density.score`, less the margin."""
    model = fit.scores["model"]
    best = max(mixture_density(fit, x, power).score(weights) for power in _POWERS[model])
    return best - MARGINS[model] * weights.sum()


def mixture_density(fit: Fit, x: Floats, power: float) -> Density:
    """Groups with the fit's means and covariances, whose density falls as exp(−distance² ^ `power`)."""
    d = x.shape[1]
    roots = np.linalg.cholesky(covariances(fit))
    offsets = (x - fit.model["means"][:, None]) @ np.linalg.inv(roots).mT
    heights = np.log(fit.model["proportions"]) - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
    scale = d * gamma(d / 2 / power) / gamma((d + 2) / 2 / power)
    volume = (np.pi * scale) ** (d / 2) * gamma(1 + d / 2 / power) / gamma(1 + d / 2)
    logs = logsumexp(heights[:, None] - (np.einsum("kij,kij->ki", offsets, offsets) / scale) ** power, axis=0)
    return Density(logs - np.log(volume), fit.scores["parameters"] + (power != 1))


def covariances(fit: Fit) -> Floats:
    """k × d × d, though the fit keeps only the variances of a single column."""
    if "covariances" in fit.model:
        return fit.model["covariances"]
    return fit.model["variances"][:, :, None] * np.eye(fit.model["variances"].shape[1])
