"""What every method returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from epiclust.arrays import Floats, Ints

Model = dict[str, np.ndarray]
RESIDUAL = -1


@dataclass(frozen=True)
class Fit:
    """One partition of the rows.

    `labels` run from 0 to k − 1, with `RESIDUAL` for rows in no cluster. `model` holds all that `assign`
    and `deviations` need, as plain arrays. `scores` holds what the fit says of itself (inertia, BIC), as
    JSON values. `resample_options` override the method's options when the fit is repeated on resampled data.
    """

    labels: Ints
    model: Model
    scores: dict[str, Any] = field(default_factory=dict)
    probabilities: Floats | None = None
    tree: Floats | None = None
    resample_options: dict[str, Any] = field(default_factory=dict)
