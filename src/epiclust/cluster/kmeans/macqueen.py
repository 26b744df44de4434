"""MacQueen's k-means: each row in turn joins its nearest centre, which moves to the mean so far."""

from collections.abc import Sequence

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.centres import assign, deviations
from epiclust.cluster.fit import Fit
from epiclust.cluster.kernels.draws import pass_length, shuffled_pass
from epiclust.cluster.kernels.tiles import nearest_in_turn, pull_towards, tiled, untiled
from epiclust.cluster.kmeans.restarts import Rows, Strategy, fit_each
from epiclust.compiled import kernel

__all__ = ["assign", "deviations", "fit"]


@kernel(_nrt=False)
def _follow_means(x: Floats, order: Ints, tiles: Floats, counts: Floats) -> None:
    for turn in range(len(order)):
        centre = nearest_in_turn(tiles, x, order, turn)
        counts[centre] += 1
        pull_towards(tiles, centre, x, order[turn], 1 / counts[centre])


def running_means(x: Floats, weights: Floats, centres: Floats, stream: np.ndarray) -> Floats:
    """The centres after one shuffled pass. Each begins as the mean of one row."""
    tiles = tiled(centres)
    _follow_means(x, shuffled_pass(weights, pass_length(weights), stream), tiles, np.ones(len(centres)))
    return untiled(tiles, len(centres))


def fit(x: Floats, ks: Sequence[int], weights: Floats, seed: int, *, starts: int | None = None) -> dict[int, Fit]:
    """The best of `starts` runs: random rows, MacQueen's pass, then Lloyd's steps to convergence."""
    return fit_each(Rows(x, weights), ks, seed, Strategy(starts, search=False, adapt=running_means))
