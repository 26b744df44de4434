"""The continuum itself: the leading principal components, as dietary patterns are reported."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats
from epiclust.evidence.components import Components
from epiclust.evidence.embedding import embed, without_gaps
from epiclust.evidence.indices import seeded_rows
from epiclust.evidence.null_reference import are_nominal
from epiclust.evidence.sample import Sample
from epiclust.evidence.views import principal_axes, standardised

MOST_COMPONENTS = 5
MOST_ROWS = 100_000


@dataclass(frozen=True)
class Continuum:
    """`loadings` (columns × components) are correlations. `explained` holds shares of the total variance.

    `beyond_noise` counts the components that stand out. The first is given even if it does not.
    """

    centre: Floats
    coefficients: Floats
    loadings: Floats
    explained: Floats
    beyond_noise: int

    def scores(self, points: Floats) -> Floats:
        """Rows × components, each with weighted mean 0 and SD 1 in the rows that were fitted."""
        return (points - self.centre) @ self.coefficients


def describe_continuum(points: Floats, weights: Floats, seed: int = 0) -> Continuum:
    """`points` are the rows as the method sees them (`embed`), so the user's scaling is kept."""
    rows = seeded_rows(points, weights, MOST_ROWS, seed)
    points, weights = points[rows], weights[rows]
    centre = np.average(points, axis=0, weights=weights)
    centred = points - centre
    variances, axes = principal_axes(centred, weights)
    # Horn's parallel analysis: with each column shuffled, all that is left is noise.
    shuffled = np.random.default_rng(seed).permuted(centred, axis=0)
    spreads = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    shuffled -= np.average(shuffled, axis=0, weights=weights)
    shuffled *= spreads / np.maximum(np.sqrt(np.average(shuffled**2, axis=0, weights=weights)), 1e-300)
    beyond_noise = int(np.cumprod(variances > principal_axes(shuffled, weights)[0]).sum())
    count = min(max(beyond_noise, 1), MOST_COMPONENTS)
    sizes = np.sqrt(variances[:count])
    return Continuum(
        centre=centre,
        coefficients=axes[:, :count] / sizes,
        loadings=axes[:, :count] * sizes / np.where(spreads > 0, spreads, 1)[:, None],
        explained=variances[:count] / variances.sum(),
        beyond_noise=beyond_noise,
    )


def components_of(sample: Sample, needs: str, unordered: Sequence[bool], seed: int = 0) -> Components:
    """`unordered` says of each feature whether its values are only names."""
    weights = sample.weights / sample.weights.sum()
    x = without_gaps(sample.x)
    parts = []
    for feature, is_unordered in enumerate(unordered):
        columns = x[:, sample.blocks == feature]
        is_scale = not is_unordered and are_nominal(columns, needs, [np.arange(columns.shape[1])])[0]
        parts.append(standardised(columns, weights) if is_scale else embed(columns, needs))
    points = np.hstack(parts)
    continuum = describe_continuum(points, sample.weights, seed)
    scores = continuum.scores(points)
    loadings, sway = [], []
    ends = np.cumsum([part.shape[1] for part in parts])
    for part, correlations in zip(parts, np.split(continuum.loadings, ends[:-1]), strict=True):
        if part.shape[1] == 1:
            loadings.append(correlations[0])
        else:
            # The correlation ratio, from the correlations of the categories' indicators.
            loadings.append(np.sqrt((weights @ (part == 0)) @ correlations**2))
        reach = weights * np.abs(standardised(part, weights)).max(axis=1)
        sway.append((reach[:, None] * np.abs(scores)).max(axis=0))
    return Components(
        scores=scores,
        loadings=np.array(loadings),
        unsigned=[part.shape[1] > 1 for part in parts],
        sway=np.array(sway),
        explained=continuum.explained,
        beyond_noise=continuum.beyond_noise,
    )
