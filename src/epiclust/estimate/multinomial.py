"""An outcome with several categories, by multinomial logistic regression."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import log_softmax

from epiclust.arrays import Floats, Ints
from epiclust.estimate.contrasts import against, alone, group_terms, linearised, rows_of
from epiclust.estimate.inference import Coefficients, Contrasts, Counts, JointTest, Mask, Sample, complete_rows
from epiclust.estimate.likelihood import DRIFTING, SAME_DRIFT, Point, maximise
from epiclust.estimate.survey import Design


@dataclass(frozen=True)
class CategoryContrasts:
    """For each category but the `base`, the groups' ratios of its odds against the base. `test` covers them all.

    A category's events are the rows in it. `cells` counts the rows, as groups × categories.
    """

    odds_ratios: dict[int, Contrasts]
    base: int
    test: JointTest
    cells: Ints
    counts: Counts


class Multinomial:
    """`chosen` is rows × categories. Each category after the first has a coefficient for each term."""

    def __init__(self, terms: Floats, chosen: Mask, weights: Floats, possible: Mask | None = None) -> None:
        self.terms = terms
        self.chosen = chosen
        self.weights = weights
        self.possible = np.ones_like(chosen) if possible is None else possible
        self.width = terms.shape[1] * (chosen.shape[1] - 1)
        self.mass = float(weights.sum())

    def at(self, coefficients: Floats) -> Point:
        logs = self._log_chances(coefficients)
        chances = np.exp(logs[:, 1:])
        others, terms = chances.shape[1], self.terms.shape[1]
        information = np.empty((others, terms, others, terms))
        for a, b in zip(*np.triu_indices(others), strict=True):
            variance = self.weights * chances[:, a] * ((a == b) - chances[:, b])
            information[a, :, b] = information[b, :, a] = (self.terms.T * variance) @ self.terms
        gradient = ((self.chosen[:, 1:] - chances).T * self.weights) @ self.terms
        value = float(self.weights @ logs[self.chosen])
        return Point(coefficients, value, gradient.ravel(), information.reshape(self.width, self.width))

    def scores(self, point: Point, directions: Floats) -> Floats:
        """Each row's weighted score along each column of `directions`."""
        residuals = (self.chosen - np.exp(self._log_chances(point.coefficients)))[:, 1:] * self.weights[:, None]
        scores = np.zeros((len(residuals), directions.shape[1]))
        for residual, block in zip(residuals.T, np.split(directions, residuals.shape[1]), strict=True):
            scores += residual[:, None] * (self.terms @ block)
        return scores

    def limit(self, step: Floats) -> "Multinomial | None":
        """In the limit, a category that falls behind a row's own is impossible for that row."""
        drift = self._predictors(step)
        behind = np.abs(drift - drift[self.chosen][:, None]) * self.possible
        if behind.max() < DRIFTING:
            return None
        return Multinomial(self.terms, self.chosen, self.weights, self.possible & (behind < SAME_DRIFT))

    def _predictors(self, coefficients: Floats) -> Floats:
        return np.pad(self.terms @ coefficients.reshape(-1, self.terms.shape[1]).T, ((0, 0), (1, 0)))

    def _log_chances(self, coefficients: Floats) -> Floats:
        return log_softmax(np.where(self.possible, self._predictors(coefficients), -np.inf), axis=1)


def compare_categories(
    design: Design,
    categories: Ints,
    groups: Ints,
    reference: int,
    *,
    base: int | None = None,
    covariates: Floats | None = None,
) -> CategoryContrasts:
    """`categories` and `groups` count from 0, and a negative one leaves a row out.

    Unless it is given, the base is the commonest of the categories that occur in the most groups.
    """
    used = complete_rows(design, groups, covariates) & (categories >= 0)
    counts = Counts.of(used, groups)
    size, levels = len(counts.rows), max(int(categories.max()), base or 0) + 1
    cells = np.bincount(groups[used] * levels + categories[used], minlength=size * levels).reshape(size, levels)
    if base is None:
        base = int(np.lexsort([-cells.sum(axis=0), -np.count_nonzero(cells, axis=0)])[0])
    others = [level for level in range(levels) if level != base]
    found = Coefficients.unknown(size * len(others))
    if others and counts.rows[reference]:
        sample = Sample(design, used)
        terms = group_terms(groups[used], size, rows_of(covariates, used))
        if maximum := maximise(Multinomial(terms, categories[used, None] == [base, *others], sample.weights)):
            contrasts = block_diag(*[against(reference, size, terms.shape[1])] * len(others))
            values, bread = maximum.contrasts(contrasts)
            exact = np.tile(alone(sample, groups, size, reference), len(others))
            found = linearised(sample, values, maximum.likelihood.scores(maximum.point, bread), exact)
    odds_ratios = {
        level: found.part(slice(place * size, (place + 1) * size)).contrasts(
            reference, Counts(used, counts.rows, cells[:, level]), ratios=True
        )
        for place, level in enumerate(others)
    }
    return CategoryContrasts(odds_ratios, base, found.without_wild_ratios().test(), cells, counts)
