"""What the mixtures share above the kernels: their rows, the contest between starts, and their scores."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Scores
from epiclust.cluster.mixtures.blocks import Run
from epiclust.cluster.rows import weighted_rows
from epiclust.errors import InputError

MOST_STEPS = 2000
SEARCH_ROWS = 8000
# Gains in log-likelihood, per unit of weight, at which EM stops: while searching, and for the fit returned.
ROUGH, FINE = 1e-4, 1e-7


class Thinned(NamedTuple):
    rows: Ints
    weights: Floats


def thinned(weights: Floats) -> Thinned | None:
    """Evenly spaced rows of a large table and the weights that they stand for, on which to try starts."""
    if len(weights) <= 2 * SEARCH_ROWS:
        return None
    reached = np.cumsum(weights)
    step = reached[-1] / SEARCH_ROWS
    rows, hits = np.unique(np.searchsorted(reached, (np.arange(SEARCH_ROWS) + 0.5) * step), return_counts=True)
    return Thinned(rows, hits * step) if len(rows) > SEARCH_ROWS // 4 else None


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
    if np.isnan(rows).all(axis=0).any():
        raise InputError("A feature has no value in any row that has weight. Remove it.")
    if max(ks) > len(rows):
        raise InputError(f"k = {max(ks)} is more than the {len(rows):,} distinct rows. Lower k.")
    return rows, totals


def scores(run: Run, parameters: int, weights: Floats) -> Scores:
    """Larger is better. The number of rows is the sum of the weights."""
    bic = float(2 * run.loglik - parameters * np.log(weights.sum()))
    return {"bic": bic, "icl": bic + 2 * run.certainty, "loglik": float(run.loglik), "parameters": parameters}
