"""Input checks that the estimators share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from epiclust.arrays import Floats
from epiclust.errors import InputError


def _finite(estimator: BaseEstimator) -> bool | str:
    return "allow-nan" if get_tags(estimator).input_tags.allow_nan else True


def training_rows(estimator: BaseEstimator, X: Any, sample_weight: Any) -> tuple[Floats, Floats]:
    x = validate_data(estimator, X, dtype=np.float64, order="C", ensure_all_finite=_finite(estimator))
    if sample_weight is None:
        return x, np.ones(len(x))
    return x, _check_sample_weight(sample_weight, x, dtype=np.float64, ensure_non_negative=True)


def new_rows(estimator: BaseEstimator, X: Any) -> Floats:
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=np.float64, order="C", ensure_all_finite=_finite(estimator), reset=False)


def seed_from(random_state: Any) -> int:
    """An integer is the seed itself, so an estimator and the workflow agree on it."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def checked_count(name: str, value: Any) -> int:
    if not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"`{name}` is {value!r}. Give a whole number, 1 or more.")
    return int(value)
