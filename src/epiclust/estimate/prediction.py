"""Whether the groups help to predict an outcome: models with and without them, compared by cross-validation."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.estimate.concordance import concordant_pairs
from epiclust.estimate.contrasts import rows_of
from epiclust.estimate.follow_up import FollowUp, Ranks
from epiclust.estimate.inference import Counts, Mask, Sample, complete_rows
from epiclust.estimate.likelihood import Likelihood, Point, climb
from epiclust.estimate.multinomial import Multinomial
from epiclust.estimate.partial_likelihood import PartialLikelihood
from epiclust.estimate.survey import Design, critical_value

FOLDS = 5
FEWEST_CASES = 20
LIGHT_RIDGE = 0.1
RIDGES = np.logspace(-1, 4, 11)


class Predictors(StrEnum):
    """Every model has the covariates."""

    COVARIATES = "covariates"
    CLUSTERS = "clusters"
    FEATURES = "features"
    BOTH = "both"


class Measure(StrEnum):
    C_INDEX = "c_index"
    AUC = "auc"
    R_SQUARED = "r_squared"


COMPARISONS = (
    (Predictors.CLUSTERS, Predictors.COVARIATES),
    (Predictors.FEATURES, Predictors.COVARIATES),
    (Predictors.CLUSTERS, Predictors.FEATURES),
    (Predictors.BOTH, Predictors.FEATURES),
)


@dataclass(frozen=True)
class Interval:
    estimate: float
    se: float
    low: float
    high: float


@dataclass(frozen=True)
class AddedValue:
    """`gains[a, b]` is the performance of a less that of b. Both mappings are empty if the data are too few."""

    measure: Measure
    performance: dict[Predictors, Interval]
    gains: dict[tuple[Predictors, Predictors], Interval]
    folds: int
    freedom: float
    counts: Counts


def added_value(
    design: Design,
    outcome: Floats | FollowUp,
    groups: Ints,
    features: Floats,
    *,
    covariates: Floats | None = None,
    seed: int = 0,
) -> AddedValue:
    """The C index for follow-up, the AUC for an outcome of 0 and 1, and R² for any other.

    All the models use the same rows: those with a group, the outcome, and every feature and covariate.
    """
    used = complete_rows(design, groups, features, covariates)
    if isinstance(outcome, FollowUp):
        used &= outcome.observed
        counts, measure = Counts.of(used, groups, outcome.event), Measure.C_INDEX
        values = np.column_stack([outcome.time, outcome.duration, outcome.event])[used]
    else:
        used &= np.isfinite(outcome)
        counts = Counts.of(used, groups, outcome)
        measure = Measure.R_SQUARED if counts.events is None else Measure.AUC
        values = outcome[used, None]
    sample, y = Sample(design, used), values[:, -1]
    nothing = AddedValue(measure, {}, {}, 0, sample.freedom, counts)
    if sample.freedom < 1 or _cases(y, measure) < FEWEST_CASES:
        return nothing
    given = [] if covariates is None else [covariates[used]]
    contents = np.column_stack([groups[used], sample.weights, *given, features[used], values])
    folds = _folds(sample.units, contents, seed)
    if isinstance(outcome, FollowUp):
        ranks = outcome.take(used).ranked()
    else:
        ranks = FollowUp(np.zeros(len(y)), (y == 1).astype(np.float64)).ranked()
    validation = _Validation(measure, y, ranks, sample.weights, folds)
    base, columns = rows_of(covariates, used), rows_of(features, used)
    clusters = rows_of(np.eye(len(counts.rows))[groups], used)
    extras = (base[:, :0], clusters, columns, np.column_stack([clusters, columns]))
    results = [validation.performance(base, extra) for extra in extras]
    estimates = np.array([estimate for estimate, _ in results])
    if not np.isfinite(estimates).all():
        return nothing
    covariance = sample.covariance(np.column_stack([influence for _, influence in results]))

    def interval(combination: Floats) -> Interval:
        estimate = float(combination @ estimates)
        se = max(float(combination @ covariance @ combination), 0) ** 0.5
        margin = float(critical_value(sample.freedom)) * se
        return Interval(estimate, se, estimate - margin, estimate + margin)

    pick = dict(zip(Predictors, np.eye(len(Predictors)), strict=True))
    return AddedValue(
        measure=measure,
        performance={model: interval(pick[model]) for model in Predictors},
        gains={(a, b): interval(pick[a] - pick[b]) for a, b in COMPARISONS},
        folds=int(folds.max()) + 1,
        freedom=sample.freedom,
        counts=counts,
    )


def _cases(y: Floats, measure: Measure) -> int:
    """The events, or the rows that differ from the commonest value."""
    if measure == Measure.C_INDEX:
        return int(y.sum())
    return len(y) - int(np.unique(y, return_counts=True)[1].max(initial=0))


def _folds(units: Ints, contents: Floats, seed: int) -> Ints:
    """Each row's fold. Units are dealt by what their rows hold, as their codes may follow the order of the rows."""
    order = np.lexsort(contents.T)
    _, first, unit = np.unique(units[order], return_index=True, return_inverse=True)
    dealt = np.empty(len(first), dtype=np.int64)
    dealt[np.argsort(first)] = np.random.default_rng(seed).permutation(len(first)) % FOLDS
    folds = np.empty_like(units)
    folds[order] = dealt[unit]
    return folds


