"""More data sets without groups, in the form of `planted.py`. Each seed draws a new shape of its kind."""

import numpy as np
from planted import ROWS, Planted, _factor_scores, _rotation, _unclustered
from scipy.special import expit, softmax


def curved(seed: int, n: int = ROWS, d: int = 6) -> Planted:
    """A parabola, an arc or a twisted cubic with noise, along which rows are uniform or normal."""
    rng = np.random.default_rng(seed)
    t = rng.uniform(-1, 1, n) if seed % 2 else rng.normal(0, 0.5, n)
    angle = t * rng.uniform(1, 2.4)
    curves = [t, rng.uniform(0.5, 1.5) * t**2], [np.sin(angle), np.cos(angle)], [t, t**2, t**3 / 2]
    curve = np.column_stack(curves[seed % 3])
    d = rng.integers(3, d + 1)
    return _unclustered(curve @ _rotation(rng, d)[: curve.shape[1]] + rng.normal(0, rng.uniform(0.05, 0.25), (n, d)))


def funnel(seed: int, n: int = ROWS, d: int = 6) -> Planted:
    """The spread grows along one trait, which is the first column or is shared by all."""
    rng = np.random.default_rng(seed)
    t = rng.uniform(-1.7, 1.7, n) if seed % 2 else rng.standard_normal(n)
    noise = rng.standard_normal((n, d)) * np.exp(rng.uniform(0.3, 0.7) * t)[:, None]
    if seed % 4 < 2:
        return _unclustered(np.column_stack([t, noise[:, 1:]]))
    return _unclustered(np.outer(t, rng.uniform(0.5, 2, d)) + noise / 2)


def heavy_tailed(seed: int, n: int = ROWS, d: int = 6) -> Planted:
    """Student's t with 3 to 6 degrees of freedom, whose scale is shared by the columns for odd seeds."""
    rng = np.random.default_rng(seed)
    freedom = rng.uniform(3, 6)
    scale = np.sqrt(rng.chisquare(freedom, (n, 1 if seed % 2 else d)) / freedom)
    return _unclustered(_factor_scores(rng, n, d) / scale)


def likert(seed: int, n: int = ROWS, d: int = 10) -> Planted:
    """Items of four to seven answers on continuous traits, some with floors or ceilings."""
    rng = np.random.default_rng(seed)
    levels = rng.integers(4, 8)
    answers = (_factor_scores(rng, n, d) + rng.uniform(-1, 1, d)) * levels / 4 + (levels + 1) / 2
    return _unclustered(np.clip(np.rint(answers), 1, levels))


def shares(seed: int, n: int = ROWS) -> Planted:
    """Five to eight parts of a total: Dirichlet for odd seeds, else logistic normal."""
    rng = np.random.default_rng(seed)
    d = rng.integers(5, 9)
    if seed % 2:
        return _unclustered(rng.dirichlet(rng.uniform(0.5, 2, d) * rng.choice([1, 3]), n))
    return _unclustered(softmax(_factor_scores(rng, n, d) * rng.uniform(0.4, 1.3) + rng.normal(0, 0.5, d), axis=1))


# The kinds below check shapes that the rivals were not built for.


def saturating(seed: int, n: int = ROWS, d: int = 6) -> Planted:
    """Markers that each rise in an S-shape at their own stage of one process."""
    rng = np.random.default_rng(seed)
    stage = rng.uniform(-2, 2, (n, 1))
    return _unclustered(expit((stage - rng.uniform(-1.5, 1.5, d)) * rng.uniform(1, 2, d)) + rng.normal(0, 0.1, (n, d)))


def counts(seed: int, n: int = ROWS, d: int = 8) -> Planted:
    """Poisson counts with correlated log-normal rates."""
    rng = np.random.default_rng(seed)
    return _unclustered(rng.poisson(np.exp(0.7 * _factor_scores(rng, n, d) + rng.uniform(0, 3, d))).astype(float))


def surface(seed: int, n: int = ROWS, d: int = 8) -> Planted:
    """Columns that depend on two traits, their squares and their product."""
    rng = np.random.default_rng(seed)
    a, b = rng.standard_normal((2, n))
    terms = np.column_stack([a, b, 0.4 * a * b, 0.3 * a**2, 0.3 * b**2])
    return _unclustered(terms @ rng.standard_normal((5, d)) + rng.normal(0, 0.5, (n, d)))


def with_flags(seed: int, n: int = ROWS, d: int = 7) -> Planted:
    """Measurements and two flags, all on the same continuous traits."""
    rng = np.random.default_rng(seed)
    x = _factor_scores(rng, n, d)
    x[:, -2:] = x[:, -2:] > rng.uniform(0, 1, 2)
    return _unclustered(x)


def ball(seed: int, n: int = ROWS) -> Planted:
    """Uniform within an ellipsoid of two to five dimensions."""
    rng = np.random.default_rng(seed)
    d = 2 + seed % 4
    directions = rng.standard_normal((n, d))
    points = directions / np.linalg.norm(directions, axis=1, keepdims=True) * rng.random((n, 1)) ** (1 / d)
    return _unclustered(points @ rng.standard_normal((d, d)))
