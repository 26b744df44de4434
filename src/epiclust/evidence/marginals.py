"""One feature's distribution with its modes merged and its skew, spikes and discreteness kept."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.compiled import kernel

FEW_LEVELS = 10
SPIKE_SHARE = 0.02
QUANTILES = 4096


@dataclass(frozen=True)
class Levels:
    """The distinct values of a column. A repeated value stands for the cell from `low` to `high`."""

    values: Floats
    place: Ints
    low: Floats
    high: Floats
    spikes: np.ndarray
    discrete: bool

    @classmethod
    def of(cls, column: Floats, discrete: bool = False) -> "Levels":
        values, place, counts = np.unique(column, return_inverse=True, return_counts=True)
        if discrete or len(values) <= max(2, min(FEW_LEVELS, len(column) // 3)):
            gaps = np.diff(values) if len(values) > 1 else np.zeros(1)
            low = values - np.r_[gaps[0], gaps][: len(values)] / 2
            high = values + np.r_[gaps, gaps[-1]][: len(values)] / 2
            return cls(values, place, low, high, np.ones(len(values), dtype=bool), True)
        # Cells tile a grid whose step changes smoothly (logged counts), and leave a real gap open.
        gaps = np.pad(np.diff(values), 1, mode="edge")
        low = values - (counts > 1) * np.minimum(gaps[:-1] / 2, gaps[1:])
        high = values + (counts > 1) * np.minimum(gaps[1:] / 2, gaps[:-1])
        # A common value is a spike at either end (zeros, top-coding) or where it dwarfs its neighbours.
        beside = np.r_[0, np.maximum(counts[:-2], counts[2:]), 0]
        spikes = counts >= np.maximum(max(3, SPIKE_SHARE * len(column)), 4 * beside)
        return cls(values, place, low, high, spikes, False)

    def rounded(self, column: Floats) -> Floats:
        """`column`, with every value that lies in a cell moved to that cell's value."""
        cell = np.maximum(np.searchsorted(self.low, column, side="right") - 1, 0)
        inside = self.discrete | ((column >= self.low[cell]) & (column <= self.high[cell]))
        return np.where(inside, self.values[cell], column)


def blur(x: Floats, rng: np.random.Generator) -> Floats:
    """Offsets, shaped like `x`, that fill the gaps between levels and beside a spike at either end."""
    offsets = np.zeros(x.shape)
    for j in np.flatnonzero((np.diff(np.sort(x, axis=0), axis=0) == 0).any(axis=0)):
        levels = Levels.of(x[:, j])
        low, high = levels.low.copy(), levels.high.copy()
        if levels.spikes.any() and not levels.spikes.all():
            lower, upper = np.quantile(x[~levels.spikes[levels.place], j], [0.25, 0.75])
            high[0] = max(high[0], lower) if levels.spikes[0] else high[0]
            low[-1] = min(low[-1], upper) if levels.spikes[-1] else low[-1]
        offsets[:, j] = _within(low, high, levels.place, rng) - x[:, j]
    return offsets


def unimodal_quantiles(levels: Levels, weights: Floats, rng: np.random.Generator) -> Floats:
    """`QUANTILES` even quantiles. Spikes stay; the rest gets one mode and keeps its mean and spread."""
    spiked = levels.spikes[levels.place]
    count = round(QUANTILES * weights[~spiked].sum() / weights.sum())
    parts = []
    if count < QUANTILES:
        mass = np.cumsum(np.bincount(levels.place, weights * spiked))
        parts.append(levels.values[np.searchsorted(mass, _midpoints(QUANTILES - count) * mass[-1])])
    if count:
        values = _within(levels.low, levels.high, levels.place[~spiked], rng)
        smooth = _unimodal(values, weights[~spiked], count)
        floor = levels.values[0] if levels.spikes[0] else -np.inf
        ceiling = levels.values[-1] if levels.spikes[-1] else np.inf
        parts.append(np.clip(smooth, floor, ceiling))
    return np.sort(np.concatenate(parts))


def _within(low: Floats, high: Floats, place: Ints, rng: np.random.Generator) -> Floats:
    return low[place] + (high - low)[place] * rng.random(len(place))


def _midpoints(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def _unimodal(values: Floats, weights: Floats, count: int) -> Floats:
    """Quantiles of Grenander's estimate: spacings that shrink up to the likeliest mode and then grow."""
    order = np.argsort(values)
    values, weights = values[order], weights[order] / weights.sum()
    if values[0] == values[-1] or count == 1:
        return np.full(count, values[len(values) // 2])
    knots = _midpoints(len(values))
    spacings = np.diff(np.interp(knots, np.cumsum(weights) - weights / 2, values - values[0]))
    spacings += 1e-12 * (values[-1] - values[0])
    sides = [spacings, spacings[::-1].copy()]
    pooled = [(np.zeros(len(values)), np.zeros(len(values), dtype=np.int64)) for _ in sides]
    for side, (cost, start) in zip(sides, pooled, strict=True):
        _pool_to_decreasing(np.r_[0, np.cumsum(side)], cost, start)
    mode = int(np.argmin(pooled[0][0] + pooled[1][0][::-1]))
    for side, (_, start), end in zip(sides, pooled, (mode, len(spacings) - mode), strict=True):
        while end:
            side[start[end] : end] = side[start[end] : end].mean()
            end = start[end]
    fitted = np.r_[0, sides[0][:mode], sides[1][::-1][mode:]].cumsum()
    # Half a step beyond each end, so that the extremes do not become spikes.
    fitted = np.r_[-fitted[1] / 2, fitted, 1.5 * fitted[-1] - fitted[-2] / 2]
    quantiles = np.interp(_midpoints(count), np.r_[0, knots, 1], fitted)
    mean = weights @ values
    return mean + (quantiles - quantiles.mean()) * np.sqrt(weights @ (values - mean) ** 2) / quantiles.std()


@kernel
def _pool_to_decreasing(sums: Floats, cost: Floats, start: Ints) -> None:
    """For each prefix of the spacings: minus the log-likelihood of a decreasing fit, and its last block."""
    for end in range(1, len(sums)):
        first = end - 1
        while first > 0:
            before = start[first]
            if (sums[first] - sums[before]) * (end - first) > (sums[end] - sums[first]) * (first - before):
                break
            first = before
        start[end] = first
        cost[end] = cost[first] + (end - first) * np.log((sums[end] - sums[first]) / (end - first))
