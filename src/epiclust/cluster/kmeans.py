"""k-means by Lloyd's algorithm."""

from collections.abc import Sequence

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.centres import assign, deviations
from epiclust.cluster.fit import Fit
from epiclust.cluster.rows import distinct_rows
from epiclust.compiled import kernel
from epiclust.errors import InputError

__all__ = ["assign", "deviations", "fit"]


@kernel(fastmath={"contract", "reassoc"})
def _lloyd(x, weights, centres, max_iter):
    k, d = centres.shape
    previous = np.inf
    for _ in range(max_iter):
        sums, totals, inertia = np.zeros((k, d)), np.zeros(k), 0.0
        for i in range(len(x)):
            best, label = np.inf, 0
            for c in range(k):
                square = 0.0
                for j in range(d):
                    square += (x[i, j] - centres[c, j]) ** 2
                if square < best:
                    best, label = square, c
            inertia += weights[i] * best
            totals[label] += weights[i]
            for j in range(d):
                sums[label, j] += weights[i] * x[i, j]
        if inertia >= previous * (1 - 1e-5):
            break
        previous = inertia
        for c in range(k):
            for j in range(d):
                if totals[c] > 0:
                    centres[c, j] = sums[c, j] / totals[c]
    return inertia


def fit(x: Floats, ks: Sequence[int], weights: Floats, seed: int, starts: int | None = None, search: bool = True, max_iter: int = 300) -> dict[int, Fit]:
    rows, totals, _ = distinct_rows(x[weights > 0], weights[weights > 0])
    if max(ks) > len(rows):
        raise InputError(f"k = {max(ks)} is more than the {len(rows)} distinct rows. Lower k.")
    fits = {}
    for k in ks:
        rng = np.random.default_rng([seed, k])
        runs = [rows[rng.choice(len(rows), k, replace=False)] for _ in range(starts or 5)]
        inertias = [_lloyd(rows, totals, centres, max_iter) for centres in runs]
        model = {"centres": runs[np.argmin(inertias)]}
        fits[k] = Fit(assign(model, x), model, {"inertia": min(inertias)})
    return fits
