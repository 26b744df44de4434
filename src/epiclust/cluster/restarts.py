"""The frame that the k-means methods share: try several starts, and bring the best to exact convergence."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.centres import assign
from epiclust.cluster.draws import importance_sample, random_centres, spread_centres, streams
from epiclust.cluster.fit import Fit
from epiclust.cluster.lloyd import Partition, converge, descend
from epiclust.cluster.nearest import tiled
from epiclust.cluster.relocation import relocate, transfer_rows
from epiclust.cluster.rows import TOO_FAR_APART, distinct_rows, pass_work, plain, with_weight
from epiclust.cluster.sketch import Sketch, sketched
from epiclust.compiled import kernel
from epiclust.errors import InputError
from epiclust.parallel import spread, thread_count

MAX_ITER = 300
SEARCH_STARTS, PLAIN_STARTS = 2, 10
_LEAST_SAMPLE, _SAMPLE_FOR_CLUSTER = 10_000, 150
_FEW_ROWS = 256
_WORK_FOR_THREADS = 1_000_000
# Rows × centres beyond which a plain run gains from keeping bounds.
_PAIRS_FOR_BOUNDS = 50_000


@dataclass(frozen=True)
class Strategy:
    """How a method gets from rows to centres.

    `adapt(x, weights, centres, stream)` gives a start's centres after the method's online phase.
    `hasten(centres, max_iter)` gives the centres after Lloyd's steps on all rows, and the steps taken.
    """

    starts: int | None
    search: bool
    max_iter: int = MAX_ITER
    adapt: Callable[[Floats, Floats, Floats, np.ndarray], Floats] | None = None
    hasten: Callable[[Floats, int], tuple[Floats, int]] | None = None

    def usual_starts(self, rows: int) -> int:
        """A few distinct rows, such as patterns of flags, have many poor optima and cost little to search."""
        is_cheap = rows <= _FEW_ROWS and self.adapt is None
        return SEARCH_STARTS * (4 if is_cheap else 1) if self.search else PLAIN_STARTS


class Rows:
    """The input, and the canonical rows with weight that every k is fitted to."""

    def __init__(self, x: Floats, weights: Floats) -> None:
        self.distinct, self.totals, self.place = distinct_rows(plain(x), weights)
        self.x, self.weights = with_weight(self.distinct, self.totals)


def fit_each(rows: Rows, ks: Sequence[int], seed: int, strategy: Strategy) -> dict[int, Fit]:
    modest = strategy.usual_starts(len(rows.x))
    starts = modest if strategy.starts is None else strategy.starts
    if min(*ks, starts, strategy.max_iter) < 1:
        raise InputError("k, the number of starts and the number of iterations must each be at least 1.")
    if max(ks) > len(rows.x):
        raise InputError(f"k = {max(ks)} is more than the {len(rows.x):,} distinct rows. Lower k.")
    resample_options = {"starts": modest} if starts > modest else {}
    fits = {}
    for k in ks:
        partition = _best_partition(rows.x, rows.weights, int(k), seed, starts, strategy)
        fits[k] = as_fit(partition, rows.distinct, resample_options)
        fits[k] = replace(fits[k], labels=fits[k].labels[rows.place])
    return fits


def as_fit(partition: Partition, x: Floats, resample_options: dict[str, int]) -> Fit:
    """The fit to `x`, whose rows with weight were partitioned."""
    if not np.isfinite(partition.inertia):
        raise InputError(TOO_FAR_APART)
    if not partition.counts.all():
        raise InputError(f"k = {len(partition.centres)} is more than the number of distinct rows. Lower k.")
    model = {"centres": partition.centres}
    labels = partition.labels if len(partition.labels) == len(x) else assign(model, x)
    scores = {"inertia": partition.inertia, "iterations": partition.iterations}
    return Fit(labels, model, scores, resample_options=dict(resample_options))


def _best_partition(x: Floats, weights: Floats, k: int, seed: int, starts: int, strategy: Strategy) -> Partition:
    if k == 1:
        return converge(x, weights, x[:1], strategy.max_iter)
    if strategy.search:
        size = max(_LEAST_SAMPLE, _SAMPLE_FOR_CLUSTER * k)
        rows, shares = importance_sample(x, weights, k, size, seed) if len(x) > 2 * size else (x, weights)
        search = partial(_searched_start, rows, tiled(rows), sketched(rows), shares, k, strategy)
        trials: Callable[[np.ndarray], Trial] = partial(_each, search)
    else:
        trials = _plain_trials(x, weights, k, strategy)
    pieces = min(starts, 4 * thread_count()) if pass_work(x, k) * starts > _WORK_FOR_THREADS else 1
    _, centres, steps = _first_best(spread(trials, np.array_split(streams(starts, seed, k), pieces)))
    if strategy.hasten and strategy.search:
        centres, steps = strategy.hasten(centres, strategy.max_iter)
    partition = converge(x, weights, centres, strategy.max_iter - steps)
    return partition._replace(iterations=steps + partition.iterations)


# A start's inertia, its centres, and how many of `max_iter` it has used.
Trial = tuple[float, Floats, int]


def _first_best(trials: Iterable[Trial]) -> Trial:
    """The first of the best, which is the same however the starts are shared out."""
    return min(trials, key=lambda trial: trial[0])


def _each(trial: Callable[[np.ndarray], Trial], piece: np.ndarray) -> Trial:
    return _first_best(map(trial, piece))


def _plain_trials(x: Floats, weights: Floats, k: int, strategy: Strategy) -> Callable[[np.ndarray], Trial]:
    sketch, cumulative = sketched(x) if len(x) * k <= _PAIRS_FOR_BOUNDS else None, np.cumsum(weights)
    if sketch is None or strategy.adapt:
        return partial(_each, partial(_plain_start, x, sketch, weights, cumulative, k, strategy))
    return partial(_lloyd_starts, x, sketch, weights, cumulative, k, strategy.max_iter)


@kernel
def _lloyd_starts(
    x: Floats, sketch: Sketch, weights: Floats, cumulative: Floats, k: int, max_iter: int, piece: np.ndarray
) -> Trial:
    """The best of plain runs. On few rows, a call from Python for each would cost a fifth of the run."""
    best, labels = (np.inf, x[:k], max_iter), np.empty(len(x), np.int64)
    for stream in piece:
        centres = random_centres(x, cumulative, k, stream)
        inertia, steps = descend(x, sketch, weights, centres, labels, max_iter)
        if inertia < best[0]:
            best = inertia, centres, steps
    return best


def _searched_start(
    x: Floats, tiles: Floats, sketch: Sketch, weights: Floats, k: int, strategy: Strategy, stream: np.ndarray
) -> Trial:
    centres = spread_centres(x, tiles, weights, k, stream)
    if strategy.adapt:
        centres = strategy.adapt(x, weights, centres, stream)
    centres = relocate(x, sketch, weights, centres, strategy.max_iter, stream)
    return transfer_rows(x, sketch, weights, centres, strategy.max_iter), centres, 0


def _plain_start(
    x: Floats,
    sketch: Sketch | None,
    weights: Floats,
    cumulative: Floats,
    k: int,
    strategy: Strategy,
    stream: np.ndarray,
) -> Trial:
    centres = random_centres(x, cumulative, k, stream)
    if strategy.adapt:
        centres = strategy.adapt(x, weights, centres, stream)
    centres, steps = strategy.hasten(centres, strategy.max_iter) if strategy.hasten else (centres, 0)
    if strategy.starts == 1:
        # With nothing to compare it with, the rest of the run is left to the ending.
        return np.inf, centres, steps
    if sketch is None:
        partition = converge(x, weights, centres, strategy.max_iter - steps)
        return partition.inertia, partition.centres, steps + partition.iterations
    inertia, more = descend(x, sketch, weights, centres, np.empty(len(x), np.int64), strategy.max_iter - steps)
    return inertia, centres, steps + more
