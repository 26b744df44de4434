"""The E step and the acceleration that every mixture shares.

In each mixture, a row's log density in a component is a linear function of a few features of the row:
indicators, values and products of values. So an M step turns each component's weighted sums of the features
into coefficients, and the E step turns those into new sums, in one pass over blocks that stay in cache.
"""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.compiled import helper, kernel

BLOCK = 128
TILE = 4
LOG_2PI = float(np.log(2 * np.pi))
NO_PAIRS = np.empty((0, 2), np.int64)

_LN2 = 0.6931471805599453
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds a double to an integer, which is then its low bits.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ROOT_HALF_BITS = int(np.sqrt(0.5).view(np.int64))
_EXP_SERIES = tuple(1 / np.cumprod([1.0, *range(1, 13)])[::-1])
_ATANH_SERIES = tuple(2 / np.arange(19.0, 0, -2))
# Keeps products of probabilities clear of the subnormal numbers, which are slow.
_LEAST_EXPONENT = -300.0


class Design(NamedTuple):
    """The features of weighted rows: the constant 1, the stored columns, then products of pairs of those.

    `blocks` is blocks × stored × BLOCK, `weights` is blocks × BLOCK and `pairs` is products × 2. Stored
    columns and pairs are each padded to a multiple of TILE. `units` is the usual size of each feature.
    """

    blocks: Floats
    weights: Floats
    pairs: Ints
    units: Floats


class Place(NamedTuple):
    """Where a family's columns, and its products, begin among the features."""

    column: int
    product: int


def make_design(columns: np.ndarray, weights: Floats, pairs: Ints = NO_PAIRS) -> Design:
    """Column j of `columns` (rows × columns) becomes feature j + 1. `pairs` count columns from 0."""
    count, width = columns.shape
    stored = np.zeros((count + -count % BLOCK, width + 1 + -(width + 1) % TILE))
    stored[:count, 0] = 1
    stored[:count, 1 : width + 1] = columns
    padded = np.pad(weights, (0, -count % BLOCK))
    products = np.pad(pairs + 1, ((0, -len(pairs) % TILE), (0, 0)))
    units = np.sqrt(np.einsum("i,ij,ij->j", padded, stored, stored) / weights.sum())
    units[units == 0] = 1
    blocks = np.ascontiguousarray(stored.reshape(-1, BLOCK, stored.shape[1]).transpose(0, 2, 1))
    return Design(blocks, padded.reshape(-1, BLOCK), products, np.r_[units, units[products].prod(axis=1)])


