"""Linear, quasi-Poisson and logistic regression, with weights that may be negative."""

import numpy as np
from scipy.special import expit

from epiclust.arrays import Floats
from epiclust.estimate.likelihood import DRIFTING, SAME_DRIFT, Point, maximise


class Glm:
    def __init__(self, terms: Floats, y: Floats, weights: Floats, measure: str) -> None:
        self.terms = terms
        self.y = y
        self.weights = weights
        self.measure = measure
        self.width = terms.shape[1]
        self.mass = float(np.abs(weights).sum())

    def at(self, coefficients: Floats) -> Point:
        predictor = self.terms @ coefficients
        mean, variance, cumulant = _family(predictor, self.measure)
        return Point(
            coefficients=coefficients,
            value=float(self.weights @ (self.y * predictor - cumulant)),
            gradient=(self.weights * (self.y - mean)) @ self.terms,
            information=(self.terms.T * (self.weights * variance)) @ self.terms,
        )

    def scores(self, point: Point, directions: Floats) -> Floats:
        """Each row's weighted score along each column of `directions`."""
        mean = _family(self.terms @ point.coefficients, self.measure)[0]
        return (self.terms @ directions) * (self.weights * (self.y - mean))[:, None]

    def limit(self, step: Floats) -> "Glm | None":
        """Rows that the terms predict perfectly say nothing of the finite coefficients, and are set aside."""
        drift = np.abs(self.terms @ step)
        if drift.max() < DRIFTING:
            return None
        kept = drift < SAME_DRIFT
        return Glm(self.terms * kept[:, None], self.y, self.weights * kept, self.measure)


def fit_glm(terms: Floats, y: Floats, weights: Floats, contrasts: Floats, measure: str) -> tuple[Floats, Floats]:
    """The contrasts of the coefficients, and each row's influence on each. The terms must span a constant."""
    scale = 1.0
    if measure == "difference":
        scale = float(np.ptp(y)) or 1.0
        y = (y - y[0]) / scale
    elif measure == "ratio":
        y = y / (y.mean() or 1.0)
    if (maximum := maximise(Glm(terms, y, weights, measure))) is None:
        return np.full(len(contrasts), np.nan), np.zeros((len(y), len(contrasts)))
    values, bread = maximum.contrasts(contrasts)
    return values * scale, maximum.likelihood.scores(maximum.point, bread * scale)


def _family(predictor: Floats, measure: str) -> tuple[Floats, Floats, Floats]:
    """The mean, the variance and the cumulant function under the canonical link."""
    if measure == "difference":
        return predictor, np.ones_like(predictor), predictor**2 / 2
    if measure == "ratio":
        with np.errstate(over="ignore"):
            mean = np.exp(predictor)
        return mean, mean, mean
    mean = expit(predictor)
    return mean, mean * expit(-predictor), np.logaddexp(0, predictor)
