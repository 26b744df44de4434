"""Newton's method for likelihoods whose maximum may be a ridge, or lie at infinity."""

from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from epiclust.arrays import Floats, Ints

MOST_STEPS = 80
MOST_HALVINGS = 20
LONGEST_STEP = 5.0
# Once the likelihood has stopped rising, a step still moves predictors by 1 or more if they are bound for
# infinity, and by next to nothing otherwise.
DRIFTING = 0.5
SAME_DRIFT = 0.05


@dataclass(frozen=True)
class Point:
    """A log likelihood with its first derivatives, and minus its second."""

    coefficients: Floats
    value: float
    gradient: Floats
    information: Floats


class Likelihood(Protocol):
    width: int
    """The number of coefficients. Their terms should vary by about 1."""
    mass: float
    """The total weight of the likelihood's factors, which sets the size of its rounding errors."""

    def at(self, coefficients: Floats) -> Point: ...


class Unbounded(Likelihood, Protocol):
    def limit(self, step: Floats) -> Self | None:
        """What is left of the likelihood infinitely far along `step`; None if the step changes nothing."""


L = TypeVar("L", bound=Unbounded)


@dataclass(frozen=True)
class Maximum(Generic[L]):
    """Coefficients other than the `free` ones are redundant, and held at zero."""

    likelihood: L
    point: Point
    free: Ints

    def contrasts(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """Their values, NaN unless the data determine them, and the matrix that turns scores into influence."""
        information = self.point.information[self.free]
        bread = np.zeros(contrasts.shape[::-1])
        bread[self.free] = np.linalg.solve(information[:, self.free], contrasts[:, self.free].T)
        determined = np.abs(bread[self.free].T @ information - contrasts).max(axis=1) < 1e-5
        return np.where(determined, contrasts @ self.point.coefficients, np.nan), bread * determined


def maximise(likelihood: L) -> Maximum[L] | None:
    """The maximum over whatever stays finite; None if Newton's method finds none."""
    for _ in range(likelihood.width + 1):
        start = likelihood.at(np.zeros(likelihood.width))
        free = _independent(start.information, 1e-11 * likelihood.mass)
        if free is None or (reached := climb(likelihood, start, free, np.zeros(likelihood.width))) is None:
            return None
        coefficients, step = reached
        if (limit := likelihood.limit(step)) is None:
            return Maximum(likelihood, likelihood.at(coefficients), free)
        likelihood = limit
    return None


def climb(likelihood: Likelihood, point: Point, free: Ints, ridge: Floats) -> tuple[Floats, Floats] | None:
    """The coefficients that maximise the likelihood less `ridge` times half their squares, and the last step."""

    def height(point: Point) -> float:
        return point.value - float(ridge @ point.coefficients**2) / 2

    tolerance = 1e-11 * max(likelihood.mass, 10)
    for _ in range(MOST_STEPS):
        gradient = point.gradient - ridge * point.coefficients
        curvature = (point.information + np.diag(ridge))[np.ix_(free, free)]
        step = np.zeros(likelihood.width)
        step[free] = np.linalg.lstsq(curvature, gradient[free], rcond=1e-15)[0]
        if abs(gradient @ step) < tolerance:
            return point.coefficients + step, step
        step *= min(1, LONGEST_STEP / np.abs(step).max())
        for _ in range(MOST_HALVINGS):
            with np.errstate(all="ignore"):
                trial = likelihood.at(point.coefficients + step)
            if height(trial) > height(point) - tolerance and np.isfinite(trial.information).all():
                break
            step /= 2
        else:
            return None
        point = trial
    return None


def _independent(information: Floats, rounding: float) -> Ints | None:
    """The terms that add to those before them. None if negative weights have left the likelihood not concave."""
    left, kept = information.copy(), []
    for term in range(len(left)):
        if not left[term, term] >= -rounding:
            return None
        if left[term, term] > rounding:
            kept.append(term)
            left -= np.outer(left[term], left[term] / left[term, term])
    return np.array(kept, dtype=np.int64)