class _LeastSquares:
    def __init__(self, terms: Floats, y: Floats, weights: Floats) -> None:
        self.width = terms.shape[1]
        self.mass = float(weights.sum())
        self._information = (terms.T * weights) @ terms
        self._moments = (weights * y) @ terms
        self._squares = float(weights @ y**2)

    def at(self, coefficients: Floats) -> Point:
        gradient = self._moments - self._information @ coefficients
        squares = self._squares - float(coefficients @ (self._moments + gradient))
        return Point(coefficients, -squares / 2, gradient, self._information)


@dataclass(frozen=True)
class _Validation:
    measure: Measure
    y: Floats
    ranks: Ranks
    weights: Floats
    folds: Ints

    def performance(self, base: Floats, extra: Floats) -> tuple[float, Floats]:
        """The measure on rows that were held out, and each row's influence on it."""
        terms = np.column_stack([np.ones(len(base)), base, extra])
        ridge = np.r_[1e-6, np.full(terms.shape[1] - 1, LIGHT_RIDGE)]
        is_extra = np.arange(terms.shape[1]) > base.shape[1]
        y = (self.y - self.y.mean()) / (self.y.std() or 1)
        achieved, possible = np.zeros((2, len(y)))
        for fold in range(self.folds.max() + 1):
            held = self.folds == fold
            coefficients = _shrunk(self._likelihood(terms, y, ~held), ridge, is_extra)
            if coefficients is None:
                return np.nan, achieved
            # Rounded, so that equal rows tie wherever they are in the matrix.
            predicted = np.round(terms[held] @ coefficients, 10)
            if self.measure == Measure.R_SQUARED:
                possible[held] = self.weights[held] * (y[held] - np.average(y[~held], weights=self.weights[~held])) ** 2
                achieved[held] = possible[held] - self.weights[held] * (y[held] - predicted) ** 2
            else:
                achieved[held], possible[held] = concordant_pairs(self.ranks.take(held), predicted, self.weights[held])
        if not possible.sum() > 0:
            return np.nan, achieved
        value = float(achieved.sum() / possible.sum())
        rows_in_a_term = 1 if self.measure == Measure.R_SQUARED else 2
        return value, rows_in_a_term * (achieved - value * possible) / possible.sum()

    def _likelihood(self, terms: Floats, y: Floats, training: Mask) -> Likelihood:
        weights = self.weights[training]
        # Summing to Kish's effective size, so that unequal weights bring more shrinkage.
        weights = weights * weights.sum() / (weights @ weights)
        if self.measure == Measure.C_INDEX:
            return PartialLikelihood(terms[training], self.ranks.take(training), weights)
        if self.measure == Measure.AUC:
            return Multinomial(terms[training], self.y[training, None] == [0, 1], weights)
        return _LeastSquares(terms[training], y[training], weights)


def _shrunk(likelihood: Likelihood, ridge: Floats, is_extra: Mask) -> Floats | None:
    """Ridge coefficients. The extra terms' penalty minimises AIC, on the quadratic approximation at a light one."""
    every = np.arange(likelihood.width)
    if (light := climb(likelihood, likelihood.at(np.zeros(likelihood.width)), every, ridge)) is None:
        return None
    if not is_extra.any():
        return light[0]
    point = likelihood.at(light[0])
    dispersion = 1.0
    if isinstance(likelihood, _LeastSquares):
        dispersion = -2 * point.value / max(likelihood.mass - likelihood.width, 1)

    def criterion(penalty: Floats) -> float:
        inverse = np.linalg.inv(point.information + np.diag(penalty))
        step = inverse @ (point.gradient - penalty * point.coefficients)
        loss = step @ point.information @ step / 2 - point.gradient @ step
        return float(loss + dispersion * np.sum(inverse * point.information))

    best = climb(likelihood, point, every, min((np.where(is_extra, size, ridge) for size in RIDGES), key=criterion))
    return None if best is None else best[0]
