"""Greve's comparison of methods on planted clusters: one replicate, and the tables of many."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import betaincinv

from epiclust.arrays import Floats, Ints
from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError, listing
from epiclust.estimate.survey import Design, estimate_means
from epiclust.evidence.agreement import adjusted_rand
from epiclust.methods import METHODS, Options
from epiclust.simulate.qiu_joe import generate

PERCENTILES = (5, 25, 50, 75, 95)
PAPERS_METHODS = ("gmm", "kmeans", "ward")
TIE = 1e-12
# A row of a result table.
Row = dict[str, str | float]


def score_replicate(
    geometry: str,
    replicate: int,
    seed: int,
    *,
    methods: Sequence[str] = PAPERS_METHODS,
    starts: int = 1000,
    **shape: Any,
) -> dict[str, float]:
    """Each method's adjusted Rand index with the truth, or NaN if it could not be fitted. `shape` is for `generate`."""
    usable = [name for name, method in METHODS.items() if method.needs == "scaled"]
    if unusable := [name for name in methods if name not in usable]:
        raise InputError(f"The simulation cannot use {listing(unusable)}. Choose from {listing(usable)}.")
    rng = np.random.default_rng([seed, replicate, *geometry.encode()])
    data = generate(geometry, rng, **shape)
    return score_methods(data.x, data.labels, int(rng.integers(2**31)), methods, starts)


def score_methods(
    x: Floats, truth: Ints, seed: int, methods: Sequence[str] = PAPERS_METHODS, starts: int = 1000
) -> dict[str, float]:
    """The mixture gets one start, as mclust does."""
    clusters = int(truth.max()) + 1
    options: dict[str, Options] = {
        "gmm": {"models": "greve", "starts": 1},
        "kmeans": {"search": False, "starts": starts},
        "ward": {"min_size": 1},
    }
    scores = {}
    for name in methods:
        fits = Procedure(name, (clusters,), options.get(name, {}), seed=seed).fit(x, np.ones(len(x)))
        scores[name] = adjusted_rand(truth, fits[clusters].labels) if clusters in fits else np.nan
    return scores


def pairwise_wins(scores: Floats, methods: Sequence[str]) -> list[Row]:
    """Table 1, from replicates × methods: for each pair, the shares that the first wins, ties and loses.

    Each share has an exact binomial 95% interval. Replicates in which either method failed are left out.
    """
    table = []
    for a, b in combinations(range(len(methods)), 2):
        lead = scores[:, a] - scores[:, b]
        n = np.count_nonzero(~np.isnan(lead))
        row: Row = {"method": methods[a], "against": methods[b], "replicates": int(n)}
        for name, happened in (("wins", lead > TIE), ("ties", np.abs(lead) <= TIE), ("losses", lead < -TIE)):
            count = int(happened.sum())
            row[name] = float(count / n) if n else np.nan
            row[f"{name}_low"] = float(betaincinv(count, n - count + 1, 0.025)) if count else 0.0
            row[f"{name}_high"] = float(betaincinv(count + 1, n - count, 0.975)) if count < n else 1.0
        table.append(row)
    return table


def score_summary(scores: Floats, methods: Sequence[str]) -> list[Row]:
    """Table 2, from replicates × methods: each method's mean with its 95% interval, and its percentiles."""
    means = estimate_means(Design.simple(len(scores)), scores, np.zeros(len(scores), dtype=np.int64))
    return [
        Row({"method": name, "replicates": int(means.count[0, column])})
        | {key: float(getattr(means, key)[0, column]) for key in ("mean", "low", "high")}
        | {f"p{percent}": float(np.nanpercentile(scores[:, column], percent)) for percent in PERCENTILES}
        for column, name in enumerate(methods)
    ]
