"""Agglomerative clustering: one tree, cut by the number of clusters or by height."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.centres import assign, cluster_means, deviations
from epiclust.cluster.fit import RESIDUAL, Fit
from epiclust.cluster.kernels.union_find import find_root
from epiclust.cluster.rows import TOO_FAR_APART, distinct_rows
from epiclust.cluster.trees.flexible import flexible_merges
from epiclust.cluster.trees.regions import region_merges
from epiclust.cluster.trees.ward import ward_merges
from epiclust.compiled import kernel
from epiclust.errors import InputError
from epiclust.tree_limits import check_tree_size

__all__ = ["assign", "deviations", "fit"]


def fit(
    x: Floats,
    ks: Sequence[int],
    weights: Floats,
    seed: int,
    *,
    linkage: str = "ward",
    beta: float = -0.25,
    threshold: float | None = None,
    min_size: int = 4,
    neighbours: Ints | None = None,
    tie_seed: int | None = None,
) -> dict[int, Fit]:
    """The tree's partition for each k, or the one at the height `threshold`. Nothing is drawn from `seed`.

    Clusters of fewer than `min_size` rows become `RESIDUAL`. `neighbours` (m × 2 row indices) lets only
    those pairs merge. Ties fall by the rows' canonical order, or by a random one drawn from `tie_seed`.
    """
    _check_options(linkage, beta, neighbours, len(x))
    if not weights.any():
        raise InputError("Every weight is zero. Give at least one row a positive weight.")
    reach = float(x.max()) - float(x.min())
    if not reach * reach * x.shape[1] * max(float(weights.sum()), 1) < np.inf:
        raise InputError(TOO_FAR_APART)
    place = distinct_rows(x, weights)[2]
    if tie_seed is not None:
        place = np.random.default_rng(tie_seed).permutation(place.max() + 1)[place]
    order = np.argsort(place, kind="stable")
    most = np.count_nonzero(weights if neighbours is not None else np.bincount(place, weights))
    if threshold is None and max(ks) > most:
        raise InputError(f"k = {max(ks)} is more than the {most:,} distinct rows (n_samples={len(x)}). Lower k.")

    if neighbours is None:
        merges = _free_merges(x, weights, place, order, linkage=linkage, beta=beta)
    else:
        merges = _in_rows(region_merges(x[order], weights[order], np.argsort(order)[neighbours]), order)
    tree = np.empty((len(merges), 4))
    _number_nodes(merges, np.arange(2 * len(x)), tree)

    if threshold is not None:
        ks = [1 + int(np.count_nonzero(np.maximum.accumulate(tree[:, 2]) > threshold))]
    counts = _rows_stood_for(weights)
    fits = {}
    for k in ks:
        labels = _cut(tree, k, order, counts, min_size)
        fits[k] = Fit(labels, {"centres": cluster_means(x, labels, weights)}, tree=tree)
    return fits if threshold is None else {len(one.model["centres"]): one for one in fits.values()}


def _check_options(linkage: str, beta: float, neighbours: Ints | None, n: int) -> None:
    if linkage not in ("ward", "flexible"):
        raise InputError(f"There is no linkage '{linkage}'. Use 'ward' or 'flexible'.")
    if not (isinstance(beta, Real) and -1 <= float(beta) < 1):
        raise InputError(f"beta is {beta!r}. Give a value from −1 up to, but not including, 1.")
    if neighbours is not None and linkage != "ward":
        raise InputError("Only Ward's method can keep regions contiguous. Use `method: ward`.")
    if neighbours is not None and ((neighbours < 0) | (neighbours >= n)).any():
        raise InputError(f"The neighbours name rows outside the {n:,} given. Build them from the same rows.")


def _free_merges(x: Floats, weights: Floats, place: Ints, order: Ints, *, linkage: str, beta: float) -> Floats:
    """Merges without a constraint. Rows that the linkage need not see join another at height zero."""
    leaves = order[weights[order] > 0]
    weightless = order[weights[order] == 0]
    first = np.ones(len(leaves), bool)
    first[1:] = place[leaves[1:]] != place[leaves[:-1]]
    check_tree_size(linkage, rows=len(leaves), distinct_rows=int(first.sum()))
    if linkage == "ward":
        group = np.cumsum(first) - 1
        joined = np.column_stack([leaves[first][group], leaves])[~first]
        mass = np.bincount(group, weights[leaves])
        leaves = leaves[first]
        merges = ward_merges(x[leaves], mass.astype(np.float64))
    else:
        joined = np.empty((0, 2))
        merges = flexible_merges(x[leaves], beta)
    if len(weightless):
        from scipy.spatial import KDTree

        hosts = leaves[KDTree(x[leaves]).query(x[weightless])[1]]
        joined = np.vstack([joined, np.column_stack([hosts, weightless])])
    every = np.zeros((len(x) - 1, 3))
    every[: len(joined), :2] = joined
    every[len(joined) :] = _in_rows(merges, leaves)
    return every


def _in_rows(merges: Floats, rows: Ints) -> Floats:
    merges[:, :2] = rows[merges[:, :2].astype(np.int64)]
    return merges


@kernel
def _number_nodes(merges: Floats, parent: Ints, tree: Floats) -> None:
    """Turn merges between rows into SciPy's linkage matrix, whose step i makes node n + i."""
    n = len(merges) + 1
    for step in range(n - 1):
        size = 0.0
        for side in range(2):
            node = find_root(parent, int(merges[step, side]))
            parent[node] = n + step
            size += 1.0 if node < n else tree[node - n, 3]
            tree[step, side] = node
        if tree[step, 0] > tree[step, 1]:
            tree[step, 0], tree[step, 1] = tree[step, 1], tree[step, 0]
        tree[step, 2], tree[step, 3] = merges[step, 2], size


def _rows_stood_for(weights: Floats) -> Floats:
    """Survey weights average one, and a row is a row. Larger ones count repeated rows or a unit's hits."""
    present = (weights > 0).astype(np.float64)
    return np.maximum(weights, present) if weights.sum() > present.sum() + 0.5 else present


def _cut(tree: Floats, k: int, order: Ints, counts: Floats, min_size: int) -> Ints:
    """Labels after all but the last k − 1 merges, numbered as they first occur in `order`."""
    n = len(order)
    top = np.arange(2 * n - k)
    _find_tops(tree[: n - k], top)
    number = np.full(len(top), RESIDUAL)
    large = np.bincount(top[:n], counts) >= min_size
    if not _number_in_order(top[order[counts[order] > 0]], large, number):
        raise InputError(
            f"None of the {k:,} clusters has {min_size} rows. Ask for fewer clusters, or lower `min_size`."
        )
    return number[top[:n]]


@kernel(_nrt=False)
def _find_tops(tree: Floats, top: Ints) -> None:
    for step in range(len(tree) - 1, -1, -1):
        top[int(tree[step, 0])] = top[int(tree[step, 1])] = top[len(top) - len(tree) + step]


@kernel(_nrt=False)
def _number_in_order(nodes: Ints, large: np.ndarray, number: Ints) -> int:
    count = 0
    for node in nodes:
        if large[node] and number[node] == RESIDUAL:
            number[node] = count
            count += 1
    return count
