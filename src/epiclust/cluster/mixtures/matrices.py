"""Dense algebra on small symmetric matrices, for kernels: at these sizes a call to LAPACK costs more."""

import numpy as np

from epiclust.arrays import Floats
from epiclust.compiled import allocating, helper

_MOST_SWEEPS = 30
_NEGLIGIBLE_CORRELATION = 1e-5


@helper(fastmath={"contract", "reassoc"})
def dot(a: Floats, b: Floats, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@helper(fastmath={"contract"})
def add_scaled(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@helper
def cholesky(matrix: Floats, lower: Floats) -> float:
    """The log determinant, NaN or −inf unless positive definite. `lower` gets the Cholesky factor."""
    log_determinant = 0.0
    for i in range(len(matrix)):
        for j in range(i):
            lower[i, j] = (matrix[i, j] - dot(lower[i], lower[j], j)) / lower[j, j]
        pivot = matrix[i, i] - dot(lower[i], lower[i], i)
        lower[i, i] = np.sqrt(pivot)
        log_determinant += np.log(pivot)
    return log_determinant


@allocating
def invert(lower: Floats, inverse: Floats) -> None:
    """The inverse of a matrix from its Cholesky factor."""
    d = len(lower)
    # Row j is column j of the factor's inverse, so that every sum runs along rows.
    upper = np.zeros((d, d))
    for i in range(d):
        upper[i, i] = 1 / lower[i, i]
        for j in range(i):
            upper[j, i] = -dot(lower[i, j:], upper[j, j:], i - j) * upper[i, i]
    for i in range(d):
        for j in range(i + 1):
            inverse[i, j] = inverse[j, i] = dot(upper[i, i:], upper[j, i:], d - i)


@helper
def root_determinant(matrix: Floats, lower: Floats) -> float:
    """The d-th root of the determinant. A matrix of one row is a diagonal."""
    if len(matrix) > 1:
        return np.exp(cholesky(matrix, lower) / len(matrix))
    total = 0.0
    for j in range(matrix.shape[1]):
        total += np.log(matrix[0, j])
    return np.exp(total / matrix.shape[1])


@helper(fastmath={"contract"}, forceinline=True)
def _turn_rows(matrix: Floats, i: int, j: int, cosine: float, sine: float) -> None:
    for m in range(matrix.shape[1]):
        a, b = matrix[i, m], matrix[j, m]
        matrix[i, m], matrix[j, m] = cosine * a + sine * b, cosine * b - sine * a


@helper(fastmath={"contract"})
def sweep(turned: Floats, precisions: Floats, axes: Floats) -> float:
    """Turn each pair of axes to minimise Σ turned[c, j, j] · precisions[c, j]; returns the decrease.

    For one matrix this is a sweep of Jacobi's eigenvalue method, which also sorts the eigenvalues.
    """
    k, d = precisions.shape
    decrease = 0.0
    for i in range(d):
        for j in range(i + 1, d):
            along = across = 0.0
            for c in range(k):
                contrast = precisions[c, j] - precisions[c, i]
                along += contrast * (turned[c, i, i] - turned[c, j, j]) / 2
                across += contrast * turned[c, i, j]
            radius = np.sqrt(along * along + across * across)
            if not radius - along > 1e-14 * radius:
                continue
            decrease += radius - along
            cosine, sine = (radius + along, across) if along > 0 else (across, radius - along)
            norm = 1 / np.sqrt(cosine * cosine + sine * sine)
            cosine, sine = cosine * norm, sine * norm
            _turn_rows(axes, i, j, cosine, sine)
            for c in range(k):
                matrix = turned[c]
                _turn_rows(matrix, i, j, cosine, sine)
                matrix[i, i] = cosine * matrix[i, i] + sine * matrix[i, j]
                off = cosine * matrix[j, i] + sine * matrix[j, j]
                matrix[j, j] = cosine * matrix[j, j] - sine * matrix[j, i]
                matrix[i, j] = matrix[j, i] = off
                for m in range(d):
                    matrix[m, i], matrix[m, j] = matrix[i, m], matrix[j, m]
    return decrease


@allocating
def turn(matrix: Floats, axes: Floats, turned: Floats) -> None:
    """axes · matrix · axesᵀ."""
    d = len(matrix)
    row = np.empty(d)
    for i in range(d):
        for j in range(d):
            row[j] = dot(axes[i], matrix[j], d)
        for j in range(i + 1):
            turned[i, j] = turned[j, i] = dot(row, axes[j], d)


@allocating
def diagonalise(turned: Floats, axes: Floats) -> None:
    """Turn one matrix (1 × d × d) and its axes until it is diagonal, with the largest variance first."""
    d = len(axes)
    ranks = np.empty((1, d))
    for _ in range(_MOST_SWEEPS):
        settled = True
        for i in range(d):
            ranks[0, i] = i
            for j in range(i):
                early, late = turned[0, j, j], turned[0, i, i]
                settled &= late <= early and turned[0, i, j] ** 2 <= _NEGLIGIBLE_CORRELATION**2 * early * late
        if settled or sweep(turned, ranks, axes) == 0:
            return
