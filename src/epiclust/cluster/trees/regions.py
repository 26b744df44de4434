"""Ward's method when only neighbours may merge, so that every cluster is one connected region."""

import heapq

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError


def region_merges(x: Floats, weights: Floats, pairs: Ints) -> Floats:
    """(n − 1) × 3: a row of each of the two regions merged, and the height, in the order of merging.

    A merge can make neighbours of two similar regions, so heights may fall as well as rise.
    """
    n = len(x)
    centres = np.vstack([x - x[0], np.empty_like(x)])
    mass = np.r_[weights, np.empty(n)]
    row_of = list(range(n))

    def costs(a: Ints | int, b: Ints) -> list[float]:
        offsets = centres[b] - centres[a]
        with np.errstate(divide="ignore"):
            return (np.einsum("ij,ij->i", offsets, offsets) / (1 / mass[a] + 1 / mass[b])).tolist()

    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
    touching: dict[int, set[int]] = {row: set() for row in range(n)}
    for a, b in pairs.tolist():
        touching[a].add(b)
        touching[b].add(a)
    queue = sorted(zip(costs(*pairs.T), *pairs.T.tolist(), strict=True))
    merges = []
    while queue and len(touching) > 1:
        cost, a, b = heapq.heappop(queue)
        if a not in touching or b not in touching:
            continue
        new = len(row_of)
        merges.append((row_of[a], row_of[b], (2 * cost) ** 0.5))
        row_of.append(row_of[a])
        mass[new] = mass[a] + mass[b]
        centres[new] = centres[a] + (mass[b] / mass[new] if mass[new] else 0) * (centres[b] - centres[a])
        touching[new] = (touching.pop(a) | touching.pop(b)) - {a, b}
        others = list(touching[new])
        for other, cost in zip(others, costs(new, np.array(others, dtype=np.int64)), strict=True):
            touching[other].difference_update((a, b))
            touching[other].add(new)
            heapq.heappush(queue, (cost, other, new))
    if len(touching) > 1:
        raise InputError(
            f"The neighbours join the rows into {len(touching):,} separate pieces, so no single tree exists. "
            "Link each piece to its nearest area."
        )
    return np.array(merges).reshape(-1, 3)
