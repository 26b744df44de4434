"""What the mixtures share above the kernels: their rows, the contest between starts, and their scores."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.mixtures.em import Design, Progress, likeliest
from epiclust.cluster.rows import weighted_rows
from epiclust.errors import InputError
from epiclust.machine import available_memory

MOST_STEPS = 2000
SEARCH_ROWS = 8000
# Gains in log-likelihood, per unit of weight, at which EM stops: while searching, and for the fit returned.
ROUGH, FINE = 1e-4, 1e-7


@dataclass(frozen=True)
class Run:
    """Where a run of EM stopped.

    `status` is "ok", "singular" or "collapsed". `certainty` is Σ weight · log(highest probability), and
    `sizes` counts the distinct rows that have each label.
    """

    loglik: float
    certainty: float
    status: str
    sums: Floats
    coefficients: Floats
    labels: Ints
    sizes: Ints
    parameters: Any

    @property
    def merit(self) -> tuple[bool, float]:
        return self.status == "ok", self.loglik


def finished_run(design: Design, progress: Progress, loglik: float, parameters: Any, count: int) -> Run:
    """The outcome of EM on a design of `count` rows. A component that labels no row has collapsed."""
    sums, coefficients, shares = progress[:3]
    if not np.isfinite(loglik):
        nothing = np.empty(0, np.int64)
        return Run(-np.inf, -np.inf, "singular", sums, coefficients, nothing, nothing, parameters)
    labels = np.empty(count, np.int64)
    certainty = likeliest(shares, design.weights, labels)
    sizes = np.bincount(labels, minlength=len(sums))
    status, compact = "ok" if sizes.all() else "collapsed", labels.astype(np.min_scalar_type(len(sums)))
    return Run(loglik, certainty, status, sums, coefficients, compact, sizes, parameters)


def thinned(weights: Floats) -> tuple[Ints, Floats] | None:
    """Evenly spaced rows of a large table and the weights that they stand for, on which to try starts."""
    if len(weights) <= 2 * SEARCH_ROWS:
        return None
    reached = np.cumsum(weights)
    step = reached[-1] / SEARCH_ROWS
    rows, hits = np.unique(np.searchsorted(reached, (np.arange(SEARCH_ROWS) + 0.5) * step), return_counts=True)
    return (rows, hits * step) if len(rows) > SEARCH_ROWS // 4 else None


def rounds_of(starts: int, early_ends: Sequence[int]) -> list[range]:
    """The numbers of the starts in each round. Later rounds end at multiples of the last of `early_ends`.

    More starts never do worse, because they only add rounds, and a round's best is finished as though it were
    the last. So a round is never cut short: `starts` is rounded up.
    """
    ends = [0]
    while ends[-1] < starts:
        ends.append(next((end for end in early_ends if end > ends[-1]), ends[-1] + early_ends[-1]))
    return [range(first, end) for first, end in pairwise(ends)]


def best_of(runs: Iterable[Run]) -> Run:
    return max(runs, key=lambda run: run.merit)


def continue_best(runs: list[Run], climb: Callable[[Run], Run]) -> Run:
    """Continue unfinished runs, the most promising first, until one ends well."""
    ended: list[Run] = []
    for run in sorted(runs, key=lambda run: run.merit, reverse=True):
        if ended and (ended[-1].status == "ok" or run.status != "ok"):
            break
        ended.append(run if run.status == "singular" else climb(run))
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
    """Refuse to hold `numbers` doubles in over half the memory. Small jobs do not pay to look it up."""
    if 8 * numbers > 2**28 and 8 * numbers > available_memory() / 2:
        raise InputError(f"{what} would need {8 * numbers / 1e9:,.0f} GB of memory. {remedy}")


def scores(run: Run, parameters: int, weights: Floats) -> dict[str, Any]:
    """Larger is better. The number of rows is the sum of the weights."""
    bic = float(2 * run.loglik - parameters * np.log(weights.sum()))
    return {"bic": bic, "icl": bic + 2 * run.certainty, "loglik": float(run.loglik), "parameters": parameters}
