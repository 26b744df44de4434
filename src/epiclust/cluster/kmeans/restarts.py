"""The frame that the k-means methods share: try several starts, and bring the best to exact convergence."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, starmap
from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.centres import assign
from epiclust.cluster.fit import Fit
from epiclust.cluster.kernels.draws import importance_sample, random_centres, spread_centres, streams
from epiclust.cluster.kernels.sketch import Sketch, sketched
from epiclust.cluster.kernels.tiles import tiled
from epiclust.cluster.kmeans.lloyd import Partition, converge, descend
from epiclust.cluster.kmeans.relocation import relocate, transfer_rows
from epiclust.cluster.rows import TOO_FAR_APART, distinct_rows, pass_work, plain, with_weight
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
# Shares of the inertia too small to tell two starts apart: on all the rows, and on a sample of them.
_ROUNDING, _SAMPLING_NOISE = 1e-12, 1e-4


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

    @cached_property
    def cumulative(self) -> Floats:
        return np.cumsum(self.weights)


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
        partition = _best_partition(rows, int(k), seed, starts, strategy)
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


class Trial(NamedTuple):
    """A start's inertia, its centres, and how many of `max_iter` it has used."""

    inertia: float
    centres: Floats
    steps: int


def _best_partition(rows: Rows, k: int, seed: int, starts: int, strategy: Strategy) -> Partition:
    """More starts never do worse: each start that beats those before it is finished, and later ones only add."""
    x, weights = rows.x, rows.weights
    if k == 1:
        return converge(x, weights, x[:1], strategy.max_iter)
    piece_count = min(starts, 4 * thread_count()) if pass_work(x, k) * starts > _WORK_FOR_THREADS else 1
    pieces = np.array_split(streams(starts, seed, k), piece_count)
    if strategy.search:
        trials = _searched_trials(rows, k, seed, pieces, strategy)
    elif len(x) * k <= _PAIRS_FOR_BOUNDS:
        trials = _plain_trials(rows, k, pieces, strategy)
    else:
        return _least_inertia(spread(partial(_best_long_run, rows, k, strategy), pieces))
    return _least_inertia(_finish(rows, trial.centres, trial.steps, strategy) for trial in trials)


def _least_inertia(partitions: Iterable[Partition]) -> Partition:
    """The first of the best, which is the same however the starts are shared out."""
    return min(partitions, key=lambda partition: partition.inertia)


def _finish(rows: Rows, centres: Floats, steps: int, strategy: Strategy) -> Partition:
    partition = converge(rows.x, rows.weights, centres, strategy.max_iter - steps)
    return partition._replace(iterations=steps + partition.iterations)


def _records(trials: Iterable[Trial], margin: float = 0.0) -> list[Trial]:
    """The first trial, and each that beats the last record by the share `margin`."""
    records: list[Trial] = []
    for trial in trials:
        if not records or trial.inertia < records[-1].inertia * (1 - margin):
            records.append(trial)
    return records


def _searched_trials(rows: Rows, k: int, seed: int, pieces: list[np.ndarray], strategy: Strategy) -> list[Trial]:
    x, weights, margin = rows.x, rows.weights, _ROUNDING
    size = max(_LEAST_SAMPLE, _SAMPLE_FOR_CLUSTER * k)
    if len(x) > 2 * size:
        x, weights = importance_sample(x, weights, k, size, seed)
        margin = _SAMPLING_NOISE
    tiles, sketch = tiled(x), sketched(x)

    def start(stream: np.ndarray) -> Trial:
        centres = spread_centres(x, tiles, weights, k, stream)
        if strategy.adapt:
            centres = strategy.adapt(x, weights, centres, stream)
        centres = relocate(x, sketch, weights, centres, strategy.max_iter, stream)
        return Trial(transfer_rows(x, sketch, weights, centres, strategy.max_iter), centres, 0)

    by_piece = spread(lambda piece: _records(map(start, piece)), pieces)
    records = _records(chain.from_iterable(by_piece), margin)
    return [Trial(trial.inertia, *_hastened(trial.centres, strategy)) for trial in records]


def _plain_trials(rows: Rows, k: int, pieces: list[np.ndarray], strategy: Strategy) -> list[Trial]:
    x, weights, sketch = rows.x, rows.weights, sketched(rows.x)

    def start(stream: np.ndarray) -> Trial:
        centres, steps = _plain_start(rows, k, stream, strategy)
        inertia, more = descend(x, sketch, weights, centres, np.empty(len(x), np.int64), strategy.max_iter - steps)
        return Trial(inertia, centres, steps + more)

    def records_of(piece: np.ndarray) -> list[Trial]:
        if strategy.adapt:
            return _records(map(start, piece))
        return list(starmap(Trial, _lloyd_records(x, sketch, weights, rows.cumulative, k, strategy.max_iter, piece)))

    return _records(chain.from_iterable(spread(records_of, pieces)), _ROUNDING)


@kernel
def _lloyd_records(
    x: Floats, sketch: Sketch, weights: Floats, cumulative: Floats, k: int, max_iter: int, piece: np.ndarray
) -> list[tuple[float, Floats, int]]:
    """`_records` of plain runs. On few rows, a call from Python for each would cost a fifth of the run."""
    records, least, labels = [], np.inf, np.empty(len(x), np.int64)
    for start in range(len(piece)):
        centres = random_centres(x, cumulative, k, piece[start])
        inertia, steps = descend(x, sketch, weights, centres, labels, max_iter)
        if start == 0 or inertia < least:
            records.append((inertia, centres, steps))
            least = inertia
    return records


def _best_long_run(rows: Rows, k: int, strategy: Strategy, piece: np.ndarray) -> Partition:
    starts = (_plain_start(rows, k, stream, strategy) for stream in piece)
    return _least_inertia(_finish(rows, centres, steps, strategy) for centres, steps in starts)


def _plain_start(rows: Rows, k: int, stream: np.ndarray, strategy: Strategy) -> tuple[Floats, int]:
    centres = random_centres(rows.x, rows.cumulative, k, stream)
    if strategy.adapt:
        centres = strategy.adapt(rows.x, rows.weights, centres, stream)
    return _hastened(centres, strategy)


def _hastened(centres: Floats, strategy: Strategy) -> tuple[Floats, int]:
    return strategy.hasten(centres, strategy.max_iter) if strategy.hasten else (centres, 0)
