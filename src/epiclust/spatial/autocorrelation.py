"""Moran's I, global and local."""

import warnings
from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError

FEWEST_PLACES, MOST_PLACES = 10, 20_000
FALSE_DISCOVERY_RATE = 0.05
QUADRANTS = np.array(["", "high-high", "low-high", "low-low", "high-low"])


@dataclass(frozen=True)
class Moran:
    """The arrays have one entry per area: NaN, False or "" without a value or a neighbour that has one.

    All p are two-sided. `local_q` is adjusted for false discoveries. A quadrant names the area's value and
    then its neighbours' mean.
    """

    i: float
    p: float
    permutations: int
    local_i: Floats
    local_p: Floats
    local_q: Floats
    significant: np.ndarray
    quadrant: np.ndarray


def moran(values: Floats, pairs: Ints, seed: int) -> Moran:
    """Moran's I with row-standardised weights on the neighbours `pairs` (m × 2, each pair once)."""
    import esda
    from libpysal.weights import WSP
    from scipy.sparse import csr_matrix
    from scipy.stats import false_discovery_control

    pairs = pairs[np.isfinite(values)[pairs].all(axis=1)]
    areas, ends = np.unique(np.vstack([pairs, pairs[:, ::-1]]), return_inverse=True)
    if len(areas) < 4 or np.ptp(values[areas]) == 0:
        raise InputError("Moran's I needs at least 4 neighbouring areas, with values that are not all equal.")
    links = csr_matrix((np.ones(len(ends)), ends.T))
    weights = WSP(links).to_W(silence_warnings=True)
    with warnings.catch_warnings():  # esda changes the filters
        overall = esda.Moran(values[areas], weights, permutations=0)
        # Its own permutations compile anew in every process, and cost areas × permutations.
        local = esda.Moran_Local(values[areas], weights, permutations=0)
    p, permutations = _conditional_p(local.z, links @ local.z, np.diff(links.indptr), seed)
    columns = np.full((3, len(values)), np.nan)
    columns[:, areas] = local.Is, p, false_discovery_control(p)
    quadrant = np.zeros(len(values), dtype=np.int64)
    quadrant[areas] = local.q
    local_i, local_p, local_q = columns
    significant = local_q <= FALSE_DISCOVERY_RATE
    return Moran(
        float(overall.I),
        float(overall.p_rand),
        permutations,
        local_i,
        local_p,
        local_q,
        significant,
        QUADRANTS[quadrant],
    )


def _conditional_p(z: Floats, observed: Floats, degrees: Ints, seed: int) -> tuple[Floats, int]:
    """Each area's sum over its neighbours, against sums over as many other areas drawn without replacement.

    Areas with equally many neighbours share the draws. These leave out the area with the highest value,
    which stands in wherever an area would draw itself.
    """
    rng, n = np.random.default_rng(seed), len(z)
    order = np.argsort(z, kind="stable")
    # The least two-sided p is 2 / draws, and a lone discovery must reach the rate / n.
    wanted = np.clip(4 * n / FALSE_DISCOVERY_RATE, 100_000, 1_000_000)
    shuffles = rng.permuted(np.tile(order[:-1], (int(np.ceil(wanted / (n - 1))), 1)), axis=1)
    sums, p = np.zeros(shuffles.size), np.empty(n)
    shifts = rng.choice(n - 1, degrees.max(), replace=False)
    for degree, shift in enumerate(shifts, start=1):
        sums += np.roll(z[shuffles], shift, axis=1).ravel()
        if not (alike := degrees == degree).any():
            continue
        row, column = np.nonzero(alike[shuffles])
        own = shuffles[row, column][:, None]
        with_own = sums.reshape(shuffles.shape)[row[:, None], (column[:, None] + shifts[:degree]) % (n - 1)]
        replaced = with_own - z[own] + z[order[-1]]
        ranked, tails = np.sort(sums), []
        for limit in (observed + 1e-9, observed - 1e-9):  # equal sums count in both tails
            change = (replaced < limit[own]).sum(axis=1) - (with_own < limit[own]).sum(axis=1)
            tails.append(np.searchsorted(ranked, limit[alike]) + np.bincount(own[:, 0], change, n)[alike])
        p[alike] = 2 * (np.minimum(tails[0], len(sums) - tails[1]) + 1) / (len(sums) + 1)
    return np.minimum(p, 1), len(sums)
