"""Data like the observed in spread, skew, discreteness and correlation, but without clusters.

A Gaussian copula joins unimodal marginals. Its correlations are solved so that the drawn columns have the
observed Pearson correlations, which for two flags is the tetrachoric correlation.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from epiclust.arrays import Floats, Ints
from epiclust.cluster.kinds import CATEGORIES, COUNT, kinds_of
from epiclust.evidence.embedding import typical_amounts, without_gaps
from epiclust.evidence.marginals import QUANTILES, Levels, unimodal_quantiles

HERMITE_TERMS = 64


class NullReference:
    """`needs` is the method's kind of input. Columns with equal `blocks` code one categorical variable."""

    def __init__(self, x: Floats, weights: Floats, needs: str = "scaled", blocks: Ints | None = None) -> None:
        self._shape = x.shape
        self._gaps = np.isnan(x)
        x = without_gaps(x)
        self._amounts = None
        if needs == "amounts":
            self._amounts = typical_amounts(x), np.where(x > 0, x, x.max(axis=0)).min(axis=0)
            x = np.log1p(x / self._amounts[0])
        blocks = np.arange(x.shape[1]) if blocks is None else np.asarray(blocks)
        self._columns = [np.flatnonzero(blocks == block) for block in np.unique(blocks)]
        self._counts = kinds_of(x) == COUNT if needs == "mixed" else np.zeros(x.shape[1], dtype=bool)
        nominal = are_nominal(x, needs, self._columns)
        variables, self._categories = as_variables(x, weights, self._columns, nominal)
        self._levels = [Levels.of(column, flag) for column, flag in zip(variables.T, nominal, strict=True)]
        rng = np.random.default_rng(0)
        self._quantiles = np.array([unimodal_quantiles(levels, weights, rng) for levels in self._levels])
        scores = _standardised(variables, weights)
        observed = (scores.T * weights) @ scores / weights.sum()
        if self._gaps.any():
            # Filling at random weakens a correlation by the share of rows that lack either value.
            known = ~self._gaps[:, [own[0] for own in self._columns]]
            observed /= np.maximum((known.T * weights) @ known / weights.sum(), 1 / len(x))
        self._loadings = _loadings(_latent_correlation(observed, self._quantiles), len(x) - 1)

    def draw(self, rng: np.random.Generator) -> Floats:
        """One data set, shaped and coded like the observed."""
        n = self._shape[0]
        # Whitened, since the observed correlations already hold one round of sampling error.
        noise = rng.standard_normal((n, self._loadings.shape[1]))
        noise -= noise.mean(axis=0)
        whitening = np.linalg.inv(np.linalg.cholesky(noise.T @ noise / n))
        positions = ndtr(self._loadings @ whitening @ noise.T) * (QUANTILES - 1)
        below = np.minimum(positions.astype(np.int64), QUANTILES - 2)
        x = np.empty(self._shape)
        for j, (quantiles, levels) in enumerate(zip(self._quantiles, self._levels, strict=True)):
            lower = quantiles[below[j]]
            values = lower + (quantiles[below[j] + 1] - lower) * (positions[j] - below[j])
            if len(levels.values) < n:
                values = levels.rounded(values)
            categories = self._categories.get(j)
            x[:, self._columns[j]] = values[:, None] if categories is None else categories[values.astype(int)]
        x[:, self._counts] = np.maximum(np.rint(x[:, self._counts]), 0)
        x[self._gaps] = np.nan
        if self._amounts is None:
            return x
        typical, least = self._amounts
        return np.where(x == 0, 0, np.maximum(np.expm1(x) * typical, least))


def _standardised(x: Floats, weights: Floats) -> Floats:
    centred = x - x[0]
    centred -= np.average(centred, axis=0, weights=weights)
    spread = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    return centred / np.where(spread > 0, spread, 1)


def are_nominal(x: Floats, needs: str, columns: list[Ints]) -> list[bool]:
    """For each variable, given by its columns, whether the method takes it as categories."""
    is_category = kinds_of(x) == CATEGORIES if needs == "mixed" else np.full(x.shape[1], needs == "categories")
    return [len(own) > 1 or bool(is_category[own[0]]) for own in columns]


def as_variables(
    x: Floats, weights: Floats, columns: list[Ints], nominal: list[bool]
) -> tuple[Floats, dict[int, Floats]]:
    """One column per variable, and for each nominal one the row of `x`'s columns that each rank stands for.

    A copula needs ordered categories. They take the order that correlates best with the other variables.
    """
    variables = x[:, [group[0] for group in columns]]
    found = {j: np.unique(x[:, columns[j]], axis=0, return_inverse=True) for j, flag in enumerate(nominal) if flag}
    if not found:
        return variables, {}
    parts = [np.eye(len(found[j][0]))[found[j][1]] if j in found else variables[:, [j]] for j in range(len(columns))]
    owner = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    scores = _standardised(np.hstack(parts), weights)
    categories = {}
    for j, (rows, place) in found.items():
        members = parts[j].T * weights
        root = np.sqrt(members.sum(axis=1))
        profile = (members @ scores) * (owner != j) / root[:, None]
        order = np.argsort(np.linalg.eigh(profile @ profile.T)[1][:, -1] / root, kind="stable")
        variables[:, j], categories[j] = np.argsort(order)[place], rows[order]
    return variables, categories


def _latent_correlation(observed: Floats, quantiles: Floats) -> Floats:
    """Solve observed = Σ aₘ bₘ ρᵐ for each pair, where a and b are the marginals' Hermite coefficients."""
    cuts = ndtri(np.arange(1, QUANTILES) / QUANTILES)
    spread = quantiles.std(axis=1, keepdims=True)
    jumps = np.diff(quantiles) / np.where(spread > 0, spread, 1)
    previous, current = np.zeros_like(cuts), np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)
    coefficients = []
    for m in range(1, HERMITE_TERMS + 1):
        coefficients.append(jumps @ current / np.sqrt(m))
        previous, current = current, (cuts * current - np.sqrt(m - 1) * previous) / np.sqrt(m)
    latent = np.eye(len(observed))
    terms = np.array(coefficients).T
    varies = np.flatnonzero(spread)
    powers = np.linspace(-1, 1, 201) ** np.arange(1, HERMITE_TERMS + 1)[:, None]
    for i in varies:
        others = varies[varies > i]
        curves = np.maximum.accumulate((terms[i] * terms[others]) @ powers, axis=1)
        target, pairs = observed[i, others], np.arange(len(others))
        step = np.clip((curves < target[:, None]).sum(axis=1), 1, powers.shape[1] - 1)
        low, high = curves[pairs, step - 1], curves[pairs, step]
        part = np.clip((target - low) / np.maximum(high - low, 1e-12), 0, 1)
        latent[i, others] = latent[others, i] = powers[0, step - 1] + part * (powers[0, 1] - powers[0, 0])
    return latent


def _loadings(correlation: Floats, most: int) -> Floats:
    """A factor, variables × at most `most`, of a valid correlation matrix near the one given."""
    values, vectors = np.linalg.eigh(correlation)
    loadings = vectors[:, -most:] * np.sqrt(np.maximum(values[-most:], 1e-12))
    return loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-12)
