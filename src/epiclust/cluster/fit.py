"""What every method returns."""

from dataclasses import dataclass, field
from typing import TypedDict

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.methods import Options

Model = dict[str, np.ndarray]
RESIDUAL = -1


class Scores(TypedDict, total=False):
    """What a fit says of itself, as JSON values: k-means its inertia, a mixture its likelihood, a tree nothing."""

    inertia: float
    iterations: int
    bic: float
    icl: float
    loglik: float
    parameters: int
    model: str
    table: list["BicRow"]


class BicRow(TypedDict):
    """One Gaussian model at one k. The scores are None unless its `status` is "ok"."""

    model: str
    k: int
    bic: float | None
    icl: float | None
    loglik: float | None
    parameters: int
    status: str


@dataclass(frozen=True)
class Fit:
    """One partition of the rows.

    `labels` run from 0 to k − 1, with `RESIDUAL` for rows in no cluster. `model` holds all that `assign`
    and `deviations` need, as plain arrays. `resample_options` override the method's options in a resample.
    `left_out` are the rows that had no weight in the fit.
    """

    labels: Ints
    model: Model
    scores: Scores = field(default_factory=Scores)
    probabilities: Floats | None = None
    tree: Floats | None = None
    resample_options: Options = field(default_factory=Options)
    left_out: Ints = field(default_factory=lambda: np.empty(0, np.int64))
