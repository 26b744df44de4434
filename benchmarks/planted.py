"""Synthetic data sets with and without clusters, for calibrating the verdict.

Each generator takes a seed and returns unscaled rows with their true labels. Those without clusters draw a
new correlation matrix for each seed. `separation` is the distance between centres in within-cluster SDs.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from epiclust.arrays import Floats, Ints

Planted = tuple[Floats, Ints]
ROWS = 400


def correlated_normal(seed: int, n: int = ROWS, d: int = 6) -> Planted:
    return _unclustered(_factor_scores(np.random.default_rng(seed), n, d))


def skewed(seed: int, n: int = ROWS, d: int = 6) -> Planted:
    """Log-normal columns that share a random scale: dependent tails, which no Gaussian copula has."""
    rng = np.random.default_rng(seed)
    amounts = np.exp(_factor_scores(rng, n, d) * rng.uniform(0.3, 1, d))
    return _unclustered(amounts / np.sqrt(rng.chisquare(8, (n, 1)) / 8))


def uniform(seed: int, n: int = ROWS, d: int = 6) -> Planted:
    """A box with unequal sides, turned at random for odd seeds."""
    rng = np.random.default_rng(seed)
    box = rng.random((n, d)) * rng.uniform(1, 4, d)
    return _unclustered(box @ _rotation(rng, d) if seed % 2 else box)


def correlated_flags(seed: int, n: int = ROWS, d: int = 12) -> Planted:
    """Yes-or-no items on continuous traits, with prevalences from 10% to 60%."""
    rng = np.random.default_rng(seed)
    return _unclustered((_factor_scores(rng, n, d) < ndtri(rng.uniform(0.1, 0.6, d))).astype(np.float64))


def zero_inflated_diets(seed: int, n: int = ROWS, d: int = 8) -> Planted:
    """Foods that 10% to 70% never eat. Those who like a food eat it more often, and more of it."""
    rng = np.random.default_rng(seed)
    liking = _factor_scores(rng, n, d)
    eats = ndtr(0.7 * liking + np.sqrt(0.51) * rng.standard_normal((n, d))) > rng.uniform(0.1, 0.7, d)
    return _unclustered(eats * np.exp(rng.uniform(2, 5, d) + rng.uniform(0.4, 0.9, d) * liking))


def well_separated(seed: int, n: int = ROWS, d: int = 6, separation: float = 6) -> Planted:
    """Two to five normal clusters, all equally far apart, the largest up to twice the smallest."""
    rng = np.random.default_rng(seed)
    k = min(2 + seed % 4, d)
    centres = _rotation(rng, d)[:k] * separation / np.sqrt(2)
    return _around(rng, centres, rng.uniform(1, 2, k), n)


def one_feature(seed: int, n: int = ROWS, d: int = 6, separation: float = 8) -> Planted:
    """Two clusters that differ on the first feature; the others are noise."""
    rng = np.random.default_rng(seed)
    return _around(rng, np.outer([0, separation], np.eye(d)[0]), rng.uniform(1, 2, 2), n)


def small_cluster(seed: int, n: int = ROWS, d: int = 6, separation: float = 8) -> Planted:
    """A cluster of 5% that differs from the rest on every feature."""
    rng = np.random.default_rng(seed)
    direction = rng.choice([-1, 1], d) / np.sqrt(d)
    return _around(rng, np.outer([0, separation], direction), np.array([0.95, 0.05]), n)


def binary_classes(seed: int, n: int = ROWS, d: int = 12, separation: float = 7) -> Planted:
    """Two or three classes with independent flags. Any two differ on two thirds of the flags."""
    rng = np.random.default_rng(seed)
    labels = _labels(rng, rng.uniform(1, 2, 2 + seed % 2), n)
    typical = (np.arange(d) % 3 == labels[:, None]) ^ (rng.random(d) < 0.5)
    # Prevalences of (1 ± c) / 2 on m flags put two classes 2c·√(m / (1 − c²)) SDs apart.
    contrast = separation / np.sqrt(separation**2 + 4 * (2 * d / 3))
    return (typical ^ (rng.random((n, d)) < (1 - contrast) / 2)).astype(np.float64), labels


def diet_classes(seed: int, n: int = ROWS, d: int = 12, separation: float = 7) -> Planted:
    """`binary_classes` of who eats each food, with log-normal amounts."""
    eats, labels = binary_classes(seed, n, d, separation)
    return eats * np.random.default_rng([seed, 1]).lognormal(3, 0.5, eats.shape), labels


def _unclustered(x: Floats) -> Planted:
    return x, np.zeros(len(x), dtype=np.int64)


def _factor_scores(rng: np.random.Generator, n: int, d: int) -> Floats:
    """Standard normal columns, of whose variance one to three factors explain 10% to 80%."""
    loadings = rng.standard_normal((rng.integers(1, 4), d))
    explained = rng.uniform(0.1, 0.8, d)
    loadings *= np.sqrt(explained) / np.linalg.norm(loadings, axis=0)
    shared = rng.standard_normal((n, len(loadings))) @ loadings
    return shared + rng.standard_normal((n, d)) * np.sqrt(1 - explained)


def _rotation(rng: np.random.Generator, d: int) -> Floats:
    return np.linalg.qr(rng.standard_normal((d, d)))[0]


def _labels(rng: np.random.Generator, sizes: Floats, n: int) -> Ints:
    return rng.permutation(np.searchsorted(np.cumsum(sizes) / sizes.sum(), (np.arange(n) + 0.5) / n))


def _around(rng: np.random.Generator, centres: Floats, sizes: Floats, n: int) -> Planted:
    labels = _labels(rng, sizes, n)
    return centres[labels] + rng.standard_normal((n, centres.shape[1])), labels
