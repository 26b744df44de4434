"""Continua that groups have to beat.

Each is a chain of regressions along some axes: a coordinate has one peak, whose place may bend with the
coordinates before it and whose width may change with them. That covers boxes, curves, funnels and heavy tails.
"""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats
from epiclust.evidence.shapes import SHAPE_PARAMETERS, log_densities

COST_OF_PARAMETER = 1.5
_ICA_STEPS = 30
_WIDTH_STEPS = 3


@dataclass(frozen=True)
class Density:
    """A fitted model: each row's log density, and the number of parameters that it took."""

    logs: Floats
    parameters: int

    def score(self, weights: Floats) -> float:
        """The log-likelihood, less what fitting to these very rows is likely to have added."""
        return float(weights @ self.logs) - COST_OF_PARAMETER * self.parameters


def fit_normal(points: Floats) -> Density:
    """Of whitened `points`."""
    d = points.shape[1]
    return Density(-((points**2).sum(axis=1) + d * np.log(2 * np.pi)) / 2, d * (d + 3) // 2)


def fit_chains(points: Floats, weights: Floats, columns: Floats) -> list[Density]:
    """A chain along each set of axes. Those that were turned to suit the rows pay for their angles."""
    angles = points.shape[1] * (points.shape[1] - 1) // 2
    chains = [_chain(points @ axes, weights) for axes in _candidate_axes(points, weights, columns)]
    return chains[:2] + [Density(chain.logs, chain.parameters + angles) for chain in chains[2:]]


def _candidate_axes(points: Floats, weights: Floats, columns: Floats) -> list[Floats]:
    """Rotations of whitened `points`: none, and onto the data's columns, the bends and independent axes."""
    d = points.shape[1]
    shares = weights / weights.sum()
    # Far rows would decide the higher moments by themselves.
    tamed = points / np.sqrt(1 + (points**2).sum(axis=1, keepdims=True) / (4 * d))
    third = (tamed.T * shares) @ (tamed[:, :, None] * tamed[:, None, :]).reshape(len(points), -1)
    bends = np.linalg.eigh(third @ third.T)[1][:, ::-1]
    independent = np.eye(d)
    for _ in range(_ICA_STEPS):
        pulled = np.tanh(points @ independent)
        left, _, right = np.linalg.svd((points.T * shares) @ pulled - independent * (shares @ (1 - pulled**2)))
        independent = left @ right
    own = (points.T * shares) @ columns
    return [np.eye(d), _by_influence(own, third), bends, _by_influence(independent, third)]


def _by_influence(axes: Floats, third: Floats) -> Floats:
    """At right angles, beginning with the axis on which the others depend most."""
    influence = ((axes.T @ third) ** 2).sum(axis=1)
    return np.linalg.qr(axes[:, np.argsort(-influence, kind="stable")], mode="complete")[0]


def _chain(points: Floats, weights: Floats) -> Density:
    """The chain along the columns of whitened `points`, in their order."""
    links = [_link(points[:, j], points[:, :j], weights) for j in range(points.shape[1])]
    return Density(np.sum([link.logs for link in links], axis=0), sum(link.parameters for link in links))


def _link(values: Floats, before: Floats, weights: Floats) -> Density:
    """The best of a straight and of ever more bent regressions, each with a fixed and a changing width."""
    ones, count = np.ones((len(values), 1)), before.shape[1]
    line = np.hstack([ones, before])
    designs = [line]
    if count:
        first, second = np.triu_indices(min(count, 3))
        lead = before[:, :1]
        designs.append(np.hstack([line, lead**2]))
        designs.append(np.hstack([line, before[:, first] * before[:, second], lead**3]))
    size = np.log1p((before**2).sum(axis=1, keepdims=True) / 3)
    width_terms = np.hstack([ones, np.arcsinh(before[:, :3]), size])
    found = []
    for design in designs:
        residuals = values - design @ _solve(design, values, weights)
        found.append((residuals, np.zeros(len(values)), design.shape[1] + 1))
        if count:
            found.append((*_with_widths(values, design, width_terms, weights), design.shape[1] + width_terms.shape[1]))

    def normal(residuals: Floats, log_widths: Floats, parameters: int) -> Density:
        variance = np.average(residuals**2, weights=weights) + 1e-12
        return Density(-(residuals**2 / variance + np.log(2 * np.pi * variance)) / 2 - log_widths, parameters)

    residuals, log_widths, parameters = max(found, key=lambda fit: normal(*fit).score(weights))
    shaped = Density(log_densities(residuals, weights) - log_widths, parameters + SHAPE_PARAMETERS)
    return max(normal(residuals, log_widths, parameters), shaped, key=lambda density: density.score(weights))


def _with_widths(values: Floats, design: Floats, terms: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Residuals over their widths, and the logs of the widths, by Fisher scoring."""
    log_widths = np.zeros(len(values))
    for _ in range(_WIDTH_STEPS):
        residuals = values - design @ _solve(design, values, weights * np.exp(-2 * log_widths))
        sizes = np.abs(residuals) * np.exp(-log_widths)
        excess = np.minimum(sizes / (np.average(sizes, weights=weights) + 1e-12) - 1, 5)
        log_widths = log_widths + terms @ _solve(terms, excess, weights)
    return residuals * np.exp(-log_widths), log_widths


def _solve(design: Floats, values: Floats, weights: Floats) -> Floats:
    weighted = design.T * weights
    return np.linalg.solve(weighted @ design + 1e-8 * weights.sum() * np.eye(len(weighted)), weighted @ values)