def row_features(design: Design, rows: Ints) -> Floats:
    stored = design.blocks[rows // BLOCK, :, rows % BLOCK]
    return np.hstack([stored, stored[:, design.pairs].prod(axis=2)])


def mean_features(design: Design, total: float) -> Floats:
    products = [np.vdot(design.blocks[:, a] * design.blocks[:, b], design.weights) for a, b in design.pairs]
    return np.r_[np.einsum("bfi,bi->f", design.blocks, design.weights), products] / total


def posterior(design: Design, coefficients: Floats, count: int) -> Floats:
    """Membership probabilities (rows × k) of the `count` rows of a design."""
    k = len(coefficients)
    shares = np.empty((len(design.blocks), k, BLOCK))
    expect(design, np.array(coefficients, order="C"), np.empty((0, 0)), shares)
    return shares.transpose(0, 2, 1).reshape(-1, k)[:count]


@helper(fastmath={"contract"})
def _multiply(block: Floats, pairs: Ints, first: int, products: Floats) -> None:
    for row in range(TILE):
        left, right = pairs[first + row, 0], pairs[first + row, 1]
        for i in range(BLOCK):
            products[row, i] = block[left, i] * block[right, i]


@helper(fastmath={"contract"})
def _add_terms(source: Floats, row: int, coefficients: Floats, feature: int, logs: Floats) -> None:
    """Add TILE features' terms to the log densities, two components at a time. `logs` has a spare row."""
    k = len(coefficients)
    for c in range(0, k, 2):
        t, f, other = coefficients, feature, min(c + 1, k - 1)
        a0, a1, a2, a3 = t[c, f], t[c, f + 1], t[c, f + 2], t[c, f + 3]
        b0, b1, b2, b3 = t[other, f], t[other, f + 1], t[other, f + 2], t[other, f + 3]
        for i in range(BLOCK):
            x0, x1, x2, x3 = source[row, i], source[row + 1, i], source[row + 2, i], source[row + 3, i]
            logs[c, i] = logs[c, i] + a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3
            logs[c + 1, i] = logs[c + 1, i] + b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3


@helper(fastmath={"contract", "reassoc"})
def _add_sums(source: Floats, row: int, shares: Floats, feature: int, sums: Floats) -> None:
    """Add TILE features to the sums, two components at a time. `shares` has a spare row."""
    k = len(sums)
    for c in range(0, k, 2):
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = 0.0
        for i in range(BLOCK):
            x0, x1, x2, x3 = source[row, i], source[row + 1, i], source[row + 2, i], source[row + 3, i]
            a, b = shares[c, i], shares[c + 1, i]
            a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
            b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
        sums[c, feature] += a0
        sums[c, feature + 1] += a1
        sums[c, feature + 2] += a2
        sums[c, feature + 3] += a3
        if c + 1 < k:
            sums[c + 1, feature] += b0
            sums[c + 1, feature + 1] += b1
            sums[c + 1, feature + 2] += b2
            sums[c + 1, feature + 3] += b3


@helper(fastmath={"contract"}, forceinline=True)
def _exp(value: float) -> float:
    """exp of a value ≤ 0. Unlike the C library's, this and `_log` vectorise."""
    value = max(value, _LEAST_EXPONENT)
    rounded = value * (1 / _LN2) + _ROUNDER
    power = rounded - _ROUNDER
    rest = value - power * _LN2_HIGH - power * _LN2_LOW
    s = _EXP_SERIES
    high = (((((s[0] * rest + s[1]) * rest + s[2]) * rest + s[3]) * rest + s[4]) * rest + s[5]) * rest + s[6]
    low = ((((s[7] * rest + s[8]) * rest + s[9]) * rest + s[10]) * rest + s[11]) * rest + s[12]
    cube = rest * rest * rest
    scale = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return (high * (cube * cube) + low) * scale


@helper(fastmath={"contract"}, forceinline=True)
def _log(value: float) -> float:
    """log of a value ≥ 1."""
    bits = np.float64(value).view(np.int64)
    power = np.int64(np.uint64(bits - _ROOT_HALF_BITS) >> np.uint64(52))
    mantissa = np.int64(bits - (power << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    u, s = ratio * ratio, _ATANH_SERIES
    series = (((s[0] * u + s[1]) * u + s[2]) * u + s[3]) * u + s[4]
    series = ((((series * u + s[5]) * u + s[6]) * u + s[7]) * u + s[8]) * u + s[9]
    return (np.int64(power + _ROUNDER_BITS).view(np.float64) - _ROUNDER) * _LN2 + ratio * series


@helper(fastmath={"contract"})
def _normalise(logs: Floats, weights: Floats, shares: Floats, work: Floats) -> None:
    """Probabilities go to `shares`, and weighted ones replace `logs`. `work[2]` sums the log-likelihood."""
    for i in range(BLOCK):
        work[0, i] = logs[0, i]
        work[1, i] = 0.0
    for c in range(1, len(shares)):
        for i in range(BLOCK):
            work[0, i] = max(work[0, i], logs[c, i])
    for c in range(len(shares)):
        for i in range(BLOCK):
            logs[c, i] = _exp(logs[c, i] - work[0, i])
            work[1, i] += logs[c, i]
    for i in range(BLOCK):
        work[2, i] += weights[i] * (work[0, i] + _log(work[1, i]))
        work[1, i] = 1 / work[1, i]
    for c in range(len(shares)):
        for i in range(BLOCK):
            shares[c, i] = logs[c, i] * work[1, i]
            logs[c, i] = shares[c, i] * weights[i]


@helper(fastmath={"contract"})
def _add_block(block: Floats, pairs: Ints, shares: Floats, sums: Floats, products: Floats) -> None:
    for row in range(0, len(block), TILE):
        _add_sums(block, row, shares, row, sums)
    for first in range(0, len(pairs), TILE):
        _multiply(block, pairs, first, products)
        _add_sums(products, np.int64(0), shares, len(block) + first, sums)


@kernel(fastmath={"contract"})
def expect(design: Design, coefficients: Floats, sums: Floats, shares: Floats) -> float:
    """The log-likelihood. Fills `shares` (blocks × k × BLOCK) and, unless empty, `sums` (k × features)."""
    logs, work = np.empty((len(coefficients) + 1, BLOCK)), np.zeros((3, BLOCK))
    pairs, products = design.pairs, np.empty((TILE, BLOCK))
    sums.fill(0.0)
    for b in range(len(design.blocks)):
        block = design.blocks[b]
        logs.fill(0.0)
        for row in range(0, len(block), TILE):
            _add_terms(block, row, coefficients, row, logs)
        for first in range(0, len(pairs), TILE):
            _multiply(block, pairs, first, products)
            _add_terms(products, np.int64(0), coefficients, len(block) + first, logs)
        _normalise(logs, design.weights[b], shares[b], work)
        if len(sums):
            _add_block(block, pairs, logs, sums, products)
    loglik = 0.0
    for i in range(BLOCK):
        loglik += work[2, i]
    return loglik


@kernel(fastmath={"contract"})
def sums_by_label(design: Design, labels: Ints, k: int) -> Floats:
    """The sums (k × features) of a partition."""
    sums, shares = np.zeros((k, len(design.units))), np.empty((k + 1, BLOCK))
    products = np.empty((TILE, BLOCK))
    for b in range(len(design.blocks)):
        shares.fill(0.0)
        for i in range(min(BLOCK, len(labels) - b * BLOCK)):
            shares[labels[b * BLOCK + i], i] = design.weights[b, i]
        _add_block(design.blocks[b], design.pairs, shares, sums, products)
    return sums


@kernel
def likeliest(shares: Floats, weights: Floats, labels: Ints) -> float:
    """Fill `labels` with each row's most probable component; returns Σ weight · log of its probability."""
    certainty = 0.0
    for row in range(len(labels)):
        b, i = row // BLOCK, row % BLOCK
        best, highest = 0, -1.0
        for c in range(shares.shape[1]):
            best = c if shares[b, c, i] > highest else best
            highest = max(highest, shares[b, c, i])
        labels[row] = best
        certainty += weights[b, i] * np.log(highest)
    return certainty


class Progress(NamedTuple):
    """One run of EM: its latest results, its last three sums, and the counters that `advance` keeps."""

    sums: Floats
    coefficients: Floats
    shares: Floats
    trail: Floats
    state: Floats


# One iteration that gains this share of the tolerance ends a run without a leap.
_STANDSTILL = 1e-3
_STEPS_LEFT, _TOLERANCE, _PHASE, _LOGLIK, _REACH, _LEAP, _FIRST_LOGLIK = range(7)


def new_progress(design: Design, sums: Floats, steps: int, tolerance: float, accelerate: bool) -> Progress:
    """Run for about `steps` iterations, or until three gain less than `tolerance` in log-likelihood."""
    shares = np.empty((len(design.blocks), len(sums), BLOCK))
    state = np.array([steps, tolerance, 0, -np.inf, accelerate, 1.0, 0.0])
    return Progress(sums.copy(), np.zeros(sums.shape), shares, np.array([sums, sums, sums]), state)


@helper
def advance(progress: Progress, units: Floats, loglik: float) -> bool:
    """Whether to iterate again, given an iteration's log-likelihood (−inf if it failed).

    After every two plain iterations the sums leap along the curve through the last three, and return if the
    leap loses likelihood (Varadhan and Roland's SQUAREM). A run always ends on a plain iteration.
    """
    sums, trail, state = progress.sums, progress.trail, progress.state
    k, width = sums.shape
    state[_STEPS_LEFT] -= 1
    if state[_PHASE] == 2:
        missed = state[_LEAP] > 1 and not loglik >= state[_LOGLIK]
        if state[_LEAP] == state[_REACH]:
            state[_REACH] = max(1.0, state[_REACH] * (0.25 if missed else 4.0))
        for c in range(k):
            for f in range(width):
                trail[0, c, f] = sums[c, f] = trail[2, c, f] if missed else sums[c, f]
        state[_PHASE] = 0
        return True
    if not np.isfinite(loglik):
        return False
    state[_PHASE] += 1
    latest = int(state[_PHASE])
    for c in range(k):
        for f in range(width):
            trail[latest, c, f] = sums[c, f]
    if latest == 1:
        state[_FIRST_LOGLIK] = loglik
        return True
    if abs(loglik - state[_FIRST_LOGLIK]) <= state[_TOLERANCE] * _STANDSTILL:
        return False
    if state[_STEPS_LEFT] <= 0 or abs(loglik - state[_LOGLIK]) <= state[_TOLERANCE]:
        return False
    state[_LOGLIK] = loglik
    speed = bend = 1e-300
    for c in range(k):
        for f in range(width):
            speed += ((trail[1, c, f] - trail[0, c, f]) / units[f]) ** 2
            bend += ((trail[2, c, f] - 2 * trail[1, c, f] + trail[0, c, f]) / units[f]) ** 2
    state[_LEAP] = leap = max(1.0, min(np.sqrt(speed / bend), state[_REACH]))
    if leap > 1:
        for c in range(k):
            for f in range(width):
                first, second = trail[1, c, f] - trail[0, c, f], trail[2, c, f] - trail[1, c, f]
                sums[c, f] = trail[0, c, f] + 2 * leap * first + leap * leap * (second - first)
    return True
