"""Agreement between partitions of the same rows."""

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import RESIDUAL

MOST_ROUNDS = 100


def overlap(a: Ints, b: Ints, weights: Floats | None = None) -> Floats:
    """The cross table of two labellings. Row and column 0 are the residual group; label j is at j + 1."""
    shape = (int(a.max()) + 2, int(b.max()) + 2)
    cells = np.bincount((a + 1) * shape[1] + b + 1, weights, minlength=shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64)


def adjusted_rand(a: Ints, b: Ints) -> float:
    """Hubert and Arabie's index. The residual rows count as one group."""
    table = overlap(np.unique(a, return_inverse=True)[1], np.unique(b, return_inverse=True)[1])
    both, in_a, in_b, pairs = (
        float(np.sum(counts * (counts - 1))) for counts in (table, table.sum(1), table.sum(0), table.sum())
    )
    if both == in_a == in_b:
        return 1.0
    expected = in_a * in_b / pairs
    return (both - expected) / ((in_a + in_b) / 2 - expected)


def match_clusters(reference_labels: Ints, labels: Ints) -> Ints:
    """For each cluster of `labels`, the reference cluster that it matches one-to-one, for the most overlap.

    A cluster left over, or one that shares no row with its match, gets a fresh number past the reference's.
    """
    table = overlap(labels, reference_labels)[1:, 1:]
    size = max(table.shape)
    square = np.pad(table, [(0, size - length) for length in table.shape])
    matches = _assignment(-square)[: len(table)]
    unmatched = square[np.arange(len(table)), matches] == 0
    matches[unmatched] = table.shape[1] + np.arange(unmatched.sum())
    return matches


def consensus(partitions: list[Ints], k: int) -> tuple[Ints, Floats]:
    """At most k clusters, the largest first, and for each row the confidence in its cluster.

    The clusters are those of k-means on the rows' one-hot memberships, started from each partition in turn.
    The confidence is the share of the partitions that put the row in a cluster that goes with its consensus
    cluster. A row that is residual in all of them stays so.
    """
    pattern = np.zeros(len(partitions[0]), dtype=np.int64)
    for labels in partitions:
        pattern = np.unique(pattern * (labels.max() + 2) + labels + 1, return_inverse=True)[1]
    _, first, counts = np.unique(pattern, return_index=True, return_counts=True)
    votes = [labels[first] for labels in partitions]
    sizes = counts.astype(np.float64)
    runs = [_settle(_start(votes, sizes, lead, k), votes, sizes) for lead in range(len(votes))]
    labels = max(runs, key=lambda run: run[1])[0]
    confidence = np.mean([_goes_with(vote, labels, sizes) for vote in votes], axis=0)
    rank = np.argsort(np.argsort(-np.bincount(labels[labels >= 0], sizes[labels >= 0]), kind="stable"))
    return np.r_[rank, RESIDUAL][labels][pattern], confidence[pattern]


def _start(votes: list[Ints], sizes: Floats, lead: int, k: int) -> Ints:
    """The k largest clusters of the leading partition, cut by the next ones while there are too few."""
    cells = votes[lead]
    for vote in votes[lead + 1 :] + votes[:lead]:
        if len(np.unique(cells[cells >= 0])) >= k:
            break
        cells = np.unique(cells * (vote.max() + 2) + vote, return_inverse=True)[1]
    rank = np.argsort(np.argsort(-np.bincount(cells[cells >= 0], sizes[cells >= 0]), kind="stable"))
    return np.r_[np.where(rank < k, rank, RESIDUAL), RESIDUAL][cells]


def _settle(labels: Ints, votes: list[Ints], sizes: Floats) -> tuple[Ints, float]:
    """k-means on the one-hot memberships, through cross tables; and minus its sum of squares."""
    voted = np.max(votes, axis=0) >= 0
    labels = np.where(voted, labels, RESIDUAL)
    if labels.max() < 0:
        return labels, -np.inf
    for _ in range(MOST_ROUNDS):
        closeness = np.zeros((len(labels), labels.max() + 1))
        for vote in votes:
            table = overlap(vote, labels, sizes)[:, 1:]
            totals = table.sum(axis=0)
            shares = table / np.where(totals > 0, totals, 1)
            closeness += (2 * shares - (shares**2).sum(axis=0))[vote + 1]
        closeness[:, totals == 0] = -np.inf
        previous, labels = labels, np.where(voted, closeness.argmax(axis=1), RESIDUAL)
        if np.array_equal(labels, previous):
            break
    return labels, float(sizes[voted] @ closeness[voted].max(axis=1))


def _goes_with(vote: Ints, labels: Ints, sizes: Floats) -> np.ndarray:
    """Whether the row's two clusters go together: either is where most of the other's rows are."""
    table = overlap(vote, labels, sizes)
    together = (table.argmax(axis=1)[vote + 1] == labels + 1) | (table.argmax(axis=0)[labels + 1] == vote + 1)
    return together & (vote >= 0)


def _assignment(cost: Floats) -> Ints:
    """The column for each row of a square matrix, at the least total cost, by shortest augmenting paths."""
    size = len(cost)
    owner, prices = np.full(size, -1), np.zeros(size)
    for row in range(size):
        distance, via, reached = cost[row] - prices, np.full(size, -1), np.zeros(size, dtype=bool)
        while owner[column := int(np.argmin(np.where(reached, np.inf, distance)))] >= 0:
            reached[column] = True
            reduced = cost[owner[column]] - prices
            onward = distance[column] + reduced - reduced[column]
            shorter = ~reached & (onward < distance)
            distance[shorter], via[shorter] = onward[shorter], column
        prices[reached] += distance[reached] - distance[column]
        while via[column] >= 0:
            owner[column], column = owner[via[column]], via[column]
        owner[column] = row
    return np.argsort(owner)


def weighted_rand(a: Ints, b: Ints, weights: Floats) -> float:
    """The adjusted Rand index of the population that the rows stand for; 0 if neither divides it."""
    shares = overlap(a, b, weights) / weights.sum()
    both, in_a, in_b = (float(np.sum(cells**2)) for cells in (shares, shares.sum(axis=1), shares.sum(axis=0)))
    room = (in_a + in_b) / 2 - in_a * in_b
    return min((both - in_a * in_b) / room, 1.0) if room > 1e-12 else 0.0
