"""Each place's smoothed risk, its rank, and how sure that rank is."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.estimate.standardised import gamma_quantile

DRAWS = 1_000
FEWER_DRAWS, FEWER_DRAWS_FROM = 400, 10_000
TOP_SHARE = 0.1
_SPREADS_TRIED = 32
_WIDEST_SPREAD = 5.0


@dataclass(frozen=True)
class Ranking:
    """One entry for each place, NaN where its count is unknown or nothing is expected. Intervals are 95%.

    `risk` is relative to the expected count. Rank 1 is the highest risk, and equal places share a rank. `top_chance`
    is the chance of being in the highest tenth. `excess` is (risk − 1) × expected. `spread` is the standard deviation
    of the places' true risks.
    """

    risk: Floats
    low: Floats
    high: Floats
    rank: Floats
    rank_low: Floats
    rank_high: Floats
    top_chance: Floats
    excess: Floats
    spread: float


@dataclass(frozen=True)
class _Priors:
    """Gamma distributions of the true risks, and the posterior weight of each."""

    shapes: Floats
    rates: Floats
    weights: Floats


def rank_places(observed: Floats, expected: Floats, seed: int) -> Ranking | None:
    """By the Poisson–gamma model, averaged over the spreads of risk that the data allow.

    The single best spread is often 0, which would tie every place and call each risk certain.
    Without a case anywhere there is nothing to rank, and the result is None.
    """
    if (observed < 0).any() or (expected < 0).any():
        raise InputError("A count of events or people is negative. Declare such codes as missing.")
    rows = np.flatnonzero(np.isfinite(observed) & np.isfinite(expected) & (expected > 0))
    if not observed[rows].any():
        return None
    rows = rows[np.lexsort([observed[rows], expected[rows]])]
    cases, means = observed[rows], expected[rows]
    priors = _weigh_priors(cases, means)
    shapes, rates = cases + priors.shapes[:, None], means + priors.rates[:, None]
    risk = np.average(shapes / rates, axis=0, weights=priors.weights)
    variance = np.average(shapes / rates**2 + (shapes / rates - risk) ** 2, axis=0, weights=priors.weights)
    # Places with the same counts differ in their draws alone, so they share one answer.
    _, alike, sizes = np.unique(means + 1j * cases, return_inverse=True, return_counts=True)
    rank_low, rank_high, top_chance = (
        (np.bincount(alike, values) / sizes)[alike] for values in _drawn_ranks(shapes, rates, priors.weights, seed)
    )
    rank = 1 + np.searchsorted(np.sort(-risk), -risk)

    def by_row(values: np.ndarray) -> Floats:
        column = np.full(len(observed), np.nan)
        column[rows] = values
        return column

    return Ranking(
        risk=by_row(risk),
        low=by_row(gamma_quantile(risk, variance, 0.025)),
        high=by_row(gamma_quantile(risk, variance, 0.975)),
        rank=by_row(rank),
        rank_low=by_row(np.minimum(np.rint(rank_low), rank)),
        rank_high=by_row(np.maximum(np.rint(rank_high), rank)),
        top_chance=by_row(top_chance),
        excess=by_row((risk - 1) * means),
        spread=float(priors.weights @ (np.sqrt(priors.shapes) / priors.rates)),
    )


def _weigh_priors(cases: Floats, means: Floats) -> _Priors:
    """A grid of coefficients of variation, narrowed to where the posterior lies. Their prior is half-Cauchy."""
    low, high = 0.0, _WIDEST_SPREAD
    for _ in range(4):
        edges = np.linspace(low, high, _SPREADS_TRIED + 1)
        spreads = (edges[:-1] + edges[1:]) / 2
        shapes = spreads**-2
        rates, fits = np.transpose([_fit_prior(cases, means, shape) for shape in shapes])
        weights = softmax(fits - np.log1p(spreads**2))
        first, last = np.flatnonzero(weights > 1e-4 * weights.max())[[0, -1]]
        if last - first > _SPREADS_TRIED // 4:
            break
        low, high = edges[max(first - 1, 0)], edges[min(last + 2, _SPREADS_TRIED)]
    return _Priors(shapes, rates, weights)


def _fit_prior(cases: Floats, means: Floats, shape: float) -> tuple[float, float]:
    """The most likely rate for a gamma distribution of this shape, and the negative binomial log likelihood there."""
    level = cases.sum() / means.sum()
    for _ in range(6):
        weights = 1 / (shape + level * means)
        level = (weights * cases).sum() / (weights * means).sum()
    rate = shape / level
    fit = gammaln(cases + shape) - gammaln(shape) - shape * np.log1p(means / rate) - cases * np.log(means + rate)
    return rate, fit.sum()


def _drawn_ranks(shapes: Floats, rates: Floats, weights: Floats, seed: int) -> tuple[Floats, Floats, Floats]:
    """The ends of each place's interval of ranks, and its chance of being at the top, over draws of all the risks."""
    rng = np.random.default_rng(seed)
    count = shapes.shape[1]
    draws = DRAWS if count < FEWER_DRAWS_FROM else FEWER_DRAWS
    ranks = np.empty((draws, count), dtype=np.int32)
    for draw, prior in enumerate(rng.choice(len(weights), draws, p=weights)):
        ranks[draw, np.argsort(-rng.standard_gamma(shapes[prior]) / rates[prior])] = np.arange(1, count + 1)
    ranks.sort(axis=0)
    tail = draws // 40
    return ranks[tail - 1], ranks[-tail], (ranks <= np.ceil(TOP_SHARE * count)).mean(axis=0)
