"""Fitting so that a few far-off rows do not use up a cluster."""

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.evidence.outliers import tukey_fence
from epiclust.methods import METHODS

MOST_STRAYS = 4
_ROWS_PER_STRAY = 20
_FAR_OUT = 3.0
_MOST_REFITS = 3


def fit_around_strays(
    procedure: Procedure, x: Floats, weights: Floats, codebook: Floats | None = None
) -> dict[int, Fit]:
    """As `procedure.fit`, but strays get no weight, and so join the nearest cluster as its farthest outliers.

    They get none at any k, so that all the fits are of the same rows. A tree has `min_size` for this.
    """
    fits = procedure.fit(x, weights, codebook)
    if "min_size" in METHODS[procedure.method].options:
        return fits
    for _ in range(_MOST_REFITS):
        strays = np.any([_strays(procedure, fit, x, weights) for fit in fits.values()], axis=0)
        if not strays.any():
            break
        weights = np.where(strays, 0.0, weights)
        try:
            fits = procedure.fit(x, weights, codebook)
        except InputError:
            # Without them there are too few different rows for k clusters, so they are one.
            break
    return fits


def _strays(procedure: Procedure, fit: Fit, x: Floats, weights: Floats) -> np.ndarray:
    """The rows of a cluster of a handful that lie far out, in Tukey's sense, from every larger cluster."""
    counted = weights > 0
    sizes = np.bincount(fit.labels[counted], minlength=fit.labels.max() + 1)
    is_tiny = sizes <= min(MOST_STRAYS, counted.sum() // _ROWS_PER_STRAY)
    strays = is_tiny[fit.labels] & counted & ~is_tiny.all()
    for label in np.flatnonzero(~is_tiny):
        if strays.any():
            members = counted & (fit.labels == label)
            own, theirs = (
                procedure.deviations(fit.model, x[rows], np.full(rows.sum(), label))[0] for rows in (members, strays)
            )
            strays[strays] = theirs > tukey_fence(own, _FAR_OUT)
    return strays
