"""The continuum of rows scattered about one smooth curve, along which they have one peak."""

from itertools import permutations

import numpy as np
from scipy.optimize import isotonic_regression

from epiclust.arrays import Floats
from epiclust.evidence.rivals import Density

_NODES = 60
_TRIMMED = 2e-4
_STEPS = 40
_PEAK_PARAMETERS = 4


def fit_curve(points: Floats, weights: Floats, centres: Floats, covariance: Floats, stiffness: float) -> Density:
    """Tibshirani's principal curve by EM, starting from the shortest path through a mixture's `centres`.

    The nodes are kept evenly spaced, so that the curve cannot imitate groups by slowing down at them.
    It is smoothed over about `stiffness` of them.
    """
    d = points.shape[1]
    bending = np.diff(np.eye(_NODES), 2, axis=0)
    penalty = bending.T @ bending * weights.sum() / _NODES * stiffness**4
    scatter = (points.T * weights) @ points
    path = _shortest_path(centres, covariance)
    path = np.vstack([2 * path[0] - path[1], path, 2 * path[-1] - path[-2]])
    along = _distances_along(path, covariance)
    nodes = _at(np.linspace(0, along[-1], _NODES), along, path)
    shares = np.full(_NODES, 1 / _NODES)
    for _ in range(_STEPS):
        logs, memberships = _expect(points, nodes, shares, covariance)
        mass, sums = memberships @ weights, memberships @ (points * weights[:, None])
        smoother = np.linalg.inv(np.diag(mass + 1e-9) + penalty)
        nodes = smoother @ sums
        covariance = (scatter - nodes.T @ sums - sums.T @ nodes + (nodes.T * mass) @ nodes) / mass.sum()
        covariance += 1e-6 * np.eye(d)
        nodes, shares = _respaced(nodes, mass, covariance)
    return Density(logs, round(smoother.diagonal() @ mass * d) + d * (d + 1) // 2 + _PEAK_PARAMETERS)


def _expect(points: Floats, nodes: Floats, shares: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    rows, nodes = whitening @ points.T, nodes @ whitening.T
    terms = nodes @ rows + (np.log(shares) - (nodes**2).sum(axis=1) / 2)[:, None]
    top = terms.max(axis=0)
    terms = np.exp(np.maximum(terms - top, -50))
    total = terms.sum(axis=0)
    constant = np.log(whitening.diagonal()).sum() - len(rows) * np.log(2 * np.pi) / 2
    return np.log(total) + top - (rows**2).sum(axis=0) / 2 + constant, terms / total


def _distances_along(path: Floats, covariance: Floats) -> Floats:
    steps = np.linalg.solve(np.linalg.cholesky(covariance), np.diff(path, axis=0).T)
    return np.r_[0, np.cumsum(np.linalg.norm(steps, axis=0) + 1e-12)]


def _shortest_path(centres: Floats, covariance: Floats) -> Floats:
    white = np.linalg.solve(np.linalg.cholesky(covariance), centres.T).T
    apart = np.linalg.norm(white[:, None] - white, axis=2)
    orders = np.array(list(permutations(range(len(centres)))))
    return centres[orders[apart[orders[:, :-1], orders[:, 1:]].sum(axis=1).round(9).argmin()]]


def _at(places: Floats, along: Floats, path: Floats) -> Floats:
    return np.column_stack([np.interp(places, along, column) for column in path.T])


def _respaced(nodes: Floats, mass: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Even nodes on the same curve, and the shares with one peak that are nearest to the mass there."""
    along = _distances_along(nodes, covariance)
    before = (np.cumsum(mass) - mass / 2) / mass.sum()
    start, end = np.interp([_TRIMMED, 1 - _TRIMMED], before, along)
    places = np.linspace(start, end, _NODES)
    density = np.interp(places, along, mass / np.gradient(along)) + 1e-9
    peak = int(np.convolve(density, np.ones(_NODES // 6), mode="same").argmax()) + 1
    shares = np.r_[isotonic_regression(density[:peak]).x, isotonic_regression(density[peak:], increasing=False).x]
    return _at(places, along, nodes), shares / shares.sum()
