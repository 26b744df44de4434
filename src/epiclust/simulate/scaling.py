"""Oyana's comparisons: time and error against the number of rows, and against the length of training."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import TypeVar

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.centres import ERROR, cluster_tallies
from epiclust.cluster.procedure import Procedure
from epiclust.cluster.rows import plain
from epiclust.cluster.som.quality import describe_som
from epiclust.cluster.som.training import RULES, train_som
from epiclust.errors import InputError
from epiclust.methods import Options, SomOptions

Result = TypeVar("Result")
# A row of a result table.
Row = dict[str, str | float | None]

PERCENTS = range(10, 101, 10)
EPOCHS = (1, 2, 5, 10, 20)
STARTS = 3
# The methods as the paper has them, so without the search. A seed gives all three the same random starts.
_METHODS: dict[str, Options] = {
    "kmeans": {"starts": STARTS, "search": False},
    "macqueen": {"starts": STARTS},
    "fes_kmeans": {"starts": STARTS, "search": False},
}
_REPEATS, _LONG_ENOUGH_SECONDS = 5, 0.3


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result and the shortest time. The first run may load compiled code, and one quick run is mostly noise."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < _REPEATS and sum(times) < _LONG_ENOUGH_SECONDS):
        began = perf_counter()
        result = work()
        times.append(perf_counter() - began)
    return result, min(times)


def _compare_on(x: Floats, k: int, seed: int, som_options: SomOptions) -> list[Row]:
    weights = np.ones(len(x))
    som, som_seconds = _timed(partial(train_som, x, weights, seed, **som_options))
    results: list[Row] = []
    for data, options in ("raw", None), ("som", som_options):
        for method, method_options in _METHODS.items():
            procedure = Procedure(method, (k,), method_options, options, seed)
            fits, seconds = _timed(partial(procedure.fit, x, weights, som.codebook))
            error = cluster_tallies(x, weights, fits[k].model["centres"], fits[k].labels)[:, ERROR].sum()
            results.append(
                {
                    "data": data,
                    "method": method,
                    "rows": len(x),
                    "seconds": seconds,
                    "som_seconds": som_seconds if data == "som" else 0.0,
                    "mse_db": float(10 * np.log10(error / len(x))) if error else None,
                }
            )
    return results


def compare_kmeans(x: Floats, k: int, seed: int, som_options: SomOptions | None) -> list[Row]:
    """Each method on nested random shares of the rows, directly ("raw") and through a map ("som").

    `seconds` runs from rows to labels, apart from the map's training, which is `som_seconds`. `mse_db` is
    10·log₁₀ of the mean squared distance from a row to its cluster's mean, or None if that is zero.
    A share with too few distinct rows for k is left out.
    """
    shuffled = plain(x)[np.random.default_rng(seed).permutation(len(x))]
    compare = partial(_compare_on, k=k, seed=seed, som_options=som_options or {})
    results: list[Row] = []
    for percent in PERCENTS:
        try:
            results += [row | {"percent": percent} for row in compare(shuffled[: max(len(x) * percent // 100, 1)])]
        except InputError:
            if percent == PERCENTS[-1]:
                raise
    return results


def compare_som_rules(x: Floats, seed: int) -> list[Row]:
    """Each rule on the default map, trained afresh for each number of epochs."""
    weights = np.ones(len(x))
    results: list[Row] = []
    for rule in RULES:
        for epochs in EPOCHS:
            som, seconds = _timed(partial(train_som, x, weights, seed, rule=rule, epochs=epochs))
            quality = describe_som(som, x, weights)
            results.append(
                {
                    "rule": rule,
                    "epochs": epochs,
                    "seconds": seconds,
                    "quantisation_error": quality.quantisation_error,
                    "topographic_error": quality.topographic_error,
                }
            )
    return results
