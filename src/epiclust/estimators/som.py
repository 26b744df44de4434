"""The self-organising map as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator

from epiclust.arrays import Ints
from epiclust.cluster.centres import assign
from epiclust.cluster.som.quality import describe_som
from epiclust.cluster.som.training import FINAL_RADIUS, train_som
from epiclust.estimators.base import new_rows, seed_from, training_rows
from epiclust.parallel import use_threads


class SOM(BaseEstimator):
    """A self-organising map, trained by the rule "mil" (a reconstruction of MIL-SOM), "kohonen" or "batch".

    `shape` is (rows, columns), by default about 5√n units. `gains` are MIL-SOM's derivative and integral
    gains. A larger `final_radius` gives a smoother map that lies farther from the rows.

    Fitted: `codebook_` (units × features, row by row of the map), `shape_`, `positions_`, `labels_` (each
    row's unit), `u_matrix_`, `hits_`, `quantisation_error_`, `topographic_error_`, `suggested_k_`.
    """

    def __init__(
        self,
        shape: Sequence[int] | None = None,
        *,
        rule: str = "mil",
        epochs: int | None = None,
        grid: str = "hexagonal",
        gains: Sequence[float] | None = None,
        final_radius: float = FINAL_RADIUS,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.rule = rule
        self.epochs = epochs
        self.grid = grid
        self.gains = gains
        self.final_radius = final_radius
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        x, weights = training_rows(self, X, sample_weight)
        options = {name: value for name, value in self.get_params().items() if name not in ("random_state", "n_jobs")}
        with use_threads(self.n_jobs):
            som = train_som(x, weights, seed_from(self.random_state), **options)
            quality = describe_som(som, x, weights)
        self.codebook_ = som.codebook
        self.shape_ = som.shape
        self.positions_ = som.positions
        self.labels_ = quality.units
        self.u_matrix_ = quality.u_matrix
        self.hits_ = quality.hits
        self.quantisation_error_ = quality.quantisation_error
        self.topographic_error_ = quality.topographic_error
        self.suggested_k_ = quality.suggested_k
        return self

    def predict(self, X: Any) -> Ints:
        """The best-matching unit of each row."""
        with use_threads(self.n_jobs):
            x = new_rows(self, X)
            return assign({"centres": self.codebook_}, x)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Ints:
        return self.fit(X, sample_weight=sample_weight).labels_
