"""The table of clustering methods. A new method is one module in `cluster/` and one row here.

The module provides:

`fit(x, ks, weights, seed, **options) -> dict[int, Fit]`
    One partition for each k. A k that cannot be fitted (a singular mixture) is left out.
`assign(model, x) -> labels`
    The cluster of each new row.
`deviations(model, x, labels) -> (distances, parts)`
    Each row's distance from its cluster, and for each feature a signed part whose size says how much it adds.
"""

from typing import Literal, NamedTuple


class Method(NamedTuple):
    module: str
    title: str
    needs: Literal["scaled", "amounts", "categories"]
    choose_by: Literal["davies_bouldin", "bic"]
    options: tuple[str, ...]
    fixed_options: tuple[tuple[str, str], ...] = ()
    # Whether a million rows take seconds, without a map.
    scales: bool = False


_CUTS = ("threshold", "min_size")
METHODS = {
    "kmeans": Method("kmeans", "k-means", "scaled", "davies_bouldin", ("starts", "search"), scales=True),
    "macqueen": Method("macqueen", "MacQueen's k-means", "scaled", "davies_bouldin", ("starts",), scales=True),
    "fes_kmeans": Method(
        "fes_kmeans", "FES-k-means", "scaled", "davies_bouldin", ("starts", "search", "decay"), scales=True
    ),
    "ward": Method("hierarchy", "Ward's method", "scaled", "davies_bouldin", _CUTS, (("linkage", "ward"),)),
    "flexible": Method(
        "hierarchy",
        "flexible-beta linkage",
        "scaled",
        "davies_bouldin",
        ("beta", *_CUTS),
        (("linkage", "flexible"),),
    ),
    "gmm": Method("gmm", "Gaussian mixture", "scaled", "bic", ("starts", "models", "criterion", "prior")),
    "two_part": Method("two_part", "two-part mixture", "amounts", "bic", ("starts",)),
    "latent_class": Method("latent_class", "latent class model", "categories", "bic", ("starts",)),
}
