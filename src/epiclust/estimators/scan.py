"""The scan statistic as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
import shapely
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from epiclust.errors import InputError
from epiclust.estimators.base import checked_count, seed_from
from epiclust.parallel import use_threads
from epiclust.spatial.neighbours import neighbour_pairs
from epiclust.spatial.scan.clusters import Scan
from epiclust.spatial.scan.counts import Counts, Model
from epiclust.spatial.scan.search import Direction, Search, Shape

SIGNIFICANCE = 0.05


class SpatialScan(BaseEstimator):
    """Kulldorff's scan for places where cases are too common, or with `direction` "low" or "both" too rare.

    Fitted: `clusters_`, a table of `rank`, `places` (how many), `observed`, `expected`, `log_likelihood_ratio` and
    `p`; `labels_`, each place's row in that table if p is at most 0.05, and otherwise −1; and `result_`, which adds
    each cluster's places, its periods and its p under overdispersion.
    """

    def __init__(
        self,
        n_simulations: int = 999,
        random_state: Any = 0,
        *,
        model: Model = "poisson",
        shape: Shape = "circles",
        direction: Direction = "high",
        max_share: float = Search.max_share,
        max_duration: float = Search.max_duration,
        max_places: int = Search.max_places,
        adjust_for_time: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_simulations = n_simulations
        self.random_state = random_state
        self.model = model
        self.shape = shape
        self.direction = direction
        self.max_share = max_share
        self.max_duration = max_duration
        self.max_places = max_places
        self.adjust_for_time = adjust_for_time
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, population: Any = None, neighbours: Any = None) -> Self:
        """`X` is x and y on a plane. The cases `y` and `population` are by place, then optionally period and stratum.

        `population` may be expected counts. Without it, each row is a person, and `y` is 1 for a case and 0 for a
        control. `neighbours` (pairs of rows) is for connected zones; by default a place's are the 6 nearest.
        """
        simulations = checked_count("n_simulations", self.n_simulations)
        search = Search(
            shape=self.shape,
            direction=self.direction,
            max_share=self.max_share,
            max_duration=self.max_duration,
            max_places=checked_count("max_places", self.max_places),
        )
        xy = validate_data(self, X, dtype=np.float64)
        if population is not None:
            counts = Counts.of(y, population, self.model, adjust_for_time=self.adjust_for_time)
        elif np.isin(y, (0, 1)).all():
            counts = Counts.of(y, np.ones(np.shape(y)), "bernoulli", adjust_for_time=self.adjust_for_time)
        else:
            raise InputError("Counts of cases need a `population`. Without one, give 1 for a case and 0 for a control.")
        if neighbours is None and self.shape == "connected":
            neighbours, _ = neighbour_pairs(shapely.points(xy))
        with use_threads(self.n_jobs):
            self.result_ = Scan(xy, counts, search, neighbours).run(simulations, seed_from(self.random_state))
        clusters = self.result_.clusters
        self.clusters_ = pd.DataFrame(
            [
                (one.rank, len(one.places), one.observed, one.expected, one.log_likelihood_ratio, one.p)
                for one in clusters
            ],
            columns=["rank", "places", "observed", "expected", "log_likelihood_ratio", "p"],
        )
        self.labels_ = np.full(len(xy), -1)
        for row, cluster in enumerate(clusters):
            if cluster.p <= SIGNIFICANCE:
                self.labels_[cluster.places] = row
        return self
