"""Random clusters with a chosen degree of separation, after Qiu and Joe (2006)."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError, nearest

GEOMETRIES = ("spheres", "ellipsoids", "cubes")
EIGENVALUES = (1, 10)
QUANTILE = ndtri(0.975)
MOST_STEPS = 500


class Planted(NamedTuple):
    """Rows (n × p) and their clusters, with the population's centres (k × p) and covariances (k × p × p)."""

    x: Floats
    labels: Ints
    centres: Floats
    covariances: Floats


def generate(
    geometry: str,
    rng: np.random.Generator,
    *,
    separation: float = -0.1,
    variables: int = 20,
    clusters: int = 4,
    sizes: tuple[int, int] = (50, 200),
    orientation: str = "uniform",
) -> Planted:
    """Clusters that each have the index `separation` to their nearest, and a size within `sizes`."""
    if geometry not in GEOMETRIES:
        raise InputError(f"There is no geometry '{geometry}'. {nearest(geometry, GEOMETRIES)}")
    if not (-1 < separation < 1 and variables >= 1 and clusters >= 2 and 1 <= sizes[0] <= sizes[1]):
        raise InputError(
            "A simulation needs a separation between −1 and 1, at least 1 variable and 2 clusters, "
            "and sizes as [smallest, largest]."
        )
    orient = {"uniform": _rotations, "reflected": _reflections}[orientation]
    roots = np.tile(np.eye(variables), (clusters, 1, 1))
    if geometry == "ellipsoids":
        roots = orient(rng, clusters, variables) * np.sqrt(rng.uniform(*EIGENVALUES, (clusters, 1, variables)))
    centres = _vertices(clusters, variables)
    stretch, inflation = _separate(centres, roots, (1 + separation) / (1 - separation))
    (turn,) = orient(rng, 1, variables)
    centres = stretch * centres @ turn.T
    roots = turn @ roots * inflation[:, None, None]
    counts = rng.integers(*sizes, clusters, endpoint=True)
    blocks = []
    for centre, root, count in zip(centres, roots, counts, strict=True):
        shape = (count, variables)
        noise = rng.uniform(-1, 1, shape) * np.sqrt(3) if geometry == "cubes" else rng.standard_normal(shape)
        blocks.append(centre + noise @ root.T)
    order = rng.permutation(counts.sum())
    return Planted(np.vstack(blocks)[order], np.arange(clusters).repeat(counts)[order], centres, roots @ roots.mT)


def _rotations(rng: np.random.Generator, count: int, p: int) -> Floats:
    q, r = np.linalg.qr(rng.standard_normal((count, p, p)))
    return q * np.sign(np.diagonal(r, axis1=1, axis2=2))[:, None, :]


def _reflections(rng: np.random.Generator, count: int, p: int) -> Floats:
    """Each swaps the first axis with a random positive direction, and leaves the others nearly in line."""
    direction = rng.random((count, p))
    mirror = direction / np.linalg.norm(direction, axis=1, keepdims=True) + np.eye(p)[0]
    return mirror[:, :, None] * mirror[:, None, :] / mirror[:, :1, None] - np.eye(p)


def _vertices(k: int, p: int) -> Floats:
    """A regular simplex of edge 2; past p + 1 vertices, all but the first repeat along the first axis."""
    vertices = np.zeros((k, p))
    vertices[:2, 0] = -1, 1
    for i in range(2, k):
        if i <= p:
            vertices[i] = vertices[:i].mean(axis=0)
            vertices[i, i - 1] = np.sqrt(2 * (i + 1) / i)
        else:
            vertices[i] = vertices[i - p]
            vertices[i, 0] += 2
    return vertices


def _separate(centres: Floats, roots: Floats, ratio: float) -> tuple[float, Floats]:
    """The factors for the centres, and for each cluster's spread, that put every nearest pair at `ratio`.

    The ratio is the gap between two centres over the sum of their 95% half-widths, along the best
    direction. The separation index is (ratio − 1) / (ratio + 1).
    """
    k = len(centres)
    first, second = np.triu_indices(k, 1)
    # In these axes the first cluster of a pair is a unit sphere and the second is diagonal, at any spread.
    whiten = np.linalg.inv(roots)[first]
    relative = whiten @ roots[second]
    variances, axes = np.linalg.eigh(relative @ relative.mT)
    offsets = (axes.mT @ whiten @ (centres[second] - centres[first])[:, :, None])[:, :, 0]
    inflation = np.ones(k)

    def project(balance: Floats) -> tuple[Floats, Floats, Floats]:
        """The room for the two spreads along a direction, and their standard deviations before inflation."""
        direction = offsets / (1 + balance[:, None] * variances)
        squares = direction**2
        room = (direction * offsets).sum(axis=1) / (QUANTILE * ratio)
        return room, np.sqrt(squares.sum(axis=1)), np.sqrt((squares * variances).sum(axis=1))

    def best_projections() -> tuple[Floats, Floats, Floats]:
        """The best direction is a fixed point: (Σ₁/σ₁ + Σ₂/σ₂)⁻¹ times the offset."""
        balance = np.ones(len(first))
        for _ in range(MOST_STEPS):
            room, one, other = project(balance)
            before = balance
            balance = inflation[second] * one / (inflation[first] * other)
            if np.abs(balance / before - 1).max() < 1e-6:
                break
        return room, one * inflation[first], other * inflation[second]

    room, one, other = best_projections()
    stretch = float(((one + other) / room).max())
    for _ in range(MOST_STEPS * k):
        slack = np.full((k, k), np.inf)
        spare = stretch * room - one - other
        slack[first, second] = spare / one
        slack[second, first] = spare / other
        growth = slack.min(axis=1)
        if growth.max() < 1e-10:
            break
        inflation[growth.argmax()] *= 1 + growth.max()
        room, one, other = best_projections()
    return stretch, inflation
