"""What the mixtures share above the kernels: their rows, the contest between starts, and their scores."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.em import Progress, likeliest
from epiclust.cluster.rows import weighted_rows
from epiclust.errors import InputError
from epiclust.machine import physical_memory

MOST_STEPS = 2000
# Gains in log-likelihood, per unit of weight, at which EM stops: while searching, and for the fit returned.
ROUGH, FINE = 1e-4, 1e-7


@dataclass(frozen=True)
class Run:
    """Where a run of EM stopped. `status` is "ok", "singular" or "collapsed"."""

    loglik: float
    status: str
    sums: Floats
    coefficients: Floats
    labels: Ints
    parameters: Any

    @property
    def merit(self) -> tuple[bool, float]:
        return self.status == "ok", self.loglik


def finished_run(progress: Progress, loglik: float, parameters: Any, count: int, fewest_rows: int = 1) -> Run:
    """A run on `count` distinct rows has collapsed if some component is likeliest for under `fewest_rows`."""
    labels, status = np.zeros(count, np.int64), "singular"
    if np.isfinite(loglik):
        likeliest(progress.shares, labels)
        status = (
            "ok" if np.bincount(labels, minlength=len(progress.sums)).min() >= fewest_rows else "collapsed"
        )
    else:
        loglik = -np.inf
    return Run(loglik, status, progress.sums, progress.coefficients, labels, parameters)


def best_of(runs: Iterable[Run]) -> Run:
    return max(runs, key=lambda run: run.merit)


def continue_best(runs: list[Run], climb: Callable[[Run], Run], wanted: int) -> Run:
    """Continue short runs, the most promising first, until `wanted` of them have ended well."""
    ended: list[Run] = []
    for run in sorted(runs, key=lambda run: run.merit, reverse=True):
        if ended and run.status != "ok":
            break
        ended.append(run if run.status == "singular" else climb(run))
        if sum(end.status == "ok" for end in ended) == wanted:
            break
    return best_of(ended)


def rows_to_fit(x: Floats, ks: Sequence[int], weights: Floats, starts: int | None) -> tuple[Floats, Floats]:
    """The distinct rows that carry weight, and their weights."""
    if min(ks, default=0) < 1 or (starts is not None and starts < 1):
        raise InputError("The number of clusters and the number of starts must each be at least 1.")
    rows, totals = weighted_rows(x, weights)
    if max(ks) > len(rows):
        raise InputError(f"k = {max(ks)} is more than the {len(rows):,} distinct rows. Lower k.")
    return rows, totals


def require_memory(numbers: int, what: str, remedy: str) -> None:
    if 8 * numbers > 2**28 and 8 * numbers > physical_memory():
        raise InputError(f"{what} would need {8 * numbers / 1e9:,.0f} GB of memory. {remedy}")


def bic(loglik: float, parameters: int, weights: Floats) -> float:
    """Larger is better. The number of rows is the sum of the weights."""
    return float(2 * loglik - parameters * np.log(weights.sum()))


def scores(loglik: float, parameters: int, probabilities: Floats, weights: Floats) -> dict[str, Any]:
    value = bic(loglik, parameters, weights)
    icl = value + 2 * float((weights * np.log(probabilities.max(axis=1))).sum())
    return {"bic": value, "icl": icl, "loglik": float(loglik), "parameters": int(parameters)}
