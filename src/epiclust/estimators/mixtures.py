"""The mixtures as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit
from epiclust.cluster.kinds import KIND_NAMES, MEASUREMENT
from epiclust.cluster.mixtures import gmm, latent_class, mixed, two_part
from epiclust.errors import InputError
from epiclust.estimators.base import new_rows, seed_from, training_rows
from epiclust.estimators.frames import FrameCoding
from epiclust.methods import Criterion, GaussianOptions
from epiclust.parallel import use_threads

Table = Sequence[Mapping[str, object]]


def _with_table(fits: dict[int, Fit]) -> tuple[dict[int, Fit], Table]:
    return fits, [{"k": k} | fit.scores for k, fit in fits.items()]


class _Mixture(BaseEstimator):
    _module: ModuleType
    criterion: Criterion = "bic"

    def __init__(
        self,
        n_components: int | Sequence[int] = 2,
        *,
        n_init: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_each(self, x: Floats, ks: list[int], weights: Floats, seed: int) -> tuple[dict[int, Fit], Table]:
        return _with_table(self._module.fit(x, ks, weights, seed, starts=self.n_init))

    def _keep(self, best: Fit) -> None:
        self.labels_ = best.labels
        self.parameters_ = best.model
        self.weights_ = best.model["proportions"]
        self.n_components_ = len(self.weights_)
        self.bic_ = best.scores["bic"]
        self.icl_ = best.scores["icl"]
        self.log_likelihood_ = best.scores["loglik"]

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """A weight counts as that many rows, in BIC too: scale survey weights to average 1."""
        import pandas as pd

        x, weights = training_rows(self, X, sample_weight)
        ks = np.ravel(self.n_components)
        if ks.dtype.kind not in "iu":
            raise InputError(f"n_components is {self.n_components!r}. Give a whole number, or several.")
        with use_threads(self.n_jobs):
            fits, table = self._fit_each(x, ks.tolist(), weights, seed_from(self.random_state))
        self._keep(max(fits.values(), key=lambda fit: fit.scores[self.criterion]))
        self.bic_table_ = pd.DataFrame(table)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Ints:
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict_proba(self, X: Any) -> Floats:
        """Membership probabilities, rows × components."""
        x = new_rows(self, X)
        return self._module.probabilities(self.parameters_, x)

    def predict(self, X: Any) -> Ints:
        return self.predict_proba(X).argmax(axis=1)


class GaussianMixture(ClusterMixin, _Mixture):
    """The best Gaussian mixture over `n_components` (one number or several) and covariance `models`.

    `models` is "all", "greve", a name such as "VVV", or a list of names. `criterion` is "bic" or "icl".
    `prior` adds the conjugate prior. `n_init` is the number of starts; 1 is plain EM from k-means.

    Fitted: `labels_`, `model_` (its name), `n_components_`, `bic_` (larger is better), `icl_`,
    `log_likelihood_`, `bic_table_` (a data frame with a row for each model and k), `weights_`, `means_`,
    `covariances_` (components × features × features) and `parameters_`.
    """

    _module = gmm

    def __init__(
        self,
        n_components: int | Sequence[int] = 3,
        *,
        models: str | Sequence[str] = "all",
        n_init: int | None = None,
        criterion: Criterion = "bic",
        prior: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_components, n_init=n_init, random_state=random_state, n_jobs=n_jobs)
        self.models = models
        self.criterion = criterion
        self.prior = prior

    def _fit_each(self, x: Floats, ks: list[int], weights: Floats, seed: int) -> tuple[dict[int, Fit], Table]:
        if len(x) == 1:
            raise InputError("A variance cannot be estimated from one sample. Give more rows.")
        options = GaussianOptions(models=self.models, criterion=self.criterion, prior=self.prior, starts=self.n_init)
        return gmm.fit_with_table(x, ks, weights, seed, options)

    def _keep(self, best: Fit) -> None:
        super()._keep(best)
        self.model_ = best.scores["model"]
        self.means_ = best.model["means"]

    @property
    def covariances_(self) -> Floats:
        if "covariances" in self.parameters_:
            return self.parameters_["covariances"]
        return np.array([np.diag(variances) for variances in self.parameters_["variances"]])


class TwoPartMixture(_Mixture):
    """A mixture for non-negative amounts with true zeros, the best by BIC over `n_components`.

    Fitted: `labels_`, `n_components_`, `bic_` (larger is better), `icl_`, `log_likelihood_`, `bic_table_`,
    `weights_`, and `parameters_`, which holds `consuming`, `log_means` and `log_variances`.
    """

    _module = two_part

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


class LatentClass(_Mixture):
    """A mixture for numeric category codes, the best by BIC over `n_components`.

    Fitted: `labels_`, `n_components_`, `bic_` (larger is better), `icl_`, `log_likelihood_`, `bic_table_`,
    `weights_`, and `parameters_`, which holds `categories` and their `probabilities` in each class.
    """

    _module = latent_class


class MixedMixture(_Mixture):
    """A mixture of measurements, categories and counts, the best by BIC over `n_components`.

    A data frame's dtypes give each column's kind. Floats are normal measurements. Text, categories, booleans and
    integers with two values or from 1 to 5 are categories. Other integers are Poisson counts, unless some are
    negative. An array holds measurements. A row with gaps is fitted by the values that it has.

    Fitted: `labels_`, `kinds_`, `n_components_`, `bic_` (larger is better), `icl_`, `log_likelihood_`, `bic_table_`,
    `weights_`, `categories_` (by column), and `parameters_`, which holds the measurements' `means` and `variances`,
    the categories' `probabilities` and the counts' `rates`.
    """

    _module = mixed

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """A weight counts as that many rows, in BIC too: scale survey weights to average 1."""
        self._coding = FrameCoding.of(X)
        super().fit(self._coding.numbers(X), sample_weight=sample_weight)
        self.kinds_ = [KIND_NAMES[kind] for kind in self.parameters_["kinds"]]
        self.categories_ = self._coding.categories
        return self

    def _fit_each(self, x: Floats, ks: list[int], weights: Floats, seed: int) -> tuple[dict[int, Fit], Table]:
        kinds = np.full(x.shape[1], MEASUREMENT) if self._coding.kinds is None else self._coding.kinds
        return _with_table(mixed.fit(x, ks, weights, seed, starts=self.n_init, kinds=kinds))

    def predict_proba(self, X: Any) -> Floats:
        """Membership probabilities, rows × components. A category that `fit` never saw counts as a gap."""
        check_is_fitted(self)
        return super().predict_proba(self._coding.numbers(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
