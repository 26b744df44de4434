"""k-means by Lloyd's algorithm, from searched, random or given starts."""

from collections.abc import Sequence

from epiclust.arrays import Floats
from epiclust.cluster.centres import assign, deviations
from epiclust.cluster.fit import Fit
from epiclust.cluster.kmeans.kdtree import build_forest, filtered_steps
from epiclust.cluster.kmeans.lloyd import converge
from epiclust.cluster.kmeans.restarts import MAX_ITER, Rows, Strategy, as_fit, fit_each
from epiclust.cluster.rows import with_weight

__all__ = ["assign", "deviations", "fit", "fit_from"]

# Where a k-d tree repays the time to build it. It gives the same labels as any other way.
_TREE_FEATURES, _TREE_ROWS, _TREE_STEPS = 2, 200_000, 30


def fit(
    x: Floats,
    ks: Sequence[int],
    weights: Floats,
    seed: int,
    *,
    starts: int | None = None,
    search: bool = True,
    max_iter: int = MAX_ITER,
) -> dict[int, Fit]:
    """The best of `starts` searches for each k or, without `search`, of plain runs from random rows."""
    return fit_each(Rows(x, weights), ks, seed, Strategy(starts, search, max_iter))


def fit_from(x: Floats, centres: Floats, weights: Floats, max_iter: int = MAX_ITER) -> Fit:
    """One plain run from `centres` (k × features). Nothing is drawn, so the rows need no sorting."""
    rows, totals = with_weight(x, weights)
    steps = 0
    if x.shape[1] <= _TREE_FEATURES and len(rows) >= _TREE_ROWS and max_iter >= _TREE_STEPS:
        centres, steps = filtered_steps(build_forest(rows, totals), centres, max_iter)
    return as_fit(converge(rows, totals, centres, max_iter, steps), x)
