"""How often, of two rows, the one with the higher score fails first."""

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.compiled import kernel
from epiclust.estimate.follow_up import Ranks


def concordant_pairs(ranks: Ranks, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """For each row, the weight of the concordant pairs that it is in, and of the comparable ones.

    A pair is an event and a row then at risk that outlasts it, and weighs the product of their weights. Tied
    scores count a half.
    """
    places = np.unique(scores, return_inverse=True)[1]
    # A row that is censored at the time of an event outlasts it.
    exits, entries = 2 * ranks.exit + ~ranks.event, 2 * ranks.entry + 1
    events = np.flatnonzero(ranks.event)
    sums = np.zeros((2, len(scores)))
    for ends, sign in ((exits, 1), (entries, -1)):
        sums[:, events] += sign * _outranked(exits[events], places[events], ends, places, weights)
        reverse = places.max() - places
        sums += sign * _outranked(-ends, reverse, -exits[events], reverse[events], weights[events])
    return weights * sums[0], weights * sums[1]


@kernel
def _outranked(times: Ints, places: Ints, other_times: Ints, other_places: Ints, weights: Floats) -> Floats:
    """For each row, the weight of the later others that have a lower place, and of all the later others."""
    size = 1
    for place in np.concatenate((places, other_places)):
        size = max(size, place + 1)
    tree, tied = np.zeros(size + 1), np.zeros(size)  # Fenwick's tree of the weight at each place
    sums = np.zeros((2, len(times)))
    others = np.argsort(-other_times, kind="mergesort")
    added, total = 0, 0.0
    for row in np.argsort(-times, kind="mergesort"):
        while added < len(others) and other_times[others[added]] > times[row]:
            other = others[added]
            total += weights[other]
            tied[other_places[other]] += weights[other]
            node = other_places[other] + 1
            while node <= size:
                tree[node] += weights[other]
                node += node & -node
            added += 1
        sums[0, row] = tied[places[row]] / 2
        sums[1, row] = total
        node = places[row]
        while node > 0:
            sums[0, row] += tree[node]
            node -= node & -node
    return sums
