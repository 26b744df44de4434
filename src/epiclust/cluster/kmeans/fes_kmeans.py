"""FES-k-means (Oyana 2010): online passes at Mashor's falling rate, then exact convergence on a k-d tree."""

from collections.abc import Sequence
from functools import partial
from math import exp, sqrt

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.centres import assign, deviations
from epiclust.cluster.fit import Fit
from epiclust.cluster.kernels.draws import pass_length, shuffled_pass
from epiclust.cluster.kernels.tiles import nearest_in_turn, pull_towards, tiled, untiled
from epiclust.cluster.kmeans.kdtree import build_forest, filtered_steps
from epiclust.cluster.kmeans.lloyd import converge
from epiclust.cluster.kmeans.restarts import Rows, Strategy, fit_each
from epiclust.compiled import kernel
from epiclust.errors import InputError

__all__ = ["assign", "deviations", "fit"]

FIRST_RATE, PASSES = 0.5, 20
# A step shorter than this share of the way to the row is the paper's change below ε.
_LEAST_RATE = 1e-9
# With more features nearly every cell of the tree meets a boundary, and filtering discards little.
MOST_TREE_FEATURES = 6


@kernel(_nrt=False)
def _adapt_pass(x: Floats, order: Ints, tiles: Floats, rates: Floats) -> None:
    for turn in range(len(order)):
        pull_towards(tiles, nearest_in_turn(tiles, x, order, turn), x, order[turn], rates[turn])


def mashor_rates(k: int, most: int) -> Floats:
    """η ← η / exp(1/√(k + t)) for t = 1 to `most`, or until the steps are too short to matter."""
    rates = [FIRST_RATE]
    while len(rates) <= most and rates[-1] >= _LEAST_RATE:
        rates.append(rates[-1] / exp(1 / sqrt(k + len(rates))))
    return np.array(rates[1:])


def adapted(x: Floats, weights: Floats, centres: Floats, stream: np.ndarray, decay: str) -> Floats:
    """The centres after the centroid step and the online passes, each in a new order."""
    k = len(centres)
    length = pass_length(weights)
    if decay == "pass":
        schedule = (np.full(length, rate) for rate in mashor_rates(k, PASSES))
    else:
        by_record = mashor_rates(k, PASSES * length)
        schedule = (by_record[start : start + length] for start in range(0, len(by_record), length))
    tiles = tiled(converge(x, weights, centres, max_iter=1).centres)
    for rates in schedule:
        _adapt_pass(x, shuffled_pass(weights, length, stream)[: len(rates)], tiles, rates)
    return untiled(tiles, k)


def fit(
    x: Floats,
    ks: Sequence[int],
    weights: Floats,
    seed: int,
    *,
    starts: int | None = None,
    search: bool = True,
    decay: str = "pass",
) -> dict[int, Fit]:
    """The best of `starts` runs for each k. The rate falls after each "pass" or after each "record".

    `search` adds k-means++ before the online passes and the relocation of centres after them.
    """
    if decay not in ("pass", "record"):
        raise InputError(f"'{decay}' is not a kind of decay. Use 'pass' or 'record'.")
    rows = Rows(x, weights)
    use_tree = x.shape[1] <= MOST_TREE_FEATURES
    hasten = partial(filtered_steps, build_forest(rows.x, rows.weights)) if use_tree else None
    strategy = Strategy(starts, search, adapt=partial(adapted, decay=decay), hasten=hasten)
    return fit_each(rows, ks, seed, strategy)
