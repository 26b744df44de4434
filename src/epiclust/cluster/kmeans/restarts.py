"""The frame that the k-means methods share: try several starts, and bring the best to exact convergence."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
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
from epiclust.methods import Options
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
    again = Options(starts=modest) if starts > modest else Options()
    fits = {}
    for k in ks:
        fit = as_fit(_Starts(rows, int(k), strategy).best_of(starts, seed), rows.distinct)
        fits[k] = replace(fit, labels=fit.labels[rows.place], resample_options=again)
    return fits


def as_fit(partition: Partition, x: Floats) -> Fit:
    """The fit to `x`, whose rows with weight were partitioned."""
    if not np.isfinite(partition.inertia):
        raise InputError(TOO_FAR_APART)
    if not partition.counts.all():
        raise InputError(f"k = {len(partition.centres)} is more than the number of distinct rows. Lower k.")
    model = {"centres": partition.centres}
    labels = partition.labels if len(partition.labels) == len(x) else assign(model, x)
    return Fit(labels, model, {"inertia": partition.inertia, "iterations": partition.iterations})


class Trial(NamedTuple):
    """A start's inertia, its centres, and how many of `max_iter` it has used."""

    inertia: float
    centres: Floats
    steps: int


@dataclass(frozen=True)
class _Starts:
    """More starts never do worse: each start that beats those before it is finished, and later ones only add."""

    rows: Rows
    k: int
    strategy: Strategy

    def best_of(self, count: int, seed: int) -> Partition:
        x = self.rows.x
        if self.k == 1:
            return self._finish(x[:1], 0)
        piece_count = min(count, 4 * thread_count()) if pass_work(x, self.k) * count > _WORK_FOR_THREADS else 1
        pieces = np.array_split(streams(count, seed, self.k), piece_count)
        if self.strategy.search:
            return _least(self._finish(*self._hastened(trial.centres)) for trial in self._searched(pieces, seed))
        if len(x) * self.k > _PAIRS_FOR_BOUNDS:
            return _least(spread(lambda piece: _least(self._finish(*self._plain(stream)) for stream in piece), pieces))
        trials = chain.from_iterable(spread(partial(self._plain_records, sketched(x)), pieces))
        return _least(self._finish(trial.centres, trial.steps) for trial in _records(trials, _ROUNDING))

    def _searched(self, pieces: list[np.ndarray], seed: int) -> list[Trial]:
        size = max(_LEAST_SAMPLE, _SAMPLE_FOR_CLUSTER * self.k)
        is_large = len(self.rows.x) > 2 * size
        whole = (self.rows.x, self.rows.weights)
        x, weights = importance_sample(*whole, self.k, size, seed) if is_large else whole
        tiles = tiled(x)
        sketch = sketched(x)

        def start(stream: np.ndarray) -> Trial:
            centres = spread_centres(x, tiles, weights, self.k, stream)
            if self.strategy.adapt:
                centres = self.strategy.adapt(x, weights, centres, stream)
            centres = relocate(x, sketch, weights, centres, self.strategy.max_iter, stream)
            return Trial(transfer_rows(x, sketch, weights, centres, self.strategy.max_iter), centres, 0)

        by_piece = spread(lambda piece: _records(map(start, piece)), pieces)
        return _records(chain.from_iterable(by_piece), _SAMPLING_NOISE if is_large else _ROUNDING)

    def _plain_records(self, sketch: Sketch, piece: np.ndarray) -> list[Trial]:
        rows = self.rows
        if not self.strategy.adapt:
            return _lloyd_records(rows.x, sketch, rows.weights, rows.cumulative, self.k, self.strategy.max_iter, piece)

        def settled(centres: Floats, steps: int) -> Trial:
            labels = np.empty(len(rows.x), np.int64)
            inertia, more = descend(rows.x, sketch, rows.weights, centres, labels, self.strategy.max_iter - steps)
            return Trial(inertia, centres, steps + more)

        return _records(settled(*self._plain(stream)) for stream in piece)

    def _plain(self, stream: np.ndarray) -> tuple[Floats, int]:
        centres = random_centres(self.rows.x, self.rows.cumulative, self.k, stream)
        if self.strategy.adapt:
            centres = self.strategy.adapt(self.rows.x, self.rows.weights, centres, stream)
        return self._hastened(centres)

    def _hastened(self, centres: Floats) -> tuple[Floats, int]:
        return self.strategy.hasten(centres, self.strategy.max_iter) if self.strategy.hasten else (centres, 0)

    def _finish(self, centres: Floats, steps: int) -> Partition:
        return converge(self.rows.x, self.rows.weights, centres, self.strategy.max_iter, steps)


def _least(partitions: Iterable[Partition]) -> Partition:
    """The first of the best, which is the same however the starts are shared out."""
    return min(partitions, key=lambda partition: partition.inertia)


def _records(trials: Iterable[Trial], margin: float = 0.0) -> list[Trial]:
    """The first trial, and each that beats the last record by the share `margin`."""
    records: list[Trial] = []
    for trial in trials:
        if not records or trial.inertia < records[-1].inertia * (1 - margin):
            records.append(trial)
    return records


@kernel
def _lloyd_records(
    x: Floats, sketch: Sketch, weights: Floats, cumulative: Floats, k: int, max_iter: int, piece: np.ndarray
) -> list[Trial]:
    """`_records` of plain runs. On few rows, a call from Python for each would cost a fifth of the run."""
    records, least, labels = [], np.inf, np.empty(len(x), np.int64)
    for start in range(len(piece)):
        centres = random_centres(x, cumulative, k, piece[start])
        inertia, steps = descend(x, sketch, weights, centres, labels, max_iter)
        if start == 0 or inertia < least:
            records.append(Trial(inertia, centres, steps))
            least = inertia
    return records
