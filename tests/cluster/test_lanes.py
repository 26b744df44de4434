"""Every operation on lanes equals NumPy's, and nothing else in the package writes LLVM."""

from pathlib import Path

import numba
import numpy as np
import pytest

import epiclust
from epiclust.cluster.kernels import lanes
from epiclust.cluster.kernels.lanes import STRIP, WIDTH


@numba.njit
def operate(values, out):
    a, b = lanes.load(values, 1), lanes.load(values, 1 + WIDTH)
    lanes.prefetch(values, 0)
    lanes.store(out, 0, lanes.plus(a, b))
    lanes.store(out, WIDTH, lanes.minus(2.0, b))
    lanes.store(out, 2 * WIDTH, lanes.times(a, 3))
    lanes.store(out, 3 * WIDTH, lanes.divided(a, b))
    lanes.store(out, 4 * WIDTH, lanes.root(a))
    lanes.store(out, 5 * WIDTH, lanes.lesser(a, b))
    lanes.store(out, 6 * WIDTH, lanes.greater(a, b))
    lanes.store(out, 7 * WIDTH, lanes.if_less(a, b, 7.0, a))
    lanes.store(out, 8 * WIDTH, lanes.multiply_add(a, b, a))
    lanes.store(out, 9 * WIDTH, lanes.filled(values[0]))
    return lanes.differing(a, b), lanes.not_above(a, b), lanes.lowest_bit(lanes.not_above(a, b))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_arithmetic_and_masks(dtype):
    values, out = np.random.default_rng(0).integers(1, 6, 1 + 2 * WIDTH).astype(dtype), np.empty((10, WIDTH), dtype)
    values[1 : 2 + WIDTH : WIDTH] = 5, 1
    differing, not_above, first = operate(values, out)
    a, b = values[1:].reshape(2, WIDTH)
    expected = [a + b, 2 - b, a * 3, a / b, np.sqrt(a), np.fmin(a, b), np.fmax(a, b), np.where(a < b, 7, a), a * b + a]
    np.testing.assert_array_equal(out, [*expected, np.full(WIDTH, values[0])])
    bits = 2 ** np.arange(WIDTH)
    assert (differing, not_above, first) == (bits[a != b].sum(), bits[a <= b].sum(), np.argmax(a <= b))


@numba.njit
def fold_and_move(values, out):
    lanes.store(out, 0, lanes.lane_numbers())
    lanes.store(out, WIDTH, lanes.load_strip(values, 3))
    lanes.store_together(out, WIDTH + STRIP, (0.5, 1.5))
    return lanes.lowest(lanes.load(values, 0)), lanes.total(lanes.load(values, 0))


def test_folds_and_partial_moves():
    values, out = np.random.default_rng(0).permutation(WIDTH) - 9.0, np.full(WIDTH + STRIP + 3, -1.0)
    assert fold_and_move(values, out) == (values.min(), values.sum())
    assert out.tolist() == [*range(WIDTH), *values[3 : 3 + STRIP], 0.5, 1.5, -1]


def test_a_tiles_distances_round_as_a_single_one_does():
    @numba.njit
    def both(tiles, points, out):
        lanes.store(out, 0, lanes.tile_squares(tiles, 0, points, 0))
        for point in range(WIDTH):
            out[1, point] = lanes.square(points, 0, points, point)

    points, out = np.random.default_rng(0).normal(size=(WIDTH, 7)), np.empty((2, WIDTH))
    both(points.T[None].copy(), points, out)
    np.testing.assert_array_equal(out[0], out[1])
    np.testing.assert_allclose(out[0], ((points - points[0]) ** 2).sum(axis=1))


def test_only_lanes_writes_llvm():
    sources = Path(epiclust.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "from llvmlite" in path.read_text(encoding="utf-8")] == ["lanes.py"]
