"""Ward's method and flexible-beta linkage as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin

from epiclust.arrays import Ints
from epiclust.cluster.trees import hierarchy
from epiclust.errors import InputError
from epiclust.estimators.base import checked_count, new_rows, training_rows
from epiclust.parallel import use_threads


class Hierarchical(ClusterMixin, BaseEstimator):
    """Agglomerative clustering by `linkage` "ward" or "flexible" (with `beta`).

    Rows in clusters smaller than `min_size` get the label −1. Flexible linkage leaves out rows of zero
    weight and treats the others alike. Fitted: `labels_`, `cluster_centers_`, and `linkage_matrix_` in
    SciPy's form.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        linkage: str = "ward",
        beta: float = -0.25,
        *,
        min_size: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.beta = beta
        self.min_size = min_size
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        k = checked_count("n_clusters", self.n_clusters)
        least = checked_count("min_size", self.min_size)
        if not isinstance(self.n_jobs, Integral | None):
            raise InputError(f"`n_jobs` is {self.n_jobs!r}. Give a whole number, or None for all cores.")
        x, weights = training_rows(self, X, sample_weight)
        with use_threads(self.n_jobs):
            fit = hierarchy.fit(x, [k], weights, 0, linkage=self.linkage, beta=self.beta, min_size=least)[k]
        self.labels_ = fit.labels
        self.cluster_centers_ = fit.model["centres"]
        self.linkage_matrix_ = fit.tree
        return self

    def predict(self, X: Any) -> Ints:
        """The nearest cluster centre, which for a training row need not be its cluster in the tree."""
        x = new_rows(self, X)
        return hierarchy.assign({"centres": self.cluster_centers_}, x)
