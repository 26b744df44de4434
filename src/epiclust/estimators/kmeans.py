"""k-means and FES-k-means as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import _check_sample_weight, check_array

from epiclust.arrays import Floats, Ints
from epiclust.cluster.centres import two_nearest
from epiclust.cluster.fit import Fit
from epiclust.cluster.kmeans import fes_kmeans, kmeans
from epiclust.cluster.kmeans.restarts import MAX_ITER
from epiclust.errors import InputError
from epiclust.estimators.base import checked_count, new_rows, seed_from, training_rows
from epiclust.parallel import use_threads


class _CentreEstimator(ClusterMixin, BaseEstimator):
    n_jobs: int | None

    def _partition(self, x: Floats, weights: Floats) -> Fit:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        x, weights = training_rows(self, X, sample_weight)
        with use_threads(self.n_jobs):
            fit = self._partition(x, weights)
        self.labels_ = fit.labels
        self.cluster_centers_ = fit.model["centres"]
        self.inertia_ = fit.scores["inertia"]
        self.n_iter_ = fit.scores["iterations"]
        return self

    def _nearest(self, X: Any) -> tuple[Ints, Floats, Floats]:
        with use_threads(self.n_jobs):
            return two_nearest(new_rows(self, X), self.cluster_centers_)

    def predict(self, X: Any) -> Ints:
        """The nearest centre to each row."""
        return self._nearest(X)[0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The inertia of `X`, negated so that larger is better."""
        squares = self._nearest(X)[1]
        return -float(np.sum(squares * _check_sample_weight(sample_weight, squares)))


class KMeans(_CentreEstimator):
    """k-means, run until no row changes cluster.

    `init="k-means++"` follows each start with a search that moves centres from crowded to poorly served
    regions. `init="random"`, or an array of centres, gives plain Lloyd runs. `n_init="auto"` is 2 searches
    or 10 random starts.

    Fitted: `labels_`, `cluster_centers_`, `inertia_`, `n_iter_`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = MAX_ITER,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _partition(self, x: Floats, weights: Floats) -> Fit:
        k = checked_count("n_clusters", self.n_clusters)
        max_iter = checked_count("max_iter", self.max_iter)
        starts = None if self.n_init == "auto" else checked_count("n_init", self.n_init)
        if not isinstance(self.init, str):
            centres = check_array(self.init, dtype=np.float64, input_name="init")
            if centres.shape != (k, x.shape[1]):
                raise InputError(f"`init` has shape {centres.shape}. Give {k} centres of {x.shape[1]} features.")
            return kmeans.fit_from(x, centres, weights, max_iter)
        if self.init not in ("k-means++", "random"):
            raise InputError(f"'{self.init}' is not an `init`. Use 'k-means++', 'random' or an array of centres.")
        seed = seed_from(self.random_state)
        return kmeans.fit(x, [k], weights, seed, starts=starts, search=self.init != "random", max_iter=max_iter)[k]


class FESKMeans(_CentreEstimator):
    """FES-k-means (Oyana 2010): online passes at Mashor's falling rate, then exact convergence.

    `search=False` leaves out k-means++ and the relocation of centres, as the paper does. The rate falls after
    each "pass" or each "record". `n_init="auto"` is 2 searches or 10 random starts.

    Fitted: `labels_`, `cluster_centers_`, `inertia_`, `n_iter_`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int | str = "auto",
        search: bool = True,
        decay: str = "pass",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.search = search
        self.decay = decay
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _partition(self, x: Floats, weights: Floats) -> Fit:
        k = checked_count("n_clusters", self.n_clusters)
        starts = None if self.n_init == "auto" else checked_count("n_init", self.n_init)
        seed = seed_from(self.random_state)
        return fes_kmeans.fit(x, [k], weights, seed, starts=starts, search=self.search, decay=self.decay)[k]
