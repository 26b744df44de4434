"""Whether outliers lie nearer to a layer than they would on maps with the same spatial structure.

Smooth maps put their extremes side by side, and often at the edge, so shuffling places is no fair null.
Here the features are split into spatial patterns, from the broadest to the finest, and each pattern's sign is
drawn at random (spectral randomisation). The outliers are then found again.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from epiclust.arrays import Floats, Singles
from epiclust.cluster.rows import canonical_order
from epiclust.errors import InputError
from epiclust.parallel import spread
from epiclust.ranks import mid_ranks
from epiclust.spatial.layer_test import LayerTest

# Ranges of the correlation functions whose eigenvectors are the patterns, as shares of the map's diagonal.
# The short one puts too few outliers at the edge of a very smooth map, and the long one too many at the edge
# of a rough one. So a layer must pass against both.
REACHES = (0.07, 0.4)


def spatial_patterns(xy: Floats) -> Singles:
    """Reaches × places × patterns, with the places in canonical order.

    They only put a random map's values in order, so they are kept in single precision, at half the size.
    """
    places = xy[canonical_order(xy)] @ [1, 1j] / np.linalg.norm(np.ptp(xy, axis=0))

    def patterns_at(reach: float) -> Singles:
        # Matérn's function of smoothness 3/2, centred so that every pattern but the constant has a mean of zero.
        apart = np.abs(places[:, None] - places) / reach
        correlation = (1 + apart) * np.exp(-apart)
        correlation -= correlation.mean(axis=0)
        correlation -= correlation.mean(axis=1, keepdims=True)
        return np.linalg.eigh(correlation)[1].astype(np.float32)

    return np.array(spread(patterns_at, REACHES))


def compare_nearness(
    x: Floats,
    xy: Floats,
    patterns: Singles,
    layer_distances: dict[str, Floats],
    *,
    outliers: np.ndarray,
    find_outliers: Callable[[Floats], np.ndarray],
    seed: int,
    draws: int = 199,
    fixed: np.ndarray | None = None,
) -> list[LayerTest]:
    """For each layer, the less favourable of the tests against `draws` surrogate maps of each reach.

    `outliers` is a mask of rows. `find_outliers` gives the same for a surrogate's features (n × p), and is called from
    several threads. Features marked in `fixed` keep their values.
    """
    free = np.ptp(x, axis=0) > 0
    if fixed is not None:
        free &= ~np.asarray(fixed, dtype=bool)
    if not free.any():
        raise InputError("The nearness test needs a feature other than location that varies among the places.")
    distances = np.array(list(layer_distances.values())).reshape(-1, len(x))

    def mean_distances(rows: np.ndarray) -> Floats:
        return distances[:, rows].mean(axis=1) if rows.any() else np.full(len(distances), np.nan)

    def tests_against(surrogate: Callable[[int], Floats]) -> list[LayerTest]:
        def redrawn(draw: int) -> Floats:
            features = x.copy()
            features[:, free] = surrogate(draw)
            return mean_distances(find_outliers(features))

        null = np.reshape(spread(redrawn, range(draws)), (-1, len(distances)))
        return [
            _against(name, int(outliers.sum()), float(observed), values[~np.isnan(values)])
            for name, observed, values in zip(layer_distances, mean_distances(outliers), null.T, strict=True)
        ]

    surrogates = [surrogate_maps(x[:, free], xy, of_reach, seed) for of_reach in patterns]
    return [max(tests, key=lambda test: test.p) for tests in zip(*map(tests_against, surrogates), strict=True)]


def _against(layer: str, outliers: int, observed: float, null: Floats) -> LayerTest:
    if not len(null):
        return LayerTest(layer, outliers, observed, 0)
    nearer = np.count_nonzero(null <= observed * (1 + 1e-12))
    low, high = np.percentile(null, [2.5, 97.5])
    return LayerTest(layer, outliers, observed, len(null), null.mean(), low, high, (nearer + 1) / (len(null) + 1))


def surrogate_maps(x: Floats, xy: Floats, patterns: Singles, seed: int) -> Callable[[int], Floats]:
    """A function from a draw's number to new features (n × p), by the patterns of one reach.

    Each keeps its values, and approximately its spatial autocorrelation and its correlation with the others.
    """
    order = canonical_order(np.column_stack([xy, x]))
    scores = ndtri(np.column_stack([mid_ranks(column) for column in x[order].T]))
    amounts = patterns.T @ (scores - scores.mean(axis=0)).astype(np.float32)
    values = np.sort(x, axis=0)

    def surrogate(draw: int) -> Floats:
        signs = np.random.default_rng([seed, draw]).choice(np.array([-1, 1], np.float32), (len(x), 1))
        features = np.empty_like(values)
        np.put_along_axis(features, order[np.argsort(patterns @ (signs * amounts), axis=0)], values, axis=0)
        return features

    return surrogate
